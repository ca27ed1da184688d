"""An account with every setting that we know to change what AWS does. A test turns it on."""

import hashlib
from contextlib import suppress

from botocore.exceptions import ClientError

from .cloud import Cloud
from .interfaces import Interfaces
from .layer import Layer, refuse_if
from .wire import Call, Data, Forward

ALL_IPV6 = {"IpProtocol": "-1", "Ipv6Ranges": [{"CidrIpv6": "::/0"}]}
MANAGED = [{"Key": "GuardDutyManaged", "Value": "true"}]


class Unusual(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        self.is_unusual = False
        self.open_to_ipv6: set[str] = set()
        #: By the id of the endpoint that GuardDuty added.
        self.guards: dict[str, Interfaces] = {}

    def __call__(self, call: Call, forward: Forward) -> Data:
        return super().__call__(call, forward) if self.is_unusual else forward(call)

    # It has no zone `c`.

    def ec2_describe_availability_zones(self, call: Call, forward: Forward) -> Data:
        zones = forward(call)["AvailabilityZones"]
        return {"AvailabilityZones": [zone for zone in zones if not zone["ZoneName"].endswith("c")]}

    # A policy sets the retention of all its log groups.

    def logs_describe_log_groups(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        for group in result["logGroups"]:
            group.update(retentionInDays=400, retentionPolicyName="audit")
        return result

    # Its buckets encrypt with a KMS key, so an ETag is not an MD5; and their tags control access.

    def s3_list_objects_v2(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        for each in result.get("Contents", []) + result.get("Versions", []):
            each["ETag"] = f'"{hashlib.md5(each["ETag"].encode()).hexdigest()}"'
        return result

    s3_list_object_versions = s3_list_objects_v2

    def s3_get_bucket_abac(self, *_: object) -> Data:
        return {"AbacStatus": {"Status": "Enabled"}}

    def s3_put_bucket_tagging(self, *_: object) -> None:
        refuse_if(True, "BadRequest", "ABAC is enabled")

    def s3control_tag_resource(self, call: Call, _: Forward) -> Data:
        bucket, added = call.params["ResourceArn"].rsplit(":", 1)[1], call.params.get("Tags", [])
        leaving = call.params.get("TagKeys", []) + [tag["Key"] for tag in added]
        tags = self.cloud.ask("s3", call.region, "GetBucketTagging", Bucket=bucket)["TagSet"]
        kept = [tag for tag in tags if tag["Key"] not in leaving]
        self.cloud.ask("s3", call.region, "PutBucketTagging", Bucket=bucket, Tagging={"TagSet": kept + added})
        return {}

    s3control_untag_resource = s3control_tag_resource

    # Its VPCs have IPv6 too.

    def ec2_create_security_group(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        self.open_to_ipv6.add(result["GroupId"])
        return result

    def ec2_describe_security_groups(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        for group in result["SecurityGroups"]:
            if group["GroupId"] in self.open_to_ipv6:
                group.setdefault("IpPermissionsEgress", []).append(ALL_IPV6)
        return result

    def ec2_revoke_security_group_egress(self, call: Call, _: Forward) -> Data | None:
        """moto cannot revoke that rule, and so is never given it."""
        group, rules = call.params["GroupId"], call.params["IpPermissions"]
        if ALL_IPV6 not in rules:
            return None
        self.open_to_ipv6.discard(group)
        if rest := [rule for rule in rules if rule != ALL_IPV6]:
            with suppress(ClientError):
                self.cloud.ask("ec2", call.region, "RevokeSecurityGroupEgress", GroupId=group, IpPermissions=rest)
        return {"Return": True}

    # It blocks public images.

    def ec2_get_image_block_public_access_state(self, *_: object) -> Data:
        return {"ImageBlockPublicAccessState": "block-new-sharing"}

    # GuardDuty adds an endpoint and a group to a VPC that gets a server.

    def ec2_run_instances(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        vpc, subnet = result["Instances"][0]["VpcId"], result["Instances"][0]["SubnetId"]
        name = f"GuardDutyManagedSecurityGroup-{vpc}"
        is_default = self.cloud.ec2(call, "DescribeVpcs", vpc_id=vpc)[0]["IsDefault"]
        if is_default or self.cloud.ec2(call, "DescribeSecurityGroups", group_name=name):
            return result
        group = self.cloud.ask("ec2", call.region, "CreateSecurityGroup", GroupName=name, Description=name, VpcId=vpc)
        service = f"com.amazonaws.{call.region}.guardduty-data"
        made = self.cloud.ask(
            "ec2", call.region, "CreateVpcEndpoint", VpcId=vpc, ServiceName=service, VpcEndpointType="Gateway"
        )
        endpoint = made["VpcEndpoint"]["VpcEndpointId"]
        self.cloud.ask("ec2", call.region, "CreateTags", Resources=[group["GroupId"], endpoint], Tags=MANAGED)
        self.guards[endpoint] = Interfaces(self.cloud, call.region, f"VPC Endpoint Interface {endpoint}")
        self.guards[endpoint].place([subnet], [group["GroupId"]])
        return result

    def ec2_describe_vpc_endpoints(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        for endpoint in result["VpcEndpoints"]:
            if guard := self.guards.get(endpoint["VpcEndpointId"]):
                endpoint["SubnetIds"] = list(guard.by_subnet)
        return result

    def ec2_modify_vpc_endpoint(self, call: Call, _: Forward) -> Data | None:
        guard = self.guards.get(call.params["VpcEndpointId"])
        if guard and set(guard.by_subnet) <= set(call.params["RemoveSubnetIds"]):
            self.cloud.later(5, guard.release)
        return {"Return": True} if guard else None
