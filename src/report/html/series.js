/* The rows of the overview, and how they are found and described.  */

import { baseName, formatChange, formatCount, formatDate, formatPercent,
  signOf } from '#format';

const FIGURE_FIELDS = 5;

const collator = new Intl.Collator('en', { numeric: true });

/* Programs whose names differ only in a date or a version are one.  */
export const programOf = (path) =>
  baseName(path).replace(/(?<=[-_.])\d[-_.\d]*\d|\d{6,}/g, '*');

/* Link the series and runs of DATA, and return all rows: the latest run of each
   series first, and then the rest.  A run whose profile fails now has one row
   for both.  */
export function prepare(data) {
  for (const series of data.series) {
    series.latest = series.runs[series.runs.length - 1];
    series.program = programOf(series.latest.program);
    series.marked = series.runs.filter((run) => run.trend);
    series.longest =
      series.runs.reduce((most, run) => Math.max(most, run.total), 0);
    series.runs.forEach((run, index) => Object.assign(run, { series, index }));
  }
  data.series.sort((a, b) => collator.compare(a.program, b.program) ||
    collator.compare(a.pattern, b.pattern));
  const stored = [...data.series.flatMap(({ runs }) => [...runs].reverse()),
    ...data.pageless];
  const byName = new Map(stored.map((row) => [row.name, row]));
  const failed = data.failures.filter(({ name, failure }) =>
    !byName.has(name) || !Object.assign(byName.get(name), { failure }));
  return [...stored, ...failed].map((row, place) =>
    Object.assign(row, { place }));
}

/* Return a test for the rows that have every word of SEARCH: in their path,
   program, date or failure, or in any of the FUNCTIONS that has samples.  */
export function searchTest(search, functions) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean).map((word) =>
    [word, functions.map((name) => name.toLowerCase().includes(word))]);
  return (row) => words.every(([word, isInFunction]) => {
    row.text = row.text ||
      [row.name, row.program, row.failure, formatDate(row.date)]
        .join('\n').toLowerCase();
    return row.text.includes(word) ||
      (row.functions || []).some((number) => isInFunction[number]);
  });
}

/* The total of RUN and then its FUNCTIONS, each against the earlier runs.  */
export function figuresOf(run, functions, scale = 1) {
  return Array.from({ length: run.figures.length / FIGURE_FIELDS }, (_, i) => {
    const [number, before, after, margin, changed] =
      run.figures.slice(i * FIGURE_FIELDS, (i + 1) * FIGURE_FIELDS);
    return { name: i ? functions[number] : '', before: before / scale,
      after: after / scale, difference: (after - before) / scale,
      margin: margin / scale, changed: Boolean(changed) };
  });
}

/* The functions among FIGURES that changed, the largest change first.  */
export const changedFunctions = (figures) =>
  figures.slice(1).filter(({ changed }) => changed)
    .sort((a, b) => Math.abs(b.difference) - Math.abs(a.difference));

/* Say what a marked run's FIGURES prove: the change in its total or, if that is
   within its margin, in a function.  A rise from nothing has no percentage.  */
export function describeChange(trend, figures, unit) {
  if (trend === 'shifted') return 'shifted between functions';
  const { name, before, difference } = figures[0].changed ? figures[0] :
    changedFunctions(figures).find((figure) =>
      figure.difference > 0 === (trend === 'slower')) || figures[0];
  const amount = before ?
    signOf(difference) + formatPercent(Math.abs(difference), before) :
    formatChange(difference, unit);
  return `${amount} ${trend}${name && ` in ${name}`}`;
}

/* Name a RUN and the further runs, which lie in DIRECTION from it.  */
export const nameRuns = (run, count, direction) =>
  count > 1 ? `${run} and ${formatCount(count - 1)} ${direction}` : run;
