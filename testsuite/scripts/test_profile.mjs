/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The pure parts of the pages of a profile and of a comparison.  */

import { deepStrictEqual as same, ok } from 'node:assert';
import { test } from 'node:test';

import { excerpt } from '../../src/report/html/details.js';
import { fitLabel, framesBelow, layOut, pathOf,
  ROOT } from '../../src/report/html/flame.js';
import { Flows } from '../../src/report/html/flows.js';
import { nameFunctions } from '../../src/report/html/names.js';
import { decodeNumbers, decodeValues,
  Stacks } from '../../src/report/html/stacks.js';

/* A function is a letter here, and a capital marks an inferred call.  */
function stacksOf(values) {
  const tree = { parents: [0], functions: [ROOT], inferred: [false] };
  const nodes = new Map([['', 0]]);
  const own = [0];
  for (const [stack, value] of Object.entries(values)) {
    [...stack].forEach((letter, depth) => {
      if (nodes.has(stack.slice(0, depth + 1))) return;
      nodes.set(stack.slice(0, depth + 1), own.push(0) - 1);
      tree.parents.push(nodes.get(stack.slice(0, depth)));
      tree.functions.push(letter.toLowerCase());
      tree.inferred.push(letter < 'a');
    });
    own[nodes.get(stack)] = value;
  }
  return new Stacks(tree, own);
}

/* The value of each stack that ends below FRAME, in the same notation.  */
function valuesOf(frame, stack = '', found = {}) {
  let own = frame.value;
  for (const each of framesBelow(frame)) {
    own -= each.value;
    valuesOf(each,
      stack + (each.isInferred ? each.fn.toUpperCase() : each.fn), found);
  }
  if (own) found[stack] = own;
  return found;
}

function seededRandom(seed) {
  return (limit) => (seed = seed * 48271 % 2147483647) % limit;
}

const stacks = stacksOf({ ma: 1, mac: 2, mB: 4, mBc: 8, mBcac: 16 });

test('values are decoded, and the steps to their nodes wrap around', () => {
  same(decodeNumbers('AZbAzzZ'), [0, 25, 26, 26 ** 3 - 1]);
  const pairs = [];
  decodeValues('DFCHAB', 4, (...pair) => pairs.push(pair));
  same(pairs, [[3, 5], [1, 7], [1, 1]]);
});

test('recursion counts once', () => {
  same(Object.fromEntries(stacks.sumOutermost((at) => stacks.functionOf(at))),
    { m: 31, a: 19, b: 28, c: 26 });
});

test('an inverted graph marks the caller of an inferred call', () => {
  same(valuesOf(stacks.inverted()),
    { am: 1, cam: 2, bM: 4, cbM: 8, cacbM: 16 });
});

test('a hidden function passes on its value and its mark', () => {
  same(valuesOf(stacks.narrowed({ hidden: ['b'] }, true).topDown()),
    { m: 4, ma: 1, mac: 2, mC: 8, mCac: 16 });
  same(valuesOf(stacks.narrowed({ hidden: ['m', 'a'] }, true).topDown()),
    { c: 2, b: 4, bc: 8, bcc: 16 });
});

test('a focus gathers the stacks under the outermost call', () => {
  const focusing = (focus) => stacks.narrowed({ hidden: [], focus }, true);
  same(valuesOf(focusing('c').topDown()), { c: 10, cac: 16 });
  same(focusing('z').total, 0);
});

test('a zoom holds in the other direction', () => {
  same(valuesOf(stacks.zoomed(true, ['m', 'a'], [])), { am: 1, cam: 2 });
  same(valuesOf(stacks.zoomed(false, [], ['c', 'a'])), { mac: 2, mBcac: 16 });
  same(pathOf(stacks.zoomed(false, ['m', 'z', 'a'], [])), ['m']);
});

test('visible frames lie under their callers, widest first', () => {
  const { rows } = layOut(stacksOf({ ma: 25, mb: 74, mc: 1 }).topDown(), 100);
  same(rows[2].map(({ frame, left, size }) => [frame.fn, left, size]),
    [['b', 0, 0.74], ['a', 0.74, 0.25]]);
});

test('a label that loses scopes says so', () => {
  same([200, 100, 50, 20].map((width) => fitLabel('physics::Mesh::fit', width)),
    ['physics::Mesh::fit', '…Mesh::fit', '…fit', '']);
  same(['duk_call', 'main'].map((above) => fitLabel('duk__parse', 45, above)),
    ['…parse', 'duk__parse']);
});

test('functions of one name are told apart', () => {
  const suffixes = (...names) => {
    const functions = names.map((name, i) =>
      ({ label: 'f', name, file: name === 'f' ? `/src/${i}.c` : null }));
    same(nameFunctions(functions).size, names.length);
    return functions.map(({ suffix }) => suffix);
  };
  const long = 'some::rather_long_name_of_a_type';
  same(suffixes('f(int)'), ['']);
  same(suffixes('f(int)', 'f(std::byte) const'), ['(int)', '(byte) const']);
  same(suffixes('float f<float>()', 'int f<int>()'), ['<float>()', '<int>()']);
  same(suffixes(`f(${long}, int)`, `f(${long}, char)`), ['…int…', '…char…']);
  same(suffixes('f [#12]', 'f(int)'), ['[#12]', '(int)']);
  same(suffixes('f', 'f'), ['(0.c)', '(1.c)']);
  same(suffixes('f(int)', 'f(int)'), ['#1', '#2']);
});

test('an excerpt has the wanted lines and their context', () => {
  const lines = [1, 2, 9, 20].map((line) => ({ line, self: 10 * line }));
  const text = { 1: ' one', 2: '  two', 3: 'x', 8: '', 9: ' nine', 20: 'x' };
  same(excerpt(lines, new Set([lines[0], lines[2]]), text, 1)
    .map(Object.values),
  [[1, 'one', 10, false], [2, ' two', 20, false], [8, '', 0, true],
    [9, 'nine', 90, false]]);
});

test('an excerpt keeps the shape of lines that mix tabs and blanks', () => {
  const lines = [{ line: 2, self: 1 }];
  const text = { 1: '      {', 2: '\ta;\tb;', 3: ' \t  c;' };
  same(excerpt(lines, new Set(lines), text, 1).map((each) => each.text),
    ['{', '  a;\tb;', '    c;']);
});

test('edges share a function among its callers', () => {
  const edges = [[0, 1, 3], [0, 2, 5], [1, 3, 1], [2, 3, 3], [3, 3, 2]]
    .map(([caller, callee, value]) => ({ caller, callee, value }));
  const flows = new Flows([0, 2, 2, 4], [8, 3, 5, 4], edges);
  same(valuesOf(flows.topDown()), { '01': 2, '013': 1, '02': 2, '023': 3 });
  same(valuesOf(flows.inverted()), { 10: 2, 20: 2, 310: 1, 320: 3 });
  same(flows.pathTo(3), [0, 2, 3]);
});

test('any edges, cycles included, keep each self value', () => {
  const random = seededRandom(1);
  for (let trial = 0; trial < 200; trial++) {
    const numbers = () => Array.from({ length: 7 }, () => random(4));
    const selves = numbers();
    const edges = Array.from({ length: random(16) }, () =>
      ({ caller: random(7), callee: random(7), value: random(5) }));
    const found = selves.map(() => 0);
    const values = valuesOf(new Flows(selves, numbers(), edges).topDown());
    for (const [stack, value] of Object.entries(values)) {
      if (stack) found[stack.slice(-1)] += value;
    }
    ok(selves.every((self, fn) => Math.abs(self - found[fn]) < 1e-9), trial);
  }
});
