// Reading what is packed into the page.

import { byId } from "./dom.js";

/** @type {Report} */
export const report = JSON.parse(byId("data").textContent ?? "");

/** @param {string} packed compressed text, in base64 */
export function unpack(packed) {
  const letters = atob(packed);
  const bytes = new Uint8Array(letters.length).map((_, index) => letters.charCodeAt(index));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
}

/** @type {Map<number, Promise<string[]>>} */
const openedPacks = new Map();

/**
 * A reviver that keeps every digit of a 64-bit integer.
 * @param {string} _
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function keepDigits(_, value, context) {
  const isRounded = typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? "");
  return isRounded ? BigInt(context?.source ?? "") : value;
}

/**
 * An object as it was, put together from the differences that `delta.rs` describes.
 * @param {Lane} lane
 * @param {number} contents a version's position among the lane's contents
 * @returns {Promise<unknown>}
 */
export async function contentsOf({ place: [pack, first] }, contents) {
  const lines = openedPacks.get(pack) ?? unpack(report.timeline.packs[pack]).then((text) => text.split("\n"));
  openedPacks.set(pack, lines);
  /** @type {string[]} */
  let parts = [];
  for (const line of (await lines).slice(first, first + contents + 1)) {
    /** @type {(string | [number, number])[]} */
    const pieces = JSON.parse(line);
    parts = pieces.flatMap((piece) => (typeof piece === "string" ? piece.split(",") : parts.slice(...piece)));
  }
  return JSON.parse(parts.join(","), keepDigits);
}
