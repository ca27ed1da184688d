"""moto has no Price List API. This one makes up a price for whatever is asked about."""

import hashlib
import json
import re
from collections.abc import Iterable
from typing import Any

from moto.moto_server.werkzeug_app import DomainDispatcherApplication
from werkzeug.wrappers import Request, Response

from .service import Data

#: What a `large` machine costs an hour, by its family in the list.
LARGE = {
    "Compute Instance": 0.08,
    "Database Instance": 0.16,
    "Cache Instance": 0.15,
    "Amazon OpenSearch Service Instance": 0.14,
}
SIZES = ["nano", "micro", "small", "medium", "large", "xlarge", "2xlarge", "4xlarge", "8xlarge", "16xlarge"]
#: The usage type, the unit and the price of each other product, by its group or else its family.
OTHERS = {
    "Storage": ("EBS:VolumeUsage", "GB-Mo", 0.1),
    "System Operation": ("EBS:VolumeP-IOPS.io2", "IOPS-Mo", 0.01),
    "Database Storage": ("RDS:GP3-Storage", "GB-Mo", 0.12),
    "Amazon OpenSearch Service Volume": ("ES:GP3-Storage", "GB-Mo", 0.12),
    "NAT Gateway": ("NatGateway-Hours", "Hrs", 0.05),
    "Load Balancer": ("LoadBalancerUsage", "Hrs", 0.025),
    "Load Balancer-Application": ("LoadBalancerUsage", "Hrs", 0.02),
    "Load Balancer-Network": ("LoadBalancerUsage", "Hrs", 0.02),
    "VPCPublicIPv4Address": ("PublicIPv4:InUseAddress", "Hrs", 0.005),
    "DDB-ReadUnits": ("ReadCapacityUnit-Hrs", "ReadCapacityUnit-Hrs", 0.0001),
    "DDB-WriteUnits": ("WriteCapacityUnit-Hrs", "WriteCapacityUnit-Hrs", 0.0005),
    "Alarm": ("CW:AlarmMonitorUsage", "Alarms", 0.1),
    "DNS Zone": ("HostedZone", "HostedZone", 0.5),
    "Secret": ("AWSSecretsManager-Secrets", "Secrets", 0.4),
}
#: What Fargate's processors and memory cost an hour, by usage type.
FARGATE = {
    "Fargate-vCPU-Hours:perCPU": 0.04,
    "Fargate-GB-Hours": 0.0045,
    "Fargate-ARM-vCPU-Hours:perCPU": 0.032,
    "Fargate-ARM-GB-Hours": 0.0035,
}


def offer(sku: str, code: str, unit: str, tiers: list[tuple[int, float]]) -> Data:
    ends = [*(str(begins) for begins, _ in tiers[1:]), "Inf"]
    dimensions = {
        f"{sku}.{code}.{number}": {
            "rateCode": f"{sku}.{code}.{number}",
            "unit": unit,
            "beginRange": str(begins),
            "endRange": end,
            "appliesTo": [],
            "pricePerUnit": {"USD": f"{price:.10f}"},
        }
        for number, ((begins, price), end) in enumerate(zip(tiers, ends, strict=True))
    }
    return {f"{sku}.{code}": {"sku": sku, "offerTermCode": code, "priceDimensions": dimensions, "termAttributes": {}}}


def listed(service: str, attributes: dict[str, str], unit: str, tiers: list[tuple[int, float]]) -> Data:
    """One product, in the list's form. Each tier is the quantity that it begins at, and its price."""
    sku = hashlib.sha256(json.dumps(attributes, sort_keys=True).encode()).hexdigest()[:16].upper()
    own = {name: value for name, value in attributes.items() if name != "productFamily"}
    family = {name: value for name, value in attributes.items() if name == "productFamily"}
    return {
        "product": {**family, "attributes": own | {"servicecode": service}, "sku": sku},
        "serviceCode": service,
        "terms": {"OnDemand": offer(sku, "JRTCKXETXF", unit, tiers)},
    }


def fargate(filters: dict[str, str]) -> list[Data]:
    """A usage type begins with a short form of its region, such as `USE1` or `APSE2`."""
    area, *middle, number = filters.get("regionCode", "us-east-1").split("-")
    points = re.findall("gov|north|south|east|west|central", "".join(middle))
    prefix = (area + "".join(point[0] for point in points) + number).upper()
    prices = {f"{prefix}-{usage}": price for usage, price in FARGATE.items()}
    return [
        listed("AmazonECS", filters | {"usagetype": usage}, "hours", [(0, price)])
        for usage, price in prices.items()
        if filters.get("usagetype", usage) == usage
    ]


def made_up(service: str, filters: dict[str, str]) -> list[Data]:
    if service == "AmazonECS":
        return fargate(filters)
    family = filters.get("productFamily", "")
    sizes = [word for word in filters.get("instanceType", "").split(".") if word in SIZES]
    if family in LARGE and sizes:
        copies = 2 if filters.get("deploymentOption") == "Multi-AZ" else 1
        price = LARGE[family] * copies * 2.0 ** (SIZES.index(sizes[0]) - SIZES.index("large"))
        return [listed(service, filters, "Hrs", [(0, price)])]
    if other := OTHERS.get(filters.get("group", family)):
        usage, unit, price = other
        return [listed(service, filters | {"usagetype": usage}, unit, [(0, price)])]
    return []


def install() -> None:
    dispatch = DomainDispatcherApplication.__call__

    def __call__(application: Any, environ: Data, start_response: Any) -> Iterable[bytes]:  # noqa: N807
        if environ.get("HTTP_X_AMZ_TARGET") != "AWSPriceListService.GetProducts":
            reply: Iterable[bytes] = dispatch(application, environ, start_response)
            return reply
        given = json.loads(Request(environ).get_data())
        products = made_up(given["ServiceCode"], {each["Field"]: each["Value"] for each in given.get("Filters", [])})
        body = json.dumps({"FormatVersion": "aws_v1", "PriceList": [json.dumps(each) for each in products]})
        return Response(body, content_type="application/x-amz-json-1.1")(environ, start_response)

    setattr(DomainDispatcherApplication, __call__.__name__, __call__)
