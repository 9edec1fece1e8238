// The images of a listing. Only those on the screen exist as elements, however many there are.

import { get } from './api.js';
import { $, element, percent } from './dom.js';
import { complain } from './messages.js';
import { Selection } from './selection.js';
import { captionOf, imageUrl, nameOf, store } from './store.js';

const [GAP, CAPTION_HEIGHT, SPARE_LINES, DETAILS_AT_ONCE] = [8, 24, 2, 500];
const grid = $('#grid');
const sheet = grid.firstElementChild;
const tiles = new Map();
let showsNames = false;

export const selection = new Selection();

export function layout() {
  const columns = Math.max(1, Math.floor(sheet.clientWidth / (Number($('#zoom').value) + GAP)));
  const width = (sheet.clientWidth + GAP) / columns;
  const height = width + CAPTION_HEIGHT;
  return { columns, width, height, lines: Math.max(1, Math.floor(grid.clientHeight / height)) };
}

function createTile(row) {
  const image = element('img', { src: imageUrl(row), alt: '', draggable: false });
  const caption = element('div', {}, element('span', { className: 'name' }), element('span'));
  const tile = element(
    'div',
    { className: 'tile', id: `row-${row}`, draggable: true },
    image,
    caption,
  );
  tile.role = 'option';
  image.onerror = () => tile.classList.add('missing');
  return sheet.appendChild(tile);
}

function removeTile(row) {
  // Without its address, an image that has not arrived yet is no longer asked for.
  $('img', tiles.get(row)).removeAttribute('src');
  tiles.get(row).remove();
  tiles.delete(row);
}

async function describeTiles() {
  const { revision } = store;
  const rows = [...tiles.keys()].filter(row => tiles.get(row).revision !== revision);
  const asked = rows.slice(0, DETAILS_AT_ONCE);
  if (!asked.length) return;
  for (const row of asked) tiles.get(row).revision = revision;
  for (const { row, path, cluster, confidence, checked } of await get('details', { rows: asked })) {
    const tile = tiles.get(row);
    if (tile?.revision !== revision) continue;
    const [name, chance] = tile.lastChild.children;
    name.textContent = showsNames ? captionOf(cluster) : path.split('/').pop();
    chance.textContent = checked ? '✓' : percent(confidence);
    chance.className = checked ? 'checked' : confidence < 0.5 ? 'doubtful' : '';
    tile.title = tile.ariaLabel = `${path}\n${nameOf(cluster)}`;
  }
  await describeTiles();
}

export function paint() {
  if (!grid.clientHeight) return;
  const { rows, cursor, chosen } = selection;
  const { columns, width, height, lines } = layout();
  sheet.style.height = `${Math.ceil(rows.length / columns) * height}px`;
  const top = Math.floor(grid.scrollTop / height);
  const first = Math.max(0, top - SPARE_LINES) * columns;
  const visible = rows.slice(first, (top + lines + 1 + SPARE_LINES) * columns);
  const kept = new Set(visible);
  for (const row of tiles.keys()) if (!kept.has(row)) removeTile(row);
  visible.forEach((row, offset) => {
    if (!tiles.has(row)) tiles.set(row, createTile(row));
    const [tile, place] = [tiles.get(row), first + offset];
    Object.assign(tile, { place, ariaSelected: chosen.has(row), ariaPosInSet: place + 1 });
    tile.ariaSetSize = rows.length;
    tile.classList.toggle('cursor', place === cursor);
    Object.assign(tile.style, {
      left: `${(place % columns) * width}px`,
      top: `${Math.floor(place / columns) * height}px`,
      width: `${width - GAP}px`,
      height: `${height - GAP}px`,
    });
  });
  grid.setAttribute('aria-activedescendant', `row-${rows[cursor]}`);
  grid.dispatchEvent(new Event('painted'));
  return describeTiles().catch(complain);
}

export function clearGrid(withNames) {
  showsNames = withNames;
  for (const row of tiles.keys()) removeTile(row);
  selection.replace([]);
  grid.scrollTop = 0;
  paint();
}

export function moveCursor(place, extendsRange) {
  selection.moveTo(place, extendsRange);
  const { columns, height } = layout();
  const top = Math.floor(selection.cursor / columns) * height;
  const least = top + height + 2 * GAP - grid.clientHeight;
  grid.scrollTop = Math.min(top, Math.max(grid.scrollTop, least));
  paint();
}

/** Return the first place that is wholly visible, and the one after the last. */
export function placesOnScreen() {
  const { columns, height } = layout();
  const first = Math.ceil((grid.scrollTop - sheet.offsetTop) / height);
  const end = Math.floor((grid.scrollTop + grid.clientHeight - sheet.offsetTop + GAP) / height);
  return [Math.max(0, first) * columns, Math.max(end, first + 1) * columns];
}

export function scrollTo(place) {
  const { columns, height } = layout();
  selection.moveTo(place);
  grid.scrollTop = Math.floor(selection.cursor / columns) * height;
  paint();
}

grid.onclick = event => {
  const tile = event.target.closest('.tile');
  if (!tile) return;
  selection.moveTo(tile.place, event.shiftKey);
  if (!event.shiftKey) selection.toggle();
  paint();
};
grid.ondragstart = event => {
  selection.moveTo(event.target.place);
  if (!selection.chosen.has(selection.rows[selection.cursor])) selection.toggle();
  event.dataTransfer.setData('application/x-images', '');
  paint();
};
grid.onscroll = $('#zoom').oninput = () => paint();
new ResizeObserver(() => paint()).observe(grid);
