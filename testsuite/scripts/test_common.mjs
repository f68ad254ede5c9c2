/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The pure parts of the scripts that all pages use.  */

import { deepStrictEqual as same } from 'node:assert';
import { test } from 'node:test';

import { decodeView, encodeView } from '../../src/report/html/address.js';
import { atLeast, COUNT, counterUnit, distinctParts, estimate, formatChange,
  formatFigure, formatPerCall, formatPercent,
  timeUnit } from '../../src/report/html/format.js';
import { sortRows } from '../../src/report/html/table.js';

const AT_100_HZ = timeUnit(1e4);

test('a figure says what is known of it', () => {
  same([1234, 0, estimate(7.4), atLeast(1), atLeast(0), null, undefined]
    .map((figure) => formatFigure(figure, COUNT)),
  ['1,234', '0', '≈7', 'at least 1', '–', '–', '–']);
});

test('a figure has no digit finer than a sample', () => {
  same([1e5, 16667, 1e4, 4000, 976, 10].map((step) =>
    formatFigure(1234567, timeUnit(step))),
  ['1.2 s', '1.23 s', '1.23 s', '1.235 s', '1.235 s', '1.235 s']);
  same(formatFigure(5000015, counterUnit(1000003)), '5,000,000');
  same([3e4, 1e6, 3e6].map((whole) =>
    formatPercent(whole / 3, whole, AT_100_HZ)), ['33%', '33%', '33.3%']);
});

test('times keep their sign, and only an estimate rounds to nothing', () => {
  same([499, estimate(499), 0].map((time) => formatFigure(time, AT_100_HZ)),
    ['<0.01 s', '≈0.00 s', '0.00 s']);
  same([-1e4, 0, estimate(1e4)].map((time) => formatChange(time, AT_100_HZ)),
    ['−0.01 s', '0.00 s', '≈+0.01 s']);
});

test('a time per call has the digits of its number of samples', () => {
  same([0, 0.4, 1, 26, 1930, 19300].map((samples) =>
    formatPerCall(samples * 1e4, 2732240, AT_100_HZ)),
  ['–', '–', '4 ns', '95 ns', '7.06 µs', '70.6 µs']);
  same([[9997e3, 1e4], [estimate(3e6), 1], [1e4, 1e10], [1e4, 0]].map((pair) =>
    formatPerCall(...pair, AT_100_HZ)),
  ['1.00 ms', '≈3.00 s', '0.001 ns', '–']);
  same(formatPerCall(250, 1000, COUNT), '0.250');
});

test('only the parts that differ are kept', () => {
  const distinct = (...paths) => distinctParts(paths, /\/|[^/]+/g);
  same(distinct('/a/rank1/gmon.out', '/a/rank12/gmon.out'),
    ['…rank1…', '…rank12…']);
  same(distinct('a/b', 'a/b/b'), ['…b', '…b/b']);
  same(distinct('one', 'two'), ['one', 'two']);
  same(distinct('a/alone'), ['a/alone']);
});

test('a view survives the address', () => {
  const defaults = { search: '', metric: 'Time', zoom: [] };
  const view = { search: 'a&b=#%+ é', metric: 'Time', zoom: ['f<a,b>', 'g'] };
  same(decodeView(encodeView(view, defaults), defaults), view);
  same(encodeView({ ...defaults, zoom: [] }, defaults), '');
  same(decodeView('runs-page=2&search=%', defaults),
    { ...defaults, 'runs-page': '2', search: '%' });
});

test('unknown keys sort last in either direction', () => {
  const rows = [2, null, 0, 10];
  same(sortRows(rows, (row) => row, true), [0, 2, 10, null]);
  same(sortRows(rows, (row) => row, false), [10, 2, 0, null]);
  same(sortRows(['r10', 'r9'], (row) => row, true), ['r9', 'r10']);
});
