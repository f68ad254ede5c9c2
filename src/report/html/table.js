/* A table that sorts, and shows a page of rows at a time.

   A column has a title, and may have a class, a hint, a width in pixels and the
   key of a row.  It sorts downwards first, unless it is marked as rising.  The
   columns without a width share what is left.  Where that is too little, the
   table is stacked: each of those columns gets a line of its own.  */

import { element, refill } from '#common';
import { formatCount, isKnown } from '#format';

const NARROWEST_SHARED_COLUMN = 210;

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
  /* MAKEROW gets a row, its index on the page, and the rows of the page.  */
  constructor(table, pageSize, makeRow) {
    Object.assign(this, { table, pageSize, makeRow, first: 0, columns: [] });
    [this.head, this.body, this.foot] =
      ['thead', 'tbody', 'tfoot'].map((tag) => element(tag, {}));
    table.replaceChildren(this.head, this.body, this.foot);
    window.addEventListener('resize', () => this.fit());
  }

  /* The table is sorted by the column at index SORTEDBY, unless one has the
     title of the column that the user chose.  */
  setColumns(columns, sortedBy) {
    const kept = this.chosen &&
      columns.find(({ title }) => title === this.chosen.title);
    this.columns = columns;
    this.sortedBy = kept || columns[sortedBy];
    this.isRising = kept ? this.chosen.isRising : Boolean(this.sortedBy.rising);
  }

  setRows(rows) {
    this.rows = rows;
    this.sorted = sortRows(rows, this.sortedBy.key, this.isRising);
    refill(this.head, [element('tr', {},
      ...this.columns.map((column) => this.heading(column)))]);
    this.showFrom(0);
    this.fit();
  }

  /* Show the page that has ROW, or else the same page again.  */
  reveal(row) {
    const index = this.sorted.indexOf(row);
    this.showFrom(index < 0 ? this.first : index - index % this.pageSize);
  }

  fit() {
    const needed = this.columns.reduce((sum, { width }) =>
      sum + (width || NARROWEST_SHARED_COLUMN), 0);
    this.table.classList.toggle('stacked',
      this.table.parentElement.clientWidth < needed);
  }

  heading(column) {
    const isSorted = column === this.sortedBy;
    const onclick = () => {
      this.isRising = isSorted ? !this.isRising : Boolean(column.rising);
      this.sortedBy = column;
      this.chosen = { title: column.title, isRising: this.isRising };
      this.setRows(this.rows);
    };
    return element('th', {
      className: column.className || '',
      title: column.hint || '',
      style: column.width ? `width:${column.width}px` : '',
      ariaSort: isSorted ? (this.isRising ? 'ascending' : 'descending') : null,
    }, column.key ? element('button', { onclick }, column.title) :
      column.title);
  }

  /* A button that is really disabled would drop the keyboard's focus.  */
  pageButton(title, first) {
    const exists = first >= 0 && first < this.sorted.length;
    const onclick = () => {
      if (exists) this.showFrom(first);
      if (this.table.getBoundingClientRect().top < 0) {
        this.table.scrollIntoView();
      }
    };
    return element('button', { ariaDisabled: String(!exists), onclick }, title);
  }

  showFrom(first) {
    this.first = first;
    const count = this.sorted.length;
    const rows = this.sorted.slice(first, first + this.pageSize);
    const footer = count === 0 ? ['Nothing to show.'] : [
      `${formatCount(first + 1)}–${formatCount(first + rows.length)} of ` +
        formatCount(count),
      this.pageButton('Previous', first - this.pageSize),
      this.pageButton('Next', first + this.pageSize)];
    refill(this.body, rows.map(this.makeRow));
    refill(this.foot, [element('tr', {},
      element('td', { colSpan: this.columns.length }, ...footer))]);
    this.foot.hidden = count > 0 && count <= this.pageSize;
  }
}
