#!/usr/bin/env python3
"""memory.py KREPLAY [PODS]: peak memory of a replay, against the size of its pods as compact JSON.

The pods are copies of a running one in the recording `rollout`, fifteen behind each Service.
"""

import json
import os
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path
from typing import IO, Any

RECORDING = Path(__file__).parent.parent / "recordings/rollout/watch.jsonl.zst"
PODS_PER_SERVICE = 15

RUNS = {
    "objects alone": ["--only", "none", "--kind", "services", "-o", "table"],
    "every pod decoded, for the summary": ["--only", "none"],
    "Endpoints and slices derived too": [],
}

Object = dict[str, Any]


def sample(program: str, kind: str) -> Object:
    command = [program, "replay", str(RECORDING), "--kind", kind, "-n", "shop", "-o", "json", "--show-managed-fields"]
    return dict(json.loads(subprocess.check_output(command))["items"][-1])


def write(trace: IO[str], item: Object, name: str, number: int) -> int:
    """Writes `item` under a new name and uid, and returns its size."""
    item["metadata"] |= {"name": name, "uid": str(uuid.UUID(int=number))}
    text = json.dumps(item, separators=(",", ":"))
    trace.write(f'{{"time":"2027-01-01T00:00:00Z","type":"ADDED","object":{text}}}\n')
    return len(text)


def peak_bytes(command: list[str]) -> int:
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{command} failed")
    return usage.ru_maxrss * 1024


def main(program: str, pods: int) -> None:
    pod, service = sample(program, "pods"), sample(program, "services")
    size = 0
    with tempfile.NamedTemporaryFile("w") as trace:
        for number in range(pods):
            app = f"app-{number // PODS_PER_SERVICE}"
            if number % PODS_PER_SERVICE == 0:
                service["spec"]["selector"] = {"app": app}
                write(trace, service, app, pods + number)
            pod["metadata"]["labels"]["app"] = app
            size += write(trace, pod, f"{app}-764dd5f675-{number}", number)
        trace.flush()
        for label, flags in RUNS.items():
            peak = peak_bytes([program, "replay", trace.name, *flags])
            print(f"{label}: {peak >> 20} MiB for {size >> 20} MiB of pods, {peak / size:.2f} times")


main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 150_000)
