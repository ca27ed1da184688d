"""Refuses a write while another to the same object is settling, and holds an object in a state that a test chooses."""

import re
import time
from dataclasses import dataclass
from typing import Any

from .cloud import Cloud
from .errors import refuse_as
from .layer import Layer
from .wire import Call, Data, Forward

#: The writes that exclude each other, the parameter that names their object, for how many seconds, and the error.
OVERLAPS = [
    ("lambda:(Add|Remove)Permission", "FunctionName", 2, "lambda.concurrent"),
    ("dynamodb:(Tag|Untag)Resource", "ResourceArn", 2, "dynamodb.tags_locked"),
    ("s3:(Put|Delete)(Bucket.+|PublicAccessBlock)", "Bucket", 0.5, "s3.conflict"),
    (".*:(Create|Delete)LoadBalancerListeners", "LoadBalancerName", 3, "elb.duplicate_listener"),
    (".*:(AttachLoadBalancerTo|DetachLoadBalancerFrom)Subnets", "LoadBalancerName", 3, "elb.same_zone"),
]


@dataclass
class Hold:
    """See `tests/contract/states.yaml`."""

    read: str
    path: str
    state: str
    #: How many more reads show it. Counting them, and not seconds, makes sure that mudeck meets it.
    times: int = 4


def overwrite(value: Any, path: list[str], state: str) -> bool:
    """Returns whether there was anything to overwrite."""
    if isinstance(value, list):
        return any([overwrite(item, path, state) for item in value])
    if len(path) == 1:
        value[path[0]] = state
        return True
    return path[0] in value and overwrite(value[path[0]], path[1:], state)


class Settling(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        self.settled_at: dict[tuple[str, str], float] = {}
        self.hold: Hold | None = None

    def __call__(self, call: Call, forward: Forward) -> Data:
        overlap = next((each for each in OVERLAPS if re.fullmatch(each[0], call.action)), None)
        if overlap:
            pattern, parameter, seconds, error = overlap
            key = (pattern, call.params[parameter])
            # Only what adds can clash with what was taken away.
            may_clash = not call.model.name.startswith(("DeleteLoadBalancer", "Detach"))
            refuse_as(may_clash and time.monotonic() < self.settled_at.get(key, 0), error)
        result = forward(call)
        if overlap:
            self.settled_at[key] = self.cloud.after(seconds)
        if self.hold and self.hold.times and call.action == self.hold.read:
            self.hold.times -= overwrite(result, self.hold.path.split("."), self.hold.state)
        return result
