// The gallery of attributes, and the labels that go with one.

import { model, nodeById, sizeOf, strongest } from "./data.js";
import { h, heading, icon, placed, section } from "./dom.js";
import { counted, number, percent } from "./format.js";
import { followed } from "./heat.js";
import { oneTabStop } from "./keys.js";
import { nameBadge, nameOf, signedName, wordChips } from "./labels.js";
import { whyNamed } from "./names.js";
import { paged } from "./paged.js";
import { addView } from "./registry.js";
import { filterToken, freshLink } from "./route.js";
import { pictureLink, thumbnail } from "./thumbnails.js";

const MOST_SUBJECTS = 5;
const FIRST_SHORTCUTS = 4;

/**
 * The square of the picture that is nearest to a box, given in shares of the picture.
 * @param {number[]} crop
 */
function cutOut([picture, x, y, w, tall]) {
  const [width, height] = sizeOf(picture);
  const side = Math.min(Math.sqrt(w * width * tall * height), width, height);
  /** @param {number} centre @param {number} length */
  const start = (centre, length) => -Math.max(0, Math.min(length - side, centre * length - side / 2));
  const edges = { left: start(x + w / 2, width), top: start(y + tall / 2, height), width, height };
  const image = thumbnail(picture, `Part of ${model.files[picture]}`);
  return h("span.crop", null, placed(image, edges, 100 / side, "%"));
}

/** @param {HTMLElement[]} links */
function strip(links) {
  return oneTabStop(h("div.strip", null, links));
}

/** @param {Attribute} attribute @param {number} sign @param {Picture[]} pictures @param {number} shown */
function side(attribute, sign, pictures, shown) {
  if (!pictures.length) return null;
  const href = freshLink("node", 0, { with: filterToken(attribute, sign) });
  const label = `Filter by ${signedName(attribute, sign)}`;
  const all = `Show all ${number(pictures.length)}`;
  const filter = h("a.filter", { href, "aria-label": label, title: label }, icon("filter"), all);
  const crops = attribute.crops.filter(([picture]) => !model.dropped[picture]);
  const links = crops.length
    ? crops.map((box) => pictureLink(box[0], pictures, cutOut(box)))
    : pictures.slice(0, shown).map((picture) => pictureLink(picture, pictures));
  const title = sign < 0 ? "Its opposite" : crops.length ? "Where it is plainest" : "Strongest";
  return [h("div.side", null, h("span.hint", null, title), filter), strip(links)];
}

/**
 * The subjects that an attribute turns up under, each a link to its pictures there.
 * @param {Attribute} attribute
 */
function reach(attribute) {
  const nodes = (attribute.repeats ? [attribute.repeats] : attribute.subjects).map(nodeById).filter(Boolean);
  if (!nodes.length) return null;
  /** @param {Group} node */
  const chip = (node) =>
    h("a.chip", { href: freshLink("node", node.id, { with: filterToken(attribute, 1) }) }, nameOf(node));
  const lead = attribute.repeats ? "Much the same as" : `In ${counted(nodes.length, "subject")}`;
  return h("div.chips.reach", null, h("span.hint", null, lead), nodes.slice(0, MOST_SUBJECTS).map(chip));
}

/** @param {Attribute} attribute */
function card(attribute) {
  const [positive, negative] = [strongest(attribute, 1), strongest(attribute, -1)];
  const share = (positive.length + negative.length) / model.order.length;
  const drawing =
    attribute.drawing && h("img.drawing", { src: attribute.drawing, alt: `Drawing of ${attribute.name}` });
  const facts = `in ${percent(share)} of the pictures${attribute.source ? ` · attribute ${attribute.id}` : ""}`;
  const title = h("div", null, h("h2", null, attribute.name, nameBadge(attribute)), h("p.hint", null, facts));
  const onclick = () => {
    followed.attribute = attribute;
  };
  return h(
    "article.card.attribute",
    { onclick, "data-attribute": attribute.id },
    h("header", null, title, drawing),
    side(attribute, 1, positive, negative.length ? 10 : 15),
    side(attribute, -1, negative, 5),
    reach(attribute),
    wordChips(attribute.words.slice(0, 5)),
    whyNamed(attribute),
  );
}

/** @param {Shortcut} shortcut */
function shortcut({ label, attribute: id, pictures, share, share_elsewhere: elsewhere, exceptions }) {
  const attribute = model.attributes[id];
  const link = h("a", { href: freshLink("node", 0, { with: filterToken(attribute, 1) }) }, attribute.name);
  const figures = `${percent(share)} of its ${counted(pictures, "picture")} have it, and ${percent(elsewhere)} of the others.`;
  const lacking = exceptions.filter((picture) => !model.dropped[picture]);
  return h(
    "article.card.shortcut",
    null,
    h("h3", null, `“${label}” goes with `, link),
    h("p.hint", null, figures, lacking.length > 0 && " These do not:"),
    lacking.length > 0 && strip(lacking.slice(0, 5).map((picture) => pictureLink(picture, lacking))),
  );
}

function shortcuts() {
  if (!model.shortcuts.length) return null;
  /** @param {Shortcut[]} list */
  const cards = (list) => h("div.cards", null, list.map(shortcut));
  const more = model.shortcuts.slice(FIRST_SHORTCUTS);
  return section(
    "Possible shortcuts",
    "A classifier could learn the attribute in place of the label. More pictures that break the tie would prevent that.",
    null,
    cards(model.shortcuts.slice(0, FIRST_SHORTCUTS)),
    more.length > 0 && h("details.shortcuts", null, h("summary", null, `${number(more.length)} more`), cards(more)),
  );
}

/** @param {AbortSignal} signal */
function draw(signal) {
  const ranked = model.attributes.toSorted((a, b) => a.rank - b.rank);
  const order = model.hasTree ? " Those that turn up under most subjects come first." : "";
  const hint = ranked.length
    ? `${counted(ranked.length, "attribute")}: things and styles that several pictures share.${order}`
    : "The fit found none: nothing is shared clearly enough by several pictures.";
  const cards = paged("div.cards", ranked, card, signal);
  const gallery = model.shortcuts.length ? section("All attributes", null, null, cards) : cards;
  return { title: "Attributes", content: [heading("Attributes", hint), shortcuts(), gallery] };
}

const when = () => model.chains.some((chain) => chain.of === "attributes");
addView({ name: "attributes", rank: 20, label: "Attributes", when, draw });
