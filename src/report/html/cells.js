/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The cells that tables of functions share.  */

import { barCell, element, nameBox } from '#common';
import { estimate, formatFigure, formatPercent, isKnown,
  valueOf } from '#format';

const [DIGIT_WIDTH, PADDING, PERCENT_WIDTH] = [7.6, 20, 48];

const widthOf = (text) => Math.ceil(PADDING + DIGIT_WIDTH * text.length);

/* A column with room for its title, and for values up to LARGEST.  */
export const numberColumn = (title, largest, unit, hasPercent = false) => ({
  title,
  className: 'number',
  width: Math.max(widthOf(`${title} ↓`), PERCENT_WIDTH * hasPercent +
    widthOf(formatFigure(estimate(largest), unit))),
});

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
