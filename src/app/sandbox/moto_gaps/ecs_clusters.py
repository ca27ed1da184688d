"""ECS's calls for clusters."""

from .ecs_records import Cluster, Records, as_asked, name_in
from .ecs_scheduler import counts
from .service import Data, refuse_if

#: What a description has only when it is asked for.
OPTIONAL = {"SETTINGS": "settings", "CONFIGURATIONS": "configuration"}
EVERYTHING = {"include": ["TAGS", *OPTIONAL]}


def weighted(strategy: list[Data]) -> list[Data]:
    return [{"weight": 0, "base": 0} | each for each in strategy]


class Clusters(Records):
    def cluster_described(self, cluster: Cluster, request: Data) -> Data:
        shown, tasks = as_asked(cluster.shown, request), counts(cluster.tasks())
        for word, key in OPTIONAL.items():
            if word not in request.get("include", []):
                shown.pop(key, None)
        return shown | {
            "registeredContainerInstancesCount": len(self.hosts(shown["clusterName"])),
            "runningTasksCount": tasks["runningCount"],
            "pendingTasksCount": tasks["pendingCount"],
            "activeServicesCount": len(cluster.services_in("ACTIVE")),
        }

    def cluster_reply(self, cluster: Cluster) -> Data:
        return {"cluster": self.cluster_described(cluster, EVERYTHING)}

    def create_cluster(self, given: Data) -> Data:
        name = given.get("clusterName", "default")
        if name not in self.clusters or self.clusters[name].shown["status"] != "ACTIVE":
            usual = {
                "clusterName": name,
                "clusterArn": self.arn("ecs", f"cluster/{name}"),
                "status": "ACTIVE",
                "settings": [{"name": "containerInsights", "value": "disabled"}],
                "tags": [],
            }
            made = Cluster(usual | given)
            self.associate(made, given)
            self.clusters[name] = made
        return self.cluster_reply(self.clusters[name])

    def associate(self, cluster: Cluster, request: Data) -> None:
        names = [self.provider(each)["name"] for each in request.get("capacityProviders", [])]
        strategy = weighted(request.get("defaultCapacityProviderStrategy", []))
        cluster.shown.update(capacityProviders=names, defaultCapacityProviderStrategy=strategy)

    def put_cluster_capacity_providers(self, given: Data) -> Data:
        cluster, kept = self.active_cluster(given), map(name_in, given["capacityProviders"])
        services = cluster.services_in("ACTIVE", "DRAINING")
        used = [each for own in services for each in own.get("capacityProviderStrategy", [])]
        refuse_if(
            {each["capacityProvider"] for each in used} - set(kept),
            "ResourceInUseException",
            "The specified capacity provider is in use and cannot be removed.",
        )
        self.associate(cluster, given)
        return self.cluster_reply(cluster)

    def describe_clusters(self, given: Data) -> Data:
        names = [name_in(each) for each in given.get("clusters") or ["default"]]
        found = [self.clusters[name] for name in names if name in self.clusters]
        unknown = [name for name in names if name not in self.clusters]
        return {
            "clusters": [self.cluster_described(each, given) for each in found],
            "failures": [self.missing(f"cluster/{name}") for name in unknown],
        }

    def list_clusters(self, given: Data) -> Data:
        shown = [each.shown for each in self.clusters.values()]
        return {"clusterArns": [each["clusterArn"] for each in shown if each["status"] == "ACTIVE"]}

    def update_cluster(self, given: Data) -> Data:
        cluster = self.active_cluster(given)
        cluster.shown.update({key: given[key] for key in OPTIONAL.values() if key in given})
        return self.cluster_reply(cluster)

    update_cluster_settings = update_cluster

    def list_container_instances(self, given: Data) -> Data:
        name = self.cluster(given).shown["clusterName"]
        paths = [f"container-instance/{name}/{own[2:]:0>32}" for own in self.hosts(name)]
        return {"containerInstanceArns": [self.arn("ecs", path) for path in paths]}

    def delete_cluster(self, given: Data) -> Data:
        cluster = self.cluster(given)
        live = [task for task in cluster.tasks() if not task.has_stopped()]
        hosts = self.hosts(cluster.shown["clusterName"])
        for blockers, noun, state in (
            (cluster.services_in("ACTIVE"), "Services", "active"),
            (hosts, "Container Instances", "active or draining"),
            (live, "Tasks", "active"),
        ):
            code = f"ClusterContains{noun.replace(' ', '')}Exception"
            refuse_if(blockers, code, f"The Cluster cannot be deleted while {noun} are {state}.")
        self.associate(cluster, {})
        cluster.shown.update(status="INACTIVE", tags=[])
        return self.cluster_reply(cluster)
