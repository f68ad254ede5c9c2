/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The elements that all pages use.  Text enters a page only through
   element().  */

import { address, controlsIn } from '#address';
import { formatCountOf } from '#format';

export const byId = (id) => document.getElementById(id);

/* What gp-gmon wrote into the page.  */
export const pageData = () => JSON.parse(byId('data').textContent);

/* Turn each run of numbers in LIST into an object with these FIELDS.  */
export function records(list, ...fields) {
  return Array.from({ length: list.length / fields.length }, (_, index) => {
    const record = {};
    fields.forEach((field, place) => {
      record[field] = list[index * fields.length + place];
    });
    return record;
  });
}

/* A child is an element or a string.  One that is false is left out.  */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== false));
  return made;
}

/* Replace the children of PARENT.  If one of its controls has the keyboard's
   focus, the new control in the same position gets it.  */
export function refill(parent, children) {
  const position = controlsIn(parent).indexOf(document.activeElement);
  parent.replaceChildren(...children.filter((child) => child !== false));
  const heir = controlsIn(parent).slice(0, position + 1)
    .filter((control) => control.offsetParent).pop();
  if (heir) heir.focus({ preventScroll: true });
}

/* Fill PARENT with buttons of which one is pressed.  CHANGESOF gets the index
   of a button, and returns how that changes the view.  */
export function choice(parent, titles, pressed, changesOf) {
  refill(parent, titles.map((title, index) => element('button', {
    onclick: () => address.push(changesOf(index)),
    ariaPressed: String(index === pressed),
  }, title)));
}

/* A link that makes CHANGES to the view, as that is when it is followed.  */
export function viewLink(changes, properties, ...children) {
  const link =
    element('a', { href: address.link(changes), ...properties }, ...children);
  link.onfocus = link.onpointerenter = () => {
    link.href = address.link(changes);
  };
  /* The browser would scroll to the top for a link to the default view.  */
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    address.push(changes);
  };
  return link;
}

/* Keep the text of INPUT in the view's FIELD.  FURTHER gets a new text, and
   returns what else that changes.  Escape empties the input, which not every
   browser does by itself.  */
export function searchField(input, field, further = () => ({})) {
  const search = (text) =>
    address.push({ [field]: text, ...further(text) }, text && field);
  address.watch(field, (view) => {
    input.value = view[field];
  });
  input.oninput = () => search(input.value);
  input.onkeydown = (event) => {
    if (event.key !== 'Escape' || !input.value) return;
    event.preventDefault();
    event.stopPropagation();
    search('');
  };
}

export function showTitle(title, subtitle) {
  document.title = `${title} – gp-gmon`;
  byId('title').textContent = byId('title').title = title;
  byId('subtitle').textContent = byId('subtitle').title = subtitle;
}

/* FACTS are pairs of a term and its text.  One that is false is left out.  */
export function showFacts(facts) {
  refill(byId('facts'), facts.filter(Boolean).map(([term, text]) =>
    element('div', {}, element('dt', {}, term),
      element('dd', { title: text }, text))));
}

/* A note without a heading is a remark, which stands out.  One that leads comes
   first, and its first sentence stays when the style sheet folds the rest.  */
export function showNotes(notes) {
  for (const { heading, text, leads } of notes) {
    const [first, ...rest] = leads ? text.split(/(?<=\.)(?= )/) : [text];
    byId(leads ? 'lead' : 'notes').append(
      element('p', { className: heading ? '' : 'remark' },
        Boolean(heading) && element('b', {}, `${heading}: `), first,
        element('span', {}, ...rest)));
  }
  const button = element('button', {
    className: byId('notes').querySelector('.remark') ? 'remark' : '',
    hidden: !notes.length,
    onclick: () => address.push({ notes: address.view.notes ? '' : 'all' }),
  }, formatCountOf(notes.length, 'note'));
  byId('notes').append(button);
  address.watch('notes', (view) => {
    button.ariaExpanded = document.body.classList.toggle('notes', !!view.notes);
  });
}

/* A legend in PARENT explains only what is drawn there.  */
export function showSwatches(parent) {
  for (const swatch of parent.querySelectorAll('.swatch')) {
    swatch.parentElement.hidden =
      !parent.querySelector(`.${swatch.classList[1]}:not(.swatch)`);
  }
}

/* The last part of a function's name is never cut.  Where room is short, its
   outer scopes give way, and then its class goes on a line of its own.  */
export function nameBox(tag, name) {
  const scopes = name.split('::');
  const last = scopes.pop();
  const kept = `…::${scopes.slice(-1)}::`;
  return element(tag, { className: 'name scoped' },
    scopes.length > 0 && element('span',
      { className: 'scope', style: `flex-basis:${kept.length}ch` },
      element('bdi', {}, `${scopes.join('::')}::`)),
    element('span', {}, last));
}

export const numberCell = (...children) =>
  element('td', { className: 'number' }, ...children);

/* A number, with a bar behind it that is as long as SHARE of the cell.  */
export function barCell(share, ...children) {
  const cell = element('td',
    { className: share ? 'number bar' : 'number dim' }, ...children);
  cell.style.setProperty('--share', `${100 * share || 0}%`);
  return cell;
}
