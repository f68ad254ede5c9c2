/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What is known of each value in a view of a profile.

   Self values and recorded calls are measured, and gp-gmon proves a range for
   each inclusive value.  Stacks are estimated.  So a sum of stacks is exact
   only if it is all of an exact value, and no other caller could share it.  */

import { pathOf, ROOT } from '#flame';
import { atLeast, estimate, isEstimate, like, valueOf } from '#format';
import { addTo } from '#stacks';

/* The functions FIRST, and all that NEXT leads to from them.  */
function reach(first, next) {
  const found = new Set(first);
  for (const fn of found) for (const other of next(fn)) found.add(other);
  return found;
}

function cached(compute) {
  const results = new Map();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key);
  };
}

/* Who calls whom in the stacks of VALUES and of CALLS.  CALLERS maps each of a
   function's callers to its calls.  An open function may have further ones.  */
function callGraph(functions, values, calls) {
  const callers = cached(() => new Map());
  const callees = cached(() => new Set());
  const open = new Set();
  for (const stacks of [values, calls]) {
    stacks.sum.forEach((value, node) => {
      if (!node || !value) return;
      const [caller, fn] = [stacks.callerOf(node), stacks.functionOf(node)];
      addTo(callers(fn), caller, stacks === calls ? calls.own[node] : 0);
      callees(caller).add(fn);
      if (caller === ROOT || stacks.tree.inferred[node] ||
          functions[fn].hasUncountedCalls) open.add(fn);
    });
  }
  return { callers, callees, open };
}

export class Certainty {
  /* WHOLE and CALLS are the stacks of FIGURES before Focus and Hide.  */
  constructor(figures, whole, calls) {
    const { profile, metric, hidden, focus } = figures;
    const { functions } = profile;
    const { callers, callees, open } = callGraph(functions, whole, calls);
    Object.assign(this, { figures, functions, callers, callees, open,
      hasRanges: metric === profile.mainMetric,
      isFocusRecursive: reach(callees(focus), callees).has(focus) });

    /* The functions that can run while TOP is not on the stack.  */
    this.outside = cached((top) => reach([ROOT, ...open], (fn) =>
      fn === top ? [] : callees(fn)));

    /* The callers of a function, with those of a hidden one in its place.  */
    this.shownCallers = cached((fn) =>
      [...reach(callers(fn).keys(), (each) =>
        hidden.includes(each) ? callers(each).keys() : [])]
        .filter((each) => !hidden.includes(each)));
  }

  figure(value, isExact) {
    return isExact || value === null || this.figures.profile.hasTrueStacks ?
      value : estimate(value);
  }

  /* What is otherwise exact is a lower bound if the profile missed some of FN's
     time or calls.  */
  bounded(fn, figure, isCalls = this.figures.isCalls) {
    const { isOutsideRange, hasUncountedCalls } = this.functions[fn];
    return (isCalls ? hasUncountedCalls : isOutsideRange) &&
      !isEstimate(figure) ? atLeast(figure) : figure;
  }

  /* Whether each call of FN is in the view, whatever the stacks were.  */
  isInFocus(fn) {
    const { focus } = this.figures;
    return focus === undefined || fn === focus || !this.outside(focus).has(fn);
  }

  /* Whether the ranges prove how much of each function is in the view.  */
  isFocusProved() {
    const { minimum, maximum } = this.functions[this.figures.focus] || {};
    return this.hasRanges && minimum === maximum;
  }

  /* Whether the outermost call of FN can come only from CALLER.  */
  isOnlyWayIn(caller, fn) {
    const others = this.shownCallers(fn).filter((each) => each !== caller);
    return fn === this.figures.focus ? caller === ROOT : caller !== fn &&
      others.every((each) => each === fn || !this.outside(fn).has(each));
  }

  calls(fn) {
    const { calls } = this.figures.rows[fn];
    return this.bounded(fn, this.figure(calls, this.isInFocus(fn)), true);
  }

  /* A hidden function's self value is shared among its callers.  */
  self(fn) {
    const { rows, hidden, isCalls } = this.figures;
    if (isCalls) return this.calls(fn);
    const hasNone = (each) => this.hasRanges && !this.functions[each].self;
    const isWhole = (each) =>
      hasNone(each) || this.isFocusProved() || this.isInFocus(each);
    const gains = hidden.filter((each) =>
      !hasNone(each) && this.shownCallers(each).includes(fn));
    const isExact = [fn, ...gains].every(isWhole) &&
      gains.every((each) =>
        !this.open.has(each) && this.shownCallers(each).length === 1);
    return this.bounded(fn, this.figure(rows[fn].self, isExact));
  }

  /* Return the proved range of FN's inclusive value, or null.  Where a file has
     none of its own, its estimate is off by no more than that of the sum.  */
  range(fn) {
    const { rows, hidden, total, fileRanges } = this.figures;
    const { self, inclusive } = rows[fn];
    const whole = this.functions[fn];
    const isWhole = !whole.maximum || this.isInFocus(fn) ||
      this.isFocusProved() && inclusive === whole.inclusive;
    if (!this.hasRanges || !isWhole) return null;
    if (fileRanges && !fileRanges.has(fn) && !inclusive && !whole.isInlined) {
      return [0, 0];
    }
    const [low, high] = fileRanges && fileRanges.get(fn) ||
      [whole.minimum, whole.maximum].map((end) =>
        inclusive + end - whole.inclusive);
    return [Math.min(inclusive, Math.max(low, hidden.length ? 0 : self)),
      Math.max(inclusive, Math.min(high, total))];
  }

  /* Whether all that runs below TOP runs only there.  For calls, a function
     that makes none may run elsewhere too, since its calls are recorded.  */
  ownsCallees(top) {
    const below = reach([top], this.callees);
    return [...below].every((fn) => fn === top ||
      this.figures.isCalls && !this.callees(fn).size || !this.open.has(fn) &&
      [...this.callers(fn).keys()].every((caller) => below.has(caller)));
  }

  inclusive(fn) {
    const { inclusive } = this.figures.rows[fn];
    if (inclusive === null) return null;
    const range = this.range(fn);
    return this.bounded(fn, !range ?
      this.figure(inclusive, this.isInFocus(fn) && this.ownsCallees(fn)) :
      range[0] < range[1] ? estimate(inclusive) : inclusive);
  }

  /* The range to show beside FN's inclusive value, if any.  */
  shownRange(fn) {
    return isEstimate(this.inclusive(fn)) &&
      !this.functions[fn].isOutsideRange && this.range(fn);
  }

  /* FN's figure of that NAME, as it is known when divided by the calls.  */
  perCall(name, fn) {
    const figure = this[name](fn);
    return isEstimate(this.calls(fn)) ? estimate(valueOf(figure)) : figure;
  }

  /* COUNT is undefined if no call from CALLER to FN was counted.  */
  callsAlong(caller, fn, count) {
    if (!count) return null;
    const { rows, focus, hidden } = this.figures;
    if (caller === ROOT && fn === focus) {
      return this.figure(count, !this.isFocusRecursive);
    }
    const isAll = fn !== focus && count === rows[fn].calls &&
      this.shownCallers(fn).length === 1;
    return this.figure(count, isAll ? this.isInFocus(fn) :
      count === this.callers(fn).get(caller) && this.isInFocus(caller) &&
        !hidden.some((each) => this.callers(fn).has(each)));
  }

  /* The VALUE of stacks in which CALLER calls FN.  */
  valueAlong(caller, fn, value) {
    const { rows, isCalls, profile } = this.figures;
    if (!profile.hasInclusive) return null;
    if (isCalls && !this.callees(fn).size) {
      return this.callsAlong(caller, fn, value);
    }
    return value === rows[fn].inclusive &&
      (!value || this.isOnlyWayIn(caller, fn)) ? this.inclusive(fn) :
      this.figure(value, false);
  }

  /* The VALUE of the stacks that hold any of FNS.  */
  covering(fns, value) {
    const { total, profile } = this.figures;
    return this.figure(value, !profile.hasInclusive ||
      fns.every((fn) => !isEstimate(this.inclusive(fn))) ||
      fns.some((fn) => (this.range(fn) || [])[0] === total));
  }

  /* VALUE, as the sum of all the stacks in the view.  */
  shown(value) {
    const { focus, hidden } = this.figures;
    return focus !== undefined ? this.covering([focus], value) :
      this.figure(value, hidden.map(this.shownCallers)
        .every((callers) => callers.length < 2 || !callers.includes(ROOT)));
  }

  /* Whether FRAME, in the graph from the top, is its function's only place.  */
  isOnlyPlace(frame) {
    return pathOf(frame).every((fn) => fn === this.figures.focus ?
      !this.isFocusRecursive : this.shownCallers(fn).length === 1);
  }

  /* An inverted frame is all of the one above if that has no other caller.  */
  invertedFrame({ fn, value, above }) {
    const { rows, isCalls, focus } = this.figures;
    if (!above.above) {
      return value === rows[fn].self ? this.self(fn) : this.figure(value);
    }
    if (isCalls && !above.above.above) {
      return this.callsAlong(fn, above.fn, value);
    }
    return value === above.value && above.fn !== focus &&
      this.shownCallers(above.fn).length === 1 ?
      like(above.figure, value) : this.figure(value);
  }

  /* Return the figure of FRAME, and keep it there for the frames below.  */
  frame(frame, isInverted) {
    const { fn, value, above } = frame;
    if (!above) {
      return this.figure(value, value === this.figures.stacks.total &&
        !isEstimate(this.shown(value)));
    }
    frame.figure = frame.figure ||
      (isInverted || !this.figures.profile.hasInclusive ?
        this.invertedFrame(frame) : this.isOnlyPlace(above) ?
          this.valueAlong(above.fn, fn, value) : this.figure(value));
    return frame.figure;
  }
}
