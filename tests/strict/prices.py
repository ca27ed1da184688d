"""A small price list for us-east-1, with the products that a careless filter would take for ours.

The attributes are those that terracost and Infracost filter by. The prices are made up, each unlike the others.
"""

import json

from moto_gaps.prices import listed, offer

from .layer import Layer, refuse_if
from .wire import Call, Data, Forward

SERVING_REGIONS = ("us-east-1", "eu-central-1", "ap-south-1")


def product(service: str, family: str, usage: str, unit: str, price: float, **attributes: str) -> Data:
    own = {"productFamily": family} if family else {}
    return listed(service, own | {"regionCode": "us-east-1", "usagetype": usage} | attributes, unit, [(0, price)])


def instance(size: str, price: float, usage: str = "BoxUsage", **others: str) -> Data:
    usual = {
        "instanceType": size,
        "operatingSystem": "Linux",
        "tenancy": "Shared",
        "preInstalledSw": "NA",
        "capacitystatus": "Used",
        "licenseModel": "No License required",
        "marketoption": "OnDemand",
    }
    each = product("AmazonEC2", "Compute Instance", f"{usage}:{size}", "Hrs", price, **usual | others)
    each["terms"]["Reserved"] = offer(each["product"]["sku"], "4NA7Y494T4", "Hrs", [(0, price / 2)])
    return each


def database(usage: str, price: float, size: str, engine: str, deployment: str) -> Data:
    attributes = {"instanceType": size, "databaseEngine": engine, "deploymentOption": deployment}
    return product("AmazonRDS", "Database Instance", f"{usage}:{size}", "Hrs", price, **attributes)


def database_storage(usage: str, price: float, deployment: str, engine: str) -> Data:
    attributes = {"volumeType": "General Purpose-GP3", "deploymentOption": deployment, "databaseEngine": engine}
    return product("AmazonRDS", "Database Storage", usage, "GB-Mo", price, **attributes)


def cache(usage: str, price: float, engine: str) -> Data:
    attributes = {"instanceType": "cache.t4g.micro", "cacheEngine": engine}
    return product("AmazonElastiCache", "Cache Instance", f"{usage}:cache.t4g.micro", "Hrs", price, **attributes)


def table_units(kind: str, price: float) -> Data:
    attributes = {"productFamily": "Provisioned IOPS", "regionCode": "us-east-1", "group": f"DDB-{kind}Units"}
    return listed("AmazonDynamoDB", attributes, f"{kind}CapacityUnit-Hrs", [(0, 0), (18600, price)])


def address(usage: str, price: float) -> Data:
    return product("AmazonVPC", "", f"USE1-PublicIPv4:{usage}", "Hrs", price, group="VPCPublicIPv4Address")


def fargate(usage: str, price: float) -> Data:
    return product("AmazonECS", "Compute", f"USE1-{usage}", "hours", price)


SEARCH = "Amazon OpenSearch Service"
PRODUCTS = [
    instance("t3.micro", 0.011),
    instance("t3.small", 0.023),
    instance("t3.small", 0.041, operatingSystem="Windows"),
    instance("t3.small", 0.052, operatingSystem="RHEL"),
    instance("t3.small", 0.9, "DedicatedUsage", tenancy="Dedicated"),
    instance("t3.small", 0.8, "UnusedBox", capacitystatus="UnusedCapacityReservation"),
    instance("t3.small", 0.7, preInstalledSw="SQL Web"),
    instance("t3.small", 0.6, "EU-BoxUsage", regionCode="eu-west-1"),
    product("AmazonEC2", "Storage", "EBS:VolumeUsage.gp3", "GB-Mo", 0.08, volumeApiName="gp3"),
    product("AmazonEC2", "Storage", "EBS:VolumeUsage.io2", "GB-month", 0.125, volumeApiName="io2"),
    product("AmazonEC2", "System Operation", "EBS:VolumeP-IOPS.gp3", "IOPS-Mo", 0.005, volumeApiName="gp3"),
    product("AmazonEC2", "System Operation", "EBS:VolumeP-IOPS.io2.tier2", "IOPS-Mo", 0.045, volumeApiName="io2"),
    product("AmazonEC2", "System Operation", "EBS:VolumeP-IOPS.io2", "IOPS-Mo", 0.065, volumeApiName="io2"),
    product("AmazonEC2", "NAT Gateway", "NatGateway-Bytes", "GB", 0.047),
    product("AmazonEC2", "NAT Gateway", "NatGateway-Hours", "Hrs", 0.045),
    address("IdleAddress", 0.3),
    address("InUseAddress", 0.005),
    product("AWSELB", "Load Balancer-Application", "TS-LoadBalancerUsage", "Hrs", 0.006),
    product("AWSELB", "Load Balancer-Application", "LCUUsage", "LCU-Hrs", 0.008),
    product("AWSELB", "Load Balancer-Application", "LoadBalancerUsage", "Hrs", 0.022),
    database("InstanceUsage", 0.016, "db.t4g.micro", "PostgreSQL", "Single-AZ"),
    database("Multi-AZUsage", 0.033, "db.t4g.micro", "PostgreSQL", "Multi-AZ"),
    database("Multi-AZUsage", 0.5, "db.t4g.micro", "MySQL", "Multi-AZ"),
    database("InstanceUsageIOOptimized", 0.4, "db.t4g.medium", "Aurora MySQL", "Single-AZ"),
    database("InstanceUsage", 0.073, "db.t4g.medium", "Aurora MySQL", "Single-AZ"),
    database_storage("RDS:GP3-Storage", 0.115, "Single-AZ", "Any"),
    database_storage("RDS:Multi-AZ-GP3-Storage", 0.23, "Multi-AZ", "Any"),
    database_storage("RDS:Multi-AZ-GP3-Storage", 0.23, "Multi-AZ", "PostgreSQL"),
    cache("USE1-ExtendedSupportYr3-NodeUsage", 0.2, "Valkey"),
    cache("NodeUsage", 0.013, "Valkey"),
    cache("NodeUsage", 0.017, "Redis"),
    product("AmazonES", f"{SEARCH} Instance", "ESInstance:t3.small", "Hrs", 0.036, instanceType="t3.small.search"),
    product("AmazonES", f"{SEARCH} Volume", "ES:GP3-Storage", "GB-Mo", 0.122, storageMedia="GP3"),
    fargate("Fargate-Windows-vCPU-Hours:perCPU", 0.091),
    fargate("Fargate-Windows-GB-Hours", 0.01),
    fargate("Fargate-EphemeralStorage-GB-Hours", 0.0001),
    fargate("Fargate-ARM-vCPU-Hours:perCPU", 0.032),
    fargate("Fargate-ARM-GB-Hours", 0.0035),
    fargate("Fargate-vCPU-Hours:perCPU", 0.04),
    fargate("Fargate-GB-Hours", 0.0044),
    table_units("Read", 0.00013),
    table_units("Write", 0.00065),
    product("AmazonCloudWatch", "Alarm", "CW:HighResAlarmMonitorUsage", "Alarms", 0.3),
    product("AmazonCloudWatch", "Alarm", "CW:AlarmMonitorUsage", "Alarms", 0.1),
    product("AWSSecretsManager", "Secret", "USE1-AWSSecretsManager-Secrets", "Secrets", 0.4),
    listed(
        "AmazonRoute53", {"productFamily": "DNS Zone", "usagetype": "HostedZone"}, "HostedZone", [(0, 0.5), (25, 0.1)]
    ),
]


class Prices(Layer):
    def pricing_get_products(self, call: Call, _: Forward) -> Data:
        assert call.region in SERVING_REGIONS, f"{call.region} has no Price List API"
        filters = call.params["Filters"]
        refuse_if(any(each["Type"] != "TERM_MATCH" for each in filters), "InvalidParameterException", "bad filter")

        def passes(listing: Data) -> bool:
            terms = listing["product"]["attributes"] | listing["product"]
            is_of_service = listing["serviceCode"] == call.params["ServiceCode"]
            return is_of_service and all(terms.get(each["Field"]) == each["Value"] for each in filters)

        return {"FormatVersion": "aws_v1", "PriceList": [json.dumps(each) for each in PRODUCTS if passes(each)]}
