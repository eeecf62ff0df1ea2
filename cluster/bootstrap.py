"""Writes the objects that a simulated cluster starts with, as the cluster that `up` started has them.

    source DIR/env && python3 cluster/bootstrap.py schema/kubernetes

They are the roles that people and charts bind, the bindings that every user has, and the system's priority classes.
The roles of Kubernetes' own controllers are left out: the simulated ones need no permission.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import api

RBAC = "/apis/rbac.authorization.k8s.io/v1"
BOUND = ["cluster-admin", "system:basic-user", "system:discovery", "system:public-info-viewer", "system:service-account-issuer-discovery"]
AGGREGATED = ["view", "edit", "admin"]
PARTS = [f"system:aggregate-to-{name}" for name in AGGREGATED]
OBJECTS = {
    f"{RBAC}/clusterroles": [*PARTS, *AGGREGATED, *BOUND, "system:auth-delegator"],
    f"{RBAC}/clusterrolebindings": BOUND,
    "/apis/scheduling.k8s.io/v1/priorityclasses": ["system-cluster-critical", "system-node-critical"],
}


def manifests() -> Iterator[dict]:
    for collection, names in OBJECTS.items():
        for name in names:
            found = api.call("GET", f"{collection}/{name}")
            found.pop("description", None)
            yield found | {"metadata": {key: found["metadata"][key] for key in ("name", "labels") if key in found["metadata"]}}


if __name__ == "__main__":
    lines = ",\n".join(json.dumps(manifest, sort_keys=True) for manifest in manifests())
    (Path(sys.argv[1]) / "bootstrap.json").write_text(f"[\n{lines}\n]\n")
