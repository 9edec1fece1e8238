// The verdict, and how much of the work is done.

import { $, counted, element, number, percent } from './dom.js';
import { onChange, store } from './store.js';

function bar(id, done, total, text) {
  Object.assign($(`#${id}`), { max: total, value: done });
  $(`#${id}-text`).textContent = `${number(done)} of ${text}`;
}

onChange(() => {
  const { verdict, numImages, numSkipped } = store;
  const clusters = [...store.clusters.values()];
  document.title = `${store.folder} · focus-mm review`;
  $('#folder').textContent = store.folder;
  Object.assign($('#grade'), { textContent: verdict.grade, className: verdict.grade });
  $('#accuracy').textContent = `about ${percent(verdict.accuracy)} right`;
  const skipped = numSkipped
    ? [`${counted(numSkipped, 'file')} could not be used: see skipped.csv.`]
    : [];
  $('#reasons').replaceChildren(
    ...[...verdict.reasons, ...skipped].map(text => element('li', {}, text)),
  );

  const named = clusters.filter(cluster => cluster.isKnown).length;
  const checked = clusters.reduce((sum, cluster) => sum + cluster.checked, 0);
  bar('named', named, clusters.length, `${counted(clusters.length, 'cluster')} named`);
  bar('checked', checked, numImages, `${counted(numImages, 'image')} checked`);
  $('[data-command=undo]').title = store.lastChange ? `Undo ${store.lastChange}` : '';
});
