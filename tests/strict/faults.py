"""Faults: those that a test scripts, and seeded ones that come at random."""

import random
import re
from dataclasses import dataclass
from typing import Any

from .google import GoogleCall
from .wire import AwsError, Call


@dataclass
class Fault:
    """What to `do` to the calls that match, after letting `skip` of them by.

    error: answer with `code`. answer: answer with `result`. drop: do it, and lose the reply.
    late: lose it, and do it after all when it is repeated.
    hang: neither do it nor answer. freeze_before, freeze_after: hang it, undone or done, and
    every call that follows.
    """

    do: str
    #: A pattern for the action, or `write`.
    action: str = ".*"
    #: A pattern for the parameters.
    holding: str = ""
    skip: int = 0
    times: int = 1
    #: A call that the cloud refuses is answered as usual, and the fault waits for the next.
    if_accepted: bool = False
    code: str = ""
    message: str = ""
    status: int = 400
    result: Any = None

    def strikes(self, call: Call | GoogleCall) -> bool:
        is_named = call.is_write if self.action == "write" else re.fullmatch(self.action, call.action)
        if not is_named or not re.search(self.holding, str(call.params)) or self.times == 0:
            return False
        self.skip -= 1
        self.times -= self.skip < 0
        return self.skip < 0

    def error(self) -> AwsError:
        return AwsError(self.code, self.message, self.status)


class Faults:
    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        #: A plan reads prices beside its other calls, and their timing must not shift those calls' faults.
        self.chance_for_prices = random.Random(0)
        self.scripted: list[Fault] = []
        self.expired: list[str] = []
        #: What to do to each write the first time that it is sent.
        self.first_writes = ""
        self.sent: set[str] = set()
        self.throttle_rate = 0.02
        self.drop_rate = 0.02

    def pick(self, call: Call | GoogleCall) -> Fault | None:
        if call.key in self.expired:
            return Fault("error", code="RequestExpired" if call.service == "ec2" else "ExpiredToken", status=403)
        if scripted := next((fault for fault in self.scripted if fault.strikes(call)), None):
            return scripted
        if self.first_writes and call.is_write and call.gist not in self.sent:
            self.sent.add(call.gist)
            return Fault(self.first_writes)
        roll = (self.chance_for_prices if call.service == "pricing" else self.chance).random()
        if roll < self.throttle_rate and call.service == "s3":
            return Fault("error", code="SlowDown", status=503)
        if roll < self.throttle_rate:
            return Fault(
                "error", code="RequestLimitExceeded" if call.service == "ec2" else "Throttling", message="Rate exceeded"
            )
        return Fault("drop") if roll < self.throttle_rate + self.drop_rate else None
