"""moto makes everything at once. This makes things take long enough to watch, and far less than on AWS."""

import os
import time
from typing import Any

from moto.core.responses import BaseResponse
from moto.ec2.models.instances import Instance, InstanceState
from moto.ec2.models.nat_gateways import NatGateway
from moto.elbv2.models import FakeLoadBalancer
from moto.opensearch.models import OpenSearchDomain
from moto.rds.models import DBInstance

#: How many seconds a call takes that begins with this.
CALLS = {"CreateReplicationGroup": 6, "CreateCacheCluster": 6, "Create": 0.7, "Delete": 0.5, "Terminate": 3}


def scale() -> float:
    try:
        return min(max(float(os.environ.get("MUDECK_TIME_SCALE", "1")), 0.001), 1)
    except ValueError:
        return 1


def is_young(model: Any, seconds: float) -> bool:
    """An object's age counts from the first time that this is asked."""
    first_seen: float = vars(model).setdefault("first_seen", time.monotonic())
    return time.monotonic() < first_seen + seconds * scale()


def hold(model: type, attribute: str, ready: object, interim: object, seconds: float) -> None:
    """Shows a new object's attribute as `interim` for a while, where it would be `ready`."""

    def read(own: Any) -> object:
        value = vars(own)[attribute]
        return interim if value == ready and is_young(own, seconds) else value

    setattr(model, attribute, property(read, lambda own, value: vars(own).update({attribute: value})))


def install() -> None:
    hold(NatGateway, "state", "available", "pending", 9)
    hold(FakeLoadBalancer, "state", "active", "provisioning", 7)
    hold(DBInstance, "status", "available", "creating", 14)
    hold(OpenSearchDomain, "processing", False, True, 16)

    def instance_state(instance: Any) -> Any:
        return InstanceState() if instance.is_running() and is_young(instance, 7) else instance._state

    answer = BaseResponse.call_action

    def call_action(response: Any) -> Any:
        action = response._get_action() or ""
        time.sleep(scale() * next((seconds for start, seconds in CALLS.items() if action.startswith(start)), 0))
        return answer(response)

    setattr(Instance, instance_state.__name__, property(instance_state))
    setattr(BaseResponse, call_action.__name__, call_action)
