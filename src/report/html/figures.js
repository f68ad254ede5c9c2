/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The figures of one view of a profile.  The graph, the table, the details and
   the search all take theirs from here, as sums of the same stacks.  */

import { Certainty } from '#certainty';
import { records } from '#common';
import { counterUnit, timeUnit } from '#format';
import { nameFunctions } from '#names';
import { decodeNumbers, decodeValues, Stacks } from '#stacks';

export const TIME = 0;
export const CALLS = 1;

/* Unpack the DATA that export/html.c wrote.  */
export function readProfile(data) {
  const functions = records(data.functions, 'self', 'inclusive', 'minimum',
    'maximum', 'calls', 'source', 'line', 'isInlined', 'hasUncountedCalls',
    'isOutsideRange');
  functions.forEach((each, fn) => Object.assign(each, {
    label: data.labels[fn],
    name: data.fullNames[fn] || data.labels[fn],
    file: each.line ? data.sources[each.source].path : null,
    unmeasuredCalls: data.unmeasuredCalls[fn],
  }));
  data.metrics.forEach((metric, index) => {
    const step = index === data.mainMetric ? data.step : 0;
    metric.unit = index === TIME ? timeUnit(step) : counterUnit(step);
  });
  const files = data.files.length > 1 && data.files;
  return { ...data, functions, files, ids: nameFunctions(functions) };
}

function readStacks(metric, file) {
  const own = new Float64Array(metric.parents.length);
  decodeValues(file === undefined ? metric.values : metric.fileValues[file],
    own.length, (node, value) => {
      own[node] += value;
    });
  return new Stacks(metric, own);
}

/* A map from functions to the ranges that FILE alone proves, or null.  */
function readRanges({ fileRanges }, file) {
  return !fileRanges || file === undefined ? null :
    new Map(records(decodeNumbers(fileRanges[file]), 'fn', 'low', 'high')
      .map(({ fn, low, high }) => [fn, [low, high]]));
}

export class Figures {
  /* SCOPE has a metric, a file, a function to focus on, and a list of hidden
     ones.  The file and the focus may be undefined.  */
  constructor(profile, scope) {
    const { metric, file } = scope;
    const [whole, calls] =
      [metric, CALLS].map((each) => readStacks(profile.metrics[each], file));
    Object.assign(this, scope, {
      profile,
      scope,
      unit: profile.metrics[metric].unit,
      total: whole.total,
      fileRanges: readRanges(profile, file),
      /* Calls to a hidden function are not calls to its caller.  */
      stacks: whole.narrowed(scope, metric !== CALLS),
      callStacks: calls.narrowed(scope, false),
    });
    this.isNarrowed = this.stacks !== whole;
    this.isCalls = metric === CALLS;
    this.rows = this.sumRows();
    this.mostCalls = this.rows.reduce((a, b) => Math.max(a, b.calls), 0);
    this.known = new Certainty(this, whole, calls);
  }

  /* A row has plain values, for sorting.  What is unknown is null.  */
  sumRows() {
    const { stacks, callStacks, profile } = this;
    const selves = stacks.sumOwn((node) => stacks.functionOf(node));
    const sums = stacks.sumOutermost((node) => stacks.functionOf(node));
    const counts = callStacks.sumOwn((node) => callStacks.functionOf(node));
    const toItself = callStacks.sumOwn((node) =>
      callStacks.callerOf(node) === callStacks.functionOf(node) ?
        callStacks.functionOf(node) : undefined);
    return profile.functions.map((each, fn) => {
      const [self, inclusive] = [selves.get(fn) || 0, sums.get(fn) || 0];
      /* A function that ran was called, even if no call was counted.  */
      const calls = counts.get(fn) || (each.calls && !inclusive ? 0 : null);
      const none = each.isOutsideRange ? null : 0;
      return {
        fn,
        self: this.isCalls ? calls : self || none,
        inclusive: profile.hasInclusive ? inclusive || none : null,
        calls,
        /* As in gprof, a time per call leaves out a function's calls to itself.
           Incomplete figures give none.  */
        divisor: each.hasUncountedCalls || each.isOutsideRange ? 0 :
          calls - (toItself.get(fn) || 0),
        isPresent: this.focus === undefined ? !this.hidden.includes(fn) :
          Boolean(inclusive || calls),
      };
    });
  }

  /* Return the callers of FN, or its callees.  The caller ROOT stands for those
     that are unknown or not in the view.  */
  neighbours(fn, wantsCallers) {
    const inferred = new Set();
    const keyIn = (stacks) => (node) => {
      const ends = [stacks.callerOf(node), stacks.functionOf(node)];
      if (ends[Number(wantsCallers)] !== fn) return undefined;
      const other = ends[Number(!wantsCallers)];
      if (stacks.tree.inferred[node]) inferred.add(other);
      return other;
    };
    const sums = this.stacks.sumOutermost(keyIn(this.stacks));
    const counts = this.callStacks.sumOwn(keyIn(this.callStacks));
    return [...new Set([...sums.keys(), ...counts.keys()])].map((other) => {
      const ends = wantsCallers ? [other, fn] : [fn, other];
      return {
        fn: other,
        isInferred: inferred.has(other),
        inclusive: this.known.valueAlong(...ends, sums.get(other) || 0),
        calls: this.known.callsAlong(...ends, counts.get(other)),
      };
    });
  }

  /* The value of the stacks that hold any of the functions FNS.  */
  covering(fns) {
    const wanted = new Set(fns);
    const sums = this.stacks.sumOutermost((node) =>
      wanted.has(this.stacks.functionOf(node)) || undefined);
    return this.known.covering(fns, sums.get(true) || 0);
  }

  /* Return the lines of FN, hottest first.  They are of the whole profile.  */
  lines(fn) {
    return records(this.profile.metrics[this.metric].lines,
      'fn', 'source', 'line', 'self')
      .filter((line) => line.fn === fn).sort((a, b) => b.self - a.self);
  }
}
