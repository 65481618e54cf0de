// Which pictures a search finds. The steps are those of `_analysis/words`, so that the page and the command agree.

import { stem } from "../vendor/stemmer.mjs";
import { model } from "./data.js";

const WORD = 0; // the kind of the user's own texts
const TERM = 2; // and of the vocabulary's. Between them are dates and places.
const STATED = 255;

/**
 * A text that can be searched for: that of a column of the model's index, or the name that the user gave to a node.
 * @typedef {{text: string, stems: string[], kind: number, index?: number, row?: number}} Known
 */

/** @type {{pattern: RegExp, dropped: RegExp, fixed: Map<string, string>, stops: Set<string>} | undefined} */
let rules;
/** @type {Known[] | undefined} */
let indexed;
/** @type {Int32Array | undefined} */
let pictures;

/**
 * Stop words are left out unless there is no other.
 * @param {string} text
 * @returns {string[]}
 */
function stems(text) {
  rules ??= {
    pattern: new RegExp(model.search.pattern, "gu"),
    dropped: new RegExp(model.search.dropped, "gu"),
    fixed: new Map(Object.entries(model.search.fixed)),
    stops: new Set(model.search.stops),
  };
  const { pattern, dropped, fixed, stops } = rules;
  const words = text.normalize("NFKD").toLowerCase().replace(dropped, "").match(pattern) ?? [];
  const telling = words.filter((word) => !stops.has(word));
  return (telling.length ? telling : [...words]).map((word) => fixed.get(word) ?? stem(word));
}

/** @returns {Known[]} */
function everyKnown() {
  const { texts, kinds } = model.search;
  indexed ??= texts.map((text, index) => ({ text, index, stems: stems(text), kind: kinds[index] }));
  const named = model.nodes.filter(({ parent, source }) => parent && source === "user");
  return [...named.map(({ name, row }) => ({ text: name, row, stems: stems(name), kind: WORD })), ...indexed];
}

/**
 * For each phrase, the texts that have it. The longest known phrases are taken from left to right.
 * @param {string} text
 */
function phrasesOf(text) {
  const all = everyKnown();
  const phrases = [];
  for (let rest = stems(text); rest.length; ) {
    const homes = all.filter((known) => known.stems.includes(rest[0]));
    const leading = homes.filter((known) => known.stems.every((word, at) => word === rest[at]));
    const phrase = rest.slice(0, Math.max(1, ...leading.map((known) => known.stems.length)));
    phrases.push(
      homes.filter(({ kind, stems }) =>
        kind === WORD ? phrase.every((word) => stems.includes(word)) : stems.join() === phrase.join(),
      ),
    );
    rest = rest.slice(phrase.length);
  }
  return phrases;
}

/** @param {Known[]} texts */
function havingAny(texts) {
  if (!pictures) {
    pictures = model.searchSteps.slice();
    for (let at = 1; at < pictures.length; at++) pictures[at] += pictures[at - 1];
  }
  const byNode = new Uint8Array(model.nodes.length);
  for (const { row } of texts) if (row !== undefined) byNode[row] = STATED;
  for (const { row, parent } of model.nodes) if (parent) byNode[row] ||= byNode[parent.row];
  const found = Uint8Array.from(model.node, (row) => byNode[row]);
  for (const { index } of texts)
    if (index !== undefined)
      for (let at = model.searchStarts[index]; at < model.searchStarts[index + 1]; at++)
        found[pictures[at]] = Math.max(found[pictures[at]], model.searchLevels[at]);
  return found;
}

/**
 * The text must not begin or end inside a word or a number, so "cat" finds "cats/1" but not "vacation".
 * @param {string} text
 */
function inFileNames(text) {
  const before = /^[a-z]/.test(text) ? "(?<![a-z])" : /^\d/.test(text) ? "(?<!\\d)" : "";
  const after = /[a-z]$/.test(text) ? "s?(?![a-z])" : /\d$/.test(text) ? "(?!\\d)" : "";
  const pattern = new RegExp(before + text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + after);
  return Uint8Array.from(model.files, (file) => (pattern.test(file.toLowerCase()) ? STATED : 0));
}

/**
 * For each picture, 0 if it is no match, or else a strength, which is 255 for what is stated and not inferred.
 * Where only the network can read the query, the page finds no more than the names of files.
 * @param {string} query
 * @returns {{found: Uint8Array, needsServe: boolean}}
 */
export function findPictures(query) {
  const text = query.trim().toLowerCase();
  const filed = inFileNames(text);
  const parts = query.split(",").map(phrasesOf);
  const phrases = parts.flat();
  if (!phrases.length) return { found: filed, needsServe: false };
  // "red car" says more than "red, car".
  const isPlain = parts.every((part) => part.filter((texts) => texts.every(({ kind }) => kind === TERM)).length < 2);
  if (!isPlain || phrases.some((texts) => !texts.length)) {
    const isFile = /^\S*[\d_./]\S*$/.test(text) && filed.some(Boolean);
    return { found: filed, needsServe: model.search.named && !isFile };
  }
  const each = phrases.map(havingAny);
  const found = filed.map(
    (level, picture) => level || each.reduce((least, one) => Math.min(least, one[picture]), STATED),
  );
  return { found, needsServe: false };
}

/**
 * The groups whose names have all the words of the query.
 * @param {string} query
 */
export function findNodes(query) {
  const wanted = stems(query);
  const named = wanted.length ? model.nodes.filter((node) => node.parent && node.source) : [];
  return named.filter((node) => wanted.every((word) => stems(node.name).includes(word)));
}

/**
 * The texts that begin with `start` and find a picture.
 * @param {string} start
 */
export function completions(start) {
  const starts = model.searchStarts;
  const finding = everyKnown().filter(({ index }) => index === undefined || starts[index + 1] > starts[index]);
  const texts = new Set(finding.map(({ text }) => text));
  return start ? [...texts].filter((text) => text !== start && text.toLowerCase().startsWith(start.toLowerCase())) : [];
}

/**
 * What the network sees in a picture, best first.
 * @param {number} picture
 * @returns {{word: string, probability: number}[]}
 */
export function keywordsOf(picture) {
  const { texts, kinds, keywords } = model.search;
  const first = kinds.indexOf(TERM);
  const places = Array.from({ length: keywords }, (_, place) => picture * keywords + place);
  return places
    .filter((at) => model.keywordTerms[at] >= 0)
    .map((at) => ({ word: texts[first + model.keywordTerms[at]], probability: model.keywordPercent[at] / 100 }));
}
