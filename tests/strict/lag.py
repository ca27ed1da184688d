"""New ids, roles and tags that are not visible yet."""

import random
import time

from .cloud import Cloud
from .errors import refuse_as
from .layer import Layer
from .wire import AwsError, Call, Data, Forward

#: For each create: the listing, the id's field, and the code for an id that is not known.
EC2_OBJECTS = {
    "CreateVpc": ("Vpcs", "VpcId", "InvalidVpcID.NotFound"),
    "CreateSubnet": ("Subnets", "SubnetId", "InvalidSubnetID.NotFound"),
    "CreateInternetGateway": ("InternetGateways", "InternetGatewayId", "InvalidInternetGatewayID.NotFound"),
    "CreateRouteTable": ("RouteTables", "RouteTableId", "InvalidRouteTableID.NotFound"),
    "AllocateAddress": ("Addresses", "AllocationId", "InvalidAllocationID.NotFound"),
    "CreateNatGateway": ("NatGateways", "NatGatewayId", "NatGatewayNotFound"),
    "CreateSecurityGroup": ("SecurityGroups", "GroupId", "InvalidGroup.NotFound"),
    "ImportKeyPair": ("KeyPairs", "KeyPairId", "InvalidKeyPair.NotFound"),
    "CreateSnapshot": ("Snapshots", "SnapshotId", "InvalidSnapshot.NotFound"),
    "CreateDhcpOptions": ("DhcpOptions", "DhcpOptionsId", "InvalidDhcpOptionID.NotFound"),
    "RunInstances": ("Reservations", "ReservationId", "InvalidInstanceID.NotFound"),
}
#: For each create: the parameter that names what it makes, and the read that shows its tags.
NAMED_OBJECTS = {
    "logs:CreateLogGroup": ("logGroupName", "logs:ListTagsForResource"),
    "sqs:CreateQueue": ("QueueName", "sqs:ListQueueTags"),
    "sns:CreateTopic": ("Name", "sns:ListTagsForResource"),
    "dynamodb:CreateTable": ("TableName", "dynamodb:ListTagsOfResource"),
}
#: What a service says when given a role that it has not heard of yet.
UNKNOWN_ROLE = {
    "ec2:RunInstances": "ec2.unknown_profile",
    "ec2:CreateFlowLogs": "ec2.unknown_role",
    "iam:CreateRole": "iam.unknown_principal",
    "es:CreateDomain": "opensearch.unknown_principal",
    "lambda:CreateFunction": "lambda.unknown_role",
}


class Lag(Layer):
    def __init__(self, cloud: Cloud, chance: random.Random) -> None:
        super().__init__(cloud)
        self.chance = chance
        #: By id: until when listings lack it, until when writes refuse it, and with what code.
        self.ids: dict[str, tuple[float, float, str]] = {}
        self.tags: dict[tuple[str, str], float] = {}
        self.roles: dict[str, float] = {}

    def __call__(self, call: Call, forward: Forward) -> Data:
        now, said = time.monotonic(), str(call.params)
        for name, (_, usable, code) in self.ids.items():
            if (
                call.service == "ec2"
                and call.is_write
                and now < usable
                and name in said
                and "Delete" not in call.action
            ):
                raise AwsError(code, f"The ID '{name}' does not exist")
        if call.action in UNKNOWN_ROLE:
            used = str({name: value for name, value in call.params.items() if "Tag" not in name and name != "RoleName"})
            refuse_as(
                any(now < until and name in used for name, until in self.roles.items()), UNKNOWN_ROLE[call.action]
            )
        result = forward(call)
        self.note(call, result)
        if call.service == "ec2" and not call.is_write:
            for listing, field, _ in EC2_OBJECTS.values():
                if listing in result:
                    result[listing] = [
                        item for item in result[listing] if now >= self.ids.get(item.get(field), (0,))[0]
                    ]
        if any(now < until and read == call.action and name + "'" in said for (read, name), until in self.tags.items()):
            return {}
        return result

    def note(self, call: Call, result: Data) -> None:
        soon = self.cloud.after(self.chance.uniform(0, 4))
        if call.service == "ec2" and call.model.name in EC2_OBJECTS:
            _, field, code = EC2_OBJECTS[call.model.name]
            holder = next(each for each in [result, *result.values()] if isinstance(each, dict) and field in each)
            self.ids[holder[field]] = (soon, self.cloud.after(self.chance.uniform(0, 6)), code)
        elif call.action in NAMED_OBJECTS:
            parameter, read = NAMED_OBJECTS[call.action]
            self.tags[read, call.params[parameter]] = soon
        elif call.action in ("iam:CreateRole", "iam:AddRoleToInstanceProfile"):
            self.roles[call.params.get("InstanceProfileName") or call.params["RoleName"]] = self.cloud.after(12)
