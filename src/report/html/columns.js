/* The columns of the table of functions.  Each makes its own cells.  */

import { drawRange, NARROW_COLUMN, shareCell } from '#cells';
import { numberCell } from '#common';
import { COUNT, estimate, formatChange, formatCount, formatFigure,
  formatPerCall, like } from '#format';

const [DIGIT_WIDTH, PADDING, PERCENT_WIDTH] = [7.6, 18, 52];

/* A column that has room for FIGURE, and for EXTRA pixels.  */
const fitting = (figure, unit, extra = 0) => ({
  className: 'number',
  width: extra + Math.max(NARROW_COLUMN.width,
    Math.ceil(PADDING + DIGIT_WIDTH * formatFigure(figure, unit).length)),
});

function valueColumns({ isCalls, total, unit, known }) {
  const size = fitting(estimate(total), unit, PERCENT_WIDTH);
  return [{
    ...size,
    title: isCalls ? 'Calls' : 'Self',
    hint: isCalls ? 'Calls to the function' : 'In the function itself',
    key: (row) => row.self,
    cell: ({ fn }) => shareCell(known.self(fn), total, unit),
  }, {
    ...size,
    title: 'Inclusive',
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
}

function callColumns({ profile, rows, unit, known }) {
  const perCallColumn = (title, name) => ({
    ...NARROW_COLUMN,
    width: 84,
    title,
    hint: `The ${name} value divided by the calls from other functions`,
    key: (row) => row.divisor > 0 && row[name] ? row[name] / row.divisor : null,
    cell: ({ fn, divisor }) =>
      numberCell(formatPerCall(known.perCall(name, fn), divisor, unit)),
  });
  const most = rows.reduce((a, b) => Math.max(a, b.calls), 0);
  const calls = {
    ...fitting(most, COUNT),
    title: 'Calls',
    hint: 'Calls to the function, recursive ones included',
    key: (row) => row.calls,
    cell: ({ fn }) => numberCell(formatCount(known.calls(fn))),
  };
  /* The files' columns need the room, and the details have these figures.  */
  return profile.files ? [calls] : [calls, perCallColumn('Self/call', 'self'),
    perCallColumn('Incl./call', 'inclusive')];
}

/* SPREADS says how each function's self value varies over the files.  */
function fileColumns({ file, unit, known }, spreads) {
  const largest = spreads.reduce((a, b) => Math.max(a, b.maximum), 0);
  const column = (title, hint, valueOf, format) => {
    const key = (row) => row.self === null ? null : valueOf(row);
    const cell = (row) =>
      numberCell(format(like(known.self(row.fn), key(row)), unit));
    return { ...fitting(estimate(largest), unit), title, hint, key, cell };
  };
  const spread = (title, name) => column(title,
    `The ${name} over the files of the function's self value`,
    ({ fn }) => spreads[fn][name], formatFigure);
  const mean = spread('Mean', 'mean');
  return file === undefined ?
    [spread('Min', 'minimum'), mean, spread('Max', 'maximum')] : [mean, {
      ...column('Difference', 'This file\'s self value, less the mean',
        (row) => row.self - spreads[row.fn].mean, formatChange),
      width: mean.width + 24,
    }];
}

/* All the columns after the name.  */
export const figureColumns = (figures, spreads) => [
  ...valueColumns(figures),
  ...figures.isCalls ? [] : callColumns(figures),
  ...spreads ? fileColumns(figures, spreads) : [],
];
