// The collapsible outline beside the mosaic, with the keys of a tree view.

import { model, subjectsBelow } from "./data.js";
import { h, icon, refill } from "./dom.js";
import { number } from "./format.js";
import { isUnstable, nameOf } from "./labels.js";
import { nodeLink } from "./route.js";
import { currentNode, selection } from "./selection.js";
import { thumbnail } from "./thumbnails.js";

const ROWS_AT_FIRST = 60;
const opened = new Set();
const tree = h("div.outline", { role: "tree", "aria-label": "Groups", onkeydown: onKey });
const unfold = h(
  "button.unfold",
  { type: "button", onclick: () => setUnfolded(unfold.ariaExpanded !== "true") },
  icon("outline"),
  "Outline",
  icon("down"),
);
let rows = new Map();

/**
 * On a narrow screen the outline shows only while unfolded.
 * @param {boolean} unfolded
 */
function setUnfolded(unfolded) {
  unfold.ariaExpanded = String(unfolded);
}

/** @param {Group} node */
function visibleChildren(node) {
  const { below } = selection();
  return node.children.filter((child) => below[child.row].length || !child.size || currentNode().path.includes(child));
}

/** @param {Group} node */
function toggle(node) {
  if (!opened.delete(node)) opened.add(node);
  draw(node);
}

/** @param {Group} node @param {number} position @param {Group[]} siblings */
function row(node, position, siblings) {
  const pictures = selection().below[node.row];
  const branches = visibleChildren(node).length > 0;
  /** @param {On<MouseEvent>} event */
  const onclick = (event) => {
    event.preventDefault();
    toggle(node);
  };
  const attributes = {
    href: nodeLink(node),
    role: "treeitem",
    title: node.name,
    tabindex: -1,
    "data-node": node.id,
    "aria-level": node.path.length,
    "aria-posinset": position + 1,
    "aria-setsize": siblings.length,
    "aria-expanded": branches && String(opened.has(node)),
    "aria-selected": String(node === currentNode()),
    style: { "--depth": Math.min(8, Math.max(0, node.path.length - 2)), "--hue": node.hue },
  };
  return h(
    node.subject ? "a.row.subject" : "a.row",
    attributes,
    node.parent && (branches ? h("span.twist", { onclick }, icon("right")) : h("span.twist")),
    node.parent && h("span.cover", null, pictures.length > 0 && thumbnail(pictures[0])),
    nameOf(node),
    isUnstable(node) &&
      h("span.dot", { role: "img", "aria-label": "unstable", title: "Another fit may well not find this group" }),
    h("span.count", null, number(pictures.length)),
  );
}

/** @param {Group} focused */
function draw(focused) {
  rows = new Map();
  /** @param {Group} node @param {number} position @param {Group[]} siblings */
  const add = (node, position, siblings) => {
    rows.set(node, row(node, position, siblings));
    if (opened.has(node) || !node.parent) visibleChildren(node).forEach(add);
  };
  [model.nodes[0]].forEach(add);
  refill(tree, [...rows.values()]);
  const stop = rows.get(focused ?? currentNode());
  stop.tabIndex = 0;
  if (focused) stop.focus();
}

/** @param {On<KeyboardEvent>} event */
function onKey(event) {
  const nodes = [...rows.keys()];
  const index = [...rows.values()].indexOf(event.target);
  const node = nodes[index];
  const branches = node.parent && visibleChildren(node).length > 0;
  /** @param {Group} target */
  const focus = (target) => {
    if (!target) return;
    event.target.tabIndex = -1;
    rows.get(target).tabIndex = 0;
    rows.get(target).focus();
  };
  const action = {
    ArrowDown: () => focus(nodes[index + 1]),
    ArrowUp: () => focus(nodes[index - 1]),
    Home: () => focus(nodes[0]),
    End: () => focus(nodes.at(-1)),
    ArrowRight: () => (branches && !opened.has(node) ? toggle(node) : focus(visibleChildren(node)[0])),
    ArrowLeft: () => (branches && opened.has(node) ? toggle(node) : focus(node.parent)),
  }[event.key];
  if (!action || event.altKey || event.metaKey) return;
  event.preventDefault();
  action();
}

/** The outline starts open down to the subjects, or for two levels in a model without any, unless that is too long. */
function openAtFirst() {
  const [root] = model.nodes;
  const nodes = subjectsBelow(root).length ? model.nodes.filter((node) => !node.itsSubject) : [root, ...root.children];
  return nodes.reduce((sum, node) => sum + node.children.length, 0) <= ROWS_AT_FIRST ? nodes : [];
}

/**
 * Show the outline in `side`, opened down to the current node.
 * @param {HTMLElement} side
 */
export function showOutline(side) {
  const hadFocus = tree.contains(document.activeElement);
  if (tree.parentNode !== side) {
    side.append(unfold, tree);
    for (const node of openAtFirst()) opened.add(node);
  }
  setUnfolded(false);
  for (const node of currentNode().path) opened.add(node);
  draw(hadFocus ? currentNode() : null);
  const { offsetTop } = rows.get(currentNode());
  if (offsetTop < side.scrollTop || offsetTop > side.scrollTop + side.clientHeight - 40) {
    side.scrollTop = offsetTop - side.clientHeight / 3;
  }
}
