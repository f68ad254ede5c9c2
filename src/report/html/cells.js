/* The cells that tables of functions share.  */

import { barCell, element, nameBox } from '#common';
import { formatFigure, formatPercent, isKnown, valueOf } from '#format';

export const SHARE_COLUMN = { className: 'number', width: 132 };
export const COUNT_COLUMN = { className: 'number', width: 100 };
export const NARROW_COLUMN = { className: 'number', width: 76 };

export const tag = (text) => element('span', { className: 'tag' }, text);

/* The name of a function, and then EXTRAS.  Under it is what tells it from
   others of that name.  */
export function nameCell({ label, name, suffix, isInlined }, ...extras) {
  return element('td', { title: name },
    element('div', { className: 'named' }, nameBox('button', label),
      Boolean(isInlined) && tag('inlined'), ...extras),
    Boolean(suffix) && element('div', { className: 'name suffix' }, suffix));
}

/* One mark stands for both FIGURE and its percentage.  */
export function shareCell(figure, whole, unit) {
  const value = valueOf(figure);
  return barCell(value / whole, formatFigure(figure, unit),
    element('small', {}, isKnown(value) && formatPercent(value, whole, unit)));
}

export const formatRange = (range, unit) =>
  `between ${range.map((end) => formatFigure(end, unit)).join(' and ')}`;

/* Draw RANGE under the number in CELL, on the scale of its bar.  */
export function drawRange(cell, range, whole, unit) {
  const line = element('span', { className: 'range' });
  line.style.cssText = `--from:${range[0] / whole};--to:${range[1] / whole}`;
  cell.title = line.ariaLabel = formatRange(range, unit);
  line.setAttribute('role', 'img');
  cell.append(line);
}
