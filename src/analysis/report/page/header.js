// The verdict in a line, the tab's title, and what the reader must know before trusting either.

import { report } from "./data.js";
import { byId, counted, element, present } from "./dom.js";
import { problems } from "./problems.js";
import { clock, date, duration, spansDays, trace } from "./time.js";

function filterCaveat() {
  const { namespaces, kinds, selector } = report.filter;
  const flags = present([namespaces.length > 0 && `-n ${namespaces}`, kinds.length > 0 && `--kind ${kinds}`, selector && `-l ${selector}`]);
  const effect = namespaces.length > 0 ? "Other namespaces were not judged, so problems elsewhere are not listed." : "The verdict is that of the whole trace.";
  return flags.length > 0 && element("p", "Only objects that pass ", element("code", flags.join(" ")), ` and causes have lanes. ${effect}`);
}

function limitCaveat() {
  const { objects, versions, contents } = report.timeline.leftOut;
  const parts = present([
    objects > 0 && counted(objects, "object"),
    versions > 0 && counted(versions, "version"),
    contents > 0 && `the contents of ${counted(contents, "version")}`,
  ]);
  return parts.length > 0 && element("p", `To stay quick, this report leaves out ${parts.join(", ")}. Write it with -n, --kind or -l to get them.`);
}

function warningCaveat() {
  const { warnings } = report;
  const foremost = warnings.find((warning) => warning.startsWith("skipped ")) ?? warnings[0];
  const summary = element("summary", element("b", counted(warnings.length, "warning")), " ", foremost?.split("\n")[0]);
  return warnings.length > 0 && element("details", summary, element("ul", ...warnings.map((warning) => element("li", warning))));
}

export function showHeader() {
  const [worst] = problems;
  const others = problems.length > 1 ? `, and ${counted(problems.length - 1, "more problem")}` : "";
  document.title = `${worst ? `${worst.summary}${others}` : report.conclusion.replace(/\.$/, "")} · ${date(worst?.from ?? trace.from)} · kreplay`;

  const end = `${spansDays ? `${date(trace.to)} ` : ""}${clock(trace.to)}`;
  const span = trace.to > 0 ? `${date(trace.from)} ${clock(trace.from)} to ${end} ${report.zone} · ${duration(trace.to - trace.from)}` : "The trace has no times";
  const [headline, ...rest] = report.conclusion.split(/(?<=\.)(?= )/);
  byId("conclusion").replaceChildren(headline, element("small", ...rest));
  byId("span").replaceChildren(span, element("span", ` · ${counted(report.events, "event")}`));
  byId("masthead").className = worst?.severity ?? "";

  const ignored = report.ignored.length > 0 && element("p", "The verdict leaves out ", element("code", `--ignore ${report.ignored}`), ".");
  byId("caveats").append(...present([filterCaveat(), ignored, limitCaveat(), warningCaveat()]));
}
