/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The pure parts of the overview's scripts.  */

import { deepStrictEqual as same } from 'node:assert';
import { test } from 'node:test';

import { isOfProgram, prepare, searchTest,
  shortestNames } from '../../src/report/html/series.js';

test('a program is named by as much of its path as tells it apart', () => {
  same(shortestNames(['/b/app', '/x/1/a.out', '/y/1/a.out', '/x/2/a.out']),
    ['app', 'x/1/a.out', 'y/1/a.out', '2/a.out']);
});

test('a failure is of the program of its series, or else of any', () => {
  const run = (program) => ({ unit: 'seconds', program });
  const series = [[run(0), { failure: 'x' }], [run(1)], [{ failure: 'y' }]]
    .map((runs, i) => ({ pattern: `${i}`, runs }));
  const rows = prepare({ series, programs: ['/a', '/b'] });
  const failuresOf = (program) => rows
    .filter((row) => row.failure && isOfProgram(row, program))
    .map((row) => row.failure);
  same([failuresOf('a'), failuresOf('b')], [['x', 'y'], ['y']]);
});

test('every word of a search must be found, in any field', () => {
  const row = { name: '2025-07-01/g', programPath: '/bin/grep',
    functions: [1] };
  same(['grep 2025-07', ' EXEC ', 'parse', 'grep 2025-08', ''].map((text) =>
    searchTest(text, ['parse', 'execute'])(row)),
  [true, true, false, false, true]);
});
