// What can be done to pictures and to groups, each with the question that it asks first.

import { classesOf } from "../scripts/classes.js";
import { hasGivenLabel, model, nodeOf } from "../scripts/data.js";
import { counted } from "../scripts/format.js";
import { link, nodeLink, route } from "../scripts/route.js";
import { currentNode, selection } from "../scripts/selection.js";
import { browsing } from "../scripts/thumbnails.js";
import { offerFollowers } from "./followers.js";
import { picked, setPicked } from "./picked.js";
import { pick } from "./picker.js";
import { edit } from "./server.js";

/** @typedef {{ id: number, name: string }} Target A group, perhaps one that the page does not have yet. */

const MOST_MATCHES = 40;
/** @type {number[]} */
const recent = []; // the ids of the groups last moved to, the latest first

/** The last move or label, to do again to other pictures. */
/** @type {{ label: string, act: (pictures: Picture[]) => unknown }} */
export const again = { label: "", act: null };

/** @param {string} name @param {string} text */
function matches(name, text) {
  /** @param {string} words */
  const fold = (words) => words.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return fold(text)
    .split(/\s+/)
    .every((term) => fold(name).includes(term));
}

/**
 * Options for the groups that fit `text`: those used last, then those of that very name, subjects, and large ones.
 * @param {string} text @param {(node: Group) => unknown} allowed @param {(node: Group) => unknown} act
 */
function groupOptions(text, allowed, act) {
  /** @param {Group} node */
  const standing = (node) => [
    Number(text === String(node.id) || text.toLowerCase() === node.name.toLowerCase()),
    recent.includes(node.id) ? recent.length - recent.indexOf(node.id) : 0,
    Number(node.subject),
    node.parent ? node.size : 0,
  ];
  /** @param {Group} a @param {Group} b */
  const better = (a, b) =>
    standing(b)
      .map((value, i) => value - standing(a)[i])
      .find(Boolean) ?? 0;
  const nodes = model.nodes.filter((node) => allowed(node) && (matches(node.name, text) || text === String(node.id)));
  return nodes
    .sort(better)
    .slice(0, MOST_MATCHES)
    .map((node) => ({
      name: node.name,
      guess: node.guess,
      hint: [counted(node.size, "picture"), node.parent?.parent && `in ${node.parent.name}`, `group ${node.id}`]
        .filter(Boolean)
        .join(" · "),
      pictures: selection().below[node.row],
      act: () => act(node),
    }));
}

/**
 * The selection is cleared at once, so that the next can be made while this edit is being saved.
 * @param {string} kind @param {Picture[]} pictures @param {EditFields} fields
 */
async function editPictures(kind, pictures, fields) {
  const [before, edited] = [[...picked.pictures], new Set(pictures)];
  setPicked(before.filter((picture) => !edited.has(picture)));
  const answer = await edit(kind, { pictures, ...fields });
  if (!answer && !picked.pictures.size) setPicked(before.filter((picture) => browsing.shown.includes(picture)));
  return answer;
}

/** @param {Target} target */
function willRepeatMove(target) {
  recent.unshift(target.id);
  again.label = `Move to ${target.name}`;
  again.act = (others) => moveTo(target, others);
}

/** @param {Target} target @param {Answer} answer */
function movedTo(target, answer) {
  offerFollowers(answer.followers, target.name, (followers) => moveTo(target, followers));
}

/**
 * Where to go if moving `pictures` away empties the group that is on show, which then ceases to be.
 * @param {Target} target
 */
function ifEmptied(target) {
  const shown = route.view === "node" && currentNode().id;
  return (/** @type {Answer} */ answer) => answer.gone?.includes(shown) && nodeLink({ id: answer.made ?? target.id });
}

/** @param {Target} target @param {Picture[]} pictures */
export async function moveTo(target, pictures) {
  const done = `Moved ${counted(pictures.length, "picture")} to “${target.name}”`;
  willRepeatMove(target);
  const answer = await editPictures("move", pictures, { target: target.id, done, goTo: ifEmptied(target) });
  if (answer) movedTo(target, answer);
}

/** @param {Group} parent @param {string} text @param {Picture[]} pictures */
async function makeGroup(parent, text, pictures) {
  const done = `Made ${text ? `“${text}”` : "a group"} in “${parent.name}”`;
  const answer = await editPictures("new", pictures, { target: parent.id, text, done, goTo: ifEmptied(parent) });
  if (!answer || !pictures.length) return;
  const made = { id: answer.made, name: text || `Group ${answer.made}` };
  willRepeatMove(made);
  movedTo(made, answer);
}

/**
 * A new group can go beside the group on show, inside it, or at the top.
 * @param {string} text @param {Picture[]} pictures
 */
function newGroupOptions(text, pictures) {
  const here = route.view === "node" ? currentNode() : model.nodes[0];
  const homes = new Set([here.children.length || !pictures.length ? here : here.parent, here, model.nodes[0]]);
  return [...homes].filter(Boolean).map((parent) => ({
    name: text ? `New group “${text}”` : "New group without a name",
    hint: parent.parent ? `in ${parent.name}` : "at the top",
    act: () => makeGroup(parent, text, pictures),
  }));
}

/** @param {Picture[]} pictures */
export function move(pictures) {
  /** @param {Group} node */
  const allowed = (node) => node.parent || pictures.some((picture) => nodeOf(picture).parent);
  pick(`Move ${counted(pictures.length, "picture")} to`, "A group's name or number", (text) => [
    ...groupOptions(text, allowed, (node) => moveTo(node, pictures)),
    ...(text ? newGroupOptions(text, pictures) : []),
  ]);
}

/** @param {Picture[]} pictures */
export function newGroup(pictures) {
  const title = pictures.length ? `New group of ${counted(pictures.length, "picture")}` : "New group";
  pick(title, "Its name", (text) => newGroupOptions(text, pictures));
}

/** @param {string} text @param {Picture[]} pictures */
function giveLabel(text, pictures) {
  if (text) [again.label, again.act] = [`Label as ${text}`, (others) => giveLabel(text, others)];
  editPictures("label", pictures, { text });
}

/**
 * What has been typed comes first, so Enter saves that. With nothing typed, the likeliest class does.
 * @param {Picture[]} pictures
 */
export function label(pictures) {
  const all = new Map(classesOf(model.order));
  const known = new Set([...classesOf(pictures).map(([name]) => name), ...all.keys(), ...model.classNames]);
  /** @param {string} name @param {string} text */
  const option = (name, text) => ({ name, pictures: all.get(text), act: () => giveLabel(text, pictures) });
  pick(`Label ${counted(pictures.length, "picture")} as`, "A label", (text) => [
    text && option(known.has(text) ? text : `New label “${text}”`, text),
    ...[...known]
      .filter((name) => name !== text && matches(name, text))
      .slice(0, MOST_MATCHES)
      .map((name) => option(name, name)),
    !text && pictures.some(hasGivenLabel) && option("Take their labels back", ""),
  ]);
}

/** @param {string} label */
export function renameClass(label) {
  /** @param {string} text */
  const option = (text) => ({
    name: model.labels.includes(text) && text !== label ? `Join it with the class “${text}”` : `Name it “${text}”`,
    act: () => edit("rename-class", { label, text, goTo: () => link({ label: text }) }),
  });
  pick(`Rename the class “${label}”`, "Its name", (text) => [text && option(text)], label);
}

/** @param {Picture[]} pictures */
export function drop(pictures) {
  const shown = currentNode();
  /** @param {Answer} answer */
  const goTo = ({ gone }) =>
    route.view === "node" && gone?.includes(shown.id) && nodeLink(shown.path.findLast(({ id }) => !gone.includes(id)));
  editPictures("drop", pictures, { goTo, done: `Dropped ${counted(pictures.length, "picture")}; no file is touched` });
}

/** @param {Group} node */
export function rename(node) {
  /** @param {string} text */
  const option = (text) => ({
    name: text ? `Name it “${text}”` : "Go back to the automatic name",
    act: () => edit("rename", { node: node.id, text, done: text ? `Named it “${text}”` : undefined }),
  });
  pick(
    "Rename this group",
    "Its name",
    (text) => [option(text)],
    node.source ? node.name.replace(node.guess ? /\?$/ : "", "") : "",
  );
}

/** @param {Group} node */
export function split(node) {
  const goTo = () => nodeLink(node.parent ?? node, { show: "tree" });
  edit("split", { node: node.id, goTo });
}

/** @param {Group} target @param {Group} node */
export function mergeInto(target, node) {
  const done = `Merged “${node.name}” into “${target.name}”`;
  edit("merge", { node: node.id, target: target.id, done, goTo: () => nodeLink(target) });
}

/** @param {Group} target @param {Group} node */
export function moveGroupInto(target, node) {
  edit("move-node", { node: node.id, target: target.id, done: `Moved “${node.name}” into “${target.name}”` });
}

/** @param {Group} node */
export function merge(node) {
  /** @param {string} text */
  const options = (text) =>
    groupOptions(
      text,
      (other) => !other.path.includes(node),
      (target) => mergeInto(target, node),
    );
  pick(`Merge “${node.name}” into`, "A group's name or number", options);
}

/** @param {Group} node */
export function moveGroup(node) {
  /** @param {Group} other */
  const allowed = (other) => !other.path.includes(node) && other !== node.parent;
  pick(`Move “${node.name}” into`, "A group's name or number", (text) =>
    groupOptions(text, allowed, (target) => moveGroupInto(target, node)),
  );
}
