/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Flame graphs from a table, which has functions and edges but no stacks.

   Each function's value is shared among its callers as the edges' values say.
   An edge that closes a cycle is left out, so recursion is folded and every
   self value is in the graph exactly once.  */

import { ROOT } from '#flame';

/* Merge the edges of one caller and callee, and add one from ROOT for what no
   caller accounts for.  Return a map from each caller to its edges.  */
function edgesByCaller(inclusive, edges) {
  const byCaller = new Map([[ROOT, new Map()]]);
  const add = (caller, callee, value, isInferred) => {
    if (!byCaller.has(caller)) byCaller.set(caller, new Map());
    const known = byCaller.get(caller).get(callee) || { value: 0 };
    byCaller.get(caller).set(callee, { caller, callee,
      value: known.value + value, isInferred: known.isInferred || isInferred });
  };
  const rest = [...inclusive];
  for (const { caller, callee, value, isInferred } of edges) {
    if (value > 0) add(caller, callee, value, isInferred);
    rest[callee] -= value;
  }
  rest.forEach((value, fn) => value > 0 && add(ROOT, fn, value, false));
  return byCaller;
}

export class Flows {
  /* SELVES and INCLUSIVE have a value for each function.  An edge has a caller,
     a callee and a value, in the unit of INCLUSIVE.  */
  constructor(selves, inclusive, edges) {
    this.selves = selves;
    this.byCaller = edgesByCaller(inclusive, edges);
    this.root = { callees: [], flow: 0 };
    this.nodes = selves.map((self) =>
      ({ callers: [], callees: [], flow: self }));
    this.finished = [];
    for (const edge of this.edgesFrom(ROOT).reverse()) this.walk(edge);
    /* A flat profile has no edges, and a cycle may have no way in.  */
    selves.forEach((self, callee) => {
      if (self && !this.nodes[callee].callers.length) {
        this.walk({ caller: ROOT, callee, value: 1 });
      }
    });

    /* Callees are finished before their callers.  */
    for (const { callers, flow } of this.finished) {
      const sum = callers.reduce((total, { value }) => total + value, 0);
      for (const edge of callers) {
        edge.share = edge.value / sum;
        this.node(edge.caller).flow += edge.share * flow;
      }
    }
  }

  node(fn) {
    return fn === ROOT ? this.root : this.nodes[fn];
  }

  /* The largest comes last.  */
  edgesFrom(fn) {
    return [...(this.byCaller.get(fn) || new Map()).values()]
      .sort((a, b) => a.value - b.value);
  }

  /* Keep the edges of a depth-first walk that do not lead back into it.  */
  walk(first) {
    const open = new Set();
    const path = [{ edges: [first] }];
    while (path.length) {
      const { node, edges } = path[path.length - 1];
      const edge = edges.pop();
      if (!edge) {
        path.pop();
        if (open.delete(node)) this.finished.push(node);
        continue;
      }
      const callee = this.nodes[edge.callee];
      if (open.has(callee)) continue;
      this.node(edge.caller).callees.push(edge);
      if (callee.callers.push(edge) > 1) continue;
      open.add(callee);
      path.push({ node: callee, edges: this.edgesFrom(edge.callee) });
    }
  }

  topDown(fn = ROOT, value = this.root.flow, isInferred = false) {
    const { callees, flow } = this.node(fn);
    const expand = () => callees
      .filter(({ callee }) => this.nodes[callee].flow > 0)
      .map((edge) => this.topDown(edge.callee,
        value / flow * edge.share * this.nodes[edge.callee].flow,
        edge.isInferred));
    return { fn, value, isInferred, expand };
  }

  inverted() {
    const frame = (fn, value, isInferred) => ({
      fn,
      value,
      isInferred,
      expand: () => this.nodes[fn].callers
        .filter(({ caller }) => caller !== ROOT)
        .map((edge) => frame(edge.caller, value * edge.share, edge.isInferred)),
    });
    const expand = () => this.selves.map((self, fn) => frame(fn, self, false))
      .filter(({ value }) => value > 0);
    return { fn: ROOT, value: this.root.flow, expand };
  }

  /* The path from the top to FN, through the largest caller at each step.  */
  pathTo(fn) {
    const path = [];
    while (fn !== ROOT && this.nodes[fn].callers.length) {
      path.push(fn);
      fn = this.nodes[fn].callers
        .reduce((a, b) => b.value > a.value ? b : a).caller;
    }
    return path.reverse();
  }
}
