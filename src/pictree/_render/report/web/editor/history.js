// Undo and Redo. Each says what it will do, and an edit that was made elsewhere is taken back only after asking.

import { pick } from "./picker.js";
import { edit, inTurn, status } from "./server.js";

async function undo() {
  const { lastEdit, history, edits } = await inTurn(async () => status.seen);
  if (!status.elsewhere.has(edits)) return edits > 0 && edit("undo");
  pick("The last edit was made in another tab or by a command", "", () => [
    { name: "Leave it", act: () => {} },
    { name: `Take back: ${lastEdit}`, act: () => edit("undo", { history }) },
  ]);
}

export function historyCommands() {
  const { lastEdit, undone } = status.seen;
  return [
    lastEdit && { key: "mod+z", symbol: "undo", text: `Undo: ${lastEdit}`, act: undo },
    undone && { key: "mod+shift+z", symbol: "redo", text: `Redo: ${undone}`, act: () => edit("redo") },
  ].filter(Boolean);
}

/** The keys work before the answer to the last edit has brought the buttons up to date. */
export const HISTORY_KEYS = [
  { key: "mod+z", act: undo },
  { key: "mod+shift+z", act: () => edit("redo") },
  { key: "mod+y", act: () => edit("redo") },
];
