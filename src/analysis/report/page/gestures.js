// What a mouse, a trackpad and fingers do on the timeline.

import { chooseLane, zoomed } from "./actions.js";
import { byId, clamp } from "./dom.js";
import { trace } from "./time.js";
import { currentScale, laneAt } from "./timeline.js";
import { go, preview, windowOf } from "./view.js";

/** How many pixels a pointer may stray and still click, and how near a click must be to a mark to mean it. */
const SLACK = 5;

/** How long after its last turn a wheel counts as stopped, in milliseconds. */
const WHEEL_REST = 200;

/** @param {MouseEvent} event */
const axisX = (event) => event.clientX - byId("axis").getBoundingClientRect().left;

/** @param {PointerEvent} event */
function clickLane(event) {
  const [lane, scale, x] = [laneAt(event.clientY), currentScale(), axisX(event)];
  if (!lane) return;
  if (!document.elementFromPoint(event.clientX, event.clientY)?.closest(".track")) return chooseLane(lane);
  const near = lane.versions.findLast(({ at }) => Math.abs(scale.x(at) - x) <= SLACK);
  chooseLane(lane, near?.at ?? clamp(scale.at(x), trace.from, trace.to));
}

/** One pointer pans and two pinch: either way, the moments under them stay under them. */
function wireLanes() {
  const box = byId("lanes");
  /** @type {Map<number, {x: number, grabbed: number}>} */
  const pointers = new Map();
  let hasMoved = false;
  box.onpointerdown = (event) => {
    const isOnScrollbar = event.clientX >= box.getBoundingClientRect().left + box.clientWidth;
    if (event.button !== 0 || isOnScrollbar) return;
    // The rows are drawn anew as they move, and one that is gone gets no events.
    box.setPointerCapture(event.pointerId);
    if (pointers.size === 0) hasMoved = false;
    pointers.set(event.pointerId, { x: axisX(event), grabbed: currentScale().at(axisX(event)) });
  };
  box.onpointermove = (event) => {
    const pointer = pointers.get(event.pointerId);
    if (!pointer || (!hasMoved && Math.abs(axisX(event) - pointer.x) < SLACK)) return;
    hasMoved = true;
    pointer.x = axisX(event);
    const [{ from, to, width }, [one, other]] = [currentScale(), [...pointers.values()]];
    const perPixel = other && other.x !== one.x ? Math.abs((other.grabbed - one.grabbed) / (other.x - one.x)) : (to - from) / width;
    preview({ window: windowOf(one.grabbed - one.x * perPixel, width * perPixel) });
  };
  box.onpointerup = box.onpointercancel = (event) => {
    if (!pointers.delete(event.pointerId)) return;
    if (hasMoved) go({}, "window");
    else if (event.type === "pointerup") clickLane(event);
  };
}

function wireWheel() {
  let timer = 0;
  /** @param {WheelEvent} event */
  const turn = (event) => {
    const [scale, isZoom] = [currentScale(), event.ctrlKey || event.metaKey];
    if (!isZoom && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
    event.preventDefault();
    const factor = Math.exp(clamp(event.deltaY, -25, 25) / 100);
    preview({ window: isZoom ? zoomed(factor, scale.at(axisX(event))) : windowOf(scale.at(event.deltaX), scale.to - scale.from) });
    clearTimeout(timer);
    timer = setTimeout(() => go({}, "window"), WHEEL_REST);
  };
  byId("timeline").addEventListener("wheel", turn, { passive: false });
}

/** Dragging along the axis chooses a window. */
function wireAxis() {
  const axis = byId("axis");
  axis.onpointerdown = (down) => {
    const scale = currentScale();
    /** @param {PointerEvent} event */
    const edges = (event) => [down, event].map((end) => clamp(axisX(end), 0, scale.width)).sort((one, other) => one - other);
    axis.setPointerCapture(down.pointerId);
    axis.onpointermove = (event) => {
      const [from, to] = edges(event).map((x) => scale.at(x));
      axis.querySelector(".brush")?.remove();
      axis.append(scale.place("i.brush", from, to) ?? "");
    };
    axis.onpointerup = axis.onpointercancel = (event) => {
      axis.onpointermove = axis.onpointerup = axis.onpointercancel = null;
      axis.querySelector(".brush")?.remove();
      const [left, right] = edges(event);
      if (event.type === "pointerup" && right - left > SLACK) go({ window: windowOf(scale.at(left), scale.at(right) - scale.at(left)) });
    };
  };
}

export function wireGestures() {
  wireLanes();
  wireWheel();
  wireAxis();
}
