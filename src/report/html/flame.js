/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A flame graph, with its root at the top and the widest frames on the left.

   A frame has a function "fn", a value, and a method expand() that returns the
   frames below it.  It is expanded only when it is drawn.  */

import { element } from '#common';

/* The function of the root frame.  */
export const ROOT = -1;

const NARROWEST_FRAME = 2;
const NARROWEST_LABEL = 36;
const LETTER_WIDTH = 6.9;
const FRAME_LIMIT = 6000;

/* A hand that clicks moves the pointer by up to this many pixels.  */
const TREMOR = 8;

export function framesBelow(frame) {
  if (!frame.below) {
    frame.below = frame.expand()
      .sort((a, b) => b.value - a.value || a.fn - b.fn);
    for (const each of frame.below) each.above = frame;
  }
  return frame.below;
}

/* Follow the functions of PATH down from FRAME, as far as they lead.  */
export function descend(frame, path) {
  for (const fn of path) {
    const next = framesBelow(frame).find((each) => each.fn === fn);
    if (!next) break;
    frame = next;
  }
  return frame;
}

function framesDownTo(frame) {
  const frames = [];
  for (let at = frame; at; at = at.above) frames.push(at);
  return frames.reverse();
}

export const pathOf = (frame) =>
  framesDownTo(frame).slice(1).map(({ fn }) => fn);

/* Return the rows of the graph that is zoomed in on FOCUS, without the frames
   that are too narrow to see.  Left edges and sizes are shares of WIDTH.  */
export function layOut(focus, width) {
  const rows = framesDownTo(focus).map((frame) =>
    [{ frame, left: 0, size: 1 }]);
  for (let count = 0; count < FRAME_LIMIT;) {
    const row = [];
    for (const above of rows[rows.length - 1]) {
      let left = above.left;
      for (const frame of framesBelow(above.frame)) {
        const size = frame.value / focus.value;
        if (!(size * width >= NARROWEST_FRAME)) break;
        row.push({ frame, left, size });
        left += size;
      }
    }
    if (!row.length) return { rows, isCut: false };
    rows.push(row);
    count += row.length;
  }
  return { rows, isCut: true };
}

/* Leave out what says least until LABEL fits: its outer scopes, or a prefix
   such as "lib_" that the label of the frame ABOVE has too.  */
export function fitLabel(label, width, above = '') {
  const fits = (text) => text.length * LETTER_WIDTH <= width;
  const ends = label.split('::').map((_, i, all) => all.slice(i).join('::'));
  const [, prefix, rest] = label.match(/^(_*[^_:]+_)_*([^:]+)$/) || [];
  if (prefix && above.startsWith(prefix)) ends.push(rest);
  /* A name that is cut at its end as well has no room for two ellipses.  */
  const text = ends.map((end, i) => i ? `…${end}` : end).find(fits);
  return width >= NARROWEST_LABEL ? text || ends.pop() : '';
}

/* Equal names get equal colours, from red to yellow.  */
function hueOf(label) {
  let hash = 0;
  for (const character of label) {
    hash = (hash * 31 + character.codePointAt(0)) % 65521;
  }
  return 8 + hash % 42;
}

export class Flame {
  /* BOX is an element of the class "flame".  PAGE has label(frame),
     classOf(frame), describe(frame), and onZoom(frame).  It gets
     onPoint(frame) for the frame under the pointer or the keyboard's focus, or
     else for the one that is zoomed in on.  */
  constructor(box, page) {
    Object.assign(this, { box, page, frameOf: new Map(), rows: [] });
    const point = ({ target }) =>
      page.onPoint(this.frameOf.get(target) || this.focus);
    for (const type of ['mouseleave', 'focusin']) {
      box.addEventListener(type, point);
    }
    /* A zoom puts another frame under the pointer, which nobody pointed at.  */
    let click = {};
    box.onmousemove = (event) => {
      if (Math.hypot(event.x - click.x, event.y - click.y) < TREMOR) return;
      click = {};
      point(event);
    };
    box.onclick = (event) => {
      const frame = this.frameOf.get(event.target);
      click = event;
      if (frame) page.onZoom(frame);
    };
    box.onkeydown = (event) => this.onKey(event);
    window.addEventListener('resize', () => {
      if (this.focus && box.clientWidth !== this.width) this.show(this.focus);
    });
  }

  makeBar({ frame, left, size }, row) {
    const label = this.page.label(frame);
    const bar = element('button', { tabIndex: -1 },
      fitLabel(label, size * this.width,
        frame.above && this.page.label(frame.above)));
    bar.ariaLabel = this.page.describe(frame);
    bar.style.cssText = `left:${100 * left}%;width:${100 * size}%;` +
      `--row:${row};--hue:${hueOf(label)}`;
    this.frameOf.set(bar, frame);
    return bar;
  }

  show(focus) {
    const hadKeyboard = this.box.contains(document.activeElement);
    Object.assign(this, { focus, width: this.box.clientWidth });
    const { rows, isCut } = layOut(focus, this.width);
    this.frameOf.clear();
    this.rows = rows.map((places, row) =>
      places.map((place) => this.makeBar(place, row)));
    const depth = pathOf(focus).length;
    for (const [bar] of this.rows.slice(0, depth)) bar.dataset.above = '';

    /* Zooming in must not move what is below the graph.  */
    this.rowCount = Math.max(rows.length, depth && this.rowCount || 0);
    this.box.style.setProperty('--rows', this.rowCount);
    this.box.classList.toggle('cut', isCut);
    this.box.replaceChildren(...this.frameOf.keys());
    this.paint();

    /* The whole graph is one stop for the Tab key.  */
    [this.tabStop] = this.rows[depth];
    this.tabStop.tabIndex = 0;
    if (hadKeyboard) this.tabStop.focus({ preventScroll: true });
    const view = this.box.parentElement;
    view.scrollTop = this.tabStop.offsetTop - view.clientHeight / 4;
    this.page.onPoint(focus);
  }

  paint() {
    for (const [bar, frame] of this.frameOf) {
      bar.className = this.page.classOf(frame);
      bar.classList.toggle('inferred', Boolean(frame.isInferred));
    }
  }

  /* Bring the graph into sight, and the keyboard's focus with it.  */
  reveal() {
    this.tabStop.focus({ preventScroll: true });
    this.box.closest('section').scrollIntoView({ block: 'nearest' });
  }

  moveTo(bar) {
    this.tabStop.tabIndex = -1;
    this.tabStop = bar;
    bar.tabIndex = 0;
    bar.focus();
  }

  onKey(event) {
    const frame = this.frameOf.get(event.target);
    const row = pathOf(frame).length;
    const column = this.rows[row].indexOf(event.target);
    const find = (index, test) =>
      (this.rows[index] || []).find((bar) => test(this.frameOf.get(bar)));
    const moves = {
      ArrowLeft: this.rows[row][column - 1],
      ArrowRight: this.rows[row][column + 1],
      ArrowUp: find(row - 1, (other) => other === frame.above),
      ArrowDown: find(row + 1, (other) => other.above === frame),
    };
    /* With Alt, the arrows are the browser's Back and Forward.  */
    if (!(event.key in moves) || event.altKey || event.metaKey) return;
    event.preventDefault();
    if (moves[event.key]) this.moveTo(moves[event.key]);
  }
}
