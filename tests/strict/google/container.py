"""GKE's clusters and node pools. A cluster does one thing at a time."""

import re
from collections.abc import Callable

from ..wire import Data
from .discovery import GoogleCall
from .state import COMPUTE, PROJECT, Service, checked_labels, fingerprint, refuse_as, refuse_if

NEWEST = "1.34.2-gke.100"


def resolved(version: str) -> str:
    return NEWEST if version in ("", "latest") else version if "gke" in version else f"{version}.5-gke.100"


def relabel(cluster: Data, labels: dict[str, str]) -> None:
    cluster.update(resourceLabels=checked_labels(labels), labelFingerprint=fingerprint(labels))


class Container(Service):
    def idle(self, path: str) -> Data:
        cluster = self.state.get(path.split("/nodePools")[0])
        refuse_as(cluster.get("_is_busy"), "cluster_busy")
        return cluster

    def begin(self, target: Data, status: str, work: Callable[[], object], seconds: float = 10) -> Data:
        cluster, name = self.idle(target["_path"]), f"operation-{self.state.number()}"
        cluster["_is_busy"], target["status"] = True, status

        def finish() -> None:
            cluster["_is_busy"], target["status"] = False, "RUNNING"
            work()

        path = f"{cluster['_path'].rsplit('/', 2)[0]}/operations/{name}"
        return self.state.operation(
            path, {"name": name, "status": "RUNNING", "detail": "Deploying"}, {"status": "DONE"}, seconds, finish
        )

    def change(self, call: GoogleCall, fields: Data) -> Data:
        target = self.state.get(call.link)
        return self.begin(target, "RECONCILING", lambda: target.update(fields))

    def check_pool(self, cluster: Data, pool: Data) -> None:
        refuse_if(not re.fullmatch("[a-z]([a-z0-9-]{0,38}[a-z0-9])?", pool["name"]), "Invalid name")
        self.state.require_account(pool["config"].get("serviceAccount", ""))
        is_free = cluster["releaseChannel"]["channel"] == "UNSPECIFIED" or cluster.get("enableKubernetesAlpha")
        refuse_as(not is_free and not pool.get("management", {}).get("autoUpgrade", True), "channel")
        zones = len(cluster.get("locations", "abc"))
        size = zones * pool.get("initialNodeCount", 0) * pool["config"].get("diskSizeGb", 100)
        is_too_large = size > 500 and pool["config"].get("diskType") != "pd-standard"
        refuse_if(self.state.is_new_organization and is_too_large, "SSD_TOTAL_GB", 403, "QUOTA_EXCEEDED")

    def add_pool(self, cluster: Data, pool: Data) -> Data:
        path = f"{cluster['_path']}/nodePools/{pool['name']}"
        groups = f"{PROJECT}/zones/{cluster['locations'][0]}/instanceGroupManagers"
        group = self.state.add_compute(
            groups, {"name": f"gke-{self.state.number()}", "targetSize": pool.get("initialNodeCount", 0)}
        )
        fields = {
            "config": {"imageType": "COS_CONTAINERD", "diskSizeGb": 100} | pool["config"],
            "instanceGroupUrls": [group["selfLink"]],
        }
        return self.state.add(
            "nodePools",
            path,
            pool
            | fields
            | {
                "version": pool.get("version") and resolved(pool["version"]) or cluster["currentMasterVersion"],
                "status": "RUNNING",
            },
        )

    def add_subnet(self, path: str, network: str, cluster: Data) -> None:
        refuse_if("subnetwork" in cluster, "A cluster that makes its subnet cannot name one")
        collection, name = path.rsplit("/", 1)
        block = cluster["ipAllocationPolicy"].get("nodeIpv4CidrBlock", "10.33.40.0/22")
        description = f'auto-created subnetwork for cluster "{cluster["name"]}"'
        self.state.add_compute(
            collection, {"name": name, "network": network, "ipCidrRange": block, "description": description}
        )

    def remove(self, path: str) -> None:
        target = self.state.get(path)
        if (target.get("ipAllocationPolicy") or {}).get("createSubnetwork"):
            self.state.remove(target["networkConfig"]["subnetwork"])
        for pool in [
            each
            for each in self.state.all("nodePools")
            if each["_path"] == path or each["_path"].startswith(path + "/")
        ]:
            self.state.remove(pool["instanceGroupUrls"][0].removeprefix(COMPUTE))
        self.state.remove(path)

    def shown(self, cluster: Data) -> Data:
        return cluster | {"nodePools": self.state.all("nodePools", cluster["_path"] + "/")}

    def container_clusters_create(self, call: GoogleCall) -> Data:
        given, location = {"releaseChannel": {"channel": "REGULAR"}} | call.body["cluster"], call.path.split("/")[3]
        refuse_if(not re.fullmatch("[a-z]([a-z0-9-]{0,38}[a-z0-9])?", given["name"]), "Invalid name")
        region, network = re.sub("-[a-z]$", "", location), self.state.use(given["network"])
        policy = given.get("ipAllocationPolicy", {})
        usual = f"gke-{given['name']}-subnet" if policy.get("createSubnetwork") else network.rsplit("/", 1)[1]
        own = f"{PROJECT}/regions/{region}/subnetworks/{policy.get('subnetworkName', usual)}"
        if policy.get("createSubnetwork"):
            self.add_subnet(own, network, given)
        subnet = self.state.use(given.get("subnetwork", own))
        refuse_if("defaultMaxPodsConstraint" in given and not policy.get("useIpAliases"), "The limit needs IP aliases")
        for pool in given["nodePools"]:
            self.check_pool(given, pool)
        links = {"network": network.removeprefix(COMPUTE), "subnetwork": subnet.removeprefix(COMPUTE)}
        fields = (
            given
            | {name: link.rsplit("/", 1)[1] for name, link in links.items()}
            | {
                "location": location,
                "locations": given.get(
                    "locations", [location] if location != region else [f"{region}-b", f"{region}-c"]
                ),
                "networkConfig": given.get("networkConfig", {}) | links,
                "ipAllocationPolicy": {
                    "clusterIpv4CidrBlock": "10.96.0.0/14",
                    "servicesIpv4CidrBlock": "34.118.224.0/20",
                }
                | policy
                if policy.get("useIpAliases")
                else None,
                "maintenancePolicy": given.get("maintenancePolicy", {}) | {"resourceVersion": self.state.number()},
                "currentMasterVersion": resolved(given.get("initialClusterVersion", "")),
                "endpoint": "192.0.2.10",
                "masterAuth": {"clusterCaCertificate": "Q0E="},
                "nodePools": [],
                "_uses": [network, subnet],
            }
        )
        relabel(fields, given.get("resourceLabels", {}))
        cluster = self.state.add("clusters", f"{call.path}/{given['name']}", fields)
        return self.begin(
            cluster, "PROVISIONING", lambda: [self.add_pool(cluster, pool) for pool in given["nodePools"]], 40
        )

    def container_clusters_get(self, call: GoogleCall) -> Data:
        return self.shown(self.state.get(call.path))

    def container_clusters_list(self, _: GoogleCall) -> Data:
        return {"clusters": [self.shown(each) for each in self.state.all("clusters")]}

    def container_clusters_update(self, call: GoogleCall) -> Data:
        update = call.body["update"]
        refuse_if(len(update.keys() - {"desiredMonitoringService"}) != 1, "One change at a time")
        fields = {name[7].lower() + name[8:]: value for name, value in update.items()}
        return self.change(
            call, {"currentMasterVersion": resolved(fields["masterVersion"])} if "masterVersion" in fields else fields
        )

    def container_clusters_setresourcelabels(self, call: GoogleCall) -> Data:
        cluster = self.idle(call.link)
        refuse_as(call.body["labelFingerprint"] != cluster["labelFingerprint"], "fingerprint")
        return self.begin(cluster, "RECONCILING", lambda: relabel(cluster, call.body["resourceLabels"]))

    def container_clusters_setmaintenancepolicy(self, call: GoogleCall) -> Data:
        new, old = call.body["maintenancePolicy"], self.idle(call.link)["maintenancePolicy"]
        refuse_if(new["resourceVersion"] != old["resourceVersion"], "Stale", 409, "ABORTED")
        return self.change(call, {"maintenancePolicy": new | {"resourceVersion": self.state.number()}})

    def container_clusters_delete(self, call: GoogleCall) -> Data:
        return self.begin(self.state.get(call.path), "STOPPING", lambda: self.remove(call.path))

    container_clusters_nodepools_delete = container_clusters_delete

    def container_clusters_nodepools_create(self, call: GoogleCall) -> Data:
        cluster, pool = self.idle(call.path), call.body["nodePool"]
        refuse_if(f"{call.path}/{pool['name']}" in self.state.objects, "Already exists", 409, "ALREADY_EXISTS")
        self.check_pool(cluster, pool)
        return self.begin(self.add_pool(cluster, pool), "PROVISIONING", dict)

    def container_clusters_nodepools_get(self, call: GoogleCall) -> Data:
        return self.state.get(call.path)

    def container_clusters_nodepools_update(self, call: GoogleCall) -> Data:
        config = self.state.get(call.link)["config"] | {
            name: call.body[name] for name in ("imageType", "machineType", "diskType") if name in call.body
        }
        config["diskSizeGb"] = int(call.body.get("diskSizeGb", config["diskSizeGb"]))
        own = {name: call.body[name] for name in ("maintenancePolicy", "nodeDrainConfig") if name in call.body}
        return self.change(call, own | {"config": config, "version": resolved(call.body["nodeVersion"])})

    def container_clusters_nodepools_setautoscaling(self, call: GoogleCall) -> Data:
        return self.change(call, call.body)

    container_clusters_nodepools_setmanagement = container_clusters_nodepools_setautoscaling

    def container_clusters_nodepools_setsize(self, call: GoogleCall) -> Data:
        pool = self.state.get(call.link)
        return self.begin(
            pool,
            "RECONCILING",
            lambda: self.state.get(pool["instanceGroupUrls"][0]).update(targetSize=call.body["nodeCount"]),
        )

    def container_operations_get(self, call: GoogleCall) -> Data:
        return self.state.operations[call.path]
