// The images as points. Pointing shows one, a click opens its cluster, and a box lists those in it.

import { get } from './api.js';
import { $, colourOf, counted, number, turns } from './dom.js';
import { addView, list } from './navigation.js';
import { captionOf, imageUrl, nameOf, store } from './store.js';

const [REACH, LEAST_DRAG, LABEL_HEIGHT, LONGEST_LABEL] = [14, 5, 18, 28];
const [area, canvas, box, tip] = ['#map', '#map canvas', '#map-box', '#map-tip'].map(each =>
  $(each),
);
const beginTurn = turns();
let points = [];
let dragStart = null;

const spot = ({ x, y }) => [(x * area.clientWidth) / 100, (y * area.clientHeight) / 100];
const distance = ([x, y], [u, v]) => Math.hypot(x - u, y - v);
const median = values => values.sort((a, b) => a - b)[values.length >> 1];
const nearest = (among, to) =>
  among.reduce((a, b) => (distance(spot(b), to) < distance(spot(a), to) ? b : a));

function drawLabels(context) {
  const style = getComputedStyle(area);
  Object.assign(context, {
    font: `600 12px ${style.fontFamily}`,
    textAlign: 'center',
    lineWidth: 4,
    lineJoin: 'round',
  });
  Object.assign(context, {
    globalAlpha: 1,
    fillStyle: style.color,
    strokeStyle: style.backgroundColor,
  });
  const taken = [];
  const groups = [...Map.groupBy(points, point => point.cluster)].sort(
    (a, b) => b[1].length - a[1].length,
  );
  for (const [id, members] of groups) {
    // The median may lie between two islands, so the name goes to the member nearest to it.
    const middle = spot({
      x: median(members.map(each => each.x)),
      y: median(members.map(each => each.y)),
    });
    const [x, y] = spot(nearest(members, middle));
    const text = captionOf(id).slice(0, LONGEST_LABEL);
    const half = context.measureText(text).width / 2 + 4;
    if (
      taken.some(
        ([u, v, other]) => Math.abs(x - u) < half + other && Math.abs(y - v) < LABEL_HEIGHT,
      )
    )
      continue;
    taken.push([x, y, half]);
    context.strokeText(text, x, y - 10);
    context.fillText(text, x, y - 10);
  }
}

function draw() {
  canvas.width = area.clientWidth * devicePixelRatio;
  canvas.height = area.clientHeight * devicePixelRatio;
  const context = canvas.getContext('2d');
  context.scale(devicePixelRatio, devicePixelRatio);
  context.globalAlpha = 0.75;
  for (const point of points) {
    context.fillStyle = colourOf(point.cluster);
    context.beginPath();
    context.arc(...spot(point), points.length > 2000 ? 2.5 : 4, 0, 2 * Math.PI);
    context.fill();
  }
  drawLabels(context);
}

async function load() {
  const [isLatest, message] = [beginTurn(), $('#map-message')];
  tip.hidden = true;
  if (!points.length) message.textContent = 'Laying out the map…';
  const { row, x, y, cluster } = await get('map').finally(() => (message.textContent = ''));
  if (!isLatest()) return;
  points = row.map((each, at) => ({ row: each, x: x[at], y: y[at], cluster: cluster[at] }));
  const part = points.length < store.numImages ? `${number(points.length)} of ` : '';
  $('#map-caption').textContent =
    `${part}${counted(store.numImages, 'image')}, similar ones close together. ` +
    'Click a point to open its cluster, or drag a box to list the images in it.';
  draw();
}

function pointAt(place) {
  const point = points.length ? nearest(points, place) : null;
  return point && distance(spot(point), place) < REACH ? point : null;
}

function boxTo([x, y]) {
  const [u, v] = dragStart;
  return {
    left: Math.min(x, u),
    top: Math.min(y, v),
    width: Math.abs(x - u),
    height: Math.abs(y - v),
  };
}

function showTip(place) {
  const point = pointAt(place);
  tip.hidden = !point;
  if (!point) return;
  $('img', tip).src = imageUrl(point.row);
  $('figcaption', tip).textContent = nameOf(point.cluster);
  const [x, y] = place;
  tip.style.left = `${x > area.clientWidth / 2 ? x - tip.offsetWidth - REACH : x + REACH}px`;
  tip.style.top = `${y > area.clientHeight / 2 ? y - tip.offsetHeight - REACH : y + REACH}px`;
}

canvas.onpointerdown = event => {
  dragStart = [event.offsetX, event.offsetY];
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = ({ offsetX, offsetY }) => {
  if (!dragStart) return showTip([offsetX, offsetY]);
  [tip.hidden, box.hidden] = [true, false];
  for (const [side, value] of Object.entries(boxTo([offsetX, offsetY])))
    box.style[side] = `${value}px`;
};
canvas.onpointerup = ({ offsetX, offsetY }) => {
  if (!dragStart) return;
  const place = [offsetX, offsetY];
  const [isClick, { left, top, width, height }] = [
    distance(dragStart, place) < LEAST_DRAG,
    boxTo(place),
  ];
  [dragStart, box.hidden] = [null, true];
  if (isClick) return pointAt(place) && list({ cluster: pointAt(place).cluster });
  const isInside = ([x, y]) => x >= left && x <= left + width && y >= top && y <= top + height;
  const rows = points.filter(point => isInside(spot(point))).map(point => point.row);
  if (rows.length) list({ rows });
};
canvas.onpointerleave = () => (tip.hidden = true);

addView('map', load);
new ResizeObserver(draw).observe(area);
