"""What ECS knows in one region, and how a request's names are looked up in it."""

from copy import deepcopy
from dataclasses import dataclass, field

from .ecs_place import Place
from .ecs_scheduler import Scheduler
from .ecs_task import FARGATE, Task
from .service import Data, refuse_if

INVALID, CLIENT = "InvalidParameterException", "ClientException"
NO_PROVIDER = "The specified capacity provider does not exist. "
NO_PROVIDER += "Specify a valid name or ARN and try again."


def name_in(name_or_arn: str) -> str:
    return name_or_arn.rsplit("/", 1)[-1]


def as_asked(shown: Data, request: Data) -> Data:
    """A description has tags only if they were asked for."""
    shown = deepcopy(shown)
    if "TAGS" not in request.get("include", []):
        del shown["tags"]
    return shown


@dataclass
class Cluster:
    shown: Data
    #: By name. A deleted one stays, as inactive, until its name is used again.
    services: dict[str, Scheduler] = field(default_factory=dict)
    standalone: list[Task] = field(default_factory=list)

    def tasks(self) -> list[Task]:
        return self.standalone + [task for each in self.services.values() for task in each.tasks]

    def services_in(self, *states: str) -> list[Data]:
        return [each.shown for each in self.services.values() if each.shown["status"] in states]


class Records(Place):
    def __init__(self, account: str, region: str) -> None:
        super().__init__(account, region)
        self.clusters: dict[str, Cluster] = {}
        #: By `family:revision`, oldest first.
        self.definitions: dict[str, Data] = {}
        self.providers = {name: self.new_provider(name) for name in FARGATE}

    def new_provider(self, name: str) -> Data:
        arn = self.arn("ecs", f"capacity-provider/{name}")
        return {"capacityProviderArn": arn, "name": name, "status": "ACTIVE", "tags": []}

    def missing(self, resource: str) -> Data:
        return {"arn": self.arn("ecs", resource), "reason": "MISSING"}

    def cluster(self, request: Data) -> Cluster:
        name = name_in(request.get("cluster", "default"))
        refuse_if(name not in self.clusters, "ClusterNotFoundException", "Cluster not found.")
        return self.clusters[name]

    def active_cluster(self, request: Data) -> Cluster:
        found = self.cluster(request)
        is_gone = found.shown["status"] != "ACTIVE"
        refuse_if(is_gone, "ClusterNotFoundException", "The referenced cluster was inactive.")
        return found

    def service(self, request: Data) -> Scheduler:
        services, name = self.cluster(request).services, name_in(request["service"])
        refuse_if(name not in services, "ServiceNotFoundException", "Service not found.")
        return services[name]

    def provider(self, named: str) -> Data:
        refuse_if(name_in(named) not in self.providers, CLIENT, NO_PROVIDER)
        return self.providers[name_in(named)]

    def definition(self, named: str) -> Data:
        """A family alone means its latest active revision."""
        name = name_in(named)
        active = [each for each in self.definitions.values() if each["status"] == "ACTIVE"]
        latest = next((each for each in reversed(active) if each["family"] == name), {})
        found = self.definitions.get(name, latest)
        refuse_if(not found, CLIENT, "Unable to describe task definition.")
        return found

    def runnable(self, named: str) -> Data:
        found = self.definition(named)
        refuse_if(found["status"] != "ACTIVE", CLIENT, "TaskDefinition is inactive")
        return found
