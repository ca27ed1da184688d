"""One task's life. The tag of an image chooses a bad end: `missing`, `crashing` or `unhealthy`."""

from collections.abc import Callable
from copy import deepcopy

from . import ecs_output
from .ecs_clock import STEERING
from .ecs_interface import Interface
from .ecs_place import Place
from .service import Data

NO_IMAGE = "CannotPullContainerError: pull image manifest has been retried 1 time(s): "
NO_LOG_GROUP = (
    "ResourceInitializationError: failed to validate logger args: create stream has been retried "
    "1 times: failed to create Cloudwatch log stream: ResourceNotFoundException: The specified "
    "log group does not exist. : exit status 1"
)
#: What a task shows of the request or the service that it came from.
INHERITED = ("group", "startedBy", "launchType", "enableExecuteCommand", "overrides", "tags")
FARGATE = ("FARGATE", "FARGATE_SPOT")


def is_on_fargate(settings: Data) -> bool:
    providers = [each["capacityProvider"] for each in settings.get("capacityProviderStrategy", [])]
    return any(name in FARGATE for name in [settings.get("launchType"), *providers])


class Task:
    def __init__(self, place: Place, cluster: Data, definition: Data, settings: Data) -> None:
        self.place, self.clock, self.id = place, place.clock, place.new_id()
        self.containers: list[Data] = definition["containerDefinitions"]
        self.balancers: list[Data] = settings.get("loadBalancers", [])
        self.interface: Interface | None = None
        #: It has passed its checks.
        self.is_ready = False
        #: Its service is told of each change, and of whether that was a failure.
        self.tell: Callable[[bool], None] = lambda _: None
        path = f"{cluster['clusterName']}/{self.id}"
        self.shown: Data = {
            "taskArn": place.arn("ecs", f"task/{path}"),
            "clusterArn": cluster["clusterArn"],
            "taskDefinitionArn": definition["taskDefinitionArn"],
            "group": f"family:{definition['family']}",
            "launchType": "FARGATE" if is_on_fargate(settings) else "EC2",
            "cpu": definition.get("cpu"),
            "memory": definition.get("memory"),
            "lastStatus": "PROVISIONING",
            "desiredStatus": "RUNNING",
            "healthStatus": "UNKNOWN",
            "availabilityZone": f"{place.region}a",
            "enableExecuteCommand": False,
            "createdAt": self.clock.stamp(),
            "containers": [self.new_container(path, each) for each in self.containers],
            "tags": [],
        } | {key: settings[key] for key in INHERITED if key in settings}
        for each in settings.get("capacityProviderStrategy", [])[:1]:
            self.shown["capacityProviderName"] = each["capacityProvider"]
        if is_on_fargate(settings):
            self.shown.update(platformVersion="1.4.0", platformFamily="Linux")
        self.clock.after(2, self.pull)

    def new_container(self, path: str, container: Data) -> Data:
        return {
            "containerArn": self.place.arn("ecs", f"container/{path}/{self.place.new_id()}"),
            "taskArn": self.place.arn("ecs", f"task/{path}"),
            "name": container["name"],
            "image": container["image"],
            "lastStatus": "PENDING",
            "healthStatus": "UNKNOWN",
        }

    def attach(self, settings: Data, neighbours: list["Task"]) -> None:
        """Takes the subnet that has the fewest of its neighbours."""
        network = settings.get("networkConfiguration", {}).get("awsvpcConfiguration", {})
        zones = list(self.place.ec2().subnets.values())
        known = [zone[own] for own in network.get("subnets", []) for zone in zones if own in zone]
        if not known:
            return
        taken = [each.interface.subnet for each in neighbours if each.interface]
        subnet = min(known, key=taken.count)
        self.interface = Interface(self.place, subnet, network.get("securityGroups", []))
        self.shown["availabilityZone"] = subnet.availability_zone
        link = {"attachmentId": self.interface.id, "privateIpv4Address": self.interface.address}
        for each in self.shown["containers"]:
            each["networkInterfaces"] = [link]

    def described(self) -> Data:
        attachments = [self.interface.described()] if self.interface else []
        return deepcopy(self.shown) | {"attachments": attachments}

    def is_staying(self) -> bool:
        return bool(self.shown["desiredStatus"] == "RUNNING")

    def has_stopped(self) -> bool:
        return bool(self.shown["lastStatus"] == "STOPPED")

    def tagged(self, tag: str) -> list[Data]:
        return [each for each in self.shown["containers"] if each["image"].endswith(f":{tag}")]

    def write(self, containers: list[Data], lines: list[str]) -> None:
        for each in self.containers:
            if each["name"] in [shown["name"] for shown in containers]:
                ecs_output.write(self.place, each, self.id, lines)

    def register(self, is_joining: bool) -> None:
        for balancer in self.balancers:
            group = self.place.target_group(balancer.get("targetGroupArn", ""))
            if group and self.interface and (self.interface.address in group.targets) != is_joining:
                target = {"Id": self.interface.address, "Port": balancer["containerPort"]}
                (group.register if is_joining else group.deregister)([target])

    def pull(self) -> None:
        if self.is_staying():
            self.shown["lastStatus"] = "PENDING"
            self.clock.after(3, self.start)

    def start_failure(self) -> str:
        if not all(ecs_output.open_log(self.place, each) for each in self.containers):
            return NO_LOG_GROUP
        for each in self.tagged("missing"):
            return f"{NO_IMAGE}failed to resolve ref {each['image']}: not found"
        return STEERING.start_failure

    def start(self) -> None:
        if not self.is_staying():
            return
        if STEERING.is_stuck:
            return self.clock.retry(2, self.start)
        if failure := self.start_failure():
            return self.fail("TaskFailedToStart", failure)
        self.shown.update(lastStatus="RUNNING", startedAt=self.clock.stamp())
        for each in self.shown["containers"]:
            number = self.place.chance.getrandbits(32)
            each.update(lastStatus="RUNNING", runtimeId=f"{self.id}-{number}")
            if self.shown["enableExecuteCommand"]:
                each["managedAgents"] = [{"name": "ExecuteCommandAgent", "lastStatus": "RUNNING"}]
        self.register(is_joining=True)
        self.clock.after(2, self.check)

    def show_health(self, status: str) -> None:
        """Only a container's own check gives it a health. A balancer's does not."""
        for own, shown in zip(self.containers, self.shown["containers"], strict=True):
            if "healthCheck" in own:
                shown["healthStatus"] = self.shown["healthStatus"] = status

    def check(self) -> None:
        if not self.is_staying():
            return
        crashing, unhealthy = self.tagged("crashing"), self.tagged("unhealthy")
        well = [each for each in self.shown["containers"] if each not in crashing + unhealthy]
        self.write(well, ecs_output.STARTING + ecs_output.SERVING)
        self.write(unhealthy, ecs_output.STARTING + ecs_output.UNWELL)
        self.write(crashing, ecs_output.STARTING + ecs_output.CRASHING)
        for each in crashing:
            each.update(lastStatus="STOPPED", exitCode=1)
        essential = [each["name"] for each in self.containers if each["essential"]]
        if any(each["name"] in essential for each in crashing):
            self.fail("EssentialContainerExited", "Essential container in task exited")
        elif unhealthy and self.balancers:
            group = f"(target-group {self.balancers[0].get('targetGroupArn')})"
            self.fail("ServiceSchedulerInitiated", f"Task failed ELB health checks in {group}")
        elif unhealthy:
            self.show_health("UNHEALTHY")
            self.fail("ServiceSchedulerInitiated", "Task failed container health checks")
        else:
            self.show_health("HEALTHY")
            self.is_ready = True
            self.tell(False)

    def fail(self, code: str, reason: str) -> None:
        self.stop(code, reason, seconds=0)
        self.tell(True)

    def stop(self, code: str, reason: str, seconds: float = 4) -> None:
        if not self.is_staying():
            return
        self.register(is_joining=False)
        self.shown.update(desiredStatus="STOPPED", stopCode=code, stoppedReason=reason)
        self.shown.update(lastStatus="DEACTIVATING", stoppingAt=self.clock.stamp())
        self.clock.after(seconds, self.end)

    def end(self) -> None:
        self.shown.update(lastStatus="STOPPED", stoppedAt=self.clock.stamp())
        for each in self.shown["containers"]:
            if each["lastStatus"] == "RUNNING":
                each["exitCode"] = 0
            each["lastStatus"] = "STOPPED"
            each.pop("managedAgents", None)
        if self.interface:
            self.interface.release()
        self.tell(False)
