// Reading what `packing.py` wrote into the page.

/** @type {Record<string, new (bytes: ArrayBuffer) => Column>} */
const ARRAYS = {
  int8: Int8Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** @param {string} id */
export function embedded(id) {
  return document.getElementById(id)?.textContent ?? "";
}

/** @param {string} base64 */
export function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
}

/** @param {Record<string, string[]>} columns */
export async function unpackColumns(columns) {
  /** @param {string} type @param {ArrayBuffer} bytes */
  const read = (type, bytes) =>
    type === "json" ? JSON.parse(new TextDecoder().decode(bytes)) : new ARRAYS[type](bytes);
  /** @param {[string, string[]]} column */
  const unpack = async ([name, [type, data]]) => [name, read(type, await inflate(data))];
  return Object.fromEntries(await Promise.all(Object.entries(columns).map(unpack)));
}
