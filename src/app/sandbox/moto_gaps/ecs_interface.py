"""A task's network interface, which holds its subnet and its groups until the task has stopped."""

from ipaddress import ip_network
from typing import Any
from uuid import UUID

from .ecs_place import Place
from .service import Data


class Interface:
    def __init__(self, place: Place, subnet: Any, groups: list[str]) -> None:
        self.place, self.subnet, self.id = place, subnet, str(UUID(place.new_id()))
        ec2, block = place.ec2(), ip_network(subnet.cidr_block)
        taken = {each.private_ip_address for each in list(ec2.enis.values())}
        # AWS keeps a subnet's first four addresses, and its last.
        numbers = range(4, block.num_addresses - 1)
        drawn = place.chance.sample(numbers, min(len(numbers), len(taken) + 1))
        free = [str(block[number]) for number in drawn if str(block[number]) not in taken]
        self.address = free[0] if free else str(block[4])
        self.made = ec2.create_network_interface(
            subnet,
            self.address,
            group_ids=[own for own in groups if ec2.get_security_group_from_id(own)],
            description=place.arn("ecs", f"attachment/{self.id}"),
        )
        self.made.status, self.made.requester_managed = "in-use", True
        self.status = "ATTACHED"

    def described(self) -> Data:
        details = {
            "subnetId": self.subnet.id,
            "networkInterfaceId": self.made.id,
            "macAddress": self.made.mac_address,
            "privateIPv4Address": self.address,
        }
        return {
            "id": self.id,
            "type": "ElasticNetworkInterface",
            "status": self.status,
            "details": [{"name": name, "value": value} for name, value in details.items()],
        }

    def release(self) -> None:
        self.place.ec2().enis.pop(self.made.id, None)
        self.status = "DELETED"
