"""Nothing runs in moto, so nothing logs. Until something is written to a log, this makes up lines that say so."""

import json
import random
import time
from typing import Any

from moto.logs.models import LogGroup
from moto.logs.utils import EventMessageFilter

from .service import Data

SECONDS_APART, SECONDS_KEPT, PAGE = 2, 24 * 3600, 2000
PATHS = ["/", "/health", "/products?q=socks", "/products/2041", "/basket", "/orders"]


def message(chance: random.Random) -> str:
    path, took = chance.choice(PATHS), chance.randint(2, 180)
    lines: list[tuple[int, str | Data]] = [
        (22, f"GET {path} 200 {took}ms"),
        (5, {"level": "info", "msg": "order placed", "order": chance.randint(7000, 7999)}),
        (3, {"level": "debug", "msg": "cache miss", "path": path}),
        (3, {"level": "warn", "msg": "slow query", "ms": 900 + took}),
        (2, {"level": "error", "msg": "payment timed out"}),
        (1, f"ERROR POST /orders 502 {5000 + took}ms"),
    ]
    [(_, line)] = chance.choices(lines, [weight for weight, _ in lines])
    return f"(made up) {line}" if isinstance(line, str) else json.dumps({"made_up": True} | line)


def event(group: str, second: int) -> Data:
    """The same log always has the same line for the same second."""
    chance = random.Random(f"{group}{second}")
    stream, at = f"sandbox-{chance.randint(1, 2)}", second * 1000 - chance.randrange(1000)
    return {"eventId": str(second), "timestamp": at, "logStreamName": stream, "message": message(chance)}


def install() -> None:
    recorded = LogGroup.filter_log_events

    def filter_log_events(group: Any, *given: Any) -> Any:
        if any(stream.events for stream in group.streams.values()):
            return recorded(group, *given)
        name, _, start, end, _, token, pattern, _ = given
        now = int(time.time())
        first = int(token) if token else max((start or 0) // 1000, now - SECONDS_KEPT)
        last = min(end // 1000 + 1, now) if end else now
        seconds = range(first + -first % SECONDS_APART, last + 1, SECONDS_APART)
        wanted = EventMessageFilter(pattern)
        events = [
            each
            for each in (event(name, second) for second in seconds[:PAGE])
            if (start or 0) <= each["timestamp"] <= (end or now * 1000) and wanted.matches(each["message"])
        ]
        return events, str(seconds[PAGE]) if len(seconds) > PAGE else None, []

    setattr(LogGroup, filter_log_events.__name__, filter_log_events)
