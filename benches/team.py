"""A team's store on MinIO, with 30 ms added to each call, beside the home folder."""

import asyncio
import json
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import botocore.session
from rig import Relay, Rig, basket, rig
from terminal import Terminal

MUDECK = sys.argv[1]
DELAY = 0.03
USER, PASSWORD = "keeper", "not-a-real-secret"
#: In dollars for a thousand, in us-east-1. A listing costs what a write does.
PRICES = {"read": 0.0004, "other": 0.005}
SECONDS_IN_A_MONTH = 30 * 24 * 3600
REQUEST = re.compile(rb"(GET|PUT|DELETE) (\S+) HTTP/1\.1\r\n")
requests: Counter[str] = Counter()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


async def pipe(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await reader.read(1 << 16):
            if found := REQUEST.match(data):
                requests["read" if found[1] == b"GET" and b"list-type" not in found[2] else "other"] += 1
                await asyncio.sleep(DELAY)
            writer.write(data)
            await writer.drain()
    writer.close()


async def relay(port: int, server: int) -> None:
    async def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            replies, onwards = await asyncio.open_connection("127.0.0.1", server)
            await asyncio.gather(pipe(reader, onwards), pipe(replies, writer))

    await (await asyncio.start_server(connect, "127.0.0.1", port, backlog=512)).serve_forever()


@contextmanager
def minio(folder: str) -> Iterator[tuple[str, str]]:
    """Gives its own URL, and the delayed one."""
    port, delayed = free_port(), free_port()
    command = [str(Path(sys.executable).with_name("minio")), "server", "--address", f"127.0.0.1:{port}", folder]
    variables = {"HOME": folder, "MINIO_ROOT_USER": USER, "MINIO_ROOT_PASSWORD": PASSWORD}
    variables |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    with subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while socket.socket().connect_ex(("127.0.0.1", port)):
                time.sleep(0.1)
            threading.Thread(target=asyncio.run, args=[relay(delayed, port)], daemon=True).start()
            yield f"http://127.0.0.1:{port}", f"http://127.0.0.1:{delayed}"
        finally:
            server.kill()


def median(cloud: Rig, line: str) -> float:
    return statistics.median(cloud.run(MUDECK, *line.split()).seconds for _ in range(5))


def compare_deploys(cloud: Rig, name: str, text: str) -> None:
    """Each deploy is of a new app, so that it makes its claim as a first deploy does."""
    times: dict[str, list[float]] = {"local": [], "s3://team/deploys": []}
    for number in range(5):
        for store, seconds in times.items():
            app = f"{name}{store[0]}{number}"
            Path(cloud.home, "basket.yaml").write_text(re.sub("appname: .*", f"appname: {app}", text))
            seconds.append(cloud.run(MUDECK, "deploy", "basket.yaml", "--yes", "--store", store).seconds)
    local, team = map(statistics.median, times.values())
    print(f"deploy, {name}: {local:.2f} s in the home folder, {team:.2f} s in the store, {team / local:.2f} times")


def measure_lag(cloud: Rig) -> None:
    Path(cloud.home, "basket.yaml").write_text(basket(100))
    elsewhere = cloud.variables | {"MUDECK_HOME": f"{cloud.home}/elsewhere"}
    cloud.run(MUDECK, "deploy", "basket.yaml", "--yes", "--id", "WATCHED", "--detach")
    lags = []
    with subprocess.Popen(
        [MUDECK, "watch", "WATCHED", "--json"], env=elsewhere, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as watcher:
        for line in watcher.stdout or []:
            lags.append(time.time() - datetime.fromisoformat(json.loads(line)["at"]).timestamp())
    print(f"a watcher's lag over {len(lags)} events: median {statistics.median(lags):.2f} s, most {max(lags):.2f} s")


def copy_deploy(s3: Any, count: int) -> None:
    for entry in s3.list_objects_v2(Bucket="team", Prefix="many/")["Contents"]:
        content = s3.get_object(Bucket="team", Key=entry["Key"])["Body"].read()
        for number in range(1, count) if "FIRST" in entry["Key"] else []:
            name = f"COPY-{number}"
            body = content.replace(b"FIRST", name.encode())
            s3.put_object(Bucket="team", Key=entry["Key"].replace("FIRST", name), Body=body)


def measure_console(cloud: Rig) -> None:
    settings = Path(cloud.home, ".config/mudeck/settings.yaml")
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text("idle_minutes: 1")
    console = Terminal([MUDECK], cloud.variables | {"MUDECK_HOME": f"{cloud.home}/elsewhere"}, 120, 40)
    console.wait_for("AGED")
    cloud.run(MUDECK, "deploy", "basket.yaml", "--yes", "--id", "NEWS", "--detach")
    began = time.monotonic()
    console.wait_for("NEWS")
    print(f"a console elsewhere shows a new deploy after {time.monotonic() - began:.2f} s")
    console.listen(75)
    requests.clear()
    console.listen(120)
    dollars = sum(PRICES[sort] * count / 1000 for sort, count in requests.items()) * SECONDS_IN_A_MONTH / 120
    print(f"an idle console makes {dict(requests)} requests in 2 minutes, which is ${dollars:.2f} a month")
    console.close()


with (
    tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
    tempfile.TemporaryDirectory() as data,
    rig(home) as cloud,
    minio(data) as (direct, delayed),
):
    cloud.variables |= {"AWS_ACCESS_KEY_ID": USER, "AWS_SECRET_ACCESS_KEY": PASSWORD}
    cloud.variables |= {"MUDECK_SECRETS_KEY": "k" * 32, "MUDECK_STORE_ENDPOINT": delayed}
    for prefix in ("deploys", "many", "aged"):
        cloud.run(MUDECK, "store", "init", f"s3://team/{prefix}", "--no-kms", "--yes")
    compare_deploys(cloud, "wide", basket(33))
    compare_deploys(cloud, "small", basket(1))
    cloud.variables["MUDECK_STORE"] = "s3://team/deploys"
    measure_lag(cloud)

    Path(home, "basket.yaml").write_text(basket(1))
    cloud.variables["MUDECK_STORE"] = "s3://team/many"
    cloud.run(MUDECK, "deploy", "basket.yaml", "--yes", "--id", "FIRST")
    copy_deploy(
        botocore.session.get_session().create_client("s3", "us-east-1", None, False, None, direct, USER, PASSWORD), 500
    )
    print(f"list of 500 deploys: {median(cloud, 'list'):.2f} s", flush=True)

    cloud.variables["MUDECK_STORE"] = "s3://team/aged"
    cloud.run(MUDECK, "deploy", "basket.yaml", "--yes", "--id", "AGED")
    undelayed = cloud.variables | {
        "MUDECK_STORE_ENDPOINT": direct,
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{Relay.moto}",
    }
    for _ in range(999):
        subprocess.run([MUDECK, "groom", "AGED", "-y", "--foreground"], env=undelayed, capture_output=True, check=True)
    print(f"status of a deploy with 1,000 runs: {median(cloud, 'status AGED'):.2f} s", flush=True)
    measure_console(cloud)
