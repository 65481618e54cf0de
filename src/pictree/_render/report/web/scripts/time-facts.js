// The other facts of a photograph: filters by `rating`, `camera`, `split` and `near`, and a panel with all of them.

import { model } from "./data.js";
import { h, section } from "./dom.js";
import { filterOption } from "./filters.js";
import { capitalised } from "./format.js";
import { addFilter, addPanel } from "./registry.js";
import { freshLink, route } from "./route.js";
import { hasTime, timeOf } from "./time.js";

const NEAR_KM = 2;
const KM_PER_DEGREE = 111.2;

/** @param {string} name @param {Picture} picture */
const textOf = (name, picture) => model[`${name}Names`]?.[model[name][picture]];

/** @param {string} name @param {number} rank */
function addTextFilter(name, rank) {
  /** @param {string} text */
  const label = (text) => `${capitalised(name)}: ${text}`;
  /** @param {Picture[]} pictures */
  const options = (pictures) => {
    const groups = [...Map.groupBy(pictures, (picture) => textOf(name, picture))];
    return groups
      .filter(([text]) => text && groups.length > 1)
      .sort(([, a], [, b]) => b.length - a.length)
      .map(([text, some]) => filterOption(label(text), { [name]: text }, some));
  };
  /** @type {Filter["read"]} */
  const read = (text) => [{ text: label(text), without: "", keeps: (picture) => textOf(name, picture) === text }];
  addFilter({ name, rank, when: () => Boolean(model[name]), read, options });
}

/**
 * So many stars or more, or with -1 the rejected pictures.
 * @param {number} stars @returns {Condition}
 */
function rated(stars) {
  if (stars < 0) return { text: "Rejected", without: "", keeps: (picture) => model.rating[picture] < 0 };
  const text = `${"★".repeat(stars)}${stars < 5 ? " or more" : ""}`;
  return { text, without: "", keeps: (picture) => model.rating[picture] >= stars };
}

/** @param {Picture[]} pictures */
function ratingOptions(pictures) {
  const given = new Set(route.rating ? [] : pictures.map((picture) => model.rating[picture]));
  return [5, 4, 3, 2, 1, -1]
    .filter((stars) => given.has(stars))
    .map((stars) => filterOption(rated(stars).text, { rating: stars }, pictures.filter(rated(stars).keeps)));
}

/** @param {string} value @returns {Condition[]} */
function near(value) {
  const [latitude, longitude] = value.split(",").map(Number);
  const narrowing = Math.cos((latitude * Math.PI) / 180);
  /** @param {Picture} picture */
  const km = (picture) =>
    KM_PER_DEGREE * Math.hypot(model.latitude[picture] - latitude, (model.longitude[picture] - longitude) * narrowing);
  const text = `Within ${NEAR_KM} km of ${latitude}, ${longitude}`;
  return Number.isFinite(latitude + longitude)
    ? [{ text, without: "", keeps: (picture) => km(picture) <= NEAR_KM }]
    : [];
}

/** @param {Picture} picture */
function panel(picture) {
  /** @param {string} text @param {Changes} changes */
  const chip = (text, changes) => h("a.chip", { href: freshLink("node", 0, changes) }, h("span.name", null, text));
  const [camera, split] = [textOf("camera", picture), textOf("split", picture)];
  const stars = model.rating?.[picture];
  const place = [model.latitude, model.longitude].map((degrees) => degrees?.[picture].toFixed(4));
  const chips = [
    hasTime(picture) && chip(timeOf(picture).text, { taken: timeOf(picture).day }),
    Number.isFinite(Number(place[0])) && chip(place.join(", "), { near: place.join(",") }),
    camera && chip(camera, { camera }),
    stars && chip(stars < 0 ? "Rejected" : "★".repeat(stars), { rating: stars }),
    split && chip(`Split: ${split}`, { split }),
  ].filter(Boolean);
  return chips.length > 0 && section("Facts", null, null, h("div.chips", null, chips));
}

addFilter({
  name: "rating",
  rank: 21,
  when: () => Boolean(model.rating),
  read: (value) => (/^(-1|[1-5])$/.test(value) ? [rated(Number(value))] : []),
  options: ratingOptions,
});
addTextFilter("camera", 22);
addTextFilter("split", 15);
addFilter({ name: "near", rank: 23, when: () => Boolean(model.latitude), read: near });
addPanel({ name: "facts", rank: 20, draw: panel });
