"""Takes the example from plan to teardown behind the tests' strict layer, which makes things take time.

Then it shows the production example with something wrong.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from typing import Any

from camera import picture
from PIL import Image
from terminal import PROJECT, Terminal, environment

ID = "SHOP-DEV-QK"
LINES = ["GET /health 200 2ms", "GET /products?q=socks 200 41ms", "WARN stock is low for item 2041", "POST /orders 201 88ms",
         '{"event": "order", "id": 7731, "total": 24.5}', "ERROR payment gateway timed out", "POST /orders 502 5003ms"]  # fmt: skip


class Tour:
    def __init__(self, mudeck: str, home: str, endpoint: str) -> None:
        self.endpoint = endpoint
        self.control("set", throttle_rate=0, drop_rate=0, creation_seconds=28)
        self.mudeck, self.variables = mudeck, environment(home, endpoint) | {"MUDECK_TIME_SCALE": "0.5"}
        # An earlier run gives this one its estimates.
        for command in ("deploy baskets/shop.yaml --id EARLIER --yes", "cleanup EARLIER --skipsnapshots --yes"):
            subprocess.run([self.mudeck, *command.split()], env=self.variables, check=True, capture_output=True)
        self.terminal = Terminal([self.mudeck, "deploy", "baskets/shop.yaml", "--id", ID], self.variables, 140, 36)
        self.frames: list[Image.Image] = []

    def control(self, command: str, **given: Any) -> None:
        urllib.request.urlopen(f"{self.endpoint}/_strict/{command}", json.dumps(given).encode()).close()

    def log(self, group: str, lines: list[str]) -> None:
        events = [{"timestamp": int(time.time() * 1000), "message": line} for line in lines]
        params = {"logGroupName": f"{ID}-{group}", "logStreamName": f"{ID}-{group}", "logEvents": events}
        self.control("ask", service="logs", region="us-east-1", operation="PutLogEvents", params=params)

    def shoot(self, keys: str, sign: str, name: str = "", frames: int = 0) -> None:
        self.terminal.press(keys)
        self.terminal.wait_for(sign)
        self.terminal.listen(0.2)
        self.terminal.text()
        image = picture(self.terminal.screen)
        self.frames += [image] * frames
        if name:
            image.save(PROJECT / f"screenshots/{name}.png", optimize=True)

    def show_trouble(self) -> None:
        """The production example, on a bad day."""
        command = [self.mudeck, "deploy", "baskets/webapp.yaml", "--id", "WEBAPP", "--yes"]
        subprocess.run(command, env=self.variables, check=True, capture_output=True)
        firing = {"StateValue": "ALARM", "StateReason": "Threshold Crossed: 1 datapoint was less than the threshold."}
        for service, operation, params in [
            ("cloudwatch", "SetAlarmState", {"AlarmName": "WEBAPP-DATABASE-ORDERS-FULL"} | firing),
            ("sqs", "SetQueueAttributes", {"QueueUrl": "WEBAPP-JOBS", "Attributes": {"VisibilityTimeout": "99"}}),
        ]:
            self.control("ask", service=service, region="us-east-1", operation=operation, params=params)
        self.terminal = Terminal([self.mudeck, "watch", "WEBAPP"], self.variables, 160, 44)
        self.shoot("", "1 drifted")
        self.terminal.listen(10)
        self.shoot(":go msg_queue/jobs\r", "30 -> 99", "health")
        self.shoot(":go database/orders\r-\tz", "alarm at", "metrics")
        self.terminal.close()

    def film(self, until: str) -> None:
        while until not in self.terminal.text():
            self.shoot("", "", frames=1)

    def go(self) -> None:
        self.shoot("", "to create", "plan", 5)
        self.shoot("y", "deploying", frames=1)
        self.film("AWS is starting it")
        self.shoot("", "", "deploy")
        self.film("deploy done")
        self.log("APP", LINES)
        self.log(
            "CATALOG-SLOWLOG", ["took[912ms] index[products] query[socks]", "took[1.4s] index[products] query[wool]"]
        )
        self.shoot(":logs log/app\r:logs search_domain/catalog\r", "took[1.4s]")
        self.shoot("", "payment", "logs", 6)
        self.shoot("g[", "critical path", "timeline", 5)
        self.shoot("]", "kibana")
        for theme in ("light", "high-contrast", "ascii", "dark"):
            self.shoot(f":theme {theme}\r", f"Theme: {theme}", f"theme-{theme}")
        self.shoot("X", "to confirm", frames=3)
        self.shoot("\x1b[B ", "kept as asked", "teardown", 5)
        self.shoot(" ", "32 to delete")
        self.shoot("shop", "confirm: shop", frames=2)
        self.terminal.press("\r")
        self.film("cleanup done")
        self.shoot("", "", frames=5)
        self.terminal.close()
        self.frames[0].save(
            PROJECT / "screenshots/tour.gif", save_all=True, append_images=self.frames[1:], duration=450, loop=0
        )


def main() -> None:
    variables = os.environ | {"MOTO_IAM_LOAD_MANAGED_POLICIES": "true"}
    with (
        subprocess.Popen(
            [sys.executable, "-m", "strict"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=variables
        ) as cloud,
        tempfile.TemporaryDirectory() as home,
    ):
        assert cloud.stdin and cloud.stdout
        print("1 0.5", file=cloud.stdin, flush=True)
        tour = Tour(sys.argv[1], home, f"http://127.0.0.1:{cloud.stdout.readline().strip()}")
        tour.go()
        tour.show_trouble()


main()
