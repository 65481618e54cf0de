// Bringing `model` in line with what the server says has changed, as `state.py` lays that out.

import { linkNodes, model, nodeOf } from "../scripts/data.js";
import { unpackColumns } from "../scripts/unpack.js";

/** @type {{ order?: Int32Array, rows?: Map<number, Picture>, files?: Map<string, Picture> }} */
const loaded = {}; // how things stood when the page was loaded

/** @param {Group} node */
function pathOf(node) {
  return node.path.map(({ id }) => id).join("/");
}

/** @param {Record<string, string>} marks */
function setMarks(marks) {
  const present = Object.entries(marks).filter(([id]) => loaded.rows.has(Number(id)));
  model.marks = new Map(present.map(([id, mark]) => [loaded.rows.get(Number(id)), mark]));
}

export function rememberStart() {
  loaded.order = model.order;
  loaded.rows = new Map(Array.from(model.ids, (id, row) => [id, row]));
  const [paths, ends] = [model.nodes.map(pathOf), model.node];
  model.hasMoved = (picture) => pathOf(nodeOf(picture)) !== paths[ends[picture]];
  setMarks(model.served.marks);
}

/**
 * The pictures of the page that have these names, in that order.
 * @param {string[]} files
 */
export function picturesOf(files) {
  loaded.files ??= new Map(model.files.map((file, row) => [file, row]));
  return files.map((file) => loaded.files.get(file)).filter((row) => model.dropped[row] === 0);
}

/** @param {any[]} changed @param {number[]} gone */
function rearrange(changed, gone) {
  /** @type {Map<number, any>} */
  const nodes = new Map(model.nodes.map((node) => [node.id, Object.assign(node, { parent: node.parent?.id ?? -1 })]));
  for (const id of gone) nodes.delete(id);
  for (const node of changed) nodes.set(node.id, Object.assign(nodes.get(node.id) ?? {}, node));
  const children = Map.groupBy(nodes.values(), ({ parent }) => parent);
  const ordered = children.get(-1);
  for (const node of ordered) ordered.push(...(children.get(node.id) ?? []));
  linkNodes(ordered);
}

/**
 * False if a picture has come back that was dropped before the page was loaded, so that the page lacks it.
 * @param {Difference} changes
 */
export async function applyChanges({ pictures, nodes, gone, labels, classNames, marks }) {
  const { ids, ...columns } = await unpackColumns(pictures);
  const rows = Array.from(ids, (id) => loaded.rows.get(id));
  if (rows.some((row, i) => row === undefined && !columns.dropped[i])) return false;
  for (const [name, values] of Object.entries(columns))
    for (const [i, row] of rows.entries()) if (row !== undefined) model[name][row] = values[i];
  model.order = loaded.order.filter((picture) => !model.dropped[picture]);
  Object.assign(model, { labels, classNames });
  setMarks(marks);
  rearrange(nodes, gone);
  model.revision++;
  return true;
}
