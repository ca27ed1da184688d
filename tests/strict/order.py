"""Refuses deletes that come in the wrong order."""

from .layer import Layer, refuse_if
from .wire import Call, Data, Forward


class Order(Layer):
    def block(self, blockers: object, thing: str) -> None:
        refuse_if(blockers, "DependencyViolation", f"resource {thing} has a dependent object")

    def gateways(self, call: Call, **filters: str) -> list[Data]:
        return [each for each in self.cloud.ec2(call, "DescribeNatGateways", **filters) if each["State"] != "deleted"]

    def ec2_delete_subnet(self, call: Call, _: Forward) -> None:
        subnet = call.params["SubnetId"]
        self.block(self.cloud.ec2(call, "DescribeNetworkInterfaces", subnet_id=subnet), subnet)

    def ec2_delete_security_group(self, call: Call, _: Forward) -> None:
        group = call.params["GroupId"]
        self.block(self.cloud.ec2(call, "DescribeNetworkInterfaces", group_id=group), group)
        for other in self.cloud.ec2(call, "DescribeSecurityGroups"):
            rules = other["IpPermissions"] + other["IpPermissionsEgress"]
            named = [pair["GroupId"] for rule in rules for pair in rule["UserIdGroupPairs"]]
            self.block(other["GroupId"] != group and group in named, group)

    def ec2_delete_vpc(self, call: Call, _: Forward) -> None:
        vpc = call.params["VpcId"]
        groups = self.cloud.ec2(call, "DescribeSecurityGroups", vpc_id=vpc)
        self.block([group for group in groups if group["GroupName"] != "default"], vpc)
        self.block(self.cloud.ec2(call, "DescribeInternetGateways", attachment__vpc_id=vpc), vpc)

    def ec2_detach_internet_gateway(self, call: Call, _: Forward) -> None:
        vpc = call.params["VpcId"]
        instances = self.cloud.ec2(call, "DescribeInstances", vpc_id=vpc)
        public = [each for each in instances if each.get("PublicIpAddress") and each["State"]["Name"] != "terminated"]
        refuse_if(
            public or self.gateways(call, vpc_id=vpc),
            "DependencyViolation",
            f"Network {vpc} has some mapped public address(es)",
        )

    def iam_remove_role_from_instance_profile(self, call: Call, _: Forward) -> None:
        profiles = self.cloud.ask("iam", call.region, "ListInstanceProfiles").get("InstanceProfiles", [])
        held = [each["Roles"] for each in profiles if each["InstanceProfileName"] == call.params["InstanceProfileName"]]
        refuse_if(not any(held), "NoSuchEntity", "The role is not in the instance profile", 404)

    def ec2_release_address(self, call: Call, _: Forward) -> None:
        allocation = call.params["AllocationId"]
        held = [address.get("AllocationId") for each in self.gateways(call) for address in each["NatGatewayAddresses"]]
        refuse_if(allocation in held, "InvalidIPAddress.InUse", f"Address {allocation} is in use")
