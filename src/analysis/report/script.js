// The report's page. Text from the trace reaches the document only through `element`, as text.

/**
 * @typedef {{cluster?: string, kind: string, namespace: string, name: string}} Named
 * @typedef {{object: Named, from: string, until: string | null, message: string}} Notice
 * @typedef {{from: string, until: string | null, message: string, findings: number[]}} Incident
 * @typedef {{at: number, state: string, text: string, writer: string | null, detail: string | null}} Version
 * @typedef {{object: Named, versions: Version[], ready: [number, number][]}} Lane
 * @typedef {{lane: Lane, depth: number, words: string}} Row
 * @typedef {{op: string, path: string, value?: unknown}} Operation
 * @typedef {{changes: {path: string, from: unknown, to: unknown}[], patch: Operation[]}} Detail
 * @typedef {object} Data
 * @property {string} start
 * @property {string} end
 * @property {string} conclusion
 * @property {{findings: Notice[], symptoms: Notice[], incidents: Incident[], unchecked: string[]}} verdict
 * @property {{lanes: Lane[], owners: (number | null)[], leftOut: {details: number, versions: number, objects: number}}} timeline
 */

const ROW_HEIGHT = 24;
const MAX_LISTED = 100;
const SHORTEST_WINDOW_MS = 50;
const TICK_STEPS_MS = [10, 100, 500, 1e3, 5e3, 1e4, 3e4, 6e4, 3e5, 9e5, 36e5, 108e5, 432e5, 864e5, 6048e5];

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const search = /** @type {HTMLInputElement} */ (byId("search"));
const namespace = /** @type {HTMLSelectElement} */ (byId("namespace"));
const lanesBox = byId("lanes");

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");
const start = Date.parse(data.start);
const length = Math.max(Date.parse(data.end) - start, 1) * 1.01;
const allRows = groupByOwner();

const view = {
  from: 0,
  to: length,
  rows: allRows,
  /** @type {Row | undefined} */
  chosen: undefined,
  version: 0,
};

/**
 * @param {string} tag
 * @param {string} className
 * @param {(string | Node)[]} children
 */
function element(tag, className = "", ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

/** @param {number} at milliseconds since the start */
const clock = (at, precise = false) => new Date(start + at).toISOString().slice(11, precise ? 23 : 19);

/** @param {string | null} time */
const offset = (time) => (time === null ? length : Date.parse(time) - start);

/** @param {Named} object */
function path({ cluster, namespace, name }) {
  return `${cluster ? `${cluster}:` : ""}${namespace ? `${namespace}/` : ""}${name}`;
}

/** Every lane, each followed by those that it owns. */
function groupByOwner() {
  const { lanes, owners } = data.timeline;
  /** @type {number[][]} */
  const children = lanes.map(() => []);
  for (const [index, owner] of owners.entries()) if (owner !== null) children[owner].push(index);

  /** @type {Map<number, Row>} */
  const rows = new Map();
  /** @type {(index: number, depth: number) => void} */
  const add = (index, depth) => {
    if (rows.has(index)) return;
    const lane = lanes[index];
    rows.set(index, { lane, depth, words: `${lane.object.kind} ${path(lane.object)}`.toLowerCase() });
    for (const child of children[index]) add(child, depth + 1);
  };
  const order = lanes.map(({ object }) => `${object.namespace || "~"} ${object.name} ${object.kind}`);
  const sorted = [...lanes.keys()].sort((a, b) => (order[a] < order[b] ? -1 : 1));
  // Owners can form a cycle, which has no root, so the second round takes whatever is left.
  for (const index of [...sorted.filter((index) => owners[index] === null), ...sorted]) add(index, 0);
  return [...rows.values()];
}

function showHeader() {
  const { findings, incidents, symptoms, unchecked } = data.verdict;
  byId("conclusion").textContent = data.conclusion;
  byId("span").textContent = `${data.start.slice(0, 10)} ${clock(0)} to ${clock(offset(data.end))} UTC`;

  /** @param {{from: string, until: string | null}} stretch */
  const period = ({ from, until }) => `${clock(offset(from))} to ${until ? clock(offset(until)) : "the end"}`;
  /** @type {(notice: Notice, text: string) => HTMLElement} */
  const link = (notice, text) => Object.assign(element("button", "", text), { onclick: () => goTo(notice) });
  /** @type {(title: string, className: string, items: (string | Node)[], open: boolean) => void} */
  const addBox = (title, className, items, open) => {
    const rest = items.length > MAX_LISTED ? [`and ${items.length - MAX_LISTED} more; kreplay verify -o json has all`] : [];
    const list = element("ul", "", ...[...items.slice(0, MAX_LISTED), ...rest].map((item) => element("li", "", item)));
    const box = Object.assign(element("details", className, element("summary", "", title), list), { open });
    if (items.length > 0) byId("incidents").append(box);
  };
  for (const [index, incident] of incidents.slice(0, MAX_LISTED).entries()) {
    const items = incident.findings.map((position) => link(findings[position], findings[position].message));
    addBox(`Incident, ${period(incident)}: ${incident.message}`, "alarm", items, index < 3);
  }
  const suffered = symptoms.map((symptom) => link(symptom, `${period(symptom)}: ${symptom.message}`));
  addBox(`Symptoms (${symptoms.length})`, "", suffered, incidents.length === 0);
  addBox(`Not checked (${unchecked.length})`, "", unchecked, false);

  const { details, versions, objects } = data.timeline.leftOut;
  byId("left-out").hidden = details + versions + objects === 0;
  byId("left-out").textContent =
    `To stay quick this report leaves out ${objects} objects, ${versions} versions and the contents of ${details} versions. ` +
    "Narrow it with -n, --kind or -l to get them.";

  const names = new Set(allRows.map((row) => row.lane.object.namespace).filter(Boolean));
  namespace.append(...[...names].sort().map((name) => new Option(name, name)));
}

/** @param {number} at */
const percent = (at) => (100 * (at - view.from)) / (view.to - view.from);

/**
 * A box from one moment to another, if any of it is in view.
 * @param {string} className
 * @param {number} from
 * @param {number} to
 */
function bar(className, from, to) {
  if (to < view.from || from > view.to) return [];
  const node = element("div", className);
  const left = Math.max(percent(from), -1);
  node.style.left = `${left}%`;
  if (to > from) node.style.width = `${Math.min(percent(to), 101) - left}%`;
  return [node];
}

/** @param {Lane} lane */
function readyBars({ ready }) {
  const most = ready.reduce((most, [, count]) => Math.max(most, count), 1);
  return ready.flatMap(([at, count], index) => {
    const until = ready[index + 1]?.[0] ?? length;
    const boxes = bar(count > 0 ? "ready well" : "ready unwell", at, until);
    for (const box of boxes) box.style.height = `${(20 * count) / most}px`;
    const hasRoom = percent(Math.min(until, view.to)) - percent(Math.max(at, view.from)) > 8;
    const labels = hasRoom ? bar("number", Math.max(at, view.from), until) : [];
    for (const label of labels) label.textContent = `${count} ready`;
    return [...boxes, ...labels];
  });
}

/** @param {Row} row */
function track(row) {
  const { versions } = row.lane;
  const node = element("div", "track");
  for (const { from, until } of data.verdict.incidents.slice(0, MAX_LISTED)) node.append(...bar("incident", offset(from), offset(until)));
  const turns = versions.filter((version, index) => version.state !== versions[index - 1]?.state);
  for (const [index, { at, state }] of turns.entries()) {
    if (state !== "gone" && row.lane.ready.length === 0) node.append(...bar(state, at, turns[index + 1]?.at ?? length));
  }
  for (const box of readyBars(row.lane)) node.append(box);
  // Marks that would fall on the same pixel are drawn once.
  let drawn = -Infinity;
  for (const [index, { at }] of versions.entries()) {
    const isChosen = row === view.chosen && index === view.version;
    if (!isChosen && percent(at) - drawn < 0.2) continue;
    drawn = percent(at);
    node.append(...bar(isChosen ? "mark chosen" : "mark", at, at));
  }
  return node;
}

/** Draws the axis, and only those rows that are on the screen. */
function draw() {
  const step = TICK_STEPS_MS.find((step) => (view.to - view.from) / step < 9) ?? length;
  const ticks = [];
  for (let at = Math.ceil((start + view.from) / step) * step - start; at < view.to; at += step) {
    const tick = element("span", "", clock(at, step < 1000));
    tick.style.left = `${percent(at)}%`;
    ticks.push(tick);
  }
  byId("axis").replaceChildren(...ticks);

  byId("rows").style.height = `${view.rows.length * ROW_HEIGHT}px`;
  const first = Math.floor(lanesBox.scrollTop / ROW_HEIGHT);
  const visible = view.rows.slice(first, first + Math.ceil(lanesBox.clientHeight / ROW_HEIGHT) + 1);
  const nodes = visible.map((row, index) => {
    const { object } = row.lane;
    const label = element("div", "label", element("small", "", object.kind), row.depth > 0 ? object.name : path(object));
    label.style.paddingLeft = `${1 + row.depth}rem`;
    const node = element("div", "row", label, track(row));
    Object.assign(node, { id: `row-${first + index}`, role: "option", ariaSelected: String(row === view.chosen) });
    node.style.top = `${(first + index) * ROW_HEIGHT}px`;
    if (row === view.chosen) lanesBox.setAttribute("aria-activedescendant", node.id);
    return node;
  });
  byId("rows").replaceChildren(...nodes);
}

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const inNamespace = allRows.filter((row) => !namespace.value || row.lane.object.namespace === namespace.value);
  view.rows = inNamespace.filter((row) => words.every((word) => row.words.includes(word)));
  byId("count").textContent = `${view.rows.length} of ${allRows.length} objects`;
  lanesBox.scrollTop = 0;
  draw();
}

/**
 * @param {number} from
 * @param {number} width
 */
function setWindow(from, width) {
  const bounded = Math.min(Math.max(width, SHORTEST_WINDOW_MS), length);
  view.from = Math.min(Math.max(from, 0), length - bounded);
  view.to = view.from + bounded;
  draw();
}

/** @param {number} factor */
function zoom(factor, around = view.chosen?.lane.versions[view.version]?.at ?? (view.from + view.to) / 2) {
  setWindow(around - (around - view.from) * factor, (view.to - view.from) * factor);
}

/**
 * The object after its version `last`, unless the report left out a step on the way.
 * @param {Version[]} versions
 * @param {number} last
 */
function objectAt(versions, last) {
  /** @type {Record<string, unknown>} */
  const holder = {};
  for (const { detail } of versions.slice(0, last + 1)) {
    if (detail === null) return undefined;
    for (const operation of /** @type {Detail} */ (JSON.parse(detail)).patch) applyOperation(holder, operation);
  }
  return holder.object;
}

/**
 * One step of a JSON patch, on `holder.object`.
 * @param {Record<string, unknown>} holder
 * @param {Operation} operation
 */
function applyOperation(holder, { op, path, value }) {
  const keys = `object${path}`.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const last = keys.pop() ?? "";
  let parent = holder;
  // Only own keys are followed, so that a field called `__proto__` is a field like any other.
  for (const key of keys) parent = /** @type {typeof holder} */ (Object.hasOwn(parent, key) ? parent[key] : {});
  if (Array.isArray(parent)) parent.splice(Number(last), op === "add" ? 0 : 1, ...(op === "remove" ? [] : [value]));
  else if (op === "remove") delete parent[last];
  else Object.defineProperty(parent, last, { value, enumerable: true, configurable: true, writable: true });
}

/** @param {Row} row */
function showDetail({ lane }) {
  const title = element("h2", "", `${lane.object.kind} ${path(lane.object)}`);
  const version = lane.versions[view.version];
  if (!version) return byId("detail").replaceChildren(title);
  /** @param {unknown} value */
  const text = (value) => (value === null ? "(none)" : JSON.stringify(value));
  const changes = /** @type {Detail} */ (JSON.parse(version.detail ?? '{"changes": []}')).changes;
  const object = objectAt(lane.versions, view.version);
  byId("detail").replaceChildren(
    title,
    element("p", "", `${clock(version.at, true)}: ${version.text}${version.writer ? ` [${version.writer}]` : ""}`),
    element("p", "", `Version ${view.version + 1} of ${lane.versions.length}`),
    element("ul", "", ...changes.map(({ path, from, to }) => element("li", "", `${path}: `, element("del", "", text(from)), " ", element("ins", "", text(to))))),
    object === undefined ? element("p", "", "The contents were left out of this report.") : element("pre", "", JSON.stringify(object, null, 2)),
  );
}

/**
 * Chooses a row and one of its versions, and brings both into view.
 * @param {Row | undefined} row
 * @param {number} version
 */
function choose(row, version) {
  if (!row) return;
  view.chosen = row;
  view.version = Math.max(Math.min(version, row.lane.versions.length - 1), 0);
  const top = view.rows.indexOf(row) * ROW_HEIGHT;
  lanesBox.scrollTop = Math.min(Math.max(lanesBox.scrollTop, top + ROW_HEIGHT - lanesBox.clientHeight), top);
  const [at, width] = [row.lane.versions[view.version]?.at ?? view.from, view.to - view.from];
  showDetail(row);
  setWindow(at > view.to ? at - width / 2 : view.from, width);
}

/** @type {(row: Row | undefined, at: number) => void} */
const chooseAt = (row, at) => choose(row, row?.lane.versions.findLastIndex((version) => version.at <= at) ?? 0);

/** @param {Notice} notice */
function goTo({ object, from, until }) {
  search.value = namespace.value = "";
  filter();
  const width = Math.max(offset(until) - offset(from), 1000);
  setWindow(offset(from) - width / 4, width * 1.5);
  chooseAt(allRows.find(({ lane }) => lane.object.kind === object.kind && path(lane.object) === path(object)), offset(from) + 1);
  lanesBox.focus();
}

/** @param {MouseEvent} event */
function momentAt(event) {
  const { left, width } = (lanesBox.querySelector(".track") ?? lanesBox).getBoundingClientRect();
  return view.from + ((event.clientX - left) / width) * (view.to - view.from);
}

/** @param {KeyboardEvent} event */
function steer(event) {
  const index = view.chosen ? view.rows.indexOf(view.chosen) : -1;
  const now = view.chosen?.lane.versions[view.version]?.at ?? view.from;
  const width = view.to - view.from;
  /** @param {number} rows */
  const moveBy = (rows) => chooseAt(view.rows[Math.min(Math.max(index + rows, 0), view.rows.length - 1)], now);
  /** @param {number} direction */
  const stepBy = (direction) => {
    if (event.shiftKey) return setWindow(view.from + (direction * width) / 4, width);
    choose(view.chosen, view.version + direction);
    const at = view.chosen?.lane.versions[view.version]?.at ?? view.from;
    if (at < view.from) setWindow(at - width / 2, width);
  };
  /** @type {Record<string, () => void>} */
  const actions = {
    ArrowDown: () => moveBy(1),
    ArrowUp: () => moveBy(-1),
    PageDown: () => moveBy(20),
    PageUp: () => moveBy(-20),
    Home: () => moveBy(-Infinity),
    End: () => moveBy(Infinity),
    ArrowRight: () => stepBy(1),
    ArrowLeft: () => stepBy(-1),
    "+": () => zoom(0.5),
    "=": () => zoom(0.5),
    "-": () => zoom(2),
    0: () => setWindow(0, length),
    "/": () => search.focus(),
  };
  if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key]();
}

function listen() {
  /** @type {{x: number, grabbed: number, moved: boolean} | undefined} */
  let drag;
  lanesBox.onpointerdown = (event) => {
    drag = { x: event.clientX, grabbed: momentAt(event), moved: false };
  };
  lanesBox.onpointermove = (event) => {
    if (!drag || event.buttons === 0 || (!drag.moved && Math.abs(event.clientX - drag.x) < 4)) return;
    drag.moved = true;
    setWindow(view.from + drag.grabbed - momentAt(event), view.to - view.from);
  };
  byId("rows").onpointerup = (event) => {
    const row = view.rows[Math.floor((event.clientY - byId("rows").getBoundingClientRect().top) / ROW_HEIGHT)];
    // A click just before a mark means that mark.
    if (drag && !drag.moved) chooseAt(row, momentAt(event) + (view.to - view.from) / 200);
    drag = undefined;
  };
  lanesBox.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(event.deltaY > 0 ? 1.25 : 0.8, momentAt(event));
  });
  lanesBox.onkeydown = steer;
  lanesBox.onscroll = draw;
  new ResizeObserver(draw).observe(lanesBox);
  search.oninput = namespace.onchange = filter;
  byId("controls").onsubmit = (event) => {
    event.preventDefault();
    lanesBox.focus();
  };
  byId("zoom-in").onclick = () => zoom(0.5);
  byId("zoom-out").onclick = () => zoom(2);
  byId("zoom-all").onclick = () => setWindow(0, length);
  byId("theme").onclick = () => {
    const { style } = document.documentElement;
    const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = isDark ? "light" : "dark";
  };
}

showHeader();
listen();
filter();
