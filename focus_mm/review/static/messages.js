// Tell the user what was done, what went wrong and what is under way.

import { $, element } from './dom.js';

let timer;

export function say(text, isError = false) {
  const toast = $('#toast');
  toast.textContent = text;
  toast.classList.toggle('error', isError);
  // Showing it again lifts it above any dialog.
  toast.togglePopover(false);
  toast.togglePopover(true);
  clearTimeout(timer);
  timer = setTimeout(() => toast.togglePopover(false), (isError ? 8000 : 2000) + 30 * text.length);
}

export const complain = error => say(error.message, true);

/** These stay until their cause has gone. */
export function showNotices(notices) {
  if ($('#notices').textContent !== notices.join('')) {
    $('#notices').replaceChildren(...notices.map(text => element('p', {}, text)));
  }
}

export function showWorking(text) {
  $('#working').textContent = text ?? '';
  $('#working').togglePopover(Boolean(text));
}
