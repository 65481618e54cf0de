// When the pictures were taken: a timeline, and the filter `taken=2019-07`, `taken=2018..2019-03-05` or `taken=none`.

import { model } from "./data.js";
import { h, section } from "./dom.js";
import { filterOption } from "./filters.js";
import { capitalised, counted } from "./format.js";
import { oneTabStop } from "./keys.js";
import { addFilter, addSection } from "./registry.js";
import { go, link, route } from "./route.js";

const NO_TIME = -(2 ** 31);
const MINUTE = 60_000;
const MOST_BARS = 100;
const MOST_TICKS = 6;
const [YEAR, MONTH, DAY] = [4, 7, 10]; // a period is written as the first characters of its ISO date
const PERIOD = /^\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01]))?)?$/;

// Times are on the camera's clock, so they are never moved to the reader's time zone.
/** @param {Intl.DateTimeFormatOptions} parts */
const formatter = (parts) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", year: "numeric", ...parts });
const FORMATS = {
  [YEAR]: formatter({}),
  [MONTH]: formatter({ month: "long" }),
  [DAY]: formatter({ month: "long", day: "numeric" }),
};

/** @param {Picture} picture */
export const hasTime = (picture) => Boolean(model.taken) && model.taken[picture] !== NO_TIME;
/** @param {number} minutes */
const iso = (minutes) => new Date(minutes * MINUTE).toISOString();
/** @param {string} period */
const startOf = (period) => Date.parse(period) / MINUTE;
/** @param {string} period */
const nameOf = (period) => FORMATS[period.length].format(new Date(period));

/**
 * The day of a picture as a value of the filter, and its time in words.
 * @param {Picture} picture
 */
export function timeOf(picture) {
  const time = iso(model.taken[picture]);
  return { day: time.slice(0, DAY), text: `${nameOf(time.slice(0, DAY))}, ${time.slice(11, 16)}` };
}

/** @param {string} period */
function next(period) {
  const date = new Date(period);
  if (period.length === DAY) date.setUTCDate(date.getUTCDate() + 1);
  else date.setUTCMonth(date.getUTCMonth() + (period.length === YEAR ? 12 : 1));
  return date.toISOString().slice(0, period.length);
}

/** @param {string} value @returns {Condition[]} */
function read(value) {
  if (value === "none") return [{ text: "No date", without: "", keeps: (picture) => !hasTime(picture) }];
  const [first, last = first] = value.split("..");
  if (![first, last].every((period) => PERIOD.test(period) && period < "9999")) return [];
  const [from, until] = [startOf(first), startOf(next(last))];
  const text = first === last ? nameOf(first) : `${nameOf(first)} to ${nameOf(last)}`;
  return [{ text, without: "", keeps: (picture) => from <= model.taken[picture] && model.taken[picture] < until }];
}

/**
 * Every period of `length` from the first of the pictures to the last, each with its pictures.
 * @param {Picture[]} dated @param {number} length
 */
function periodsOf(dated, length) {
  const days = Map.groupBy(dated, (picture) => Math.floor(model.taken[picture] / 1440));
  const filled = Map.groupBy(days.keys(), (day) => iso(day * 1440).slice(0, length));
  const sorted = [...filled.keys()].sort();
  /** @type {[string, Picture[]][]} */
  const periods = [];
  for (let period = sorted[0]; period <= sorted.at(-1); period = next(period))
    periods.push([period, (filled.get(period) ?? []).flatMap((day) => days.get(day))]);
  return periods;
}

/**
 * The first and last time of the bars. A few dates that lie far from all others, as from a wrong clock, are left out.
 * @param {Picture[]} dated
 */
function spanOf(dated) {
  const times = Int32Array.from(dated, (picture) => model.taken[picture]).sort();
  const few = times.length < 5 ? 0 : Math.ceil(times.length / 20);
  const [low, high] = [times[few], times.at(-1 - few)];
  const margin = Math.max(high - low, 7 * 1440);
  return [times.find((time) => time >= low - margin), times.findLast((time) => time <= high + margin)];
}

/**
 * The shortest periods of which there are not too many.
 * @param {number} minutes
 */
function lengthFor(minutes) {
  const days = minutes / 1440;
  return days < MOST_BARS ? DAY : days < 30 * MOST_BARS ? MONTH : YEAR;
}

/**
 * A finger's events all go to the bar that it touched first, so the bar is found from the position.
 * @param {[string, Picture[]][]} periods
 */
function bars(periods) {
  const most = Math.max(...periods.map(([, some]) => some.length));
  /** @param {[string, Picture[]]} period */
  const bar = ([period, some]) => {
    const label = `${nameOf(period)}: ${counted(some.length, "picture")}`;
    const attributes = { title: label, style: { "--share": some.length / most } };
    if (!some.length) return h("span", attributes);
    return h("a", { ...attributes, href: link({ taken: period }), draggable: "false", "aria-label": label });
  };
  let pressed = -1; // the bar on which a drag began
  /** @param {PointerEvent} event */
  const barAt = ({ clientX }) => {
    const { left, width } = element.getBoundingClientRect();
    return Math.max(0, Math.min(periods.length - 1, Math.floor((periods.length * (clientX - left)) / width)));
  };
  /** @param {PointerEvent} event */
  const ends = (event) => [pressed, barAt(event)].sort((a, b) => a - b);
  /** @param {PointerEvent} event */
  const onpointerdown = (event) => {
    pressed = barAt(event);
  };
  /** @param {PointerEvent} event */
  const onpointermove = (event) => {
    if (!event.buttons) pressed = -1;
    const [first, last] = pressed < 0 ? [] : ends(event);
    if (first < last) element.setPointerCapture(event.pointerId);
    for (const [at, one] of [...element.children].entries()) one.classList.toggle("chosen", first <= at && at <= last);
  };
  /** @param {PointerEvent} event */
  const onpointerup = (event) => {
    const [first, last] = ends(event);
    if (first >= 0 && first < last) go(link({ taken: `${periods[first][0]}..${periods[last][0]}` }));
    pressed = -1;
  };
  const listeners = { onpointerdown, onpointermove, onpointerup, onpointercancel: onpointermove };
  const element = h("div.time-bars", listeners, periods.map(bar));
  return oneTabStop(element);
}

/**
 * A link to pictures whose dates lie beyond the bars.
 * @param {Picture[]} pictures @param {string} where
 */
function strays(pictures, where) {
  const days = pictures.map((picture) => timeOf(picture).day).sort();
  const taken = [...new Set([days[0], days.at(-1)])].join("..");
  return days.length > 0 && h("a.chip", { href: link({ taken }) }, `${counted(days.length, "picture")} much ${where}`);
}

/** @param {[string, Picture[]][]} periods */
function ticks(periods) {
  const step = Math.ceil(periods.length / MOST_TICKS);
  /** @param {[string, Picture[]]} period @param {number} at */
  const tick = ([period], at) =>
    at % step === 0 &&
    at + step / 2 <= periods.length &&
    h("span", { style: { "--share": at / periods.length } }, nameOf(period));
  return h("div.time-ticks", { "aria-hidden": "true" }, periods.map(tick));
}

/** @param {Group} node @param {Picture[]} pictures */
function timeline(node, pictures) {
  const dated = pictures.filter(hasTime);
  const [from, until] = spanOf(dated);
  const earlier = dated.filter((picture) => model.taken[picture] < from);
  const within = dated.filter((picture) => model.taken[picture] >= from && model.taken[picture] <= until);
  const later = dated.filter((picture) => model.taken[picture] > until);
  const periods = dated.length ? periodsOf(within, lengthFor(until - from)) : [];
  const occasion = pictures.length === node.size && node.occasion && `${capitalised(node.occasion)}.`;
  if (periods.length < 2 && within.length === dated.length) return occasion && h("p.hint.occasion", null, occasion);
  const undated = pictures.length - dated.length;
  const rest =
    undated > 0 && h("a.chip", { href: link({ taken: "none" }) }, `${counted(undated, "picture")} with no date`);
  const hint = [occasion, "Click a bar, or drag across several."].filter(Boolean).join(" ");
  return section(
    "Timeline",
    hint,
    h("div.chips", null, strays(earlier, "earlier"), strays(later, "later"), rest),
    h("div.timeline", null, bars(periods), ticks(periods)),
  );
}

/** @param {Picture[]} pictures */
function options(pictures) {
  const dated = pictures.filter(hasTime);
  const years = route.taken || !dated.length ? [] : periodsOf(dated, YEAR).filter(([, some]) => some.length);
  return (
    years.length > 1 && years.reverse().map(([year, some]) => filterOption(`Taken in ${year}`, { taken: year }, some))
  );
}

addFilter({ name: "taken", rank: 20, when: () => Boolean(model.taken), read, options });
addSection({ name: "timeline", rank: 80, draw: timeline });
