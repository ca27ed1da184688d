"""Records a cloud, and makes it again in an empty one.

AWS is kept as the writes that made it, which do not depend on how moto holds its state. Google's fake is kept as its
objects, since its ids come from one counter that reads and timers also draw on.
"""

import base64
import copy
import itertools
from datetime import datetime
from typing import Any

from moto.dynamodb.models import dynamodb_backends
from werkzeug.test import EnvironBuilder
from werkzeug.wrappers import Request

from . import wire
from .cloud import ACCOUNT, FIXED_HOST
from .google.state import State
from .wire import Call, Data

#: Headers that say nothing of what is to be made.
INCIDENTAL = ("host", "content-length", "user-agent", "x-amz-user-agent", "amz-sdk-", "x-amz-date")


def stored_call(call: Call) -> Data:
    request = call.request
    return {
        "action": call.action,
        "method": request.method,
        "path": "/" + request.url.removeprefix(request.host_url),
        "headers": {name: value for name, value in request.headers.items() if not name.lower().startswith(INCIDENTAL)},
        "body": base64.b64encode(request.get_data()).decode(),
    }


def restored_call(stored: Data) -> Call:
    body = base64.b64decode(stored["body"])
    builder = EnvironBuilder(
        stored["path"], f"http://{FIXED_HOST}", method=stored["method"], headers=stored["headers"], data=body
    )
    return wire.parse(Request(builder.get_environ()))


def tables() -> dict[str, Any]:
    return {each.table_arn: each for region in dynamodb_backends[ACCOUNT].values() for each in region.tables.values()}


def restore_creation_times(stored: dict[str, str]) -> None:
    """mudeck tells a table from an earlier one of its name by when it was made."""
    for arn, table in tables().items():
        table.created_at = datetime.fromisoformat(stored[arn])


def restore_google(state: State, stored: Data) -> None:
    state.objects.update(stored["objects"])
    state.numbers = itertools.count(stored["next_number"])
    # This was a moment on the recorder's clock.
    for account in state.all("serviceAccounts"):
        account["_seen_at"] = 0


class Recording:
    def __init__(self, google: State) -> None:
        self.google = google
        self.stock = copy.deepcopy(google.objects)
        #: Each is a call that took effect, or `{"ask": ...}` for one by the tests' own client.
        self.writes: list[Data] = []

    def dump(self) -> Data:
        objects = {path: held for path, held in self.google.objects.items() if held != self.stock.get(path)}
        return {
            "aws": self.writes,
            "creation_times": {arn: table.created_at.isoformat() for arn, table in tables().items()},
            "google": {"objects": objects, "next_number": int(self.google.number())},
        }
