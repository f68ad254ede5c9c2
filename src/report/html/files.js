/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The table and the menu of the files that --per-file kept apart.  */

import { address } from '#address';
import { numberColumn } from '#cells';
import { barCell, byId, element, nameBox, numberCell } from '#common';
import { Figures } from '#figures';
import { COUNT, formatChange, formatFigure, formatPercent, like,
  pathNames } from '#format';
import { addTo, decodeValues } from '#stacks';
import { Table } from '#table';

const ROWS_SHOWN = 5;

/* For each file, a map of the self values in a view that has all files.  */
function selfValues({ profile, scope, stacks }) {
  const metric = profile.metrics[scope.metric];
  return metric.fileValues.map((text) => {
    const selves = new Map();
    decodeValues(text, metric.parents.length, (node, value) => {
      const heir = stacks.heirs ? stacks.heirs[node] : node;
      if (heir) addTo(selves, stacks.functionOf(heir), value);
    });
    return selves;
  });
}

/* How the self value of each of FUNCTIONS varies over the FILES.  */
function spreadsOf(functions, files) {
  const spreads = functions.map(() =>
    ({ count: 0, sum: 0, minimum: Infinity, maximum: 0 }));
  files.forEach((selves, file) => selves.forEach((self, fn) => {
    const spread = spreads[fn];
    spread.count++;
    spread.sum += self;
    spread.minimum = Math.min(spread.minimum, self);
    if (self > spread.maximum) Object.assign(spread, { maximum: self, file });
  }));
  return spreads.map((spread) => ({ ...spread, mean: spread.sum / files.length,
    minimum: spread.count < files.length ? 0 : spread.minimum }));
}

/* A file's total, and the function that is furthest above its mean there.  */
function rowOf(selves, file, spreads) {
  const row = { file, total: 0, excess: 0 };
  for (const [fn, self] of selves) {
    const excess = self - spreads[fn].mean;
    if (excess > row.excess) Object.assign(row, { fn, excess });
    row.total += self;
  }
  return row;
}

export class Files {
  constructor(profile) {
    Object.assign(this, { profile, names: pathNames(profile.files) });
    this.table = new Table(byId('files'), ROWS_SHOWN, (row) => this.row(row),
      ['metric', 'focus', 'hide']);

    /* Among a thousand files, a menu finds one sooner than the table does.  */
    const menu = byId('file');
    for (const name of ['All files', ...this.names]) menu.add(new Option(name));
    menu.onchange = () => this.choose(menu.selectedIndex - 1);
    menu.hidden = byId('files').parentElement.hidden = false;
  }

  /* The FILE -1 stands for all files.  */
  choose(file) {
    address.push({ file: file < 0 ? '' : String(file + 1),
      ...this.table.pageOf(this.rows[file]) });
  }

  /* Add up the files for the view of FIGURES, whichever file that has.  */
  sum(figures) {
    this.all = figures.file === undefined ? figures :
      new Figures(this.profile, { ...figures.scope, file: undefined });
    const files = selfValues(this.all);
    this.spreads = spreadsOf(this.profile.functions, files);
    this.rows = files.map((selves, file) => rowOf(selves, file, this.spreads));
    this.largest = this.rows.reduce((a, b) => b.total > a.total ? b : a);
  }

  /* VALUE, which is made of the files' self values of FN, as a figure.  */
  figure(fn, value) {
    return like(this.all.known.self(fn), value);
  }

  show(chosen) {
    this.chosen = chosen;
    byId('file').selectedIndex = chosen === undefined ? 0 : chosen + 1;
    this.table.setColumns([
      { title: 'File', key: ({ file }) => this.names[file], rising: true },
      { ...numberColumn('Total', this.largest.total, this.all.unit, true),
        key: ({ total }) => total },
      numberColumn('Of the mean', 0, COUNT),
      { title: 'Most above the mean', className: 'figure',
        hint: 'The function whose self value is furthest above its mean',
        key: ({ excess }) => excess },
    ], 1);
    this.table.setRows(this.rows);
  }

  /* The fact for the page's header.  */
  slowest() {
    return this.all.unit.isTime && this.largest.total > 0 &&
      ['Slowest file', this.names[this.largest.file]];
  }

  row({ file, total, fn, excess }) {
    const { unit, known, stacks } = this.all;
    const isChosen = file === this.chosen;
    const { label, name } = this.profile.functions[fn] || {};
    const figure = known.shown(total);
    return element('tr', {
      className: isChosen ? 'link selected' : 'link',
      onclick: () => this.choose(isChosen ? -1 : file),
    },
    element('td', { title: this.profile.files[file] },
      element('button', { className: 'path', ariaPressed: String(isChosen) },
        this.names[file])),
    barCell(total / this.largest.total, formatFigure(figure, unit)),
    numberCell(formatPercent(figure, stacks.total / this.rows.length, unit)),
    element('td', { className: 'figure' }, excess > 0 &&
      element('div', { className: 'named', title: name },
        nameBox('span', label), element('span', { className: 'excess' },
          formatChange(this.figure(fn, excess), unit)))));
  }
}
