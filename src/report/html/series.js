/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The rows of the overview, and how they are found and described.  */

import { formatCount, formatDate } from '#format';

const FIGURE_FIELDS = 5;

const collator = new Intl.Collator('en', { numeric: true });

/* Name each of PATHS by as many of its last parts as no other path ends in.  */
export function shortestNames(paths) {
  const endsOf = (path) =>
    path.split('/').map((_, i, parts) => parts.slice(-i - 1).join('/'));
  const uses = new Map();
  for (const end of paths.flatMap(endsOf)) {
    uses.set(end, (uses.get(end) || 0) + 1);
  }
  return paths.map((path) =>
    endsOf(path).find((end) => uses.get(end) === 1) || path);
}

/* Link the series and runs of DATA, and return all rows, with the latest run of
   each series first.  A failure counts for the program of its series.  */
export function prepare(data) {
  const programs = shortestNames(data.programs);
  for (const series of data.series) {
    const { runs } = series;
    for (const run of runs) {
      Object.assign(run, { series, previous: runs[run.previous],
        programPath: data.programs[run.program],
        program: programs[run.program] });
    }
    const measured = runs.filter((run) => run.unit);
    series.program = measured.map((run) => run.program).pop();
    series.compared = measured.filter((run) => !run.obstacle);
    series.marked = runs.filter((run) => run.trend);
    series.longest =
      measured.reduce((most, run) => Math.max(most, run.total), 0);
    series.compared.forEach((run, index) => Object.assign(run, { index }));
  }
  data.series.sort((a, b) => collator.compare(a.pattern, b.pattern));
  return data.series.flatMap(({ runs }) => [...runs].reverse());
}

/* A failure of which nothing is known may be that of any program.  */
export function isOfProgram(row, program) {
  const known = row.program || row.series.program;
  return !program || (known ? known === program : Boolean(row.failure));
}

/* Return a test for the rows that have every word of SEARCH: in their path,
   program, date or failure, or in any of the FUNCTIONS that has samples.  */
export function searchTest(search, functions) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean).map((word) =>
    [word, functions.map((name) => name.toLowerCase().includes(word))]);
  return (row) => words.every(([word, isInFunction]) => {
    row.text = row.text ||
      [row.name, row.programPath, row.failure, formatDate(row.date)]
        .join('\n').toLowerCase();
    return row.text.includes(word) ||
      (row.functions || []).some((number) => isInFunction[number]);
  });
}

/* The total of RUN and then its functions, each against the earlier runs.  The
   largest changes come first.  */
export function figuresOf(run, { names, labels }, scale = 1) {
  return Array.from({ length: run.figures.length / FIGURE_FIELDS }, (_, i) => {
    const [number, before, after, margin, changed] =
      run.figures.slice(i * FIGURE_FIELDS, (i + 1) * FIGURE_FIELDS);
    return { name: names[number], label: labels[number], before: before / scale,
      after: after / scale, difference: (after - before) / scale,
      margin: margin / scale, changed: Boolean(changed) };
  });
}

/* Name a RUN and the further runs, which lie in DIRECTION from it.  */
export const nameRuns = (run, count, direction) =>
  count > 1 ? `${run} and ${formatCount(count - 1)} ${direction}` : run;
