// The pictures left by the search and the other filters, node by node.

import { model, nodeById, starts } from "./data.js";
import { registered } from "./registry.js";
import { route } from "./route.js";

/** @typedef {Record<number, Picture[]>} ByNode */
/** @type {{ key: string, conditions: (Condition & { name: string })[], below: ByNode, at: ByNode, ranked: boolean, narrowed: boolean, unanswered: string | false }} */
let last = null;

/** The node that the address names, or the root. */
export function currentNode() {
  return nodeById(Number(route.item)) ?? model.nodes[0];
}

/**
 * For each node's row, those of `pictures` that end at it or reach it by way of `parents`, in their order.
 * The lists lie in one typed array and are made when they are read, as most of a large tree's never are.
 * @param {Pictures} pictures @param {Column} parents
 */
function byNode(pictures, parents) {
  const ends = model.node;
  const sizes = new Int32Array(parents.length);
  for (const picture of pictures) sizes[ends[picture]]++;
  for (let row = parents.length - 1; row > 0; row--) if (parents[row] >= 0) sizes[parents[row]] += sizes[row];
  const first = starts(sizes);
  const [all, next] = [new Int32Array(first.at(-1)), first.slice()];
  for (const picture of pictures)
    for (let row = ends[picture]; row >= 0; row = parents[row]) all[next[row]++] = picture;
  /** @param {ByNode} lists @param {string | symbol} key */
  function get(lists, key) {
    const row = Number(key);
    lists[row] ??= Array.from(all.subarray(first[row], first[row + 1]));
    return lists[row];
  }
  return new Proxy(/** @type {ByNode} */ ({}), { get });
}

/** `below[node.row]` holds a node's pictures from typical to odd, and `at[node.row]` those that go no deeper. */
export function selection() {
  const filters = registered("filters").filter(({ name }) => route[name].trim());
  const key = JSON.stringify([model.revision, filters.map(({ name }) => [name, route[name]])]);
  if (last?.key === key) return last;
  const conditions = filters.flatMap(({ name, read }) => read(route[name]).map((one) => ({ name, ...one })));
  const left = conditions.reduce((pictures, { keeps }) => pictures.filter((one) => keeps(one)), model.order);
  const parents = Int32Array.from(model.nodes, (node) => node.parent?.row ?? -1);
  const [below, at] = [byNode(left, parents), byNode(left, new Int32Array(parents.length).fill(-1))];
  const ranked = conditions.some(({ strength }) => strength);
  const unanswered = conditions.find((condition) => condition.unanswered)?.unanswered;
  last = { key, conditions, below, at, ranked, narrowed: conditions.length > 0, unanswered };
  return last;
}

/**
 * By the strengths that the filters give, the first filter deciding first; else the order is kept.
 * @param {Picture[]} pictures
 */
export function bestFirst(pictures) {
  const groups = Map.groupBy(
    selection().conditions.filter(({ strength }) => strength),
    ({ name }) => name,
  );
  /** @param {Condition[]} group @param {Picture} picture */
  const total = (group, picture) => group.reduce((sum, { strength }) => sum + strength(picture), 0);
  return [...groups.values()].reduceRight(
    (sorted, group) => sorted.toSorted((a, b) => total(group, b) - total(group, a)),
    pictures,
  );
}
