// The searches that need the server: by any text, and by a picture from outside. Both are filters like the others.

import { model } from "../scripts/data.js";
import { h, icon } from "../scripts/dom.js";
import { redraw } from "../scripts/main.js";
import { addFilter } from "../scripts/registry.js";
import { go, link, route } from "../scripts/route.js";
import { picturesOf } from "./changes.js";
import { ask, status } from "./server.js";

/** @typedef {{ name?: string, outcome: Omit<Condition, "text" | "without"> }} Search */

const PAUSE = 300; // milliseconds without typing before the server is asked
const WAITING = { keeps: () => false, unanswered: "Searching…" };
/** @type {Search[]} */
const examples = []; // the pictures searched by
const byText = new Map();

/**
 * Put the server's answer in `search.outcome`, and show it.
 * @param {Search} search @param {Promise<{ files: string[], note: string }>} answer
 */
async function settle(search, answer) {
  try {
    const { files, note } = await answer;
    const standing = new Map(picturesOf(files).map((picture, place) => [picture, -place]));
    const hint = () => `The best matches come first. ${note}`;
    search.outcome = { keeps: (picture) => standing.has(picture), strength: (picture) => standing.get(picture), hint };
  } catch (error) {
    search.outcome = { ...WAITING, unanswered: error.message };
  }
  redraw();
}

/**
 * The outcome so far. After an edit the last one stays on show until the next has come.
 * @param {string} text
 */
export function searchByText(text) {
  const { revision } = status.seen;
  const search = byText.get(text) ?? { outcome: WAITING };
  if (search.revision !== revision) {
    byText.set(text, Object.assign(search, { revision }));
    const askIfWanted = () => {
      if (route.q.trim() === text) settle(search, ask(`search?${new URLSearchParams({ text })}`));
      else byText.delete(text);
    };
    setTimeout(askIfWanted, PAUSE);
  }
  return search.outcome;
}

/** @param {File} file */
export function searchByPicture(file) {
  const search = { name: file.name, outcome: WAITING };
  settle(search, ask(`search?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file }));
  go(link({ view: "node", item: model.nodes[0].id, own: "", like: examples.push(search) }));
}

/** @param {string} number */
function readExample(number) {
  const search = examples[Number(number) - 1];
  return search ? [{ text: `Most like ${search.name}`, without: "", ...search.outcome }] : [];
}

export function pictureSearchButton() {
  const onchange = () => {
    searchByPicture(input.files[0]);
    input.value = "";
  };
  const input = h("input", { type: "file", hidden: true, onchange });
  const label = "Search by a picture; or drop one on the page";
  const attributes = { type: "button", "aria-label": label, title: label, onclick: () => input.click() };
  return [h("button.button.quiet.square", attributes, icon("picture")), input];
}

addFilter({ name: "like", rank: -1, read: readExample });
