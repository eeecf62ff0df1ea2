"""Lists and watches every kind with the official Python client, whose models refuse an object that lacks a required field.

It also updates and deletes one object of each namespaced kind, as a dry run. It uses $KUBECONFIG, and prints each kind that has objects.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

from kubernetes import client, config, watch  # type: ignore[import-not-found]


def listers() -> Iterator[Callable]:
    """For each kind in each version, the method that lists all of its objects."""
    for name in dir(client):
        # The model of events.k8s.io insists on an `eventTime`, which a real cluster's Events lack too.
        if name.endswith("Api") and name not in ("CustomObjectsApi", "EventsV1Api"):
            api = getattr(client, name)()
            methods = (method for method in dir(api) if method.startswith("list_") and "_namespaced_" not in method)
            yield from (getattr(api, method) for method in methods if not method.endswith(("_http_info", "_content")))


def write_back(lister: Any, found: Any) -> None:
    noun = lister.__name__.removeprefix("list_").removesuffix("_for_all_namespaces")
    replace, delete = (getattr(lister.__self__, f"{verb}_namespaced_{noun}") for verb in ("replace", "delete"))
    place = (found.metadata.name, found.metadata.namespace)
    assert replace(*place, found, dry_run="All").metadata == found.metadata, place
    delete(*place, dry_run="All", propagation_policy="Background")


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
        if listed.items[0].metadata.namespace:
            write_back(lister, listed.items[0])
        print(listed.kind.removesuffix("List"))
