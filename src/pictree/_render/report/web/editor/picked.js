// The pictures that the user has selected, by mouse, touch or keys.

import { model } from "../scripts/data.js";
import { announce, findAll } from "../scripts/dom.js";
import { counted } from "../scripts/format.js";
import { browsing } from "../scripts/thumbnails.js";

const CORNER = 34; // pixels of a picture's top left corner, where its circle is
const main = document.getElementById("main");

/** It sends "change" events. */
export const picked = Object.assign(new EventTarget(), { pictures: new Set() });
/** @type {Picture} */
let anchor = null; // where a range begins

function paint() {
  main.classList.toggle("picking", picked.pictures.size > 0);
  for (const shot of findAll(main, "a.shot")) {
    const chosen = picked.pictures.has(Number(shot.dataset.picture));
    shot.classList.toggle("picked", chosen);
    shot.ariaDescription = chosen ? "selected" : null;
  }
}

/** @param {Iterable<Picture>} pictures */
export function setPicked(pictures) {
  picked.pictures = new Set([...pictures].filter((picture) => !model.dropped[picture]));
  paint();
  picked.dispatchEvent(new Event("change"));
  if (picked.pictures.size) announce(`${counted(picked.pictures.size, "picture")} selected`);
}

/** Nothing stays selected that the page no longer shows. */
function keepToPage() {
  if (!picked.pictures.size) return;
  const drawn = Array.from(findAll(main, "a.shot"), (shot) => Number(shot.dataset.picture));
  const shown = new Set([...browsing.shown, ...drawn]);
  setPicked([...picked.pictures].filter((picture) => shown.has(picture)));
}

/**
 * With `extend`, all from the last one selected up to this one, in the list that it was clicked in.
 * @param {Picture} picture @param {boolean} extend
 */
function toggle(picture, extend) {
  const ends = [browsing.pictures.indexOf(anchor), browsing.pictures.indexOf(picture)].sort((a, b) => a - b);
  anchor = picture;
  if (extend && ends[0] >= 0) return setPicked([...picked.pictures, ...browsing.pictures.slice(ends[0], ends[1] + 1)]);
  if (!picked.pictures.delete(picture)) picked.pictures.add(picture);
  setPicked(picked.pictures);
}

/** @param {On<MouseEvent>} event */
function onClick(event) {
  const shot = event.target.closest("a.shot");
  if (!shot || !event.detail) return; // Enter always opens the picture
  const { left, top } = shot.getBoundingClientRect();
  const inCorner = event.clientX - left < CORNER && event.clientY - top < CORNER;
  if (!(inCorner || picked.pictures.size || event.ctrlKey || event.metaKey || event.shiftKey)) return;
  event.preventDefault();
  toggle(Number(shot.getAttribute("data-picture")), event.shiftKey);
}

/** @param {On<KeyboardEvent>} event */
function onKey(event) {
  if (event.key !== " " || !event.target.matches("a.shot")) return;
  event.preventDefault();
  toggle(Number(event.target.dataset.picture), event.shiftKey);
}

export function startPicking() {
  main.addEventListener("click", onClick);
  main.addEventListener("keydown", onKey);
  window.addEventListener("viewdrawn", () => queueMicrotask(keepToPage));
  new MutationObserver(paint).observe(main, { childList: true, subtree: true });
}
