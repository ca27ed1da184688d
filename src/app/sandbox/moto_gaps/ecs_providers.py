"""ECS's calls for capacity providers. None of them scales its group."""

from copy import deepcopy

from .ecs_records import CLIENT, INVALID, Records, as_asked, name_in
from .pools import Pools
from .service import Data, refuse_if

GROUP = "autoScalingGroupProvider"
USUAL = {"managedTerminationProtection": "DISABLED", "managedDraining": "ENABLED"}
USUAL_SCALING = {
    "status": "DISABLED",
    "targetCapacity": 100,
    "minimumScalingStepSize": 1,
    "maximumScalingStepSize": 10000,
    "instanceWarmupPeriod": 300,
}
MANAGED = {"Key": "AmazonECSManaged", "Value": "", "PropagateAtLaunch": True}
EXISTS = (
    "The specified capacity provider already exists. To change the configuration of an existing "
    "capacity provider, update the capacity provider."
)
GROUP_TAKEN = (
    "The specified Auto Scaling group ARN is already being used by another capacity provider. "
    "Specify a unique Auto Scaling group ARN and try again."
)


def merged(before: Data, changes: Data) -> Data:
    scaling = USUAL_SCALING | before.get("managedScaling", {}) | changes.get("managedScaling", {})
    return USUAL | before | changes | {"managedScaling": scaling}


class Providers(Records):
    def active_providers(self) -> list[Data]:
        return [each for each in self.providers.values() if each["status"] == "ACTIVE"]

    def create_capacity_provider(self, given: Data) -> Data:
        name, active = given["name"], self.active_providers()
        refuse_if(any(each["name"] == name for each in active), CLIENT, EXISTS)
        pools = Pools.of(self.account, self.region)
        group = pools.groups.get(name_in(given[GROUP]["autoScalingGroupArn"]))
        refuse_if(not group, CLIENT, "")
        assert group
        arn = group.shown["AutoScalingGroupARN"]
        taken = [each[GROUP]["autoScalingGroupArn"] for each in active if GROUP in each]
        refuse_if(arn in taken, CLIENT, GROUP_TAKEN)
        owner = {"ResourceId": name_in(arn), "ResourceType": "auto-scaling-group"}
        pools.create_or_update_tags({"Tags": [MANAGED | owner]})
        settings = merged(given[GROUP], {"autoScalingGroupArn": arn})
        self.providers[name] = self.new_provider(name) | given | {GROUP: settings}
        return {"capacityProvider": deepcopy(self.providers[name])}

    def describe_capacity_providers(self, given: Data) -> Data:
        asked = [name_in(each) for each in given.get("capacityProviders", [])]
        names = asked or [each["name"] for each in self.active_providers()]
        found = [self.providers[name] for name in names if name in self.providers]
        unknown = [name for name in names if name not in self.providers]
        return {
            "capacityProviders": [as_asked(each, given) for each in found],
            "failures": [self.missing(f"capacity-provider/{name}") for name in unknown],
        }

    def update_capacity_provider(self, given: Data) -> Data:
        found = self.provider(given["name"])
        refuse_if(GROUP not in found or found["status"] != "ACTIVE", INVALID, "")
        found[GROUP] = merged(found[GROUP], given.get(GROUP, {}))
        found.update(updateStatus="UPDATE_COMPLETE", updateStatusReason=None)
        return {"capacityProvider": deepcopy(found)}

    def delete_capacity_provider(self, given: Data) -> Data:
        """While a cluster has it, the call succeeds and only the provider's status says no."""
        found = self.provider(given["capacityProvider"])
        refuse_if(GROUP not in found, INVALID, "")
        uses = {name: each.shown["capacityProviders"] for name, each in self.clusters.items()}
        if holder := next((name for name in uses if found["name"] in uses[name]), None):
            found["updateStatus"] = "DELETE_FAILED"
            found["updateStatusReason"] = (
                "The capacity provider cannot be deleted because it is associated with cluster: "
                f"{holder}. Remove the capacity provider from the cluster and try again."
            )
        elif found["status"] == "ACTIVE":
            found.update(updateStatus="DELETE_IN_PROGRESS", updateStatusReason=None)
            gone = {"status": "INACTIVE", "updateStatus": "DELETE_COMPLETE", "tags": []}
            self.clock.after(3, lambda: found.update(gone))
        return {"capacityProvider": deepcopy(found)}
