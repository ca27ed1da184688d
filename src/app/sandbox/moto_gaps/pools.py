"""Auto Scaling. moto's own has no instance refresh, and launches members without their template's settings."""

from datetime import datetime, timezone
from uuid import uuid4

from moto.autoscaling.responses import AutoScalingResponse
from moto.ec2.models import ec2_backends
from moto.ec2.models.launch_templates import LaunchTemplate

from .members import Group
from .service import Data, Service, refuse_if

INVALID = "ValidationError"
NAME = "AutoScalingGroupName"
DEFAULTS: Data = {
    "DefaultCooldown": 300,
    "HealthCheckType": "EC2",
    "HealthCheckGracePeriod": 0,
    "TerminationPolicies": ["Default"],
    "NewInstancesProtectedFromScaleIn": False,
    "TargetGroupARNs": [],
    "LoadBalancerNames": [],
    "Tags": [],
}


class Pools(Service):
    def __init__(self, account: str, region: str) -> None:
        super().__init__(account, region)
        self.groups: dict[str, Group] = {}

    def catch_up(self) -> None:
        for name, group in list(self.groups.items()):
            group.catch_up()
            if "Status" in group.shown and not group.members:
                del self.groups[name]

    def group(self, name: str) -> Group:
        refuse_if(name not in self.groups, INVALID, f"AutoScalingGroup name not found - {name}")
        return self.groups[name]

    def template(self, named: Data) -> Data:
        ec2 = ec2_backends[self.account][self.region]
        by_id = named.get("LaunchTemplateId")
        found = (
            ec2.get_launch_template(by_id) if by_id else ec2.get_launch_template_by_name(named["LaunchTemplateName"])
        )
        version = named.get("Version", "$Default")
        return {"LaunchTemplateId": found.id, "LaunchTemplateName": found.name, "Version": version}

    def updated(self, shown: Data, changes: Data) -> Data:
        shown = shown | changes
        shown["LaunchTemplate"] = self.template(shown["LaunchTemplate"])
        within = min(max(shown.get("DesiredCapacity", 0), shown["MinSize"]), shown["MaxSize"])
        is_outside = shown["MinSize"] > shown["MaxSize"] or changes.get("DesiredCapacity", within) != within
        refuse_if(is_outside, INVALID, "Desired capacity must be between the specified min size and max size")
        return shown | {"DesiredCapacity": within}

    def create_auto_scaling_group(self, given: Data) -> None:
        name = given[NAME]
        refuse_if(name in self.groups, "AlreadyExists", "AutoScalingGroup by this name already exists")
        arn = self.arn("autoscaling", f"autoScalingGroup:{uuid4()}:autoScalingGroupName/{name}")
        made = {"AutoScalingGroupARN": arn, "CreatedTime": datetime.now(timezone.utc)}
        self.groups[name] = Group(self.account, self.region, self.updated(DEFAULTS | made, given))

    def update_auto_scaling_group(self, given: Data) -> None:
        group = self.group(given[NAME])
        is_pinned = "DesiredConfiguration" in (group.refresh() or {}) and "LaunchTemplate" in given
        refuse_if(is_pinned, INVALID, "An active instance refresh with a desired configuration exists.")
        group.shown = self.updated(group.shown, given)

    set_desired_capacity = update_auto_scaling_group

    def delete_auto_scaling_group(self, given: Data) -> None:
        group = self.group(given[NAME])
        is_held = group.members and not given.get("ForceDelete")
        refuse_if(is_held, "ResourceInUse", "You cannot delete an AutoScalingGroup while there are instances")
        group.shown["Status"] = "Delete in progress"

    def describe_auto_scaling_groups(self, given: Data) -> Data:
        names = given.get("AutoScalingGroupNames") or self.groups
        return {"AutoScalingGroups": [self.groups[name].described() for name in names if name in self.groups]}

    def describe_scaling_activities(self, given: Data) -> Data:
        return {"Activities": self.group(given[NAME]).activities[:100]}

    def delete_tags(self, given: Data) -> None:
        for tag in given["Tags"]:
            shown = self.group(tag["ResourceId"]).shown
            shown["Tags"] = [each for each in shown["Tags"] if each["Key"] != tag["Key"]]

    def create_or_update_tags(self, given: Data) -> None:
        self.delete_tags(given)
        for tag in given["Tags"]:
            self.group(tag["ResourceId"]).shown["Tags"].append(tag)

    def set_instance_protection(self, given: Data) -> None:
        for member in self.group(given[NAME]).members:
            if member.instance.id in given["InstanceIds"]:
                member.shown["ProtectedFromScaleIn"] = given["ProtectedFromScaleIn"]

    def attach(self, request: Data, is_joining: bool) -> None:
        group = self.group(request[NAME])
        [key] = request.keys() - {NAME}
        others = [each for each in group.shown[key] if each not in request[key]]
        whole = group.shown | {key: others + request[key] if is_joining else others}
        group.shown = whole | {"TargetGroupARNs": [], "LoadBalancerNames": []} | request
        group.register(group.in_service(), is_joining)
        group.shown = whole

    def attach_load_balancers(self, given: Data) -> None:
        self.attach(given, is_joining=True)

    def detach_load_balancers(self, given: Data) -> None:
        self.attach(given, is_joining=False)

    attach_load_balancer_target_groups = attach_load_balancers
    detach_load_balancer_target_groups = detach_load_balancers

    def describe_load_balancers(self, given: Data) -> Data:
        names = self.group(given[NAME]).shown["LoadBalancerNames"]
        return {"LoadBalancers": [{"LoadBalancerName": name, "State": "Added"} for name in names]}

    def describe_load_balancer_target_groups(self, given: Data) -> Data:
        arns = self.group(given[NAME]).shown["TargetGroupARNs"]
        return {"LoadBalancerTargetGroups": [{"LoadBalancerTargetGroupARN": arn, "State": "Added"} for arn in arns]}

    def start_instance_refresh(self, given: Data) -> Data:
        group = self.group(given[NAME])
        refuse_if(group.refresh(), "InstanceRefreshInProgress", "An Instance Refresh is already in progress")
        refresh = {"InstanceRefreshId": str(uuid4()), "Status": "Pending", "Preferences": {}} | given
        if "DesiredConfiguration" in given:
            refresh["DesiredConfiguration"] = {
                "LaunchTemplate": self.template(given["DesiredConfiguration"]["LaunchTemplate"])
            }
        group.refreshes.insert(0, refresh)
        return refresh

    def end_refresh(self, name: str, status: str) -> Data:
        refresh = self.group(name).refresh() or {}
        refuse_if(not refresh, "ActiveInstanceRefreshNotFound", "No in progress or pending Instance Refresh found")
        is_irreversible = status != "Cancelled" and "DesiredConfiguration" not in refresh
        refuse_if(is_irreversible, "IrreversibleInstanceRefresh", "It was started with no desired configuration")
        refresh["Status"] = status
        return refresh

    def cancel_instance_refresh(self, given: Data) -> Data:
        return self.end_refresh(given[NAME], "Cancelled")

    def rollback_instance_refresh(self, given: Data) -> Data:
        return self.end_refresh(given[NAME], "RollbackInProgress")

    def describe_instance_refreshes(self, given: Data) -> Data:
        return {"InstanceRefreshes": self.group(given[NAME]).refreshes[: given.get("MaxRecords")]}

    def entries(self, sort: str, name: str | None) -> list[Data]:
        groups = [self.group(name)] if name else self.groups.values()
        return [entry for group in groups for entry in group.entries[sort].values()]

    def forget(self, sort: str, request: Data, key: str) -> None:
        entry = self.group(request[NAME]).entries[sort].pop(request[key], None)
        refuse_if(not entry, INVALID, f"{request[key]} not found")

    def put_scaling_policy(self, given: Data) -> Data:
        policies, name = self.group(given[NAME]).entries["policies"], given["PolicyName"]
        arn = self.arn("autoscaling", f"scalingPolicy:{uuid4()}:autoScalingGroupName/{given[NAME]}:policyName/{name}")
        own = {"PolicyARN": policies.get(name, {}).get("PolicyARN", arn), "PolicyType": "SimpleScaling"}
        policies[name] = own | given
        return policies[name]

    def describe_policies(self, given: Data) -> Data:
        return {"ScalingPolicies": self.entries("policies", given.get(NAME))}

    def delete_policy(self, given: Data) -> None:
        self.forget("policies", given, "PolicyName")

    def put_scheduled_update_group_action(self, given: Data) -> None:
        self.group(given[NAME]).entries["actions"][given["ScheduledActionName"]] = given

    def describe_scheduled_actions(self, given: Data) -> Data:
        return {"ScheduledUpdateGroupActions": self.entries("actions", given.get(NAME))}

    def delete_scheduled_action(self, given: Data) -> None:
        self.forget("actions", given, "ScheduledActionName")

    def put_notification_configuration(self, given: Data) -> None:
        self.group(given[NAME]).entries["topics"][given["TopicARN"]] = given

    def describe_notification_configurations(self, given: Data) -> Data:
        topics = [each for name in given.get("AutoScalingGroupNames", [None]) for each in self.entries("topics", name)]
        events = [each | {"NotificationType": event} for each in topics for event in each["NotificationTypes"]]
        return {"NotificationConfigurations": events}

    def delete_notification_configuration(self, given: Data) -> None:
        self.forget("topics", given, "TopicARN")


def install() -> None:
    Pools.answer_for(AutoScalingResponse)
    # moto shows a template's tags as they were when it was made.
    LaunchTemplate.tags = property(LaunchTemplate.get_tags, lambda *_: None)  # type: ignore[assignment]
