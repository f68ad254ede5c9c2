/* A page's view lives in its address, after the "#", so that Back, a reload
   and a link all restore it.  A view is an object of strings and lists of
   strings.  Only what differs from the default view is written.  */

export function encodeView(view, defaults) {
  const fields = new URLSearchParams();
  for (const [name, value] of Object.entries(view)) {
    if (value === defaults[name]) continue;
    for (const item of [].concat(value)) fields.append(name, item);
  }
  return fields.toString();
}

export function decodeView(text, defaults) {
  const fields = new URLSearchParams(text);
  const view = { ...defaults };
  for (const [name, value] of Object.entries(defaults)) {
    if (!fields.has(name)) continue;
    view[name] = Array.isArray(value) ? fields.getAll(name) : fields.get(name);
  }
  return view;
}

export class Address {
  /* SHOW gets each new view, and a function that tells whether any of the
     named fields has changed.  Call load() for the first view.  */
  constructor(defaults, show) {
    Object.assign(this, { defaults, show });
    window.addEventListener('popstate', () => this.load());
  }

  load() {
    this.enter(decodeView(location.hash.slice(1), this.defaults));
  }

  enter(view) {
    const old = this.view;
    this.view = view;
    this.show(view, (...names) => !old || names.some((name) =>
      JSON.stringify(view[name]) !== JSON.stringify(old[name])));
  }

  /* Make a change that Back undoes.  */
  push(changes) {
    this.change(changes, 'pushState');
  }

  /* Make a change that is too small for Back, such as a typed letter.  */
  replace(changes) {
    this.change(changes, 'replaceState');
  }

  change(changes, method) {
    const before = encodeView(this.view, this.defaults);
    this.enter({ ...this.view, ...changes });
    const after = encodeView(this.view, this.defaults);
    if (after !== before) history[method](null, '', `#${after}`);
  }
}
