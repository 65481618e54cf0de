// The Labels tab while editing: it also shows the pictures that are most worth labelling next.

import { classSection, labelsHeading } from "../scripts/classes.js";
import { hasGivenLabel, model } from "../scripts/data.js";
import { button, h, section } from "../scripts/dom.js";
import { pictureGrid } from "../scripts/grid.js";
import { redraw } from "../scripts/main.js";
import { addView } from "../scripts/registry.js";
import { picturesOf } from "./changes.js";
import { ask } from "./server.js";

const HINT = "Select those of one kind and choose Label. To label a whole group, open it and choose Label all.";
const SIDE = 160;
/** @type {string[]} */
let batch = []; // it stays until all of it has labels, so that the pictures do not move about
/** @type {number[]} */
let passed = []; // the ids of the pictures that were offered and left without a label
let progress = "";
let choosing = false;

function unlabelled() {
  return picturesOf(batch).filter((picture) => !hasGivenLabel(picture));
}

async function choose() {
  if (choosing) return;
  choosing = true;
  try {
    passed.push(...unlabelled().map((picture) => model.ids[picture]));
    const { files } = await ask("labelling", { method: "POST", body: JSON.stringify(passed) });
    const turned = !files.length && passed.length > 0; // all have been offered, so it starts again
    batch = files;
    if (turned) passed = [];
    if (files.length || turned) setTimeout(redraw);
  } finally {
    choosing = false;
  }
}

/** @param {AbortSignal} signal */
function draw(signal) {
  const waiting = unlabelled();
  const line = h("p.progress", null, progress);
  /** @param {string} text */
  const show = (text) => {
    line.textContent = progress = text;
  };
  const chooseNow = () => choose().catch(({ message }) => show(message));
  const left = model.order.some((picture) => !hasGivenLabel(picture));
  ask("labelling").then(show, ({ message }) => show(message));
  if (left && !waiting.length) chooseNow();
  const grid = waiting.length ? pictureGrid(waiting, signal, SIDE) : h("p.hint", null, "Choosing…");
  return {
    title: "Labels",
    pictures: waiting,
    content: [
      labelsHeading(),
      line,
      left && section("Most worth labelling", HINT, button("undo", "Choose again", chooseNow), grid),
      classSection(),
    ],
  };
}

addView({ name: "labels", rank: 40, label: "Labels", when: () => model.hasTree, draw });
