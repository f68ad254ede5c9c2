/* The cells that tables of functions share.  */

import { barCell, element, nameBox } from '#common';
import { formatPercent, formatValue, isKnown } from '#format';

export const SHARE_COLUMN = { className: 'number', width: 142 };
export const COUNT_COLUMN = { className: 'number', width: 100 };
export const NARROW_COLUMN = { className: 'number', width: 84 };

export const tag = (text) => element('span', { className: 'tag' }, text);

/* The name of a function, and then EXTRAS.  Under it is what tells it from
   others of that name.  */
export function nameCell({ label, name, suffix, isInlined }, ...extras) {
  return element('td', { title: name },
    element('div', { className: 'named' }, nameBox('button', label),
      Boolean(isInlined) && tag('inlined'), ...extras),
    Boolean(suffix) && element('div', { className: 'name suffix' }, suffix));
}

export function shareCell(value, whole, isTime) {
  return barCell(value / whole, formatValue(value, isTime),
    element('small', {}, isKnown(value) && formatPercent(value, whole)));
}

export function markEstimate(cell, isEstimate) {
  cell.classList.toggle('estimate', Boolean(isEstimate));
  return cell;
}

export const formatRange = ([minimum, maximum], isTime) =>
  `between ${formatValue(minimum, isTime)} and ${formatValue(maximum, isTime)}`;

/* Draw RANGE under the number in CELL, on the scale of its bar.  */
export function drawRange(cell, range, whole, isTime) {
  const line = element('span', { className: 'range' });
  line.style.cssText = `--from:${range[0] / whole};--to:${range[1] / whole}`;
  cell.title = line.ariaLabel = formatRange(range, isTime);
  line.setAttribute('role', 'img');
  cell.append(line);
}
