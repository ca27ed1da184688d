"""ECS's calls for services."""

from .ecs_clusters import weighted
from .ecs_records import INVALID, Records, as_asked, name_in
from .ecs_scheduler import DEPLOYED, Scheduler
from .ecs_task import is_on_fargate
from .service import Data, refuse_if

STRATEGY, LIMITS = "capacityProviderStrategy", "deploymentConfiguration"
USUAL: Data = {
    "status": "ACTIVE",
    "desiredCount": 0,
    "loadBalancers": [],
    "serviceRegistries": [],
    "placementConstraints": [],
    "placementStrategy": [],
    "healthCheckGracePeriodSeconds": 0,
    "schedulingStrategy": "REPLICA",
    "deploymentController": {"type": "ECS"},
    "availabilityZoneRebalancing": "ENABLED",
    "enableECSManagedTags": False,
    "enableExecuteCommand": False,
    "propagateTags": "NONE",
    "tags": [],
    LIMITS: {
        "deploymentCircuitBreaker": {"enable": False, "rollback": False},
        "maximumPercent": 200,
        "minimumHealthyPercent": 100,
    },
}
NEEDS_FORCE = (
    "When switching from launch type to capacity provider strategy on an existing service, or "
    "making a change to a capacity provider strategy on a service that is already using one, you "
    "must force a new deployment."
)


def changed(shown: Data, changes: Data) -> Data:
    whole = shown | changes | {LIMITS: shown[LIMITS] | changes.get(LIMITS, {})}
    if network := whole.get("networkConfiguration", {}).get("awsvpcConfiguration"):
        usual = {"securityGroups": [], "assignPublicIp": "DISABLED"}
        whole["networkConfiguration"] = {"awsvpcConfiguration": usual | network}
    if strategy := whole.pop(STRATEGY, None):
        whole[STRATEGY] = weighted(strategy)
        whole.pop("launchType", None)
    else:
        whole.setdefault("launchType", "FARGATE" if is_on_fargate(shown) else "EC2")
    if is_on_fargate(whole):
        return {"platformVersion": "LATEST", "platformFamily": "Linux"} | whole
    return {key: value for key, value in whole.items() if not key.startswith("platform")}


class Services(Records):
    def create_service(self, given: Data) -> Data:
        cluster, name = self.active_cluster(given), given["serviceName"]
        if (twin := cluster.services.get(name)) and twin.shown["status"] != "INACTIVE":
            is_draining = twin.shown["status"] == "DRAINING"
            refuse_if(is_draining, INVALID, "Unable to Start a service that is still Draining.")
            is_repeat = given.get("clientToken", "") == twin.shown.get("clientToken")
            refuse_if(not is_repeat, INVALID, "Creation of service was not idempotent.")
            return {"service": twin.described()}
        definition = self.runnable(given["taskDefinition"])
        own = {
            "serviceArn": self.arn("ecs", f"service/{cluster.shown['clusterName']}/{name}"),
            "clusterArn": cluster.shown["clusterArn"],
            "taskDefinition": definition["taskDefinitionArn"],
            "createdAt": self.clock.stamp(),
        }
        if "launchType" not in given:
            own[STRATEGY] = given.get(STRATEGY) or cluster.shown["defaultCapacityProviderStrategy"]
        made = cluster.services[name] = Scheduler(self, cluster.shown, changed(USUAL, given | own))
        made.deploy(definition)
        return {"service": made.described()}

    def update_service(self, given: Data) -> Data:
        found = self.service(given)
        is_gone = found.shown["status"] != "ACTIVE"
        refuse_if(is_gone, "ServiceNotActiveException", "Service was not ACTIVE.")
        before, definition = found.shown, found.deployments[0].definition
        if "taskDefinition" in given:
            definition = self.runnable(given["taskDefinition"])
        after = changed(before, given | {"taskDefinition": definition["taskDefinitionArn"]})
        is_forced = after.pop("forceNewDeployment", False)
        has_moved = after.get(STRATEGY) != before.get(STRATEGY)
        refuse_if(has_moved and not is_forced, INVALID, NEEDS_FORCE)
        found.shown = after
        if is_forced or any(after.get(key) != before.get(key) for key in DEPLOYED):
            found.deploy(definition)
        found.wake()
        return {"service": found.described()}

    def describe_services(self, given: Data) -> Data:
        cluster, names = self.cluster(given), [name_in(each) for each in given["services"]]
        found = [cluster.services[name] for name in names if name in cluster.services]
        unknown = [name for name in names if name not in cluster.services]
        path = f"service/{cluster.shown['clusterName']}"
        return {
            "services": [as_asked(each.described(), given) for each in found],
            "failures": [self.missing(f"{path}/{name}") for name in unknown],
        }

    def list_services(self, given: Data) -> Data:
        found = self.cluster(given).services_in("ACTIVE", "DRAINING")
        for key in given.keys() & {"launchType", "schedulingStrategy"}:
            found = [each for each in found if each.get(key) == given[key]]
        return {"serviceArns": [each["serviceArn"] for each in found]}

    def delete_service(self, given: Data) -> Data:
        found = self.service(given)
        is_held = found.shown["desiredCount"] and not given.get("force")
        refuse_if(is_held, INVALID, "The service cannot be stopped while it is scaled above 0.")
        if found.shown["status"] == "ACTIVE":
            found.shown["status"] = "DRAINING"
            found.resize(0)
        return {"service": found.described()}
