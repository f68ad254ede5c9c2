/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The overview of a batch: its series, its runs, and one run's comparison.  */

import { address } from '#address';
import { barCell, byId, choice, element, nameBox, pageData, refill,
  searchField, showFacts, showNotes, showTitle, viewLink } from '#common';
import { COMPARISON_VIEW, ComparisonView } from '#comparison';
import { counterUnit, distinctParts, formatChange, formatCount, formatCountOf,
  formatDate, formatFigure, formatPercent, timeUnit } from '#format';
import { figuresOf, isOfProgram, nameRuns, prepare, searchTest } from '#series';
import { Table } from '#table';

const [SERIES_SHOWN, RUNS_SHOWN, CHANGES_SHOWN] = [6, 100, 3];

/* SERIES is a pattern, and RUN opens a comparison.  */
const VIEW = { ...COMPARISON_VIEW,
  show: 'All', program: '', series: '', find: '', run: '' };
const LIST_FIELDS = ['show', 'program', 'series', 'find'];

const PAGE_ADVICE = 'A batch with --html adds one, if it finds this profile ' +
  'and the same build of its program.';

const FILTERS = {
  All: () => true,
  Changed: (row) => row.trend,
  Slower: (row) => row.trend === 'slower',
  Faster: (row) => row.trend === 'faster',
  'Not compared': (row) => row.obstacle,
  Failed: (row) => row.failure,
};

const data = pageData();
const rows = prepare(data);
const programs = [...new Set(rows.map((row) => row.program))].filter(Boolean);

const isTime = (run) => run.unit === 'seconds';
const dim = (text) => element('div', { className: 'dim' }, text);
const pageLink = (run) =>
  run.link ? element('a', { href: run.link }, run.name) : run.name;

/* A mean of several RUNS has finer steps than each.  */
const unitOf = (run, runs = 1) =>
  (isTime(run) ? timeUnit : counterUnit)(run.step / runs);
/* A difference is as coarse as its side with fewer runs.  */
const stepsOf = (run) => Math.min(run.runsBefore, run.runsAfter);

/* A run that was not sampled has no total.  */
const totalOf = (run) => [
  formatFigure(run.step ? run.total : null, unitOf(run)),
  !isTime(run) && dim(run.unit)];

/* The part of RUN's path that tells it from the others of its series.  */
function shortName({ series, index }) {
  series.shortNames = series.shortNames ||
    distinctParts(series.compared.map(({ name }) => name), /\/|[^/]+/g)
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
  const { compared: runs, longest } = series;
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
      `${run.name}: ${totalOf(run)[0]}`;
  };
  made.onclick = (event) =>
    address.push({ run: runs[Math.max(runAt(event).index, 1)].name });
  return made;
}

const headline = ({ trend = '', headline: text }) =>
  element('b', { className: trend }, text);
const latestOf = ({ compared }) => compared[compared.length - 1];

function seriesRow(series) {
  const { runs, compared, marked, pattern } = series;
  const earlier = marked.length - CHANGES_SHOWN;
  const others = runs.length - compared.length;
  return element('tr', {},
    element('td', { className: 'label' },
      element('button', { className: 'path',
        onclick: () => address.push({ series: pattern }) }, pattern),
      element('div', { className: 'dim path' },
        `${series.program}, ${formatCountOf(compared.length, 'run')}`,
        others > 0 && ` and ${formatCount(others)} not compared`)),
    element('td', { className: 'number fact' }, ...totalOf(latestOf(series))),
    element('td', {}, chart(series)),
    element('td', { className: 'path figure' },
      marked.length === 0 && dim('no change beyond noise'),
      ...marked.slice(-CHANGES_SHOWN).reverse().map((run) => element('div', {},
        headline(run), run.runsAfter > 1 ? ' near ' : ' at ',
        viewLink({ run: run.name }, {}, shortName(run)))),
      earlier > 0 && viewLink({ series: pattern, show: 'Changed' }, {},
        `${formatCount(earlier)} more`)));
}

const functionLine = (label, title, className, text) =>
  element('div', { className: 'function', title },
    nameBox('span', label), element('span', { className }, text));

function changeCell(run) {
  const cell = (...all) =>
    element('td', { className: 'change figure' }, ...all);
  if (run.obstacle) return cell(dim(`not compared: ${run.obstacle}`));
  if (!run.figures) return cell(dim('first of its series'));
  const changed = figuresOf(run, data).slice(1).filter((each) => each.changed);
  return cell(run.trend ? headline(run) : dim(run.headline),
    run.runsAfter > 1 && ` over ${run.runsAfter} runs`,
    viewLink({ run: run.name }, { className: 'against' }, 'against ' +
      nameRuns(shortName(run.previous), run.runsBefore, 'earlier')),
    ...changed.slice(0, CHANGES_SHOWN).map(({ label, name, difference }) =>
      functionLine(label, name, difference > 0 ? 'slower' : 'faster',
        formatChange(difference, unitOf(run, stepsOf(run))))));
}

function runCells(run) {
  const total = barCell(run.total / run.series.longest, ...totalOf(run));
  total.classList.add('fact');
  return [total, changeCell(run),
    element('td', { className: 'hottest figure' },
      ...run.hottest.map((value, i) => functionLine(
        data.labels[run.functions[i]], data.names[run.functions[i]],
        'dim', formatPercent(value, run.total, unitOf(run)))))];
}

/* What the batch has to say of a stored RUN.  */
function remarksOn({ link, notes, failure }) {
  const remarks = link ? notes || [] : ['No page.', ...notes || [PAGE_ADVICE]];
  return [remarks.length > 0 && dim(remarks.join(' ')),
    Boolean(failure) && element('div',
      { className: 'failure' }, `Not converted again: ${failure}`)];
}

function runRow(row) {
  const isStored = row.unit || row.obstacle;
  return element('tr', { className: row.trend ? 'marked' : '' },
    element('td', { className: 'path' }, pageLink(row),
      Boolean(row.program) && element('div',
        { className: 'dim', title: row.programPath }, row.program),
      ...isStored ? remarksOn(row) : []),
    element('td', { className: 'fact figure' }, formatDate(row.date)),
    ...row.unit ? runCells(row) : [element('td',
      { colSpan: 3, className: isStored ? 'dim' : 'failure' },
      isStored ? `not compared: ${row.obstacle}` : row.failure)]);
}

/* Only a change beyond noise has a rank.  */
function growthOf(run) {
  if (!run.trend) return null;
  const { before, after } = figuresOf(run, data)[0];
  return before ? after / before : Number.MAX_VALUE;
}

const seriesTable = new Table(byId('series'), SERIES_SHOWN, seriesRow,
  LIST_FIELDS);
seriesTable.setColumns([
  { title: 'Series', key: (series) => series.pattern, rising: true },
  { title: 'Latest', className: 'number fact', width: 108,
    key: (series) => latestOf(series).total },
  { title: 'Total, run by run', className: 'chart-column' },
  { title: 'Last change', className: 'change',
    key: ({ marked }) => marked.length ?
      marked[marked.length - 1].date : null },
], 3);

const runTable = new Table(byId('runs'), RUNS_SHOWN, runRow, LIST_FIELDS);
runTable.setColumns([
  { title: 'Profile', key: (row) => row.name },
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
  const chosen = data.series.find(({ pattern }) => pattern === view.series);
  const found = rows.filter(FILTERS[filter])
    .filter((row) => (!chosen || row.series === chosen) &&
      isOfProgram(row, view.program))
    .filter(searchTest(view.find, data.labels));
  choice(byId('show'), names, names.indexOf(filter),
    (index) => ({ show: names[index] }));
  refill(byId('chosen'), [Boolean(chosen) && element('button',
    { onclick: () => address.push({ series: '' }) }, chosen.pattern)]);
  byId('matched').textContent =
    found.length < rows.length ? `${formatCount(found.length)} found` : '';
  const series = [...new Set(found.map((row) => row.series))]
    .filter((each) => each.compared.length > 0);
  byId('series').hidden = series.length === 0;
  seriesTable.setRows(series);
  runTable.setRows(found);
}

function showSides(run) {
  const [total] = figuresOf(run, data);
  const side = (title, value, count, each, direction) => element('p', {},
    element('b', {}, `${title}: ${formatFigure(value, unitOf(each, count))}`),
    count > 1 ? ', the mean of ' : ' in ', pageLink(each),
    nameRuns('', count, direction));
  refill(byId('sides'), [
    viewLink({ ...COMPARISON_VIEW, run: '' }, { id: 'back' }, '← All runs'),
    element('h2', {}, `${run.name}: `, headline(run)),
    chart(run.series, run),
    side('Before', total.before, run.runsBefore, run.previous, 'earlier'),
    side('After', total.after, run.runsAfter, run, 'later'),
    element('p', { className: 'dim' },
      run.runsAfter > 1 && 'No single run shows this change, so it may have ' +
        'begun a run or two earlier or later. ',
      'The margins allow for the length of the series. Only the hottest ' +
      'functions are listed; gp-gmon --compare shows all functions and calls ' +
      'of two experiments.'),
  ]);
}

function comparisonOf(run) {
  const scale = isTime(run) ? 1e6 : 1;
  const [total, ...functions] = figuresOf(run, data, scale);
  return { unit: run.unit, step: run.step / stepsOf(run) / scale, total,
    functions, verdict: data.verdicts[run.verdict], before: {}, after: {} };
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
  const count = (title) => rows.filter(FILTERS[title]).length;
  const doubts = rows.filter((row) => row.trend === 'unknown').length;
  showFacts([
    ['Profiles', formatCount(rows.length)],
    ['Compared', formatCount(data.compared)],
    ...['Slower', 'Faster'].map((title) =>
      [title, formatCount(data.compared ? count(title) : null)]),
    doubts > 0 && ['Cannot tell', formatCount(doubts)],
    ['Failed', formatCount(count('Failed'))],
  ]);
  showNotes(data.notes.map((text) => ({ text, leads: !data.compared })));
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
