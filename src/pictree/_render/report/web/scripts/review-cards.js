// Cards of pictures side by side, which are marked by key or by button.

import { model, sizeOf } from "./data.js";
import { announce, h } from "./dom.js";
import { number } from "./format.js";
import { paged } from "./paged.js";
import { markButtons, marks, paint, setMarks } from "./review-marks.js";
import { pictureLink } from "./thumbnails.js";

/** @typedef {[picture: number, note: string, offered: string]} Shot As `review.py` lays it out. */
/** @typedef {[text: string, shots: Shot[]]} Card */

const MOST_SHOTS = 24;
const MARK_KEYS = new Map(Object.entries({ k: "keep", x: "remove", delete: "remove", backspace: "remove", u: "" }));

export const KEYS = [
  ["K", "keep as it is"],
  ["L", "relabel"],
  ["X", "remove"],
  ["O", "keep only this one of its card"],
  ["U", "unmark"],
  ["← → ↑ ↓", "move"],
];

/** @param {Card[]} cards
 * @param {boolean} groups Whether every picture of a card is to be judged, and not only the first.
 * @param {() => void} onmarked
 * @param {AbortSignal} signal */
export function cardList(cards, groups, onmarked, signal) {
  const among = () => [...new Set(cards.flatMap(([, shots]) => shots.map(([picture]) => picture)))];

  /** @param {number[]} pictures @param {string} text */
  async function mark(pictures, text) {
    await setMarks(pictures, text);
    paint(list);
    announce(`${model.files[pictures[0]]}: ${text || "no mark"}`);
    onmarked();
  }

  /** @param {Shot} shown @param {string} key */
  function figure([picture, note, offered], key) {
    const shot = pictureLink(picture, among);
    Object.assign(shot, { tabIndex: key === "0-0" ? 0 : -1 }).dataset.key = key;
    const buttons = markButtons(picture, onmarked, offered);
    for (const button of buttons.querySelectorAll("button")) button.tabIndex = -1;
    return h(
      "figure",
      { "data-row": picture, "data-mark": marks().get(picture) ?? "" },
      shot,
      h(
        "figcaption",
        null,
        note && h("b", null, note),
        h("bdi", null, model.files[picture]),
        model.sizes[2 * picture] > 0 && h("span.count", null, sizeOf(picture).join(" × ")),
        buttons,
      ),
    );
  }

  /** @param {number} index */
  function card(index) {
    const [text, shots] = cards[index];
    const rest = shots.length - MOST_SHOTS;
    const figures = shots.slice(0, MOST_SHOTS).map((shot, place) => figure(shot, `${index}-${place}`));
    return h(
      "div.card.finding",
      { "data-card": index },
      h("div.shots", null, figures, rest > 0 && h("p.hint", null, `and ${number(rest)} more`)),
      text && h("p.hint", null, text),
    );
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const here = event.target instanceof Element ? event.target.closest("figure") : null;
    const own = here?.closest(".finding");
    if (!here || !own || event.altKey || event.ctrlKey || event.metaKey) return;
    const [key, picture] = [event.key.toLowerCase(), Number(here.dataset.row)];
    const shots = cards[Number(own.getAttribute("data-card"))][1].slice(0, MOST_SHOTS);
    const relabel = shots.find(([one, , offered]) => one === picture && offered.startsWith("relabel"))?.[2];
    const text = key === "l" ? relabel : MARK_KEYS.get(key);
    const figures = [...list.querySelectorAll("figure")];
    let next;
    if (key === "arrowleft" || key === "arrowright")
      next = figures[figures.indexOf(here) + (key === "arrowleft" ? -1 : 1)];
    else if (key === "arrowup" || key === "arrowdown")
      next = key === "arrowup" ? own.previousElementSibling : own.nextElementSibling;
    else if (text !== undefined) {
      mark([picture], text);
      if (text) next = groups ? figures[figures.indexOf(here) + 1] : own.nextElementSibling;
    } else if (key === "o") {
      const others = shots.map(([other]) => other).filter((other) => other !== picture);
      if (others.length) mark(others, "remove");
      mark([picture], "keep");
      next = own.nextElementSibling;
    } else return;
    event.preventDefault();
    event.stopPropagation();
    next?.querySelector("a")?.focus();
  }

  /** @param {FocusEvent} event */
  function onFocus({ target }) {
    if (!(target instanceof HTMLElement && target.matches("a.shot"))) return;
    for (const stop of list.querySelectorAll('a[tabindex="0"]')) stop.setAttribute("tabindex", "-1");
    target.tabIndex = 0;
  }

  const list = h("div", { onkeydown: onKey, onfocusin: onFocus });
  list.append(...paged("div.findings", [...cards.keys()], card, signal));
  return list;
}
