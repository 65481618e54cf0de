// A grid of any number of pictures. Only the rows near the window exist.

import { hasGivenLabel, labelOf, model } from "./data.js";
import { h, onWidth } from "./dom.js";
import { number, percent } from "./format.js";
import { describe, pictureLink, thumbnail } from "./thumbnails.js";

const GAP = 6;
const SPARE_ROWS = 3;
const MOST = 200_000; // more would make the page taller than browsers allow

/** @param {Picture} picture */
function caption(picture) {
  const label = labelOf(picture);
  if (!label || hasGivenLabel(picture)) return label && h("span.tag.given", null, label);
  return h("span.tag", null, `${label} ${percent(model.labelProbability[picture] / 1000)}`);
}

/** @param {Picture[]} all @param {AbortSignal} signal */
export function pictureGrid(all, signal, wanted = 124) {
  const pictures = all.length > MOST ? all.slice(0, MOST) : all;
  const element = h("div.grid");
  const cells = new Map();
  let columns = 1;
  let step = 0;

  /** @param {number} index */
  function cell(index) {
    const picture = pictures[index];
    const flag = model.outlier[picture] > 0 && h("span.flag", null, "outlier");
    const made = pictureLink(picture, all, thumbnail(picture, describe(picture)), flag, caption(picture));
    made.dataset.index = String(index);
    made.tabIndex = -1;
    place(made, index);
    return made;
  }

  /** @param {HTMLElement} made @param {number} index */
  function place(made, index) {
    made.style.left = `${(index % columns) * step}px`;
    made.style.top = `${Math.floor(index / columns) * step}px`;
  }

  function update() {
    if (!step) return;
    const { top } = element.getBoundingClientRect();
    const first = Math.max(0, Math.floor(-top / step) - SPARE_ROWS) * columns;
    const rows = Math.max(1, Math.ceil((window.innerHeight - top) / step)) + SPARE_ROWS;
    const end = Math.min(pictures.length, rows * columns);
    for (const [index, made] of cells) {
      if ((index >= first && index < end) || made === document.activeElement) continue;
      made.remove();
      cells.delete(index);
    }
    let next = element.firstElementChild; // cells stay in order, for the Tab key and screen readers
    for (let index = first; index < end; index++) {
      while (next && Number(next.getAttribute("data-index")) <= index) next = next.nextElementSibling;
      if (!cells.has(index)) cells.set(index, element.insertBefore(cell(index), next));
    }
    if (!element.contains(document.activeElement)) stopAt(element.firstElementChild);
  }

  /**
   * The whole grid takes one press of Tab.
   * @param {EventTarget} stop
   */
  function stopAt(stop) {
    for (const made of cells.values()) made.tabIndex = made === stop ? 0 : -1;
  }

  element.addEventListener("focusin", ({ target }) => stopAt(target));
  element.addEventListener("keydown", (/** @type {On<KeyboardEvent>} */ event) => {
    const from = Number(event.target.dataset.index);
    const moves = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns };
    const to = from + { ...moves, Home: -from, End: pictures.length - 1 - from }[event.key];
    if (event.altKey || event.metaKey || !(to >= 0 && to < pictures.length)) return;
    event.preventDefault();
    if (!cells.has(to)) {
      window.scrollBy(
        0,
        element.getBoundingClientRect().top + Math.floor(to / columns) * step - window.innerHeight / 2,
      );
      update();
    }
    cells.get(to).focus();
  });

  onWidth(element, signal, (width) => {
    columns = Math.max(3, Math.round(width / wanted));
    step = (width + GAP) / columns;
    element.style.setProperty("--side", `${step - GAP}px`);
    element.style.height = `${Math.ceil(pictures.length / columns) * step}px`;
    for (const [index, made] of cells) place(made, index);
    update();
  });
  window.addEventListener("scroll", update, { signal, passive: true });
  window.addEventListener("resize", update, { signal });
  if (pictures === all) return element;
  const note = `These are the first ${number(MOST)} of ${number(all.length)}. A group or a search shows the others.`;
  return h("div", null, h("p.note", null, note), element);
}
