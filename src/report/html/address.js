/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A page's whole view lives in its address, after the "#", so that Back, a
   reload and a link all restore it.  A control only changes the view, and what
   is drawn depends on nothing else.

   A view is an object of strings and lists of strings.  Only what differs from
   the default view is written.  A field without a default is empty.  */

export function encodeView(view, defaults) {
  const fields = new URLSearchParams();
  for (const [name, value] of Object.entries(view)) {
    if (value === (defaults[name] || '')) continue;
    for (const item of [].concat(value)) fields.append(name, item);
  }
  fields.sort();
  return fields.toString();
}

export function decodeView(text, defaults) {
  const fields = new URLSearchParams(text);
  const view = { ...defaults, ...Object.fromEntries(fields) };
  for (const [name, value] of Object.entries(defaults)) {
    if (Array.isArray(value)) view[name] = fields.getAll(name);
  }
  return view;
}

const differ = (a, b, names) => names.some((name) =>
  JSON.stringify(a[name] || '') !== JSON.stringify(b[name] || ''));

export const controlsIn = (parent) =>
  [...parent.querySelectorAll('a, button, input, select')];

/* Call DRAW, and keep the keyboard's focus in sight.  If its control is gone,
   the nearest earlier one gets it, or else the page's first.  */
function keepingFocus(draw) {
  const controls = controlsIn(document).filter((each) => each.offsetParent);
  const position = controls.indexOf(document.activeElement);
  draw();
  const isUsable = (control) => control.offsetParent && control.tabIndex >= 0;
  const heir = [...controls.slice(0, position + 1), document.activeElement]
    .filter(isUsable).pop() ||
    position >= 0 && controlsIn(document).find(isUsable);
  if (heir) heir.focus({ preventScroll: true });
  if (heir && heir.matches(':focus-visible')) {
    heir.scrollIntoView({ block: 'nearest' });
  }
}

export const address = {
  watchers: new Map(),
  dependencies: new Map(),

  /* SHOW gets each view, and a function that tells whether any of the named
     fields has changed.  */
  start(defaults, show) {
    const load = () => this.enter(decodeView(location.hash.slice(1), defaults));
    Object.assign(this, { defaults, show });
    window.addEventListener('popstate', load);
    load();
  },

  /* A control that keeps its own fields draws itself through this SHOW, which
     is called after the page's.  It replaces any earlier one of that NAME.  */
  watch(name, show) {
    this.watchers.set(name, show);
  },

  /* Empty FIELD whenever a step changes one of OTHERS and does not set it.  */
  resetWith(field, others) {
    this.dependencies.set(field, others);
  },

  enter(view, group) {
    const old = this.view;
    const hasChanged = (...names) => !old || differ(old, view, names);
    Object.assign(this, { view, group });
    keepingFocus(() => {
      this.show(view, hasChanged);
      for (const show of this.watchers.values()) show(view, hasChanged);
    });
  },

  viewWith(changes) {
    const view = { ...this.view, ...changes };
    for (const [field, others] of this.dependencies) {
      if (differ(this.view, view, others)) view[field] = changes[field] || '';
    }
    return view;
  },

  link(changes) {
    return `#${encodeView(this.viewWith(changes), this.defaults)}`;
  },

  /* Take a step, which Back undoes.  Steps of one GROUP that follow each other,
     such as the letters of a word, are undone together.  */
  push(changes, group) {
    const link = this.link(changes);
    if (link === this.link({})) return;
    const method = group && group === this.group ? 'replaceState' : 'pushState';
    history[method](null, '', link);
    this.enter(this.viewWith(changes), group);
  },
};
