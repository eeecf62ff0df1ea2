// What the page is given, and what it makes of that. A time is RFC 3339 as a string, and milliseconds since 1970 as a number.

interface Report {
  start: string;
  end: string;
  zone: string;
  events: number;
  conclusion: string;
  verdict: {
    problems: ReportedProblem[];
    findings: ReportedNotice[];
    symptoms: ReportedNotice[];
    undecided: ReportedNotice[];
    unchecked: string[];
  };
  /** For each problem, the time for which its summary holds. Lesser symptoms may begin earlier or end later. */
  worst: Period[];
  timeline: { lanes: string; packs: string[]; leftOut: { contents: number; versions: number; objects: number } };
  filter: { namespaces: string[]; kinds: string[]; selector: string };
  ignored: string[];
  warnings: string[];
}

interface Named {
  cluster?: string;
  kind: string;
  namespace: string;
  name: string;
}

interface Period {
  from: string;
  until: string | null;
}

interface Span {
  from: number;
  to: number;
}

interface ReportedNotice extends Period {
  object: Named;
  message: string;
}

/** A finding or a symptom. */
interface Notice extends Span {
  sort: "finding" | "symptom" | "undecided";
  object: Named;
  lane?: Lane;
  message: string;
  isOver: boolean;
}

interface ReportedAct {
  summary: string;
  object: Named;
  /** The API's, or `stop` for a part of the cluster that stopped. */
  verb: string;
  writer: string | null;
  time: string;
  basis: string;
}

/** A cause, a trigger, or a suspect: a change that came `with` the cause, or that is `maybe` the cause. */
interface Act extends ReportedAct {
  role: "cause" | "trigger" | "with" | "maybe";
  at: number;
  /** When to show its object. The act itself may be older than the trace. */
  moment: number;
  lane?: Lane;
  /** The version that it wrote, if it wrote one. */
  version?: number;
}

interface ReportedProblem extends Period {
  summary: string;
  severity: "outage" | "degraded" | "stuck";
  affected: Named[];
  cause: ReportedAct | null;
  triggers: ReportedAct[];
  suspects: ReportedAct[];
  evidence: string[];
  /** What the trace would have had to show for a cause to be found. */
  gaps: string[];
}

interface Problem extends Span, Pick<ReportedProblem, "summary" | "severity" | "affected" | "evidence" | "gaps"> {
  /** From 1, worst first. */
  number: number;
  worst: Span & { isOver: boolean };
  isOver: boolean;
  cause?: Act;
  /** The cause, if there is one, then the triggers, then the suspects. */
  acts: Act[];
}

type State = "well" | "unwell" | "terminating" | "gone" | "unknown";

/** A state, or what a notice or a lack of endpoints makes of it. */
type Health = State | "finding" | "down" | "unborn";

interface Version {
  at: number;
  state: State;
  text: string;
  trouble?: string;
  writer?: string;
  isExternal?: boolean;
  contents?: number;
}

/** The moments at which a value changes, and what it is from then on. */
type Series<T> = [number, T | null][];

interface PackedLane {
  object: Named;
  owner: number | null;
  /** The pack that has its contents, and their first line there. */
  place: [number, number];
  versions: Version[];
  ready: Series<number>;
  node: Series<string>;
  addresses: Series<string[]>;
}

interface Lane extends PackedLane {
  id: string;
  parent?: Lane;
  children: Lane[];
  notices: Notice[];
  /** What a search looks through. */
  words: string;
}

/** A line of the timeline: a lane, or a heading. */
interface Row {
  lane?: Lane;
  heading?: string;
  /** How many of its owners are shown above it. */
  depth: number;
  /** Whether it is part of the chosen problem. */
  isInvolved?: boolean;
}

/** All that the reader has chosen, and so all that the address holds. */
interface View {
  search: string;
  namespace: string;
  window?: Span;
  problem?: Problem;
  lane?: Lane;
  moment?: number;
  /** Tells apart versions of one millisecond. Without it, the moment means the last. */
  version?: number;
  /** Whether the pane has the whole object, and not only what changed. */
  isWhole: boolean;
  /** The part that a narrow screen shows. */
  tab: string;
}

/** A line of YAML, and whether it came or went. */
interface Line {
  sign: "+" | "-" | " ";
  text: string;
  /** Whether it stands for lines that are not shown. */
  isGap?: boolean;
}
