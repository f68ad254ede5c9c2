/* Figures, dates and paths as text.  Time is in microseconds.  A figure that
   is unknown is null or undefined, and is shown as a dash.  */

export const UNKNOWN = '–';

export const isKnown = (value) => value !== null && value !== undefined;

/* Paths of up to this length are shown whole.  */
const SHORT_PATH = 24;

const countFormat = new Intl.NumberFormat('en-US');
const secondsFormat = new Intl.NumberFormat('en-US',
  { minimumFractionDigits: 3 });
const threeDigits = new Intl.NumberFormat('en-US',
  { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });

export const formatCount = (count) =>
  isKnown(count) ? countFormat.format(Math.round(count)) : UNKNOWN;

export const formatCountOf = (count, noun) =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatValue(value, isTime) {
  if (!isTime || !isKnown(value)) return formatCount(value);
  if (value > 0 && value < 500) return '<0.001 s';
  if (value >= 1e9) return `${formatCount(value / 1e6)} s`;
  return `${secondsFormat.format(value / 1e6)} s`;
}

/* A single call can be very short, so time gets the unit that suits it.  */
export function formatPerCall(value, isTime) {
  if (!isKnown(value)) return UNKNOWN;
  if (value === 0) return '0';
  const rounded = Number(value.toPrecision(3));
  if (!isTime) return threeDigits.format(rounded);
  if (rounded < 1e-5) return '<0.01 ns';
  const [unit, size] = [['s', 1e6], ['ms', 1e3], ['µs', 1]]
    .find(([, least]) => rounded >= least) || ['ns', 1e-3];
  return `${threeDigits.format(rounded / size)} ${unit}`;
}

export const formatPercent = (part, whole) =>
  `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;

export const signOf = (value) => value > 0 ? '+' : value < 0 ? '−' : '';

export const formatChange = (value, isTime) => isKnown(value) ?
  signOf(value) + formatValue(Math.abs(value), isTime) : UNKNOWN;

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
