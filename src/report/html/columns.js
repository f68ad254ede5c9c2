/* The columns of the table of functions.  Each makes its own cells.  */

import { COUNT_COLUMN, drawRange, markEstimate, NARROW_COLUMN, SHARE_COLUMN,
  shareCell } from '#cells';
import { numberCell } from '#common';
import { CALLS, isEstimate, perCall } from '#figures';
import { formatChange, formatCount, formatPerCall, formatValue,
  isKnown } from '#format';

const DIGIT_WIDTH = 7;
const DIGITS_FITTING = 11;
const PERCENT_WIDTH = 64;

/* A column's width with room for the digits of TOTAL, if it needs more.  */
const widened = ({ width }, total) => width +
  Math.max(0, DIGIT_WIDTH * (formatCount(total).length - DIGITS_FITTING));

function valueColumns({ metric, total, isTime }) {
  const isCalls = metric === CALLS;
  const width = isTime ? SHARE_COLUMN.width :
    widened(COUNT_COLUMN, total) + PERCENT_WIDTH;
  return [{
    ...SHARE_COLUMN,
    width,
    title: isCalls ? 'Calls' : 'Self',
    hint: isCalls ? 'Calls to the function' : 'In the function itself',
    key: (row) => row.self,
    cell: (row) => shareCell(row.self, total, isTime),
  }, {
    ...SHARE_COLUMN,
    width,
    title: 'Inclusive',
    hint: isCalls ? 'Calls to the function, and all calls made below it' :
      'In the function and in all that it calls',
    key: (row) => row.inclusive,
    cell(row) {
      const cell = shareCell(row.inclusive, total, isTime);
      if (isEstimate(row) && row.range) {
        drawRange(cell, row.range, total, isTime);
      }
      return markEstimate(cell, isEstimate(row));
    },
  }];
}

function callColumns({ profile, isTime }) {
  const perCallColumn = (title, figure) => {
    const key = (row) => perCall(row[figure], row);
    const isUnsure = (row) => profile.functions[row.fn].hasUncountedCalls ||
      figure === 'inclusive' && isEstimate(row);
    return {
      ...NARROW_COLUMN,
      title,
      hint: `The ${figure} value divided by the calls from other functions`,
      key,
      cell: (row) => markEstimate(numberCell(formatPerCall(key(row), isTime)),
        isKnown(key(row)) && isUnsure(row)),
    };
  };
  const calls = {
    ...COUNT_COLUMN,
    width: widened(COUNT_COLUMN, profile.metrics[CALLS].total),
    title: 'Calls',
    hint: 'Calls to the function, recursive ones included',
    key: (row) => row.calls,
    cell: (row) => numberCell(formatCount(row.calls)),
  };
  /* The files' columns need the room, and the details have these figures.  */
  return profile.files ? [calls] : [calls, perCallColumn('Self/call', 'self'),
    perCallColumn('Incl./call', 'inclusive')];
}

function fileColumns({ file, isTime }) {
  const size = isTime ? NARROW_COLUMN : COUNT_COLUMN;
  const spread = (title, figure) => ({
    ...size,
    title,
    hint: `The ${figure} over the files of the function's self value`,
    key: (row) => row.spread[figure],
    cell: (row) => numberCell(formatValue(row.spread[figure], isTime)),
  });
  const mean = spread('Mean', 'mean');
  return file === undefined ?
    [spread('Min', 'minimum'), mean, spread('Max', 'maximum')] : [mean, {
      ...COUNT_COLUMN,
      title: 'Difference',
      hint: 'This file\'s self value, less the mean',
      key: (row) => row.excess,
      cell: (row) => numberCell(formatChange(row.excess, isTime)),
    }];
}

/* All the columns after the name.  */
export const figureColumns = (figures) => [
  ...valueColumns(figures),
  ...figures.metric === CALLS ? [] : callColumns(figures),
  ...figures.profile.files ? fileColumns(figures) : [],
];
