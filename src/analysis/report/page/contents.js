// A version's contents in the pane: what it changed, or the whole object.

import { contentsOf } from "./data.js";
import { diffLines } from "./diff.js";
import { counted, element } from "./dom.js";

const MAX_LINES = 5000;

/** @param {Line} line */
function lineElement({ sign, text, isGap }) {
  const node = element(sign === "+" ? "ins" : sign === "-" ? "del" : isGap ? "span.gap" : "span", `${text}\n`);
  // A line that wraps goes on below its own start.
  node.style.setProperty("--indent", `${text.search(/[^ -]|$/) + 2}ch`);
  return node;
}

/** @param {Line[]} lines */
function listing(lines) {
  const rest = lines.length > MAX_LINES && element("span.gap", `and ${counted(lines.length - MAX_LINES, "more line")}, which kreplay replay -o yaml prints`);
  return element("pre", ...lines.slice(0, MAX_LINES).map(lineElement), rest);
}

/**
 * @param {Lane} lane
 * @param {number} index
 * @param {boolean} isWhole
 * @returns {Promise<HTMLElement[]>}
 */
export async function describeContents(lane, index, isWhole) {
  /** @param {string} text */
  const note = (text) => element("p.note", text);
  /** @param {Version | undefined} version */
  const read = (version) => (version?.contents === undefined ? undefined : contentsOf(lane, version.contents));
  const [version, previous] = [lane.versions[index], lane.versions[index - 1]];
  if (version.state === "unknown") return [note("The audit log does not have the result of this write, so there is no diff.")];

  const [before, after] = await Promise.all([read(previous), read(version)]);
  if (version.state === "gone") return before ? [note("As it last was:"), listing(diffLines(before, undefined, true))] : [];
  if (!after) return [note("The contents of this version were left out of the report.")];
  if (!before) {
    const isFirst = !previous || previous.state === "gone";
    return [...(isFirst ? [] : [note("The version before is not known, so this is the whole object.")]), listing(diffLines(after, after, true))];
  }
  const lines = diffLines(before, after, isWhole);
  return lines.length > 0 ? [listing(lines)] : [note("No field changed, but for the server's bookkeeping.")];
}
