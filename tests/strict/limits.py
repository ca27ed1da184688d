"""Refuses what only AWS's documentation says that it refuses."""

from .errors import refuse_as
from .inputs import statements
from .layer import Layer, refuse_if
from .wire import Call, Forward

CLOUDFRONT_ZONE = "Z2FDTNDATAQYW2"
ROUTING = ("Weight", "Region", "Failover", "GeoLocation")


def as_list(value: object) -> list[str]:
    return value if isinstance(value, list) else [str(value)]


class Limits(Layer):
    def elbv2_create_rule(self, call: Call, _: Forward) -> None:
        for condition in call.params.get("Conditions", []):
            refuse_if(len(condition.get("Values", [])) > 1, "ValidationError", "Values takes one value")

    elbv2_modify_rule = elbv2_create_rule

    def elbv2_create_target_group(self, call: Call, _: Forward) -> None:
        codes = call.params.get("Matcher", {}).get("HttpCode", "200").replace("-", ",").split(",")
        is_web = call.params.get("Protocol", "").startswith("HTTP")
        refuse_if(is_web and max(map(int, codes)) > 499, "ValidationError", "codes run from 200 to 499")

    def elb_attach_load_balancer_to_subnets(self, call: Call, _: Forward) -> None:
        names = [call.params["LoadBalancerName"]]
        listed = self.cloud.ask("elb", call.region, "DescribeLoadBalancers", LoadBalancerNames=names)
        subnets = {*listed["LoadBalancerDescriptions"][0]["Subnets"], *call.params["Subnets"]}
        zones = {self.cloud.ec2(call, "DescribeSubnets", subnet_id=it)[0]["AvailabilityZone"] for it in subnets}
        refuse_as(len(zones) < len(subnets), "elb.same_zone")

    def route53_change_resource_record_sets(self, call: Call, _: Forward) -> None:
        zone = call.params["HostedZoneId"]
        for change in call.params["ChangeBatch"]["Changes"]:
            new, alias = change["ResourceRecordSet"], change["ResourceRecordSet"].get("AliasTarget", {})
            is_judged = alias.get("HostedZoneId") == CLOUDFRONT_ZONE and alias["EvaluateTargetHealth"]
            refuse_if(is_judged, "InvalidChangeBatch", "the health of a distribution cannot be evaluated")
            if "SetIdentifier" not in new or change["Action"] == "DELETE":
                continue
            for old in self.cloud.ask("route53", call.region, "ListResourceRecordSets", HostedZoneId=zone)[
                "ResourceRecordSets"
            ]:
                is_same_set = (old["Name"].rstrip("."), old["Type"]) == (new["Name"].rstrip("."), new["Type"])
                is_mixed = any((key in old) != (key in new) for key in ROUTING)
                refuse_if(is_same_set and is_mixed, "InvalidChangeBatch", "a set has one routing policy")

    def route53_update_health_check(self, call: Call, _: Forward) -> None:
        check = self.cloud.ask("route53", call.region, "GetHealthCheck", HealthCheckId=call.params["HealthCheckId"])
        is_added = "IPAddress" in call.params and not check["HealthCheck"]["HealthCheckConfig"].get("IPAddress")
        refuse_if(is_added, "InvalidInput", "an address cannot be added")

    def iam_attach_role_policy(self, call: Call, _: Forward) -> None:
        listed = self.cloud.ask("iam", call.region, "ListAttachedRolePolicies", RoleName=call.params["RoleName"])
        attached = {each["PolicyArn"] for each in listed["AttachedPolicies"]} | {call.params["PolicyArn"]}
        refuse_if(len(attached) > 10, "LimitExceeded", "Cannot exceed quota for PoliciesPerRole: 10", 409)

    def cloudwatch_put_metric_alarm(self, call: Call, _: Forward) -> None:
        is_too_fine = call.params["Namespace"].startswith("AWS/") and call.params["Period"] < 60
        refuse_if(is_too_fine, "ValidationError", "AWS's metrics take a period of 60 or more")

    def s3_put_bucket_policy(self, call: Call, _: Forward) -> None:
        for each in statements(call.request.get_data(as_text=True)):
            is_only_objects = all("/" in resource for resource in as_list(each.get("Resource")))
            refuse_as(is_only_objects and "s3:ListBucket" in as_list(each.get("Action")), "s3.unsuited_action")

    def sns_subscribe(self, call: Call, _: Forward) -> None:
        refuse_if(
            call.params["TopicArn"].split(":")[3] != call.region, "InvalidParameter", "Invalid parameter: TopicArn"
        )

    sns_list_subscriptions_by_topic = sns_subscribe

    def opensearch_update_domain_config(self, call: Call, _: Forward) -> None:
        volume = call.params.get("EBSOptions", {})
        is_too_slow = (
            volume.get("VolumeType") == "gp3" and volume["VolumeSize"] > 170 and volume.get("Throughput", 125) < 250
        )
        refuse_if(is_too_slow, "LimitExceededException", "Throughput must be between 250 and 593", 409)

    def ec2_replace_iam_instance_profile_association(self, call: Call, _: Forward) -> None:
        links = self.cloud.ask("ec2", call.region, "DescribeIamInstanceProfileAssociations")[
            "IamInstanceProfileAssociations"
        ]
        for link in (each for each in links if each["AssociationId"] == call.params["AssociationId"]):
            [instance] = self.cloud.ec2(call, "DescribeInstances", instance_id=link["InstanceId"])
            refuse_if(instance["State"]["Name"] != "running", "IncorrectState", "the instance is not running")

    def ec2_describe_instances(self, call: Call, _: Forward) -> None:
        """AWS warns that a listing with no page size can time out."""
        assert "MaxResults" in call.params or "Filters" in call.params, f"{call.action} has no bound"

    ec2_describe_volumes = ec2_describe_snapshots = ec2_describe_network_interfaces = ec2_describe_instances
