/* The page of --compare.  */

import { Address } from '#address';
import { byId, pageData, showFacts, showNotes, showTitle } from '#common';
import { COMPARISON_VIEW, ComparisonView, formatsOf } from '#comparison';
import { formatCount, formatCountOf, pathNames } from '#format';

const data = pageData();
const { before, after, total, unit } = data;
const format = formatsOf(data);

const describe = (heading, { path, runs, samples }) => ({
  heading,
  text: `${path}, ${runs > 1 ? 'the mean of ' : ''}` +
    `${formatCountOf(runs, 'run')} with ${formatCountOf(samples, 'sample')}.`,
});

showTitle(pathNames([before.path, after.path]).join(' → '),
  [...new Set([before.program, after.program])].join(' → '));
showFacts([
  unit && unit !== 'seconds' && ['Counter', unit],
  unit && ['Before', format.value(total.before)],
  unit && ['After', format.value(total.after)],
  unit && ['Change', format.withMargin(total)],
  ['Calls',
    `${formatCount(total.calls_before)} → ${formatCount(total.calls_after)}`],
]);
showNotes([
  describe('Before', before),
  describe('After', after),
  ...data.regressions.map((text) => ({ text: `Over the threshold: ${text}.` })),
  ...data.notes.map((text) => ({ text })),
]);

const address = new Address(COMPARISON_VIEW, (...all) => view.show(...all));
const view = new ComparisonView(byId('comparison'), data, address);
address.load();
