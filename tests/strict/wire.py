"""Requests and replies as AWS's protocols spell them, and as dictionaries."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from xml.sax.saxutils import escape

from moto.core.parse import PROTOCOL_PARSERS
from moto.core.serialize import get_serializer_class
from moto.core.utils import get_service_model
from werkzeug.wrappers import Request

Data = dict[str, Any]
SERVICES = {
    "elasticfilesystem": "efs",
    "es": "opensearch",
    "monitoring": "cloudwatch",
    "tagging": "resourcegroupstaggingapi",
    "servicequotas": "service-quotas",
}
READS = (
    "Describe",
    "Get",
    "List",
    "Filter",
    "Head",
    "Scan",
    "BatchGet",
    "Simulate",
    "AssumeRole",
    "Encrypt",
    "Decrypt",
)


@dataclass
class Reply:
    status: int
    headers: dict[str, str]
    body: bytes


class AwsError(Exception):
    def __init__(self, code: str, message: str = "", status: int = 400, reply: Reply | None = None) -> None:
        super().__init__(f"{code}: {message}")
        self.code, self.message, self.status, self.reply = code, message, status, reply


@dataclass
class Call:
    request: Request
    key: str
    region: str
    service: str
    protocol: str
    model: Any
    #: As IAM writes it: `ec2:CreateVpc`.
    action: str
    params: Data = field(default_factory=dict)

    @property
    def gist(self) -> str:
        """The same for a call and its repeat."""
        return f"{self.region} {self.action} {json.dumps(self.params, sort_keys=True, default=str)}"

    @property
    def is_write(self) -> bool:
        return not self.model.name.startswith(READS)


Forward = Callable[[Call], Data]


def parse(request: Request) -> Call:
    body = request.get_data()
    scope = re.search(r"Credential=([^/]+)/\d+/([^/]+)/([^/]+)/", request.headers["Authorization"])
    assert scope, "an unsigned request"
    key, region, signed = scope.groups()
    service = SERVICES.get(signed, signed)
    if signed == "elasticloadbalancing":
        service = "elbv2" if request.values["Version"] == "2015-12-01" else "elb"
    if signed == "s3" and request.path.startswith("/v20180820/"):
        service = "s3control"
    labels: dict[str, str] = {}
    if "X-Amz-Target" in request.headers:
        protocol, name = "json", request.headers["X-Amz-Target"].rsplit(".", 1)[1]
    elif "smithy-protocol" in request.headers:
        protocol, name = "smithy-rpc-v2-cbor", request.path.rsplit("/", 1)[1]
    elif "Action" in request.values:
        protocol, name = "ec2" if service == "ec2" else "query", request.values["Action"]
    else:
        protocol = get_service_model(service).protocol
        name, labels = route(service, request)
    model = get_service_model(service).operation_model(name)
    parts: Any = {
        "method": request.method,
        "values": request.values,
        "headers": request.headers,
        "body": body,
        "url_path": request.path,
        "url_params": labels,
    }
    prefix = {"monitoring": "cloudwatch", "tagging": "tag"}.get(signed, signed)
    return Call(
        request,
        key,
        region,
        service,
        protocol,
        model,
        f"{prefix}:{name}",
        PROTOCOL_PARSERS[protocol](model).parse(parts),
    )


@cache
def routes(service: str) -> list[tuple[str, re.Pattern[str], set[str], str]]:
    found = []
    model = get_service_model(service)
    for name in model.operation_names:
        operation = model.operation_model(name)
        path, _, query = operation.http["requestUri"].partition("?")
        pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", re.sub(r"\{(\w+)\+\}", r"(?P<\1>.+)", path.rstrip("/")))
        needed = {pair.split("=")[0].lower() for pair in query.split("&") if pair}
        shape = operation.input_shape
        for member in shape.required_members if shape else []:
            if shape.members[member].serialization.get("location") in ("querystring", "header"):
                needed.add(shape.members[member].serialization["name"].lower())
        found.append((operation.http["method"], re.compile(pattern + "/?"), needed, name))
    return sorted(found, key=lambda each: (-len(each[2]), each[1].groups))


def route(service: str, request: Request) -> tuple[str, dict[str, str]]:
    offered = {name.lower() for name in [*request.args, *request.headers.keys()]}
    for method, pattern, needed, name in routes(service):
        match = pattern.fullmatch(request.path)
        if method == request.method and match and needed <= offered:
            return name, match.groupdict()
    raise LookupError(f"{service} has no {request.method} {request.path}")


def success(call: Call, result: Data) -> Reply:
    spelt = get_serializer_class(call.service, call.protocol)(call.model).serialize(result)
    body = spelt["body"]
    return Reply(spelt["status_code"], dict(spelt["headers"]), body.encode() if isinstance(body, str) else body)


def failure(call: Call, error: AwsError) -> Reply:
    if error.reply:
        return error.reply
    inner = f"<Code>{error.code}</Code><Message>{escape(error.message)}</Message>"
    if call.protocol == "smithy-rpc-v2-cbor":
        texts = [text.encode() for text in ("__type", error.code, "message", error.message)]
        body = b"\xa2" + b"".join(b"\x79" + len(text).to_bytes(2, "big") + text for text in texts)
        return Reply(error.status, {"smithy-protocol": "rpc-v2-cbor"}, body)
    if call.protocol in ("json", "rest-json"):
        text = json.dumps({"__type": error.code, "message": error.message})
    elif call.protocol == "ec2":
        text = f"<Response><Errors><Error>{inner}</Error></Errors></Response>"
    elif call.service == "s3":
        text = f"<Error>{inner}</Error>"
    else:
        text = f"<ErrorResponse><Error>{inner}</Error></ErrorResponse>"
    return Reply(error.status, {"x-amzn-ErrorType": error.code}, text.encode())


def stated_length(header_names: Iterable[str], body: bytes) -> dict[str, str]:
    """Werkzeug drops the length of an empty body from a request that it builds, and S3 asks for it."""
    return {"CONTENT_LENGTH": str(len(body))} if "content-length" in map(str.lower, header_names) else {}
