// The list of clusters. One opens with a click, and takes the images that are dropped on it.

import { $, clamp, colourOf, element, number, updateChildren } from './dom.js';
import { list, view } from './navigation.js';
import { coverUrl, onChange, store } from './store.js';

const ORDERS = {
  id: (a, b) => a.id - b.id,
  name: (a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }),
  size: (a, b) => b.size - a.size,
  unchecked: (a, b) => b.size - b.checked - (a.size - a.checked),
};
const entries = new Map();
let shown = [];

const openId = () => (view.mode === 'images' ? view.listing.cluster : undefined);

function createEntry(cluster) {
  const cover = element('img', { loading: 'lazy', alt: '', src: coverUrl(cluster) });
  cover.style.borderColor = colourOf(cluster.id);
  const entry = element(
    'button',
    // The keys J and K go through them, so that Tab need not.
    { className: 'cluster', tabIndex: -1, onclick: () => list({ cluster: cluster.id }) },
    cover,
    element('span', { className: `name ${cluster.isKnown ? '' : 'novel'}` }, cluster.name),
    element('span', { className: 'hint' }, cluster.suggestion && `${cluster.suggestion}?`),
    element('span', { className: 'size' }, number(cluster.size)),
    element('progress', { max: cluster.size, value: cluster.checked, ariaLabel: 'Checked' }),
  );
  entry.dataset.cluster = cluster.id;
  return entry;
}

function paint() {
  const wanted = $('#cluster-filter').value.trim().toLowerCase();
  shown = [...store.clusters.values()]
    .filter(({ name, suggestion }) => `${name} ${suggestion}`.toLowerCase().includes(wanted))
    .sort(ORDERS[$('#cluster-order').value]);
  const nodes = shown.map(cluster => {
    const content = JSON.stringify([store.imagesKey, cluster]);
    if (entries.get(cluster.id)?.content !== content) {
      entries.set(cluster.id, { content, node: createEntry(cluster) });
    }
    return entries.get(cluster.id).node;
  });
  const none = element('p', { className: 'muted' }, 'No cluster has this name.');
  updateChildren($('#clusters'), nodes.length ? nodes : [none]);
  markOpen();
}

function markOpen() {
  for (const [id, { node }] of entries) node.ariaCurrent = id === openId() ? 'true' : null;
  const showsAll = view.mode === 'images' && Object.keys(view.listing).length === 0;
  $('#all-images').ariaCurrent = showsAll ? 'true' : null;
}

export function stepThroughClusters(step) {
  const place = shown.findIndex(cluster => cluster.id === openId());
  const next = shown[clamp(place + step, 0, shown.length - 1)];
  if (next && next.id !== openId()) list({ cluster: next.id });
}

export function onDrop(handle) {
  const entryOf = event => event.target.closest?.('[data-cluster]');
  $('#clusters').ondragover = event => {
    if (!event.dataTransfer.types.includes('application/x-images')) return;
    event.preventDefault();
    entryOf(event)?.classList.add('target');
  };
  $('#clusters').ondragleave = event => entryOf(event)?.classList.remove('target');
  $('#clusters').ondrop = event => {
    event.preventDefault();
    entryOf(event)?.classList.remove('target');
    if (entryOf(event)) handle(store.clusters.get(Number(entryOf(event).dataset.cluster)));
  };
}

onChange(paint);
$('#cluster-filter').oninput = $('#cluster-order').onchange = paint;
$('#cluster-filter').onkeydown = event => {
  if (event.key !== 'Enter' || !shown.length) return;
  event.preventDefault();
  const [{ id }] = shown;
  event.target.value = '';
  paint();
  list({ cluster: id });
};
addEventListener('navigated', () => {
  markOpen();
  entries.get(openId())?.node.scrollIntoView({ block: 'nearest' });
});
