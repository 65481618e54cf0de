// Talking to `pictree serve`. One request runs at a time, so that the answers apply in order.

import { model } from "../scripts/data.js";
import { navigate } from "../scripts/main.js";
import { applyChanges } from "./changes.js";

const POLL = 2000; // milliseconds between looks for what other tabs and commands have changed
const STOPPED =
  "The server has stopped. Your earlier changes are saved; run pictree serve again and open its new address.";

/** `text` says how saving stands, and `kind` is "saved", "saving" or "problem". It sends "change" events. */
export const status = Object.assign(new EventTarget(), {
  kind: "saved",
  text: "Changes are saved at once",
  seen: /** @type {Head} */ (null),
  elsewhere: new Set(), // the places in the history of the edits that others have made while this page was open
});

/** @type {Promise<any>} */
let queue = Promise.resolve();

/** @param {string} kind @param {string} text */
function say(kind, text) {
  Object.assign(status, { kind, text });
  status.dispatchEvent(new Event("change"));
}

/** @param {() => Promise<any>} work */
export function inTurn(work) {
  queue = queue.then(work, work);
  return queue;
}

/**
 * The server's answer. What goes wrong is thrown as an error whose message is fit to show.
 * @param {string} address @param {RequestInit} options
 */
export async function ask(address, options = {}) {
  const response = await fetch(address, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(STOPPED);
  });
  if (response.ok) return response.json();
  throw new Error(response.status === 403 ? STOPPED : await response.text());
}

/** @param {Head} head */
function see({ revision, fit, edits, history, lastEdit, undone }) {
  status.seen = { revision, fit, edits, history, lastEdit, undone };
}

/**
 * `added` is how many entries this page's own request has added to the history, or null if it has made none.
 * @param {Head} head @param {number} added
 */
function noteAuthors({ edits, history }, added) {
  if (history === status.seen.history || added < 0) return;
  const first = added === null ? Math.min(status.seen.edits + 1, edits) : status.seen.edits + 1;
  for (let place = first; place <= edits; place++) status.elsewhere.add(place);
  if (added) status.elsewhere.delete(edits);
}

/** @param {Answer} changes @param {number} added @param {string} address */
async function take(changes, added, address = "") {
  if (address) history.replaceState(history.state, "", address);
  if (changes.reload || !(await applyChanges(changes))) return location.reload();
  noteAuthors(changes, added);
  see(changes);
  navigate();
}

async function look() {
  try {
    const changes = await ask(`changes?since=${status.seen.revision}`);
    if (status.text === STOPPED) say("saved", "The server is back");
    if (!changes.revision && !changes.reload) return;
    const { history } = status.seen;
    await take(changes, null);
    say(status.kind, changes.history === history ? status.text : "Another tab or a command has changed the model");
  } catch (error) {
    say("problem", error.message);
  }
}

/**
 * Save an edit and show its outcome. `pictures` are rows, `done` says what was done, and `goTo(answer)` may give the
 * address to show next. The promise gives the server's answer, or null if the edit was refused.
 * @param {string} kind @param {EditFields} fields
 */
export function edit(kind, { pictures = [], done, goTo, ...fields } = {}) {
  return inTurn(async () => {
    say("saving", "Saving");
    const { revision, fit, history, lastEdit } = status.seen;
    const ids = Array.from(pictures, (picture) => model.ids[picture]);
    try {
      const body = JSON.stringify({
        kind,
        revision,
        fit,
        history,
        ...fields,
        pictures: ids,
        text: fields.text?.toWellFormed(),
      });
      const answer = await ask("edit", { method: "POST", body });
      await take(answer, answer.added, goTo?.(answer) || "");
      const what = kind === "undo" ? `Took back: ${lastEdit}` : (done ?? answer.lastEdit);
      say("saved", !answer.added ? "Saved" : `Saved. ${what}`);
      return answer;
    } catch (error) {
      say("problem", `Not saved. ${error.message}`);
      return null;
    }
  });
}

export function connect() {
  see(model.served);
  const poll = async () => {
    if (!document.hidden) await inTurn(look);
    setTimeout(poll, POLL);
  };
  setTimeout(poll, POLL);
  window.addEventListener("focus", () => inTurn(look));
}
