// Small helpers. Names and paths enter the page only as text nodes and properties, never as markup.

export const $ = (selector, within = document) => within.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Leave the nodes that stay where they are, which spares laying out a long list again. */
export function updateChildren(parent, nodes) {
  const kept = new Set(nodes);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

export const key = label => element('kbd', {}, label);
export const number = count => count.toLocaleString('en');
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
export const percent = share => `${Math.round(100 * share)}%`;
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/** Steps of the golden angle keep neighbouring ids far apart. */
export const colourOf = id => `hsl(${(220 + 137.5 * id) % 360} 62% ${id % 2 ? 60 : 48}%)`;

/** Return a function that begins a turn. A turn can tell whether a later one has begun. */
export function turns() {
  let last = 0;
  return () => {
    const own = ++last;
    return () => own === last;
  };
}
