"""Refuses the bad input that moto lets through."""

import base64
import json
import re
from typing import Any

from .layer import Layer, refuse_if
from .wire import Call, Data, Forward

RETENTIONS = {1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653}
QUEUE_RANGES = {
    "VisibilityTimeout": (0, 43200),
    "DelaySeconds": (0, 900),
    "MessageRetentionPeriod": (60, 1209600),
    "MaximumMessageSize": (1024, 1048576),
}
INVALID = "InvalidParameterValue"


def tags_in(value: Any, is_tags: bool = False) -> list[tuple[str, str]]:
    if isinstance(value, list):
        return [tag for item in value for tag in tags_in(item, is_tags)]
    if not isinstance(value, dict):
        return []
    if is_tags and isinstance(value.get("Items"), list):
        return tags_in(value["Items"], is_tags)
    if is_tags and "key" in value and value.keys() <= {"key", "value"}:
        return [(value["key"], value.get("value", ""))]
    if is_tags:
        return [(value["Key"], value.get("Value", ""))] if "Key" in value else list(value.items())
    return [
        tag for name, inner in value.items() for tag in tags_in(inner, name.lower() in ("tags", "taglist", "tagset"))
    ]


def statements(text: str) -> list[Data]:
    try:
        found = json.loads(text)["Statement"]
    except (ValueError, KeyError, TypeError):
        return []
    return found if isinstance(found, list) else [found]


class Inputs(Layer):
    def __call__(self, call: Call, forward: Forward) -> Data:
        for key, value in tags_in(call.params):
            refuse_if(key.lower().startswith("aws:") or len(key) > 128 or len(value) > 256, INVALID, f"bad tag {key}")
            refuse_if(
                call.service != "ec2" and re.search(r"[^\w\s.:/=+\-@]", key + value),
                "ValidationError",
                f"bad tag {key}",
            )
        refuse_if(len(call.params.get("ClientToken", "")) > 64, INVALID, "the client token is too long")
        return super().__call__(call, forward)

    def ec2_create_route(self, call: Call, _: Forward) -> None:
        if nat := call.params.get("NatGatewayId"):
            refuse_if(
                not self.cloud.ec2(call, "DescribeNatGateways", nat_gateway_id=nat), "InvalidNatGatewayID.NotFound", nat
            )
        if (gateway := call.params.get("GatewayId", "")).startswith("igw-"):
            found = self.cloud.ec2(call, "DescribeInternetGateways", internet_gateway_id=gateway)
            refuse_if(
                found and not found[0]["Attachments"],
                INVALID,
                "route table and network gateway belong to different networks",
            )

    ec2_replace_route = ec2_create_route

    def ec2_associate_route_table(self, call: Call, _: Forward) -> None:
        tables = self.cloud.ec2(call, "DescribeRouteTables", association__subnet_id=call.params["SubnetId"])
        refuse_if(tables, "Resource.AlreadyAssociated", "the subnet has a route table")

    def ec2_create_vpc_peering_connection(self, call: Call, _: Forward) -> None:
        if call.params.get("PeerRegion", call.region) == call.region:
            ends = [self.cloud.ec2(call, "DescribeVpcs", vpc_id=call.params[end]) for end in ("VpcId", "PeerVpcId")]
            refuse_if(all(ends) and ends[0][0]["CidrBlock"] == ends[1][0]["CidrBlock"], INVALID, "the blocks overlap")

    def ec2_authorize_security_group_ingress(self, call: Call, _: Forward) -> None:
        for rule in call.params["IpPermissions"]:
            refuse_if(
                rule.get("ToPort", 0) > 65535 or rule.get("FromPort", 0) > rule.get("ToPort", 0), INVALID, "bad ports"
            )

    ec2_authorize_security_group_egress = ec2_authorize_security_group_ingress

    def ec2_run_instances(self, call: Call, _: Forward) -> None:
        refuse_if(
            len(base64.b64decode(call.params.get("UserData", ""))) > 16384,
            INVALID,
            "User data is limited to 16384 bytes",
        )
        interfaces = call.params.get("NetworkInterfaces", [])
        for interface in interfaces:
            refuse_if(
                len(interfaces) > 1 and interface.get("AssociatePublicIpAddress"),
                "InvalidParameterCombination",
                "several interfaces",
            )
            subnets = self.cloud.ec2(call, "DescribeSubnets", subnet_id=interface["SubnetId"])
            groups = [
                each
                for group in interface.get("Groups", [])
                for each in self.cloud.ec2(call, "DescribeSecurityGroups", group_id=group)
            ]
            refuse_if(
                len({each["VpcId"] for each in subnets + groups}) > 1,
                "InvalidParameter",
                "group and subnet belong to different networks",
            )

    def ec2_modify_instance_attribute(self, call: Call, _: Forward) -> None:
        if "InstanceType" in call.params:
            [instance] = self.cloud.ec2(call, "DescribeInstances", instance_id=call.params["InstanceId"])
            refuse_if(
                instance["State"]["Name"] != "stopped",
                "IncorrectInstanceState",
                "The instance is not in the 'stopped' state",
            )

    def ec2_attach_volume(self, call: Call, _: Forward) -> None:
        [volume] = self.cloud.ec2(call, "DescribeVolumes", volume_id=call.params["VolumeId"])
        [instance] = self.cloud.ec2(call, "DescribeInstances", instance_id=call.params["InstanceId"])
        refuse_if(
            volume["AvailabilityZone"] != instance["Placement"]["AvailabilityZone"],
            "InvalidVolume.ZoneMismatch",
            "another zone",
        )

    def ec2_modify_volume(self, call: Call, _: Forward) -> None:
        [volume] = self.cloud.ec2(call, "DescribeVolumes", volume_id=call.params["VolumeId"])
        refuse_if(call.params.get("Size", volume["Size"]) < volume["Size"], INVALID, "New size cannot be smaller")

    def logs_put_retention_policy(self, call: Call, _: Forward) -> None:
        refuse_if(
            call.params["retentionInDays"] not in RETENTIONS, "InvalidParameterException", "Invalid retention value"
        )

    def logs_put_resource_policy(self, call: Call, _: Forward) -> None:
        document = call.params["policyDocument"]
        refuse_if(
            len(document) > 5120 or not statements(document),
            "InvalidParameterException",
            "Error occurred while parsing accessPolicy",
        )

    def logs_put_metric_filter(self, call: Call, _: Forward) -> None:
        value = call.params["metricTransformations"][0]["metricValue"]
        refuse_if(
            not re.fullmatch(r"\$.+|-?[\d.]+", value), "InvalidParameterException", "the metric value must be a number"
        )
        # AWS replaces a filter of the same name; moto would list both.
        names = {key: call.params[key] for key in ("logGroupName", "filterName")}
        self.cloud.ask("logs", call.region, "DeleteMetricFilter", **names)

    def sqs_create_queue(self, call: Call, _: Forward) -> None:
        refuse_if(
            not re.fullmatch(r"(?=.{1,80}$)[\w-]+(\.fifo)?", call.params.get("QueueName", "q")),
            INVALID,
            "bad queue name",
        )
        for name, (least, most) in QUEUE_RANGES.items():
            refuse_if(
                not least <= int(call.params.get("Attributes", {}).get(name, least)) <= most,
                "InvalidAttributeValue",
                name,
            )

    sqs_set_queue_attributes = sqs_create_queue

    def sns_create_topic(self, call: Call, _: Forward) -> None:
        for topic in self.cloud.ask("sns", call.region, "ListTopics").get("Topics", []):
            if topic["TopicArn"].endswith(":" + call.params["Name"]):
                tags = self.cloud.ask("sns", call.region, "ListTagsForResource", ResourceArn=topic["TopicArn"])
                refuse_if(
                    sorted(tags_in(tags)) != sorted(tags_in(call.params)),
                    "InvalidParameter",
                    "Topic already exists with different tags",
                )

    def iam_create_role(self, call: Call, _: Forward) -> None:
        refuse_if(not re.fullmatch(r"[\w+=,.@-]{1,64}", call.params["RoleName"]), "ValidationError", "bad role name")
        trust = statements(call.params.get("AssumeRolePolicyDocument") or call.params["PolicyDocument"])
        refuse_if(
            not trust or any("Principal" not in each or "Resource" in each for each in trust),
            "MalformedPolicyDocument",
            "bad trust",
        )

    iam_update_assume_role_policy = iam_create_role
