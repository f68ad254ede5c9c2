/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The view of a comparison, which fills any element of any page.  Its data is
   the object that export/comparison.c makes.  */

import { address } from '#address';
import { nameCell, numberColumn, tag } from '#cells';
import { choice, element, numberCell, records, searchField,
  showSwatches } from '#common';
import { descend, Flame, pathOf, ROOT } from '#flame';
import { Flows } from '#flows';
import { COUNT, counterUnit, formatChange, formatCount, formatFigure,
  formatGrowth, isKnown, timeUnit } from '#format';
import { findMatches, nameFunctions } from '#names';
import { Table } from '#table';

const ROWS_SHOWN = 25;

/* This ends a name that was too long to keep whole.  */
const HASH = / \[#\w+\]$/;

/* The fields of the view, with their defaults.  */
export const COMPARISON_VIEW = { side: 'after', direction: '', zoom: [],
  search: '', list: 'changed', 'changes-sort': '', 'changes-page': '' };

const callsChange = ({ calls_before: before, calls_after: after }) =>
  isKnown(before) && isKnown(after) ? after - before : null;

const sizeOf = (change) => change && Math.abs(change);

const LISTS = {
  changed: { title: 'Changed', has: (row) => row.changed },
  calls: { title: 'Calls changed', has: (row) => Boolean(callsChange(row)) },
  all: { title: 'All', has: () => true },
};

const trendOf = ({ changed, difference }) =>
  !changed ? 'other' : difference > 0 ? 'slower' : 'faster';

/* Return functions that format the values of DATA, whose times are seconds.  */
export function formatsOf(data) {
  const scale = data.unit === 'seconds' ? 1e6 : 1;
  const unit = (scale > 1 ? timeUnit : counterUnit)(data.step * scale);
  const scaled = (number) => isKnown(number) ? number * scale : null;
  const value = (number) => formatFigure(scaled(number), unit);
  const change = (row) => formatChange(scaled(row.difference), unit);
  const growth = (row) =>
    formatGrowth(scaled(row.difference), scaled(row.before), unit);
  const margin = (row) =>
    `${isKnown(row.margin) ? '± ' : ''}${value(row.margin)}`;
  return { unit, scaled, value, change, growth, margin, withMargin: (row) =>
    isKnown(row.margin) ? `${change(row)} ${margin(row)}` : 'unknown' };
}

export class ComparisonView {
  /* The page must call show() with each view.  */
  constructor(parent, data) {
    Object.assign(this, { data, format: formatsOf(data), flows: {} });
    this.rows = data.functions.map((row, fn) =>
      ({ ...row, fn, label: (row.label || row.name).replace(HASH, '') }));
    this.ids = nameFunctions(this.rows);
    this.hasGraph = Boolean(data.unit && data.after.edges);
    this.hasCalls = data.total.calls_before !== undefined;
    parent.replaceChildren(this.makeTable(), this.makeGraph());
    parent.onkeydown = ({ key }) => {
      if (key === 'Escape') address.push({ zoom: [] });
    };
  }

  makeTable() {
    const table = element('table', { id: 'changes', className: 'changes' });
    const search = element('input', { type: 'search',
      placeholder: 'Search functions', ariaLabel: 'Search functions' });
    searchField(search, 'search');
    this.lists = element('span', { className: 'choice' });
    this.table = new Table(table, ROWS_SHOWN, (row) => this.makeRow(row),
      ['list', 'search']);
    this.columns = [{ title: 'Function', key: (row) => row.id, rising: true },
      ...this.data.unit ? this.valueColumns() : [],
      ...this.hasCalls ? this.callColumns() : []];
    return element('section', {},
      element('p', { className: 'verdict' }, this.data.verdict || ''),
      element('div', { className: 'tools' }, this.lists, element('output', {}),
        search),
      table);
  }

  valueColumns() {
    const { value, change, growth, margin, scaled, unit } = this.format;
    const { before, after } = this.data.total;
    const column = (title, key, text, hint) => ({ key, text, hint,
      ...numberColumn(title, scaled(Math.max(before, after)), unit) });
    return [
      column('Before', (row) => row.before, (row) => value(row.before)),
      column('After', (row) => row.after, (row) => value(row.after)),
      column('Change', (row) => sizeOf(row.difference), change,
        'Of the self value.  It sorts by size, whatever the sign.'),
      column('Percent', (row) =>
        row.before ? sizeOf(row.difference / row.before) : null, growth),
      column('Margin', (row) => row.margin, margin,
        'A change that is no larger than this may be noise'),
    ];
  }

  callColumns() {
    const { calls_before: before, calls_after: after } = this.data.total;
    const column = (title, key, text = (row) => formatCount(key(row))) =>
      ({ ...numberColumn(title, Math.max(before, after), COUNT), key, text });
    return [
      column('Calls before', (row) => row.calls_before),
      column('Calls after', (row) => row.calls_after),
      column('Calls change', (row) => sizeOf(callsChange(row)),
        (row) => formatChange(callsChange(row), COUNT)),
    ];
  }

  makeRow(row) {
    const cells = this.columns.slice(1).map(({ title, text }) => {
      const cell = numberCell(text(row));
      if (/^(Change|Percent)$/.test(title)) cell.classList.add(trendOf(row));
      return cell;
    });
    const only = { before: 'gone', after: 'new' }[row.only];
    return element('tr', this.hasGraph ?
      { className: 'link', onclick: () => this.zoomTo(row) } : {},
    nameCell(row, Boolean(only) && tag(only)), ...cells);
  }

  makeGraph() {
    const box = element('div', { className: 'flame' });
    const legend = (kind, text) =>
      element('p', {}, element('i', { className: `swatch ${kind}` }), text);
    [this.sides, this.directions] = [0, 1].map(() =>
      element('span', { className: 'choice' }));
    this.pointed = element('p', { className: 'pointed' });
    this.flame = new Flame(box, {
      label: ({ fn }) => fn === ROOT ? '<Total>' : this.rows[fn].label,
      describe: (frame) =>
        `${this.flame.page.label(frame)}, ${this.changeOf(frame)}`,
      classOf: ({ fn }) => fn === ROOT ? 'other' :
        this.matches && this.matches.has(fn) ? 'match' : trendOf(this.rows[fn]),
      onPoint: (frame) => this.pointed.replaceChildren(
        element('b', {}, this.changeOf(frame)),
        frame.fn === ROOT ? 'The widths are estimated, with recursion folded.' :
          `${this.rows[frame.fn].label} ${this.rows[frame.fn].suffix}`.trim()),
      onZoom: (frame) => address.push({ zoom: this.idsOf(pathOf(frame)) }),
    });
    this.graph = element('section', { hidden: !this.hasGraph },
      element('div', { className: 'tools' }, element('h2', {}, 'Flame graph'),
        this.directions, this.sides),
      element('div', { className: 'flame-window' }, box),
      element('div', { className: 'caption' }, this.pointed,
        legend('slower', 'self value grew'), legend('faster', 'fell'),
        legend('other', 'within noise'), legend('inferred', 'inferred call')));
    return this.graph;
  }

  idsOf(path) {
    return path.map((fn) => this.rows[fn].id);
  }

  changeOf({ fn }) {
    return fn === ROOT ? this.format.withMargin(this.data.sampled) :
      `${this.format.withMargin(this.rows[fn])} self`;
  }

  flowsOf(side) {
    const { inclusive, edges } = this.data[side];
    this.flows[side] = this.flows[side] ||
      new Flows(this.rows.map((row) => row[side] || 0), inclusive,
        records(edges, 'caller', 'callee', 'value', 'isInferred'));
    return this.flows[side];
  }

  zoomTo(row) {
    const side = row.only || this.side;
    const path = this.isInverted ? [row.fn] : this.flowsOf(side).pathTo(row.fn);
    address.push({ side, zoom: this.idsOf(path) });
    this.flame.reveal();
  }

  /* A search looks among all functions.  Only data with edges has them all. */
  showTable(view) {
    const names = [this.data.unit && 'changed', this.hasCalls && 'calls',
      'all'].filter(Boolean);
    const list = this.matches ? 'all' :
      names.includes(view.list) ? view.list : names[0];
    const titles = names.map((name) => `${LISTS[name].title} ` +
      formatCount(this.rows.filter(LISTS[name].has).length));
    choice(this.lists, titles, names.indexOf(list), (index) =>
      ({ list: names[index], search: '' }));
    this.table.setColumns(this.columns,
      list !== 'calls' && this.data.unit ? 3 : this.columns.length - 1);
    this.table.setRows(this.rows.filter((row) =>
      this.matches ? this.matches.has(row.fn) : LISTS[list].has(row)));
  }

  showGraph(view) {
    const sides = ['before', 'after'];
    this.side = view.side === 'before' ? 'before' : 'after';
    this.isInverted = view.direction === 'inverted';
    choice(this.sides, ['Before', 'After'], sides.indexOf(this.side),
      (index) => ({ side: sides[index] }));
    const flows = this.flowsOf(this.side);
    const zoomed = descend(this.isInverted ? flows.inverted() : flows.topDown(),
      view.zoom.map((id) => this.ids.get(id)));
    /* Inverting stays with the function that is zoomed in on.  */
    choice(this.directions, ['Top down', 'Inverted'], Number(this.isInverted),
      (index) => ({
        direction: index ? 'inverted' : '',
        zoom: this.idsOf(flows.pathTo(zoomed.fn).slice(index ? -1 : 0)),
      }));
    this.flame.show(zoomed);
  }

  show(view, hasChanged) {
    this.matches = findMatches(this.rows, this.rows, view.search);
    if (hasChanged('list', 'search')) this.showTable(view);
    if (this.hasGraph && hasChanged('side', 'direction', 'zoom')) {
      this.showGraph(view);
    }
    this.flame.paint();
    showSwatches(this.graph);
  }
}
