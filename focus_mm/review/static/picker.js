// Ask for a name: the likely ones come first, typing narrows them, and any other text is a new name.

import { get, sample } from './api.js';
import { $, clamp, counted, element } from './dom.js';
import { coverUrl, store } from './store.js';

const MOST_SHOWN = 50;
const dialog = $('#picker');
const input = $('input', dialog);
let asked = null;
let choices = [];
let active = 0;

const folded = name =>
  name
    .toLowerCase()
    .replace(/[\s_/-]+/g, ' ')
    .trim();

function findChoices() {
  const { likely, except, allowsNew, renames } = asked;
  const [typed, wanted] = [input.value.trim(), folded(input.value)];
  const rank = ({ name }) => (likely.includes(name) ? likely.indexOf(name) : likely.length);
  // A single letter keeps its case, as on the server.
  const fit = ({ name }) =>
    (wanted[1] ? folded(name) === wanted : name === typed)
      ? 0
      : folded(name).startsWith(wanted)
        ? 1
        : 2;
  const clusters = [...store.clusters.values()].filter(
    cluster => cluster.id !== except && (cluster.isKnown || !renames),
  );
  const found = [...clusters, ...(allowsNew ? store.unmatchedClasses.map(name => ({ name })) : [])]
    .filter(({ name, suggestion = '' }) => folded(`${name} ${suggestion}`).includes(wanted))
    .sort((a, b) => fit(a) - fit(b) || rank(a) - rank(b))
    .slice(0, MOST_SHOWN);
  if (allowsNew && typed && !found.some(choice => fit(choice) === 0)) {
    // Enter completes a name that has been begun, but never merges a cluster unasked.
    const completes = !renames && found.length && fit(found[0]) === 1;
    found.splice(completes ? 1 : 0, 0, { name: typed, isNew: true });
  }
  return found;
}

function describe({ id, size, suggestion, isNew }) {
  if (id === undefined) return isNew ? 'new name' : 'known class';
  const facts = [
    asked.renames && 'merge',
    suggestion && `${suggestion.split(', ')[0]}?`,
    counted(size, 'image'),
  ];
  return facts.filter(Boolean).join(' · ');
}

function paint() {
  choices = findChoices();
  active = clamp(active, 0, choices.length - 1);
  const nodes = choices.map((choice, place) =>
    element(
      'div',
      {
        role: 'option',
        id: `choice-${place}`,
        ariaSelected: place === active,
        onclick: () => finish(choice),
      },
      choice.id === undefined
        ? element('b', {}, '+')
        : element('img', { src: coverUrl(choice), alt: '', loading: 'lazy' }),
      element('span', { className: 'name' }, choice.name),
      element('span', { className: 'muted' }, describe(choice)),
    ),
  );
  const none = element(
    'p',
    { className: 'muted' },
    asked.allowsNew ? 'Type a name.' : 'No other cluster matches.',
  );
  $('#choices').replaceChildren(...(nodes.length ? nodes : [none]));
  input.setAttribute('aria-activedescendant', `choice-${active}`);
  nodes[active]?.scrollIntoView({ block: 'nearest' });
}

function finish(choice) {
  asked?.resolve(choice);
  asked = null;
  dialog.close();
}

/**
 * Return the chosen {name, id}, or nothing if the user cancels. A new name has no id.
 *
 * @param rows The images for which likely names are offered.
 * @param except The id of a cluster that is left out.
 * @param renames The name is for a whole cluster, so that one in use means a merge.
 */
export function pickName(
  title,
  { rows = [], except, allowsNew = true, renames = false, text = '' },
) {
  return new Promise(resolve => {
    const own = { resolve, except, allowsNew, renames, likely: [] };
    [asked, active, input.value] = [own, 0, text];
    $('#picker-title').textContent = title;
    // At once, so that no letter of the name is taken for a command.
    dialog.showModal();
    input.select();
    paint();
    if (!rows.length) return;
    get('likely', { rows: sample(rows), novel: true }).then(
      offers => {
        own.likely = offers.map(offer => offer.name);
        if (asked === own && active === 0) paint();
      },
      () => {},
    );
  });
}

input.oninput = () => {
  active = 0;
  paint();
};
input.onkeydown = event => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing || !(step || event.key === 'Enter')) return;
  event.preventDefault();
  if (step) {
    active += step;
    paint();
  } else if (choices[active]) {
    finish(choices[active]);
  }
};
dialog.onclose = () => dialog.open || finish();
