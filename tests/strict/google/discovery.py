"""Finds a request's method in Google's discovery documents, and fails on anything that they do not allow."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from email.parser import BytesParser
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl, unquote

from ..wire import Data

DOCUMENTS: dict[str, Data] = {
    api: json.loads(files("googleapiclient").joinpath(f"discovery_cache/documents/{api}.{version}.json").read_text())
    for api, version in {
        "compute": "v1",
        "storage": "v1",
        "iam": "v1",
        "cloudresourcemanager": "v1",
        "cloudfunctions": "v2",
        "run": "v2",
        "container": "v1",
        "monitoring": "v3",
    }.items()
}
TYPES = {"string": str, "boolean": bool, "integer": int, "number": (int, float), "array": list, "object": dict}
#: Methods that are a POST, and change nothing.
READS = ("getIamPolicy", "generateUploadUrl", "generateDownloadUrl")
#: Paths that two APIs have, told apart on one host by which of them mudeck asks.
OTHERS = re.compile(r"run\..*(?<!IamPolicy)$|iam\..*\.locations\.")


@dataclass
class GoogleCall:
    api: str
    method: Data
    verb: str
    #: From after the API's version, with any `:verb`.
    path: str
    query: dict[str, str]
    body: Data
    media: bytes
    origin: str
    service = key = "google"
    region = ""

    @property
    def action(self) -> str:
        return f"google:{self.method['id']}"

    @property
    def params(self) -> Data:
        return {"path": self.path, "query": self.query, "body": self.body}

    @property
    def is_write(self) -> bool:
        return self.verb != "GET" and not self.path.endswith(READS)

    @property
    def gist(self) -> str:
        return f"{self.action} {self.path} {self.body.get('name')} {self.query.get('functionId')}"

    @property
    def link(self) -> str:
        return self.path.rsplit(":", 1)[0]


def methods(resource: Data) -> Iterator[Data]:
    yield from resource.get("methods", {}).values()
    for inner in resource.get("resources", {}).values():
        yield from methods(inner)


def handler_name(method: Data) -> str:
    return re.sub(r"projects\.|locations\.", "", method["id"]).replace(".", "_").lower()


def routes() -> Iterator[tuple[str, Data, str, str]]:
    for api, document in DOCUMENTS.items():
        for method in (each for each in methods(document) if not OTHERS.match(each["id"])):
            template = "/" + document["servicePath"] + method.get("flatPath", method["path"])
            for each in [template, *(["/upload" + template] if "mediaUpload" in method else [])]:
                yield api, method, each, re.sub(r"\{\+?(\w+)\}", r"(?P<\1>[^/:]+)", each)


#: The most literal first, so that `images/family/x` is not taken for an image's verb.
ROUTES = sorted(routes(), key=lambda route: -len(re.sub(r"\{.*?\}", "", route[2])))
HANDLER_NAMES = {handler_name(method) for _, method, _, _ in ROUTES}
BY_SHAPE: dict[tuple[str, int], list[tuple[str, Data, str, str]]] = {}
for each in ROUTES:
    BY_SHAPE.setdefault((each[1]["httpMethod"], each[2].count("/")), []).append(each)


def check(api: str, schema: Data, value: Any, where: str, is_request: bool) -> None:
    assert not (is_request and schema.get("readOnly")), f"{where} is Google's to set"
    retired = [
        name for name, is_so in zip(schema.get("enum", []), schema.get("enumDeprecated", []), strict=False) if is_so
    ]
    assert not (is_request and (schema.get("deprecated") or value in retired)), f"{where} is deprecated"
    schema = DOCUMENTS[api]["schemas"][schema["$ref"]] if "$ref" in schema else schema
    if schema["type"] == "any" or value is None and is_request and api == "storage":
        return
    assert isinstance(value, TYPES[schema["type"]]), f"{where} must be {schema['type']}, not {value!r}"  # type: ignore[arg-type]
    assert value in schema.get("enum", [value]), f"{where} cannot be {value}"
    if "pattern" in schema and isinstance(value, str):
        assert re.fullmatch(schema["pattern"], value), f"{where} cannot be {value}"
    for item in value if isinstance(value, list) else []:
        check(api, schema["items"], item, f"{where}[]", is_request)
    for name, item in value.items() if isinstance(value, dict) else []:
        inner = schema.get("properties", {}).get(name, schema.get("additionalProperties"))
        assert inner, f"{where} has no field {name}"
        check(api, inner, item, f"{where}.{name}", is_request)


def check_reply(call: GoogleCall, result: Any) -> None:
    assert (result is None) == ("response" not in call.method), f"the reply to {call.action}"
    if result is not None:
        check(call.api, call.method["response"], result, f"the reply to {call.action}", is_request=False)


def check_parameters(api: str, method: Data, given: dict[str, str]) -> None:
    known = DOCUMENTS[api]["parameters"] | method.get("parameters", {})
    for name, value in given.items():
        assert name in known, f"{method['id']} has no parameter {name}"
        check(api, known[name], value if known[name]["type"] == "string" else json.loads(value), name, is_request=True)
    for name, rules in known.items():
        assert name in given or rules["location"] == "path" or not rules.get("required"), f"{method['id']} needs {name}"


def parse(verb: str, target: str, body: bytes, content_type: str, origin: str = "") -> GoogleCall:
    path, _, text = target.partition("?")
    query, media = dict(parse_qsl(text)), b""
    candidates = (
        route for route in BY_SHAPE.get((verb, path.count("/")), []) if path.startswith(route[2].split("{")[0])
    )
    found = next(
        ((api, method, match) for api, method, _, rule in candidates if (match := re.fullmatch(rule, path))), None
    )
    assert found, f"Google has no {verb} {path}"
    api, method, match = found
    assert not method.get("deprecated"), f"{method['id']} is deprecated"
    named = {name: unquote(value) for name, value in match.groupdict().items() if name in method.get("parameters", {})}
    check_parameters(api, method, query | named)
    if query.get("uploadType") == "multipart":
        parts: Any = BytesParser().parsebytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body).get_payload()
        body, media = (part.get_payload(decode=True) for part in parts)
    assert bool(body) == ("request" in method), f"the body of {method['id']}"
    fields = json.loads(body or "{}")
    if body:
        check(api, method["request"], fields, method["id"], is_request=True)
    return GoogleCall(api, method, verb, unquote(re.sub(r"^.*?/v\d/", "", path)), query, fields, media, origin)
