/* The pure parts of the overview's scripts.  */

import { deepStrictEqual as same } from 'node:assert';
import { test } from 'node:test';

import { timeUnit } from '../../src/report/html/format.js';
import { describeChange, figuresOf, prepare, programOf,
  searchTest } from '../../src/report/html/series.js';

test('a program is named without its date or version', () => {
  same(['/b/indexer-20261118', 'app-1.10.exe', 'x264', 'app-O2'].map(programOf),
    ['indexer-*', 'app-*.exe', 'x264', 'app-O2']);
});

test('a run and its failure share a row, and the latest comes first', () => {
  const runs = ['1', '2'].map((name) => ({ name, program: 'app', total: 1 }));
  const failures = [{ name: '1', failure: 'x' }, { name: '3', failure: 'y' }];
  const rows = prepare({ series: [{ runs }], pageless: [], failures });
  same(rows.map(({ name, failure }) => [name, failure]),
    [['2', undefined], ['1', 'x'], ['3', 'y']]);
});

test('every word of a search must be found, in any field', () => {
  const row = { name: '2025-07-01/g', program: '/bin/grep', functions: [1] };
  same(['grep 2025-07', ' EXEC ', 'parse', 'grep 2025-08', ''].map((text) =>
    searchTest(text, ['parse', 'execute'])(row)),
  [true, true, false, false, true]);
});

test('a change names only a figure that is beyond its margin', () => {
  const describe = (trend, ...figures) =>
    describeChange(trend, figuresOf({ figures }, ['f']), timeUnit());
  same(describe('faster', 0, 2e6, 1e6, 5, 1), '−50.0% faster');
  same(describe('slower', 0, 0, 4e5, 5, 1), '+0.400 s slower');
  same(describe('slower', 0, 100, 130, 40, 0, 0, 20, 50, 25, 1),
    '+150.0% slower in f');
});
