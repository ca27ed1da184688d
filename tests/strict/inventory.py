"""Everything that exists, read from moto itself."""

from collections.abc import Iterator
from functools import partial

from .cloud import Cloud
from .entries import entries
from .inputs import statements
from .wire import Data

#: A service, its listing, where the items are, and what names one.
LISTINGS = [
    ("ec2", "DescribeVpcs", "Vpcs", "VpcId"),
    ("ec2", "DescribeSubnets", "Subnets", "SubnetId"),
    ("ec2", "DescribeInternetGateways", "InternetGateways", "InternetGatewayId"),
    ("ec2", "DescribeRouteTables", "RouteTables", "RouteTableId"),
    ("ec2", "DescribeAddresses", "Addresses", "AllocationId"),
    ("ec2", "DescribeNatGateways", "NatGateways", "NatGatewayId"),
    ("ec2", "DescribeSecurityGroups", "SecurityGroups", "GroupId"),
    ("ec2", "DescribeNetworkInterfaces", "NetworkInterfaces", "NetworkInterfaceId"),
    ("ec2", "DescribeKeyPairs", "KeyPairs", "KeyName"),
    ("ec2", "DescribeVolumes", "Volumes", "VolumeId"),
    ("ec2", "DescribeVpcEndpoints", "VpcEndpoints", "VpcEndpointId"),
    ("ec2", "DescribeDhcpOptions", "DhcpOptions", "DhcpOptionsId"),
    ("ec2", "DescribeFlowLogs", "FlowLogs", "FlowLogId"),
    ("ec2", "DescribeVpcPeeringConnections", "VpcPeeringConnections", "VpcPeeringConnectionId"),
    ("elbv2", "DescribeLoadBalancers", "LoadBalancers", "LoadBalancerName"),
    ("elbv2", "DescribeTargetGroups", "TargetGroups", "TargetGroupName"),
    ("elb", "DescribeLoadBalancers", "LoadBalancerDescriptions", "LoadBalancerName"),
    ("cloudwatch", "DescribeAlarms", "MetricAlarms", "AlarmName"),
    ("route53", "ListHostedZones", "HostedZones", "Id"),
    ("route53", "ListHealthChecks", "HealthChecks", "Id"),
    ("s3", "ListBuckets", "Buckets", "Name"),
    ("lambda", "ListFunctions", "Functions", "FunctionName"),
    ("lambda", "ListEventSourceMappings", "EventSourceMappings", "UUID"),
    ("iam", "ListRoles", "Roles", "RoleName"),
    ("iam", "ListInstanceProfiles", "InstanceProfiles", "InstanceProfileName"),
    ("logs", "DescribeLogGroups", "logGroups", "logGroupName"),
    ("sns", "ListTopics", "Topics", "TopicArn"),
    ("sns", "ListSubscriptions", "Subscriptions", "SubscriptionArn"),
    ("opensearch", "ListDomainNames", "DomainNames", "DomainName"),
    ("ec2", "DescribeLaunchTemplates", "LaunchTemplates", "LaunchTemplateName"),
    ("autoscaling", "DescribeAutoScalingGroups", "AutoScalingGroups", "AutoScalingGroupName"),
    ("autoscaling", "DescribePolicies", "ScalingPolicies", "PolicyARN"),
    ("autoscaling", "DescribeScheduledActions", "ScheduledUpdateGroupActions", "ScheduledActionName"),
    ("autoscaling", "DescribeNotificationConfigurations", "NotificationConfigurations", "NotificationType"),
    ("acm", "ListCertificates", "CertificateSummaryList", "CertificateArn"),
    ("secretsmanager", "ListSecrets", "SecretList", "Name"),
    ("rds", "DescribeDBInstances", "DBInstances", "DBInstanceIdentifier"),
    ("rds", "DescribeDBClusters", "DBClusters", "DBClusterIdentifier"),
    ("rds", "DescribeDBSubnetGroups", "DBSubnetGroups", "DBSubnetGroupName"),
    ("rds", "DescribeOptionGroups", "OptionGroupsList", "OptionGroupName"),
    ("elasticache", "DescribeReplicationGroups", "ReplicationGroups", "ReplicationGroupId"),
    ("elasticache", "DescribeCacheClusters", "CacheClusters", "CacheClusterId"),
    ("elasticache", "DescribeCacheSubnetGroups", "CacheSubnetGroups", "CacheSubnetGroupName"),
    ("elasticache", "DescribeCacheParameterGroups", "CacheParameterGroups", "CacheParameterGroupName"),
    ("efs", "DescribeFileSystems", "FileSystems", "FileSystemId"),
    ("events", "ListRules", "Rules", "Name"),
]
#: The listings that are the same in every region.
GLOBAL = {
    *("Distributions", "AccessControls"),
    *("HostedZones", "Records", "HealthChecks"),
    *("Buckets", "Objects", "BucketStatements", "BucketNotices"),
    *("Roles", "RolePolicies", "InstanceProfiles", "Policies"),
}


def is_there(item: Data) -> bool:
    # A service-linked role is the account's, and is never removed.
    return "deleted" not in f"{item.get('State')} {item.get('Status')}" and not item.get("Path", "").startswith(
        "/aws-service-role/"
    )


def of_stores(cloud: Cloud, region: str) -> Iterator[str]:
    """An instance's and a cluster's are listed together, without those that RDS makes and deletes by itself."""
    for noun, key in (("ParameterGroup", "Name"), ("Snapshot", "Identifier")):
        for sort in (f"DB{noun}", f"DBCluster{noun}"):
            for each in cloud.ask("rds", region, f"Describe{sort}s").get(f"{sort}s", []):
                if not each[sort + key].startswith("default.") and each.get("SnapshotType") != "automated":
                    yield f"DB{noun}s {each[sort + key]}"
    for each in cloud.ask("elasticache", region, "DescribeSnapshots").get("Snapshots", []):
        yield f"CacheSnapshots {each['SnapshotName']}"


def of_containers(cloud: Cloud, region: str) -> Iterator[str]:
    """ECS lists ARNs, and leaves out what is inactive. A service's tasks go with the service."""
    ecs = partial(cloud.ask, "ecs", region)
    for cluster in ecs("ListClusters")["clusterArns"]:
        yield f"ContainerClusters {cluster.split('/', 1)[1]}"
        for arn in ecs("ListServices", cluster=cluster)["serviceArns"]:
            yield f"ContainerServices {arn.split('/', 1)[1]}"
        for arn in ecs("ListTasks", cluster=cluster)["taskArns"]:
            [task] = ecs("DescribeTasks", cluster=cluster, tasks=[arn])["tasks"]
            if not task["group"].startswith("service:"):
                yield f"ContainerTasks {arn.split('/', 1)[1]}"
    for family in ecs("ListTaskDefinitionFamilies", status="ACTIVE")["families"]:
        yield f"TaskDefinitions {family}"
    for each in ecs("DescribeCapacityProviders")["capacityProviders"]:
        if each["status"] != "INACTIVE" and "autoScalingGroupProvider" in each:
            yield f"CapacityProviders {each['name']}"


def inventory(cloud: Cloud, region: str) -> Iterator[str]:
    """`kind name` for each object."""
    yield from entries(cloud, region)
    yield from of_stores(cloud, region)
    yield from of_containers(cloud, region)
    for service, operation, listing, name in LISTINGS:
        yield from (
            f"{listing} {item[name]}"
            for item in cloud.ask(service, region, operation).get(listing, [])
            if is_there(item)
        )
    for reservation in cloud.ask("ec2", region, "DescribeInstances").get("Reservations", []):
        yield from (
            f"Instances {each['InstanceId']}"
            for each in reservation["Instances"]
            if each["State"]["Name"] != "terminated"
        )
    snapshots = cloud.ask("ec2", region, "DescribeSnapshots", Filters=[{"Name": "owner-id", "Values": [cloud.id]}])
    yield from (f"Snapshots {each['SnapshotId']}" for each in snapshots.get("Snapshots", []))
    images = cloud.ask("ec2", region, "DescribeImages", Owners=[cloud.id])
    yield from (f"Images {each['ImageId']}" for each in images.get("Images", []))
    yield from (
        f"Policies {each['PolicyName']}"
        for each in cloud.ask("iam", region, "ListPolicies", Scope="Local").get("Policies", [])
    )
    yield from (
        f"Queues {url.rsplit('/', 1)[1]}" for url in cloud.ask("sqs", region, "ListQueues").get("QueueUrls", [])
    )
    for policy in cloud.ask("logs", region, "DescribeResourcePolicies").get("resourcePolicies", []):
        yield from (
            f"LogStatements {policy['policyName']} {each.get('Sid')}" for each in statements(policy["policyDocument"])
        )
    yield from (f"Tables {name}" for name in cloud.ask("dynamodb", region, "ListTables").get("TableNames", []))
    for trail in cloud.ask("cloudtrail", region, "DescribeTrails").get("trailList", []):
        yield from (
            [f"Deliveries {trail['CloudWatchLogsLogGroupArn']}"] if trail.get("CloudWatchLogsLogGroupArn") else []
        )
    for stack in cloud.ask("cloudformation", region, "ListStacks").get("StackSummaries", []):
        yield from [f"Stacks {stack['StackName']}"] if stack["StackStatus"] != "DELETE_COMPLETE" else []


class OtherRegions:
    """What has been added in the regions that calls have written to, and that no test has taken stock of."""

    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud
        self.watched: set[str] = set()
        self.stock: dict[str, set[str]] = {}

    def regional(self, region: str) -> set[str]:
        return {item for item in inventory(self.cloud, region) if item.split()[0] not in GLOBAL}

    def before_write(self, region: str) -> None:
        if region not in self.watched and region not in self.stock:
            self.stock[region] = self.regional(region)

    def added(self) -> list[str]:
        unwatched = self.stock.keys() - self.watched
        return sorted(item for region in unwatched for item in self.regional(region) - self.stock[region])
