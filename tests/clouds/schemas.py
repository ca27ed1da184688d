"""Holds what `mudeck internal-kinds` prints against CloudFormation's resource schemas and Google's discovery documents.

`schemas.yaml` says which schema each kind has, and gives the reason for every difference.
"""

import json
import re
import sys
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from cfnlint.schema import PROVIDER_SCHEMA_MANAGER

Data = dict[str, Any]
REVIEW: Data = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
VERSIONS = {"cloudfunctions": "v2"}


def field_differences(kind: Data, entry: Data, schema: Data) -> Iterator[str]:
    """A field must replace its object if, and only if, its property can be set only at creation."""
    mapped = dict(pair.split("=") for pair in entry.get("fields", "").split())
    for field, is_fixed in kind["is_fixed"].items():
        name = mapped.get(field, field.title().replace("_", ""))
        if name == "-":
            continue
        if name.split("/")[0] not in schema["properties"]:
            yield f"{field} has no property {name}"
        elif is_fixed != (f"/properties/{name}" in schema.get("createOnlyProperties", [])):
            if field not in entry.get("differs", {}):
                yield f"{field} is {'fixed' if is_fixed else 'changed in place'}, unlike {name}"
        elif field in entry.get("differs", {}):
            yield f"{field} no longer differs"


def lacking_permissions(granted: set[str], schema: Data) -> Iterator[str]:
    """What CloudFormation needs of other services to make or delete one. Our own calls show what we need of its own."""
    handlers = [schema.get("handlers", {}).get(verb, {}).get("permissions", []) for verb in ("create", "delete")]
    own = next(iter(handlers[1]), "").split(":")[0]
    for action in sorted({each for handler in handlers for each in handler} - granted):
        is_reviewed = any(re.fullmatch(pattern, action) for pattern in REVIEW["not_needed"])
        if not action.startswith(f"{own}:") and not is_reviewed:
            yield f"may need {action}"


def state_differences(kind: Data) -> Iterator[str]:
    for place, names in kind["states"].items():
        api, schema, field = re.split("[ .]", place)
        document = files("googleapiclient") / f"discovery_cache/documents/{api}.{VERSIONS.get(api, 'v1')}.json"
        published = json.loads(document.read_text())["schemas"][schema]["properties"][field]["enum"]
        if sorted(published) != sorted(names):
            yield f"{place} has {published}"


def differences(name: str, kind: Data) -> Iterator[str]:
    yield from state_differences(kind)
    if not kind["has_states"] and name not in REVIEW["stateless"].split():
        yield "has no table of states; if the cloud gives it none, list it under `stateless`"
    if not name.startswith("aws.") or name in REVIEW["no_schema"].split():
        return
    if not (entry := REVIEW["kinds"].get(name)):
        yield "has no entry"
        return
    schema = PROVIDER_SCHEMA_MANAGER.get_resource_schema("us-east-1", f"AWS::{entry['type']}").schema
    yield from field_differences(kind, entry, schema)
    yield from lacking_permissions(set(kind["permissions"]), schema)


kinds: Data = json.load(sys.stdin)
found = [f"{name}: {each}" for name, kind in kinds.items() for each in differences(name, kind)]
print("\n".join(found) or f"{len(kinds)} kinds agree")
sys.exit(bool(found))
