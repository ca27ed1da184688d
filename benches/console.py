"""The console on a deploy of 5,000 resources, with a log of 10,000 lines a second open.

This script stands in for the worker, whose journal it writes, and for CloudWatch Logs. Once the run has
ended, the console checks all 5,000 for drift.
"""

import fcntl
import itertools
import json
import multiprocessing
import re
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from terminal import Terminal, environment

RESOURCES, LINES_A_MILLISECOND, PAGE = 5000, 10, 5000
IDENTITY = "<GetCallerIdentityResponse><GetCallerIdentityResult><Account>1</Account></GetCallerIdentityResult></GetCallerIdentityResponse>"
EMPTY_CBOR_MAP = b"\xa0"
SITE = {"cloud": "AWS", "region": "us-east-1"}
TAGS = {f"MU-{name}": "x" * 24 for name in ("APP", "ENV", "MASTER-ID", "MASTER-NAME", "HANDLE", "OWNER")} | {
    "MU-ID": "BIG"
}
#: How many calls the server has had, but for those that read the log.
POLLS = multiprocessing.Value("i", 0)


def tags_of(name: str) -> dict[str, str]:
    row = f"log/{name.removeprefix('BIG-')}"
    return TAGS | {"MU-PART": row, "MU-TOKEN": row, "Name": name}


def described(action: str, request: dict[str, Any]) -> dict[str, Any]:
    if action == "ListTagsForResource":
        return {"tags": tags_of(request["resourceArn"].rsplit(":", 1)[1])}
    start = int(request.get("nextToken", 0))
    names = [f"BIG-n{number}" for number in range(start, start + 50)]
    groups = [{"logGroupName": name, "arn": f"arn:aws:logs:us-east-1:1:log-group:{name}:*"} for name in names]
    return {"logGroups": groups, "nextToken": str(start + 50) if start + 50 < RESOURCES else ""}


class Logs(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    first_line = 0

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        action = self.headers.get("X-Amz-Target", self.path).rsplit(".", 1)[-1]
        self.send_response_only(200)
        if action == "FilterLogEvents":
            reply = self.page(json.loads(body)).encode()
        elif action.endswith("GetMetricData"):
            self.send_header("smithy-protocol", "rpc-v2-cbor")
            reply = EMPTY_CBOR_MAP
        else:
            reply = (json.dumps(described(action, json.loads(body))) if action != "/" else IDENTITY).encode()
        POLLS.value += action != "FilterLogEvents"
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def page(self, request: dict[str, Any]) -> str:
        newest = int(time.time() * 1000) * LINES_A_MILLISECOND
        Logs.first_line = Logs.first_line or newest
        start = int(request.get("nextToken") or max(request["startTime"] * LINES_A_MILLISECOND, Logs.first_line))
        events = ",".join(
            f'{{"eventId":"{line}","timestamp":{line // LINES_A_MILLISECOND},"logStreamName":"web","message":"GET /products 200 line {line - Logs.first_line}."}}'
            for line in range(start, min(start + PAGE, newest))
        )
        return f'{{"events":[{events}],"nextToken":"{start + PAGE if start + PAGE < newest else ""}"}}'


class Worker:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        self.journal, self.lock, self.numbers = (
            (folder / "journal.jsonl").open("w", 1),
            (folder / "lock").open("w"),
            itertools.count(1),
        )
        fcntl.flock(self.lock, fcntl.LOCK_EX)
        self.rows = [f"log/n{number}" for number in range(RESOURCES)]
        steps = [
            {
                "row": row,
                "resource": row,
                "kind": "aws.log_group",
                "noun": "log group",
                "name": row,
                "action": "create",
                "expected": 9,
            }
            for row in self.rows
        ]
        parts = [
            {"address": row, "resource": row, "kind": "aws.log_group", "site": SITE, "tags": TAGS, "want": {}}
            | {"name": {"stem": row.replace("log/", "BIG-")}}
            for row in self.rows
        ]
        (folder / "orders").mkdir()
        (folder / "orders/1.json").write_text(json.dumps({"approval": {"plan": {"steps": steps}}, "parts": parts}))
        self.write(
            created={
                "id": "BIG",
                "appname": "big",
                "environment": "dev",
                "owner": "o",
                "created_by": "ops",
                "host": "h",
            }
        )
        self.write(
            run_started={
                "run": 1,
                "approval": {"plan": {"whole": True, "steps": steps}, "accounts": {"": "1"}, "regions": ["us-east-1"]},
            }
        )
        for row in self.rows:
            self.write(row={"row": row, "state": "working", "message": "creating"})
        # Every hundredth is left at work, so that each screenful has some.
        for row in self.rows:
            if not row.endswith("07"):
                self.finish(row)

    def write(self, **event: Any) -> None:
        print(
            json.dumps({"v": 1, "seq": next(self.numbers), "at": datetime.now(UTC).isoformat(), "event": event}),
            file=self.journal,
        )

    def end(self) -> None:
        self.write(run_ended={"outcome": "cancelled", "message": "", "followed": False})
        self.lock.close()

    def finish(self, row: str) -> None:
        name = row.replace("log/", "BIG-")
        record = {
            "token": row,
            "address": row,
            "resource": row,
            "kind": "aws.log_group",
            "site": SITE,
            "name": name,
            "asked_name": name,
            "want": {},
            "tags": tags_of(name),
        }
        self.write(record=record)
        for call in ("CreateLogGroup", "PutRetentionPolicy", "CreateLogStream"):
            self.write(writing={"row": row, "token": row, "call": f"logs:{call}"})
        self.write(
            record=record
            | {
                "id": name,
                "settled": True,
                "outputs": {"id": row, "log_group": row, "arn": f"arn:aws:logs:us-east-1:1:{row}"},
            }
        )
        self.write(row={"row": row, "state": "ready", "message": ""})


def until(terminal: Terminal, sign: bytes, began: float) -> float:
    seen = b""
    while sign not in seen:
        seen = seen[-20:] + terminal.read(5)
    return (time.perf_counter() - began) * 1000


def key_times(terminal: Terminal) -> list[float]:
    """From a key to the frame that shows it: the tree's title changes with the selection."""
    times = []
    for key in "jk" * 500:
        terminal.listen(0.02)
        began = time.perf_counter()
        terminal.press(key)
        times.append(until(terminal, b"\x1b[2;", began))
    return times


def p99(times: list[float]) -> float:
    return statistics.quantiles(times, n=100)[98]


def cpu_milliseconds(pid: int) -> float:
    return sum(int(task.read_text().split()[0]) for task in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e6


def memory(pid: int) -> str:
    figures = Path(f"/proc/{pid}/status").read_text() + Path(f"/proc/{pid}/smaps_rollup").read_text()
    peak, share = (int(re.findall(rf"{name}:\s*(\d+)", figures)[0]) / 1024 for name in ("VmHWM", "Pss"))
    return f"memory: {peak:.0f} MiB at its peak, {share:.0f} MiB as PSS now"


def measure(mudeck: str, home: str, endpoint: str) -> None:
    worker = Worker(Path(home, "deploys/deploys/BIG"))
    frames, trees = [], []
    for last in [False] * 8 + [True]:
        began = time.perf_counter()
        terminal = Terminal([mudeck, "watch", "BIG"], environment(home, endpoint), 160, 48)
        frames.append(until(terminal, b"detach", began))
        trees.append(until(terminal, b"log/n", began))
        if not last:
            terminal.close()
    print(
        f"first frame: {statistics.median(frames):.0f} ms; with the whole tree: {statistics.median(trees):.0f} ms (medians of 9)"
    )

    terminal.listen(1)
    written = 0
    for row in [row for row in worker.rows if row.endswith("07")][1:31]:
        worker.finish(row)
        written += terminal.listen(0.5)
    print(f"watching a deploy, two parts finishing a second: {written / 15 / 1000:.2f} kB/s")

    terminal.press("jl")
    began = time.perf_counter()
    terminal.wait_for("GET /products")
    # The log has taken the focus, and the keys are timed in the tree.
    terminal.press("\t")
    times = key_times(terminal)
    flood = time.perf_counter() - began
    lines = max(int(number) for number in re.findall(r"line (\d+)\.", terminal.text()))
    print(
        f"key to frame: median {statistics.median(times):.1f} ms, p99 {p99(times):.1f} ms, at {lines / flood:.0f} lines/s"
    )
    print(memory(terminal.pid))

    terminal.press("\t\t\tx")
    worker.end()
    terminal.listen(15)
    before, polls, began = cpu_milliseconds(terminal.pid), POLLS.value, time.perf_counter()
    print(
        f"checking for drift, 5 s: {terminal.listen(5)} bytes, {cpu_milliseconds(terminal.pid) - before:.0f} ms of CPU"
    )
    slowest = p99(key_times(terminal))
    rate = (POLLS.value - polls) / (time.perf_counter() - began)
    print(f"meanwhile: {rate:.1f} calls/s, key to frame p99 {slowest:.1f} ms, {memory(terminal.pid)}")
    assert "checking" in terminal.text(), terminal.text()

    while "checking" in terminal.text():
        terminal.listen(1)
    slowest = p99(key_times(terminal))
    print(f"once all are checked: key to frame p99 {slowest:.1f} ms, {memory(terminal.pid)}")
    terminal.close()


def serve() -> str:
    """Starts the log server, and returns its endpoint."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Logs)
    multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_address[1]}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        measure(sys.argv[1], home, serve())
