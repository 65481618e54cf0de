// The bar at the foot of the page, which says what is saved and offers what can be done, and the keys for the same.

import { model } from "../scripts/data.js";
import { find, findAll, focused, h, icon, refill, section } from "../scripts/dom.js";
import { number } from "../scripts/format.js";
import { addPanel } from "../scripts/registry.js";
import { route } from "../scripts/route.js";
import { currentNode, selection } from "../scripts/selection.js";
import { browsing } from "../scripts/thumbnails.js";
import { again, drop, label, merge, move, moveGroup, newGroup, rename, renameClass, split } from "./actions.js";
import { rememberStart } from "./changes.js";
import { startDragging } from "./dragging.js";
import { pictureSearchButton, searchByText } from "./finding.js";
import { offer, withdrawOffer } from "./followers.js";
import { HISTORY_KEYS, historyCommands } from "./history.js";
import { picked, setPicked, startPicking } from "./picked.js";
import { connect, edit, status } from "./server.js";

const MOD = navigator.platform.startsWith("Mac") ? "⌘" : "Ctrl+";
/** @type {Record<string, string>} */
const KEY_NAMES = { delete: "Del", escape: "Esc", "mod+a": `${MOD}A`, "mod+z": `${MOD}Z`, "mod+shift+z": `${MOD}⇧Z` };
const TYPING = 1000; // milliseconds after a letter that is no command, in which letters are taken to be a word
const commandRow = h("div.commands");
const historyRow = h("div.commands.history");
const saved = h("p.saved", { role: "status" });
let typedAt = -TYPING;

/** @param {Picture[]} pictures */
function pictureCommands(pictures) {
  const onTree = [
    { key: "l", symbol: "tag", text: "Label", act: () => label(pictures) },
    { key: "m", symbol: "move", text: "Move", act: () => move(pictures) },
    { key: "n", symbol: "plus", text: "New group", act: () => newGroup(pictures) },
    again.act && { key: ".", symbol: "check", text: again.label, act: () => again.act(pictures) },
  ];
  return [
    ...(model.hasTree ? onTree : []),
    { key: "delete", symbol: "minus", text: "Drop", act: () => drop(pictures) },
  ];
}

/**
 * These have no keys, so that typing with nothing selected can change nothing.
 * @param {Group} node
 */
function groupCommands(node) {
  return [
    { symbol: "pen", text: "Rename", act: () => rename(node) },
    node.parent && { symbol: "merge", text: "Merge", act: () => merge(node) },
    (node.parent || !node.children.length) && { symbol: "split", text: "Split", act: () => split(node) },
    node.parent && { symbol: "move", text: "Move group", act: () => moveGroup(node) },
    { symbol: "plus", text: "New group", act: () => newGroup([]) },
  ];
}

/** A page that a filter has narrowed does not show its group, so it offers only what concerns its pictures. */
function pageCommands() {
  const whole = !selection().narrowed && !route.own && route.item === String(currentNode().id);
  const { shown } = browsing;
  return [
    ...(whole ? groupCommands(currentNode()) : []),
    route.label && { symbol: "pen", text: "Rename class", act: () => renameClass(route.label) },
    shown.length > 0 &&
      shown.length < model.order.length && { symbol: "tag", text: "Label all", act: () => label(shown) },
  ];
}

/** What can be done now: to the selected pictures if there are any, and else to what is on show. */
function commands() {
  const { shown } = browsing;
  const all = shown.length > 0 && { key: "mod+a", symbol: "check", text: "Select all", act: () => setPicked(shown) };
  if (picked.pictures.size) {
    const none = { key: "escape", symbol: "close", text: "Select none", act: () => setPicked([]) };
    return [...pictureCommands([...picked.pictures]), all, none];
  }
  return [...(route.view === "node" && model.hasTree ? pageCommands() : []), all];
}

/**
 * The second click of a double click would land on whatever has taken the button's place.
 * @param {Command} command
 */
function commandButton({ key, symbol, text, act }) {
  const shown = key && (KEY_NAMES[key] ?? key.toUpperCase());
  const attributes = {
    type: "button",
    title: key ? `${text} (${shown})` : text,
    "aria-label": text,
    "data-key": key ?? text,
    onclick: (/** @type {MouseEvent} */ event) => (event.detail < 2 || key?.endsWith("+z")) && act(),
  };
  return h("button.button", attributes, icon(symbol), h("span.name", null, text), key && h("kbd", null, shown));
}

/** @param {HTMLElement} element */
function showStatus(element) {
  element.dataset.kind = status.kind;
  element.title = status.text;
  return refill(element, icon(status.kind === "problem" ? "alert" : "check"), h("span", null, status.text));
}

function draw() {
  const { size } = picked.pictures;
  const key = focused().closest("#dock [data-key]")?.getAttribute("data-key");
  refill(
    commandRow,
    size > 0 && h("b", null, `${number(size)} selected`),
    commands().filter(Boolean).map(commandButton),
  );
  refill(historyRow, historyCommands().map(commandButton));
  find(document, `#dock [data-key="${key}"]`)?.focus();
  for (const element of findAll(document, ".saved")) showStatus(element);
  if (status.kind === "saving") withdrawOffer();
}

/** @param {On<KeyboardEvent>} event */
function keyOf({ key, ctrlKey, metaKey, shiftKey }) {
  if (!(ctrlKey || metaKey)) return key.toLowerCase();
  return key === "Backspace" ? "delete" : `mod+${shiftKey ? "shift+" : ""}${key.toLowerCase()}`;
}

/** @param {On<KeyboardEvent>} event */
function onKey(event) {
  if (event.target.matches("input, textarea, select") || event.altKey || event.repeat || event.defaultPrevented) return;
  if (document.querySelector(".picker[open]")) return;
  const key = keyOf(event);
  /** @type {Command[]} */
  const offered = route.picture === "" ? commands() : pictureCommands([Number(route.picture)]);
  const command = [...offered, ...HISTORY_KEYS].find((one) => one && one.key === key);
  const inWord = key.length === 1 && event.timeStamp - typedAt < TYPING;
  if (command && !inWord) {
    event.preventDefault();
    command.act();
  } else if (inWord || /^[\p{L}\p{N}]$/u.test(key)) typedAt = event.timeStamp;
}

/** @param {Picture} picture */
function panel(picture) {
  const buttons = pictureCommands([picture]).filter(Boolean).map(commandButton);
  return section("Edit", null, null, h("div.commands", null, buttons), showStatus(h("p.saved")));
}

addPanel({ name: "edit", rank: -10, draw: panel });

window.addEventListener("modelloaded", () => {
  model.server = { edit, search: searchByText };
  rememberStart();
  connect();
  startPicking();
  startDragging();
  document.getElementById("theme").before(...pictureSearchButton());
  document
    .getElementById("bar")
    .after(h("div", { id: "dock" }, offer, h("div.controls", null, saved, commandRow, historyRow)));
  for (const source of [status, picked]) source.addEventListener("change", draw);
  window.addEventListener("viewdrawn", draw);
  document.addEventListener("keydown", onKey);
  document.addEventListener("pointerdown", () => {
    typedAt = -TYPING; // a click ends any word
  });
});
