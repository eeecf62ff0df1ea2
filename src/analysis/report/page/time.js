// Writing and reading times, in the report's time zone.

import { report } from "./data.js";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** @type {Span} */
export const trace = { from: Date.parse(report.start), to: Date.parse(report.end) };

/** The trace, and a margin in which its last change shows. */
export const extent = { from: trace.from, to: trace.to + Math.max(Math.ceil((trace.to - trace.from) / 100), 50) };

const offsetFormat = new Intl.DateTimeFormat("en", { timeZone: report.zone, timeZoneName: "longOffset" });
const dayFormat = new Intl.DateTimeFormat("en", { timeZone: report.zone, month: "short", day: "numeric" });

/**
 * How far the zone's clocks are ahead of UTC.
 * @param {number} at
 */
export function zoneOffset(at) {
  const [, sign, hours = 0, minutes = 0] = offsetFormat.format(at).match(/([+-])(\d\d):(\d\d)/) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
}

/** @param {number} at */
const wallClock = (at) => new Date(at + zoneOffset(at)).toISOString();

/** @param {number} at */
export const date = (at) => wallClock(at).slice(0, 10);

/** @param {number} at */
export const day = (at) => dayFormat.format(at);

/** @type {(at: number, unit?: number) => string} */
export const clock = (at, unit = SECOND) => wallClock(at).slice(11, unit < SECOND ? 23 : unit < MINUTE ? 19 : 16);

export const spansDays = date(trace.from) !== date(trace.to);

/**
 * A time of day, with its day if the trace has several.
 * @type {(at: number, unit?: number) => string}
 */
export const timeOf = (at, unit) => `${spansDays ? `${day(at)} ` : ""}${clock(at, unit)}`;

/**
 * A length of time in its two largest units, such as `2h 5m`.
 * @param {number} length
 */
export function duration(length) {
  if (length < SECOND) return `${Math.round(length)}ms`;
  const counts = [length / DAY, (length / HOUR) % 24, (length / MINUTE) % 60, (length / SECOND) % 60].map(Math.floor);
  const largest = counts.findIndex(Boolean);
  return counts.flatMap((count, unit) => (count > 0 && unit < largest + 2 ? `${count}${"dhms"[unit]}` : [])).join(" ");
}

/** @param {Period} period */
export const spanOf = ({ from, until }) => ({ from: Date.parse(from), to: until ? Date.parse(until) : trace.to, isOver: until !== null });

/** @param {Span & {isOver: boolean}} span */
export function periodOf({ from, to, isOver }) {
  const [first, last] = [timeOf(from), isOver ? timeOf(to) : "the end"];
  return first === last ? `at ${first}` : `${first} to ${last}`;
}

/** @param {Span} span */
export const middleOf = ({ from, to }) => Math.round((from + to) / 2);

/** @type {(one: Span, other: Span) => boolean} */
export const overlap = (one, other) => one.from <= other.to && other.from <= one.to;

/**
 * Reads `10:42`, `10:42:07.5`, `2026-03-01` or `2026-03-01 10:42`. Without a date, it is on the day of `near`.
 * @param {string} text
 * @param {number} near
 */
export function parseTime(text, near) {
  const [, typedDate, hours, rest = ":00"] = text.trim().match(/^(\d{4}-\d\d-\d\d)?[T ]*(?:(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?))?$/) ?? [];
  const wall = Date.parse(`${typedDate ?? date(near)}T${(hours ?? "").padStart(2, "0")}${rest}Z`);
  return (typedDate || hours) && !Number.isNaN(wall) ? wall - zoneOffset(wall - zoneOffset(wall)) : undefined;
}
