// The time axis, and placing things along it.

import { byId, clamp, element } from "./dom.js";
import { clock, DAY, date, day, HOUR, MINUTE, SECOND, spansDays, timeOf, zoneOffset } from "./time.js";
import { view } from "./view.js";

const TICK_STEPS = [
  ...[10, 20, 50, 100, 200, 500],
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 14, 28, 91, 364, 3640].map((count) => count * DAY),
];

/** A window of time, laid over a width in pixels. */
export class Scale {
  /**
   * @param {Span} window
   * @param {number} width
   */
  constructor({ from, to }, width) {
    this.from = from;
    this.to = to;
    this.width = width;
  }

  /** @param {number} at */
  x(at) {
    return ((at - this.from) / (this.to - this.from)) * this.width;
  }

  /** @param {number} x */
  at(x) {
    return Math.round(this.from + (x / this.width) * (this.to - this.from));
  }

  /**
   * An element from one moment to another, or at one, if any of it is in the window.
   * @param {string} selector
   * @param {number} from
   */
  place(selector, from, to = from) {
    if (to < this.from || from > this.to) return undefined;
    const node = element(selector);
    const left = Math.max(this.x(from), 0);
    node.style.left = `${left}px`;
    if (to > from) node.style.width = `${Math.min(this.x(to), this.width) - left}px`;
    return node;
  }
}

/**
 * Round times that are far enough apart for their labels.
 * @param {Scale} scale
 */
export function ticksOf(scale) {
  const step = TICK_STEPS.find((step) => scale.x(scale.from + step) >= (step < SECOND ? 104 : 76)) ?? scale.to - scale.from;
  const moments = [];
  for (let wall = Math.ceil((scale.from + zoneOffset(scale.from)) / step) * step; wall - zoneOffset(wall) < scale.to; wall += step) {
    moments.push(wall - zoneOffset(wall));
  }
  return { step, moments };
}

/**
 * A label over a cause or a trigger. One that is outside the window waits at its edge.
 * @param {Act} act
 * @param {Scale} scale
 */
function flag({ role, at }, scale) {
  const x = scale.x(at);
  const node = element(`span.flag.${role}`, x < 0 && "← ", `${role} ${timeOf(at)}`, x > scale.width && " →");
  if (x > scale.width / 2) node.style.right = `${scale.width - Math.min(x + 1, scale.width)}px`;
  else node.style.left = `${clamp(x - 1, 0, scale.width)}px`;
  return node;
}

/** @param {Scale} scale */
export function drawAxis(scale) {
  const { step, moments } = ticksOf(scale);
  const axis = byId("axis");
  const ticks = moments.flatMap((at, index) => {
    const isNewDay = spansDays && (index === 0 || date(at) !== date(moments[index - 1]));
    const tick = scale.place("span.tick", at);
    tick?.append(isNewDay ? element("b", day(at)) : "", step < DAY ? clock(at, step) : "");
    return tick ?? [];
  });
  const flags = view.problem?.acts.map((act) => flag(act, scale)) ?? [];
  axis.classList.toggle("dated", spansDays);
  axis.replaceChildren(...ticks, ...flags);

  // A label that would be cut off, or lie on another, is better left out.
  const { right } = axis.getBoundingClientRect();
  const boxes = flags.map((node) => node.getBoundingClientRect());
  const cut = ticks.filter((tick) => tick.getBoundingClientRect().right > right);
  const covered = flags.filter((_, index) => boxes.slice(0, index).some((other) => other.left < boxes[index].right && boxes[index].left < other.right));
  for (const node of [...cut, ...covered]) node.remove();
}
