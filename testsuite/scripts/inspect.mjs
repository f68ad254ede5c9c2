/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What cli/test_page_rules.py sees of a page.  It runs this text there.  */

const all = (selector, parent = document) =>
  [...parent.querySelectorAll(selector)]
    .filter((each) => !each.closest('[hidden]'));
const visible = (selector) =>
  all(selector).filter((each) => each.getClientRects().length);
const boxOf = (each) => each.getBoundingClientRect();

/* Everything that is part of the view, and does not depend on the width.  */
function content() {
  const state = (each) => [each.textContent, each.value, each.ariaSort,
    each.ariaPressed, each.ariaExpanded, each.matches('.selected')];
  return [
    all('tr, th, dd, h2, output, input, select, .choice button, ' +
      '.filters button, #notes button, #summary, #sides').map(state),
    all('.flame button').filter(({ style }) => parseFloat(style.width) > 2)
      .map(({ ariaLabel, className, style }) =>
        [ariaLabel, className, style.cssText]),
    document.documentElement.className,
  ];
}

/* The controls that change the view, in groups that are equally likely.  */
function controls() {
  const groups = new Map();
  for (const each of visible('button, a[href^="#"], input, select')) {
    const group = each.closest('thead, tfoot, [id], .choice, .flame');
    if (boxOf(each).width < 8 || each.ariaDisabled === 'true') continue;
    if (each.closest('.actions')) continue;
    groups.set(group, [...groups.get(group) || [], each]);
  }
  return [...groups.values()];
}

function unlabelledFigures() {
  const hasLabel = (cell) => {
    const heading = cell.closest('table').tHead.rows[0].cells[cell.cellIndex];
    return getComputedStyle(cell, '::before').content !== 'none' ?
      cell.dataset.label === heading.textContent :
      !cell.closest('.stacked') &&
        Math.abs(boxOf(heading).right - boxOf(cell).right) < 1;
  };
  return visible('thead ~ tbody td:is(.number, .figure):not(:empty)')
    .filter((cell) => !hasLabel(cell));
}

function cutTexts() {
  const sticksOut = (each) => each.scrollWidth > each.clientWidth + 1;
  return visible('html, section, td.number, .scoped, .scoped > :last-child')
    .filter(sticksOut);
}

function rowsThatReadAlike() {
  return visible('#functions, #changes').flatMap((table) =>
    all('tbody td:first-child', table).filter((cell, index, cells) =>
      cells.findIndex((other) => other.innerText === cell.innerText) < index));
}

function hiddenFocus() {
  const focus = document.activeElement;
  if (focus === document.body) return [];
  /* A browser takes the focus from a hidden control, but only later.  */
  if (!focus.getClientRects().length) return [focus];
  if (!focus.matches(':focus-visible')) return [];
  const [{ left, top, width, height }] = focus.getClientRects();
  const found = document.elementFromPoint(left + Math.min(width / 2, 6),
    top + Math.min(height / 2, 9));
  const { outlineStyle, outlineColor } = getComputedStyle(focus);
  return focus.contains(found) && outlineStyle !== 'none' &&
    contrast(outlineColor, backgroundOf(focus)) >= 3 ? [] : [focus];
}

/* The red, green and blue of the layers of PAINT together.  */
function mix(...paint) {
  const canvas = document.createElement('canvas').getContext('2d');
  for (canvas.fillStyle of paint) canvas.fillRect(0, 0, 1, 1);
  return [...canvas.getImageData(0, 0, 1, 1).data].slice(0, 3);
}

const backgroundOf = (each) => !each ? [] :
  [...backgroundOf(each.parentElement), getComputedStyle(each).backgroundColor];

/* As WCAG defines it.  */
function contrast(colour, background) {
  const luminance = (parts) => parts.map((part) => part / 255)
    .map((c) => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const ratio =
    luminance(mix(...background, colour)) / luminance(mix(...background));
  return Math.max(ratio, 1 / ratio);
}

/* One frame of each look is enough.  */
function faintFrames() {
  const looks = new Map(all('.flame button').map((frame) =>
    [`${frame.className} ${'above' in frame.dataset}`, frame]));
  return [...looks.values()].filter((frame) => {
    const style = getComputedStyle(frame);
    const stripe = frame.matches('.inferred') ?
      style.getPropertyValue('--stripe') : 'transparent';
    return style.opacity < 1 || [stripe, 'transparent'].some((layer) =>
      contrast(style.color, [...backgroundOf(frame), layer]) < 4.5);
  });
}

/* A legend that explains nothing, or a mark without its legend.  */
function strayLegends() {
  return [...document.querySelectorAll('.swatch')].filter((swatch) =>
    !swatch.closest('section[hidden], div[hidden]') &&
    swatch.parentElement.hidden !== !swatch.closest('section')
      .querySelector(`.${swatch.classList[1]}:not(.swatch)`));
}

/* The ways in which the page breaks the rules for its looks.  */
function faults() {
  return [unlabelledFigures, cutTexts, rowsThatReadAlike, hiddenFocus,
    faintFrames, strayLegends].flatMap((find) => find().map((each) =>
    `${find.name}: ${each.tagName} ${each.textContent.slice(0, 60)}`));
}

window.inspect = { content, controls, faults };
