// A node's descendants as nested tiles of typical pictures, with areas in proportion to their counts.

import { model, nodeOf, subjectsBelow } from "./data.js";
import { h, onWidth, placed } from "./dom.js";
import { counted, number } from "./format.js";
import { oneTabStop } from "./keys.js";
import { isUnstable, nameOf } from "./labels.js";
import { nodeLink, route } from "./route.js";
import { selection } from "./selection.js";
import { thumbnail } from "./thumbnails.js";
import { layOut } from "./tile-layout.js";

const CELL = 62; // the side that a picture should have
const MOST_NAMED = 80;
const TILE = 120 ** 2; // the room that a mosaic takes for each tile, at least
// By depth; a tile splits into its parts if their mean area would be at least `room`.
const LEVELS = [
  { gap: 6, rim: 3, room: 95 ** 2 },
  { gap: 3, rim: 2, room: 135 ** 2 },
  { gap: 2, rim: 2, room: Number.POSITIVE_INFINITY },
];

/** @typedef {{ node: Group, layer: HTMLElement, boxes: Map<Group, Box>, width: number, height: number, key: string }} Mosaic */
/** @type {Mosaic} */
let shown = null; // the mosaic last drawn, to zoom from

/**
 * A node's children that hold any pictures, and the pictures that go no deeper.
 * @param {Group} node
 */
function partsOf(node) {
  const { below, at } = selection();
  /** @type {Part[]} */
  const parts = node.children.map((child) => ({ ...partFor(child), pictures: below[child.row] }));
  if (parts.length) parts.push({ node, own: 1, name: "In no subgroup", pictures: at[node.row] });
  return parts.filter((part) => part.pictures.length);
}

/** @param {Group} node */
function partFor(node) {
  return { node, name: node.name, guess: node.guess };
}

/**
 * The subjects below a node. Each belongs to the child that it lies in, so that kindred subjects lie side by side.
 * @param {Group} node
 */
function subjectsOf(node) {
  const { below } = selection();
  /** @type {Part[]} */
  const parts = subjectsBelow(node).map((subject) => ({
    ...partFor(subject),
    pictures: below[subject.row],
    whole: true,
    branch: subject.path[node.path.length],
  }));
  const others = below[node.row].filter((picture) => !nodeOf(picture).itsSubject);
  parts.push({ node, own: "subject", name: "In no subject", pictures: others });
  return parts.filter((part) => part.pictures.length);
}

/**
 * Whether the subjects below a node are other than its children.
 * @param {Group} node
 */
export function hasDeeperSubjects(node) {
  return subjectsBelow(node).some((subject) => subject.parent !== node);
}

/**
 * What a node's page divides it into: its subjects, or the branches of the tree.
 * @param {Group} node
 */
export function shownParts(node) {
  return shownKind(node) === "subjects" && hasDeeperSubjects(node) ? subjectsOf(node) : partsOf(node);
}

/**
 * Without pictures a tile has only its name to show, and so many subjects would leave no room for names.
 * @param {Group} node
 */
export function usualKind(node) {
  return !model.hasThumbnails && subjectsBelow(node).length > MOST_NAMED ? "tree" : "subjects";
}

/** @param {Group} node */
export function shownKind(node) {
  return ["tree", "subjects"].includes(route.show) ? route.show : usualKind(node);
}

/** @param {Part} part */
export function partLink(part) {
  return nodeLink(part.node, { own: part.own ?? "" });
}

/** @param {Picture[]} pictures @param {Box} box */
function sheet(pictures, { width, height }) {
  let [columns, rows] = [Math.max(1, Math.round(width / CELL)), Math.max(1, Math.round(height / CELL))];
  while (columns * rows > pictures.length) {
    if (rows === 1 || (columns > 1 && width / columns < height / rows)) columns--;
    else rows--;
  }
  const style = { "grid-template": `repeat(${rows}, minmax(0, 1fr)) / repeat(${columns}, minmax(0, 1fr))` };
  return h(
    "span.sheet",
    { style },
    pictures.slice(0, columns * rows).map((picture) => thumbnail(picture)),
  );
}

/** @param {Tile} tile @param {number} depth @param {Map<Group, Box>} boxes @returns {Content} */
function draw({ part, box, label, counted: withCount }, depth, boxes) {
  const { rim, room } = LEVELS[depth];
  if (!part.own) boxes.set(part.node, box);
  const inner = {
    left: box.left + rim,
    top: box.top + label,
    width: box.width - 2 * rim,
    height: box.height - label - rim,
  };
  const parts = part.own || part.whole ? [] : partsOf(part.node);
  const roomy = parts.length > 1 && (inner.width * inner.height) / parts.length >= room;
  const inside = roomy ? layOut(parts, inner, LEVELS[depth + 1].gap) : [];
  const split = roomy && inside.every(({ fits }) => fits);
  const title = `${part.name}: ${counted(part.pictures.length, "picture")}`;
  const style = { "--hue": part.node.hue, "--label": `${label}px`, "--rim": `${rim}px` };
  const tile = h(
    `a.tile.depth-${depth}${!part.own && isUnstable(part.node) ? ".unstable" : ""}`,
    { href: partLink(part), title, "aria-label": title, style, "data-node": part.node.id },
    !split && sheet(part.pictures, inner),
    h("span.label", null, nameOf(part), withCount && h("span.count", null, number(part.pictures.length))),
  );
  return [placed(tile, box), split && inside.map((one) => draw(one, depth + 1, boxes))];
}

/**
 * The mosaic grows downwards until every name can be read.
 * @param {Part[]} parts @param {Box} box
 */
function fitted(parts, box) {
  for (let tries = 8; ; tries--) {
    const tiles = layOut(parts, box, LEVELS[0].gap);
    if (!tries || tiles.every(({ fits }) => fits)) return tiles;
    box.height = Math.round(1.12 * box.height);
  }
}

/**
 * Grow the new mosaic out of the tile that was chosen, or shrink the old one into its place in the new.
 * @param {HTMLElement} element @param {Mosaic} from @param {Mosaic} to
 */
function zoom(element, from, to) {
  const inward = from.boxes.has(to.node);
  const [outer, inner] = inward ? [from, to] : [to, from];
  const box = outer.boxes.get(inner.node);
  if (!box || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const [x, y] = [box.width / inner.width, box.height / inner.height];
  const outerFrames = [
    { transform: "none" },
    { transform: `scale(${1 / x}, ${1 / y}) translate(${-box.left}px, ${-box.top}px)` },
  ];
  const innerFrames = [
    { transform: `translate(${box.left}px, ${box.top}px) scale(${x}, ${y})`, opacity: 0 },
    { transform: "none" },
  ];
  /** @type {KeyframeAnimationOptions} */
  const timing = { duration: 380, easing: "ease-in-out", direction: inward ? "normal" : "reverse" };
  from.layer.inert = true;
  for (const tile of from.layer.children) tile.removeAttribute("data-node");
  element.classList.add("zooming");
  element.replaceChildren(outer.layer, inner.layer);
  outer.layer.animate(outerFrames, timing);
  inner.layer.animate(innerFrames, timing).onfinish = () => {
    if (from.layer.parentNode === element) from.layer.remove();
    element.classList.remove("zooming");
  };
}

/**
 * The overview ends where the window does.
 * @param {Group} node @param {Part[]} parts @param {number} width @param {number} top
 */
function heightFor(node, parts, width, top) {
  const { below } = selection();
  const share = node.parent ? 0.46 : 1;
  const foot = Number.parseFloat(getComputedStyle(document.documentElement).scrollPaddingBottom);
  const room = Math.max(440, window.innerHeight - foot - (share < 1 ? 200 : top)) * share;
  const needed = (below[node.row].length * 150 ** 2) / width; // more would only blow the thumbnails up
  return Math.round(Math.max(200, Math.min(room, needed), (parts.length * TILE) / width));
}

/** @param {Group} node @param {Part[]} parts @param {AbortSignal} signal */
export function mosaic(node, parts, signal) {
  const element = h("nav.mosaic", { "aria-label": `Mosaic of ${node.name}` });
  onWidth(element, signal, (width) => {
    const box = { left: 0, top: 0, width, height: heightFor(node, parts, width, element.offsetTop) };
    const boxes = new Map();
    const tiles = fitted(parts, box).map((tile) => draw(tile, 0, boxes));
    const layer = placed(h("div.layer", null, tiles), box);
    const before = shown;
    shown = { node, layer, boxes, width, height: box.height, key: selection().key };
    element.style.height = `${box.height}px`;
    element.replaceChildren(oneTabStop(layer));
    if (before?.key === shown.key && before.width === width) zoom(element, before, shown);
  });
  return element;
}
