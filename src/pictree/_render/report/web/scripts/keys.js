// Lists that take one press of Tab, and in which the arrow keys move.

import { findAll } from "./dom.js";

/** @type {Record<string, number[]>} */
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Sideways is the order of the list; up and down is the nearest item in that direction.
 * @param {HTMLElement[]} items @param {HTMLElement} from @param {number[]} direction
 */
function neighbour(items, from, [sideways, down]) {
  if (sideways) return items[items.indexOf(from) + sideways];
  const here = from.getBoundingClientRect();
  const ways = items.map((item) => {
    const { left, top } = item.getBoundingClientRect();
    return { item, along: down * (top - here.top), across: Math.abs(left - here.left) };
  });
  return ways.filter(({ along }) => along > 1).sort((a, b) => a.along + a.across - b.along - b.across)[0]?.item;
}

/**
 * Make the links in `element` one stop for the Tab key, and return it.
 * @param {HTMLElement} element
 */
export function oneTabStop(element) {
  const items = findAll(element, "a");
  /** @param {HTMLElement} stop */
  const stopAt = (stop) => {
    for (const item of items) item.tabIndex = item === stop ? 0 : -1;
  };
  stopAt(items[0]);
  element.addEventListener(
    "focusin",
    (/** @type {On<Event>} */ { target }) => items.includes(target) && stopAt(target),
  );
  element.addEventListener("keydown", (/** @type {On<KeyboardEvent>} */ event) => {
    if (!DIRECTIONS[event.key] || event.altKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    neighbour(items, event.target, DIRECTIONS[event.key])?.focus();
  });
  return element;
}
