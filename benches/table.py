#!/usr/bin/env python3
"""Measures the tables of docs/performance.md, and prints them as Markdown.

    cargo build --release
    benches/table.py [GROUP...]

The traces are made once and kept in --work. The real control plane is started by cluster/up.
"""

import argparse
import base64
import http.client
import json
import os
import re
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar
from urllib.parse import urlsplit

ROOT = Path(__file__).resolve().parent.parent
CHURN_COPIES = 10
LARGEST_EVENTS = 500_000
RELEASED = "3e2d125"
NONE = ("--only", "none")

# In seconds.
SHORTEST_TURN = 0.5
LONGEST_REPETITION = 4
LAST_ROUND_BEGINS = 60

# A child's peak memory is at least its parent's, so a command is started by a small process of its own.
MEASURE = """
import os, sys
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)])
_, status, used = os.wait4(child, 0)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(status != 0)
"""

Word = str | int | Path
Manifest = dict[str, Any]


@dataclass
class Usage:
    seconds: float
    peak_bytes: int


def measured(command: Sequence[Word]) -> Usage:
    seconds, peak = subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *map(str, command)]).split()
    return Usage(float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024))


@dataclass
class Row:
    """`ours` against `theirs`: so many times as much, or with `is_speedup` so many times less."""

    HEADING: ClassVar = "| Measure | kreplay | Against | Ratio |\n|---|---|---|---|"

    measure: str
    ours: float
    theirs: float
    unit: str = "s"
    is_speedup: bool = False

    @classmethod
    def of_growth(cls, name: str, size: int, large: Usage, small: Usage) -> "Row":
        """Ten times `size` things of this `name`, against `size`."""
        return cls(f"{10 * size:,} {name} ({large.peak_bytes >> 20} MiB), against {size:,}", large.seconds, small.seconds)

    def __str__(self) -> str:
        ratio = f"{self.theirs / self.ours:.3g} times faster" if self.is_speedup else f"{self.ours / self.theirs:.3g} times"
        amounts = [f"{amount:,.0f} {self.unit}" if amount >= 100 else f"{amount:.3g} {self.unit}" for amount in (self.ours, self.theirs)]
        return f"| {' | '.join([self.measure, *amounts, ratio])} |"


@dataclass
class CommandRow:
    """What one command takes on each of two traces."""

    HEADING: ClassVar = "| Command | 150,000 pods | 5,000 Services in one namespace |\n|---|---|---|"

    command: str
    usages: list[Usage]

    def __str__(self) -> str:
        cells = [f"{usage.seconds:.1f} s, {usage.peak_bytes >> 20:,} MiB" for usage in self.usages]
        return f"| `{self.command}` | {' | '.join(cells)} |"


@dataclass
class Bench:
    programs: Path
    work: Path
    runs: int

    def in_turns(self, *commands: Sequence[Word]) -> list[Usage]:
        """The mean processor time and the least memory of each command.

        The host's load comes and goes, so the commands take turns, and a short one is repeated to even the turns out.
        """
        runs: list[list[Usage]] = [[] for _ in commands]
        began = time.monotonic()
        for _ in range(self.runs):
            for command, usages in zip(commands, runs, strict=True):
                turn_began = time.monotonic()
                usages.append(measured(command))
                longest = max(SHORTEST_TURN, *(earlier[-1].seconds for earlier in runs if earlier))
                while time.monotonic() - turn_began + usages[-1].seconds < min(longest, LONGEST_REPETITION):
                    usages.append(measured(command))
            if time.monotonic() - began > LAST_ROUND_BEGINS:
                break
        return [Usage(fmean(usage.seconds for usage in usages), min(usage.peak_bytes for usage in usages)) for usages in runs]

    def compared(self, *arguments: Sequence[Word]) -> list[Usage]:
        """What kreplay takes with each list of arguments."""
        return self.in_turns(*(self.command(*words) for words in arguments))

    def kreplay(self, *arguments: Word) -> Usage:
        return self.compared(arguments)[0]

    def command(self, *arguments: Word) -> list[str]:
        return [str(word) for word in (self.programs / "kreplay", *arguments)]

    def made(self, name: str, *arguments: Word) -> Path:
        """The trace that kreplay writes with these arguments."""
        path = self.work / name
        if not path.exists():
            subprocess.run(self.command(*arguments, "--out", path), check=True)
        return path

    def generated(self, pods: int, events: int) -> Path:
        return self.made(f"{pods}-{events}.kre", "generate", "--pods", pods, "--events", events)

    def scenario_seconds(self, name: str, steps: list[Manifest], runs: int | None = None) -> float:
        path = self.scenario(name, steps)
        return float(json.loads(subprocess.check_output(self.command("bench", path, "--runs", runs or self.runs, "-o", "json")))["seconds"])

    def released(self) -> Path:
        """The program of the released commit, which is built once."""
        source = self.work / RELEASED
        if not (source / "target/release/kreplay").exists():
            source.mkdir(exist_ok=True)
            subprocess.run(["tar", "-x"], cwd=source, input=subprocess.check_output(["git", "archive", RELEASED], cwd=ROOT), check=True)
            subprocess.run(["cargo", "build", "--release", "--locked", "--target-dir", "target"], cwd=source, check=True)
        return source / "target/release/kreplay"

    def repeated_churn(self, log: str) -> Path:
        """A log of the recording, with each line of its own namespaces repeated under other namespaces and uids."""
        path = self.work / f"churn-{log}.jsonl"
        if not path.exists():
            own = re.compile(r'"(shop|staging)"')
            uid = re.compile(r'"[0-9a-f]{4}(?=[0-9a-f]{4}-[0-9a-f]{4}-)')
            with path.open("w") as trace:
                for line in subprocess.check_output(["zstd", "-dc", ROOT / f"recordings/churn/{log}.jsonl.zst"], text=True).splitlines(keepends=True):
                    copies = [uid.sub(f'"{copy:04x}', own.sub(rf'"\1-{copy}"', line)) for copy in range(CHURN_COPIES)]
                    trace.writelines(copies if own.search(line) else [line])
        return path

    def scenario(self, name: str, steps: list[Manifest], **more: object) -> Path:
        path = self.work / f"{name}.yaml"
        path.write_text(json.dumps({"name": name, "steps": steps, **more}))
        return path

    def written_by(self, scenario: Path, suffix: str = ".jsonl") -> Path:
        """The trace of a scenario's run."""
        trace = scenario.with_suffix(suffix)
        subprocess.run(self.command("test", scenario, "--trace-out", trace), stdout=subprocess.DEVNULL, check=True)
        return trace

    def written(self, name: str, events: Iterable[tuple[float, str, Manifest]]) -> Path:
        """A watch log of these events, each with its seconds since the start and its type."""
        path, start = self.work / f"{name}.jsonl", datetime(2026, 1, 1, 0, 1, tzinfo=UTC)
        with path.open("w") as out:
            for version, (seconds, kind, manifest) in enumerate(events, 1):
                metadata = manifest["metadata"] | {"resourceVersion": str(version)}
                time = (start + timedelta(seconds=seconds)).isoformat()
                print(json.dumps({"time": time, "type": kind, "object": manifest | {"metadata": metadata}}, separators=(",", ":")), file=out)
        return path


def reading(bench: Bench) -> Iterator[Row]:
    load = ("generate", "--pods", 1_500, "--events", 40_000)
    watch_logs = {"generated watch log": bench.made("1500-40000.jsonl", *load), "`churn` watch log": bench.repeated_churn("watch")}
    audit_logs = {"generated audit log": bench.made("1500-40000-audit.jsonl", *load, "--audit"), "`churn` audit log": bench.repeated_churn("audit")}
    for name, trace in (watch_logs | audit_logs).items():
        commands = [["jq", "-c", ".", str(trace)], bench.command("replay", trace, *NONE), bench.command("verify", trace)]
        jq, replay, verify = (usage.seconds for usage in bench.in_turns(*commands))
        yield Row(f"{name}: `replay` without reconcilers, against `jq -c .`", replay, jq, is_speedup=True)
        yield Row(f"{name}: `verify`, against `jq -c .`", verify, jq, is_speedup=True)
        if name in watch_logs:
            sampled, exact = bench.compared(("verify", trace), ("verify", trace, "-o", "json"))
            yield Row(f"{name}: `verify`, against `verify -o json`", sampled.seconds, exact.seconds, is_speedup=True)
            log = bench.made(trace.with_suffix(".kre").name, "convert", trace)
            native, text = bench.compared(("replay", log, *NONE), ("replay", trace, *NONE))
            yield Row(f"{name}: `replay` as `.kre`, against JSON", native.seconds, text.seconds, is_speedup=True)


def length(bench: Bench) -> Iterator[Row]:
    million = bench.generated(7_000, 1_000_000)
    tenth = bench.made("7000-100000.kre", "convert", million, "--to", "#100000")
    for name, flags in [("no reconciler", NONE), ("every reconciler", ())]:
        whole = bench.kreplay("replay", million, *flags)
        # The cost depends on the distance from a checkpoint, so this is the mean of five moments.
        moments = [bench.kreplay("replay", million, "--at", f"#{event}", *flags) for event in range(959_000, 1_000_000, 10_000)]
        sought = sum(moment.seconds for moment in moments) / len(moments)
        short = bench.kreplay("replay", tenth, *flags)
        yield Row(f"`--at` near the end of a million events, against all; {name}", sought, whole.seconds, is_speedup=True)
        yield Row(f"memory, ten times the events; {name}", whole.peak_bytes / 2**20, short.peak_bytes / 2**20, "MiB")


def size(bench: Bench) -> Iterator[Row]:
    events = LARGEST_EVENTS
    largest, tenth = bench.generated(150_000, events), bench.generated(15_000, events // 10)
    with subprocess.Popen(bench.command("convert", largest, "--to", "0s", "--out", "-"), stdout=subprocess.PIPE) as listing:
        # A line ends with its object, a brace and a line feed.
        objects = (line[line.index(b'"object":') + 9 : -2] for line in listing.stdout or ())
        json_bytes = sum(map(len, objects))
    for name, command in [("`replay` without reconcilers", ("replay", *NONE)), ("`replay`", ("replay",)), ("`verify`", ("verify",))]:
        before, large, after = bench.compared((*command, tenth), (*command, largest), (*command, tenth))
        micros = [1e6 * large.seconds / events, 1e7 * fmean([before.seconds, after.seconds]) / events]
        yield Row(f"time per event at 150,000 pods, against 15,000; {name}", micros[0], micros[1], "µs")
        yield Row(f"memory at 150,000 pods, against the objects' JSON; {name}", large.peak_bytes / 2**20, json_bytes / 2**20, "MiB")
    page, history = bench.compared(("report", largest, "-n", "team-1", "--out", bench.work / "report.html"), ("history", "deploy/app-1", largest))
    yield Row("`report -n` at 150,000 pods, against `history`", page.seconds, history.seconds)


def app(name: str, replicas: int, release: int | str = 1) -> list[Manifest]:
    """A Deployment and its Service, as cluster/workloads/scale-up makes them."""
    labels = {"app": name}
    container = {"name": "app", "image": f"example.com/app:{release}", "ports": [{"name": "http", "containerPort": 8080}]}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
    deployment = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    service = {"selector": labels, "ports": [{"port": 80, "targetPort": "http"}]}
    return [
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": deployment},
        {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": service},
    ]


def ten_nodes() -> Manifest:
    return {"apply": [{"apiVersion": "v1", "kind": "Node", "metadata": {"name": f"node-{number}"}} for number in range(4, 11)]}


def scale_up(bench: Bench) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as state:
        settings = {"KUBE_QPS": "5000", "KUBE_AUDIT": "none", "KUBE_NODES": "10"}
        subprocess.run([ROOT / "cluster/up", state], env=os.environ | settings, stdout=subprocess.DEVNULL, check=True)
        try:
            script = 'source "$0/env" && PYTHONPATH="$1" "$1/workloads/scale-up" 100 10'
            real = float(subprocess.check_output(["bash", "-c", script, state, ROOT / "cluster"]))
        finally:
            subprocess.run([ROOT / "cluster/down", state], stdout=subprocess.DEVNULL, check=False)
    apps = [manifest for number in range(100) for manifest in app(f"app-{number}", 10)]
    ready = {"object": "endpoints", "count": 100, "cel": "size(self.subsets[0].addresses) == 10"}
    ours = bench.scenario_seconds("scale-up", [ten_nodes(), {"apply": apps}, {"wait": "2s"}, {"expect": ready}], runs=10 * bench.runs)
    yield Row("100 Deployments of 10 pods to ready, against the real control plane", ours, real, is_speedup=True)


def rollout(bench: Bench) -> Iterator[Row]:
    def release(pods: int, number: int) -> list[Manifest]:
        done = {"object": "deployment/app", "matches": {"status": dict.fromkeys(["replicas", "updatedReplicas", "readyReplicas"], pods)}}
        return [{"apply": app("app", pods, number)}, {"wait": "1m"}, {"expect": done}]

    def driven(pods: int) -> float:
        start = [ten_nodes(), *release(pods, 1)]
        return bench.scenario_seconds(f"rollout-{pods}", start + release(pods, 2)) - bench.scenario_seconds(f"start-{pods}", start)

    yield Row("a rollout of 5,000 pods behind one Service, against 500; driven", driven(5_000), driven(500))


def recorded_rollout(bench: Bench) -> Iterator[Row]:
    def verified(pods: int) -> float:
        shape = ("--pods", pods, "--services", 1, "--activity", "rollouts", "--events", 12 * pods)
        # The second rollout begins after ten minutes.
        first = bench.made(f"rollout-{pods}.kre", "convert", bench.made(f"rollouts-{pods}.kre", "generate", *shape), "--to", "5m")
        return bench.kreplay("verify", first).seconds

    yield Row("a rollout of 5,000 pods behind one Service, against 500; verified", verified(5_000), verified(500))


def config_map(name: str, owners: Iterable[str] = (), **metadata: object) -> Manifest:
    references = [{"apiVersion": "v1", "kind": "ConfigMap", "name": owner, "uid": owner, "blockOwnerDeletion": True} for owner in owners]
    own = {"name": name, "namespace": "shop", "uid": name, "creationTimestamp": "2026-01-01T00:00:00Z", "ownerReferences": references}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": own | metadata}


def growth(bench: Bench) -> Iterator[Row]:
    # A node with this annotation shows that a controller manager runs, and so a garbage collector.
    node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node", "annotations": {"node.alpha.kubernetes.io/ttl": "0"}}}

    def healthy(pods: int) -> Path:
        return bench.written_by(bench.scenario(f"healthy-{pods}", [ten_nodes(), {"apply": app("app", pods)}, {"wait": "5s"}]))

    def outage(pods: int) -> Usage:
        """One pod turns unready every 300ms, and no controller answers."""
        start, trace = healthy(pods), bench.work / f"outage-{pods}.jsonl"
        listing = json.loads(subprocess.check_output(bench.command("replay", start, *NONE, "--kind", "pods", "-o", "json")))
        with trace.open("w") as out:
            out.write(start.read_text())
            for number, pod in enumerate(listing["items"]):
                del pod["metadata"]["resourceVersion"]
                pod["status"]["conditions"] = [{"type": "Ready", "status": "False"}]
                time = datetime(2026, 1, 1, 0, 1, tzinfo=UTC) + timedelta(milliseconds=300 * number)
                print(json.dumps({"time": time.isoformat(), "type": "MODIFIED", "object": pod}), file=out)
        return bench.kreplay("verify", trace, "--ignore", "stalled")

    def owners(count: int) -> Usage:
        """They are deleted one by one, and the dependent is then collected."""
        names = [f"owner-{number}" for number in range(count)]
        listed = [node, *map(config_map, names), config_map("dependent", names)]
        deletions = [(10 + 5 * number / count, "DELETED", manifest) for number, manifest in enumerate(listed[1:])]
        return bench.kreplay("verify", bench.written(f"owners-{count}", [*((0, "ADDED", it) for it in listed), *deletions]))

    def dependents(count: int) -> Usage:
        """The owner is deleted in the foreground, and waits for them to go."""
        children = [config_map(f"dependent-{number}", ["owner"]) for number in range(count)]
        waiting = config_map("owner", deletionTimestamp="2026-01-01T00:01:10Z", finalizers=["foregroundDeletion"])
        listed = [(0.0, "ADDED", it) for it in [node, config_map("owner"), *children]]
        deletions = [(10 + 5 * number / count, "DELETED", manifest) for number, manifest in enumerate([*children, waiting])]
        return bench.kreplay("verify", bench.written(f"dependents-{count}", [*listed, (10, "MODIFIED", waiting), *deletions]))

    def invariant(pods: int) -> Usage:
        always: Manifest = {"invariant": {"name": "pods have a container", "object": "pods", "cel": "size(self.spec.containers) > 0"}}
        steps: list[Manifest] = [ten_nodes(), always, {"apply": app("app", pods)}, {"wait": "5s"}]
        return bench.kreplay("test", bench.scenario(f"invariant-{pods}", steps))

    def one_by_one(pods: int) -> Usage:
        new = app("app", pods, 2)
        new[0]["spec"]["strategy"] = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
        done = {"object": "deployment/app", "matches": {"status": {"replicas": pods, "updatedReplicas": pods}}}
        steps: list[Manifest] = [{"apply": app("app", pods)}, {"wait": "10s"}, {"apply": new}, {"wait": f"{2 * pods}s"}, {"expect": done}]
        return bench.kreplay("test", bench.scenario(f"one-by-one-{pods}", steps))

    def idle(days: int) -> Usage:
        trace = bench.work / f"idle-{days}.jsonl"
        later = {"time": (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=days)).isoformat(), "type": "BOOKMARK", "object": {}}
        trace.write_text(healthy(200).read_text() + json.dumps(later) + "\n")
        return bench.kreplay("verify", trace)

    def simulated(name: str, manifests: list[Manifest]) -> Usage:
        return bench.kreplay("test", bench.scenario(f"{name}-{len(manifests)}", [{"apply": manifests}, {"wait": "1m"}]))

    def as_kind(kind: str, name: str, **spec: object) -> Manifest:
        deployment = app(name, 1)[0]
        return deployment | {"kind": kind, "spec": {part: deployment["spec"][part] for part in ("selector", "template")} | spec}

    def stateful_sets(count: int) -> Usage:
        claim = {"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}
        return simulated("sets", [as_kind("StatefulSet", f"db-{number}", replicas=2, volumeClaimTemplates=[claim]) for number in range(count)])

    def daemons(count: int) -> Usage:
        nodes = [{"apiVersion": "v1", "kind": "Node", "metadata": {"name": f"more-{number}"}} for number in range(count)]
        return simulated("daemons", [*nodes, as_kind("DaemonSet", "agent")])

    def jobs(count: int) -> Usage:
        spec = {"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "work", "image": "example.com/work:1"}]}}}
        return simulated("jobs", [{"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": f"job-{number}"}, "spec": spec} for number in range(count)])

    def problems(*flags: str) -> Callable[[int], Usage]:
        """Every Deployment gets a release that never turns ready."""

        def measure(count: int) -> Usage:
            good, bad = ([manifest for number in range(count) for manifest in app(f"app-{number}", 1, release)] for release in (1, "broken"))
            scenario = bench.scenario(f"problems-{count}", [{"apply": good}, {"wait": "1m"}, {"apply": bad}, {"wait": "12m"}])
            return bench.kreplay("verify", bench.written_by(scenario, ".kre"), *flags)

        return measure

    axes: list[tuple[str, Callable[[int], Usage], int]] = [
        ("pods of one Service that turn unready in an outage", outage, 200),
        ("owners of one object", owners, 100),
        ("dependents of one owner", dependents, 3_000),
        ("pods under an invariant", invariant, 300),
        ("pods in a rollout with `maxSurge: 1`", one_by_one, 60),
        ("StatefulSets with claims", stateful_sets, 50),
        ("nodes under a DaemonSet", daemons, 100),
        ("Jobs", jobs, 100),
        ("problems in one namespace", problems(), 50),
        ("problems under `--confirm`", problems("--confirm"), 50),
        ("idle days at a trace's end", idle, 2),
    ]
    for name, measure, size in axes:
        large, small = measure(10 * size), measure(size)
        yield Row.of_growth(name, size, large, small)
    written = [bench.written_by(bench.work / f"one-by-one-{pods}.yaml").stat().st_size / 1e6 for pods in (600, 60)]
    yield Row("the JSON of all writes in the rollout of 600 with `maxSurge: 1`, against 60", written[0], written[1], "MB")


def incidents(bench: Bench) -> Iterator[Row]:
    """What `verify` takes when many objects suffer at once."""
    minute: Manifest = {"wait": "1m"}

    def verified(name: str, steps: list[Manifest]) -> Usage:
        """The events of one simulated instant are spread out, as those of a real cluster are."""
        simulated = bench.written_by(bench.scenario(name, [ten_nodes(), *steps, minute]))
        trace, last = simulated.with_suffix(".spread.jsonl"), datetime.min.replace(tzinfo=UTC)
        with simulated.open() as lines, trace.open("w") as out:
            for event in map(json.loads, lines):
                last = max(datetime.fromisoformat(event["time"]), last + timedelta(microseconds=200))
                print(json.dumps(event | {"time": last.isoformat()}, separators=(",", ":")), file=out)
        return bench.kreplay("verify", trace)

    def apps(count: int) -> list[Manifest]:
        return [{"apply": [manifest for number in range(count) for manifest in app(f"app-{number}", 1)]}, minute]

    def deserted(count: int) -> list[Manifest]:
        return [*apps(count), {"delete": "deployments"}]

    def shut_in(count: int) -> list[Manifest]:
        policy = {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy"}
        names = [f"app-{number}" for number in range(count)]
        return [*apps(count), {"apply": [policy | {"metadata": {"name": it}, "spec": {"podSelector": {"matchLabels": {"app": it}}}} for it in names]}]

    def zone(count: int) -> list[Manifest]:
        zones = [{"name": f"more-{number}", "labels": {"topology.kubernetes.io/zone": "ab"[number % 2]}} for number in range(2 * count)]
        nodes = [{"apiVersion": "v1", "kind": "Node", "metadata": metadata} for metadata in zones]
        return [{"apply": nodes}, minute, {"world": {"silent": "nodes -l topology.kubernetes.io/zone=a"}}, minute]

    def namespace(count: int) -> list[Manifest]:
        shop = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}
        contents = [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"map-{number}", "namespace": "shop"}} for number in range(count)]
        return [{"apply": [shop, *contents]}, minute, {"delete": "namespace/shop"}]

    def recreated(pods: int) -> list[Manifest]:
        old, new = (app("app", pods, release)[0] for release in (1, 2))
        new["spec"]["strategy"] = {"type": "Recreate", "rollingUpdate": None}
        return [{"apply": old}, minute, {"apply": new}]

    axes: list[tuple[str, Callable[[int], list[Manifest]], int]] = [
        ("Services of one namespace that lose their pods", deserted, 100),
        ("Services that a NetworkPolicy each shuts in", shut_in, 100),
        ("nodes of a zone that fails", zone, 100),
        ("objects of a namespace that is deleted", namespace, 1_000),
        ("pods in a `Recreate` rollout", recreated, 100),
    ]
    for name, steps, size in axes:
        large, small = (verified(f"{steps.__name__}-{count}", steps(count)) for count in (10 * size, size))
        yield Row.of_growth(name, size, large, small)


def explore(bench: Bench) -> Iterator[Row]:
    arguments = ("explore", ROOT / "benches/rollout.yaml", "--seeds", 300, "--jobs", 1)
    now, before = bench.in_turns(bench.command(*arguments), (bench.released(), *arguments))
    yield Row(f"`explore`, against commit `{RELEASED}`", now.seconds, before.seconds, is_speedup=True)


def report(bench: Bench) -> Iterator[Row]:
    trace, page = bench.generated(1_500, 50_000), bench.work / "report.html"
    verify, written = bench.compared(("verify", trace), ("report", trace, "--out", page))
    yield Row("`report` of 50,000 events, against `verify`", written.seconds, verify.seconds)
    yield Row("its memory, against that of `verify`", written.peak_bytes / 2**20, verify.peak_bytes / 2**20, "MiB")
    as_json = bench.made("1500-50000.jsonl", "convert", trace)
    yield Row("its size, against the trace as JSON", page.stat().st_size / 1e6, as_json.stat().st_size / 1e6, "MB")


@contextmanager
def writable_server(program: Path) -> Iterator[Path]:
    """Yields the kubeconfig as soon as the server says that it serves. Its clock stands still."""
    with tempfile.TemporaryDirectory() as folder:
        kubeconfig = Path(folder) / "kubeconfig"
        with subprocess.Popen([program, "serve", "--writable", "--speed", "0", "--kubeconfig-out", kubeconfig], stderr=subprocess.PIPE) as server:
            try:
                next(line for line in server.stderr or () if b"Serving" in line)
                yield kubeconfig
            finally:
                server.kill()


def serving(bench: Bench) -> Iterator[Row]:
    ours, kubectl = bench.programs / "kreplay", Path(subprocess.check_output(ROOT / "cluster/install", text=True).strip()) / "kubectl"
    settings = [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"app-{number}"}, "data": {"a": "b"}} for number in range(50)]
    manifests = settings + [manifest for number in range(50) for manifest in app(f"app-{number}", 2)]

    def start() -> float:
        began = time.perf_counter()
        with writable_server(ours):
            return time.perf_counter() - began

    def by_requests(kubeconfig: Path) -> Callable[[], object]:
        config = json.loads(subprocess.check_output([kubectl, "--kubeconfig", kubeconfig, "config", "view", "--raw", "-o", "json"]))
        cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        tls = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
        connection = http.client.HTTPSConnection(urlsplit(cluster["server"]).netloc, context=tls)
        headers = {"Authorization": f"Bearer {user['token']}", "Content-Type": "application/apply-patch+yaml"}

        def apply(manifest: Manifest) -> None:
            root = "api/v1" if manifest["apiVersion"] == "v1" else f"apis/{manifest['apiVersion']}"
            path = f"/{root}/namespaces/default/{manifest['kind'].lower()}s/{manifest['metadata']['name']}"
            connection.request("PATCH", f"{path}?fieldManager=bench&fieldValidation=Strict", json.dumps(manifest).encode(), headers)
            response = connection.getresponse()
            if (reply := response.read()) and response.status != 201:
                sys.exit(f"refused: {reply.decode()}")

        return lambda: list(map(apply, manifests))

    def by_kubectl(kubeconfig: Path) -> Callable[[], object]:
        command: list[str | Path] = [kubectl, "--kubeconfig", kubeconfig, "--cache-dir", kubeconfig.parent, "apply", "-f", "-"]
        return lambda: subprocess.check_output(command, input="\n".join(map(json.dumps, manifests)), text=True)

    def applying(program: Path, client: Callable[[Path], Callable[[], object]]) -> float:
        with writable_server(program) as kubeconfig:
            apply = client(kubeconfig)
            began = time.perf_counter()
            apply()
            return time.perf_counter() - began

    programs = (ours, bench.released())
    yield Row("the start of a writable server, against its limit", 1e3 * min(start() for _ in range(bench.runs)), 50, "ms")
    for name, client in [("server-side, on one connection", by_requests), ("with `kubectl apply`", by_kubectl)]:
        # The two take turns, and often, because these short runs are at the mercy of the machine's load.
        pairs = [[applying(program, client) for program in programs] for _ in range(5 * bench.runs)]
        now, before = (1e3 * min(seconds) for seconds in zip(*pairs, strict=True))
        yield Row(f"applying {len(manifests)} manifests {name}, against the release", now, before, "ms")


def commands(bench: Bench) -> Iterator[CommandRow]:
    crowd = ("--pods", 10_000, "--services", 5_000, "--namespaces", 1, "--events", 70_000)
    traces = [bench.generated(150_000, LARGEST_EVENTS), bench.made("crowded.kre", "generate", *crowd)]
    for command in ["history deploy/app-1", "diff --from 10s", "why svc/app-1 -n team-1", "report -n team-1"]:
        out = ("--out", bench.work / "report.html") if command.startswith("report") else ()
        yield CommandRow(command, [bench.kreplay(*command.split(), trace, *out) for trace in traces])


GROUPS: dict[str, Callable[[Bench], Iterator[Row | CommandRow]]] = {
    group.__name__.replace("_", "-"): group
    for group in (reading, length, size, scale_up, rollout, recorded_rollout, growth, incidents, explore, report, serving, commands)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"measure only these: {', '.join(GROUPS)}")
    parser.add_argument("--programs", type=Path, default=ROOT / "target/release", help="where the release build is")
    parser.add_argument("--work", type=Path, default=ROOT / "target/table", help="where to keep the traces")
    parser.add_argument("--runs", type=int, default=3, help="how many turns a short command gets")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"there is no group {unknown.pop()}")
    if not (arguments.programs / "kreplay").exists():
        parser.error("first run: cargo build --release")
    arguments.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(arguments.programs, arguments.work, max(arguments.runs, 1))
    heading = ""
    for name in arguments.groups or GROUPS:
        for row in GROUPS[name](bench):
            if row.HEADING != heading:
                heading = row.HEADING
                print(f"\n{heading}")
            print(row, flush=True)


main()
