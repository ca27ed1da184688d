"""A stateful fake of the Google APIs that mudeck calls. Each request and reply is held against Google's discovery documents."""

import json
from collections.abc import Iterator
from typing import Any

from ..cloud import Cloud
from ..code import zipped
from ..wire import AwsError, Data, Reply
from .compute import Compute
from .container import Container
from .discovery import GoogleCall, check_reply, handler_name, parse
from .functions import Functions
from .iam import Iam
from .instances import Instances
from .monitoring import Monitoring
from .state import GoogleError, State, public
from .storage import Storage

__all__ = ["PREFIX", "Google", "GoogleCall", "parse"]

#: What the tests' MUDECK_GOOGLE_ENDPOINT ends with.
PREFIX = "/_google"
#: What stands for the faults that the front injects in AWS's words.
STATUSES = {"Throttling": (429, "RESOURCE_EXHAUSTED"), "ExpiredToken": (401, "UNAUTHENTICATED")}


class Google:
    def __init__(self, cloud: Cloud) -> None:
        self.state = state = State(cloud)
        self.functions = Functions(state)
        self.storage = Storage(state)
        self.services = [
            Iam(state),
            Instances(state),
            self.storage,
            self.functions,
            Container(state),
            Monitoring(state),
        ]
        self.compute = Compute(state)
        self.requests: dict[str, Data] = {}

    def handle(self, call: GoogleCall) -> Any:
        if earlier := self.requests.get(call.query.get("requestId", "")):
            return earlier
        name = handler_name(call.method)
        handler = next((getattr(each, name) for each in self.services if hasattr(each, name)), self.compute)
        result = handler(call)
        if "requestId" in call.query:
            self.requests[call.query["requestId"]] = result
        return result

    def answer(self, call: GoogleCall, injected: AwsError | None) -> tuple[Reply, str]:
        try:
            if injected:
                status, reason = STATUSES.get(injected.code, (injected.status, injected.code))
                raise GoogleError(status, reason, injected.message)
            if call.query.get("uploadType") == "resumable":
                return self.storage.begin_session(call), "ok"
            result = public(self.handle(call))
        except GoogleError as error:
            return Reply(error.status, {}, json.dumps({"error": error.spelt(call.api)}).encode()), error.reason
        check_reply(call, result)
        return Reply(204, {}, b"") if result is None else Reply(200, {}, json.dumps(result).encode()), "ok"

    def ask(self, operation: str, link: str, **given: Any) -> Any:
        """The tests' own way in. `link` is the start of the paths that are meant."""
        found = [path for path in sorted(self.state.objects) if path.startswith(link)]
        match operation:
            case "call":
                body = json.dumps(given["body"]).encode() if "body" in given else b""
                result = self.handle(parse(given.get("method", "POST"), link, body, ""))
                self.state.cloud.catch_up(everything=True)
                return result
            case "upload":
                self.functions.signed("PUT", link, zipped(given["files"]), {"content-type": "application/zip"})
            case "erase":
                del self.state.objects[found[0]]
            case "edit":
                self.state.objects[found[0]].update(given["set"])
            case "unbind":
                bindings = self.state.objects[found[0]]["_policy"]["bindings"]
                bindings[:] = [binding for binding in bindings if binding["role"] != given["role"]]
        return [self.state.objects[path] for path in found if path in self.state.objects]

    def inventory(self) -> Iterator[str]:
        for path, held in self.state.objects.items():
            # Cloud Functions keeps its uploads, and Storage's agent keeps its role.
            if not path.startswith("b/gcf-"):
                yield f"google.{held['_sort']} {path}"
            for binding in held.get("_policy", {}).get("bindings", []):
                members = (member for member in binding["members"] if "gs-project-accounts" not in member)
                yield from (f"google.bindings {path} {binding['role']} {member}" for member in members)
