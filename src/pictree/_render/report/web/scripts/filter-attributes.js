// Filtering by attributes: `with=3,-5` keeps the pictures that have attribute 3 and the opposite of attribute 5.

import { model, strongest } from "./data.js";
import { filterOption } from "./filters.js";
import { signedName } from "./labels.js";
import { addFilter } from "./registry.js";
import { filterToken, route } from "./route.js";

/** @param {string} value */
function tokensOf(value) {
  return [...new Set(value.split(","))].filter(
    (token) => /^-?\d+$/.test(token) && model.attributes[Math.abs(Number(token))],
  );
}

/** @param {string} value @returns {Condition[]} */
function read(value) {
  return tokensOf(value).map((token, _, tokens) => {
    const [attribute, sign] = [model.attributes[Math.abs(Number(token))], token.startsWith("-") ? -1 : 1];
    /** @param {Picture} picture */
    const strength = (picture) => sign * attribute.strengths[picture];
    return {
      text: signedName(attribute, sign),
      without: tokens.filter((other) => other !== token).join(","),
      keeps: (picture) => strength(picture) > 0,
      strength,
      hint: () => "Strongest first.",
    };
  });
}

/**
 * The attributes that `pictures` have, the commonest first.
 * @param {Picture[]} pictures
 */
function options(pictures) {
  const tokens = tokensOf(route.with);
  return model.attributes
    .flatMap((attribute) => [1, -1].map((sign) => ({ attribute, sign, having: strongest(attribute, sign, pictures) })))
    .filter(({ attribute, sign, having }) => having.length && !tokens.includes(filterToken(attribute, sign)))
    .sort((a, b) => b.having.length - a.having.length)
    .map(({ attribute, sign, having }) =>
      filterOption(signedName(attribute, sign), { with: [...tokens, filterToken(attribute, sign)].join(",") }, having),
    );
}

addFilter({ name: "with", rank: 80, when: () => model.attributes.length > 0, read, options });
