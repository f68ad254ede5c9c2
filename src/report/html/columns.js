/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The columns of the table of functions.  Each makes its own cells.  */

import { drawRange, numberColumn, shareCell } from '#cells';
import { numberCell } from '#common';
import { COUNT, formatChange, formatCount, formatFigure, formatPerCall,
  hasPerCall } from '#format';

const valueColumns = ({ isCalls, total, unit, known }) => [{
  ...numberColumn(isCalls ? 'Calls' : 'Self', total, unit, true),
  hint: isCalls ? 'Calls to the function' : 'In the function itself',
  key: (row) => row.self,
  cell: ({ fn }) => shareCell(known.self(fn), total, unit),
}, {
  ...numberColumn('Inclusive', total, unit, true),
  hint: isCalls ? 'Calls to the function, and all calls made below it' :
    'In the function and in all that it calls',
  key: (row) => row.inclusive,
  cell({ fn }) {
    const cell = shareCell(known.inclusive(fn), total, unit);
    const range = known.shownRange(fn);
    if (range) drawRange(cell, range, total, unit);
    return cell;
  },
}];

const callsColumn = ({ mostCalls, known }) => ({
  ...numberColumn('Calls', mostCalls, COUNT),
  hint: 'Calls to the function, recursive ones included',
  key: (row) => row.calls,
  cell: ({ fn }) => numberCell(formatCount(known.calls(fn))),
});

const perCallColumn = ({ unit, known }, title, name) => ({
  title,
  className: 'number',
  width: 84,
  hint: `The ${name} value divided by the calls from other functions`,
  key: (row) => hasPerCall(row[name], row.divisor, unit.step) ?
    row[name] / row.divisor : null,
  cell: ({ fn, divisor }) =>
    numberCell(formatPerCall(known.perCall(name, fn), divisor, unit)),
});

function fileColumns({ file, unit }, files) {
  const largest = files.spreads.reduce((a, b) => Math.max(a, b.maximum), 0);
  const column = (title, hint, key, format) => ({
    ...numberColumn(title, largest, unit),
    hint,
    key,
    cell: (row) => numberCell(format(files.figure(row.fn, key(row)), unit)),
  });
  const spread = (title, name) => column(title,
    `The ${name} over the files of the function's self value`,
    ({ fn }) => files.spreads[fn][name], formatFigure);
  const mean = spread('Mean', 'mean');
  return file === undefined ?
    [spread('Min', 'minimum'), mean, spread('Max', 'maximum')] :
    [mean, column('Difference', 'This file\'s self value, less the mean',
      ({ fn, self }) => self - files.spreads[fn].mean, formatChange)];
}

/* All the columns after the name.  If there are FILES, their columns take the
   room of the values per call, which the details have too.  */
export const figureColumns = (figures, files) => [
  ...valueColumns(figures),
  ...figures.isCalls ? [] : [callsColumn(figures)],
  ...files ? fileColumns(figures, files) : figures.isCalls ? [] : [
    perCallColumn(figures, 'Self/call', 'self'),
    perCallColumn(figures, 'Incl./call', 'inclusive')],
];
