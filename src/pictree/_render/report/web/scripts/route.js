// All state that can be linked to lives in the address: #/node/12?q=beach&with=3,-5&own=1&picture=40
// The address holds a picture's id, which outlasts edits, and `route.picture` its row.

import { model } from "./data.js";
import { registered } from "./registry.js";

/** @type {Record<string, string>} */
export const route = {};

function parameterNames() {
  const ofViews = registered("views").flatMap((view) => view.parameters ?? []);
  return [...new Set([...registered("filters").map((filter) => filter.name), ...ofViews, "picture"])];
}

/** @type {string[]} */
let names = [];

export function readRoute() {
  const [path, ...query] = location.hash.slice(1).split("?");
  const [, view = "", item = ""] = path.split("/");
  const parameters = new URLSearchParams(query.join("?"));
  names = parameterNames();
  Object.assign(route, { view, item }, Object.fromEntries(names.map((name) => [name, parameters.get(name) ?? ""])));
  const row = /^\d+$/.test(route.picture) ? model.ids.indexOf(Number(route.picture)) : -1;
  route.picture = model.dropped[row] === 0 ? String(row) : "";
}

/**
 * The present address with `changes`, and with no picture open unless they name one.
 * @param {Changes} changes
 */
export function link(changes) {
  /** @type {Changes} */
  const target = { ...route, picture: "", ...changes };
  target.picture = target.picture === "" ? "" : model.ids[Number(target.picture)];
  const query = new URLSearchParams(
    names.map((name) => [name, String(target[name])]).filter(([, value]) => value !== ""),
  );
  return `#/${target.view}${target.item === "" ? "" : `/${target.item}`}${String(query) ? `?${query}` : ""}`;
}

/**
 * Go to `address` at once. The browser would tell of it only later, when the next key may already have been pressed.
 * @param {string} address
 */
export function go(address, replacing = false) {
  if (replacing) history.replaceState(history.state, "", address);
  else history.pushState(null, "", address);
  window.dispatchEvent(new Event("hashchange"));
}

/** To a node, keeping the search and the filters. */
export function nodeLink(/** @type {{ id: number }} */ node, changes = {}) {
  return link({ view: "node", item: node.id, own: "", ...changes });
}

/** To a view, with nothing else set. */
export function freshLink(/** @type {string} */ view, /** @type {string | number} */ item = "", changes = {}) {
  return link({ view, item, ...Object.fromEntries(names.map((name) => [name, ""])), ...changes });
}

/** @param {string} word */
export function searchLink(word) {
  return freshLink("node", 0, { q: word });
}

/**
 * The word in `with` for one sign of an attribute.
 * @param {Attribute} attribute @param {number} sign
 */
export function filterToken(attribute, sign) {
  return `${sign < 0 ? "-" : ""}${attribute.id}`;
}
