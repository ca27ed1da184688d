"""Takes the README's example from plan to teardown in the sandbox.

Then it shows the production example with something wrong, and the two side by side.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import boto3
from camera import picture
from PIL import Image
from terminal import PROJECT, Terminal, environment

SHOP, WEBAPP = "SHOP-DEV-QK", "WEBAPP-PROD"


class Tour:
    terminal: Terminal

    def __init__(self, mudeck: str, home: str) -> None:
        self.command = [mudeck, "--sandbox"]
        moto = Path(sys.executable).with_name("moto_server")
        self.variables = environment(home, "http://127.0.0.1:9") | {"MUDECK_MOTO": str(moto)}
        self.frames: list[Image.Image] = []

    def run(self, arguments: str) -> bytes:
        command = self.command + arguments.split()
        return subprocess.run(command, env=self.variables, check=True, capture_output=True).stdout

    def open(self, arguments: str, columns: int, rows: int) -> None:
        self.terminal = Terminal(self.command + arguments.split(), self.variables, columns, rows)

    def shoot(self, keys: str, sign: str, name: str = "", frames: int = 0) -> None:
        self.terminal.press(keys)
        self.terminal.wait_for(sign)
        # This is also long enough for keys to work again after a dialog.
        self.terminal.listen(0.6)
        self.terminal.text()
        image = picture(self.terminal.screen)
        self.frames += [image] * frames
        if name:
            image.save(PROJECT / f"screenshots/{name}.png", optimize=True)

    def film(self, until: str) -> None:
        while until not in self.terminal.text():
            self.shoot("", "", frames=1)

    def show_example(self) -> None:
        # An earlier run gives this one its estimates.
        self.run("deploy baskets/shop.yaml --id EARLIER --yes")
        self.run("cleanup EARLIER --skipsnapshots --yes")
        self.open(f"deploy baskets/shop.yaml --id {SHOP}", 132, 35)
        self.shoot("", "Cost: $", "plan", 6)
        self.shoot("y", "left", frames=1)
        self.film("deploy done")
        self.shoot("jk", "green", frames=6)
        for theme in ("light", "high-contrast", "ascii", "dark"):
            self.shoot(f":theme {theme}\r", f"Theme: {theme}", f"theme-{theme}")
        self.shoot("w", "critical path", "timeline", 6)
        self.shoot("w:go server/web\r\rd", "It needs", frames=6)
        self.shoot("d\rgl", "made up", "logs", 5)
        self.shoot("/error\r", "/error", frames=4)
        self.shoot("xX", "to confirm", "teardown", 6)
        self.shoot("shop", "confirm: shop", frames=2)
        self.terminal.press("\r")
        self.film("cleanup done")
        self.shoot("", "", frames=5)
        self.terminal.close()
        first, *rest = self.frames
        first.save(PROJECT / "screenshots/tour.gif", save_all=True, append_images=rest, duration=450, loop=0)

    def make_trouble(self) -> None:
        endpoint = json.loads(self.run("sandbox status --json"))["endpoint"]
        session = boto3.Session("test", "test", region_name="us-east-1")
        session.client("cloudwatch", endpoint_url=endpoint).set_alarm_state(
            AlarmName=f"{WEBAPP}-DATABASE-ORDERS-FULL",
            StateValue="ALARM",
            StateReason="Threshold Crossed: 1 datapoint was less than the threshold.",
        )
        session.client("sqs", endpoint_url=endpoint).set_queue_attributes(
            QueueUrl=f"{WEBAPP}-JOBS", Attributes={"VisibilityTimeout": "99"}
        )

    def show_production(self) -> None:
        self.run(f"deploy baskets/webapp.yaml -e prod --id {WEBAPP} --yes")
        self.open(f"watch {WEBAPP}", 160, 48)
        self.shoot("", "healthy at")
        self.run("deploy baskets/shop.yaml --id SHOP-DEV-TV --yes --detach")
        self.shoot("", "SHOP-DEV-TV")
        self.shoot(":go SHOP\r", "AWS is starting it")
        self.shoot("l", "made up")
        self.shoot("\x1b", "https://ec2", "deploy")
        self.terminal.wait_for("deploy done")
        self.terminal.close()
        self.run("cleanup SHOP-DEV-TV --skipsnapshots --yes")

        self.run(f"groom {WEBAPP} -p size=t3.small --yes")
        self.make_trouble()
        self.open(f"watch {WEBAPP}", 132, 35)
        self.shoot("", "1 drifted")
        self.terminal.listen(5)
        self.shoot(":go msg_queue/jobs\r", "30 -> 99", "health")
        self.shoot("H", "rev 2", "history")
        self.shoot(":go database/orders\r-\tz", "alarm at", "metrics")
        self.terminal.close()


with tempfile.TemporaryDirectory() as folder:
    tour = Tour(sys.argv[1], folder)
    try:
        tour.show_example()
        tour.show_production()
    finally:
        tour.run("sandbox stop")
