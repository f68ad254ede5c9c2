/* The details of one function: its figures, lines, callers and callees.  */

import { COUNT_COLUMN, formatRange, markEstimate, nameCell, SHARE_COLUMN,
  shareCell, tag } from '#cells';
import { barCell, byId, element, numberCell, refill } from '#common';
import { CALLS, excerpt, isEstimate, perCall } from '#figures';
import { ROOT } from '#flame';
import { baseName, formatCount, formatCountOf, formatPerCall, formatPercent,
  formatValue, isKnown } from '#format';
import { sortRows, Table } from '#table';

const ROWS_SHOWN = 6;

export class Details {
  /* PAGE has actions(fn), onSelect(fn) and fileName(file).  */
  constructor(page) {
    this.page = page;
    [this.callers, this.callees] = ['callers', 'callees'].map((id) =>
      new Table(byId(id), ROWS_SHOWN, (other) => this.neighbourRow(other)));
    this.lines =
      new Table(byId('lines'), ROWS_SHOWN, (line) => this.lineRow(line));
  }

  /* FN is undefined if there is no function to show.  */
  show(figures, fn) {
    byId('details').hidden = fn === undefined;
    if (fn === undefined) return;
    if (this.row !== figures.rows[fn]) byId('details').scrollTop = 0;
    Object.assign(this,
      { figures, row: figures.rows[fn], profile: figures.profile });
    const { label, name, file, line } = this.profile.functions[fn];
    byId('function').textContent = label;
    refill(byId('actions'), this.page.actions(fn));
    refill(byId('summary'), [
      name !== label && element('p', { className: 'signature' }, name),
      Boolean(file) && element('p', { className: 'dim', title: file },
        `${baseName(file)}:${line}`),
      ...this.sentences().filter(Boolean).map((text) => element('p', {}, text)),
    ]);
    this.showLines(figures.lines(fn));
    this.showNeighbours(this.callers, 'Callers', figures.neighbours(fn, true));
    this.showNeighbours(this.callees, 'Callees', figures.neighbours(fn, false));
  }

  sentences() {
    const { row, figures: { isTime, metric, total } } = this;
    const { isInlined, hasUncountedCalls, unmeasuredCalls } =
      this.profile.functions[row.fn];
    const { maximum, largestFile } = row.spread || {};
    const figure = (title, value) => `${title}: ${formatValue(value, isTime)}` +
      (isKnown(value) ? ` (${formatPercent(value, total)})` : '') +
      (metric === CALLS || !isKnown(perCall(value, row)) ? '' :
        `, ${formatPerCall(perCall(value, row), isTime)} per call` +
        (row.callsToItself ? ' from another function' : ''));
    return [
      metric !== CALLS && figure('Self', row.self),
      figure('Inclusive', row.inclusive) + (!isEstimate(row) ? '' : row.range ?
        `. Estimated; it is ${formatRange(row.range, isTime)}.` :
        '. Estimated.'),
      `Calls: ${formatCount(row.calls)}` + (isInlined ? ' (it was inlined)' :
        !isKnown(row.calls) ? ' (not counted)' :
          hasUncountedCalls ? ', and probably more that were not counted' : ''),
      maximum > 0 && `${isTime ? 'Slowest' : 'Most'} in ` +
        `${this.page.fileName(largestFile)}, with ` +
        formatValue(maximum, isTime),
      unmeasuredCalls && 'Not measured: its calls into shared ' +
        `libraries (${unmeasuredCalls})`,
    ];
  }

  showNeighbours(table, title, neighbours) {
    table.table.hidden = !neighbours.length;
    table.setColumns([
      { title },
      { ...COUNT_COLUMN, title: 'Inclusive', key: (each) => each.inclusive },
      { ...COUNT_COLUMN, title: 'Calls', key: (each) => each.calls },
    ], 1);
    table.setRows(sortRows(neighbours, (each) => each.calls, false));
  }

  neighbourRow({ fn, inclusive, calls, isInferred }) {
    const { hasInclusive, hasTrueStacks, functions } = this.profile;
    const share = barCell(hasInclusive && inclusive / this.row.inclusive,
      formatValue(hasInclusive ? inclusive : null, this.figures.isTime));
    return element('tr', fn === ROOT ? {} :
      { className: 'link', onclick: () => this.page.onSelect(fn) },
    fn === ROOT ? element('td', { className: 'dim' }, 'No known caller') :
      nameCell(functions[fn], Boolean(isInferred) && tag('inferred')),
    markEstimate(share, hasInclusive && !hasTrueStacks),
    numberCell(formatCount(calls)));
  }

  /* Lines are not kept for each file.  */
  showLines(lines) {
    const hasText = lines.some(({ source }) =>
      this.profile.sources[source].text);
    this.lineTotal = lines.reduce((sum, { self }) => sum + self, 0);
    this.lineTitle = this.figures.file === undefined ? 'Hottest lines' :
      'Hottest lines, in all files';
    this.lines.table.hidden = hasText || !lines.length;
    this.lines.setColumns([
      { title: this.lineTitle },
      { ...SHARE_COLUMN, title: 'Self', key: (line) => line.self },
    ], 1);
    this.lines.setRows(lines);
    byId('source').hidden = !hasText;
    this.showSource(hasText ? lines : [], ROWS_SHOWN);
  }

  lineRow({ source, line, self }) {
    const { path } = this.profile.sources[source];
    return element('tr', {},
      element('td', { className: 'name', title: path },
        `${baseName(path)}:${line}`),
      shareCell(self, this.lineTotal, this.figures.isTime));
  }

  /* List the COUNT hottest of LINES in their sources.  */
  showSource(lines, count) {
    const wanted = new Set(lines.slice(0, count));
    const sources = new Set([...wanted].map(({ source }) => source));
    const isAll = count >= lines.length;
    const onclick = () =>
      this.showSource(lines, isAll ? ROWS_SHOWN : lines.length);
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
          line.self > 0 && formatValue(line.self, this.figures.isTime)),
        element('td', { className: 'number dim' }, String(line.line)),
        element('td', { className: 'code' }, line.text)));
    return element('div', {},
      element('h3', { title: path }, `${this.lineTitle}: ${baseName(path)}`),
      element('div', { className: 'listing' },
        element('table', {}, element('tbody', {}, ...rows))));
  }
}
