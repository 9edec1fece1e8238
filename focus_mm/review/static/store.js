// The result as this tab last saw it, and the one way to change it.

import { get, post } from './api.js';
import { $ } from './dom.js';
import { complain, say, showNotices, showWorking } from './messages.js';

const POLL_MILLISECONDS = 2000;
const WORKING = { sort: 'Sorting again…', export: 'Exporting…', split: 'Splitting…' };
const listeners = [];

/** What the server's describe_state sends, with the clusters in a Map by id. */
export const store = { revision: -1, clusters: new Map() };

/** The listener is told the action, or nothing if the change came from elsewhere. */
export const onChange = listener => listeners.push(listener);
export const isBusy = () => 'busy' in document.body.dataset;
export const imageUrl = (row, size = 'small') => `images/${store.imagesKey}/${size}/${row}`;
export const coverUrl = ({ id, size }) => `images/${store.imagesKey}/cover/${id}?size=${size}`;
export const nameOf = id => store.clusters.get(id)?.name ?? '';

/** An unnamed cluster is easier to recognise by its first suggestion. */
export function captionOf(id) {
  const [word] = store.clusters.get(id)?.suggestion.split(', ') ?? [];
  return word ? `${word}?` : nameOf(id);
}

async function take(state, action) {
  if (!state || state.revision <= store.revision) return;
  const columns = Object.entries(state.clusters);
  const clusters = state.clusters.id.map((id, place) => [
    id,
    Object.fromEntries(columns.map(([name, column]) => [name, column[place]])),
  ]);
  Object.assign(store, state, { clusters: new Map(clusters) });
  await Promise.all(listeners.map(listener => listener(action)));
}

async function refresh() {
  try {
    const { state, notices, exportFolder } = await get('state', { revision: store.revision });
    store.exportFolder = exportFolder;
    showNotices(notices);
    await take(state);
  } catch (error) {
    showNotices([error.message]);
  }
}

/** Load the result, and from then on follow what other tabs and commands do to it. */
export async function follow() {
  await refresh();
  delete document.body.dataset.busy;
  // Not behind an open picker, whose choice must be checked against what the user saw.
  const poll = () => document.hidden || isBusy() || $('#picker').open || refresh();
  setInterval(poll, POLL_MILLISECONDS);
  document.addEventListener('visibilitychange', poll);
}

/** Save a change, wait until the page shows it, and tell whether that worked. */
export async function change(action, content = {}, onError = complain) {
  if (isBusy()) return false;
  document.body.dataset.busy = '';
  const slow = setTimeout(() => showWorking(WORKING[action] ?? 'Saving…'), 300);
  try {
    const { message, state } = await post(action, { revision: store.revision, ...content });
    say(message);
    await take(state, action);
    return true;
  } catch (error) {
    onError(error);
    await refresh();
    return false;
  } finally {
    clearTimeout(slow);
    showWorking(null);
    delete document.body.dataset.busy;
  }
}
