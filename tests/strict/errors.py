"""The clouds' real errors, from the tables in `tests/clouds/errors`. The fakes raise no others."""

from functools import cache
from pathlib import Path

import yaml

from .wire import AwsError, Call, Data

TABLES = Path(__file__).parent.parent / "clouds" / "errors"
#: The tables are named as the Rust SDK names a service, where botocore differs.
TABLE_NAMES = {
    "application-autoscaling": "applicationautoscaling",
    "elb": "elasticloadbalancing",
    "elbv2": "elasticloadbalancingv2",
    "events": "eventbridge",
    "logs": "cloudwatchlogs",
    "resourcegroupstaggingapi": "resourcegroupstagging",
    "service-quotas": "servicequotas",
}


@cache
def rows(service: str) -> list[Data]:
    path = TABLES / f"{TABLE_NAMES.get(service, service)}.yaml"
    return list(yaml.safe_load(path.read_text())) if path.exists() else []


def row(name: str) -> Data:
    """By `service.id`."""
    service, wanted = name.split(".")
    return next(each for each in rows(service) if each.get("id") == wanted)


def known(name: str) -> AwsError:
    found = row(name)
    return AwsError(found["code"], found.get("message", ""), found["status"])


def refuse_as(condition: object, name: str) -> None:
    if condition:
        raise known(name)


def require_real(call: Call, error: AwsError) -> None:
    """Its code must be in the service's own model, or in a table."""
    modelled = {shape.error_code for shape in call.model.service_model.error_shapes}
    listed = {each["code"] for each in rows(call.service) + rows("shared")}
    assert error.code in modelled | listed, f"{call.service} has no error {error.code}; add it, with its source"
