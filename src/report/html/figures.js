/* The figures that the page of a profile shows.  Those of the whole profile's
   main metric are gp-gmon's table.  Those of another metric, or of one file,
   are summed from its stacks.  What is unknown is null.  */

import { records } from '#common';
import { ROOT } from '#flame';
import { nameFunctions } from '#names';
import { decodeValues, Stacks } from '#stacks';

export const TIME = 0;
export const CALLS = 1;

/* Unpack the DATA that export/html.c wrote.  */
export function readProfile(data) {
  const functions = records(data.functions, 'self', 'inclusive', 'minimum',
    'maximum', 'calls', 'source', 'line', 'isInlined', 'hasUncountedCalls');
  functions.forEach((each, fn) => Object.assign(each, {
    label: data.labels[fn],
    name: data.fullNames[fn] || data.labels[fn],
    file: each.line ? data.sources[each.source].path : null,
    unmeasuredCalls: data.unmeasuredCalls[fn],
  }));
  const edges = records(data.edges, 'caller', 'callee', 'calls', 'inclusive',
    'isInferred');
  const files = data.files.length > 1 && data.files;
  return { ...data, functions, edges, files, ids: nameFunctions(functions) };
}

function readStacks(metric, file) {
  const text = file === undefined ? metric.values : metric.fileValues[file];
  return new Stacks(metric, decodeValues(text, metric.parents.length));
}

export class Figures {
  /* FILE is undefined for all files together.  */
  constructor(profile, metric, file) {
    Object.assign(this, { profile, metric, file });
    this.isTime = metric === TIME;
    this.isTable = metric === profile.mainMetric && file === undefined;
    this.stacks = readStacks(profile.metrics[metric], file);
    this.total = this.stacks.total;
    this.rows = this.isTable ? this.tableRows() : this.summedRows();
    if (profile.files) this.addSpreads();
  }

  /* A range is null if the value is an estimate of which none is known.  */
  tableRows() {
    const { functions, edges, hasInclusive } = this.profile;
    const toItself = new Map(edges.filter((edge) => edge.caller === edge.callee)
      .map((edge) => [edge.callee, edge.calls]));
    return functions.map((each, fn) => ({
      fn,
      self: each.self,
      calls: each.calls || null,
      callsToItself: toItself.get(fn) || 0,
      inclusive: hasInclusive ? each.inclusive : null,
      range: [each.minimum, each.maximum],
      isPresent: true,
    }));
  }

  summedRows() {
    const { stacks, profile } = this;
    const callStacks = readStacks(profile.metrics[CALLS], this.file);
    this.callStacks = callStacks;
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
      return {
        fn,
        self: this.metric === CALLS ? calls : self,
        calls,
        callsToItself: toItself.get(fn) || 0,
        inclusive: profile.hasInclusive ? inclusive : null,
        range: this.rangeOf(each, self, inclusive),
        isPresent: this.file === undefined || Boolean(inclusive || calls),
      };
    });
  }

  /* The estimate for one file is off by no more than that for all can be.  */
  rangeOf(whole, self, inclusive) {
    if (this.metric !== this.profile.mainMetric) {
      return this.profile.hasTrueStacks ? [inclusive, inclusive] : null;
    }
    return [Math.max(self, inclusive - (whole.inclusive - whole.minimum)),
      Math.min(this.total, inclusive + (whole.maximum - whole.inclusive))];
  }

  /* How each function's self value varies over the files.  */
  addSpreads() {
    const { spreads } = this.profile.metrics[this.metric];
    for (const row of this.rows) {
      const value = row.self === null ? null : 0;
      row.spread = { minimum: value, mean: value, maximum: value };
    }
    for (const spread of
      records(spreads, 'fn', 'minimum', 'sum', 'maximum', 'largestFile')) {
      const mean = spread.sum / this.profile.files.length;
      Object.assign(this.rows[spread.fn],
        { spread: { ...spread, mean }, isPresent: true });
    }
    for (const row of this.rows) {
      row.excess = row.self === null ? null : row.self - row.spread.mean;
    }
  }

  /* Return the callers of FN, or its callees.  The caller ROOT stands for those
     that are unknown.  */
  neighbours(fn, wantsCallers) {
    const [near, far] =
      wantsCallers ? ['callee', 'caller'] : ['caller', 'callee'];
    const found = this.profile.edges.filter((edge) => edge[near] === fn)
      .map((edge) => ({ ...edge, fn: edge[far] }));
    if (!this.isTable) this.sumNeighbours(found, fn, near, far);
    if (wantsCallers) found.push(this.unknownCaller(fn, found));
    return found
      .filter((each) => each.inclusive || each.calls)
      .map((each) => ({ ...each, calls: each.calls || null }));
  }

  sumNeighbours(neighbours, fn, near, far) {
    const keyIn = (stacks) => (node) => {
      const edge =
        { caller: stacks.callerOf(node), callee: stacks.functionOf(node) };
      return edge[near] === fn ? edge[far] : undefined;
    };
    const sums = this.stacks.sumOutermost(keyIn(this.stacks));
    const counts = this.callStacks.sumOwn(keyIn(this.callStacks));
    for (const each of neighbours) {
      each.inclusive = sums.get(each.fn) || 0;
      each.calls = counts.get(each.fn) || 0;
    }
  }

  unknownCaller(fn, callers) {
    const top = this.stacks.children(0)
      .find((node) => this.stacks.functionOf(node) === fn);
    return {
      fn: ROOT,
      inclusive: top ? this.stacks.sum[top] : 0,
      calls: callers.reduce((rest, { calls }) => rest - calls,
        this.rows[fn].calls || 0),
    };
  }

  /* Return the lines of FN in all files together, hottest first.  */
  lines(fn) {
    return records(this.profile.metrics[this.metric].lines,
      'fn', 'source', 'line', 'self')
      .filter((line) => line.fn === fn).sort((a, b) => b.self - a.self);
  }
}

export const isEstimate = ({ inclusive, range }) =>
  inclusive !== null && (!range || range[0] < range[1]);

/* As in gprof, a function's calls to itself are left out.  */
export const perCall = (value, { calls, callsToItself }) =>
  calls > callsToItself && value !== null ?
    value / (calls - callsToItself) : null;

/* Sources mix tabs and blanks, and then a tab goes to a multiple of 8.  */
const expandIndent = (line = '') => line.replace(/^[ \t]+/, (indent) =>
  indent.replace(/ {8}| {0,7}\t/g, ' '.repeat(8)));

/* LINES are the hot lines of one source.  Return a listing of those that are
   WANTED, each with the CONTEXT lines before and after it that TEXT has.  The
   indentation that they share is taken off.  */
export function excerpt(lines, wanted, text, context) {
  const values = new Map(lines.map(({ line, self }) => [line, self]));
  const shown = new Set();
  for (const { line } of lines.filter((each) => wanted.has(each))) {
    for (let near = line - context; near <= line + context; near++) {
      if (near === line || near in text) shown.add(near);
    }
  }
  const indent = [...shown].map((line) => expandIndent(text[line]).search(/\S/))
    .reduce((least, at) => at < 0 ? least : Math.min(least, at), Infinity);
  return [...shown].sort((a, b) => a - b).map((line, index) => ({
    line,
    text: expandIndent(text[line]).slice(indent),
    self: values.get(line) || 0,
    followsGap: index > 0 && !shown.has(line - 1),
  }));
}
