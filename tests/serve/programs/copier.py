"""A small controller that starts fast: it keeps a Secret for each ConfigMap that has the label `copy`.

Its argument gives it a quirk.
"""

import http.client
import json
import os
import random
import re
import ssl
import string
import sys
import time
import uuid
from base64 import b64decode, b64encode
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

QUIRK = sys.argv[1] if len(sys.argv) > 1 else ""
CONFIG = dict(re.findall(r'([\w-]+): "?([^"\s]+)', Path(os.environ["KUBECONFIG"]).read_text()))
TRUST = ssl.create_default_context(cadata=b64decode(CONFIG["certificate-authority-data"]).decode())
SOURCES = "/api/v1/namespaces/default/configmaps?labelSelector=copy"
COPIES = "/api/v1/namespaces/default/secrets"
seen: list[str] = []


def send(method: str, path: str, body: object = None) -> http.client.HTTPResponse:
    connection = http.client.HTTPSConnection(CONFIG["server"].removeprefix("https://"), context=TRUST)
    headers = {"Authorization": f"Bearer {CONFIG['token']}"}
    connection.request(method, path, json.dumps(body) if body else None, headers)
    return connection.getresponse()


def drawn() -> dict[str, str]:
    now = datetime.now(UTC)
    return {"id": f"run {uuid.uuid4()}", "at": now.isoformat(), "said": f"done at {now}", "seconds": str(time.time())}


def reconcile(source: Any) -> None:
    name, value = source["metadata"]["name"], source["data"]["value"]
    seen.append(value)
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": source["metadata"]["uid"]}
    metadata: dict[str, Any] = {"name": name, "ownerReferences": [owner], "annotations": {"value": value}}
    copy: dict[str, Any] = {"metadata": metadata}
    if QUIRK == "late":
        time.sleep(0.6)
    elif QUIRK == "tells":
        metadata["annotations"]["seen"] = " ".join(seen)
    elif QUIRK == "draws":
        metadata["name"] += f"-{random.getrandbits(32):08x}-{''.join(random.choices(string.ascii_lowercase, k=12))}"
        metadata["annotations"] |= drawn()
        copy["data"] = {"password": b64encode(os.urandom(12)).decode()}
    while not write(copy) and QUIRK != "gives-up":
        time.sleep(0.02)
    while QUIRK == "loops":
        metadata["annotations"] |= drawn()
        write(copy)


def write(copy: Any) -> bool:
    path = f"{COPIES}/{copy['metadata']['name']}"
    present = send("GET", path)
    if present.status == 404:
        return send("POST", COPIES, copy).status < 300
    version = json.load(present)["metadata"]["resourceVersion"]
    return send("PUT", path, copy | {"metadata": copy["metadata"] | {"resourceVersion": version}}).status < 300


def main() -> None:
    at_least = "0"
    while True:
        listed = send("GET", f"{SOURCES}&resourceVersion={at_least}")
        if listed.status != 200:
            sys.exit(json.load(listed)["message"])
        sources, at_least = json.load(listed), ""
        for source in sources["items"]:
            reconcile(source)
        for line in send("GET", f"{SOURCES}&watch=true&resourceVersion={sources['metadata']['resourceVersion']}"):
            event = json.loads(line)
            if event["type"] in ("ADDED", "MODIFIED"):
                reconcile(event["object"])


print("the copier starts", flush=True)
main()
