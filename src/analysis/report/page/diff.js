// Two versions of an object as one piece of YAML, in which lines come and go.

/** The fields that tell the items of a list apart, in the order in which they are tried. */
const IDENTITIES = [["name"], ["type"], ["targetRef", "name"], ["ip"], ["key"], ["mountPath"]];

/** How many unchanged lines of a long text are kept on each side of a changed one. */
const TEXT_CONTEXT = 2;

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
const isMap = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @type {(value: unknown, key: string) => unknown} */
const member = (value, key) => (isMap(value) && Object.hasOwn(value, key) ? value[key] : undefined);

/** @param {unknown} value */
function shapeOf(value) {
  if (Array.isArray(value) && value.length > 0) return "list";
  if (isMap(value) && Object.keys(value).length > 0) return "map";
  return typeof value === "string" && value.trimEnd().includes("\n") ? "text" : "scalar";
}

/**
 * A value on one line. A string is quoted unless it can only be read as itself.
 * @param {unknown} value
 */
function scalar(value) {
  if (typeof value === "bigint") return String(value);
  const isPlain = typeof value === "string" && /^[\w/][\w./@=+:, -]*$/.test(value) && !/: |[: ]$|^(true|false|null|yes|no|on|off)$/i.test(value);
  return isPlain && Number.isNaN(Number(value)) ? value : JSON.stringify(value);
}

/**
 * Pairs the items that have the same name and keep their order. Any other stands alone.
 * @template T
 * @param {T[]} before
 * @param {T[]} after
 * @param {(item: T) => string} nameOf
 */
function align(before, after, nameOf) {
  const [oldNames, newNames] = [before.map(nameOf), after.map(nameOf)];
  /** @type {(names: string[]) => (name: string, from: number) => number} how far ahead a name comes next */
  const distances = (names) => {
    const places = Map.groupBy([...names.keys()].reverse(), (place) => names[place]);
    return (name, from) => {
      const ahead = places.get(name) ?? [];
      while ((ahead.at(-1) ?? from) < from) ahead.pop();
      return (ahead.at(-1) ?? Infinity) - from;
    };
  };
  const [inOld, inNew] = [distances(oldNames), distances(newNames)];
  /** @type {[T | undefined, T | undefined][]} */
  const pairs = [];
  for (let [old, now] = [0, 0]; old < before.length || now < after.length; ) {
    if (oldNames[old] === newNames[now]) pairs.push([before[old++], after[now++]]);
    else if (old < before.length && inNew(oldNames[old], now) >= inOld(newNames[now], old)) pairs.push([before[old++], undefined]);
    else pairs.push([undefined, after[now++]]);
  }
  return pairs;
}

/** @param {unknown} item */
const identityOf = (item) => IDENTITIES.find((path) => typeof path.reduce(member, item) === "string");

/** @param {unknown} item */
const itemName = (item) => (typeof item === "object" ? String(identityOf(item)?.reduce(member, item) ?? "") : scalar(item));

/** @param {Line[]} lines */
const hasChange = (lines) => lines.some(({ sign }) => sign !== " ");

/**
 * Leaves a gap for each run of groups that are not to be kept.
 * @param {Line[][]} groups
 * @param {(index: number) => boolean} isKept
 * @returns {Line[]}
 */
function withGaps(groups, isKept) {
  const kept = groups.map((_, index) => isKept(index));
  return groups.flatMap((lines, index) => (kept[index] ? lines : kept[index - 1] === false ? [] : [{ sign: " ", text: "…", isGap: true }]));
}

/**
 * The lines below a key or a dash, for two values of one shape. Either may be missing.
 * @param {unknown} before
 * @param {unknown} after
 * @param {boolean} isWhole
 * @param {string} [leading] a key that comes first, and is always kept
 * @returns {Line[]}
 */
function blockLines(before, after, isWhole, leading) {
  const shape = shapeOf(after ?? before);
  if (shape === "map") {
    const keys = [...new Set([before, after].flatMap((side) => Object.keys(side ?? {})))].sort();
    return [...new Set([leading ?? [], keys].flat())].flatMap((key) => {
      const lines = entryLines(`${scalar(key)}:`, member(before, key), member(after, key), isWhole);
      return isWhole || hasChange(lines) || key === leading ? lines : [];
    });
  }
  if (shape === "list") {
    const [old, now] = [before, after].map((side) => /** @type {unknown[]} */ (side ?? []));
    const items = align(old, now, itemName).map(([was, is]) => entryLines("-", was, is, isWhole));
    return items.filter((lines) => isWhole || hasChange(lines)).flat();
  }
  const [old, now] = [before, after].map((side) => (side === undefined ? [] : String(side).split("\n")));
  /** @type {Line[][]} */
  const lines = align(old, now, String).map(([was, is]) => [{ sign: was === undefined ? "+" : is === undefined ? "-" : " ", text: is ?? was ?? "" }]);
  return withGaps(lines, (index) => isWhole || lines.slice(Math.max(index - TEXT_CONTEXT, 0), index + TEXT_CONTEXT + 1).some(hasChange));
}

/**
 * The lines of a key or a dash with its value.
 * @param {string} lead
 * @param {unknown} before
 * @param {unknown} after
 * @param {boolean} isWhole
 * @returns {Line[]}
 */
function entryLines(lead, before, after, isWhole) {
  const sign = before === undefined ? "+" : after === undefined ? "-" : " ";
  const value = sign === "-" ? before : after;
  const shape = shapeOf(value);
  if (sign === " " && (shape !== shapeOf(before) || (shape === "scalar" && scalar(before) !== scalar(after)))) {
    return [...entryLines(lead, before, undefined, isWhole), ...entryLines(lead, undefined, after, isWhole)];
  }
  if (shape === "scalar") return [{ sign, text: `${lead} ${scalar(value)}` }];
  const isFlush = shape === "list" && lead !== "-";
  // As in a manifest, an item begins with what names it.
  const leading = lead === "-" ? identityOf(value)?.[0] : undefined;
  const lines = blockLines(before, after, isWhole, leading).map((line) => (isFlush ? line : { ...line, text: `  ${line.text}` }));
  if (lead !== "-" || shape === "text" || lines[0]?.sign !== sign) return [{ sign, text: shape === "text" ? `${lead} |` : lead }, ...lines];
  return lines.with(0, { sign, text: `-${lines[0].text.slice(1)}` });
}

/**
 * @param {unknown} before
 * @param {unknown} after
 * @param {boolean} isWhole whether to keep what did not change; the keys that lead to a change are always kept
 */
export function diffLines(before, after, isWhole) {
  if (isWhole) return blockLines(before, after, true);
  // The server counts generations in the metadata, which would push what was meant out of sight.
  const [{ metadata: oldMetadata, ...old }, { metadata, ...now }] = [Object(before), Object(after)];
  return [...blockLines(old, now, false), ...blockLines({ metadata: oldMetadata }, { metadata }, false)];
}
