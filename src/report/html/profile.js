/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The page of one profile.  Every control changes the view in the address, and
   show() then draws what differs.  */

import { address } from '#address';
import { nameCell } from '#cells';
import { figureColumns } from '#columns';
import { byId, choice, element, pageData, refill, searchField, showFacts,
  showNotes, showSwatches, showTitle } from '#common';
import { Details } from '#details';
import { CALLS, Figures, readProfile } from '#figures';
import { Files } from '#files';
import { Flame, pathOf, ROOT } from '#flame';
import { ABOUT, baseName, formatCount, formatDate, formatFigure, formatPercent,
  UNKNOWN, valueOf } from '#format';
import { findMatches } from '#names';
import { sortRows, Table } from '#table';

const ROWS_SHOWN = 25;
const NO_ZOOM = { zoom: [], 'zoom-inverted': [] };

/* The fields of the view that decide the figures, and those of the graph.  */
const SCOPE = ['metric', 'file', 'focus', 'hide'];
const GRAPH = [...SCOPE, 'direction', ...Object.keys(NO_ZOOM)];

const profile = readProfile(pageData());
const { functions, metrics } = profile;
const functionOf = (id) => profile.ids.get(id);
const functionsOf = (ids) =>
  ids.map(functionOf).filter((fn) => fn !== undefined);

/* A profile may have nothing but calls.  */
const firstMetric =
  metrics[profile.mainMetric].total ? profile.mainMetric : CALLS;

/* Functions are given by their ids, and a file by its number from 1.  */
const VIEW = { metric: metrics[firstMetric].title, file: '', focus: '',
  hide: [], direction: '', ...NO_ZOOM, search: '', select: '' };

/* What is derived from the view.  */
let figures, zoomed, matches, selected;

const isInverted = () => address.view.direction === 'inverted';
const presentRows = () => figures.rows.filter((row) => row.isPresent);

const withShare = (figure) => `${formatFigure(figure, figures.unit)} · ` +
  formatPercent(valueOf(figure), figures.total, figures.unit);

/* The flame graph.  */

/* The root is not the total if the view leaves out some stacks.  */
const labelOf = ({ fn, value }) => fn !== ROOT ? functions[fn].label :
  value === figures.total ? '<Total>' : '<Shown>';

const frameFigure = (frame) => figures.known.frame(frame, isInverted());

const flame = new Flame(byId('flame'), {
  label: labelOf,
  describe: (frame) =>
    `${labelOf(frame)}, ${formatFigure(frameFigure(frame), figures.unit)}`,
  classOf({ fn }) {
    if (fn === ROOT) return 'other';
    const kind = functions[fn].isInlined ? 'inlined ' : '';
    if (matches) return kind + (matches.has(fn) ? 'match' : 'other');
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
      select: '',
      ...table.pageOf(figures.rows[frame.fn]),
    });
  },
});

function graphHint({ value }) {
  if (!value) {
    return figures.isCalls ? 'No calls were counted here.' :
      'There are no samples here.' +
      (metrics[CALLS].total ? ' Choose Calls to see the calls.' : '');
  }
  return (!profile.hasInclusive ? 'The profile has no callers.' :
    isInverted() ? 'Each function stands above its callers.' :
      'Each function stands above what it calls.') +
    ' Choose a frame to zoom in.';
}

function describeFrame(frame) {
  const { label, suffix, isInlined } = functions[frame.fn];
  return [
    element('b', {}, withShare(frameFigure(frame))),
    (frame.isInferred ? '(inferred) ' : '') + (isInlined ? '(inlined) ' : '') +
      `${label} ${suffix}`.trim(),
  ];
}

/* One button for each way in which the view is narrowed.  It undoes that.  */
function showFilters(view) {
  const zooms = functionsOf([view.zoom, view['zoom-inverted']]
    .flatMap((path) => path.slice(-1)));
  const labels = (list) => list.map((fn) => functions[fn].label).join(', ');
  const filter = (text, changes) => element('button',
    { title: `Undo: ${text}`, onclick: () => address.push(changes) }, text);
  refill(byId('filters'), [
    ...functionsOf([view.focus]).map((fn) =>
      filter(`Focus: ${labels([fn])}`, { focus: '', ...NO_ZOOM })),
    ...figures.hidden.map((fn) => filter(`Hidden: ${labels([fn])}`,
      { hide: view.hide.filter((id) => id !== functions[fn].id), ...NO_ZOOM })),
    zooms.length > 0 && filter(`Zoom: ${labels(zooms)}`, NO_ZOOM),
  ]);
}

/* The functions.  */

function actions(fn) {
  const { id } = functions[fn];
  const action = (text, title, act) => element('button', {
    title,
    onclick(event) {
      event.stopPropagation();
      act(address.view);
    },
  }, text);
  return [
    action('Focus', 'Show only what runs under it', () => {
      address.push({ focus: id, select: '', ...NO_ZOOM });
      flame.reveal();
    }),
    action('Hide', 'Count it as part of its callers', (view) =>
      address.push({ hide: [...view.hide, id], select: '', ...NO_ZOOM,
        focus: view.focus === id ? '' : view.focus })),
  ];
}

const select = (fn) => address.push(
  { select: functions[fn].id, ...table.pageOf(figures.rows[fn]) });

const table = new Table(byId('functions'), ROWS_SHOWN, (row) =>
  element('tr', {
    className: row.fn === selected ? 'link selected' : 'link',
    onclick: () => select(row.fn),
  },
  nameCell(functions[row.fn],
    element('span', { className: 'actions' }, ...actions(row.fn))),
  ...table.columns.slice(1).map((column) => column.cell(row))),
[...SCOPE, 'search']);

const files = profile.files && new Files(profile);

const details = new Details({ actions, onSelect: select, files },
  [...GRAPH, 'search', 'select']);

/* The details are of the chosen function, or else of the one that the graph is
   zoomed in on or focused on, or else of the hottest.  Where they have no room
   beside the table, only a chosen function's details rise over the page.  */
function showFunctions(view) {
  const rows = sortRows(presentRows().filter(({ fn }) =>
    !matches || matches.has(fn)), (row) => row.inclusive, false);
  const chosen = presentRows().find(({ fn }) => fn === functionOf(view.select));
  const listed = (wanted) => rows.find(({ fn }) => fn === wanted);
  selected = (chosen || listed(zoomed.fn) || listed(figures.focus) ||
    sortRows(rows, (row) => row.self, false)[0] || {}).fn;
  document.documentElement.classList.toggle('raised', Boolean(chosen));
  /* Rows that tie in the sorted column stay in order of inclusive value.  */
  table.setRows(rows);
  details.show(figures, selected);
}

function showLegends() {
  const text = byId('functions').tBodies[0].textContent;
  byId('estimated').hidden = !text.includes(ABOUT);
  byId('unknown').hidden = !text.includes(UNKNOWN);
  showSwatches(document);
}

/* The page.  */

function showFigures(view, hasChanged) {
  const metric = metrics.findIndex(({ title, total }) =>
    title === view.metric && total);
  figures = new Figures(profile, {
    metric: metric < 0 ? firstMetric : metric,
    file: files && files.names[view.file - 1] ? view.file - 1 : undefined,
    focus: functionOf(view.focus),
    hidden: functionsOf(view.hide),
  });
  if (files && hasChanged('metric', 'focus', 'hide')) files.sum(figures);
  if (files) files.show(figures.file);
  table.setColumns([
    { title: 'Function', key: ({ fn }) => functions[fn].id, rising: true },
    ...figureColumns(figures, files),
  ], 1);
  showFacts([
    ...metrics.map(({ title, total, unit }) =>
      total > 0 && [title, formatFigure(total, unit)]),
    ['Functions', formatCount(functions.length)],
    files && ['Files', formatCount(files.names.length)],
    files && files.slowest(),
    profile.date && ['Date', formatDate(profile.date)],
  ]);
}

function showControls(view) {
  const titles = metrics.filter(({ total }) => total).map(({ title }) => title);
  choice(byId('metric'), titles, titles.indexOf(metrics[figures.metric].title),
    (index) => ({ metric: titles[index] }));
  byId('metric').hidden = titles.length < 2;
  choice(byId('direction'), ['Top down', 'Inverted'], Number(isInverted()),
    (index) => ({ direction: index ? 'inverted' : '' }));
  byId('direction').hidden = !profile.hasInclusive;
  showFilters(view);
}

function show(view, hasChanged) {
  if (hasChanged(...SCOPE)) showFigures(view, hasChanged);
  showControls(view);
  if (hasChanged(...SCOPE, 'search')) {
    matches = findMatches(functions, presentRows(), view.search);
    byId('matched').textContent = !matches ? '' :
      `${formatCount(matches.size)} found` +
      (matches.size ? ` · ${withShare(figures.covering([...matches]))}` : '');
  }
  if (hasChanged(...GRAPH)) {
    zoomed = figures.stacks.zoomed(isInverted(), functionsOf(view.zoom),
      functionsOf(view['zoom-inverted']));
  }
  showFunctions(view);
  if (hasChanged(...GRAPH)) flame.show(zoomed);
  else flame.paint();
  showLegends();
}

/* The details follow a search, unless their function is among its results.  */
searchField(byId('search'), 'search', (search) => {
  const found = findMatches(functions, presentRows(), search);
  return found && !found.has(selected) ? { select: '' } : {};
});

/* The keyboard goes back to the row that the details were opened from.  */
function closeDetails(changes, focusOptions) {
  const name = document.querySelector('#functions .selected .name');
  if (byId('details').contains(document.activeElement)) {
    (name || flame.tabStop).focus(focusOptions);
  }
  address.push({ select: '', ...changes });
}
byId('close').onclick = () => closeDetails({}, { preventScroll: true });
document.onkeydown = ({ key }) => {
  if (key === 'Escape') closeDetails(NO_ZOOM);
};

const program = baseName(profile.title) || 'Profile';
showTitle(program, profile.title === program ? '' : profile.title);
showNotes(profile.notes);
address.start(VIEW, show);
