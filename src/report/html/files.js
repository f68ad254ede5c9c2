/* The table and the menu of the files that --per-file kept apart.  */

import { address } from '#address';
import { COUNT_COLUMN, SHARE_COLUMN } from '#cells';
import { barCell, byId, element, nameBox, numberCell } from '#common';
import { readStacks } from '#figures';
import { formatChange, formatFigure, formatPercent, like,
  pathNames } from '#format';
import { addTo, decodeValues } from '#stacks';
import { Table } from '#table';

const ROWS_SHOWN = 5;

/* For each file, a map of the self values that the view of FIGURES gives.  */
function selfValues(figures) {
  const metric = figures.profile.metrics[figures.metric];
  const stacks = readStacks(metric).narrowed(figures, !figures.isCalls);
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
  const values = functions.map(() => []);
  files.forEach((selves, file) =>
    selves.forEach((self, fn) => values[fn].push({ self, file })));
  return values.map((list) => {
    const [largest = { self: 0 }] = list.sort((a, b) => b.self - a.self);
    return {
      minimum: list.length === files.length ? list[list.length - 1].self : 0,
      mean: list.reduce((sum, { self }) => sum + self, 0) / files.length,
      maximum: largest.self,
      largestFile: largest.file,
    };
  });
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
    const files = selfValues(figures);
    this.spreads = spreadsOf(this.profile.functions, files);
    this.rows = files.map((selves, file) => rowOf(selves, file, this.spreads));
    this.mean = this.rows.reduce((sum, { total }) => sum + total, 0) /
      files.length;
    this.largest = this.rows.reduce((a, b) => b.total > a.total ? b : a);
  }

  show(figures) {
    this.figures = figures;
    byId('file').selectedIndex = figures.file + 1 || 0;
    this.table.setRows(this.rows);
  }

  /* The fact for the page's header.  */
  slowest() {
    return this.figures.unit.isTime && this.largest.total > 0 &&
      ['Slowest file', this.names[this.largest.file]];
  }

  row({ file, total, fn, excess }) {
    const { unit, known } = this.figures;
    const isChosen = file === this.figures.file;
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
    numberCell(formatPercent(figure, this.mean, unit)),
    element('td', { className: 'apart' }, excess > 0 &&
      element('div', { className: 'named', title: name },
        nameBox('span', label), element('span', { className: 'excess' },
          formatChange(like(known.self(fn) || 0, excess), unit)))));
  }
}
