"""What the layers have in common."""

import inspect
from collections.abc import Callable
from typing import Any

import botocore.session
from botocore import xform_name
from moto.core.utils import get_service_model

from .cloud import Cloud
from .wire import SERVICES, AwsError, Call, Data, Forward

#: Less the names that calls are signed with and never known by, such as `es`.
KNOWN_SERVICES = set(botocore.session.get_session().get_available_services()) - SERVICES.keys()


def handler_name(service: str, operation: str) -> str:
    return f"{service.replace('-', '_')}_{xform_name(operation)}"


def check_handler(name: str, method: Callable[..., object]) -> None:
    """A method that begins with a service, or takes what a handler takes, must be named after an operation."""
    services = [service for service in KNOWN_SERVICES if name.startswith(handler_name(service, ""))]
    takes = [each.annotation for each in inspect.signature(method).parameters.values()][1:]
    names = (handler_name(service, each) for service in services for each in get_service_model(service).operation_names)
    if (services or takes == [Call, Forward]) and name not in names:
        raise TypeError(f"{method.__module__}: {name} would never be called, since botocore has no such operation")


class Layer:
    """Hands each call to the method named after it, such as `ec2_create_vpc`, or else onwards."""

    def __init_subclass__(cls) -> None:
        for name, method in vars(cls).items():
            if inspect.isfunction(method) and not name.startswith("__"):
                check_handler(name, method)

    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud

    def __call__(self, call: Call, forward: Forward) -> Data:
        handler = getattr(self, handler_name(call.service, call.model.name), None)
        result = handler(call, forward) if handler else None
        return forward(call) if result is None else dict(result)


def refuse_if(condition: Any, code: str, message: str, status: int = 400) -> None:
    if condition:
        raise AwsError(code, message, status)
