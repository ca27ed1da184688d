"""The network interfaces that a service holds for one of its objects: one in each subnet."""

from .cloud import Cloud


class Interfaces:
    def __init__(self, cloud: Cloud, region: str, description: str) -> None:
        self.cloud, self.region, self.description = cloud, region, description
        self.by_subnet: dict[str, str] = {}

    def place(self, subnets: list[str], groups: list[str]) -> None:
        for subnet in self.by_subnet.keys() - set(subnets):
            self.cloud.ask("ec2", self.region, "DeleteNetworkInterface", NetworkInterfaceId=self.by_subnet.pop(subnet))
        for subnet in subnets:
            if subnet in self.by_subnet:
                changes = {"NetworkInterfaceId": self.by_subnet[subnet], "Groups": groups}
                self.cloud.ask("ec2", self.region, "ModifyNetworkInterfaceAttribute", **changes)
            else:
                settings = {"SubnetId": subnet, "Groups": groups, "Description": self.description}
                made = self.cloud.ask("ec2", self.region, "CreateNetworkInterface", **settings)
                self.by_subnet[subnet] = made["NetworkInterface"]["NetworkInterfaceId"]

    def release(self) -> None:
        self.place([], [])
