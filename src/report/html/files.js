/* The table and the menu of the files that --per-file kept apart.  */

import { COUNT_COLUMN, SHARE_COLUMN } from '#cells';
import { barCell, byId, element, nameBox, numberCell,
  records } from '#common';
import { TIME } from '#figures';
import { formatChange, formatPercent, formatValue, pathNames } from '#format';
import { Table } from '#table';

const ROWS_SHOWN = 5;

export class Files {
  /* ONCHOOSE gets a file's index, or undefined for all files.  */
  constructor(profile, onChoose) {
    Object.assign(this, { profile, onChoose, names: pathNames(profile.files) });
    this.table = new Table(byId('files'), ROWS_SHOWN, (row) => this.row(row));
    this.table.setColumns([
      { title: 'File', key: ({ file }) => this.names[file], rising: true },
      { ...SHARE_COLUMN, title: 'Total', key: ({ total }) => total },
      { ...COUNT_COLUMN, title: 'Of the mean' },
      { title: 'Most above the mean', className: 'apart',
        hint: 'The function whose self value is furthest above its mean',
        key: ({ excess }) => excess },
    ], 1);

    /* Among a thousand files, a menu finds one sooner than the table does.  */
    const menu = byId('file');
    for (const name of ['All files', ...this.names]) menu.add(new Option(name));
    menu.onchange = () =>
      onChoose(menu.selectedIndex ? menu.selectedIndex - 1 : undefined);
    menu.hidden = byId('files').parentElement.hidden = false;
  }

  show(metric, chosen) {
    this.chosen = chosen;
    byId('file').selectedIndex = chosen === undefined ? 0 : chosen + 1;
    if (metric !== this.metric) {
      const { total, fileTotals } = this.profile.metrics[metric];
      this.metric = metric;
      this.rows = records(fileTotals, 'total', 'fn', 'excess')
        .map((row, file) => ({ ...row, file }));
      this.mean = total / this.rows.length;
      this.largest = this.rows.reduce((a, b) => b.total > a.total ? b : a);
      this.table.setRows(this.rows);
    }
    this.table.reveal(this.rows[chosen]);
  }

  /* The fact for the page's header.  */
  slowest() {
    return this.metric === TIME && this.largest.total > 0 &&
      ['Slowest file', this.names[this.largest.file]];
  }

  row({ file, total, fn, excess }) {
    const isTime = this.metric === TIME;
    const isChosen = file === this.chosen;
    const { label, name } = this.profile.functions[fn] || {};
    return element('tr', {
      className: isChosen ? 'link selected' : 'link',
      onclick: () => this.onChoose(isChosen ? undefined : file),
    },
    element('td', { title: this.profile.files[file] },
      element('button', { className: 'path', ariaPressed: String(isChosen) },
        this.names[file])),
    barCell(total / this.largest.total, formatValue(total, isTime)),
    numberCell(formatPercent(total, this.mean)),
    element('td', { className: 'apart' }, excess > 0 &&
      element('div', { className: 'named', title: name },
        nameBox('span', label), formatChange(excess, isTime))));
  }
}
