"""Targets that take time to become healthy and to drain, or that fail, and pools whose launches fail."""

import base64
import time
from typing import Any
from unittest.mock import patch

from moto.elbv2.models import FakeHealthStatus, FakeTargetGroup

from moto_gaps.members import CONDITIONS

from .cloud import Cloud
from .layer import Layer
from .wire import Call, Data, Forward

HEALTH_FOR, REGISTER = FakeTargetGroup.health_for, FakeTargetGroup.register
#: The states and their reasons, from the guide's page on health checks for target groups.
INITIAL = ("initial", "Elb.InitialHealthChecking", "Initial health checks in progress")
FAILING = ("unhealthy", "Target.ResponseCodeMismatch", "Health checks failed with these codes: [502]")
DRAINING = {"State": "draining", "Reason": "Target.DeregistrationInProgress"}


class Health(Layer):
    """It changes moto itself, so that the tests' own client and the pools see the same health."""

    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        #: Set by a test: the seconds that a target takes to pass its first checks, and to drain.
        self.warm_up = 0
        #: Set by a test: an instance whose type or user data has this text fails its checks.
        self.failing = ""
        self.warm_at: dict[str, float] = {}
        self.drained_at: dict[tuple[str, str], float] = {}
        CONDITIONS.scale, CONDITIONS.later = cloud.scale, cloud.later
        patch.object(FakeTargetGroup, "health_for", lambda *given: self.judge(*given)).start()
        patch.object(FakeTargetGroup, "register", lambda *given: self.register(*given)).start()

    @property
    def pool_launch_failure(self) -> str:
        return CONDITIONS.launch_failure

    @pool_launch_failure.setter
    def pool_launch_failure(self, reason: str) -> None:
        CONDITIONS.launch_failure = reason

    def register(self, group: FakeTargetGroup, targets: list[Data]) -> None:
        newcomers = [target["Id"] for target in targets if target["Id"] not in group.targets]
        REGISTER(group, targets)
        self.warm_at |= dict.fromkeys(newcomers, self.cloud.after(self.warm_up))

    def judge(self, group: FakeTargetGroup, target: Data, ec2: Any) -> FakeHealthStatus:
        health, instance = HEALTH_FOR(group, target, ec2), ec2.get_instance_by_id(target["Id"])
        if health.status != "healthy" or not instance:
            return health
        script = base64.b64decode(str(instance.user_data or "")).decode()
        if time.monotonic() < self.warm_at.get(instance.id, 0):
            health.status, health.reason, health.description = INITIAL
        elif self.failing and self.failing in f"{instance.instance_type} {script}":
            health.status, health.reason, health.description = FAILING
        return health

    def ec2_reboot_instances(self, call: Call, _: Forward) -> None:
        self.warm_at |= dict.fromkeys(call.params["InstanceIds"], self.cloud.after(self.warm_up))

    def elbv2_deregister_targets(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        for target in call.params["Targets"]:
            self.drained_at[call.params["TargetGroupArn"], target["Id"]] = self.cloud.after(self.warm_up)
        return result

    def elbv2_describe_target_health(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        listed = result["TargetHealthDescriptions"]
        for (group, name), until in self.drained_at.items():
            if group == call.params["TargetGroupArn"] and time.monotonic() < until and name not in str(listed):
                listed.append({"Target": {"Id": name}, "TargetHealth": DRAINING})
        return result
