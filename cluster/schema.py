"""Writes the table of built-in kinds, from the discovery and OpenAPI of the cluster that `up` started.

    source DIR/env && python3 cluster/schema.py schema/kubernetes

resources.json has each kind in each version, the preferred version first. types.json has the types of their fields.
Both keep the server's own keys, so a CustomResourceDefinition's schema is read by the same code. Neither keeps any prose.
"""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import api

RESOURCE_KEYS = ["kind", "name", "singularName", "namespaced", "shortNames", "categories", "verbs"]
SUBRESOURCE_KEYS = ["kind", "group", "version", "verbs"]
KIND = "x-kubernetes-group-version-kind"
TYPE_KEYS = [
    "type",
    "format",
    "oneOf",
    "enum",
    "default",
    "required",
    "x-kubernetes-list-type",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-map-type",
    "x-kubernetes-patch-strategy",
    "x-kubernetes-patch-merge-key",
]


def pick(source: dict, keys: list[str]) -> dict:
    return {key: source[key] for key in keys if key in source}


def api_versions() -> Iterator[str]:
    """The server lists its groups by priority, and each group's preferred version first."""
    yield "v1"
    for group in api.call("GET", "/apis")["groups"]:
        yield from (version["groupVersion"] for version in group["versions"])


def resources(api_version: str, listed: list[dict], schemas: dict[str, dict]) -> Iterator[dict]:
    group, _, version = api_version.rpartition("/")
    for entry in sorted(listed, key=lambda entry: entry["name"]):
        if "/" in entry["name"]:
            continue
        kind = {"group": group, "version": version, "kind": entry["kind"]}
        [type_name] = [name for name, schema in schemas.items() if kind in schema.get(KIND, [])]
        prefix = entry["name"] + "/"
        subresources = {
            other["name"].removeprefix(prefix): pick(other, SUBRESOURCE_KEYS)
            for other in listed
            if other["name"].startswith(prefix)
        }
        yield {
            "apiVersion": api_version,
            **pick(entry, RESOURCE_KEYS),
            "schema": {"$ref": type_name},
            "subresources": dict(sorted(subresources.items())),
        }


def facts(schema: dict) -> dict:
    """The type and markers of `schema`, without its properties."""
    [target] = schema.get("allOf", [schema])
    kept = {"$ref": target["$ref"].rpartition("/")[2]} if "$ref" in target else {}
    inner = {key: facts(schema[key]) for key in ("items", "additionalProperties") if key in schema}
    return kept | pick(schema, TYPE_KEYS) | inner


def block(opening: str, lines: Iterable[str], closing: str) -> str:
    return opening + "\n" + ",\n".join(lines) + "\n" + closing


def type_entry(name: str, schema: dict) -> str:
    """Each field has a line, so that a new release of Kubernetes makes a readable diff."""
    head = f"{json.dumps(name)}: {json.dumps(facts(schema))}"
    if "properties" not in schema:
        return head
    fields = (f"  {json.dumps(field)}: {json.dumps(facts(value))}" for field, value in sorted(schema["properties"].items()))
    return block(head.removesuffix("}") + ', "properties": {', fields, "}}")


def main(folder: Path) -> None:
    served: list[dict] = []
    types: dict[str, dict] = {}
    for api_version in api_versions():
        root = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
        schemas = api.call("GET", f"/openapi/v3{root}")["components"]["schemas"]
        served += resources(api_version, api.call("GET", root)["resources"], schemas)
        types |= schemas
    (folder / "resources.json").write_text(block("[", map(json.dumps, served), "]\n"))
    (folder / "types.json").write_text(block("{", (type_entry(*entry) for entry in sorted(types.items())), "}\n"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
