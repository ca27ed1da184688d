"""What ECS does by itself as time passes."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import partial

Work = Callable[[], object]


@dataclass
class Steering:
    """The sandbox sets only the scale. The tests set them all."""

    #: How many seconds one of AWS's takes.
    scale: float = 0
    #: Every task fails to start, for this reason.
    start_failure: str = ""
    #: New tasks stay pending.
    is_stuck: bool = False
    #: Does some work after so many of AWS's seconds, whether or not ECS is called again.
    later: Callable[[float, Work], None] | None = None


STEERING = Steering()


@dataclass(eq=False)
class Timer:
    due: float
    work: Work


class Clock:
    """Work counts from when it was due, so a rollout takes as long however seldom it is read."""

    def __init__(self) -> None:
        self.now = time.time()
        self.timers: list[Timer] = []

    def stamp(self) -> datetime:
        return datetime.fromtimestamp(self.now, timezone.utc)

    def after(self, seconds: float, work: Work) -> None:
        timer = Timer(self.now + seconds * STEERING.scale, work)
        self.timers.append(timer)
        if STEERING.later:
            STEERING.later(seconds, partial(self.insist, timer))

    def retry(self, seconds: float, work: Work) -> None:
        """For work that may repeat for ever, which must take real time at any scale."""
        self.timers.append(Timer(time.time() + max(seconds * STEERING.scale, 0.2), work))

    def insist(self, timer: Timer) -> None:
        """The tests may skip ahead to it."""
        self.catch_up()
        if timer in self.timers:
            self.timers.remove(timer)
            timer.work()

    def catch_up(self) -> None:
        until = time.time()
        while due := [timer for timer in self.timers if timer.due <= until]:
            first = min(due, key=lambda timer: timer.due)
            self.timers.remove(first)
            self.now = first.due
            first.work()
        self.now = until
