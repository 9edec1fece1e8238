// The rows of a listing, with a cursor and a selection.

import { clamp } from './dom.js';

export class Selection {
  rows = [];
  cursor = 0;
  chosen = new Set();
  /** Where a range begins, and what was chosen before it. */
  #start = null;

  /** The chosen rows, or else the one under the cursor. */
  get targets() {
    return this.chosen.size ? [...this.chosen] : this.rows.slice(this.cursor, this.cursor + 1);
  }

  /** Take other rows. The cursor stays on its image, or goes on to the next that is left. */
  replace(rows) {
    const places = new Map(rows.map((row, place) => [row, place]));
    const next = this.rows.find((row, place) => place >= this.cursor && places.has(row));
    this.cursor = places.get(next) ?? (this.rows.length ? Math.max(0, rows.length - 1) : 0);
    this.rows = rows;
    this.chosen = new Set([...this.chosen].filter(row => places.has(row)));
    this.#start = null;
  }

  moveTo(place, extendsRange = false) {
    this.#start = extendsRange ? (this.#start ?? [this.cursor, [...this.chosen]]) : null;
    this.cursor = clamp(place, 0, this.rows.length - 1);
    if (!extendsRange) return;
    const [from, before] = this.#start;
    const range = this.rows.slice(Math.min(from, this.cursor), Math.max(from, this.cursor) + 1);
    this.chosen = new Set(before.concat(range));
  }

  toggle() {
    const row = this.rows[this.cursor];
    if (row !== undefined && !this.chosen.delete(row)) this.chosen.add(row);
    this.#start = null;
  }

  choose(rows) {
    this.chosen = new Set(rows);
    this.#start = null;
  }
}
