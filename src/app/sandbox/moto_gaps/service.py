"""Lets a class of ours answer the calls of one of moto's services."""

import inspect
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from moto.core.exceptions import ServiceException
from moto.core.responses import ActionResult
from moto.utilities.utils import get_partition

Data = dict[str, Any]
Own = TypeVar("Own", bound="Service")
#: By class, account and region.
SERVICES: dict[tuple[type, str, str], Any] = {}
#: moto answers each call on a thread of its own, and work that has come due must be done once.
TURN = threading.RLock()


def refuse_if(condition: object, code: str, message: str) -> None:
    if condition:
        raise ServiceException(code, message)


class Service:
    """One account's objects in one region. A method that takes `given` answers the call of its name."""

    #: Every region has the same objects.
    is_global = False

    def __init__(self, account: str, region: str) -> None:
        self.account, self.region = account, region

    def arn(self, service: str, resource: str) -> str:
        return f"arn:{get_partition(self.region)}:{service}:{self.region}:{self.account}:{resource}"

    def catch_up(self) -> None:
        """Does what has come due since the last call."""

    @classmethod
    def of(cls: type[Own], account: str, region: str) -> Own:
        place = (account, "us-east-1" if cls.is_global else region)
        if (cls, *place) not in SERVICES:
            SERVICES[(cls, *place)] = cls(*place)
        found: Own = SERVICES[(cls, *place)]
        return found

    @classmethod
    def answer_for(cls, responses: type) -> None:
        def handler(name: str) -> Callable[[Any], ActionResult]:
            def answer(response: Any) -> ActionResult:
                with TURN:
                    service = cls.of(response.current_account, response.region)
                    service.catch_up()
                    result = getattr(service, name)(response.params)
                    service.catch_up()
                return ActionResult(result or {})

            return answer

        for name, method in inspect.getmembers(cls, inspect.isfunction):
            if list(inspect.signature(method).parameters) == ["self", "given"]:
                setattr(responses, name, handler(name))
