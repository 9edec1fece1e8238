// The large view, which steps through the listing behind it.

import { hideCard, showCard } from './card.js';
import { addCommands } from './commands.js';
import { $, number } from './dom.js';
import { moveCursor, selection } from './grid.js';
import { change } from './store.js';

const dialog = $('#viewer');
const card = $('.card', dialog);
/** What the card shows: a row, and the listing that it was in. */
let shown = {};

async function answer(action, content) {
  const [row] = content.rows;
  const isDone = await change(action === 'name' ? 'move' : action, content);
  if (isDone && selection.rows[selection.cursor] === row) moveCursor(selection.cursor + 1);
}

function follow() {
  const { rows, cursor } = selection;
  if (!dialog.open || (shown.rows === rows && shown.cursor === cursor)) return;
  shown = { rows, cursor };
  if (!rows.length) return dialog.close();
  $('#viewer-place').textContent = `${number(cursor + 1)} of ${number(rows.length)}`;
  return showCard(card, rows[cursor], true, answer);
}

export function openViewer() {
  shown = {};
  hideCard(card);
  dialog.showModal();
  dialog.focus();
  return follow();
}

addCommands('The large view', ['viewer'], {
  viewPrevious: {
    keys: ['ArrowLeft'],
    help: 'Previous image',
    repeats: true,
    run: () => moveCursor(selection.cursor - 1),
  },
  viewNext: {
    keys: ['ArrowRight'],
    help: 'Next image',
    repeats: true,
    run: () => moveCursor(selection.cursor + 1),
  },
  closeViewer: { keys: ['Escape', 'Enter'], help: 'Close', run: () => dialog.close() },
});

$('#grid').addEventListener('painted', follow);
