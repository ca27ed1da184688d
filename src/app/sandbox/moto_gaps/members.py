"""A scaling group's members: launched, registered, refreshed and terminated as time passes."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timezone
from functools import partial
from typing import Any
from uuid import uuid4

from moto.ec2.models import ec2_backends
from moto.ec2.utils import parse_user_data
from moto.elb.models import elb_backends
from moto.elbv2.models import elbv2_backends

from .service import Data

ACTIVE = ("Pending", "InProgress", "RollbackInProgress")


def at_once(_seconds: float, work: Callable[[], object]) -> None:
    work()


@dataclass
class Conditions:
    """The sandbox leaves these as they are, and the tests set them."""

    #: How many seconds one of AWS's takes.
    scale: float = 0
    #: Every launch fails, for this reason.
    launch_failure: str = ""
    #: Does some work after so many of AWS's seconds, whether or not Auto Scaling is called again.
    later: Callable[[float, Callable[[], object]], None] = at_once

    def after(self, seconds: float) -> float:
        return time.monotonic() + seconds * self.scale


CONDITIONS = Conditions()


@dataclass
class Member:
    instance: Any
    shown: Data
    #: When it left its last state.
    since: float = field(default_factory=time.monotonic)

    def has_been(self, state: str, seconds: float) -> bool:
        return self.shown["LifecycleState"] == state and time.monotonic() >= self.since + seconds * CONDITIONS.scale

    def become(self, state: str) -> None:
        self.shown["LifecycleState"], self.since = state, time.monotonic()


class Group:
    def __init__(self, account: str, region: str, shown: Data) -> None:
        self.account, self.region, self.shown = account, region, shown
        self.ec2: Any = ec2_backends[account][region]
        self.members: list[Member] = []
        #: Both are newest first.
        self.activities: list[Data] = []
        self.refreshes: list[Data] = []
        self.entries: dict[str, dict[str, Data]] = {"policies": {}, "actions": {}, "topics": {}}
        self.next_launch = 0.0

    def described(self) -> Data:
        return self.shown | {"Instances": [member.shown for member in self.members]}

    def refresh(self) -> Data | None:
        return next((each for each in self.refreshes[:1] if each["Status"] in ACTIVE), None)

    def staying(self) -> list[Member]:
        return [member for member in self.members if member.shown["LifecycleState"] != "Terminating"]

    def target_groups(self) -> list[Any]:
        known = elbv2_backends[self.account][self.region].target_groups
        return [known[arn] for arn in self.shown["TargetGroupARNs"] if arn in known]

    def register(self, members: list[Member], is_joining: bool) -> None:
        classic = elb_backends[self.account][self.region]
        for name in (member.instance.id for member in members):
            for group in self.target_groups():
                if (name in group.targets) != is_joining:
                    (group.register if is_joining else group.deregister)([{"Id": name}])
            for balancer in set(self.shown["LoadBalancerNames"]) & classic.load_balancers.keys():
                classic.deregister_instances(balancer, [name], from_autoscaling=True)
                classic.register_instances(balancer, [name] if is_joining else [], from_autoscaling=True)

    def in_service(self) -> list[Member]:
        return [member for member in self.members if member.has_been("InService", 0)]

    def is_healthy(self, member: Member) -> bool:
        groups = self.target_groups() if self.shown["HealthCheckType"] == "ELB" else []
        return all(group.health_for({"Id": member.instance.id}, self.ec2).status == "healthy" for group in groups)

    def note(self, description: str, failure: str = "") -> None:
        now, status = datetime.now(timezone.utc), "Failed" if failure else "Successful"
        activity = {"ActivityId": str(uuid4()), "Description": description, "StartTime": now, "StatusCode": status}
        self.activities.insert(0, activity | {"StatusMessage": failure or None, "Cause": "The capacity changed."})

    def launch(self, template: Data) -> None:
        if time.monotonic() < self.next_launch:
            return
        if failure := CONDITIONS.launch_failure:
            self.next_launch = CONDITIONS.after(10)
            return self.note(f"Launching a new EC2 instance.  Status Reason: {failure}", failure)
        version = self.ec2.get_launch_template(template["LaunchTemplateId"]).get_version(template["Version"])
        data = version.data
        taken = [member.instance.subnet_id for member in self.staying()]
        [interface] = data.get("NetworkInterfaces") or [{"Groups": data.get("SecurityGroupIds", [])}]
        tags = {tag["Key"]: tag["Value"] for tag in self.shown["Tags"] if tag.get("PropagateAtLaunch")}
        script = data.get("UserData")
        [instance] = self.ec2.run_instances(
            data["ImageId"],
            1,
            parse_user_data(script) if isinstance(script, str) else script,
            [],
            instance_type=data["InstanceType"],
            is_instance_type_default=False,
            region_name=self.region,
            key_name=data.get("KeyName"),
            subnet_id=min(self.shown["VPCZoneIdentifier"].split(","), key=taken.count),
            security_group_ids=list(interface.get("Groups", [])),
            associate_public_ip=interface.get("AssociatePublicIpAddress"),
            tags={"instance": tags | {"aws:autoscaling:groupName": self.shown["AutoScalingGroupName"]}},
        ).instances
        shown = {
            "InstanceId": instance.id,
            "InstanceType": instance.instance_type,
            "AvailabilityZone": instance.placement.zone,
            "LifecycleState": "Pending",
            "HealthStatus": "Healthy",
            "LaunchTemplate": template | {"Version": str(version.number)},
            "ProtectedFromScaleIn": self.shown["NewInstancesProtectedFromScaleIn"],
        }
        self.members.append(Member(instance, shown))
        self.note(f"Launching a new EC2 instance: {instance.id}")

    def retire(self, members: list[Member]) -> None:
        self.register(members, is_joining=False)
        for member in members:
            member.become("Terminating")
            self.note(f"Terminating EC2 instance: {member.instance.id}")
            CONDITIONS.later(5, partial(self.terminate, member))

    def terminate(self, member: Member) -> None:
        self.members.remove(member)
        interfaces = [each.id for each in member.instance.nics.values()]
        self.ec2.terminate_instances([member.instance.id])
        for name in interfaces:
            self.ec2.enis.pop(name, None)

    def settle(self) -> None:
        self.retire([member for member in self.staying() if member.instance.state != "running"])
        for member in self.members:
            if member.has_been("Pending", 5):
                member.become("InService")
                self.register([member], is_joining=True)

    def catch_up(self) -> None:
        self.settle()
        template, wanted = self.shown["LaunchTemplate"], self.shown["DesiredCapacity"]
        if "Status" in self.shown:
            self.retire(self.staying())
            wanted = 0
        elif refresh := self.refresh():
            template, wanted = self.roll(refresh)
        else:
            unprotected = [member for member in self.staying() if not member.shown["ProtectedFromScaleIn"]]
            self.retire(unprotected[: max(0, len(self.staying()) - wanted)])
        for _ in range(wanted - len(self.staying())):
            self.launch(template)
        self.settle()

    def roll(self, refresh: Data) -> tuple[Data, int]:
        """Retires what may go. Returns the template to launch, and how many members to have meanwhile."""
        is_rollback, preferences = refresh["Status"] == "RollbackInProgress", refresh["Preferences"]
        desired: Data = {} if is_rollback else refresh.get("DesiredConfiguration", {})
        template, count = desired.get("LaunchTemplate") or self.shown["LaunchTemplate"], self.shown["DesiredCapacity"]
        stale = [member for member in self.staying() if member.shown["LaunchTemplate"] != template]
        warm = [member for member in self.members if member.has_been("InService", preferences.get("InstanceWarmup", 0))]
        ready = [member for member in warm if member not in stale and self.is_healthy(member)]
        least = -(-count * preferences.get("MinHealthyPercentage", 90) // 100)
        most = -(-count * preferences.get("MaxHealthyPercentage", 100) // 100)
        spared = max(0, least - len(ready))
        self.retire(stale[spared:])
        stale = stale[:spared]
        if not stale and len(ready) >= least:
            refresh["Status"] = "RollbackSuccessful" if is_rollback else "Successful"
            self.shown["LaunchTemplate"] = template
        elif not is_rollback:
            refresh["Status"] = "InProgress"
        return template, min(most, count + len(stale))
