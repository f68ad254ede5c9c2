/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The call tree of one metric, and the flame graphs that a view makes of it.
   A function is an index into the table.  Node 0 is the root, and a node's
   number is above its parent's.  */

import { descend, pathOf, ROOT } from '#flame';

export const addTo = (map, key, value) =>
  map.set(key, (map.get(key) || 0) + value);

/* TEXT has numbers in base 26, each of which ends with a capital letter.  */
export function decodeNumbers(text) {
  const numbers = [];
  for (let i = 0, number = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    number = 26 * number + code % 32 - 1;
    if (code >= 'a'.charCodeAt(0)) continue;
    numbers.push(number);
    number = 0;
  }
  return numbers;
}

/* Call ADD with each node and value of TEXT, which has pairs of numbers: the
   step to a node, which wraps around at COUNT, and a value to add there.  */
export function decodeValues(text, count, add) {
  const numbers = decodeNumbers(text);
  for (let i = 0, node = 0; i < numbers.length; i += 2) {
    node = (node + numbers[i]) % count;
    add(node, numbers[i + 1]);
  }
}

export class Stacks {
  /* TREE has three lists with an item for each node: parents, functions, and
     whether the call from the parent is inferred.  */
  constructor(tree, own) {
    Object.assign(this, { tree, own, sum: own.slice() });

    /* Children are linked lists, of only the nodes that have a value.  */
    this.firstChild = new Int32Array(own.length);
    this.sibling = new Int32Array(own.length);
    for (let node = own.length - 1; node > 0; node--) {
      if (!this.sum[node]) continue;
      const parent = tree.parents[node];
      this.sum[parent] += this.sum[node];
      this.sibling[node] = this.firstChild[parent];
      this.firstChild[parent] = node;
    }
    this.total = this.sum[0];
  }

  functionOf(node) {
    return node ? this.tree.functions[node] : ROOT;
  }

  callerOf(node) {
    return this.functionOf(this.tree.parents[node]);
  }

  children(node) {
    const found = [];
    for (let at = this.firstChild[node]; at; at = this.sibling[at]) {
      found.push(at);
    }
    return found;
  }

  /* Return a map from each key that KEYOF gives to the value of the stacks
     that have a node with that key.  Recursion thus counts once.  */
  sumOutermost(keyOf) {
    const sums = new Map();
    const open = new Set();
    const pending = this.children(0);
    while (pending.length) {
      const node = pending.pop();
      const key = keyOf(Math.abs(node));
      if (node < 0) {
        open.delete(key);
        continue;
      }
      if (key !== undefined && !open.has(key)) {
        addTo(sums, key, this.sum[node]);
        open.add(key);
        pending.push(-node);
      }
      for (const child of this.children(node)) pending.push(child);
    }
    return sums;
  }

  /* Like sumOutermost, for the nodes' own values.  */
  sumOwn(keyOf) {
    const sums = new Map();
    this.own.forEach((value, node) => {
      const key = value ? keyOf(node) : undefined;
      if (key !== undefined) addTo(sums, key, value);
    });
    return sums;
  }

  /* Return the stacks without the HIDDEN functions, gathered under the
     outermost call of FOCUS if that is given.  Stacks that become equal are
     merged, and those that become empty are dropped.  If PASSESON, a hidden
     function's own value goes to its caller.  The result's heirs say which of
     its nodes got the own value of each node here; 0 stands for none.  */
  narrowed({ hidden, focus }, passesOn) {
    if (!hidden.length && focus === undefined) return this;
    const tree = { parents: [0], functions: [ROOT], inferred: [false] };
    const own = [0];
    const numbers = new Map();
    const [moved, heirs] = [0, 1].map(() => new Int32Array(this.own.length));
    /* A call is also inferred if one that was dropped on the way to it is.  */
    const pending = new Uint8Array(this.own.length);
    for (let node = 1; node < moved.length; node++) {
      if (!this.sum[node]) continue;
      const fn = this.functionOf(node);
      const parent = this.tree.parents[node];
      const isInferred = this.tree.inferred[node] || pending[parent];
      const isKept = !hidden.includes(fn) &&
        (moved[parent] > 0 || focus === undefined || fn === focus);
      moved[node] = moved[parent];
      if (isKept) {
        const key = `${moved[parent]} ${fn}`;
        if (!numbers.has(key)) {
          numbers.set(key, own.push(0) - 1);
          tree.parents.push(moved[parent]);
          tree.functions.push(fn);
          tree.inferred.push(false);
        }
        moved[node] = numbers.get(key);
        if (isInferred && moved[parent]) tree.inferred[moved[node]] = true;
      } else {
        pending[node] = isInferred;
      }
      heirs[node] = isKept || passesOn ? moved[node] : 0;
      if (heirs[node]) own[heirs[node]] += this.own[node];
    }
    return Object.assign(new Stacks(tree, own), { heirs });
  }

  startingWith(path) {
    const matched = new Int32Array(this.own.length);
    return new Stacks(this.tree, this.own.map((value, node) => {
      const depth = matched[this.tree.parents[node]];
      if (node === 0) return 0;
      matched[node] = depth === path.length ? depth :
        path[depth] === this.functionOf(node) ? depth + 1 : -1;
      return matched[node] === path.length ? value : 0;
    }));
  }

  /* PATH starts with the innermost function.  */
  endingWith(path) {
    const ends = (node) => path.every((fn) => {
      const isSame = this.functionOf(node) === fn;
      node = this.tree.parents[node];
      return isSame;
    });
    return new Stacks(this.tree,
      this.own.map((value, node) => value && ends(node) ? value : 0));
  }

  topDown(node = 0) {
    return {
      fn: this.functionOf(node),
      value: this.sum[node],
      isInferred: Boolean(this.tree.inferred[node]),
      expand: () => this.children(node).map((child) => this.topDown(child)),
    };
  }

  inverted() {
    const leaves = [];
    this.own.forEach((value, node) => value && leaves.push([node, value]));
    const expand = () => this.groupByFunction(leaves, (node) => node);
    return { fn: ROOT, value: this.total, expand };
  }

  /* STACKS has the node that each stack has been followed up to, and its value.
     Take one STEP from each, and return a frame for each function there.  */
  groupByFunction(stacks, step) {
    const frames = new Map();
    for (const [from, value] of stacks) {
      const node = step(from);
      if (node === 0) continue;
      const fn = this.functionOf(node);
      if (!frames.has(fn)) {
        const nodes = new Map();
        const expand = () =>
          this.groupByFunction(nodes, (each) => this.tree.parents[each]);
        frames.set(fn, { fn, value: 0, isInferred: false, nodes, expand });
      }
      const frame = frames.get(fn);
      frame.value += value;
      if (node !== from && this.tree.inferred[from]) frame.isInferred = true;
      addTo(frame.nodes, node, value);
    }
    return [...frames.values()];
  }

  /* Return the frame to zoom in on.  DOWN is the path of the zoom from the
     top, and UP that of the inverted graph.  A zoom selects stacks, so each
     holds in both directions.  */
  zoomed(isInverted, down, up) {
    const [own, other] = isInverted ? [up, down] : [down, up];
    const path =
      pathOf(descend(isInverted ? this.topDown() : this.inverted(), other));
    const stacks = !path.length ? this :
      isInverted ? this.startingWith(path) : this.endingWith(path);
    return descend(isInverted ? stacks.inverted() : stacks.topDown(), own);
  }
}
