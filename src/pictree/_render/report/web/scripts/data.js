// The model, as `payload.py` lays it out. A picture is its row number, and nodes and attributes are objects.
// A node has a `row` in `model.nodes` and in other lists by node, and an `id` for links and for all that people see.

import { embedded, unpackColumns } from "./unpack.js";

export const model = /** @type {Model} */ ({ revision: 0 });
/** @type {Map<number, Group>} */
const byId = new Map();

const HUES = [165, 250, 60, 320, 205, 25, 125, 285, 90, 355, 230, 145];

export async function loadModel() {
  const { columns, perNode, ...rest } = JSON.parse(embedded("model"));
  const { nodes } = Object.assign(model, rest, await unpackColumns(columns));
  model.notes = JSON.parse(embedded("notes"));
  model.count = model.files.length;
  model.dropped = new Uint8Array(model.count);
  model.ownStarts = starts(model.ownCounts);
  model.suggestedStarts = starts(model.suggestedCounts);
  for (const [name, values] of Object.entries(perNode))
    for (const [row, node] of nodes.entries()) node[name] = values[row];
  linkNodes(nodes);
  model.attributes.forEach((attribute, id) => {
    attribute.id = id;
    attribute.strengths = model.strengths.subarray(id * model.count, (id + 1) * model.count);
  });
}

/** @param {Column} counts */
export function starts(counts) {
  const result = new Int32Array(counts.length + 1);
  for (let i = 0; i < counts.length; i++) result[i + 1] = result[i] + counts[i];
  return result;
}

/** Make `model.nodes` of nodes whose `parent` is an id, parents first, and put the pictures in them. */
export function linkNodes(/** @type {any[]} */ nodes) {
  byId.clear();
  nodes.forEach((node, row) => {
    const parent = nodeById(node.parent) ?? null;
    Object.assign(node, { row, parent, children: [], size: 0, path: [...(parent?.path ?? []), node] });
    parent?.children.push(node);
    node.itsSubject = node.subject ? node : (parent?.itsSubject ?? null);
    byId.set(node.id, node);
  });
  model.nodes = nodes;
  const rows = new Int32Array(nodes.reduce((most, { id }) => Math.max(most, id), 0) + 1);
  for (const node of nodes) rows[node.id] = node.row;
  model.node = model.nodeId.map((id) => rows[id] ?? 0);
  const ending = new Int32Array(nodes.length);
  for (const picture of model.order) ending[model.node[picture]]++;
  for (const node of nodes.toReversed()) {
    node.size += ending[node.row];
    if (node.parent) node.parent.size += node.size;
  }
  for (const node of model.nodes) {
    node.children.sort((a, b) => b.size - a.size);
    node.hue = node.parent?.parent ? node.parent.hue : HUES[Math.max(0, nodes[0].children.indexOf(node)) % HUES.length];
  }
}

/** @param {number} id */
export function nodeById(id) {
  return byId.get(id);
}

/** @param {Picture} picture */
export function nodeOf(picture) {
  return model.nodes[model.node[picture]];
}

/**
 * The subjects that lie below `node`, the largest first.
 * @param {Group} node
 */
export function subjectsBelow(node) {
  const subjects = model.nodes.filter((other) => other.subject && other !== node && other.path.includes(node));
  return subjects.sort((a, b) => b.size - a.size);
}

/** @param {Picture} picture */
export function labelOf(picture) {
  return model.labels[model.label[picture]];
}

/**
 * Whether the user gave the picture its label, which was otherwise spread to it.
 * @param {Picture} picture
 */
export function hasGivenLabel(picture) {
  return model.labelProbability[picture] === 1000;
}

/** @param {Picture} picture */
export function sizeOf(picture) {
  return [model.sizes[2 * picture] || 1, model.sizes[2 * picture + 1] || 1];
}

/** @param {Picture} picture */
export function ownWords(picture) {
  const ids = model.ownWords.subarray(model.ownStarts[picture], model.ownStarts[picture + 1]);
  return Array.from(ids, (id) => model.vocabulary[id]);
}

/** Pairs of a word and its probability. @param {Picture} picture @returns {[string, number][]} */
export function suggestedWords(picture) {
  const start = model.suggestedStarts[picture];
  const ids = model.suggestedWords.subarray(start, model.suggestedStarts[picture + 1]);
  return Array.from(ids, (id, i) => [model.vocabulary[id], Math.min(0.999, model.suggestedPercent[start + i] / 100)]);
}

/** @param {Picture} picture */
export function similarTo(picture) {
  const width = model.neighbours.length / model.count;
  return [...model.neighbours.subarray(picture * width, (picture + 1) * width)].filter(
    (other) => other >= 0 && !model.dropped[other],
  );
}

/**
 * The revision keeps the browser from showing what it has kept of a file that has changed since.
 * @param {string} kind @param {Picture} picture
 */
export function servedAddress(kind, picture) {
  return `${kind}/${model.ids[picture]}?${model.served.revision}`;
}

/**
 * The address of the original file, or null for a row that has no picture.
 * @param {Picture} picture
 */
export function originalOf(picture) {
  const folder = model.folders[model.folder[picture]];
  if (folder === undefined) return null;
  if (model.served) return servedAddress("picture", picture);
  /** @param {string} part */
  const encode = (part) => encodeURIComponent(part.replace(/\p{Surrogate}/gu, "\ufffd"));
  return `${folder}/${(model.relative[picture] ?? model.files[picture]).split("/").map(encode).join("/")}`;
}

/**
 * The pictures among `pictures` that have an attribute with this sign, strongest first.
 * @param {Attribute} attribute @param {number} sign
 */
export function strongest(attribute, sign, /** @type {Pictures} */ pictures = model.order) {
  const { strengths } = attribute;
  const byStrength = Array.from({ length: 128 }, () => /** @type {Picture[]} */ ([]));
  for (const picture of pictures)
    if (sign * strengths[picture] > 0) byStrength[sign * strengths[picture]].push(picture);
  return [].concat(...byStrength.reverse());
}
