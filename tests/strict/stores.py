"""Databases and caches that take time, refuse calls meanwhile, and hold network interfaces."""

import re
import time
from dataclasses import dataclass

from botocore.exceptions import ClientError

from .cloud import Cloud
from .errors import refuse_as
from .interfaces import Interfaces
from .layer import Layer, refuse_if
from .wire import Call, Data, Forward


@dataclass(frozen=True)
class Sort:
    service: str
    #: As in the names of its calls, such as `DescribeDBInstances`.
    noun: str
    key: str
    status: str
    #: The code for a call that its state does not allow.
    busy: str


INSTANCE = Sort("rds", "DBInstance", "DBInstanceIdentifier", "DBInstanceStatus", "InvalidDBInstanceState")
SORTS = [
    INSTANCE,
    Sort("rds", "DBCluster", "DBClusterIdentifier", "Status", "InvalidDBClusterStateFault"),
    Sort("elasticache", "ReplicationGroup", "ReplicationGroupId", "Status", "InvalidReplicationGroupState"),
    Sort("elasticache", "CacheCluster", "CacheClusterId", "CacheClusterStatus", "InvalidCacheClusterState"),
]
#: For each verb: the state that it leaves an object in, and for how many seconds.
VERBS = {"Create": ("creating", 12), "Restore": ("creating", 12), "Modify": ("modifying", 3), "Delete": ("deleting", 8)}
#: What waits for an instance's maintenance window, by the parameter's name.
DEFERRED = ("DBInstanceClass", "AllocatedStorage", "EngineVersion", "MultiAZ", "StorageType", "Iops")
Name = tuple[str, str, str]


class Stores(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        #: By region, noun and name: the state that it shows, and until when.
        self.states: dict[Name, tuple[str, float]] = {}
        self.interfaces: dict[Name, Interfaces] = {}
        self.waiting: dict[Name, Data] = {}

    def state(self, name: Name) -> str:
        state, until = self.states.get(name, ("", 0))
        return state if time.monotonic() < until else ""

    def __call__(self, call: Call, forward: Forward) -> Data:
        for sort in (each for each in SORTS if each.service == call.service):
            pattern = rf"({'|'.join(VERBS)}){sort.noun}(ReadReplica|From\w+|ToPointInTime)?"
            if match := re.fullmatch(pattern, call.model.name):
                return self.write(sort, match[1], call, forward)
            if call.model.name == f"Describe{sort.noun}s":
                return self.read(sort, call, forward)
        return super().__call__(call, forward)

    def listed(self, sort: Sort, region: str) -> list[Data]:
        return list(self.cloud.ask(sort.service, region, f"Describe{sort.noun}s").get(f"{sort.noun}s", []))

    def read(self, sort: Sort, call: Call, forward: Forward) -> Data:
        result = forward(call)
        for each in result.get(f"{sort.noun}s", []):
            name = (call.region, sort.noun, each[sort.key])
            each[sort.status] = self.state(name) or each[sort.status]
            if sort is INSTANCE:
                each["PendingModifiedValues"] = self.waiting.get(name, {})
            if self.state(name) == "creating" and sort is INSTANCE:
                each.pop("Endpoint", None)
        return result

    def write(self, sort: Sort, verb: str, call: Call, forward: Forward) -> Data:
        own = call.params.get(sort.key) or call.params[f"Target{sort.key}"]
        name, (state, seconds) = (call.region, sort.noun, own), VERBS[verb]
        is_valid = re.fullmatch(r"[a-z](-?[a-z0-9])*", own) and len(own) <= (63 if sort.service == "rds" else 40)
        refuse_if(not is_valid, "InvalidParameterValue", f"{own} is not a valid identifier")
        password = call.params.get("MasterUserPassword", "long-enough")
        refuse_if(not re.fullmatch(r'[^/"@ ]{8,128}', password), "InvalidParameterValue", "not a valid password")
        refuse_if(state != "creating" and self.state(name), sort.busy, f"{own} is not in available state.")
        if verb == "Delete":
            return self.delete(sort, name, call, forward)
        result = self.defer(name, call) if (sort, verb) == (INSTANCE, "Modify") else forward(call)
        self.states[name] = (state, self.cloud.after(seconds))
        self.hold_interfaces(sort, name, call)
        return result

    def defer(self, name: Name, call: Call) -> Data:
        waiting = self.waiting.pop(name, {}) | {key: call.params[key] for key in DEFERRED if key in call.params}
        now = {key: value for key, value in call.params.items() if key not in DEFERRED}
        if call.params.get("ApplyImmediately"):
            now |= waiting
        else:
            self.waiting[name] = waiting
        try:
            return self.cloud.ask("rds", call.region, "ModifyDBInstance", **now)
        except ClientError as error:
            refuse_if(True, error.response["Error"]["Code"], error.response["Error"]["Message"])
            raise

    def delete(self, sort: Sort, name: Name, call: Call, forward: Forward) -> Data:
        found = next((each for each in self.listed(sort, call.region) if each[sort.key] == name[2]), None)
        if not found or found.get("DeletionProtection") or found.get("DBClusterMembers"):
            return forward(call)
        is_member = sort is INSTANCE and found.get("DBClusterIdentifier")
        is_settled = call.params.get("SkipFinalSnapshot") or "FinalDBSnapshotIdentifier" in call.params
        refuse_as(sort.service == "rds" and not is_member and not is_settled, "rds.no_final_snapshot")

        def finish() -> None:
            forward(call)
            del self.states[name]
            self.waiting.pop(name, None)
            if interfaces := self.interfaces.pop(name, None):
                self.cloud.later(3, interfaces.release)

        self.states[name] = ("deleting", float("inf"))
        self.cloud.later(VERBS["Delete"][1], finish)
        return {}

    def hold_interfaces(self, sort: Sort, name: Name, call: Call) -> None:
        prefix = "DB" if sort.service == "rds" else "Cache"
        groups = call.params.get("VpcSecurityGroupIds") or call.params.get("SecurityGroupIds")
        if not groups:
            return
        if subnet_group := call.params.get(f"{prefix}SubnetGroupName"):
            asked = {f"{prefix}SubnetGroupName": subnet_group}
            found = self.cloud.ask(sort.service, call.region, f"Describe{prefix}SubnetGroups", **asked)
            subnet = found[f"{prefix}SubnetGroups"][0]["Subnets"][0]["SubnetIdentifier"]
            description = "RDSNetworkInterface" if sort.service == "rds" else f"ElastiCache {name[2]}"
            self.interfaces.setdefault(name, Interfaces(self.cloud, call.region, description)).place([subnet], groups)
        elif interfaces := self.interfaces.get(name):
            interfaces.place(list(interfaces.by_subnet), groups)

    def refuse_if_used(self, call: Call, key: str, code: str) -> None:
        users = [each for sort in SORTS[:2] for each in self.listed(sort, call.region)]
        refuse_if(f"'{call.params[key]}'" in str(users), code, f"{call.params[key]} is still in use.")

    def rds_delete_db_subnet_group(self, call: Call, _: Forward) -> None:
        self.refuse_if_used(call, "DBSubnetGroupName", "InvalidDBSubnetGroupStateFault")

    def rds_delete_db_parameter_group(self, call: Call, _: Forward) -> None:
        self.refuse_if_used(call, "DBParameterGroupName", "InvalidDBParameterGroupState")

    def rds_delete_db_cluster_parameter_group(self, call: Call, _: Forward) -> None:
        self.refuse_if_used(call, "DBClusterParameterGroupName", "InvalidDBParameterGroupState")

    def rds_delete_option_group(self, call: Call, _: Forward) -> None:
        self.refuse_if_used(call, "OptionGroupName", "InvalidOptionGroupStateFault")

    def rds_create_db_subnet_group(self, call: Call, _: Forward) -> None:
        subnets = self.cloud.ask("ec2", call.region, "DescribeSubnets", SubnetIds=call.params["SubnetIds"])["Subnets"]
        is_narrow = len({subnet["AvailabilityZone"] for subnet in subnets}) < 2
        refuse_if(is_narrow, "DBSubnetGroupDoesNotCoverEnoughAZs", "Add subnets to cover at least 2 AZs.")

    def elasticache_list_tags_for_resource(self, call: Call, _: Forward) -> None:
        word, own = call.params["ResourceName"].split(":")[-2:]
        noun = {"replicationgroup": "ReplicationGroup", "cluster": "CacheCluster"}.get(word, "")
        code = "CacheClusterNotFound" if word == "cluster" else "InvalidReplicationGroupState"
        refuse_if(self.state((call.region, noun, own)), code, f"{own} is either not present or not available.")
