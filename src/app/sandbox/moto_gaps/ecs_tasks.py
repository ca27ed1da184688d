"""ECS's calls for tasks."""

from .ecs_records import INVALID, Records, as_asked, name_in
from .ecs_task import Task
from .service import Data, refuse_if


class Tasks(Records):
    def run_task(self, given: Data) -> Data:
        """It runs until it is stopped, unless its image says otherwise."""
        cluster, definition = self.active_cluster(given), self.runnable(given["taskDefinition"])
        usual = {"capacityProviderStrategy": cluster.shown["defaultCapacityProviderStrategy"]}
        settings = given if "launchType" in given else usual | given
        made: list[Task] = []
        for _ in range(given.get("count", 1)):
            task = Task(self, cluster.shown, definition, settings)
            task.attach(settings, made)
            made.append(task)
        cluster.standalone += made
        return {"tasks": [task.described() for task in made], "failures": []}

    def stop_task(self, given: Data) -> Data:
        found = [task for task in self.cluster(given).tasks() if task.id == name_in(given["task"])]
        refuse_if(not found, INVALID, "The referenced task was not found.")
        found[0].stop("UserInitiated", given.get("reason", "Task stopped by user"))
        return {"task": found[0].described()}

    def list_tasks(self, given: Data) -> Data:
        wanted = {"desiredStatus": "RUNNING"}
        for key in given.keys() & {"desiredStatus", "startedBy", "launchType"}:
            wanted[key] = given[key]
        if "serviceName" in given:
            service = self.service(given | {"service": given["serviceName"]})
            wanted["group"] = f"service:{service.shown['serviceName']}"
        found = [task.shown for task in self.cluster(given).tasks()]
        found = [each for each in found if all(each.get(key) == wanted[key] for key in wanted)]
        if family := given.get("family"):
            found = [each for each in found if f"/{family}:" in each["taskDefinitionArn"]]
        return {"taskArns": [each["taskArn"] for each in found]}

    def describe_tasks(self, given: Data) -> Data:
        cluster, ids = self.cluster(given), [name_in(each) for each in given["tasks"]]
        refuse_if(not ids, INVALID, "Tasks cannot be empty.")
        known = {task.id: task for task in cluster.tasks()}
        path = f"task/{cluster.shown['clusterName']}"
        return {
            "tasks": [as_asked(known[own].described(), given) for own in ids if own in known],
            "failures": [self.missing(f"{path}/{own}") for own in ids if own not in known],
        }
