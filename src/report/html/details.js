/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The details of one function: its figures, lines, callers and callees.  */

import { address } from '#address';
import { formatRange, nameCell, numberColumn, shareCell, tag } from '#cells';
import { barCell, byId, element, nameBox, numberCell, refill } from '#common';
import { ROOT } from '#flame';
import { baseName, COUNT, formatCount, formatCountOf, formatFigure,
  formatPerCall, formatPercent, isKnown, UNKNOWN, valueOf } from '#format';
import { sortRows, Table } from '#table';

const ROWS_SHOWN = 6;

/* Sources mix tabs and blanks, and then a tab goes to a multiple of 8.  */
const expandIndent = (line = '') => line.replace(/^[ \t]+/, (indent) =>
  indent.replace(/ {8}| {0,7}\t/g, ' '.repeat(8)));

/* LINES are the hot lines of one source.  Return a listing of those that are
   WANTED, each with the CONTEXT lines before and after it that TEXT has.  The
   indentation that they share is taken off.  */
export function excerpt(lines, wanted, text, context) {
  const values = new Map(lines.map(({ line, self }) => [line, self]));
  const shown = new Set();
  for (const { line } of lines.filter((each) => wanted.has(each))) {
    for (let near = line - context; near <= line + context; near++) {
      if (near === line || near in text) shown.add(near);
    }
  }
  const indent = [...shown].map((line) => expandIndent(text[line]).search(/\S/))
    .reduce((least, at) => at < 0 ? least : Math.min(least, at), Infinity);
  return [...shown].sort((a, b) => a - b).map((line, index) => ({
    line,
    text: expandIndent(text[line]).slice(indent),
    self: values.get(line) || 0,
    followsGap: index > 0 && !shown.has(line - 1),
  }));
}

export class Details {
  /* PAGE has actions(fn), onSelect(fn), and maybe files.  The function and its
     figures depend on the view's FIELDS.  */
  constructor(page, fields) {
    const table = (id, makeRow) =>
      new Table(byId(id), ROWS_SHOWN, makeRow.bind(this), fields);
    this.page = page;
    this.callers = table('callers', this.neighbourRow);
    this.callees = table('callees', this.neighbourRow);
    this.lines = table('lines', this.lineRow);
    address.resetWith('source', fields);
    address.watch('source', (view, hasChanged) => {
      if (this.row && hasChanged('source')) this.showLines();
    });
  }

  /* FN is undefined if there is no function to show.  */
  show(figures, fn) {
    byId('details').hidden = fn === undefined;
    if (fn === undefined || this.row === figures.rows[fn]) return;
    byId('details').scrollTop = 0;
    Object.assign(this,
      { figures, row: figures.rows[fn], profile: figures.profile });
    const { label, name, file, line } = this.profile.functions[fn];
    refill(byId('function'), [nameBox('span', label)]);
    refill(byId('actions'), this.page.actions(fn));
    refill(byId('summary'), [
      name !== label && element('p', { className: 'signature' }, name),
      Boolean(file) && element('p', { className: 'dim', title: file },
        `${baseName(file)}:${line}`),
      ...this.sentences().filter(Boolean).map((text) => element('p', {}, text)),
    ]);
    this.showLines();
    this.showNeighbours(this.callers, 'Callers', figures.neighbours(fn, true));
    this.showNeighbours(this.callees, 'Callees', figures.neighbours(fn, false));
  }

  describe(title, name) {
    const { row: { fn, calls, divisor }, figures } = this;
    const { known, unit, total } = figures;
    const figure = known[name](fn);
    const each = formatPerCall(known.perCall(name, fn), divisor, unit);
    if (!isKnown(figure)) return `${title}: unknown`;
    return `${title}: ${formatFigure(figure, unit)} ` +
      `(${formatPercent(valueOf(figure), total, unit)})` +
      (figures.isCalls || each === UNKNOWN ? '' : `, ${each} per call` +
        (divisor < calls ? ' from another function' : ''));
  }

  sentences() {
    const { row: { fn, calls }, figures: { known, unit, isCalls } } = this;
    const { isInlined, isOutsideRange, unmeasuredCalls } =
      this.profile.functions[fn];
    const range = known.shownRange(fn);
    const { files } = this.page;
    const { maximum, file } = files ? files.spreads[fn] : {};
    return [
      !isCalls && this.describe('Self', 'self'),
      this.describe('Inclusive', 'inclusive') +
        (range ? `. It is ${formatRange(range, unit)}.` : ''),
      `Calls: ${isKnown(calls) ? formatCount(known.calls(fn)) :
        isInlined ? 'not counted, since it was inlined' : 'not counted'}`,
      maximum > 0 && `${unit.isTime ? 'Slowest' : 'Most'} in ` +
        `${files.names[file]}, with ` +
        formatFigure(files.figure(fn, maximum), unit),
      isOutsideRange && 'Not measured: its code is outside the profiled range',
      unmeasuredCalls && 'Not measured: its calls into shared ' +
        `libraries (${unmeasuredCalls})`,
    ];
  }

  showNeighbours(table, title, neighbours) {
    const [inclusive, calls] =
      ['inclusive', 'calls'].map((name) => (each) => valueOf(each[name]));
    const { total, unit, mostCalls } = this.figures;
    table.table.hidden = !neighbours.length;
    table.setColumns([
      { title },
      { ...numberColumn('Inclusive', total, unit), key: inclusive },
      { ...numberColumn('Calls', mostCalls, COUNT), key: calls },
    ], 1);
    table.setRows(sortRows(neighbours, calls, false));
  }

  neighbourRow({ fn, inclusive, calls, isInferred }) {
    const { isNarrowed, unit } = this.figures;
    return element('tr', fn === ROOT ? {} :
      { className: 'link', onclick: () => this.page.onSelect(fn) },
    fn === ROOT ? element('td', { className: 'dim' },
      isNarrowed ? 'No caller in this view' : 'No known caller') :
      nameCell(this.profile.functions[fn], isInferred && tag('inferred')),
    barCell(valueOf(inclusive) / this.row.inclusive,
      formatFigure(inclusive, unit)),
    numberCell(formatCount(calls)));
  }

  /* Lines are not kept for each file or stack, so the title says when they are
     more or less than the self value above them.  */
  showLines() {
    const { row: { fn, self }, figures } = this;
    const lines = figures.lines(fn);
    const hasText = lines.some(({ source }) =>
      this.profile.sources[source].text);
    this.lineTotal = lines.reduce((sum, line) => sum + line.self, 0);
    const isWhole = figures.file === undefined &&
      (!figures.isNarrowed || this.lineTotal === self);
    this.lineTitle = `Hottest lines${isWhole ? '' : ' in the whole profile'}`;
    this.lines.table.hidden = hasText || !lines.length;
    this.lines.setColumns([
      { title: this.lineTitle },
      { ...numberColumn('Self', this.lineTotal, figures.unit, true),
        key: (line) => line.self },
    ], 1);
    this.lines.setRows(lines);
    byId('source').hidden = !hasText;
    this.showSource(hasText ? lines : [], Boolean(address.view.source));
  }

  lineRow({ source, line, self }) {
    const { path } = this.profile.sources[source];
    return element('tr', {},
      element('td', { className: 'name', title: path },
        `${baseName(path)}:${line}`),
      shareCell(self, this.lineTotal, this.figures.unit));
  }

  /* List the hottest of LINES in their sources, or all of them.  */
  showSource(lines, isAll) {
    const wanted = new Set(isAll ? lines : lines.slice(0, ROWS_SHOWN));
    const sources = new Set([...wanted].map(({ source }) => source));
    const onclick = () => address.push({ source: isAll ? '' : 'all' });
    refill(byId('source'), [
      ...[...sources].map((source) => this.listing(this.profile.sources[source],
        lines.filter((line) => line.source === source), wanted)),
      lines.length > ROWS_SHOWN && element('button', { onclick },
        isAll ? 'Show fewer' :
          `Show all ${formatCountOf(lines.length, 'hot line')}`),
    ]);
  }

  listing({ path, text = {} }, lines, wanted) {
    const rows = excerpt(lines, wanted, text, this.profile.contextLines)
      .map((line) => element('tr', { className: line.followsGap ? 'gap' : '' },
        barCell(line.self / this.lineTotal,
          line.self > 0 && formatFigure(line.self, this.figures.unit)),
        element('td', { className: 'number dim' }, String(line.line)),
        element('td', { className: 'code' }, line.text)));
    return element('div', {},
      element('h3', { title: path }, `${this.lineTitle}: ${baseName(path)}`),
      element('div', { className: 'listing' },
        element('table', {}, element('tbody', {}, ...rows))));
  }
}
