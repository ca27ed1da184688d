"""What lives inside another object and has no listing of its own, read from moto itself."""

from collections.abc import Callable, Iterator
from functools import partial

from botocore.exceptions import ClientError

from .cloud import Cloud
from .inputs import statements
from .wire import Data

#: Takes an operation of one service, and its parameters.
Ask = Callable[..., Data]


def unless_absent(ask: Ask, operation: str, code: str, **params: str) -> Data:
    """Some reads answer with an error where there is nothing to show."""
    try:
        return ask(operation, **params)
    except ClientError as error:
        if error.response["Error"]["Code"] != code:
            raise
        return {}


def of_networks(ec2: Ask) -> Iterator[str]:
    for table in ec2("DescribeRouteTables")["RouteTables"]:
        for route in table["Routes"]:
            if route.get("GatewayId") != "local" and "DestinationCidrBlock" in route:
                yield f"Routes {table['RouteTableId']} {route['DestinationCidrBlock']}"
    for group in ec2("DescribeSecurityGroups")["SecurityGroups"]:
        if group["GroupName"] != "default" and (group["IpPermissions"] or group["IpPermissionsEgress"]):
            yield f"SecurityRules {group['GroupId']}"
    for address in ec2("DescribeAddresses")["Addresses"]:
        if address.get("AssociationId"):
            yield f"AddressAttachments {address['AllocationId']}"
    for vpc in ec2("DescribeVpcs")["Vpcs"]:
        if vpc.get("DhcpOptionsId", "default") != "default":
            yield f"DhcpUses {vpc['VpcId']} {vpc['DhcpOptionsId']}"


def of_balancers(elbv2: Ask) -> Iterator[str]:
    for balancer in elbv2("DescribeLoadBalancers")["LoadBalancers"]:
        for listener in elbv2("DescribeListeners", LoadBalancerArn=balancer["LoadBalancerArn"])["Listeners"]:
            yield f"Listeners {listener['ListenerArn']}"
            rules = elbv2("DescribeRules", ListenerArn=listener["ListenerArn"])["Rules"]
            yield from (f"ListenerRules {rule['RuleArn']}" for rule in rules if not rule["IsDefault"])
    for group in elbv2("DescribeTargetGroups")["TargetGroups"]:
        for each in elbv2("DescribeTargetHealth", TargetGroupArn=group["TargetGroupArn"])["TargetHealthDescriptions"]:
            yield f"Targets {group['TargetGroupName']} {each['Target']['Id']}"


def of_classic_balancers(elb: Ask) -> Iterator[str]:
    for balancer in elb("DescribeLoadBalancers")["LoadBalancerDescriptions"]:
        # moto lists an instance once for each time that it was registered.
        for instance in sorted({each["InstanceId"] for each in balancer["Instances"]}):
            yield f"ClassicTargets {balancer['LoadBalancerName']} {instance}"


def of_logs(logs: Ask) -> Iterator[str]:
    groups = [group["logGroupName"] for group in logs("DescribeLogGroups")["logGroups"]]
    # moto keeps the filters of a deleted group.
    for each in logs("DescribeMetricFilters")["metricFilters"]:
        if each["logGroupName"] in groups:
            yield f"MetricFilters {each['logGroupName']} {each['filterName']}"


def of_queues(sqs: Ask) -> Iterator[str]:
    for url in sqs("ListQueues").get("QueueUrls", []):
        policy = sqs("GetQueueAttributes", QueueUrl=url, AttributeNames=["All"])["Attributes"].get("Policy")
        for each in statements(policy) if policy else []:
            yield f"QueueStatements {url.rsplit('/', 1)[1]} {each.get('Sid')}"


def of_topics(sns: Ask) -> Iterator[str]:
    for arn in (each["TopicArn"] for each in sns("ListTopics")["Topics"]):
        for each in statements(sns("GetTopicAttributes", TopicArn=arn)["Attributes"]["Policy"]):
            if each.get("Sid") != "__default_statement_ID":
                yield f"TopicStatements {arn} {each.get('Sid')}"


def of_tables(dynamodb: Ask) -> Iterator[str]:
    for name in dynamodb("ListTables")["TableNames"]:
        if dynamodb("Scan", TableName=name)["Count"]:
            yield f"Rows {name}"


def of_functions(functions: Ask) -> Iterator[str]:
    for name in (each["FunctionName"] for each in functions("ListFunctions")["Functions"]):
        policy = unless_absent(functions, "GetPolicy", "ResourceNotFoundException", FunctionName=name).get("Policy")
        for each in statements(policy) if policy else []:
            yield f"FunctionStatements {name} {each.get('Sid')}"


def of_roles(iam: Ask) -> Iterator[str]:
    for name in (each["RoleName"] for each in iam("ListRoles")["Roles"] if "/aws-service-role/" not in each["Path"]):
        attached = iam("ListAttachedRolePolicies", RoleName=name)["AttachedPolicies"]
        policies = iam("ListRolePolicies", RoleName=name)["PolicyNames"] + [each["PolicyName"] for each in attached]
        yield from (f"RolePolicies {name} {policy}" for policy in policies)


def of_buckets(s3: Ask) -> Iterator[str]:
    for name in (each["Name"] for each in s3("ListBuckets")["Buckets"]):
        yield from (f"Objects {name}/{each['Key']}" for each in s3("ListObjectsV2", Bucket=name).get("Contents", []))
        policy = unless_absent(s3, "GetBucketPolicy", "NoSuchBucketPolicy", Bucket=name).get("Policy")
        for each in statements(policy) if policy else []:
            yield f"BucketStatements {name} {each.get('Sid')}"
        for each in s3("GetBucketNotificationConfiguration", Bucket=name).get("LambdaFunctionConfigurations", []):
            yield f"BucketNotices {name} {each['Id']}"


def of_zones(route53: Ask) -> Iterator[str]:
    for zone in route53("ListHostedZones")["HostedZones"]:
        for each in route53("ListResourceRecordSets", HostedZoneId=zone["Id"])["ResourceRecordSets"]:
            if each["Type"] not in ("NS", "SOA"):
                yield f"Records {zone['Id']} {each['Name']} {each['Type']} {each.get('SetIdentifier', '')}".strip()


def of_file_systems(efs: Ask) -> Iterator[str]:
    for own in (each["FileSystemId"] for each in efs("DescribeFileSystems")["FileSystems"]):
        for each in efs("DescribeMountTargets", FileSystemId=own)["MountTargets"]:
            yield f"MountTargets {each['MountTargetId']}"


def of_jobs(events: Ask) -> Iterator[str]:
    for name in (each["Name"] for each in events("ListRules")["Rules"]):
        yield from (f"JobTargets {name} {each['Id']}" for each in events("ListTargetsByRule", Rule=name)["Targets"])


def of_cdns(cloudfront: Ask) -> Iterator[str]:
    for noun, listing in (("Distribution", "Distributions"), ("OriginAccessControl", "AccessControls")):
        found = cloudfront(f"List{noun}s").get(f"{noun}List", {}).get("Items", [])
        yield from (f"{listing} {each['Id']}" for each in found)


def of_service_scaling(scaling: Ask) -> Iterator[str]:
    for each in scaling("DescribeScalableTargets", ServiceNamespace="ecs")["ScalableTargets"]:
        yield f"ScalableTargets {each['ResourceId']}"
    for each in scaling("DescribeScalingPolicies", ServiceNamespace="ecs")["ScalingPolicies"]:
        yield f"ServicePolicies {each['ResourceId']} {each['PolicyName']}"


READERS: dict[str, Callable[[Ask], Iterator[str]]] = {
    "ec2": of_networks,
    "elbv2": of_balancers,
    "elb": of_classic_balancers,
    "logs": of_logs,
    "sqs": of_queues,
    "sns": of_topics,
    "dynamodb": of_tables,
    "lambda": of_functions,
    "iam": of_roles,
    "s3": of_buckets,
    "route53": of_zones,
    "efs": of_file_systems,
    "events": of_jobs,
    "cloudfront": of_cdns,
    "application-autoscaling": of_service_scaling,
}


def entries(cloud: Cloud, region: str) -> Iterator[str]:
    for service, reader in READERS.items():
        yield from reader(partial(cloud.ask, service, region))
