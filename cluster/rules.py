"""Writes the table of the rules that the real server enforces on single fields of built-in kinds.

    source DIR/env && python3 cluster/rules.py schema/kubernetes

OpenAPI calls fields required that the server lets pass, and says nothing of ranges or names. So this sends dry runs
in which the fields of one struct are missing or absurd, and reads the refusals. A type may occur in many places,
and a rule is kept only if the server enforces it in all of them. Statuses and metadata are not asked about.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import api

Steps = tuple[str | int, ...]

ABSURD = {"string": "Not valid!", "integer": -7}
NAMES = {
    "a lowercase RFC 1123 label must": "label",
    "a lowercase RFC 1123 subdomain must": "subdomain",
    "name part must consist": "qualified",
    "a valid label must be": "label-value",
    "a valid config key must": "config-key",
}
# Some fields quote a format's rule, and yet take wildcards or capitals.
NEARLY = {"label": ["A"], "subdomain": ["*.example.com", "Example.com"], "qualified": [], "label-value": [], "config-key": []}
RANGES = [
    r"must be greater than or equal to (?P<minimum>\d+)",
    r"must be between (?P<minimum>\d+) and (?P<maximum>\d+), inclusive",
    r"must be in the range (?P<minimum>\d+)-(?P<maximum>\d+)",
    r"must be greater than (?P<below>\d+|zero)",
]
# What these accept depends on other fields, which a probe cannot tell.
NOT_ASKED = ["CustomResourceDefinition", "Event"]


def places(types: dict, name: str, steps: Steps, outer: tuple[str, ...]) -> Iterator[tuple[str, Steps]]:
    """Each struct in the type `name`, with the way to it."""
    if name in outer or "properties" not in types[name]:
        return
    yield name, steps
    for field, schema in types[name]["properties"].items():
        inner, way = (schema["items"], (field, 0)) if "items" in schema else (schema, (field,))
        if "$ref" in inner and field not in ("metadata", "status"):
            yield from places(types, inner["$ref"], steps + way, (*outer, name))


def complaints(resource: dict, steps: Steps, fields: dict) -> dict[str, list[str]] | None:
    """What the server says of each field of the struct at `steps`. None if it does not get as far as validating."""
    body: dict | list = fields
    for step in reversed(steps):
        body = [body] if step == 0 else {step: body}
    version = resource["apiVersion"]
    scope = "namespaces/default/" if resource["namespaced"] else ""
    url = f"/{'apis' if '/' in version else 'api'}/{version}/{scope}{resource['name']}?dryRun=All"
    assert isinstance(body, dict)
    reply = api.call("POST", url, body | {"apiVersion": version, "kind": resource["kind"], "metadata": {"name": "probe"}})
    if reply["kind"] == "Status" and reply["code"] != 422:
        return None
    prefix = "".join("[0]" if step == 0 else f".{step}" for step in steps) + "."
    said: dict[str, list[str]] = {}
    for cause in reply.get("details", {}).get("causes", []):
        said.setdefault(f".{cause['field']}".removeprefix(prefix), []).append(cause["message"])
    return said


def rule_in(message: str) -> dict:
    """The rule that a complaint about an absurd value shows, if it is of a known sort."""
    if message.startswith("Unsupported value") and "{" not in message:
        return {"enum": re.findall(r'"([^"]*)"', message.partition("supported values: ")[2])}
    why = message.split(": ", 2)[-1]
    for pattern in RANGES:
        if found := re.fullmatch(pattern, why):
            bounds = {key: int(text.replace("zero", "0")) for key, text in found.groupdict().items()}
            return ({"minimum": bounds["below"] + 1} if "below" in bounds else bounds) | {"why": why}
    return next(({"name": name} for start, name in NAMES.items() if why.startswith(start)), {})


def rules_at(resource: dict, steps: Steps, struct: dict) -> dict[str, dict]:
    plain = {field: it for field, it in struct["properties"].items() if steps or field not in ("apiVersion", "kind")}
    absurd = {field: ABSURD[it["type"]] for field, it in plain.items() if it.get("type") in ABSURD and it.get("format") != "byte"}
    said = complaints(resource, steps, absurd) if absurd else {}
    if said is None:  # Admission has refused one of the values.
        said = {field: (complaints(resource, steps, {field: value}) or {}).get(field, []) for field, value in absurd.items()}
    rules = {field: next(filter(None, map(rule_in, said.get(field, []))), {}) for field in absurd}
    for field, rule in list(rules.items()):
        if "name" in rule and any(field not in (complaints(resource, steps, absurd | {field: it}) or {}) for it in NEARLY[rule["name"]]):
            rules[field] = {}
    missing = (complaints(resource, steps, {}) or {}) if "required" in struct else {}
    for field in struct.get("required", []):
        if field in missing and "probe" not in missing[field][0]:
            rules[field] = rules.get(field, {}) | {"missing": missing[field][0]}
    return rules


def main(folder: Path) -> None:
    types = json.loads((folder / "types.json").read_text())
    found: dict[str, dict[str, dict]] = {}
    for resource in json.loads((folder / "resources.json").read_text()):
        if {"create", "watch"} <= set(resource["verbs"]) and resource["kind"] not in NOT_ASKED:
            for name, steps in places(types, resource["schema"]["$ref"], (), ()):
                here = rules_at(resource, steps, types[name])
                found[name] = {
                    field: {key: value for key, value in rule.items() if here.get(field, {}).get(key) == value}
                    for field, rule in found.get(name, here).items()
                }
    entries = (
        (name, ",\n".join(f"  {json.dumps(field)}: {json.dumps(rule)}" for field, rule in sorted(rules.items()) if rule))
        for name, rules in sorted(found.items())
    )
    blocks = ",\n".join(f"{json.dumps(name)}: {{\n{lines}\n}}" for name, lines in entries if lines)
    (folder / "rules.json").write_text(f"{{\n{blocks}\n}}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
