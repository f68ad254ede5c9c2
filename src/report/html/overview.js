/* The overview of a batch: its series, its runs, and one run's comparison.  */

import { address } from '#address';
import { barCell, byId, choice, element, nameBox, pageData, refill,
  searchField, showFacts, showTitle, viewLink } from '#common';
import { COMPARISON_VIEW, ComparisonView } from '#comparison';
import { baseName, distinctParts, formatChange, formatCount, formatCountOf,
  formatDate, formatPercent, formatFigure, COUNT, timeUnit } from '#format';
import { changedFunctions, describeChange, figuresOf, nameRuns, prepare,
  searchTest } from '#series';
import { Table } from '#table';

const [SERIES_SHOWN, RUNS_SHOWN, CHANGES_SHOWN] = [6, 100, 3];

/* SERIES is the name of its first run, and RUN opens a comparison.  */
const VIEW = { ...COMPARISON_VIEW,
  show: 'All', program: '', series: '', find: '', run: '' };

const NO_PAGE = 'Converted without a page. To get one, run the batch with ' +
  '--html on this profile and its program.';

const FILTERS = {
  All: () => true,
  Changed: (row) => row.trend,
  Slower: (row) => row.trend === 'slower',
  Faster: (row) => row.trend === 'faster',
  Failed: (row) => row.failure !== undefined,
};

const data = pageData();
const rows = prepare(data);
const programs = [...new Set(data.series.map(({ program }) => program))];

const isTime = (run) => !run.series.counter;
const unitOf = (run) => isTime(run) ? timeUnit() : COUNT;
const LIST_FIELDS = ['show', 'program', 'series', 'find'];
const previousOf = (run) => run.series.runs[run.previous];
const idOf = (series) => series.runs[0].name;
const dim = (text) => element('div', { className: 'dim' }, text);
const pageLink = (run) => element('a', { href: run.link }, run.name);

/* The part of RUN's path that tells it from the others of its series.  */
function shortName({ series, index }) {
  series.shortNames = series.shortNames ||
    distinctParts(series.runs.map(({ name }) => name), /\/|[^/]+/g)
      .map((name) => name.replace(/^…|…$/g, ''));
  return series.shortNames[index];
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const each of Object.entries(attributes)) made.setAttribute(...each);
  made.append(...children);
  return made;
}

/* The totals of SERIES in order, from 0 up, with a dot at each change and at
   the CURRENT run.  A click opens the nearest run's comparison.  */
function chart(series, current) {
  const { runs, longest } = series;
  const x = (run) => 100 * run.index / (runs.length - 1);
  const y = (run) => 100 - 90 * run.total / (longest || 1);
  const dot = (run) => shape('circle', { class: run.trend || 'current',
    cx: `${x(run)}%`, cy: `${y(run)}%`, r: 5 });
  const made = shape('svg', { class: 'chart', role: 'img',
    'aria-label': `${formatCountOf(runs.length, 'run')}, with ` +
      formatCountOf(series.marked.length, 'change') },
  shape('title', {}),
  shape('svg', { viewBox: '0 0 100 100', preserveAspectRatio: 'none' },
    shape('polyline', { 'vector-effect': 'non-scaling-stroke',
      points: runs.map((run) => [x(run), y(run)]) })),
  ...(current ? [current] : series.marked).map(dot));
  const runAt = ({ clientX }) => {
    const { left, width } = made.getBoundingClientRect();
    const share = Math.min(Math.max((clientX - left) / width, 0), 1);
    return runs[Math.round(share * (runs.length - 1))];
  };
  made.onpointermove = (event) => {
    const run = runAt(event);
    made.firstChild.textContent =
      `${run.name}: ${formatFigure(run.total, unitOf(run))}`;
  };
  made.onclick = (event) =>
    address.push({ run: runs[Math.max(runAt(event).index, 1)].name });
  return made;
}

const headline = (run) => element('b', { className: run.trend },
  describeChange(run.trend, figuresOf(run, data.functions), unitOf(run)) +
  (run.isOutlier ? ', once' : ''));

function seriesRow(series) {
  const { runs, marked, latest, doubt } = series;
  const earlier = marked.length - CHANGES_SHOWN;
  return element('tr', {},
    element('td', { className: 'label' },
      element('button', { className: 'path',
        onclick: () => address.push({ series: idOf(series) }) },
      series.pattern),
      element('div', { className: 'dim path' },
        `${series.program}, ${formatCountOf(runs.length, 'run')}`)),
    element('td', { className: 'number fact' },
      formatFigure(latest.total, unitOf(latest)), dim(series.counter)),
    element('td', {}, !doubt && chart(series)),
    element('td', { className: 'path' },
      marked.length === 0 &&
        dim(doubt ? `not compared: ${doubt}` : 'none beyond noise'),
      ...marked.slice(-CHANGES_SHOWN).reverse().map((run) => element('div', {},
        headline(run), run.runsAfter > 1 ? ' near ' : ' at ',
        viewLink({ run: run.name }, {}, shortName(run)))),
      earlier > 0 && viewLink({ series: idOf(series), show: 'Changed' }, {},
        `${formatCount(earlier)} more`)));
}

const functionLine = (name, className, text) =>
  element('div', { className: 'function', title: name },
    nameBox('span', name), element('span', { className }, text));

function changeCell(run) {
  const cell = (...all) => element('td', { className: 'change' }, ...all);
  if (!run.figures) {
    return cell(dim(run.series.doubt ? `not compared: ${run.series.doubt}` :
      run.series.runs.length > 1 ? 'first of its series' : 'no similar run'));
  }
  const changed = changedFunctions(figuresOf(run, data.functions));
  return cell(run.trend ? headline(run) : dim('within noise'),
    run.runsAfter > 1 && ` over ${run.runsAfter} runs`,
    viewLink({ run: run.name }, { className: 'against' }, 'against ' +
      nameRuns(shortName(previousOf(run)), run.runsBefore, 'earlier')),
    ...changed.slice(0, CHANGES_SHOWN).map(({ name, difference }) =>
      functionLine(name, difference > 0 ? 'slower' : 'faster',
        formatChange(difference, unitOf(run)))));
}

function runCells(run) {
  const total = barCell(run.total / run.series.longest,
    formatFigure(run.total, unitOf(run)), dim(run.series.counter));
  total.classList.add('fact');
  return [total, changeCell(run),
    element('td', { className: 'hottest' }, ...run.hottest.map((value, i) =>
      functionLine(data.functions[run.functions[i]], 'dim',
        formatPercent(value, run.total))))];
}

function runRow(row, index, shown) {
  const isFirst = index > 0 && shown[index - 1].series !== row.series &&
    runTable.sortedBy === runTable.columns[0];
  return element('tr',
    { className: `${isFirst ? 'first' : ''} ${row.trend ? 'marked' : ''}` },
    element('td', { className: 'path' }, row.link ? pageLink(row) : row.name,
      Boolean(row.link) && element('div',
        { className: 'dim', title: row.program }, baseName(row.program)),
      Boolean(row.link && row.failure) && element('div',
        { className: 'failure' }, `Not converted again: ${row.failure}`)),
    element('td', { className: 'fact' }, formatDate(row.date)),
    ...row.link ? runCells(row) : [element('td',
      { colSpan: 3, className: row.failure ? 'failure' : 'dim' },
      row.failure || NO_PAGE)]);
}

/* Only a change beyond noise has a rank.  */
function growthOf(run) {
  if (!run.trend) return null;
  const { before, after } = figuresOf(run, data.functions)[0];
  return before ? after / before : Number.MAX_VALUE;
}

const seriesTable = new Table(byId('series'), SERIES_SHOWN, seriesRow,
  LIST_FIELDS);
seriesTable.setColumns([
  { title: 'Series', key: (series) => series.pattern, rising: true },
  { title: 'Latest', className: 'number fact', width: 108,
    key: (series) => series.latest.total },
  { title: 'Total, run by run', className: 'chart-column' },
  { title: 'Last change', className: 'change',
    key: ({ marked }) => marked.length ?
      marked[marked.length - 1].date : null },
], 3);

const runTable = new Table(byId('runs'), RUNS_SHOWN, runRow, LIST_FIELDS);
runTable.setColumns([
  { title: 'Profile', key: (row) => row.place, rising: true },
  { title: 'Date', className: 'fact', width: 144,
    key: (row) => row.date || null },
  { title: 'Total', className: 'number fact', width: 108,
    key: (row) => row.total },
  { title: 'Change', className: 'change', key: growthOf },
  { title: 'Hottest functions', className: 'hottest' },
], 0);

function showLists(view) {
  const names = Object.keys(FILTERS);
  const filter = names.includes(view.show) ? view.show : 'All';
  const chosen = data.series.find((series) => idOf(series) === view.series);
  const found = rows.filter(FILTERS[filter])
    .filter(({ series }) => (!chosen || series === chosen) &&
      (!view.program || (series && series.program === view.program)))
    .filter(searchTest(view.find, data.functions));
  choice(byId('show'), names, names.indexOf(filter),
    (index) => ({ show: names[index] }));
  refill(byId('chosen'), [Boolean(chosen) && element('button',
    { onclick: () => address.push({ series: '' }) }, chosen.pattern)]);
  byId('matched').textContent =
    found.length < rows.length ? `${formatCount(found.length)} found` : '';
  const series = [...new Set(found.map((row) => row.series))]
    .filter((each) => each && each.runs.length > 1);
  byId('series').hidden = series.length === 0;
  seriesTable.setRows(series);
  runTable.setRows(found);
}

function showSides(run) {
  const [total] = figuresOf(run, data.functions);
  const format = (value) => formatFigure(value, unitOf(run));
  const side = (title, value, count, each, direction) => element('p', {},
    element('b', {}, `${title}: ${format(value)}`),
    count > 1 ? ', the mean of ' : ' in ', pageLink(each),
    nameRuns('', count, direction));
  refill(byId('sides'), [
    viewLink({ ...COMPARISON_VIEW, run: '' }, { id: 'back' }, '← All runs'),
    element('h2', {}, `${run.name}: `,
      run.trend ? headline(run) : 'within noise'),
    chart(run.series, run),
    side('Before', total.before, run.runsBefore, previousOf(run), 'earlier'),
    side('After', total.after, run.runsAfter, run, 'later'),
    element('p', { className: 'dim' },
      run.runsAfter > 1 && 'No single run shows this change, so it may have ' +
        'begun a run or two earlier or later. ',
      `The total's margin is ± ${format(total.margin)}, which allows for ` +
      'the length of the series. Only the larger functions are judged here; ' +
      'gp-gmon --compare shows all functions and calls of two experiments.'),
  ]);
}

function comparisonOf(run) {
  const [total, ...functions] =
    figuresOf(run, data.functions, isTime(run) ? 1e6 : 1);
  return { unit: run.series.counter || 'seconds', total, functions,
    before: { runs: run.runsBefore }, after: { runs: run.runsAfter } };
}

/* While a comparison is open: its view, and where the lists were left.  */
let comparison, left;

function show(view, hasChanged) {
  const run = rows.find((row) => row.figures && row.name === view.run);
  if (run && !comparison) left = { top: scrollY, at: document.activeElement };
  byId('lists').hidden = Boolean(run);
  byId('detail').hidden = !run;
  byId('program').value = view.program;
  if (hasChanged(...LIST_FIELDS)) showLists(view);

  if (run && hasChanged('run')) {
    showSides(run);
    comparison =
      new ComparisonView(byId('comparison'), comparisonOf(run));
    byId('back').focus();
  }
  if (run) {
    comparison.show(view, (...names) => hasChanged('run', ...names));
  } else if (comparison) {
    comparison = null;
    left.at.focus();
    scrollTo(0, left.top);
  }
}

function showHeader() {
  const dates = rows.map((row) => row.date).filter(Boolean)
    .sort((a, b) => a - b);
  showTitle(data.tree, dates.length > 1 ?
    `${formatDate(dates[0])} to ${formatDate(dates[dates.length - 1])}` : '');
  showFacts([
    ['Profiles', formatCount(rows.length)],
    ['Programs', formatCount(programs.length)],
    ...['Slower', 'Faster', 'Failed'].map((title) =>
      [title, formatCount(rows.filter(FILTERS[title]).length)]),
  ]);
}

showHeader();
byId('program').append(element('option', { value: '' }, 'All programs'),
  ...programs.map((value) => element('option', { value }, value)));
byId('program').onchange = ({ target }) =>
  address.push({ program: target.value, series: '' });
searchField(byId('search'), 'find');
window.addEventListener('keydown', ({ key }) => {
  if (key === 'Escape' && comparison) byId('back').click();
});
address.start(VIEW, show);
