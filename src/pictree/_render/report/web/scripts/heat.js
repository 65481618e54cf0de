// The attributes of the open picture: a row for each in the panel, and a heat map of where the picture shows it.

import { model } from "./data.js";
import { h, section } from "./dom.js";
import { percent } from "./format.js";
import { nameOf, signedName } from "./labels.js";
import { LARGE, mapsOf, previewRow, SMALL, shade, spotlight } from "./overlay.js";
import { addOverlay, addPanel } from "./registry.js";
import { filterToken, freshLink, route } from "./route.js";

const MOST_ATTRIBUTES = 8;
const LEAST_CLEAR = 95; // percent; below it an attribute is often only a likeness

/** `attribute` is the one whose crop was last opened from the gallery. */
export const followed = { attribute: /** @type {Attribute} */ (null) };
const drawn = new Map(); // by picture, from its overlay to its panel

/**
 * By id, which is the order of their maps.
 * @param {Picture} picture
 */
function attributesOf(picture) {
  return model.attributes.filter((attribute) => attribute.strengths[picture]);
}

/** @param {Picture} picture */
function strongestFirst(picture) {
  return attributesOf(picture).sort((a, b) => Math.abs(b.strengths[picture]) - Math.abs(a.strengths[picture]));
}

/** @param {Picture} picture */
async function overlay(picture) {
  const { heat } = await mapsOf(picture);
  if (!heat) return null;
  const having = attributesOf(picture);
  /** @param {Attribute} attribute @param {number} pixels */
  const shadeOf = (attribute, pixels) => shade(heat, heat.maps[having.indexOf(attribute)] ?? new Uint8Array(), pixels);
  /** @type {(attribute: Attribute) => () => [HTMLElement, string]} */
  const view = (attribute) => () => [shadeOf(attribute, LARGE), `Where it has “${attribute.name}”`];
  const asked = route.view === "attributes" ? [followed.attribute?.id] : (route.with ?? "").split(",");
  const chosen = having.find(({ id }) => asked.map(String).includes(String(id)));
  const { drawing, rest, lightOn } = spotlight("heat");
  rest(view(chosen ?? strongestFirst(picture)[0]));
  /** @param {HTMLElement} row @param {Attribute} attribute */
  const connect = (row, attribute) => lightOn(row, view(attribute));
  drawn.set(picture, { shadeOf, connect });
  return { label: "Attributes", drawing, first: Boolean(chosen) };
}

/** @param {Picture} picture */
function panel(picture) {
  const [having, maps] = [strongestFirst(picture), drawn.get(picture)];
  drawn.delete(picture);
  /** @param {Attribute} attribute */
  const chanceOf = (attribute) => model.attributePercents[attribute.id * model.count + picture];
  /** @param {Attribute} attribute */
  const rowOf = (attribute) => {
    const strength = attribute.strengths[picture];
    const name = nameOf({ name: signedName(attribute, strength), guess: attribute.guess });
    const link = h("a", { href: freshLink("node", 0, { with: filterToken(attribute, strength) }) }, name);
    const chance = chanceOf(attribute);
    const remark = chance
      ? `probability ${percent(Math.min(0.999, chance / 100))}`
      : `${percent(Math.abs(strength) / 127)} as strong as in its strongest picture`;
    const row = previewRow(picture, maps?.shadeOf(attribute, SMALL), link, remark);
    return maps?.connect(row, attribute) ?? row;
  };
  const shown = having.slice(0, MOST_ATTRIBUTES);
  const faint = shown.filter((attribute) => chanceOf(attribute) < LEAST_CLEAR);
  const clear = shown.filter((attribute) => !faint.includes(attribute));
  /** @param {Attribute[]} attributes */
  const list = (attributes) => h("ul.parts.traits", null, attributes.map(rowOf));
  const likenesses = faint.length > 0 && [h("p.hint", null, "Less clearly, and perhaps only a likeness:"), list(faint)];
  const hint = having.length > MOST_ATTRIBUTES && `The strongest ${MOST_ATTRIBUTES} of ${having.length}.`;
  return having.length > 0 && section("Attributes", hint, null, list(clear), likenesses);
}

addOverlay({ name: "attributes", rank: 20, draw: overlay });
addPanel({ name: "attributes", rank: 50, draw: panel });
