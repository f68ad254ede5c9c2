/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A figure that a page shows as exact must be the same for any stacks that
   agree with the profile, and a range must hold for all of them.  */

import { deepStrictEqual as same, ok } from 'node:assert';
import { test } from 'node:test';

import { CALLS, Figures, TIME } from '../../src/report/html/figures.js';
import { framesBelow, pathOf, ROOT } from '../../src/report/html/flame.js';
import { isEstimate, valueOf } from '../../src/report/html/format.js';

const [FUNCTIONS, DEEPEST, WORLDS] = [5, 7, 8];

let seed = 1;
const random = (limit) => (seed = seed * 48271 % 2147483647) % limit;
const any = (list) => list[random(list.length)];
const sum = (list) => list.reduce((a, b) => a + b, 0);
const allFunctions = Array.from({ length: FUNCTIONS }, (_, fn) => fn);

/* Function 0 is main.  Return what a profile records, and every stack that
   these calls allow.  */
function randomProgram() {
  const edges = new Map(allFunctions.slice(1).map((fn) =>
    [`${random(fn)},${fn}`, 1 + random(3)]));
  for (let more = random(3); more > 0; more--) {
    edges.set(`${random(FUNCTIONS)},${1 + random(FUNCTIONS - 1)}`, 2);
  }
  const stacks = [[0]];
  for (const stack of stacks) {
    stacks.push(...allFunctions.filter((fn) => stack.length < DEEPEST &&
      edges.has(`${stack.slice(-1)},${fn}`)).map((fn) => [...stack, fn]));
  }
  return { edges, stacks, selves: allFunctions.map(() => random(3)) };
}

const letters = (number) => [...number.toString(26)].map((digit, i, all) =>
  String.fromCharCode(parseInt(digit, 26) + (i < all.length - 1 ? 97 : 65)))
  .join('');

/* Give each of the AMOUNTS, one by one, to any stack with the right end.  */
function randomMetric(stacks, amounts) {
  const nodes = new Map([[], ...stacks].map((stack, i) => [`${stack}`, i]));
  let [values, last] = ['', 0];
  for (const [end, amount] of amounts) {
    for (let i = 0; i < amount; i++) {
      const node = nodes.get(
        `${any(stacks.filter((stack) => `,${stack}`.endsWith(`,${end}`)))}`);
      values += letters((node - last + nodes.size) % nodes.size) + letters(1);
      last = node;
    }
  }
  return { values, inferred: [],
    parents: [0, ...stacks.map((stack) => nodes.get(`${stack.slice(0, -1)}`))],
    functions: [ROOT, ...stacks.map((stack) => stack[stack.length - 1])] };
}

/* One way in which the program may have run, as a page's data.  */
function randomWorld({ edges, stacks, selves }) {
  const metrics = [[...selves.entries()], edges]
    .map((amounts) => randomMetric(stacks, amounts));
  const bound = (fn, quantifier) => sum(selves.filter((_, leaf) =>
    stacks.filter((stack) => stack[stack.length - 1] === leaf)[quantifier](
      (stack) => stack.includes(fn))));
  const functions = selves.map((self, fn) => ({ self, calls: fn > 0,
    minimum: bound(fn, 'every'), maximum: bound(fn, 'some') }));
  const profile = { metrics, functions, mainMetric: TIME, hasInclusive: true };
  for (const row of new Figures(profile, { metric: TIME, hidden: [] }).rows) {
    functions[row.fn].inclusive = row.inclusive;
  }
  return profile;
}

/* A map from a name for each figure of the view to that figure.  */
function figuresIn(figures) {
  const found = new Map(allFunctions.map((fn) =>
    [`search for ${fn} or 1`, figures.covering([fn, 1])]));
  for (const { fn } of figures.rows.filter((row) => row.isPresent)) {
    for (const name of ['self', 'inclusive', 'calls']) {
      found.set(`${name} of ${fn}`, figures.known[name](fn));
    }
    for (const caller of figures.neighbours(fn, true)) {
      found.set(`value from ${caller.fn} to ${fn}`, caller.inclusive);
      found.set(`calls from ${caller.fn} to ${fn}`, caller.calls);
    }
  }
  for (const isInverted of [false, true]) {
    const frames = [figures.stacks.zoomed(isInverted, [], [])];
    for (const frame of frames) {
      found.set(`frame ${pathOf(frame)}${isInverted ? ' inverted' : ''}`,
        figures.known.frame(frame, isInverted));
      frames.push(...framesBelow(frame));
    }
  }
  return found;
}

test('what is shown as exact does not depend on the stacks', () => {
  let [exact, estimates] = [0, 0];
  for (let trial = 0; trial < 300; trial++) {
    const program = randomProgram();
    const scope = { metric: any([TIME, CALLS]),
      focus: any([undefined, random(FUNCTIONS)]),
      hidden: allFunctions.filter(() => random(7) === 0) };
    const views = Array.from({ length: WORLDS }, () =>
      new Figures(randomWorld(program), scope));
    const worlds = views.map(figuresIn);
    const where = JSON.stringify([[...program.edges], program.selves, scope]);
    for (const [name, figure] of worlds[0]) {
      const values = worlds.map((world) => valueOf(world.get(name)) || 0);
      if (isEstimate(figure)) {
        estimates++;
      } else if (figure !== null) {
        exact++;
        same(values, values.map(() => figure), `${name} in ${where}`);
      }
    }
    for (const { fn } of views[0].rows.filter((row) => row.isPresent)) {
      const [low, high] = views[0].known.range(fn) || [0, Infinity];
      ok(views.every(({ rows }) =>
        low <= rows[fn].inclusive && rows[fn].inclusive <= high), where);
    }
  }
  /* Marking everything would pass the checks above.  */
  ok(estimates > 0 && exact > 2 * estimates, `${exact}, ${estimates}`);
});
