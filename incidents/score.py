#!/usr/bin/env python3
"""Scores `what-if` on every staged fault of some recordings, from the audit log and from the watch log.

    score.py KREPLAY FOLDER...

Each row of a `truth.json` gets four checks. The script fails if a verdict is wrong, if a run invents a problem in a
healthy control, or if fewer than nine problems in ten are reproduced.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

VERDICTS = ("gone", "remaining", "undecided", "unreproduced", "unrelated")
NO_VERDICT = {"unreproduced", "undecided", "refused", "untried"}

# A real cluster would not recover either if the cause were only reversed.
STAYS_BROKEN = {
    "queue": "a StatefulSet does not replace a pod that never turned ready",
    "sts-bystander": "the same",
    "backups": "the Job that hangs goes on",
    "uploads": "a deletion cannot be taken back",
    "blog": "the definition does not bring its objects back",
}

# Without the tighter budget one pod is evicted. It has no other node, so its Deployment lacks it and the budget refuses the second.
HAS_SECOND_CAUSE = {"pdb-block"}


def kreplay(*arguments: object) -> dict | None:
    """The JSON that a command prints, or None if it refuses its input."""
    done = subprocess.run([sys.argv[1], *map(str, arguments), "-o", "json"], capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1, 2):
        raise SystemExit(done.stderr)
    return json.loads(done.stdout) if done.returncode != 2 else None


def hurts(problem: dict, row: dict) -> bool:
    near = [it for it in problem["affected"] if it["namespace"] in (row["namespace"], "")]
    return any(f"{it['kind']}/{it['name']}" == row["victim"] for it in near)


def verdict(answer: dict | None, problem: dict) -> str:
    if answer is None:
        return "refused"
    same = (problem["summary"], problem["from"])
    found = next(name for name in VERDICTS if any((it["summary"], it["from"]) == same for it in answer[name]))
    return f"{found}+new" if answer["new"] else found


def place(key: dict) -> list[str]:
    return ["-n", key["namespace"]] if key["namespace"] else []


def reverse(folder: Path, trace: Path, row: dict, cause: dict) -> dict | str | None:
    """Puts the object back as a log had it, at the end of the trace."""
    name = f"{cause['object']['kind']}/{cause['object']['name']}"
    if cause["verb"] == "create":
        return kreplay("what-if", trace, *place(cause["object"]), "--delete", name)
    filters = ["--only", "none", "--kind", cause["object"]["kind"], *place(cause["object"])]
    for log in ("watch", "audit"):
        earlier = kreplay("replay", folder / f"{log}.jsonl.zst", "--at", row["from"], *filters) or {"items": []}
        for old in earlier["items"]:
            if old["metadata"]["name"] == cause["object"]["name"]:
                with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
                    print(json.dumps(old), file=file, flush=True)
                    return kreplay("what-if", trace, "--apply", file.name)
    return "untried"


def checks(folder: Path, trace: Path, row: dict, problem: dict, unchanged: dict | None) -> Iterator[tuple[str, str, str]]:
    """Each check's name, its result and the right one."""
    yield "reproduced", verdict(unchanged, problem), "remaining"
    cause = problem["cause"]
    mended = "remaining+new" if row["namespace"] in HAS_SECOND_CAUSE else "gone"
    if cause:
        change = f"{row['cause']}@{cause['time']}"
        result = verdict(kreplay("what-if", trace, *place(cause["object"]), "--without", change), problem)
        yield "without the cause", result, mended
    # Before each cause, `operator` annotates its victim.
    annotated = kreplay("what-if", trace, "-n", row["namespace"], "--without", f"{row['victim']}@{row['from']}")
    if annotated and "example.com/ticket" in annotated["changes"][0]["summary"]:
        yield "without an annotation", verdict(annotated, problem), "remaining"
    if cause and not problem["until"]:
        answer = reverse(folder, trace, row, cause)
        result = answer if isinstance(answer, str) else verdict(answer, problem)
        yield "reversed", result, "remaining" if row["namespace"] in STAYS_BROKEN else mended


def main() -> None:
    tally: Counter[tuple[str, str]] = Counter()
    for folder in map(Path, sys.argv[2:]):
        rows = json.loads((folder / "truth.json").read_text()) if (folder / "truth.json").exists() else []
        for trace in (folder / "audit.jsonl.zst", folder / "watch.jsonl.zst"):
            unchanged = kreplay("what-if", trace)
            problems = [it for name in VERDICTS for it in (unchanged or {}).get(name, [])]
            found = [("whole trace", "answered", "yes" if unchanged else "no", "yes")]
            found += [(it["summary"], "invented", "yes", "no") for it in (unchanged or {}).get("invented", [])]
            staged = [(row, problem) for row in rows for problem in problems if hurts(problem, row)]
            for row, problem in staged:
                found += [(row["namespace"], *check) for check in checks(folder, trace, row, problem, unchanged)]
            others = [it for it in problems if all(it is not problem for _, problem in staged)]
            found += [(it["summary"], "reproduced", verdict(unchanged, it), "remaining") for it in others]
            for subject, name, result, right in found:
                grade = "right" if result == right else "no verdict" if result in NO_VERDICT else "wrong"
                tally[name, grade] += 1
                if grade != "right":
                    print(f"{folder.name}/{trace.name}: {subject}: {name}: {result}", flush=True)
    for (name, grade), count in sorted(tally.items()):
        print(f"{name}: {count} {grade}")
    is_enough = tally["reproduced", "right"] >= 9 * tally["reproduced", "no verdict"]
    sys.exit(not is_enough or any(grade == "wrong" and count for (_, grade), count in tally.items()))


main()
