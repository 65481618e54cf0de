// Where a classifier goes wrong: a view of its failures, a filter for its errors, and the error of the open picture.

import { model, nodeById } from "./data.js";
import { h, heading, icon, section } from "./dom.js";
import { filterOption } from "./filters.js";
import { counted, number, percent } from "./format.js";
import { oneTabStop } from "./keys.js";
import { addFilter, addPanel, addView } from "./registry.js";
import { filterToken, freshLink, route } from "./route.js";
import { pictureLink } from "./thumbnails.js";

/**
 * A node or an attribute in which the classifier errs far more than elsewhere, as `failures.py` lays it out.
 * @typedef {object} Failure
 * @property {"node" | "attribute"} kind
 * @property {number} id
 * @property {string} name
 * @property {number} sign
 * @property {number} pictures
 * @property {number} errors
 * @property {number} elsewhere
 * @property {Picture[]} examples
 */

/** @returns {{ evaluated: number, failures: Failure[], mistakes: string[], mistake: Int32Array }} */
const evaluation = () => /** @type {any} */ (model);
const when = () => evaluation().evaluated > 0;

/** Such as "cat taken for dog", or undefined. @param {Picture} picture */
const mistakeOf = (picture) => evaluation().mistakes[evaluation().mistake[picture]];

/** @param {Picture} picture */
const isWrong = (picture) => mistakeOf(picture) !== undefined;

/** @param {string} href @param {number} count */
function showAll(href, count) {
  return h("a.filter", { href }, icon("filter"), `Show all ${number(count)}`);
}

/** @param {Failure} failure */
function addressOf({ kind, id, sign }) {
  if (kind === "node") return nodeById(id) && freshLink("node", id, { wrong: 1 });
  return freshLink("node", 0, { wrong: 1, with: filterToken(model.attributes[id], sign) });
}

/** @param {Failure} failure */
function card(failure) {
  const { kind, name, pictures, errors, elsewhere } = failure;
  const examples = failure.examples.filter((picture) => !model.dropped[picture]);
  const figures = `${percent(errors / pictures)} wrong, against ${percent(elsewhere)} elsewhere`;
  const facts = `${kind === "node" ? "A group" : "An attribute"} with ${counted(pictures, "prediction")}: ${figures}.`;
  const href = addressOf(failure);
  const lead = examples.length > 0 && `Most often ${mistakeOf(examples[0])}`;
  const links = examples.map((picture) => pictureLink(picture, examples));
  return h(
    "article.card.attribute.failure",
    null,
    h("header", null, h("div", null, h("h2", null, name), h("p.hint", null, facts))),
    h("div.side", null, h("span.hint", null, lead), href && showAll(href, errors)),
    oneTabStop(h("div.strip", null, links)),
  );
}

function draw() {
  const { evaluated, failures } = evaluation();
  const errors = Array.from(model.order).filter(isWrong).length;
  const overall = `${number(errors)} of ${counted(evaluated, "prediction")} are wrong (${percent(errors / evaluated)}).`;
  const verdict = failures.length
    ? "These groups and attributes have far more than their share, the worst first."
    : "No group or attribute has far more than its share.";
  const all = errors > 0 && h("a.chip", { href: freshLink("node", 0, { wrong: 1 }) }, "See every wrong picture");
  const cards = h("div.cards", null, failures.map(card));
  return { title: "Errors", content: [heading("Errors", `${overall} ${verdict}`), cards, h("p.chips", null, all)] };
}

/** @param {Picture} picture */
function panel(picture) {
  return isWrong(picture) && section("Predicted wrongly", mistakeOf(picture));
}

const TEXT = "Predicted wrongly";
addFilter({
  name: "wrong",
  rank: 15,
  when,
  read: () => [{ text: TEXT, without: "", keeps: isWrong }],
  options: (pictures) => !route.wrong && [filterOption(TEXT, { wrong: 1 }, pictures.filter(isWrong))],
});
addPanel({ name: "wrong", rank: 12, when, draw: panel });
addView({ name: "errors", rank: 45, label: "Errors", when, draw });
