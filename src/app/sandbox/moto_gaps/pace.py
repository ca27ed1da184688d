"""moto makes everything at once. This makes things take long enough to watch, and far less than on AWS."""

import os
import time
from typing import Any

from moto.core.responses import BaseResponse
from moto.ec2.models.instances import Instance, InstanceState
from moto.ec2.models.nat_gateways import NatGateway
from moto.efs.models import FileSystem, MountTarget
from moto.elbv2.models import FakeLoadBalancer
from moto.opensearch.models import OpenSearchDomain
from moto.rds.models import DBInstance

from .cdns import Cdns
from .ecs_clock import STEERING
from .service import Data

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


def hold_storage(model: Any, seconds: float) -> None:
    """EFS's objects describe themselves from their own dictionaries, which `hold` cannot change."""
    plain = model.info_json

    def info_json(own: Any) -> Data:
        return dict(plain(own)) | ({"LifeCycleState": "creating"} if is_young(own, seconds) else {})

    model.info_json = info_json


def hold_distributions(seconds: float) -> None:
    """Each change takes a while to reach the edge."""
    configure = Cdns.configure

    def configure_slowly(cdns: Cdns, distribution: Data, config: Data) -> Data:
        reply = configure(cdns, distribution, config)
        distribution.update(Status="InProgress", due=time.monotonic() + seconds * scale())
        return reply

    def catch_up(cdns: Cdns) -> None:
        for each in cdns.distributions.values():
            if time.monotonic() >= each["due"]:
                each["Status"] = "Deployed"

    setattr(Cdns, configure.__name__, configure_slowly)
    setattr(Cdns, catch_up.__name__, catch_up)


def install() -> None:
    hold(NatGateway, "state", "available", "pending", 9)
    hold(FakeLoadBalancer, "state", "active", "provisioning", 7)
    hold(DBInstance, "status", "available", "creating", 14)
    hold(OpenSearchDomain, "processing", False, True, 16)
    hold_storage(FileSystem, 3)
    hold_storage(MountTarget, 7)
    hold_distributions(12)
    STEERING.scale = scale()

    def instance_state(instance: Any) -> Any:
        return InstanceState() if instance.is_running() and is_young(instance, 7) else instance._state

    answer = BaseResponse.call_action

    def call_action(response: Any) -> Any:
        action = response._get_action() or ""
        time.sleep(scale() * next((seconds for start, seconds in CALLS.items() if action.startswith(start)), 0))
        return answer(response)

    setattr(Instance, instance_state.__name__, property(instance_state))
    setattr(BaseResponse, call_action.__name__, call_action)
