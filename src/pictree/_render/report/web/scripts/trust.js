// How far a fit can be trusted: a verdict, the subjects that are in doubt, its traces, and the settings it ran with.

import { traceChart } from "./chart.js";
import { model } from "./data.js";
import { button, h, heading, icon, refill, section } from "./dom.js";
import { download } from "./download.js";
import { capitalised, percent } from "./format.js";
import { isUnstable, nameOf } from "./labels.js";
import { addView } from "./registry.js";
import { freshLink } from "./route.js";

const MOST_LISTED = 60;

/** @param {Verdict} verdict */
function verdictCard({ doubtful, headline, statements }) {
  const text = [h("h3", null, headline), statements.map((statement) => h("p", null, statement))];
  return h(
    doubtful ? "div.verdict.warning" : "div.verdict",
    null,
    icon(doubtful ? "alert" : "check"),
    h("div", null, text),
  );
}

function unstableSubjects() {
  const subjects = model.nodes.filter((node) => node.subject && node.size && isUnstable(node));
  /** @param {Group} node */
  const chip = (node) =>
    h("a.chip", { href: freshLink("node", node.id) }, nameOf(node), h("span.count", null, percent(node.stability)));
  subjects.sort((a, b) => a.stability - b.stability);
  return (
    subjects.length > 0 && [
      h("h3", null, "Subjects to look through first"),
      h("div.chips.unstable-subjects", null, subjects.slice(0, MOST_LISTED).map(chip)),
    ]
  );
}

/** @param {Chain} chain @param {AbortSignal} signal */
function charts(chain, signal) {
  /** @param {[string, string]} series */
  const card = ([key, label]) => {
    /** @param {string} group */
    const draws = (group) => chain.draws[group]?.[key]?.[0] ?? [];
    const caption = h("figcaption", null, h("b.name", null, capitalised(label)));
    return h("figure.card", null, caption, traceChart(draws("warmup_posterior"), draws("posterior"), label, signal));
  };
  return [
    h("p.about", null, "The shaded sweeps are the warm-up, which the result leaves out."),
    h("div.charts", null, Object.entries(chain.series).map(card)),
  ];
}

/** @param {unknown} value */
function settingText(value) {
  if (typeof value === "number") return String(Number.isInteger(value) ? value : Number(value.toPrecision(4)));
  return { true: "yes", false: "no", null: "none" }[String(value)] ?? String(value);
}

/** @param {Chain} chain @param {AbortSignal} signal */
function chainSection(chain, signal) {
  const save = () => download(`${chain.of}-traces.json`, JSON.stringify(chain.draws), "application/json");
  const sampled = Object.keys(chain.series).length > 0;
  /** @param {[string, unknown]} setting */
  const setting = ([name, value]) =>
    h("div", null, h("dt", null, name.replaceAll("_", " ")), h("dd", null, settingText(value)));
  return section(
    `The ${chain.of}`,
    null,
    sampled && button("download", "Traces for ArviZ", save),
    sampled && charts(chain, signal),
    h("h3", null, "Settings"),
    h("dl.pairs.settings", null, Object.entries(chain.settings).map(setting)),
  );
}

/** @param {AbortSignal} signal */
function trustView(signal) {
  const about = [
    ...model.notes,
    "Made by pictree. It holds a small copy of the pictures with their names, words and folder, and uses no network.",
    "Keys: type to search, Alt+Up goes up a level, the arrows move through the outline and the pictures, R shows or hides a picture's regions, and Esc closes it.",
  ];
  const ontoggle = () => {
    if (research.open)
      refill(
        sweeps,
        model.chains.map((chain) => chainSection(chain, signal)),
      );
  };
  const sweeps = h("div");
  const research = h(
    "details.research",
    { ontoggle },
    h("summary", null, "For researchers: traces and settings"),
    sweeps,
  );
  return {
    title: "Trust",
    content: [
      heading("Trust", "Which results you can rely on, and what to do about the others."),
      model.verdicts.map(verdictCard),
      unstableSubjects(),
      section(
        "This file",
        null,
        null,
        about.map((text) => h("p.about", null, text)),
      ),
      research,
    ],
  };
}

const flagged = () => model.verdicts.some(({ doubtful }) => doubtful);
addView({ name: "trust", rank: 80, label: "Trust", flagged, draw: trustView });
