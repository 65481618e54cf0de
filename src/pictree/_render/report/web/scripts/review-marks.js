// The user's marks: keep, remove, or relabel:LABEL. The server saves them; the offline report leaves them with the
// browser.

import { model } from "./data.js";
import { announce, h } from "./dom.js";
import { downloadTable } from "./download.js";
import { capitalised } from "./format.js";

const STORE = `pictree marks of ${location.pathname}`;
/** @type {Map<number, string>} */
let saved = new Map(); // as the model has them, by picture
/** @type {Map<number, string>} */
let offline = new Map();
let isLoaded = false;

/** A mark from an earlier visit counts only while the model's own mark is still the one that it replaced. */
function load() {
  isLoaded = true;
  saved = new Map(model.savedMarks);
  offline = new Map(saved);
  /** @type {string[][]} */
  let earlier = [];
  try {
    earlier = JSON.parse(localStorage.getItem(STORE) ?? "[]");
  } catch {} // a browser may deny storage, and the marks then last as long as the page
  /** @type {string[]} */
  const files = earlier.length ? model.files : [];
  const rows = new Map(files.map((file, row) => [file, row]));
  for (const [file, mark, replaced] of earlier) {
    const row = rows.get(file);
    if (row !== undefined && (saved.get(row) ?? "") === replaced) put(row, mark);
  }
}

/** @param {number} picture @param {string} mark */
function put(picture, mark) {
  if (mark) offline.set(picture, mark);
  else offline.delete(picture);
}

function changed() {
  return [...new Set([...saved.keys(), ...offline.keys()])].filter((one) => saved.get(one) !== offline.get(one));
}

/** From each marked picture to its mark. @returns {Map<number, string>} */
export function marks() {
  if (model.server) return model.marks;
  if (!isLoaded) load();
  return offline;
}

/** An empty mark takes one back. @param {number[]} pictures @param {string} mark */
export async function setMarks(pictures, mark) {
  if (!pictures.length) return;
  if (model.server) return model.server.edit("mark", { pictures, text: mark });
  marks();
  for (const picture of pictures) put(picture, mark);
  const entries = changed().map((one) => [model.files[one], offline.get(one) ?? "", saved.get(one) ?? ""]);
  try {
    localStorage.setItem(STORE, JSON.stringify(entries));
  } catch {}
}

/** What a mark does, and the label that it gives. @param {string} mark */
export function partsOf(mark) {
  const [action, ...label] = mark.split(":");
  return [action, label.join(":")];
}

/** The marks of the pictures that have not been dropped. */
export function standingMarks() {
  return [...marks()].filter(([picture]) => !model.dropped[picture]);
}

/** @param {number} picture */
export function isGoing(picture) {
  return marks().get(picture) === "remove" || Boolean(model.dropped[picture]);
}

/** The pictures of each group of copies, the best first. @returns {number[][]} */
export function copyGroups() {
  /** @type {import("./review-cards.js").Card[]} */
  const cards = model.review.copy;
  return cards.map(([, shots]) => shots.map(([picture]) => picture));
}

/** `pictures` without the best copy of each picture that would otherwise be left with none.
 * @param {number[]} pictures */
export function sparingLastCopies(pictures) {
  const going = new Set(pictures);
  for (const group of copyGroups())
    if (group.every((one) => going.has(one) || isGoing(one))) going.delete(group.find((one) => going.has(one)) ?? -1);
  return [...going];
}

/** Show the marks as they are now, on all buttons inside `element`. @template {HTMLElement} T @param {T} element */
export function paint(element) {
  const lost = new Set(copyGroups().flatMap((group) => (group.every(isGoing) ? group : [])));
  for (const row of [element, ...element.querySelectorAll(".marking")]) {
    if (!(row instanceof HTMLElement && row.dataset.picture)) continue;
    const picture = Number(row.dataset.picture);
    const mark = marks().get(picture) ?? "";
    row.closest("figure[data-row]")?.setAttribute("data-mark", mark);
    for (const button of row.querySelectorAll("button")) button.ariaPressed = String(button.value === mark);
    row.querySelector(".last-copy")?.toggleAttribute("hidden", !lost.has(picture));
  }
  return element;
}

/** Keep and Remove for one picture, and Relabel if that is the mark `offered`. A second press takes a mark back.
 * @param {number} picture @param {() => void} [onmarked] @param {string} [offered] */
export function markButtons(picture, onmarked, offered = "") {
  /** @param {string} value */
  const choice = (value) => {
    const [action, label] = partsOf(value);
    async function onclick() {
      const mark = marks().get(picture) === value ? "" : value;
      await setMarks([picture], mark);
      paint(document.body);
      announce(`${model.files[picture]}: ${mark || "no mark"}`);
      onmarked?.();
    }
    const pressed = String(marks().get(picture) === value);
    const title = label ? `Relabel as ${label}` : value === offered && "Suggested";
    return h("button", { type: "button", value, title, "aria-pressed": pressed, onclick }, capitalised(action));
  };
  const values = ["keep", ...(offered.startsWith("relabel") ? [offered] : []), "remove"];
  const isLost = isGoing(picture) && copyGroups().some((group) => group.includes(picture) && group.every(isGoing));
  const warning = h("span.last-copy", { hidden: !isLost }, "No copy of it is left.");
  return h("div.marking", { "data-picture": picture }, warning, values.map(choice));
}

/** In the form that `pictree audit --marks` reads. */
export function downloadMarks() {
  const takenBack = model.server ? [] : changed().filter((picture) => !offline.has(picture));
  /** @type {[number, string][]} */
  const rows = [...standingMarks()];
  for (const picture of takenBack) rows.push([picture, "none"]);
  downloadTable(
    "marks",
    ["file", "mark", "label"],
    rows.sort(([a], [b]) => a - b).map(([picture, mark]) => [model.files[picture], ...partsOf(mark)]),
  );
}
