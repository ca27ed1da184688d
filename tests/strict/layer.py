"""What the layers have in common."""

from typing import Any

from botocore import xform_name

from .cloud import Cloud
from .wire import AwsError, Call, Data, Forward


class Layer:
    """Hands each call to the method named after it, such as `ec2_create_vpc`, or else onwards."""

    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud

    def __call__(self, call: Call, forward: Forward) -> Data:
        handler = getattr(self, f"{call.service}_{xform_name(call.model.name)}", None)
        result = handler(call, forward) if handler else None
        return forward(call) if result is None else dict(result)


def refuse_if(condition: Any, code: str, message: str, status: int = 400) -> None:
    if condition:
        raise AwsError(code, message, status)
