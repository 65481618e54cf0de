// Labels: a view of the classes, a filter by label, and the label of the open picture.

import { hasGivenLabel, labelOf, model } from "./data.js";
import { button, h, heading, section } from "./dom.js";
import { downloadTable } from "./download.js";
import { filterOption } from "./filters.js";
import { number, percent } from "./format.js";
import { groupCard } from "./groups.js";
import { oneTabStop } from "./keys.js";
import { addFilter, addPanel, addView } from "./registry.js";
import { freshLink, route } from "./route.js";

const when = () => model.labels.length > 0;
/** @param {Picture} picture */
const surety = (picture) => model.labelProbability[picture];

/**
 * Pairs of a label and its pictures, the commonest first.
 * @param {Pictures} pictures
 */
export function classesOf(pictures) {
  return [...Map.groupBy(pictures, labelOf)].filter(([label]) => label).sort(([, a], [, b]) => b.length - a.length);
}

export function classSection() {
  /** @param {[string, Picture[]]} members */
  const card = ([label, pictures]) => {
    const given = `${number(pictures.filter(hasGivenLabel).length)} given`;
    const surest = pictures.sort((a, b) => surety(b) - surety(a));
    return groupCard({ href: freshLink("node", 0, { label }) }, { name: label }, surest, given);
  };
  return when() && section("Classes", null, null, oneTabStop(h("div.groups", null, classesOf(model.order).map(card))));
}

function downloadLabels() {
  /** @param {Picture} picture */
  const row = (picture) => [
    model.files[picture],
    labelOf(picture) ?? "",
    surety(picture) / 1000,
    hasGivenLabel(picture),
  ];
  downloadTable(
    "labels",
    ["file", "label", "label_probability", "given"],
    Array.from(model.order)
      .sort((a, b) => a - b)
      .map(row),
  );
}

export function labelsHeading() {
  const about = "The labels that you give spread to the pictures that are like them, each with a probability.";
  const tools = when() && h("div.tools", null, button("download", "Download CSV", downloadLabels));
  return h("div.heading.with-tools", null, heading("Labels", about), tools);
}

/** @param {string} label */
function read(label) {
  /** @param {Picture} picture */
  const keeps = (picture) => labelOf(picture) === label;
  /** @param {Picture} picture */
  const strength = (picture) => -surety(picture);
  const hint = () => "The least sure come first.";
  return [{ text: `Label: ${label}`, without: "", keeps, strength, hint }];
}

/** @param {Picture[]} pictures */
function options(pictures) {
  return !route.label && classesOf(pictures).map(([label, some]) => filterOption(`Label: ${label}`, { label }, some));
}

/** @param {Picture} picture */
function panel(picture) {
  const label = labelOf(picture);
  const how = hasGivenLabel(picture) ? "given by you" : `probability ${percent(surety(picture) / 1000)}`;
  const chip = h("a.chip", { href: freshLink("node", 0, { label }) }, h("span.name", null, label));
  return label && section("Label", null, h("span.badge", null, how), chip);
}

addFilter({ name: "label", rank: 10, when, read, options });
addPanel({ name: "label", rank: 10, when, draw: panel });
addView({
  name: "labels",
  rank: 40,
  label: "Labels",
  when,
  draw: () => ({ title: "Labels", content: [labelsHeading(), classSection()] }),
});
