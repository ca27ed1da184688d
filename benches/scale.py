"""How mudeck grows with the job, and how near a deploy comes to its critical path."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from functools import cache
from pathlib import Path

from rig import basket, rig
from terminal import PROJECT, environment

MUDECK = sys.argv[1]


def milliseconds(home: str, *words: str) -> str:
    times = []
    for _ in range(11):
        began = time.perf_counter()
        subprocess.run(
            [MUDECK, *words], cwd=home, env=environment(home, "http://127.0.0.1:9"), check=True, capture_output=True
        )
        times.append(time.perf_counter() - began)
    return f"{statistics.median(times) * 1000:.0f} ms"


def growth(home: str) -> None:
    with rig(home) as bench:
        for each in (1, 33, 330):
            Path(home, "basket.yaml").write_text(basket(each))
            for job in (
                f"deploy basket.yaml --id N{each:03} --yes",
                f"groom N{each:03} --noop",
                f"cleanup N{each:03} --yes",
            ):
                print(f"{3 * each:4} resources  {job.split()[0]:8}{bench.run(MUDECK, *job.split())}", flush=True)
    for number in range(497):
        shutil.copytree(f"{home}/deploys/deploys/N001", f"{home}/deploys/deploys/COPY{number}")
    print("list, 500 deploys:", milliseconds(home, "list"))
    print("check, the three-tier example:", milliseconds(home, "check", str(PROJECT / "baskets/three-tier.yaml")))
    Path(home, "basket.yaml").write_text(basket(1667))
    print("check, 5,001 resources:", milliseconds(home, "check", "basket.yaml"))


def critical_path(home: str) -> None:
    """Behind the strict layer at its full waits. A part's own time includes its polling, so this measures the scheduling."""
    variables = os.environ | {"MOTO_IAM_LOAD_MANAGED_POLICIES": "true", "PYTHONPATH": str(PROJECT / "tests")}
    with subprocess.Popen(
        [sys.executable, "-m", "strict"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=variables
    ) as cloud:
        assert cloud.stdin and cloud.stdout
        print("1 1", file=cloud.stdin, flush=True)
        own = environment(home, f"http://127.0.0.1:{cloud.stdout.readline().strip()}")
        began = time.perf_counter()
        subprocess.run(
            [MUDECK, "deploy", PROJECT / "baskets/three-tier.yaml", "--id", "TIERS", "--yes"],
            env=own,
            check=True,
            capture_output=True,
        )
        took = time.perf_counter() - began
    entries = [json.loads(line) for line in Path(home, "deploys/deploys/TIERS/journal.jsonl").read_text().splitlines()]
    after = {step["row"]: step["after"] for step in entries[1]["event"]["run_started"]["approval"]["plan"]["steps"]}
    moments: dict[str, list[float]] = {}
    for entry in (each for each in entries if "row" in each["event"]):
        moments.setdefault(entry["event"]["row"]["row"], []).append(datetime.fromisoformat(entry["at"]).timestamp())

    @cache
    def end(row: str) -> float:
        return max(map(end, after[row]), default=0.0) + moments[row][-1] - moments[row][0]

    path = max(map(end, after))
    print(f"three-tier deploy, with its plan: {took:.1f} s, {took / path:.2f} times its critical path of {path:.1f} s")


with tempfile.TemporaryDirectory() as folder:
    growth(folder)
    critical_path(folder)
