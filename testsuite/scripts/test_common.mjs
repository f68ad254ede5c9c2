/* The pure parts of the scripts that all pages use.  */

import { deepStrictEqual as same } from 'node:assert';
import { test } from 'node:test';

import { decodeView, encodeView } from '../../src/report/html/address.js';
import { distinctParts, formatChange, formatCount, formatPerCall,
  formatValue } from '../../src/report/html/format.js';
import { sortRows } from '../../src/report/html/table.js';

test('what is unknown is a dash, and zero is not', () => {
  same([formatCount(null), formatValue(undefined, true), formatPerCall(null)],
    ['–', '–', '–']);
  same([formatCount(0), formatValue(0, true)], ['0', '0.000 s']);
});

test('times keep their sign and never round to nothing', () => {
  same([499, 1234567, 2.5e9].map((time) => formatValue(time, true)),
    ['<0.001 s', '1.235 s', '2,500 s']);
  same([-1e4, 0, 1e4].map((time) => formatChange(time, true)),
    ['−0.010 s', '0.000 s', '+0.010 s']);
});

test('a time per call has three digits', () => {
  same([1e-7, 0.0025, 1, 999.7, 45678, 3e6].map((t) => formatPerCall(t, true)),
    ['<0.01 ns', '2.50 ns', '1.00 µs', '1.00 ms', '45.7 ms', '3.00 s']);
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
  same(decodeView('other=1&search=%', defaults), { ...defaults, search: '%' });
});

test('unknown keys sort last in either direction', () => {
  const rows = [2, null, 0, 10];
  same(sortRows(rows, (row) => row, true), [0, 2, 10, null]);
  same(sortRows(rows, (row) => row, false), [10, 2, 0, null]);
  same(sortRows(['r10', 'r9'], (row) => row, true), ['r9', 'r10']);
});
