/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds functions by name, and tells apart those that have one short name:
   overloads, instances of a template, and static functions.  */

import { baseName, distinctParts } from '#format';

/* How much of a suffix can be expected to fit in a table.  */
const VISIBLE_LENGTH = 24;

const STRING =
  /std::(__\w+::)?basic_string<char, [\w:]+<char>, [\w:]+<char> ?>/g;

const areDistinct = (texts) => new Set(texts).size === texts.length;

/* What NAME says besides LABEL, with the standard library's types short.  */
function signature({ label, name }) {
  const start = Math.max(...['(', '<', ' ['].map((next) =>
    name.indexOf(label + next)));
  return (start < 0 ? name : name.slice(start + label.length))
    .replace(STRING, 'string').replace(/\bstd::(__\w+::)?/g, '').trim();
}

function suffixesOf(group) {
  let texts = group.map(signature);
  if (texts.some((text) => text.length > VISIBLE_LENGTH)) {
    texts = distinctParts(texts, /\w+|\W/g);
  }
  if (new Set(group.map(({ name }) => name)).size === 1) {
    texts = group.map(({ file }) => file ? `(${baseName(file)})` : '');
  }
  return areDistinct(texts.map((text) => text.slice(0, VISIBLE_LENGTH))) ?
    texts : texts.map((text, index) => `#${index + 1} ${text}`.trim());
}

/* Each of FUNCTIONS has a short label, a full name, and maybe a file.  Give it
   a suffix to show after the label, and an id to use in the page's address.
   Return a map from each id to the function's index.  */
export function nameFunctions(functions) {
  const groups = new Map();
  for (const each of functions) {
    if (!groups.has(each.label)) groups.set(each.label, []);
    groups.get(each.label).push(each);
  }
  for (const group of groups.values()) {
    const suffixes = group.length > 1 ? suffixesOf(group) : [''];
    group.forEach((each, index) => {
      each.suffix = suffixes[index];
      each.id = index ? `${each.label} #${index + 1}` : each.label;
    });
  }
  return new Map(functions.map(({ id }, index) => [id, index]));
}

/* Each of ROWS has the index "fn" of one of FUNCTIONS.  Return the set of those
   indexes whose function matches SEARCH, or null if that is blank.  */
export function findMatches(functions, rows, search) {
  const text = search.trim().toLowerCase();
  const findIn = (field) => rows.map(({ fn }) => fn)
    .filter((fn) => functions[fn][field].toLowerCase().includes(text));
  if (!text) return null;
  /* Template arguments name nearly everything, so they are searched last.  */
  const found = findIn('label');
  return new Set(found.length ? found : findIn('name'));
}
