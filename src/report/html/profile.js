/* The page of one profile.  Every control changes the view in the address, and
   show() then draws what differs.  */

import { Address } from '#address';
import { nameCell } from '#cells';
import { figureColumns } from '#columns';
import { byId, choice, element, pageData, refill, searchField, showFacts,
  showNotes, showTitle } from '#common';
import { Details } from '#details';
import { CALLS, Figures, readProfile, TIME } from '#figures';
import { Files } from '#files';
import { Flame, pathOf, ROOT } from '#flame';
import { baseName, formatCount, formatDate, formatPercent,
  formatValue } from '#format';
import { findMatches } from '#names';
import { sortRows, Table } from '#table';

const ROWS_SHOWN = 25;
const NO_ZOOM = { zoom: [], 'zoom-inverted': [] };

const profile = readProfile(pageData());
const { functions, metrics } = profile;
const hasEstimates = profile.hasInclusive && !profile.hasTrueStacks;
const functionOf = (id) => profile.ids.get(id);
const functionsOf = (ids) =>
  ids.map(functionOf).filter((fn) => fn !== undefined);

/* A profile may have nothing but calls.  */
const firstMetric =
  metrics[profile.mainMetric].total ? profile.mainMetric : CALLS;

/* Functions are given by their ids, and a file by its number from 1.  */
const address = new Address({
  metric: metrics[firstMetric].title,
  file: '',
  direction: '',
  focus: '',
  hide: [],
  ...NO_ZOOM,
  search: '',
  select: '',
}, show);

/* What is derived from the view.  */
let figures, graphStacks, matches, selected;

const isInverted = () => address.view.direction === 'inverted';
const format = (value) => formatValue(value, figures.isTime);

/* The value of some of the stacks, with its share of the total.  */
const stacksValue = (tag, value) =>
  element(tag, { className: hasEstimates && value ? 'estimate' : '' },
    `${format(value)} · ${formatPercent(value, figures.total)}`);

/* The flame graph.  */

/* The root is not the total if the view leaves out some stacks.  */
const rootLabel = ({ value }) =>
  value === figures.total ? '<Total>' : '<Shown>';

const flame = new Flame(byId('flame'), {
  label: (frame) =>
    frame.fn === ROOT ? rootLabel(frame) : functions[frame.fn].label,
  describe: (frame) => `${flame.page.label(frame)}, ${format(frame.value)}`,
  classOf({ fn }) {
    if (fn === ROOT) return 'other';
    const kind = functions[fn].isInlined ? 'inlined ' : '';
    if (matches) return kind + (matches[fn] ? 'match' : 'other');
    return kind + (fn === selected ? 'selected' : '');
  },
  onPoint(frame) {
    byId('pointed').replaceChildren(
      ...frame.fn === ROOT ? [graphHint(frame)] : describeFrame(frame));
  },
  onZoom(frame) {
    const path = pathOf(frame).map((fn) => functions[fn].id);
    address.push(frame.fn === ROOT ? NO_ZOOM : {
      [isInverted() ? 'zoom-inverted' : 'zoom']: path,
      select: functions[frame.fn].id,
    });
  },
});

function graphHint({ value }) {
  if (!value) {
    return figures.metric === CALLS ? 'No calls were counted here.' :
      'There are no samples here.' +
      (metrics[CALLS].total ? ' Choose Calls to see the calls.' : '');
  }
  return (!profile.hasInclusive ? 'The profile has no callers.' :
    isInverted() ? 'Each function stands above its callers.' :
      'Each function stands above what it calls.') +
    ' Choose a frame to zoom in.';
}

function describeFrame(frame) {
  const { name, isInlined } = functions[frame.fn];
  return [
    stacksValue('b', frame.value),
    (frame.isInferred ? '(inferred) ' : '') + (isInlined ? '(inlined) ' : '') +
      name,
  ];
}

function showGraph(view) {
  flame.show(graphStacks.zoomed(isInverted(), functionsOf(view.zoom),
    functionsOf(view['zoom-inverted'])));
}

/* One button for each way in which the view is narrowed.  It undoes that.  */
function showFilters(view) {
  const zooms = functionsOf([view.zoom, view['zoom-inverted']]
    .flatMap((path) => path.slice(-1)));
  const labels = (list) => list.map((fn) => functions[fn].label).join(', ');
  const filter = (text, changes) => element('button', {
    title: `Undo: ${text}`,
    onclick() {
      address.push(changes);
      if (!byId('filters').children.length) flame.tabStop.focus();
    },
  }, text);
  refill(byId('filters'), [
    ...functionsOf([view.focus]).map((fn) =>
      filter(`Focus: ${labels([fn])}`, { focus: '', ...NO_ZOOM })),
    ...functionsOf(view.hide).map((fn) => filter(`Hidden: ${labels([fn])}`,
      { hide: view.hide.filter((id) => id !== functions[fn].id), ...NO_ZOOM })),
    zooms.length > 0 && filter(`Zoom: ${labels(zooms)}`, NO_ZOOM),
  ]);
}

/* The functions.  */

/* On a narrow screen, the details rise over the page.  */
const raiseDetails = (isRaised) =>
  document.body.classList.toggle('raised', isRaised);

function actions(fn) {
  const { id } = functions[fn];
  const action = (text, title, act) => element('button', {
    title,
    onclick(event) {
      event.stopPropagation();
      act(address.view);
      raiseDetails(false);
    },
  }, text);
  return [
    action('Focus', 'Gather all its stacks under it in the graph', (view) => {
      const hide = view.hide.filter((other) => other !== id);
      address.push({ focus: id, select: id, hide, ...NO_ZOOM });
      flame.tabStop.focus({ preventScroll: true });
      byId('graph').scrollIntoView({ block: 'nearest' });
    }),
    action('Hide', 'Take it out of the table and the graph', (view) => {
      const hide = [...new Set([...view.hide, id])];
      const focus = view.focus === id ? '' : view.focus;
      address.push({ hide, focus, select: '', ...NO_ZOOM });
    }),
  ];
}

function select(fn) {
  address.replace({ select: functions[fn].id });
  raiseDetails(true);
}

const table = new Table(byId('functions'), ROWS_SHOWN, (row) =>
  element('tr', {
    className: row.fn === selected ? 'link selected' : 'link',
    onclick: () => select(row.fn),
  },
  nameCell(functions[row.fn],
    element('span', { className: 'actions' }, ...actions(row.fn))),
  ...table.columns.slice(1).map((column) => column.cell(row))));

const files = profile.files && new Files(profile, (file) =>
  address.push({ file: file === undefined ? '' : String(file + 1) }));

const details = new Details(
  { actions, onSelect: select, fileName: (file) => files.names[file] });

/* Functions that tie in the sorted column stay in order of inclusive value.  */
function showTable(view) {
  const hidden = functionsOf(view.hide);
  const rows = figures.rows.filter(({ fn, isPresent }) =>
    isPresent && !hidden.includes(fn) && (!matches || matches[fn]));
  table.setRows(sortRows(rows, (row) => row.inclusive, false));

  const { stacks } = figures;
  const covered = matches && (stacks.sumOutermost((node) =>
    matches[stacks.functionOf(node)] || undefined).get(true) || 0);
  refill(byId('matched'), !matches ? [] : [
    `${formatCount(rows.length)} found · `, stacksValue('span', covered)]);
}

/* The page.  */

function showFigures(view) {
  const metric = metrics.findIndex(({ title, total }) =>
    title === view.metric && total);
  const file = files && files.names[view.file - 1] ? view.file - 1 : undefined;
  figures = new Figures(profile, metric < 0 ? firstMetric : metric, file);
  table.setColumns([
    { title: 'Function', key: ({ fn }) => functions[fn].id, rising: true },
    ...figureColumns(figures),
  ], 1);
  if (files) files.show(figures.metric, file);
  showFacts([
    ...metrics.map(({ title, total }, index) =>
      total > 0 && [title, formatValue(total, index === TIME)]),
    ['Functions', formatCount(functions.length)],
    files && ['Files', formatCount(files.names.length)],
    files && files.slowest(),
    profile.date && ['Date', formatDate(profile.date)],
  ]);
}

function showControls(view) {
  const titles = metrics.filter(({ total }) => total).map(({ title }) => title);
  choice(byId('metric'), titles, titles.indexOf(metrics[figures.metric].title),
    (index) => address.push({ metric: titles[index] }));
  byId('metric').hidden = titles.length < 2;
  choice(byId('direction'), ['Top down', 'Inverted'], Number(isInverted()),
    (index) => address.push({ direction: index ? 'inverted' : '' }));
  byId('direction').hidden = !profile.hasInclusive;
  byId('search').value = view.search;
  showFilters(view);
}

function show(view, hasChanged) {
  const isNew = hasChanged('metric', 'file');
  if (isNew) showFigures(view);
  showControls(view);
  if (hasChanged('search')) matches = findMatches(functions, view.search);
  if (isNew || hasChanged('search', 'hide')) showTable(view);

  const chosen = functionOf(view.select);
  selected = chosen === undefined ? (table.sorted[0] || {}).fn : chosen;
  table.reveal(hasChanged('select') && figures.rows[chosen]);
  details.show(figures, selected);

  const hasNewStacks = isNew || hasChanged('hide', 'focus');
  if (hasNewStacks) {
    graphStacks = figures.stacks.hiding(functionsOf(view.hide))
      .focusing(functionOf(view.focus));
  }
  if (hasNewStacks || hasChanged('direction', ...Object.keys(NO_ZOOM))) {
    showGraph(view);
  } else {
    flame.paint();
  }
}

function showHeader() {
  const title = baseName(profile.title) || 'Profile';
  showTitle(title, profile.title === title ? '' : profile.title);
  showNotes(profile.notes);
  byId('inferred').hidden = !profile.edges.some((edge) => edge.isInferred);
  byId('inlined').hidden = !functions.some((each) => each.isInlined);
  byId('estimated').hidden = !hasEstimates;
}

/* The details follow a search, unless their function is among its results.  */
searchField(byId('search'), (search) => {
  const found = findMatches(functions, search);
  const stays = !found || found[functionOf(address.view.select)];
  address.replace(stays ? { search } : { search, select: '' });
});
byId('close').onclick = () => raiseDetails(false);
document.onkeydown = ({ key }) => {
  if (key !== 'Escape') return;
  raiseDetails(false);
  address.push(NO_ZOOM);
};
showHeader();
address.load();
