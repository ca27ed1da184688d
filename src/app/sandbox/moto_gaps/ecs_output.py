"""Nothing runs in a task, so this makes up what its containers write to their logs."""

from .ecs_place import Place
from .service import Data

STARTING = ["starting", "configuration loaded"]
SERVING = ["ready for connections", "GET /health 200 2ms", "GET / 200 14ms"]
UNWELL = ["ready for connections", "GET /health 503 1ms", "GET /health 503 1ms"]
CRASHING = [
    "Traceback (most recent call last):",
    '  File "/app/main.py", line 12, in <module>',
    "KeyError: 'DATABASE_URL'",
]


def options_of(container: Data) -> Data:
    logging = container.get("logConfiguration", {})
    return dict(logging.get("options", {})) if logging.get("logDriver") == "awslogs" else {}


def open_log(place: Place, container: Data) -> bool:
    """Returns whether the container has what it needs for logging."""
    options, logs = options_of(container), place.logs()
    group = options.get("awslogs-group")
    if options.get("awslogs-create-group") == "true" and group not in logs.groups:
        logs.create_log_group(group, {})
    return not options or group in logs.groups


def write(place: Place, container: Data, task: str, lines: list[str]) -> None:
    options = options_of(container)
    if not (group := place.logs().groups.get(options.get("awslogs-group"))):
        return
    prefix = options.get("awslogs-stream-prefix")
    stream = f"{prefix}/{container['name']}/{task}" if prefix else task
    if stream not in group.streams:
        group.create_log_stream(stream)
    # A millisecond apart, so that they keep their order.
    first = int(place.clock.now * 1000) - len(lines)
    texts = enumerate(f"(made up) {line}" for line in lines)
    group.put_log_events(stream, [{"timestamp": first + n, "message": text} for n, text in texts])
