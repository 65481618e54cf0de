// Small pieces that several views share: words, names, and how far a group can be relied on.

import { model } from "./data.js";
import { h } from "./dom.js";
import { percent } from "./format.js";
import { searchLink } from "./route.js";

/** @param {string} word @param {Content[]} more */
export function wordChip(word, ...more) {
  return h("a.chip", { href: searchLink(word), title: `Search for ${word}` }, h("span.name", null, word), more);
}

/** @param {string[]} words */
export function wordChips(words) {
  return (
    words.length > 0 &&
    h(
      "div.chips",
      null,
      words.map((word) => wordChip(word)),
    )
  );
}

/**
 * Tells machine-made names apart from the user's own words.
 * @param {Named} named
 */
export function nameBadge({ source, guess }) {
  return source === "machine" && h("span.badge", null, guess ? "machine-made guess" : "machine-made name");
}

/**
 * A guess ends in a question mark. It is slanted too, since the end of a long name can be cut off.
 * @param {Named} named
 */
export function nameOf({ name, guess }) {
  return h(guess ? "span.name.guess" : "span.name", { title: guess && `${name} (a guess)` }, name);
}

/** @param {Group} node */
export function isUnstable(node) {
  return node.parent !== null && node.subject && node.stability < model.leastStable;
}

/** @param {Group} node */
export function stabilityBadge(node) {
  if (!node.parent || node.stability === null) return null;
  const title = "How much of this group comes back when the pictures are grouped afresh.";
  const text = `stability ${percent(node.stability)}`;
  return h(isUnstable(node) ? "span.badge.warning" : "span.badge", { title }, text);
}

/** @param {Attribute} attribute @param {number} sign */
export function signedName(attribute, sign) {
  return sign < 0 ? `Opposite of ${attribute.name}` : attribute.name;
}
