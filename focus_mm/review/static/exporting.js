// The dialog that exports the result.

import { $ } from './dom.js';
import { change, store } from './store.js';

const dialog = $('#export');
const form = $('form', dialog);
const problem = $('.error', dialog);

export function askToExport() {
  form.elements.folder.value ||= store.exportFolder;
  problem.textContent = '';
  dialog.showModal();
}

form.onsubmit = async event => {
  event.preventDefault();
  problem.textContent = '';
  const content = Object.fromEntries(new FormData(form));
  if (await change('export', content, error => (problem.textContent = error.message)))
    dialog.close();
};
