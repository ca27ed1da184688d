"""ECS's services and clusters: what they must agree with, and what takes time."""

import time
from functools import partial

from botocore.exceptions import ClientError

from moto_gaps.ecs_clock import STEERING
from moto_gaps.ecs_records import name_in
from moto_gaps.ecs_task import FARGATE, is_on_fargate

from .cloud import Cloud
from .errors import refuse_as
from .layer import Layer, refuse_if
from .wire import Call, Data, Forward

TRACKING = "TargetTrackingScalingPolicyConfiguration"
INCONSISTENT = "Arguments on this idempotent request are inconsistent with arguments"
BOTH = "Specifying both a launch type and capacity provider strategy is not supported."
ONE_POLICY = "Only one TargetTrackingScaling policy for a given metric specification is allowed."
UNDONE = {
    "CreateService": "The service couldn't be created",
    "UpdateService": "The service couldn't be updated",
    "RunTask": "The task couldn't be launched",
}


def reject_if(condition: object, message: str) -> None:
    refuse_if(condition, "InvalidParameterException", message)


def check_strategy(strategy: list[Data], providers: list[str]) -> None:
    reject_if(
        any(each["capacityProvider"] not in map(name_in, providers) for each in strategy),
        "The specified capacity provider strategy cannot contain a capacity provider that is not "
        "associated with the cluster. Associate the capacity provider with the cluster or specify "
        "a valid capacity provider and try again.",
    )


def check_network(settings: Data, definition: Data) -> None:
    network = settings.get("networkConfiguration", {}).get("awsvpcConfiguration", {})
    reject_if(
        definition.get("networkMode") == "awsvpc" and not network,
        "Network Configuration must be provided when networkMode 'awsvpc' is specified.",
    )
    reject_if(
        definition.get("networkMode") != "awsvpc" and network,
        "Network Configuration is not valid for the given networkMode of this task definition.",
    )
    reject_if(
        network.get("assignPublicIp") == "ENABLED" and not is_on_fargate(settings),
        "Assign public IP is not supported for this launch type.",
    )


def check_port(balancer: Data, definition: Data) -> None:
    name, port = balancer["containerName"], balancer["containerPort"]
    found = [each for each in definition["containerDefinitions"] if each["name"] == name]
    reject_if(not found, f"The container {name} does not exist in the task definition.")
    ports = [each.get("containerPort") for each in found[0]["portMappings"]]
    message = f"The container {name} did not have a container port {port} defined."
    reject_if(port not in ports, message)


class Containers(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        #: By region and cluster: until when its capacity providers are being attached.
        self.attached_at: dict[tuple[str, str], float] = {}
        #: By region and `service/CLUSTER/NAME`: until when Application Auto Scaling cannot see it.
        self.seen_at: dict[tuple[str, str], float] = {}
        STEERING.scale, STEERING.later = cloud.scale, cloud.later

    @property
    def task_start_failure(self) -> str:
        return STEERING.start_failure

    @task_start_failure.setter
    def task_start_failure(self, reason: str) -> None:
        STEERING.start_failure = reason

    @property
    def tasks_are_stuck(self) -> bool:
        return STEERING.is_stuck

    @tasks_are_stuck.setter
    def tasks_are_stuck(self, is_stuck: bool) -> None:
        STEERING.is_stuck = is_stuck

    def cluster(self, call: Call) -> Data:
        """The active one that a call names, or nothing, for which moto has the error."""
        name = call.params.get("cluster") or call.params.get("clusterName", "default")
        asked = {"clusters": [name], "include": ["SETTINGS", "CONFIGURATIONS"]}
        found = self.cloud.ask("ecs", call.region, "DescribeClusters", **asked)["clusters"]
        return next((each for each in found if each["status"] == "ACTIVE"), {})

    def is_attaching(self, call: Call, cluster: str) -> bool:
        return time.monotonic() < self.attached_at.get((call.region, name_in(cluster)), 0)

    def attach(self, call: Call, forward: Forward, providers: list[str]) -> Data:
        check_strategy(call.params.get("defaultCapacityProviderStrategy", []), providers)
        before = self.cluster(call).get("capacityProviders", [])
        result = forward(call)
        if set(before + providers) - set(FARGATE):
            self.attached_at[call.region, result["cluster"]["clusterName"]] = self.cloud.after(6)
        return result

    def ecs_create_cluster(self, call: Call, forward: Forward) -> Data:
        twin = self.cluster(call)
        keys = call.params.keys() & {"settings", "configuration", "capacityProviders"}
        differs = twin and any(call.params[key] != twin.get(key) for key in keys)
        reject_if(differs, f"{INCONSISTENT} used in previous request(s).")
        return self.attach(call, forward, call.params.get("capacityProviders", []))

    def ecs_put_cluster_capacity_providers(self, call: Call, forward: Forward) -> Data:
        refuse_as(self.is_attaching(call, call.params["cluster"]), "ecs.attaching")
        return self.attach(call, forward, call.params["capacityProviders"])

    def ecs_delete_cluster(self, call: Call, _: Forward) -> None:
        refuse_as(self.is_attaching(call, call.params["cluster"]), "ecs.attaching")

    def ecs_describe_clusters(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        for each in result["clusters"] if "ATTACHMENTS" in call.params.get("include", []) else []:
            if (call.region, each["clusterName"]) in self.attached_at:
                is_busy = self.is_attaching(call, each["clusterName"])
                each["attachmentsStatus"] = "UPDATE_IN_PROGRESS" if is_busy else "UPDATE_COMPLETE"
        return result

    def is_routed_to(self, call: Call, group: str) -> bool:
        """moto's own list of a group's balancers misses changes to listeners and rules."""
        elbv2 = partial(self.cloud.ask, "elbv2", call.region)
        for balancer in elbv2("DescribeLoadBalancers")["LoadBalancers"]:
            own = balancer["LoadBalancerArn"]
            for each in elbv2("DescribeListeners", LoadBalancerArn=own)["Listeners"]:
                if group in str([each, elbv2("DescribeRules", ListenerArn=each["ListenerArn"])]):
                    return True
        return False

    def check_target_group(self, call: Call, arn: str, definition: Data) -> None:
        listed = self.cloud.ask("elbv2", call.region, "DescribeTargetGroups")["TargetGroups"]
        sort = next((each["TargetType"] for each in listed if each["TargetGroupArn"] == arn), "")
        refuse_as(not sort, "ecs.unknown_target_group")
        group = f"The target group with targetGroupArn {arn}"
        is_idle = not self.is_routed_to(call, arn)
        reject_if(is_idle, f"{group} does not have an associated load balancer.")
        mode = definition.get("networkMode", "bridge")
        reject_if(
            sort != ("ip" if mode == "awsvpc" else "instance"),
            f"The provided target group {arn} has target type {sort}, which is incompatible with "
            f"the {mode} network mode specified in the task definition.",
        )

    def check_launch(self, call: Call, settings: Data) -> None:
        cluster = self.cluster(call)
        try:
            asked = {"taskDefinition": settings["taskDefinition"]}
            found = self.cloud.ask("ecs", call.region, "DescribeTaskDefinition", **asked)
        except ClientError:
            return
        if not cluster:
            return
        definition, strategy = found["taskDefinition"], settings.get("capacityProviderStrategy", [])
        reject_if(strategy and "launchType" in call.params, f"{BOTH} Remove one and try again.")
        check_strategy(strategy, cluster["capacityProviders"])
        if not strategy and "launchType" not in settings:
            strategy = cluster["defaultCapacityProviderStrategy"]
        check_network(settings | {"capacityProviderStrategy": strategy}, definition)
        reject_if(
            settings.get("enableExecuteCommand") and not definition.get("taskRoleArn"),
            f"{UNDONE[call.model.name]} because a valid taskRoleArn is not being used. "
            "Specify a valid task role in your task definition and try again.",
        )
        for balancer in settings.get("loadBalancers", []):
            check_port(balancer, definition)
        for balancer in call.params.get("loadBalancers", []):
            if "targetGroupArn" in balancer:
                self.check_target_group(call, balancer["targetGroupArn"], definition)

    def ecs_create_service(self, call: Call, forward: Forward) -> Data:
        # The limit is in the model's description of the field.
        reject_if(len(call.params.get("clientToken", "")) > 36, "")
        self.check_launch(call, call.params)
        result = forward(call)
        resource = result["service"]["serviceArn"].split(":", 5)[5]
        self.seen_at[call.region, resource] = self.cloud.after(2)
        return result

    def ecs_update_service(self, call: Call, _: Forward) -> None:
        if cluster := self.cluster(call):
            asked = {"cluster": cluster["clusterName"], "services": [call.params["service"]]}
            for each in self.cloud.ask("ecs", call.region, "DescribeServices", **asked)["services"]:
                if call.params.get("capacityProviderStrategy"):
                    each.pop("launchType", None)
                if each["status"] == "ACTIVE":
                    self.check_launch(call, each | call.params)

    def ecs_run_task(self, call: Call, _: Forward) -> None:
        self.check_launch(call, call.params)

    def application_autoscaling_register_scalable_target(self, call: Call, _: Forward) -> None:
        resource = call.params["ResourceId"]
        is_unseen = time.monotonic() < self.seen_at.get((call.region, resource), 0)
        refuse_if(is_unseen, "ValidationException", f"ECS service doesn't exist: {resource}")

    def application_autoscaling_put_scaling_policy(self, call: Call, _: Forward) -> None:
        def metric(policy: Data) -> object:
            return policy.get(TRACKING, {}).get("PredefinedMetricSpecification")

        target = {key: call.params[key] for key in ("ServiceNamespace", "ResourceId")}
        listed = self.cloud.ask(call.service, call.region, "DescribeScalingPolicies", **target)
        for other in listed["ScalingPolicies"]:
            is_twin = metric(other) and metric(other) == metric(call.params)
            is_other = other["PolicyName"] != call.params["PolicyName"]
            refuse_if(is_twin and is_other, "ValidationException", ONE_POLICY)
