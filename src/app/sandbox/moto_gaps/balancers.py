"""moto allows a balancer or a target group 10 tags, where AWS's guide allows 50."""

from typing import Any

from moto.elb.models import LoadBalancer
from moto.elbv2.models import ELBv2Backend


def add_tags(backend: Any, resource_arns: list[str], tags: list[dict[str, str]]) -> None:
    for arn in resource_arns:
        backend._get_resource_by_arn(arn)
        backend.tagging_service.tag_resource(arn, tags)


def add_tag(classic: Any, key: str, value: str) -> None:
    classic.tags[key] = value


def install() -> None:
    setattr(LoadBalancer, add_tag.__name__, add_tag)
    setattr(ELBv2Backend, add_tags.__name__, add_tags)
