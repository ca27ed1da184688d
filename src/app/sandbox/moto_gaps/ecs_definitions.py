"""ECS's calls for task definitions."""

import re
import zlib
from collections import Counter
from copy import deepcopy

from .ecs_records import Records, name_in
from .service import Data

EMPTY_LISTS = ("portMappings", "environment", "mountPoints", "volumesFrom", "systemControls")
USUAL_CHECK = {"interval": 30, "timeout": 5, "retries": 3}
STILL_ACTIVE = "The specified task definition is still in ACTIVE status. "
STILL_ACTIVE += "Please deregister the target and try again."


def in_units(size: str) -> str:
    """`1 vCPU` and `1 GB` are both read back as 1024."""
    whole = re.fullmatch(r"([\d.]+) ?(vcpu|gb)", size.lower())
    return str(int(float(whole[1]) * 1024)) if whole else size


def whole_container(sent: Data, mode: str) -> Data:
    own: Data = {"cpu": 0, "essential": True} | {key: [] for key in EMPTY_LISTS} | sent
    for port in own["portMappings"]:
        port.setdefault("protocol", "tcp")
        port.setdefault("hostPort", port.get("containerPort") if mode in ("awsvpc", "host") else 0)
    if "healthCheck" in own:
        own["healthCheck"] = USUAL_CHECK | own["healthCheck"]
    # ECS does not keep the order of the variables.
    own["environment"].sort(key=lambda each: zlib.crc32(each["name"].encode()))
    return own


def whole_volume(sent: Data) -> Data:
    if files := sent.get("efsVolumeConfiguration"):
        files.setdefault("rootDirectory", "/")
    return sent | {"host": {}} if sent.keys() == {"name"} else sent


def reply(definition: Data, has_tags: bool) -> Data:
    shown = deepcopy(definition)
    return {"taskDefinition": shown, "tags": shown["tags"] if has_tags else []}


class Definitions(Records):
    def __init__(self, account: str, region: str) -> None:
        super().__init__(account, region)
        #: A number is never used twice, even after its revision has been deleted.
        self.revisions: Counter[str] = Counter()

    def register_task_definition(self, given: Data) -> Data:
        family, mode = given["family"], given.get("networkMode", "bridge")
        self.revisions[family] += 1
        name = f"{family}:{self.revisions[family]}"
        sizes = {key: in_units(given[key]) for key in ("cpu", "memory") if key in given}
        suits_fargate = mode == "awsvpc" and len(sizes) == 2
        containers = [whole_container(each, mode) for each in given["containerDefinitions"]]
        made = {
            "taskDefinitionArn": self.arn("ecs", f"task-definition/{name}"),
            "revision": self.revisions[family],
            "status": "ACTIVE",
            "containerDefinitions": containers,
            "volumes": [whole_volume(each) for each in given.get("volumes", [])],
            "compatibilities": ["EC2", "FARGATE"] if suits_fargate else ["EC2"],
            "registeredAt": self.clock.stamp(),
        }
        self.definitions[name] = {"placementConstraints": [], "tags": []} | given | sizes | made
        return reply(self.definitions[name], has_tags=True)

    def describe_task_definition(self, given: Data) -> Data:
        return reply(self.definition(given["taskDefinition"]), "TAGS" in given.get("include", []))

    def list_task_definitions(self, given: Data) -> Data:
        """For all its name, `familyPrefix` is a whole family here."""
        status, family = given.get("status", "ACTIVE"), given.get("familyPrefix")
        found = [each for each in self.definitions.values() if each["status"] == status]
        found.sort(key=lambda each: (each["family"], each["revision"]))
        arns = [each["taskDefinitionArn"] for each in found if family in (None, each["family"])]
        return {"taskDefinitionArns": arns[::-1] if given.get("sort") == "DESC" else arns}

    def list_task_definition_families(self, given: Data) -> Data:
        known = self.definitions.values()
        every = {each["family"] for each in known}
        active = {each["family"] for each in known if each["status"] == "ACTIVE"}
        names = {"ACTIVE": active, "INACTIVE": every - active}.get(given.get("status", ""), every)
        prefix = given.get("familyPrefix", "")
        return {"families": sorted(name for name in names if name.startswith(prefix))}

    def deregister_task_definition(self, given: Data) -> Data:
        found = self.definition(given["taskDefinition"])
        if found["status"] == "ACTIVE":
            found.update(status="INACTIVE", deregisteredAt=self.clock.stamp())
        return reply(found, has_tags=False)

    def delete_task_definitions(self, given: Data) -> Data:
        deleted, failures = [], []
        for named in given["taskDefinitions"]:
            found = self.definitions.get(name_in(named))
            if not found:
                reason = "The specified task definition does not exist."
                failures.append({"arn": named, "reason": reason})
            elif found["status"] == "ACTIVE":
                failures.append({"arn": named, "reason": STILL_ACTIVE})
            else:
                found["status"] = "DELETE_IN_PROGRESS"
                deleted.append(deepcopy(found))
        self.clock.after(10, self.forget_unused)
        return {"taskDefinitions": deleted, "failures": failures}

    def forget_unused(self) -> None:
        used: set[str] = set()
        for cluster in self.clusters.values():
            used |= {each["taskDefinition"] for each in cluster.services_in("ACTIVE", "DRAINING")}
            live = [task.shown for task in cluster.tasks() if not task.has_stopped()]
            used |= {each["taskDefinitionArn"] for each in live}
        for name, each in list(self.definitions.items()):
            if each["status"] == "DELETE_IN_PROGRESS" and each["taskDefinitionArn"] not in used:
                del self.definitions[name]
