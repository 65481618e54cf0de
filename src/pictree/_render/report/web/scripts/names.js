// Whose a name is, and why it was chosen.

import { h } from "./dom.js";
import { percent } from "./format.js";
import { addSection } from "./registry.js";
import { route } from "./route.js";

const WHOSE = { user: "Named by you", words: "Named from your words", machine: "Named by the network" };
/** @type {Record<string, string>} */
const FROM = { words: "your words", machine: "the network" };

/** @param {Named["candidates"][0]} candidate */
function row({ text, source, share, score }) {
  const cells = [FROM[source], percent(share), score.toFixed(2)];
  return h(
    "tr",
    null,
    h("th", { scope: "row" }, text),
    cells.map((cell) => h("td", null, cell)),
  );
}

/**
 * For a node or an attribute.
 * @param {Named} named
 */
export function whyNamed({ source, guess, candidates }) {
  if (!source) return null;
  const whose = WHOSE[source] + (guess ? ", as a guess" : "");
  if (!candidates.length) return h("p.hint.why", null, whose);
  const titles = ["Candidate", "From", "Fits", "Score"].map((title) => h("th", { scope: "col" }, title));
  const method =
    "A name is the term, or the list of up to three, that is true of most of these pictures and of few others. " +
    "Your own words come first.";
  return h(
    "details.why",
    null,
    h("summary", null, `${whose}: see the runners-up`),
    h("table", null, h("thead", null, h("tr", null, titles)), h("tbody", null, candidates.map(row))),
    h("p.hint", null, method),
  );
}

addSection({ name: "why named", rank: 5, when: () => route.q === "", draw: (node) => node.parent && whyNamed(node) });
