/* What both pages use.  Text enters a page only through element().  */

/* exported data, byId, element, choice, showFacts, baseName, formatCount,
   formatValue, formatPercent, formatDate, nameBox, barCell, Table */

'use strict';

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);

/* A child is an element or a string.  One that is false is left out.  */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== false));
  return made;
}

/* Fill PARENT with buttons of which one is pressed.  */
function choice(parent, titles, pressed, onChoose) {
  const buttons = titles.map((title, index) => element('button', {
    onclick() {
      choice(parent, titles, index, onChoose);
      parent.children[index].focus();
      onChoose(index);
    },
    ariaPressed: String(index === pressed),
  }, title));
  parent.replaceChildren(...buttons);
}

function showFacts(facts) {
  byId('facts').replaceChildren(...facts.filter(Boolean).map(([term, text]) =>
    element('div', {}, element('dt', {}, term),
      element('dd', { title: text }, text))));
}

const baseName = (path) => path.slice(path.lastIndexOf('/') + 1);

const countFormat = new Intl.NumberFormat('en-US');
const secondsFormat = new Intl.NumberFormat('en-US',
  { minimumFractionDigits: 3 });

const formatCount = (count) => countFormat.format(Math.round(count));

/* Time is in microseconds.  */
function formatValue(value, isTime) {
  if (!isTime) return formatCount(value);
  if (value > 0 && value < 500) return '<0.001 s';
  if (value >= 1e9) return `${formatCount(value / 1e6)} s`;
  return `${secondsFormat.format(value / 1e6)} s`;
}

const formatPercent = (part, whole) =>
  `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;

/* In the reader's time zone, as a file manager shows the profile's date.  */
function formatDate(seconds) {
  const date = new Date(seconds * 1000);
  if (!seconds || isNaN(date)) return '';
  const two = (number) => String(number).padStart(2, '0');
  return `${date.getFullYear()}-${two(date.getMonth() + 1)}-` +
    `${two(date.getDate())} ${two(date.getHours())}:${two(date.getMinutes())}`;
}

/* Where room is short, the outer scopes of a function's name give way.  */
function nameBox(tag, name) {
  const parts = name.split('::');
  const inner = parts.splice(-2).join('::');
  return element(tag, { className: 'name scoped' },
    element('span', { className: 'outer' }, [...parts, ''].join('::')),
    element('span', {}, inner));
}

/* A number, with a bar behind it that is as long as SHARE of the cell.  */
function barCell(share, ...children) {
  const cell = element('td',
    { className: share ? 'number bar' : 'number dim' }, ...children);
  cell.style.setProperty('--share', `${100 * share || 0}%`);
  return cell;
}

/* A table that sorts, and shows a page of rows at a time.  A column has a
   title, a class, a hint and the key of a row.  Strings sort upwards first and
   numbers downwards, unless the column is marked as rising.  */
class Table {
  constructor(table, pageSize, makeRow) {
    Object.assign(this, { table, pageSize, makeRow, first: 0 });
    this.collator = new Intl.Collator('en', { numeric: true });
  }

  setColumns(columns, sortedBy) {
    this.columns = columns;
    this.sortedBy = columns[sortedBy];
    this.rising = Boolean(this.sortedBy.rising);
  }

  setRows(rows) {
    this.rows = rows;
    const sign = this.rising ? 1 : -1;
    const compare = (a, b) =>
      typeof a === 'string' ? this.collator.compare(a, b) : a - b;
    /* Rows without a key go last, in either direction.  */
    this.sorted = rows.map((row) => [this.sortedBy.key(row), row])
      .sort(([a], [b]) => a === undefined || b === undefined ?
        (a === undefined) - (b === undefined) : sign * compare(a, b))
      .map(([, row]) => row);
    this.showFrom(0);
  }

  heading(column) {
    const isSorted = column === this.sortedBy;
    const onclick = () => {
      this.rising = isSorted ? !this.rising : Boolean(column.rising);
      this.sortedBy = column;
      this.setRows(this.rows);
    };
    return element('th', {
      className: column.className || '',
      title: column.hint || '',
      ariaSort: isSorted ? (this.rising ? 'ascending' : 'descending') : null,
    }, column.key ? element('button', { onclick }, column.title) :
      column.title);
  }

  footer(end) {
    const count = this.sorted.length;
    const step = (title, first, disabled) => element('button', {
      disabled,
      onclick: () => {
        this.showFrom(first);
        if (this.table.getBoundingClientRect().top < 0) {
          this.table.scrollIntoView();
        }
      },
    }, title);
    const content = count === 0 ? ['Nothing to show.'] : [
      `${formatCount(this.first + 1)}–${formatCount(end)} of ` +
        formatCount(count),
      step('Previous', this.first - this.pageSize, this.first === 0),
      step('Next', end, end === count)];
    return element('tfoot', { hidden: count > 0 && count <= this.pageSize },
      element('tr', {},
        element('td', { colSpan: this.columns.length }, ...content)));
  }

  showFrom(first) {
    this.first = first;
    const rows = this.sorted.slice(first, first + this.pageSize);
    this.table.replaceChildren(
      element('thead', {}, element('tr', {},
        ...this.columns.map((column) => this.heading(column)))),
      element('tbody', {}, ...rows.map(this.makeRow)),
      this.footer(first + rows.length));
  }
}
