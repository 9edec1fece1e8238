// One image in large, with its likely names and similar images. The questions and the viewer show it.

import { get } from './api.js';
import { addCommands, button } from './commands.js';
import { $, element, percent, turns } from './dom.js';
import { list } from './navigation.js';
import { pickName } from './picker.js';
import { captionOf, coverUrl, imageUrl, nameOf, store } from './store.js';

const NUM_SIMILAR = 12;
const beginTurn = turns();
/** The card that the keys act on: its row, its offers, and what takes the answer. */
let shown = null;

function offerButton({ name, cluster }, place) {
  const known = store.clusters.get(cluster);
  const cover = known ? element('img', { src: coverUrl(known), alt: '' }) : element('b', {}, '+');
  const hint = element(
    'span',
    { className: 'muted' },
    known?.suggestion ? ` ${captionOf(cluster)}` : '',
  );
  return button(`offer${place}`, cover, element('span', { className: 'name' }, name, hint));
}

function figure({ row, path, cluster }) {
  const image = element('img', { src: imageUrl(row), alt: path, title: path });
  return element(
    'figure',
    {},
    image,
    element('figcaption', { className: 'name' }, captionOf(cluster)),
  );
}

function picture({ row, path }) {
  const image = element('img', { className: 'picture', src: imageUrl(row, 'large'), alt: path });
  image.onerror = () =>
    image.replaceWith(element('p', { className: 'picture' }, 'This file cannot be read.'));
  return image;
}

export function hideCard(container) {
  beginTurn();
  shown = null;
  container.replaceChildren();
}

/**
 * @param withNovel Offer the unnamed clusters too.
 * @param answer Takes an action, which is name, confirm or discard, and its content.
 */
export async function showCard(container, row, withNovel, answer) {
  const isLatest = beginTurn();
  // Until the new image is shown, no key may answer for it.
  shown = null;
  const [offers, near] = await Promise.all([
    get('likely', { rows: row, novel: withNovel }),
    get('images', { like: row, limit: NUM_SIMILAR + 1 }),
  ]);
  const others = near.filter(other => other !== row).slice(0, NUM_SIMILAR);
  const [image, ...similar] = await get('details', { rows: [row, ...others] });
  if (!isLatest()) return;
  const chance = image.checked ? 'checked' : `${percent(image.confidence)} sure`;
  const side = element(
    'div',
    { className: 'answers' },
    element('p', { className: 'path' }, image.path),
    element('p', { className: 'muted' }, `Now in ${nameOf(image.cluster)} · ${chance}`),
    ...offers.map(offerButton),
    button(
      'otherName',
      element('span', { className: 'name' }, offers.length ? 'Another name…' : 'Give it a name…'),
    ),
    element(
      'div',
      { className: 'buttons' },
      button('right', 'Confirm'),
      button('junk', 'Junk'),
      button('alike', 'Similar'),
    ),
  );
  const strip = element(
    'div',
    { className: 'similar', ariaLabel: 'Similar images' },
    ...similar.map(figure),
  );
  container.replaceChildren(picture(image), side, strip);
  shown = { row, offers, answer };
}

const isShown = () => shown !== null;
const answer = (action, content = {}, card = shown) =>
  card.answer(action, { rows: [card.row], ...content });

async function otherName() {
  const card = shown;
  const choice = await pickName('This image is', { rows: [card.row] });
  if (choice) await answer('name', { name: choice.name }, card);
}

function findAlike() {
  const like = [shown.row];
  $('#viewer').close();
  return list({ like });
}

const offerCommands = Array.from({ length: 9 }, (_, place) => [
  `offer${place}`,
  {
    keys: [`${place + 1}`],
    run: () => shown?.offers[place] && answer('name', { name: shown.offers[place].name }),
  },
]);
Object.assign(offerCommands[0][1], {
  shown: ['1', '…', '9'],
  help: 'Give it one of the likely names',
});

addCommands('A question, or the large view', ['questions', 'viewer'], {
  ...Object.fromEntries(offerCommands),
  otherName: { keys: ['n', 'm'], help: 'Type another name', run: () => isShown() && otherName() },
  right: {
    keys: ['c'],
    help: 'Confirm that it is right',
    run: () => isShown() && answer('confirm'),
  },
  junk: {
    keys: ['x', 'Delete'],
    help: 'Discard as junk',
    run: () => isShown() && answer('discard'),
  },
  alike: { keys: ['f'], help: 'Find similar images', run: () => isShown() && findAlike() },
});
