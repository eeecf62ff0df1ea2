"""Runs the commands of a transcript, and prints it again with what they answer now.

    python3 cluster/transcript.py tests/serve/everyday/jobs.txt

A line that starts with `$ ` is a command for bash, which runs in the transcript's folder. What it printed follows, indented,
and then its exit status in brackets unless that is zero. Other lines are kept. kubectl and helm use $KUBECONFIG.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

# What differs from run to run.
MASKS = {
    r"\d{4}-\d\d-\d\dT[\d:.]+Z": "TIME",
    r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b": "UID",
    r"(?<=  )(\d+m)?\d+[sm](?=  |$)": "AGE",
    r"(?<=\S) {3,}": "  ",
}
PATIENCE = 90


def answer(command: str, folder: Path, home: str) -> list[str]:
    run = subprocess.run(
        ["timeout", str(PATIENCE), "bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        # Nothing of the user's own settings and caches is read.
        env={"HOME": home, "PATH": os.environ["PATH"], "KUBECONFIG": os.environ["KUBECONFIG"]},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    lines = [line.rstrip() for line in run.stdout.splitlines() if line.strip()]
    for pattern, mask in MASKS.items():
        lines = [re.sub(pattern, mask, line) for line in lines]
    return lines + [f"[{run.returncode}]"] * (run.returncode != 0)


def main(transcript: Path) -> None:
    with tempfile.TemporaryDirectory() as home:
        for line in transcript.read_text().splitlines():
            if not line.startswith("  "):
                print(line, flush=True)
            if line.startswith("$ "):
                print("".join(f"  {said}\n" for said in answer(line[2:], transcript.parent, home)), end="", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
