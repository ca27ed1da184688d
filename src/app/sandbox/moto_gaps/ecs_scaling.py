"""Application Auto Scaling. moto's own asks its own ECS for a service, and never resizes one."""

from datetime import datetime, timezone
from typing import Any

from moto.applicationautoscaling.responses import ApplicationAutoScalingResponse
from moto.moto_api._internal import mock_random

from .ecs import Ecs
from .ecs_scheduler import Scheduler
from .service import Data, Service, refuse_if

INVALID, ABSENT = "ValidationException", "ObjectNotFoundException"
NAMING = ("ServiceNamespace", "ResourceId", "ScalableDimension")
SUSPENSIONS = ("DynamicScalingIn", "DynamicScalingOut", "ScheduledScaling")
LINKED_ROLE = "aws-service-role/ecs.application-autoscaling.amazonaws.com/"
LINKED_ROLE += "AWSServiceRoleForApplicationAutoScaling_ECSService"


def target_of(request: Data) -> str:
    """As the errors name it."""
    words = "service namespace: {}, resource ID: {}, scalable dimension: {}"
    return words.format(*(request[key] for key in NAMING))


def matching(items: list[Data], request: Data) -> list[Data]:
    for key in (*NAMING, "PolicyName"):
        if wanted := [request[key]] if key in request else request.get(f"{key}s"):
            items = [each for each in items if each[key] in wanted]
    return items


class Scaling(Service):
    def __init__(self, account: str, region: str) -> None:
        super().__init__(account, region)
        self.targets: dict[str, Data] = {}
        #: By target, and then by name.
        self.policies: dict[str, dict[str, Data]] = {}

    def catch_up(self) -> None:
        Ecs.of(self.account, self.region).catch_up()

    def scaled(self, resource: str) -> Scheduler:
        clusters = Ecs.of(self.account, self.region).clusters
        known = {
            f"service/{cluster}/{name}": service
            for cluster in clusters
            for name, service in clusters[cluster].services.items()
            if service.shown["status"] == "ACTIVE"
        }
        refuse_if(resource not in known, INVALID, f"ECS service doesn't exist: {resource}")
        return known[resource]

    def new_target(self) -> Data:
        path = f"scalable-target/0ec5{mock_random.get_random_hex(32)}"
        return {
            "ScalableTargetARN": self.arn("application-autoscaling", path),
            "RoleARN": self.arn("iam", f"role/{LINKED_ROLE}").replace(self.region, "", 1),
            "CreationTime": datetime.now(timezone.utc),
            "SuspendedState": {f"{each}Suspended": False for each in SUSPENSIONS},
            "Tags": {},
        }

    def register_scalable_target(self, given: Data) -> Data:
        before = self.targets.get(target_of(given)) or self.new_target()
        suspended = before["SuspendedState"] | given.get("SuspendedState", {})
        target = before | given | {"SuspendedState": suspended}
        refuse_if(not target.keys() >= {"MinCapacity", "MaxCapacity"}, INVALID, "")
        least, most = target["MinCapacity"], target["MaxCapacity"]
        refuse_if(most < least, INVALID, "Maximum capacity cannot be less than minimum capacity")
        if given["ServiceNamespace"] == "ecs":
            service = self.scaled(given["ResourceId"])
            service.resize(min(max(service.shown["desiredCount"], least), most))
        self.targets[target_of(given)] = target
        return target

    def describe_scalable_targets(self, given: Data) -> Data:
        return {"ScalableTargets": matching(list(self.targets.values()), given)}

    def deregister_scalable_target(self, given: Data) -> None:
        own = target_of(given)
        refuse_if(not self.targets.pop(own, None), ABSENT, f"No scalable target found for {own}")
        self.policies.pop(own, None)

    def put_scaling_policy(self, given: Data) -> Data:
        own, name = target_of(given), given["PolicyName"]
        refuse_if(own not in self.targets, ABSENT, f"No scalable target registered for {own}")
        policies = self.policies.setdefault(own, {})
        resource = f"resource/{given['ServiceNamespace']}/{given['ResourceId']}"
        path = f"scalingPolicy:{mock_random.uuid4()}:{resource}:policyName/{name}"
        made = {"PolicyARN": self.arn("autoscaling", path), "Alarms": []}
        before = policies.get(name, made | {"CreationTime": datetime.now(timezone.utc)})
        policies[name] = before | given
        return policies[name]

    def describe_scaling_policies(self, given: Data) -> Data:
        every = [each for policies in self.policies.values() for each in policies.values()]
        return {"ScalingPolicies": matching(every, given)}

    def delete_scaling_policy(self, given: Data) -> None:
        own, name = target_of(given), given["PolicyName"]
        found = self.policies.get(own, {}).pop(name, None)
        refuse_if(not found, ABSENT, f"No scaling policy found for {own}, policy name: {name}")

    def tags_of(self, request: Data) -> Data:
        tags = {each["ScalableTargetARN"]: each["Tags"] for each in self.targets.values()}
        refuse_if(request["ResourceARN"] not in tags, "ResourceNotFoundException", "")
        found: Data = tags[request["ResourceARN"]]
        return found

    def list_tags_for_resource(self, given: Data) -> Data:
        return {"Tags": self.tags_of(given)}

    def tag_resource(self, given: Data) -> None:
        self.tags_of(given).update(given["Tags"])

    def untag_resource(self, given: Data) -> None:
        for key in given["TagKeys"]:
            self.tags_of(given).pop(key, None)


def install() -> None:
    plain = ApplicationAutoScalingResponse.__init__

    def __init__(response: Any) -> None:  # noqa: N807
        plain(response)
        # Without this, moto does not fill in `params`.
        response.automated_parameter_parsing = True

    setattr(ApplicationAutoScalingResponse, __init__.__name__, __init__)
    Scaling.answer_for(ApplicationAutoScalingResponse)
