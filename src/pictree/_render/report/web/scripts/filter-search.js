// The search box as a filter, and the groups that go by the words searched for.

import { model } from "./data.js";
import { h } from "./dom.js";
import { number } from "./format.js";
import { nameOf } from "./labels.js";
import { addFilter, addSection } from "./registry.js";
import { freshLink, route } from "./route.js";
import { findNodes, findPictures } from "./search.js";

const NEEDS_SERVER =
  "This file cannot search for those words by itself. Run pictree serve, or pictree search, to search for any text.";

/**
 * The server is asked for what the page cannot tell by itself, and while it is still looking at the pictures.
 * @param {string} query
 */
function read(query) {
  const text = `“${query.trim()}”`;
  const { found, needsServe } = findPictures(query);
  if (model.server && (needsServe || model.search.note))
    return [{ text, without: "", ...model.server.search(query.trim()) }];
  /** @param {Picture} picture */
  const strength = (picture) => found[picture];
  const hint = () => `The best matches come first. ${model.search.note ?? ""}`;
  return [{ text, without: "", keeps: strength, strength, hint, unanswered: needsServe && NEEDS_SERVER }];
}

function namedGroups() {
  const nodes = findNodes(route.q).sort((a, b) => b.size - a.size);
  /** @param {Group} node */
  const chip = (node) =>
    h("a.chip", { href: freshLink("node", node.id) }, nameOf(node), h("span.count", null, number(node.size)));
  return (
    nodes.length > 0 &&
    h("div.chips.named", null, h("span.hint", null, "Groups of that name"), nodes.slice(0, 8).map(chip))
  );
}

addFilter({ name: "q", rank: 0, read });
addSection({ name: "named groups", rank: 10, when: () => route.q !== "", draw: namedGroups });
