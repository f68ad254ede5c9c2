/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The page of --compare.  */

import { address } from '#address';
import { byId, pageData, showFacts, showNotes, showTitle } from '#common';
import { COMPARISON_VIEW, ComparisonView, formatsOf } from '#comparison';
import { formatCount, pathNames } from '#format';

const data = pageData();
const { before, after, total, unit, measure, gate } = data;

/* CPU time is measured, so it has finer steps than the samples.  */
const format = formatsOf(measure === 'CPU time' ? { unit, step: 0 } : data);

const capitalized = (text) => text[0].toUpperCase() + text.slice(1);
const describe = (heading, { path, description }) =>
  ({ heading, text: `${path}, ${description}.` });

showTitle(pathNames([before.path, after.path]).join(' → '),
  [...new Set([before.program, after.program])].join(' → '));
showFacts([
  unit && [capitalized(measure),
    `${format.value(total.before)} → ${format.value(total.after)}`],
  unit && ['Change', format.withMargin(total)],
  unit && total.before && ['Percent', format.growth(total)],
  ['Calls',
    `${formatCount(total.calls_before)} → ${formatCount(total.calls_after)}`],
]);
showNotes([
  ...gate ? [{ text: `${capitalized(gate.text)}.`, leads: true }] : [],
  describe('Before', before),
  describe('After', after),
  ...data.notes.map((text) => ({ text })),
]);

const view = new ComparisonView(byId('comparison'), data);
address.start(COMPARISON_VIEW, (...all) => view.show(...all));
