"""One service: its deployments, the tasks that it starts and stops, and its circuit breaker."""

from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from uuid import UUID

from .ecs_place import Place
from .ecs_task import Task
from .service import Data

#: What a deployment fixes for its tasks, and a rollback restores.
DEPLOYED = (
    "taskDefinition",
    "networkConfiguration",
    "loadBalancers",
    "serviceRegistries",
    "platformVersion",
    "launchType",
    "capacityProviderStrategy",
)
BREAKER = "ECS deployment circuit breaker"
EVENTS_KEPT = STOPPED_KEPT = 100


@dataclass(eq=False)
class Deployment:
    shown: Data
    definition: Data
    tasks: list[Task] = field(default_factory=list)
    #: Its tasks keep failing, so it waits before it starts another.
    is_resting: bool = False

    def staying(self) -> list[Task]:
        return [task for task in self.tasks if task.is_staying()]

    def is_in(self, state: str) -> bool:
        return bool(self.shown["rolloutState"] == state)


def counts(tasks: list[Task]) -> Data:
    states = [task.shown["lastStatus"] for task in tasks]
    pending = states.count("PROVISIONING") + states.count("PENDING")
    return {"runningCount": states.count("RUNNING"), "pendingCount": pending}


class Scheduler:
    def __init__(self, place: Place, cluster: Data, shown: Data) -> None:
        self.place, self.clock, self.cluster, self.shown = place, place.clock, cluster, shown
        #: Both are newest first, and the first deployment is the primary.
        self.deployments: list[Deployment] = []
        self.events: list[Data] = []
        self.tasks: list[Task] = []
        self.last_completed: Deployment | None = None
        self.is_steady = False

    def described(self) -> Data:
        deployments = []
        for each in self.deployments:
            is_primary = each is self.deployments[0]
            status = "PRIMARY" if is_primary else "ACTIVE"
            wanted = self.shown["desiredCount"] if is_primary else len(each.staying())
            own = {"status": status, "desiredCount": wanted}
            deployments.append(each.shown | counts(each.tasks) | own)
        lists = {"deployments": deployments, "events": self.events}
        return deepcopy(self.shown | counts(self.tasks) | lists)

    def note(self, text: str) -> None:
        message = f"(service {self.shown['serviceName']}) {text}"
        event = {"id": str(UUID(self.place.new_id())), "createdAt": self.clock.stamp()}
        self.events = [event | {"message": message}, *self.events][:EVENTS_KEPT]

    def mark(self, deployment: Deployment, state: str, reason: str) -> None:
        now = self.clock.stamp()
        deployment.shown.update(rolloutState=state, rolloutStateReason=reason, updatedAt=now)

    def deploy(self, definition: Data) -> None:
        own = f"ecs-svc/{self.place.chance.randrange(10**18, 10**19)}"
        shown = {"id": own, "failedTasks": 0, "createdAt": self.clock.stamp()}
        fixed = {key: self.shown[key] for key in DEPLOYED if key in self.shown}
        self.deployments.insert(0, Deployment(shown | fixed, definition))
        self.mark(self.deployments[0], "IN_PROGRESS", f"ECS deployment {own} in progress.")
        self.wake()

    def wake(self) -> None:
        """The reply to a change shows the service as it is before anything has been done."""
        self.clock.after(0, self.reconcile)

    def resize(self, count: int) -> None:
        self.shown["desiredCount"] = count
        self.wake()

    def launch(self, deployment: Deployment, count: int) -> None:
        sources = {"SERVICE": self.shown, "TASK_DEFINITION": deployment.definition}
        settings = deployment.shown | {
            "group": f"service:{self.shown['serviceName']}",
            "startedBy": deployment.shown["id"],
            "enableExecuteCommand": self.shown["enableExecuteCommand"],
            "tags": list(sources.get(self.shown["propagateTags"], {}).get("tags", [])),
        }
        for _ in range(count):
            task = Task(self.place, self.cluster, deployment.definition, settings)
            task.attach(settings, deployment.staying())
            task.tell = partial(self.hear, deployment)
            deployment.tasks.append(task)
            self.tasks.append(task)
        started = " ".join(f"(task {task.id})" for task in self.tasks[-count:])
        self.note(f"has started {count} tasks: {started}.")
        for task in [each for each in self.tasks if each.has_stopped()][:-STOPPED_KEPT]:
            self.tasks.remove(task)

    def retire(self, tasks: list[Task]) -> None:
        running = [f"(task {task.id})" for task in tasks if task.shown["lastStatus"] == "RUNNING"]
        for task in tasks:
            reason = f"Scaling activity initiated by (deployment {task.shown['startedBy']})"
            task.stop("ServiceSchedulerInitiated", reason)
        if running:
            self.note(f"has stopped {len(running)} running tasks: {' '.join(running)}.")
        if pending := len(tasks) - len(running):
            self.note(f"stopped {pending} pending tasks.")

    def hear(self, deployment: Deployment, has_failed: bool) -> None:
        if has_failed:
            deployment.shown["failedTasks"] += 1
            if deployment.shown["failedTasks"] >= max(3, -(-self.shown["desiredCount"] // 2)):
                self.give_up(deployment)
        self.wake()

    def give_up(self, failing: Deployment) -> None:
        breaker = self.shown["deploymentConfiguration"]["deploymentCircuitBreaker"]
        if not (breaker["enable"] and failing.is_in("IN_PROGRESS")):
            return self.rest(failing)
        self.mark(failing, "FAILED", f"{BREAKER}: tasks failed to start.")
        self.note(f"(deployment {failing.shown['id']}) deployment failed: tasks failed to start.")
        self.retire([task for task in failing.staying() if not task.is_ready])
        earlier = self.last_completed
        if breaker["rollback"] and earlier and earlier is not failing:
            self.roll_back(earlier)

    def rest(self, deployment: Deployment) -> None:
        def resume() -> None:
            deployment.is_resting = False
            self.reconcile()

        if not deployment.is_resting:
            deployment.is_resting = True
            self.clock.retry(15, resume)

    def roll_back(self, earlier: Deployment) -> None:
        own = earlier.shown["id"]
        self.deployments = [earlier, *(each for each in self.deployments if each is not earlier)]
        self.mark(earlier, "IN_PROGRESS", f"{BREAKER}: rolling back to deploymentId {own}.")
        self.note(f"rolling back to deployment {own}.")
        earlier.shown["failedTasks"] = 0
        for key in DEPLOYED:
            self.shown.pop(key, None)
        self.shown.update({key: earlier.shown[key] for key in DEPLOYED if key in earlier.shown})

    def reconcile(self) -> None:
        if self.shown["status"] != "ACTIVE":
            return self.drain()
        primary, wanted = self.deployments[0], self.shown["desiredCount"]
        self.retire(primary.staying()[wanted:])
        old = [task for each in self.deployments[1:] for task in each.staying()]
        self.retire([task for task in old if not task.is_ready])
        limits = self.shown["deploymentConfiguration"]
        most = wanted * limits["maximumPercent"] // 100
        # Old tasks make way early only where there is no room for a new one beside them.
        least = wanted if most > wanted else -(-wanted * limits["minimumHealthyPercent"] // 100)
        spared = max(0, least - sum(task.is_ready for task in primary.staying()))
        old = [task for task in old if task.is_ready]
        self.retire(old[spared:])
        lacking = min(wanted, most - len(old[:spared])) - len(primary.staying())
        if lacking > 0 and not primary.is_in("FAILED") and not primary.is_resting:
            self.launch(primary, lacking)
        self.is_steady &= self.has_arrived() and primary.is_in("COMPLETED")
        if self.has_arrived() and not self.is_steady:
            has_failure = any(each.is_in("FAILED") for each in self.deployments)
            self.clock.after(12 if has_failure else 3, partial(self.settle, primary))

    def has_arrived(self) -> bool:
        live = [task for task in self.tasks if not task.has_stopped()]
        ready = [task for task in self.deployments[0].staying() if task.is_ready]
        return len(live) == len(ready) == int(self.shown["desiredCount"])

    def settle(self, primary: Deployment) -> None:
        is_current = self.shown["status"] == "ACTIVE" and primary is self.deployments[0]
        if not is_current or self.is_steady or primary.is_in("FAILED") or not self.has_arrived():
            return
        if primary.is_in("IN_PROGRESS"):
            own = primary.shown["id"]
            self.mark(primary, "COMPLETED", f"ECS deployment {own} completed.")
            self.note(f"(deployment {own}) deployment completed.")
        self.deployments, self.last_completed, self.is_steady = [primary], primary, True
        self.note("has reached a steady state.")

    def drain(self) -> None:
        def finish() -> None:
            self.shown["status"], self.deployments = "INACTIVE", []

        self.retire([task for task in self.tasks if task.is_staying()])
        if all(task.has_stopped() for task in self.tasks):
            self.clock.after(3, finish)
