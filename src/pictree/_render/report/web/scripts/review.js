// The audit: one list for each kind of finding, then doubtful tags, skipped files and the user's own marks.

import { model } from "./data.js";
import { button, h, heading, refill, section } from "./dom.js";
import { downloadTable } from "./download.js";
import { number, percent } from "./format.js";
import { paged } from "./paged.js";
import { addView } from "./registry.js";
import { cardList, KEYS } from "./review-cards.js";
import {
  copyGroups,
  downloadMarks,
  isGoing,
  marks,
  paint,
  partsOf,
  setMarks,
  sparingLastCopies,
  standingMarks,
} from "./review-marks.js";
import { freshLink, route } from "./route.js";
import { pictureLink } from "./thumbnails.js";

/** @typedef {import("./review-cards.js").Card} Card */
/** @typedef {object} List
 * @property {string} title
 * @property {string} hint
 * @property {unknown[]} items
 * @property {(signal: AbortSignal) => any} draw
 * @property {() => void} save
 * @property {HTMLElement | false} [tool]
 * @property {boolean} [always] Whether it has a tab even when it is empty.
 * @property {boolean} [unchecked]
 * @property {boolean} [waiting] */

// By the name in the address: the kind in `model.review`, the title, and what the list is.
const KINDS = {
  leaks: ["leak", "Leaks", "Test and validation pictures that a model would have seen while it learned."],
  labels: [
    "label",
    "Wrong labels",
    "Each beside a picture of the class that it looks like. Keep leaves its label as it is.",
  ],
  copies: [
    "copy",
    "Near copies",
    "One picture saved several times, perhaps edited, the best first. Only those that add nothing are offered for removal.",
  ],
  bursts: ["burst", "Bursts", "Different shots of one scene, the sharpest first. A new split keeps them together."],
  blurred: ["blurred", "Blurred", "Much less sharp than the others, even in their sharpest part."],
  dark: ["dark", "Dark", "Much darker than the others."],
  bright: ["bright", "Bright", "Overexposed or washed out, beside the others."],
  blank: ["blank", "Blank", "Of one plain colour."],
  tiny: ["tiny", "Tiny", "Much smaller than the others."],
  outliers: ["outlier", "Outliers", "Pictures that fit no group, each beside the one most like it."],
  classes: ["classes", "Unclear classes", "Classes that are confused with each other, and those that are really two."],
  splits: ["splits", "Uneven splits", "Subjects and classes that one split has and another lacks."],
};
const GROUPS = ["copy", "burst", "classes", "splits"];
const BY_PIXELS = ["leak", "copy", "burst", "blurred", "dark", "bright", "blank", "tiny"];

/** @type {{key: string, controller: AbortController, list: HTMLElement} | null} */
let shown = null; // kept while edits redraw the page, so that a long list stays as long as it has grown

/** Without the pictures that have been dropped since the page was loaded. @param {string} kind */
function cardsOf(kind) {
  /** @type {Card[]} */
  const cards = [];
  for (const [text, shots] of /** @type {Card[]} */ (model.review[kind] ?? [])) {
    const left = shots.filter(([picture]) => !model.dropped[picture]);
    if (left.length === shots.length || (GROUPS.includes(kind) && left.length > 1)) cards.push([text, left]);
  }
  return cards;
}

/** Bring up to date all that depends on the marks, without drawing the long list again. */
function showMarks() {
  if (shown) paint(shown.list);
  for (const count of document.querySelectorAll('.lists [data-key="marked"] b'))
    refill(count, number(standingMarks().length));
  for (const place of document.querySelectorAll(".outcome")) refill(place, outcome());
  for (const place of document.querySelectorAll("[data-offer]"))
    refill(place, offer(place.getAttribute("data-offer") ?? ""));
}

/** Exactly what the marks will do, and the command that does that and no more. */
function outcome() {
  const actions = standingMarks().map(([, mark]) => partsOf(mark)[0]);
  if (!actions.length) return null;
  const [removed, relabelled] = ["remove", "relabel"].map((action) => actions.filter((one) => one === action).length);
  const lost = copyGroups().filter((group) => group.every(isGoing) && group.some((one) => !model.dropped[one])).length;
  const told = `Your marks leave out ${number(removed)}, relabel ${number(relabelled)}, and leave a set of ${number(model.order.length - removed)}.`;
  return h(
    "p.card",
    null,
    h("b", null, told),
    lost > 0 &&
      h("b.last-copy", null, ` They remove every copy of ${number(lost)} ${lost === 1 ? "picture" : "pictures"}.`),
    model.server ? " To build it: " : " To build it, download the CSV of your marks, and run: ",
    h("code", null, `pictree audit MODEL ${model.server ? "" : "--marks marks.csv "}--clean DIR --marked-only`),
  );
}

/** The button that marks a whole list, which says how many it will mark. It leaves every picture a copy.
 * @param {string} kind */
function offer(kind) {
  /** @type {Card[]} */
  const cards = model.review[kind] ?? [];
  // A copy adds nothing only beside the others of its card.
  const standing = cards.filter(
    ([, shots]) => kind !== "copy" || !shots.some(([one, , mark]) => !mark && isGoing(one)),
  );
  const shots = standing
    .flatMap(([, own]) => own)
    .filter(([one, , mark]) => mark && !marks().has(one) && !model.dropped[one]);
  const all = shots.map(([picture]) => picture);
  const chosen = new Set(kind === "label" ? all : sparingLastCopies(all));
  async function markAll() {
    const wanted = shots.filter(([picture]) => chosen.has(picture));
    for (const [mark, own] of Map.groupBy(wanted, ([, , offered]) => offered))
      await setMarks(
        own.map(([picture]) => picture),
        mark,
      );
    showMarks();
  }
  return (
    chosen.size > 0 &&
    button("check", `Mark ${number(chosen.size)} to ${kind === "label" ? "relabel" : "remove"}`, markAll)
  );
}

/** @param {string} name @param {Card[]} cards @param {boolean} groups */
function drawCards(name, cards, groups) {
  const key = `${name} ${model.order.length} ${cards.length}`;
  if (shown?.key !== key) {
    shown?.controller.abort();
    const controller = new AbortController();
    shown = { key, controller, list: cardList(cards, groups, showMarks, controller.signal) };
  }
  const keys = KEYS.filter(
    ([key]) => key !== "L" || cards.some(([, [[, , offered]]]) => offered.startsWith("relabel")),
  );
  const legend = keys.map(([key, meaning]) => h("span", null, h("kbd", null, key), ` ${meaning}`));
  return [h("p.hint.keys", null, legend), paint(shown.list)];
}

/** @param {string} name @param {string[]} about @returns {List} */
function findings(name, [kind, title, hint]) {
  const cards = cardsOf(kind);
  /** @param {Card} card @param {number} index */
  const rows = ([text, own], index) =>
    own.map(([picture, note]) => [model.files[picture], index + 1, note, text, ...partsOf(marks().get(picture) ?? "")]);
  return {
    title,
    hint,
    unchecked: model.unchecked.includes(kind),
    waiting: (model.uninspected > 0 && BY_PIXELS.includes(kind)) || model.tooMany.includes(kind),
    items: cards,
    draw: () => drawCards(name, cards, GROUPS.includes(kind)),
    tool: h("span", { "data-offer": kind }, offer(kind)),
    save: () => downloadTable(name, ["file", "set", "note", "reason", "mark", "label"], cards.flatMap(rows)),
  };
}

/** @returns {List} */
function doubtfulTags() {
  /** @typedef {[picture: number, word: string, probability: number]} Doubt */
  const doubtful = /** @type {Doubt[]} */ (model.doubtful).filter(([picture]) => !model.dropped[picture]);
  const byPicture = Map.groupBy(doubtful, ([picture]) => picture);
  /** @param {Doubt} doubt */
  const word = ([, text, probability]) =>
    h("span.doubt", null, h("b.name", null, text), h("span.count", null, `${percent(probability)} likely`));
  /** @param {[number, Doubt[]]} entry */
  const card = ([picture, doubts]) => {
    const caption = h("figcaption", null, h("span.name.count", null, model.files[picture]), doubts.map(word));
    return h(
      "figure",
      null,
      pictureLink(picture, () => [...byPicture.keys()]),
      caption,
    );
  };
  const rows = () => doubtful.map(([picture, ...rest]) => [model.files[picture], ...rest]);
  return {
    title: "Doubtful tags",
    hint: "Words of yours that look unlikely for their picture, judging by similar pictures.",
    unchecked: !model.ownWords.length,
    items: doubtful,
    draw: (signal) => paged("div.doubts", [...byPicture], card, signal),
    save: () => downloadTable("doubtful-tags", ["file", "word", "probability"], rows()),
  };
}

/** @returns {List} */
function skippedFiles() {
  /** @param {string[]} skipped */
  const row = ([file, reason]) => h("div", null, h("dt", null, file), h("dd", null, reason));
  return {
    title: "Skipped files",
    hint: "Files that could not be read, and are not in the model.",
    items: model.skipped,
    draw: (signal) => paged("dl.pairs.skipped", model.skipped, row, signal),
    save: () => downloadTable("skipped", ["file", "reason"], model.skipped),
  };
}

/** @returns {List} */
function marked() {
  /** @type {Card[]} */
  const cards = standingMarks().map(([picture, mark]) => {
    const [action, label] = partsOf(mark);
    return ["", [action === "relabel" ? [picture, `→ ${label || "as suggested"}`, mark] : [picture, "", ""]]];
  });
  return {
    title: "Your marks",
    hint: `No file is ever deleted. ${model.server ? "They are saved in the model." : "This browser keeps them."}`,
    always: true,
    items: cards,
    draw: () => drawCards(`marked ${standingMarks()}`, cards, false),
    save: downloadMarks,
  };
}

/** Says which findings wait for a look at the pixels, and how to get them. */
function waiting() {
  if (!model.uninspected) return null;
  const which = model.uninspected === model.files.length ? "the" : `${number(model.uninspected)} of the`;
  /** @param {{currentTarget: any}} event */
  async function look({ currentTarget }) {
    currentTarget.disabled = true;
    currentTarget.lastChild.textContent = "Looking. The terminal shows how far it is.";
    await model.server.edit("inspect");
  }
  return h(
    "div.card.waiting",
    null,
    h("b", null, `The pixels of ${which} pictures have not been checked yet.`),
    h("p", null, "Edited copies, their leaks and poor pictures may be missing, and no copy is offered for removal."),
    model.server
      ? button("picture", "Check them now", look)
      : h("p", null, "To find them, run ", h("code", null, "pictree audit MODEL"), " and load its report again."),
  );
}

/** @param {AbortSignal} signal */
function draw(signal) {
  /** @type {[string, List][]} */
  const all = Object.entries(KINDS).map(([name, kind]) => [name, findings(name, kind)]);
  all.push(["tags", doubtfulTags()], ["skipped", skippedFiles()], ["marked", marked()]);
  const tabs = all.filter(([name, { items, always }]) => items.length || always || name === route.item);
  const [, list] = tabs.find(([name]) => name === route.item) ?? tabs[0];
  /** @param {[string, List]} entry */
  const tab = ([name, other]) =>
    h(
      "a",
      { href: freshLink("review", name), "aria-current": other === list && "page", "data-key": name },
      h("b", null, number(other.items.length)),
      h("span", null, other.title),
    );
  const empty = all.filter((entry) => !tabs.includes(entry));
  /** @param {string} opening @param {boolean} unchecked */
  const absent = (opening, unchecked) => {
    const lists = empty.filter(([, one]) => (unchecked ? one.unchecked : !one.unchecked && !one.waiting));
    return lists.length > 0 && `${opening}: ${lists.map(([, { title }]) => title.toLowerCase()).join(", ")}. `;
  };
  const wanted = model.hasThumbnails ? "labels or splits" : "pictures, labels or splits";
  const any = list.items.length > 0;
  const tools = (any || list.always) && h("div.tools", null, list.tool, button("download", "Download CSV", list.save));
  return {
    title: list.title,
    content: [
      heading("Review", "What is wrong in this collection, and what to do about it."),
      waiting(),
      model.tooMany.length > 0 &&
        h("p.note", null, "With this many pictures, only ", h("code", null, "pictree audit MODEL"), " checks labels."),
      h("nav.lists", { "aria-label": "Lists" }, tabs.map(tab)),
      h("p.hint.absent", null, absent("None found", false), absent(`Not checked, for want of ${wanted}`, true)),
      h("div.outcome", null, outcome()),
      section(
        list.title,
        list.hint,
        tools,
        any ? list.draw(signal) : h("p.empty", null, list.waiting ? "None so far." : "There are none."),
      ),
    ],
  };
}

addView({ name: "review", rank: 60, label: "Review", draw });
