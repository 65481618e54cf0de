// The panel beside an open picture: where it is, its words, attributes and neighbours.

import { model, nodeOf, ownWords, similarTo, suggestedWords } from "./data.js";
import { h, icon, section } from "./dom.js";
import { percent } from "./format.js";
import { oneTabStop } from "./keys.js";
import { nameOf, wordChip, wordChips } from "./labels.js";
import { addPanel } from "./registry.js";
import { markButtons } from "./review-marks.js";
import { freshLink } from "./route.js";
import { keywordsOf } from "./search.js";
import { pictureLink } from "./thumbnails.js";

const SURE_KEYWORD = 0.75; // the probability from which it is shown

/** @param {Picture} picture */
function place(picture) {
  const certainty = h(
    "span.badge",
    { title: "The probability that it ends in this group" },
    `probability ${percent(model.probability[picture] / 1000)}`,
  );
  const { path, itsSubject } = nodeOf(picture);
  const chance = percent(model.subjectProbability[picture] / 1000);
  const subject =
    itsSubject?.parent && h("p.hint", null, "Its subject is ", nameOf(itsSubject), `, with probability ${chance}.`);
  const steps = path.map((node, level) => [
    level > 0 && icon("right"),
    h("a", { href: freshLink("node", node.id), class: node.subject && "subject" }, nameOf(node)),
  ]);
  const warning = model.outlier[picture] > 0 && h("p.note", null, "An outlier: it fits no group well.");
  return section(
    "Where it is",
    null,
    certainty,
    h("nav.crumbs", { "aria-label": "Its groups" }, steps),
    subject,
    warning,
  );
}

/** @param {Picture} picture */
function words(picture) {
  const own = ownWords(picture);
  /** @param {string} word @param {number} probability */
  const chip = (word, probability) => wordChip(word, h("span.count", null, percent(probability)));
  const suggested = suggestedWords(picture).map(([word, probability]) => chip(word, probability));
  const shown = keywordsOf(picture)
    .filter(({ probability }) => probability >= SURE_KEYWORD)
    .map(({ word, probability }) => chip(word, probability));
  return [
    shown.length > 0 && section("What it shows", "Machine-made keywords.", null, h("div.chips.keywords", null, shown)),
    own.length > 0 && section("Its words", null, null, wordChips(own)),
    suggested.length > 0 && section("Suggested tags", null, null, h("div.chips.suggested", null, suggested)),
  ];
}

/** @param {Picture} picture */
function neighbours(picture) {
  const similar = similarTo(picture);
  const links = similar.map((other) => pictureLink(other, [picture, ...similar]));
  return similar.length > 0 && section("Similar pictures", null, null, oneTabStop(h("div.strip.similar", null, links)));
}

addPanel({ name: "place", rank: 0, when: () => model.hasTree, draw: place });
addPanel({ name: "mark", rank: 25, draw: (picture) => section("Your mark", null, markButtons(picture)) });
addPanel({ name: "words", rank: 5, draw: words });
addPanel({ name: "similar", rank: 90, draw: neighbours });
