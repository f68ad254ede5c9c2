/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A table that sorts, and shows a page of rows at a time.  It keeps both in the
   view, as the fields ID-sort and ID-page.

   A column has a title, and may have a class, a hint, a width in pixels and the
   key of a row.  It sorts downwards first, unless it is marked as rising.  The
   columns without a width share what is left.  Where that is too little, the
   table is stacked: each of those columns gets a line of its own, and each
   figure its column's title.  */

import { address } from '#address';
import { element, refill } from '#common';
import { formatCount, isKnown } from '#format';

const NARROWEST_SHARED_COLUMN = 190;

const collator = new Intl.Collator('en', { numeric: true });
const compare = (a, b) =>
  typeof a === 'string' ? collator.compare(a, b) : a - b;

/* Rows whose key is unknown go last, in either direction.  Ties keep their
   order.  */
export function sortRows(rows, keyOf, isRising) {
  const sign = isRising ? 1 : -1;
  return rows.map((row) => [keyOf(row), row])
    .sort(([a], [b]) => isKnown(a) && isKnown(b) ? sign * compare(a, b) :
      isKnown(b) - isKnown(a))
    .map(([, row]) => row);
}

export class Table {
  /* MAKEROW gets a row, its index on the page, and the rows of the page.  The
     rows depend on the view's FIELDS, so a change there turns to page 1.  */
  constructor(table, pageSize, makeRow, fields) {
    Object.assign(this, { table, pageSize, makeRow, columns: [],
      sortField: `${table.id}-sort`, pageField: `${table.id}-page` });
    [this.head, this.body, this.foot] =
      ['thead', 'tbody', 'tfoot'].map((tag) => element(tag, {}));
    table.replaceChildren(this.head, this.body, this.foot);
    window.addEventListener('resize', () => this.fit());
    address.resetWith(this.pageField, [this.sortField, ...fields]);
    address.watch(table.id, (view, hasChanged) => {
      if (this.rows && hasChanged(this.sortField, this.pageField)) this.draw();
      this.fit();
    });
  }

  /* The table is sorted by the column at index USUAL, unless the view has the
     title of another.  A "-" before the title turns the order round.  */
  setColumns(columns, usual) {
    Object.assign(this, { columns, usual: columns[usual] });
  }

  setRows(rows) {
    this.rows = rows;
    this.draw();
  }

  /* The change to the view that turns to the page of ROW, if it has one.  */
  pageOf(row) {
    const index = this.sorted.indexOf(row);
    return index < 0 ? {} : this.turnTo(Math.floor(index / this.pageSize));
  }

  turnTo(page) {
    return { [this.pageField]: page ? String(page + 1) : '' };
  }

  fit() {
    const needed = this.columns.reduce((sum, { width }) =>
      sum + (width || NARROWEST_SHARED_COLUMN), 0);
    const { classList, parentElement } = this.table;
    classList.toggle('stacked', parentElement.clientWidth < needed);
  }

  heading(column) {
    const isSorted = column === this.sortedBy;
    const sort = isSorted && !this.isReversed ? `-${column.title}` :
      column === this.usual ? '' : column.title;
    const onclick = () => address.push({ [this.sortField]: sort });
    return element('th', {
      className: `${column.className || ''} ${column.key ? 'sorts' : ''}`,
      title: column.hint || '',
      style: column.width ? `width:${column.width}px` : '',
      ariaSort: isSorted ? (this.isRising ? 'ascending' : 'descending') : null,
    }, column.key ? element('button', { onclick }, column.title) :
      column.title);
  }

  labelled(tableRow) {
    for (const cell of tableRow.querySelectorAll('td.number, td.figure')) {
      cell.dataset.label = this.columns[cell.cellIndex].title;
    }
    return tableRow;
  }

  /* A button that is really disabled would drop the keyboard's focus.  */
  pageButton(title, page) {
    const exists = page >= 0 && page * this.pageSize < this.rows.length;
    const onclick = () => {
      if (!exists) return;
      const { top } = this.table.getBoundingClientRect();
      if (top < 0) this.table.scrollIntoView();
      address.push(this.turnTo(page));
    };
    return element('button', { ariaDisabled: String(!exists), onclick }, title);
  }

  sort(field) {
    const chosen = this.columns.find(({ title, key }) =>
      key && [title, `-${title}`].includes(field));
    this.sortedBy = chosen || this.usual;
    this.isReversed = Boolean(chosen) && field !== chosen.title;
    this.isRising = Boolean(this.sortedBy.rising) !== this.isReversed;
    this.sorted = sortRows(this.rows, this.sortedBy.key, this.isRising);
  }

  draw() {
    this.sort(address.view[this.sortField]);
    const count = this.rows.length;
    const page = Math.max(0, Math.min(Math.ceil(count / this.pageSize),
      parseInt(address.view[this.pageField], 10) || 1) - 1);
    const first = page * this.pageSize;
    const rows = this.sorted.slice(first, first + this.pageSize);
    const footer = count === 0 ? ['Nothing to show.'] : [
      `${formatCount(first + 1)}–${formatCount(first + rows.length)} of ` +
        formatCount(count),
      this.pageButton('Previous', page - 1), this.pageButton('Next', page + 1)];
    refill(this.head, [element('tr', {},
      ...this.columns.map((column) => this.heading(column)))]);
    refill(this.body, rows.map(this.makeRow).map((row) => this.labelled(row)));
    refill(this.foot, [element('tr', {},
      element('td', { colSpan: this.columns.length }, ...footer))]);
    this.head.hidden = count === 0;
    this.foot.hidden = count > 0 && count <= this.pageSize;
    this.fit();
  }
}
