// The view of one node, which for the root is the overview.

import { model, nodeOf, subjectsBelow } from "./data.js";
import { announce, button, h, icon, refill, section, segmented } from "./dom.js";
import { downloadPictures } from "./download.js";
import { activeFilters, filterMenu } from "./filters.js";
import { counted, number } from "./format.js";
import { pictureGrid } from "./grid.js";
import { nameBadge, nameOf, stabilityBadge, wordChips } from "./labels.js";
import { addSection, addView, registered } from "./registry.js";
import { freshLink, link, nodeLink, route } from "./route.js";
import { bestFirst, currentNode, selection } from "./selection.js";

const ORDERS = { typical: "Typical first", odd: "Odd first", unsure: "Least sure first" };

/** @param {Group} node */
function breadcrumbs(node) {
  /** @param {Group} above */
  const crumb = (above) => [h("a", { href: nodeLink(above), "data-node": above.id }, nameOf(above)), icon("right")];
  return node.parent && h("nav.crumbs", { "aria-label": "Breadcrumbs" }, node.parent.path.map(crumb));
}

/** @param {Group} node @param {Picture[]} pictures */
function facts(node, pictures) {
  const descendants = model.nodes.filter((other) => other !== node && other.path[node.path.length - 1] === node);
  const levels = descendants.reduce((most, other) => Math.max(most, other.path.length - node.path.length), 0);
  const whole = counted(node.size, "picture");
  if (selection().unanswered && !pictures.length) return "";
  if (selection().narrowed || route.own)
    return `${number(pictures.length)} of ${whole}${node.parent ? " in this group" : ""}`;
  const subjects = subjectsBelow(node).length;
  return [
    whole,
    subjects > 0 && counted(subjects, "subject"),
    levels > 0 &&
      `${counted(descendants.length, node.parent ? "subgroup" : "group")}${levels > 1 ? ` on ${levels} levels` : ""}`,
    node.parent && node.source && `group ${node.id}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function copyLinkButton() {
  const element = button("link", "Copy link", async () => {
    const copied = await navigator.clipboard?.writeText(location.href).then(
      () => true,
      () => false,
    );
    const message = copied ? "Copied" : "Copy the address bar";
    refill(element, icon(copied ? "check" : "alert"), h("span", null, message));
    announce(message);
  });
  return element;
}

/** @param {Group} node @param {Picture[]} pictures @param {AbortSignal} signal */
function pictureSection(node, pictures, signal) {
  const { conditions, ranked, unanswered } = selection();
  if (!pictures.length) return unanswered ? h("p.empty", { role: "status" }, unanswered) : nothingHere(node);
  /** @param {string} value */
  const reorder = (value) => location.replace(link({ order: value === "typical" ? "" : value }));
  const order = model.hasTree && !ranked && segmented("Order", ORDERS, chosenOrder(), reorder);
  const hint = conditions.find((condition) => condition.hint)?.hint(pictures);
  return section("Pictures", hint, order, unanswered && h("p.note", null, unanswered), pictureGrid(pictures, signal));
}

function chosenOrder() {
  return Object.hasOwn(ORDERS, route.order) ? route.order : "typical";
}

/** @param {Picture[]} pictures */
function inOrder(pictures) {
  if (selection().ranked) return bestFirst(pictures);
  if (chosenOrder() !== "unsure") return chosenOrder() === "odd" ? pictures.toReversed() : pictures;
  const [first, second] = [model.subjectProbability, model.probability];
  return pictures.toSorted((a, b) => first[a] - first[b] || second[a] - second[b]);
}

/** @param {Group} node */
function nothingHere(node) {
  const onward = h("a", { href: freshLink("node", node.id) }, "Clear the search and filters");
  return h(
    "div.empty",
    null,
    h("p", null, "No pictures here match."),
    route.q && h("p", null, model.search.note),
    onward,
  );
}

/**
 * A search or a filter that is looked at inside a group says how many it leaves elsewhere.
 * @param {Group} node
 */
function wholeCollectionLink(node) {
  const { below, narrowed } = selection();
  const more = narrowed && below[0].length > below[node.row].length;
  return (
    more && h("a.wider", { href: nodeLink(model.nodes[0]) }, `Show all ${number(below[0].length)} in the collection`)
  );
}

/** @param {AbortSignal} signal */
function exploreView(signal) {
  const node = currentNode();
  const { below, at, narrowed, conditions } = selection();
  /** @param {Picture} picture */
  const loose = (picture) => !nodeOf(picture).itsSubject;
  const members = route.own === "subject" ? below[node.row].filter(loose) : (route.own ? at : below)[node.row];
  const pictures = inOrder(members);
  const tools = [
    filterMenu(pictures, signal),
    copyLinkButton(),
    button("download", "Download CSV", () => downloadPictures(node.parent ? `group-${node.id}` : "pictures", pictures)),
  ];
  const badges = [node.subject && node.parent && h("span.badge.subject", null, "subject"), stabilityBadge(node)];
  const name = narrowed && !node.parent ? conditions.map(({ text }) => text).join(", ") : node.name;
  const title = h(
    "div",
    null,
    h("h1", null, name, node.parent && nameBadge(node)),
    h("p.facts", null, facts(node, pictures), narrowed ? wholeCollectionLink(node) : badges),
  );
  const unknown = route.item !== "" && route.item !== String(node.id);
  return {
    title: name,
    summary: facts(node, pictures),
    pictures,
    content: [
      unknown &&
        h("p.note", { role: "alert" }, `There is no group ${route.item.slice(0, 20)} here, so all pictures are shown.`),
      breadcrumbs(node),
      h("div.heading.with-tools", null, title, h("div.tools", null, tools)),
      activeFilters() || (node.parent && wordChips(node.words ?? [])),
      model.notes.map((note) => !node.parent && !narrowed && h("p.note", null, note)),
      registered("sections").map(({ draw }) => draw(node, pictures, signal)),
    ],
  };
}

addSection({ name: "pictures", rank: 90, draw: pictureSection });
addView({
  name: "node",
  rank: 0,
  label: () => (model.hasTree ? "Explore" : "Pictures"),
  parameters: ["own", "order", "show"],
  draw: exploreView,
});
