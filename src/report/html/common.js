/* The elements that all pages use.  Text enters a page only through
   element().  */

const NOTES_SHOWN = 6;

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
  const controls = () => [...parent.querySelectorAll('a, button, summary')];
  const position = controls().indexOf(document.activeElement);
  parent.replaceChildren(...children.filter((child) => child !== false));
  const heir = controls().slice(0, position + 1)
    .filter((control) => control.offsetParent).pop();
  if (heir) heir.focus({ preventScroll: true });
}

/* Fill PARENT with buttons of which one is pressed.  */
export function choice(parent, titles, pressed, onChoose) {
  refill(parent, titles.map((title, index) => element('button', {
    onclick() {
      choice(parent, titles, index, onChoose);
      onChoose(index);
    },
    ariaPressed: String(index === pressed),
  }, title)));
}

/* Tell ONSEARCH the text of the field INPUT as it changes.  Escape empties the
   field, which not every browser does by itself.  */
export function searchField(input, onSearch) {
  input.oninput = () => onSearch(input.value);
  input.onkeydown = (event) => {
    if (event.key !== 'Escape' || !input.value) return;
    event.preventDefault();
    event.stopPropagation();
    input.value = '';
    onSearch('');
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

/* Set the names that TEXT has in backquotes as code.  */
const withNames = (text) => text.split(/`(.+?)`(?= )/).map((part, index) =>
  index % 2 ? element('code', {}, part) : part);

/* A note without a heading is a remark, which stands out.  */
export function showNotes(notes) {
  const lines = notes.map(({ heading, text, quotesNames }) => heading ?
    element('p', {}, element('b', {}, `${heading}: `),
      ...quotesNames ? withNames(text) : [text]) :
    element('p', { className: 'remark' }, text));
  const more = element('details', { hidden: lines.length <= NOTES_SHOWN },
    element('summary', {}, `${lines.length - NOTES_SHOWN} more`));
  for (const line of lines.slice(NOTES_SHOWN)) more.append(line);
  byId('notes').append(...lines.slice(0, NOTES_SHOWN), more);
}

/* Where room is short, the outer scopes of a function's name give way.  */
export function nameBox(tag, name) {
  const parts = name.split('::');
  const inner = parts.splice(-2).join('::');
  return element(tag, { className: 'name scoped' },
    parts.length > 0 &&
      element('span', { className: 'outer' }, `${parts.join('::')}::`),
    element('span', {}, inner));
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
