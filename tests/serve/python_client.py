"""Lists and watches every kind with the official Python client, whose models refuse an object that lacks a required field.

It uses $KUBECONFIG, and prints each kind that has objects.
"""

import itertools
from collections.abc import Callable, Iterator

from kubernetes import client, config, watch  # type: ignore[import-not-found]


def listers() -> Iterator[Callable]:
    """For each kind in each version, the method that lists all of its objects."""
    for name in dir(client):
        # The model of events.k8s.io insists on an `eventTime`, which a real cluster's Events lack too.
        if name.endswith("Api") and name not in ("CustomObjectsApi", "EventsV1Api"):
            api = getattr(client, name)()
            methods = (method for method in dir(api) if method.startswith("list_") and "_namespaced_" not in method)
            yield from (getattr(api, method) for method in methods if not method.endswith(("_http_info", "_content")))


config.load_kube_config()
assert client.VersionApi().get_code().minor == "34"
for lister in listers():
    try:
        listed = lister()
    except client.ApiException as refusal:
        assert refusal.status == 404, refusal
        continue
    if listed.items:
        events = itertools.islice(watch.Watch().stream(lister, timeout_seconds=30), len(listed.items))
        watched = [event["object"] for event in events]
        assert [type(found) for found in watched] == [type(found) for found in listed.items], listed.kind
        assert [found.metadata.uid for found in watched] == [found.metadata.uid for found in listed.items], listed.kind
        print(listed.kind.removesuffix("List"))
