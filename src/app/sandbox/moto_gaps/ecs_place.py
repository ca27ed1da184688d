"""A cluster's surroundings: its clock, its ids, and the other services that its tasks touch."""

import base64
import random
import re
from typing import Any

from moto.ec2.models import ec2_backends
from moto.elbv2.models import elbv2_backends
from moto.logs.models import logs_backends

from .ecs_clock import Clock
from .service import Service


class Place(Service):
    def __init__(self, account: str, region: str) -> None:
        super().__init__(account, region)
        self.clock = Clock()
        #: Its own, so that tasks which start by themselves shift none of moto's ids.
        self.chance = random.Random(f"{account} {region}")

    def catch_up(self) -> None:
        self.clock.catch_up()

    def new_id(self) -> str:
        return f"{self.chance.getrandbits(128):032x}"

    def ec2(self) -> Any:
        return ec2_backends[self.account][self.region]

    def logs(self) -> Any:
        return logs_backends[self.account][self.region]

    def target_group(self, arn: str) -> Any:
        return elbv2_backends[self.account][self.region].target_groups.get(arn)

    def hosts(self, cluster: str) -> list[str]:
        """An instance joins the cluster that its user data names to the agent."""
        joining = re.compile(rf"ECS_CLUSTER=['\"]?{re.escape(cluster)}(?![\w-])".encode())
        running = [each for each in self.ec2().all_instances() if each.state == "running"]
        scripts = {each.id: base64.b64decode(str(each.user_data or "")) for each in running}
        return [own for own, script in scripts.items() if joining.search(script)]
