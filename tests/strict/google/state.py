"""The fake's objects by their paths, and what its services do alike. A field that begins with `_` is never sent."""

import hashlib
import itertools
import json
import re
import time
from collections.abc import Callable
from typing import Any

from ..cloud import Cloud
from ..errors import row, rows
from ..wire import Data
from .discovery import DOCUMENTS, HANDLER_NAMES, GoogleCall

PROJECT = "projects/trial-project"
COMPUTE = "https://www.googleapis.com/compute/v1/"
REGIONS = ["us-central1", "europe-west1"]
LABEL = re.compile(r"[a-z][a-z0-9_-]{0,62}=[a-z0-9_-]{0,63}")


class GoogleError(Exception):
    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(f"{reason}: {message}")
        self.status, self.reason, self.message = status, reason, message

    def spelt(self, api: str) -> Data:
        detail = {"errors": [{"reason": self.reason}]} if api in ("compute", "storage") else {"status": self.reason}
        return {"code": self.status, "message": self.message} | detail


def refuse_if(condition: Any, message: str, status: int = 400, reason: str = "invalid") -> None:
    if condition:
        assert any(each["code"] == reason for each in rows("google")), f"Google has no error {reason}"
        raise GoogleError(status, reason, message)


def refuse_as(condition: Any, name: str) -> None:
    """With a row of Google's table of errors."""
    if condition:
        found = row(f"google.{name}")
        raise GoogleError(found["status"], found["code"], found.get("message", ""))


def public(value: Any) -> Any:
    """As Google writes it: without what is private to the fake, false or an empty list."""
    if isinstance(value, dict):
        shown = ((key, item) for key, item in value.items() if item is not False and item != [] and item is not None)
        return {key: public(item) for key, item in shown if not key.startswith("_")}
    return [public(item) for item in value] if isinstance(value, list) else value


def fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def checked_labels(labels: dict[str, str]) -> dict[str, str]:
    for key, value in labels.items():
        refuse_if(not LABEL.fullmatch(f"{key}={value}"), f"Invalid label {key}={value}")
    return labels


def page(call: GoogleCall, field: str, items: list[Any]) -> Data:
    start = int(call.query.get("pageToken", 0))
    return {field: items[start : start + 2], "nextPageToken": str(start + 2) if items[start + 2 :] else None}


class State:
    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud
        self.objects: dict[str, Data] = {}
        self.operations: dict[str, Data] = {}
        self.numbers = itertools.count(7_000_000_001)
        self.granted_at: dict[tuple[str, str], float] = {}
        #: Set by a test: the project has the constraints and the quotas of an organization that was made lately.
        self.is_new_organization = False

    def number(self) -> str:
        return str(next(self.numbers))

    def get(self, path: str) -> Data:
        path = path.removeprefix(COMPUTE)
        refuse_if(path not in self.objects, f"The resource '{path}' was not found", 404, "notFound")
        return self.objects[path]

    def add(self, sort: str, path: str, fields: Data) -> Data:
        refuse_if(path in self.objects, f"The resource '{path}' already exists", 409, "alreadyExists")
        self.objects[path] = fields | {"_sort": sort, "_path": path}
        return self.objects[path]

    def all(self, sort: str, under: str = "") -> list[Data]:
        return [each for path, each in sorted(self.objects.items()) if each["_sort"] == sort and path.startswith(under)]

    def remove(self, path: str) -> None:
        """With all that is inside it."""
        for each in [each for each in self.objects if each == path or each.startswith(path + "/")]:
            del self.objects[each]

    def accounts(self) -> list[Data]:
        """Those that have reached every service."""
        return [each for each in self.all("serviceAccounts") if each["_seen_at"] <= time.monotonic()]

    def require_account(self, email: str, error: str = "unknown_account") -> None:
        is_known = not email.endswith("@trial-project.iam.gserviceaccount.com") or any(
            each["email"] == email for each in self.accounts()
        )
        refuse_as(not is_known, error)

    def has_role(self, member: str, role: str) -> bool:
        """Whether a grant in the project has reached every service."""
        grants = self.get(PROJECT)["_policy"]["bindings"]
        found = [it for each in grants if each["role"] == role for it in each["members"] if member in it]
        return any(self.granted_at.get((role, each), 0) <= time.monotonic() for each in found)

    def operation(self, path: str, fields: Data, ending: Data, seconds: float, work: Callable[[], object]) -> Data:
        """Does the work later. An error from it is the operation's."""

        def finish() -> None:
            try:
                work()
            except GoogleError as error:
                number = 7 if error.status == 403 else 9
                of_compute = {
                    "error": {"errors": [{"code": error.reason, "message": error.message}]},
                    "httpErrorStatusCode": error.status,
                }
                fields.update(of_compute if "kind" in fields else {"error": {"code": number, "message": error.message}})
            fields.update(ending)

        self.operations[path] = fields
        self.cloud.later(seconds, finish)
        return fields

    def compute_operation(self, target: Data, verb: str, seconds: float, work: Callable[[], object] = dict) -> Data:
        path = f"{target['_path'].rsplit('/', 2)[0]}/operations/operation-{self.number()}"
        fields = {
            "kind": "compute#operation",
            "name": path.rsplit("/", 1)[1],
            "selfLink": COMPUTE + path,
            "operationType": verb,
        }
        fields |= {"targetLink": COMPUTE + target["_path"], "targetId": target["id"], "status": "RUNNING"}
        return self.operation(path, fields, {"status": "DONE"}, seconds, work)

    def require_at_rest(self, target: Data) -> None:
        """One of Compute's objects refuses to be used or changed while it is being made or deleted."""
        link = COMPUTE + target["_path"]
        is_busy = any(each.get("targetLink") == link and each["status"] != "DONE" for each in self.operations.values())
        refuse_if(is_busy, f"The resource '{target['_path']}' is not ready", reason="resourceNotReady")

    def use(self, link: str) -> str:
        self.require_at_rest(self.get(link))
        return COMPUTE + link.removeprefix(COMPUTE)

    def add_compute(self, collection: str, fields: Data) -> Data:
        path, (scope, sort) = f"{collection}/{fields['name']}", collection.rsplit("/", 1)
        place = (
            {"region": COMPUTE + scope}
            if "/regions/" in scope
            else {"zone": COMPUTE + scope}
            if "/zones/" in scope
            else {}
        )
        return self.add(sort, path, fields | place | {"id": self.number(), "selfLink": COMPUTE + path})


class Service:
    """Its methods are named after Google's: `compute_instances_stop`, less any `projects` and `locations`."""

    def __init_subclass__(cls) -> None:
        for name in vars(cls):
            if name.split("_")[0] in DOCUMENTS and name not in HANDLER_NAMES:
                raise TypeError(f"{cls.__module__}: {name} would never be called, since Google has no such method")

    def __init__(self, state: State) -> None:
        self.state = state
