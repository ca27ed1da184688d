"""ElastiCache. moto's own can change little, and deletes neither subnet groups nor a replication group's nodes."""

from datetime import datetime, timezone

from moto.ec2.models import ec2_backends
from moto.elasticache.responses import ElastiCacheResponse

from .service import Data, Service, refuse_if

#: Each engine's versions and their families, newest first.
VERSIONS = {
    "valkey": {"8.1": "valkey8", "7.2": "valkey7"},
    "redis": {"7.1": "redis7", "6.2": "redis6.x"},
    "memcached": {"1.6.22": "memcached1.6"},
}
#: For each sort of object: the parameter that names one, its type in an ARN, and how its errors' codes end.
SORTS = {
    "CacheSubnetGroup": ("CacheSubnetGroupName", "subnetgroup", "NotFoundFault", "AlreadyExists"),
    "CacheParameterGroup": ("CacheParameterGroupName", "parametergroup", "NotFound", "AlreadyExists"),
    "CacheCluster": ("CacheClusterId", "cluster", "NotFound", "AlreadyExists"),
    "ReplicationGroup": ("ReplicationGroupId", "replicationgroup", "NotFoundFault", "AlreadyExists"),
    "Snapshot": ("SnapshotName", "snapshot", "NotFoundFault", "AlreadyExistsFault"),
}
#: These wait for the maintenance window, unless a change is applied at once.
DEFERRED = ("CacheNodeType", "EngineVersion", "NumCacheNodes")


def switch(is_on: object) -> str:
    return "enabled" if is_on else "disabled"


class Caches(Service):
    def __init__(self, account: str, region: str) -> None:
        super().__init__(account, region)
        #: Each object is kept as the parameters that made and changed it.
        self.objects: dict[str, dict[str, Data]] = {sort: {} for sort in SORTS}

    def add(self, sort: str, request: Data) -> Data:
        key, word, _, exists = SORTS[sort]
        name = request[key].lower()
        refuse_if(name in self.objects[sort], f"{sort}{exists}", f"{name} already exists")
        for needed in {"CacheSubnetGroup", "CacheParameterGroup"} - {sort}:
            if not request.get(SORTS[needed][0], "default").startswith("default"):
                self.find(needed, request)
        arn = self.arn("elasticache", f"{word}:{name}")
        own = {key: name, "ARN": arn, "Tags": list(request.get("Tags", [])), "Date": datetime.now(timezone.utc)}
        self.objects[sort][name] = request | own
        return self.objects[sort][name]

    def find(self, sort: str, request: Data) -> Data:
        key, _, missing, _ = SORTS[sort]
        name = request[key].lower()
        refuse_if(name not in self.objects[sort], f"{sort}{missing}", f"{sort} {name} not found.")
        return self.objects[sort][name]

    def listed(self, sort: str, request: Data) -> list[Data]:
        return [self.find(sort, request)] if SORTS[sort][0] in request else list(self.objects[sort].values())

    def remove(self, sort: str, request: Data, in_use: str = "") -> Data:
        found, key = self.find(sort, request), SORTS[sort][0]
        users = [each for each in self.objects["CacheCluster"].values() if each.get(key) == found[key]]
        refuse_if(in_use and users, in_use, f"{found[key]} is currently in use by a cache cluster.")
        return self.objects[sort].pop(found[key])

    def tagged(self, arn: str) -> Data:
        sort = next(sort for sort, (_, word, _, _) in SORTS.items() if word == arn.split(":")[5])
        return self.find(sort, {SORTS[sort][0]: arn.split(":")[6]})

    def list_tags_for_resource(self, given: Data) -> Data:
        return {"TagList": self.tagged(given["ResourceName"])["Tags"]}

    def remove_tags_from_resource(self, given: Data) -> None:
        found = self.tagged(given["ResourceName"])
        found["Tags"] = [tag for tag in found["Tags"] if tag["Key"] not in given["TagKeys"]]

    def add_tags_to_resource(self, given: Data) -> None:
        self.remove_tags_from_resource(given | {"TagKeys": [tag["Key"] for tag in given["Tags"]]})
        self.tagged(given["ResourceName"])["Tags"] += given["Tags"]

    def describe_cache_engine_versions(self, given: Data) -> Data:
        versions = VERSIONS.get(given.get("Engine", ""), {}).items()
        listed = [{"EngineVersion": version, "CacheParameterGroupFamily": family} for version, family in versions]
        return {"CacheEngineVersions": listed}

    def describe_events(self, given: Data) -> Data:
        """Only that a cluster was made, in the words of the API model's example."""
        name = given.get("SourceIdentifier")
        cluster = self.objects["CacheCluster"].get(name or "")
        if not cluster or given.get("SourceType") != "cache-cluster":
            return {"Events": []}
        source = {"SourceIdentifier": name, "SourceType": "cache-cluster"}
        return {"Events": [source | {"Date": cluster["Date"], "Message": "Cache cluster created"}]}

    def create_cache_subnet_group(self, given: Data) -> None:
        subnet = ec2_backends[self.account][self.region].get_subnet(given["SubnetIds"][0])
        self.add("CacheSubnetGroup", given | {"VpcId": subnet.vpc_id})

    def modify_cache_subnet_group(self, given: Data) -> None:
        self.find("CacheSubnetGroup", given).update(given)

    def describe_cache_subnet_groups(self, given: Data) -> Data:
        groups = self.listed("CacheSubnetGroup", given)
        shown = [each | {"Subnets": [{"SubnetIdentifier": it} for it in each["SubnetIds"]]} for each in groups]
        return {"CacheSubnetGroups": shown}

    def delete_cache_subnet_group(self, given: Data) -> None:
        self.remove("CacheSubnetGroup", given, "CacheSubnetGroupInUse")

    def create_cache_parameter_group(self, given: Data) -> None:
        self.add("CacheParameterGroup", given | {"Values": {}})

    def describe_cache_parameter_groups(self, given: Data) -> Data:
        return {"CacheParameterGroups": self.listed("CacheParameterGroup", given)}

    def describe_cache_parameters(self, given: Data) -> Data:
        return {"Parameters": list(self.find("CacheParameterGroup", given)["Values"].values())}

    def modify_cache_parameter_group(self, given: Data) -> None:
        for each in given["ParameterNameValues"]:
            self.find("CacheParameterGroup", given)["Values"][each["ParameterName"]] = each | {"Source": "user"}

    def reset_cache_parameter_group(self, given: Data) -> None:
        for each in given["ParameterNameValues"]:
            self.find("CacheParameterGroup", given)["Values"].pop(each["ParameterName"], None)

    def delete_cache_parameter_group(self, given: Data) -> None:
        self.remove("CacheParameterGroup", given, "InvalidCacheParameterGroupState")

    def with_defaults(self, request: Data) -> Data:
        engine = request.get("Engine", "redis")
        version, family = next(iter(VERSIONS[engine].items()))
        defaults = {
            "Engine": engine,
            "EngineVersion": version,
            "CacheParameterGroupName": f"default.{family}",
            "CacheSubnetGroupName": "default",
            "Port": 11211 if engine == "memcached" else 6379,
            "PreferredMaintenanceWindow": "sun:05:00-sun:06:00",
            "SnapshotWindow": "03:00-04:00",
            "SnapshotRetentionLimit": 0,
            "AutoMinorVersionUpgrade": True,
            "TransitEncryptionEnabled": False,
            "AtRestEncryptionEnabled": False,
            "NumCacheNodes": 1,
            "PendingModifiedValues": {},
        }
        return defaults | request

    def endpoint(self, name: str, cache: Data) -> Data:
        return {"Address": f"{name}.abc123.{self.region}.cache.amazonaws.com", "Port": cache["Port"]}

    def modify(self, cache: Data, changes: Data) -> None:
        waiting = cache["PendingModifiedValues"] | {key: changes[key] for key in DEFERRED if key in changes}
        cache.update({key: value for key, value in changes.items() if key not in DEFERRED and not key.endswith("Id")})
        is_now = changes.get("ApplyImmediately")
        cache.update(waiting | {"PendingModifiedValues": {}} if is_now else {"PendingModifiedValues": waiting})

    def create_cache_cluster(self, given: Data) -> None:
        self.add("CacheCluster", self.with_defaults(given))

    def modify_cache_cluster(self, given: Data) -> None:
        self.modify(self.find("CacheCluster", given), given)

    def delete_cache_cluster(self, given: Data) -> None:
        self.remove("CacheCluster", given)

    def describe_cache_clusters(self, given: Data) -> Data:
        return {"CacheClusters": [self.shown_cluster(each) for each in self.listed("CacheCluster", given)]}

    def shown_cluster(self, cache: Data) -> Data:
        is_memcached, topic = cache["Engine"] == "memcached", cache.get("NotificationTopicArn")
        told = {"TopicArn": topic, "TopicStatus": cache.get("NotificationTopicStatus", "active")}
        return cache | {
            "CacheClusterStatus": "available",
            "EngineVersion": cache["EngineVersion"] + ("" if is_memcached else ".0"),
            "ConfigurationEndpoint": self.endpoint(f"{cache['CacheClusterId']}.cfg", cache) if is_memcached else None,
            "CacheNodes": [{"CacheNodeId": f"{number + 1:04}"} for number in range(cache["NumCacheNodes"])],
            "SecurityGroups": [{"SecurityGroupId": it, "Status": "active"} for it in cache.get("SecurityGroupIds", [])],
            "CacheParameterGroup": cache | {"ParameterApplyStatus": "in-sync"},
            "NotificationConfiguration": told if topic else None,
        }

    def nodes(self, group: Data) -> list[Data]:
        clusters = self.objects["CacheCluster"].values()
        return [each for each in clusters if each.get("ReplicationGroupId") == group["ReplicationGroupId"]]

    def resize(self, group: Data, count: int) -> None:
        nodes = self.nodes(group)
        for surplus in nodes[count:]:
            self.remove("CacheCluster", surplus)
        for number in range(len(nodes), count):
            self.add("CacheCluster", group | {"CacheClusterId": f"{group['ReplicationGroupId']}-{number + 1:03}"})

    def require_replica(self, group: Data, count: int) -> None:
        message = "Automatic failover requires at least 2 cache clusters."
        refuse_if(group.get("AutomaticFailoverEnabled") and count < 2, "InvalidParameterCombination", message)

    def create_replication_group(self, given: Data) -> None:
        self.require_replica(given, given.get("NumCacheClusters", 1))
        if "SnapshotName" in given:
            self.find("Snapshot", given)
        self.resize(self.add("ReplicationGroup", self.with_defaults(given)), given.get("NumCacheClusters", 1))

    def modify_replication_group(self, given: Data) -> None:
        group = self.find("ReplicationGroup", given)
        self.require_replica(group | given, len(self.nodes(group)))
        for each in [group, *self.nodes(group)]:
            self.modify(each, given)

    def increase_replica_count(self, given: Data) -> None:
        group, count = self.find("ReplicationGroup", given), given["NewReplicaCount"] + 1
        refuse_if(count == len(self.nodes(group)), "NoOperationFault", "No changes were required.")
        self.require_replica(group, count)
        self.resize(group, count)

    decrease_replica_count = increase_replica_count

    def describe_replication_groups(self, given: Data) -> Data:
        return {"ReplicationGroups": [self.shown_group(each) for each in self.listed("ReplicationGroup", given)]}

    def shown_group(self, group: Data) -> Data:
        name = group["ReplicationGroupId"]
        shard = {"PrimaryEndpoint": self.endpoint(name, group), "ReaderEndpoint": self.endpoint(f"{name}-ro", group)}
        return group | {
            "Status": "available",
            "MemberClusters": [node["CacheClusterId"] for node in self.nodes(group)],
            "NodeGroups": [shard],
            "AutomaticFailover": switch(group.get("AutomaticFailoverEnabled")),
            "MultiAZ": switch(group.get("MultiAZEnabled")),
        }

    def delete_replication_group(self, given: Data) -> None:
        group = self.find("ReplicationGroup", given)
        if name := given.get("FinalSnapshotIdentifier"):
            self.create_snapshot(self.nodes(group)[0] | {"SnapshotName": name})
        self.resize(group, 0)
        self.remove("ReplicationGroup", given)

    def create_snapshot(self, given: Data) -> None:
        source = {"CacheClusterId": self.find("CacheCluster", given)["CacheClusterId"], "SnapshotSource": "manual"}
        self.add("Snapshot", source | {key: given[key] for key in ("SnapshotName", "Tags") if key in given})

    def describe_snapshots(self, given: Data) -> Data:
        return {"Snapshots": [each | {"SnapshotStatus": "available"} for each in self.listed("Snapshot", given)]}

    def delete_snapshot(self, given: Data) -> None:
        self.remove("Snapshot", given)


def install() -> None:
    Caches.answer_for(ElastiCacheResponse)
