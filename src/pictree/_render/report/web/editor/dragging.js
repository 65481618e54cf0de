// Dragging pictures or a group onto a group, and a file from outside onto the page.

import { nodeById } from "../scripts/data.js";
import { h } from "../scripts/dom.js";
import { counted } from "../scripts/format.js";
import { mergeInto, moveGroupInto, moveTo } from "./actions.js";
import { searchByPicture } from "./finding.js";
import { picked } from "./picked.js";
import { pick } from "./picker.js";

const badge = h("div.dragged");
/** @type {{ pictures?: Picture[], node?: Group }} */
let dragged = null;
/** @type {HTMLElement} */
let lit = null;

/** @param {HTMLElement} element */
function nodeAt(element) {
  return nodeById(Number(element.closest?.("[data-node]")?.getAttribute("data-node") ?? undefined));
}

/** @param {HTMLElement} element */
function light(element) {
  lit?.classList.remove("target");
  lit = element;
  lit?.classList.add("target");
}

/** @param {On<DragEvent>} event */
function onStart({ target, dataTransfer }) {
  const [picture, node] = [Number(target.dataset?.picture), nodeAt(target)];
  if (picture >= 0) dragged = { pictures: picked.pictures.has(picture) ? [...picked.pictures] : [picture] };
  else if (node?.parent) dragged = { node };
  else return;
  badge.textContent = node ? node.name : counted(dragged.pictures.length, "picture");
  dataTransfer.setDragImage(badge, -10, -10);
}

/** @param {On<DragEvent>} event */
function onOver(event) {
  const node = dragged && nodeAt(event.target);
  const takes = node && !node.path.includes(dragged.node);
  light(takes ? event.target.closest("[data-node]") : null);
  if (takes || (!dragged && event.dataTransfer.types.includes("Files"))) event.preventDefault();
}

/** @param {Group} target @param {Group} node */
function mergeOrMove(target, node) {
  pick(`“${node.name}” and “${target.name}”`, "Enter merges them", () => [
    { name: "Merge them into one group", act: () => mergeInto(target, node) },
    { name: `Put “${node.name}” inside “${target.name}”`, act: () => moveGroupInto(target, node) },
  ]);
}

/** @param {On<DragEvent>} event */
function onDrop(event) {
  const [file, target] = [event.dataTransfer.files[0], nodeAt(event.target)];
  if (dragged ? !target : !file) return;
  event.preventDefault();
  if (!dragged) searchByPicture(file);
  else if (dragged.pictures) moveTo(target, dragged.pictures);
  else mergeOrMove(target, dragged.node);
  onEnd();
}

function onEnd() {
  dragged = null;
  light(null);
}

export function startDragging() {
  document.body.append(badge);
  document.addEventListener("dragstart", onStart);
  document.addEventListener("dragenter", onOver);
  document.addEventListener("dragover", onOver);
  document.addEventListener("drop", onDrop);
  document.addEventListener("dragend", onEnd);
}
