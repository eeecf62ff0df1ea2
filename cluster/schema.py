"""Writes the table of built-in kinds, from the discovery and OpenAPI of the cluster that `up` started.

    source DIR/env && python3 cluster/schema.py schema/kubernetes

resources.json has each kind in each version, the preferred version first. types.json has the types of their fields.
Both keep the server's own keys, so a CustomResourceDefinition's schema is read by the same code. Neither keeps any prose.
protobuf.json has the number of each field, which no endpoint tells: it is read from the struct tags in kube-apiserver itself.
"""

import json
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import gotypes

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

# These encode themselves, so they have no tags.
TIMESTAMP = {1: {"name": "seconds", "type": "int64"}, 2: {"name": "nanos", "type": "int32"}}
UNTAGGED = {
    "io.k8s.apimachinery.pkg.apis.meta.v1.Time": TIMESTAMP,
    "io.k8s.apimachinery.pkg.apis.meta.v1.MicroTime": TIMESTAMP,
    "io.k8s.apimachinery.pkg.api.resource.Quantity": {1: {"name": "string", "type": "string"}},
}


def pick(source: dict, keys: list[str]) -> dict:
    return {key: source[key] for key in keys if key in source}


def api_versions() -> Iterator[str]:
    """The server lists its groups by priority, and each group's preferred version first."""
    yield "v1"
    for group in api.call("GET", "/apis")["groups"]:
        yield from (version["groupVersion"] for version in group["versions"])


def returns_deleted(kind: dict, openapi: dict) -> bool:
    """Whether a deletion that is over at once is answered with the object. Otherwise it is with a Status."""
    deletions = (path["delete"] for path in openapi["paths"].values() if path.get("delete", {}).get("x-kubernetes-action") == "delete")
    replies = (deletion["responses"]["200"]["content"]["application/json"] for deletion in deletions if deletion[KIND] == kind)
    return any(not reply["schema"]["$ref"].endswith(".Status") for reply in replies)


def resources(api_version: str, listed: list[dict], openapi: dict) -> Iterator[dict]:
    schemas = openapi["components"]["schemas"]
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
            **({"returnsDeleted": True} if returns_deleted(kind, openapi) else {}),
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


def wire_field(held: gotypes.Type, name: str, options: list[str]) -> tuple[dict, gotypes.Type]:
    """What it takes to turn a protobuf field into the JSON that Go would write, and the type of its values."""
    field: dict = {"name": name} if name else {}
    if held.kind == "map" or (held.kind == "slice" and held.element.kind != "byte"):
        field["shape"], held = "map" if held.kind == "map" else "list", held.element
    elif held.kind not in ("pointer", "struct") and "omitempty" in options:
        field["omitsZero"] = True
    if held.kind == "slice" and held.element.kind != "byte":
        field["shape"], held = "mapOfLists", held.element
    if held.kind == "pointer":
        held = held.element
    return field | {"type": held.name if held.kind == "struct" else "bytes" if held.kind == "slice" else held.kind}, held


def messages(roots: list[gotypes.Type]) -> dict[str, dict[int, dict]]:
    """The fields of these types and of all that they hold. One without a name in JSON is inlined."""
    found = dict(UNTAGGED)
    while roots:
        message = roots.pop()
        if message.name in found:
            continue
        fields = found[message.name] = {}
        for held, tags in message.fields():
            if len(tags.get("protobuf", [])) > 1:
                # A type that writes its own JSON has no names for its fields, so those of protobuf stand in.
                name, *options = tags.get("json", ["-"])
                if name == "-":
                    [name] = [part.removeprefix("name=") for part in tags["protobuf"] if part.startswith("name=")]
                fields[int(tags["protobuf"][1])], inner = wire_field(held, name, options)
                roots += [inner] if inner.kind == "struct" else []
    return found


def protobuf(types: dict[str, dict]) -> str:
    structs = {found.name: found for found in gotypes.Program(Path(shutil.which("kube-apiserver") or "")).structs()}
    # Options such as DeleteOptions are in every group, and are listed for the first.
    first_kinds = {name: schema[KIND][0] for name, schema in sorted(types.items()) if KIND in schema}
    kinds = {"{group}/{version}/{kind}".format(**kind).lstrip("/"): name for name, kind in first_kinds.items() if not name.endswith("List")}
    entries = (
        block(f"{json.dumps(name)}: {{", (f'  "{number}": {json.dumps(field)}' for number, field in sorted(fields.items())), "}")
        for name, fields in sorted(messages([structs[name] for name in kinds.values()]).items())
    )
    kind_entries = (f"{json.dumps(kind)}: {json.dumps(name)}" for kind, name in kinds.items())
    return block('{"kinds": {', kind_entries, "},\n") + block('"messages": {', entries, "}}\n")


def main(folder: Path) -> None:
    served: list[dict] = []
    types: dict[str, dict] = {}
    for api_version in api_versions():
        root = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
        openapi = api.call("GET", f"/openapi/v3{root}")
        served += resources(api_version, api.call("GET", root)["resources"], openapi)
        types |= openapi["components"]["schemas"]
    (folder / "resources.json").write_text(block("[", map(json.dumps, served), "]\n"))
    (folder / "types.json").write_text(block("{", (type_entry(*entry) for entry in sorted(types.items())), "}\n"))
    (folder / "protobuf.json").write_text(protobuf(types))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
