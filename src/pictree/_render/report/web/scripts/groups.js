// What a node is divided into: the mosaic, and cards for the parts that are too small for it.

import { h, section, segmented } from "./dom.js";
import { counted, number } from "./format.js";
import { oneTabStop } from "./keys.js";
import { isUnstable, nameOf } from "./labels.js";
import { hasDeeperSubjects, mosaic, partLink, shownKind, shownParts, usualKind } from "./mosaic.js";
import { addSection } from "./registry.js";
import { link, route } from "./route.js";
import { selection } from "./selection.js";
import { thumbnail } from "./thumbnails.js";

const MOST_CARDS = 120;
const MOST_CHIPS = 6;

/** @param {Record<string, any>} attributes @param {Named} named @param {Picture[]} pictures @param {Content} remark */
export function groupCard(attributes, named, pictures, remark) {
  const covers = pictures.slice(0, 4).map((picture) => thumbnail(picture));
  const count = [counted(pictures.length, "picture"), remark].filter(Boolean).join(" · ");
  const text = h("span.text", null, nameOf(named), h("span.count", null, count));
  return h("a.group", { title: named.name, ...attributes }, h("span.covers", null, covers), text);
}

/** @param {Part[]} parts */
function cards(parts) {
  /** @param {Part} part */
  const card = (part) => {
    const attributes = { href: partLink(part), "data-node": part.node.id, style: { "--hue": part.node.hue } };
    return groupCard(attributes, part, part.pictures, !part.own && isUnstable(part.node) && "unstable");
  };
  const hint =
    parts.length > MOST_CARDS && `The next ${MOST_CARDS} of ${number(parts.length)}; the outline has them all.`;
  const title = parts.every(({ own, node }) => own || node.subject) ? "Smaller subjects" : "Smaller groups";
  return section(title, hint, null, oneTabStop(h("div.groups", null, parts.slice(0, MOST_CARDS).map(card))));
}

/**
 * Where the pictures that a search or a filter leaves are to be found.
 * @param {Part[]} parts
 */
function foundIn(parts) {
  /** @param {Part} part */
  const chip = (part) =>
    h(
      "a.chip",
      { href: partLink(part), "data-node": part.node.id },
      nameOf(part),
      h("span.count", null, number(part.pictures.length)),
    );
  return h("div.chips.named", null, h("span.hint", null, "Mostly in"), parts.slice(0, MOST_CHIPS).map(chip));
}

/** @param {Group} node */
function chooser(node) {
  /** @param {string} value */
  const choose = (value) => location.replace(link({ show: value === usualKind(node) ? "" : value }));
  const choices = { subjects: "Subjects", tree: "Whole tree" };
  return h("div.chooser", null, segmented("Show", choices, shownKind(node), choose));
}

/**
 * The mosaic has the largest parts, as many as can show their names.
 * @param {Group} node @param {Picture[]} _pictures @param {AbortSignal} signal
 */
function groups(node, _pictures, signal) {
  const parts = shownParts(node).sort((a, b) => b.pictures.length - a.pictures.length);
  const most = Math.min(60, Math.ceil(window.innerWidth / 24));
  if (selection().narrowed) return parts.length > 1 && foundIn(parts);
  return [
    parts.length > 0 && hasDeeperSubjects(node) && chooser(node),
    parts.length > 0 && mosaic(node, parts.slice(0, most), signal),
    parts.length > most && cards(parts.slice(most)),
  ];
}

addSection({ name: "groups", rank: 30, when: () => !route.own, draw: groups });
