"""ECS. moto's own starts no task for a service, has no rollouts, and drops many settings."""

from moto.ecs.responses import EC2ContainerServiceResponse

from .ecs_clusters import Clusters
from .ecs_definitions import Definitions
from .ecs_providers import Providers
from .ecs_records import INVALID
from .ecs_services import Services
from .ecs_tasks import Tasks
from .service import Data, refuse_if


class Ecs(Clusters, Providers, Definitions, Services, Tasks):
    """Joins the calls for each sort of object, and adds those for tags, which span them."""

    def tagged(self, request: Data) -> Data:
        sort, *path = request["resourceArn"].split(":", 5)[-1].split("/")
        match sort, path:
            case "cluster", [name]:
                return self.active_cluster({"cluster": name}).shown
            case "service", [cluster, name]:
                return self.service({"cluster": cluster, "service": name}).shown
            case "task-definition", [name]:
                return self.definition(name)
            case "capacity-provider", [name]:
                return self.provider(name)
        tasks = [task.shown for cluster in self.clusters.values() for task in cluster.tasks()]
        found = [each for each in tasks if each["taskArn"] == request["resourceArn"]]
        refuse_if(not found, INVALID, "")
        return found[0]

    def list_tags_for_resource(self, given: Data) -> Data:
        return {"tags": self.tagged(given)["tags"]}

    def tag_resource(self, given: Data) -> None:
        shown = self.tagged(given)
        shown["tags"] = list({tag["key"]: tag for tag in shown["tags"] + given["tags"]}.values())

    def untag_resource(self, given: Data) -> None:
        shown = self.tagged(given)
        shown["tags"] = [tag for tag in shown["tags"] if tag["key"] not in given["tagKeys"]]


def install() -> None:
    Ecs.answer_for(EC2ContainerServiceResponse)
