/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Figures, dates and paths as text.

   A figure says what is known of a value.  It is a number if that is exact,
   estimate(number), atLeast(number), or null if it is unknown.  Its unit has
   the step that one sample adds, and no digit finer than that is shown.  */

export const UNKNOWN = '–';
export const ABOUT = '≈';

export const isKnown = (value) => value !== null && value !== undefined;
export const estimate = (value) => ({ value, mark: ABOUT });
export const atLeast = (value) => value ? { value, mark: 'at least ' } : null;

const markOf = (figure) => figure && figure.mark || '';
export const valueOf = (figure) => markOf(figure) ? figure.value : figure;
export const isEstimate = (figure) => markOf(figure) === ABOUT;

/* VALUE, known in the same way as FIGURE.  */
export const like = (figure, value) =>
  markOf(figure) ? { ...figure, value } : isKnown(figure) ? value : null;

/* Paths of up to this length are shown whole.  */
const SHORT_PATH = 24;

const decimalFormats = [0, 1, 2, 3].map((minimumFractionDigits) =>
  new Intl.NumberFormat('en-US', { minimumFractionDigits }));

/* VALUE, down to the place of STEP's first digit.  A step of 1/1024 counts as
   0.001.  Only an estimate is ever rounded to nothing.  */
function digits(value, step, mark) {
  const place = Math.floor(Math.log10(step) + 0.1);
  const units = Math.round(value / 10 ** place);
  const text = (count) =>
    decimalFormats[Math.max(0, -place)].format(count * 10 ** place);
  return units || !value || mark ? text(units) : `<${text(1)}`;
}

export const counterUnit = (step) => ({
  step: step || 1,
  text: (value, mark) => digits(value, Math.max(step || 1, 1), mark),
});

export const COUNT = counterUnit(1);

/* Time is in microseconds.  Like gprofng, pages show at most milliseconds.  */
export const timeUnit = (step) => ({
  step: step || 1,
  isTime: true,
  text: (value, mark) =>
    `${digits(value / 1e6, Math.max((step || 1) / 1e6, 1e-3), mark)} s`,
});

export const formatFigure = (figure, unit) => isKnown(figure) ?
  markOf(figure) + unit.text(valueOf(figure), markOf(figure)) : UNKNOWN;

export const formatCount = (figure) => formatFigure(figure, COUNT);

export const formatCountOf = (count, noun) =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatPercent(figure, whole, { step = 0 } = {}) {
  const share = (value) => whole ? 100 * value / whole : 0;
  const percentStep = Math.min(Math.max(share(step), 0.1), 1);
  return formatFigure(figure,
    { text: (value, mark) => `${digits(share(value), percentStep, mark)}%` });
}

/* A value per call is unknown unless it rests on a sample.  */
export const hasPerCall = (value, calls, step) =>
  calls > 0 && Math.round(value / step) > 0;

/* FIGURE divided by CALLS, with as many digits as its number of samples has,
   and at most three.  */
export function formatPerCall(figure, calls, { step, isTime }) {
  const sizes = isTime ? [[' s', 1e6], [' ms', 1e3], [' µs', 1]] : [['', 0]];
  function text(value) {
    const count = Math.min(String(Math.round(value / step)).length, 3);
    const each = Number((value / calls).toPrecision(count));
    const [name, size] =
      sizes.find(([, least]) => each >= least) || [' ns', 1e-3];
    return (each / (size || 1)).toLocaleString('en-US',
      { minimumSignificantDigits: count, maximumSignificantDigits: count }) +
      name;
  }
  return formatFigure(hasPerCall(valueOf(figure), calls, step) ? figure : null,
    { text });
}

export const signOf = (value) => value > 0 ? '+' : value < 0 ? '−' : '';

/* What is shown as zero has no sign.  */
export const formatChange = (figure, unit) => formatFigure(figure, {
  text(value, mark) {
    const text = unit.text(Math.abs(value), mark);
    return /[1-9]/.test(text) ? signOf(value) + text : text;
  },
});

/* A rise from nothing has no percentage.  */
export const formatGrowth = (change, before, unit) =>
  formatChange(before ? change : null,
    { text: (value) => formatPercent(value, before, unit) });

/* In the reader's time zone, as a file manager shows the profile's date.  */
export function formatDate(seconds) {
  const date = new Date(seconds * 1000);
  if (!seconds || isNaN(date)) return '';
  const two = (number) => String(number).padStart(2, '0');
  return `${date.getFullYear()}-${two(date.getMonth() + 1)}-` +
    `${two(date.getDate())} ${two(date.getHours())}:${two(date.getMinutes())}`;
}

export const baseName = (path) => path.slice(path.lastIndexOf('/') + 1);

/* The number of leading items that all LISTS share.  Each keeps one.  */
function sharedLength(lists) {
  let length = 0;
  const isShared = (list) =>
    length < list.length - 1 && list[length] === lists[0][length];
  while (lists.length > 1 && lists.every(isShared)) length++;
  return length;
}

/* Return each of TEXTS with an ellipsis in place of the start and the end that
   all of them share.  PATTERN matches the parts that stay whole.  */
export function distinctParts(texts, pattern) {
  const lists = texts.map((text) => text.match(pattern) || []);
  const start = sharedLength(lists);
  const end = sharedLength(lists.map((list) => list.slice(start).reverse()));
  return lists.map((list) => (start ? '…' : '') +
    list.slice(start, list.length - end).join('') + (end ? '…' : ''));
}

/* Long PATHS are shown by the parts in which they differ.  */
export const pathNames = (paths) =>
  paths.every((path) => path.length <= SHORT_PATH) ? paths :
    distinctParts(paths, /\/|[^/]+/g);
