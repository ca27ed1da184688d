"""moto in this process, a client that reaches it directly, and the layer's clock."""

import io
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import botocore.config
import botocore.session
from botocore import xform_name
from botocore.awsrequest import AWSResponse
from botocore.parsers import create_parser
from moto.awslambda.models import LambdaFunction
from moto.core.config import default_user_config
from moto.ec2.models import EC2Backend
from moto.moto_api._internal import mock_random
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from urllib3.response import HTTPResponse
from werkzeug.test import Client

import moto_gaps

from .partition import stock_gov_cloud
from .shortcuts import install_shortcuts
from .wire import READS, AwsError, Call, Data, Reply, stated_length

ACCOUNT = "123456789012"
#: What a repeatable cloud calls itself, whatever its port. Nothing listens there.
FIXED_HOST = "127.0.0.1:9"
SET_UP_REGION = EC2Backend.__init__


def set_up_region(backend: EC2Backend, region_name: str, account_id: str) -> None:
    """Gives a region's default VPC the same ids in every cloud, whichever call is the first to reach it."""
    state = mock_random.getstate()
    mock_random.seed(f"{account_id} {region_name}")
    SET_UP_REGION(backend, region_name, account_id)
    mock_random.setstate(state)


class Cloud:
    is_real = False
    id = ACCOUNT

    def __init__(self) -> None:
        self.scale = 1.0
        # moto would run functions in Docker.
        default_user_config["lambda"] = {"use_docker": False}
        patch.object(LambdaFunction, "_invoke_lambda", return_value=("{}", False, "")).start()
        patch.object(EC2Backend, "__init__", set_up_region).start()
        moto_gaps.install()
        install_shortcuts()
        stock_gov_cloud()
        self.moto = Client(DomainDispatcherApplication(create_backend_app), use_cookies=False)
        self.session = botocore.session.get_session()
        self.session.register("before-send", self.send)
        self.clients: dict[tuple[str, str], Any] = {}
        self.timers: list[tuple[float, Callable[[], object]]] = []
        #: Whether the same writes must make the same ids and URLs again, as a recording needs.
        self.is_repeatable = False
        self.write_counts: Counter[str] = Counter()
        self.other_account = ""

    @contextmanager
    def acting_as(self, key: str) -> Iterator[None]:
        """An access key that is all digits belongs to the account of that number."""
        before, self.other_account = self.other_account, key if key.isdigit() else ""
        try:
            yield
        finally:
            self.other_account = before

    @contextmanager
    def seeded(self, service: str, operation: str) -> Iterator[None]:
        """A write's ids depend only on how many of its sort have succeeded, so that no other call can shift them.

        Every recording's ids come from this seed, so it cannot change.
        """
        if not self.is_repeatable or operation.startswith(READS):
            yield
            return
        action = f"{service}:{operation}"
        mock_random.seed(f"{action} {self.write_counts[action]}")
        yield
        self.write_counts[action] += 1

    def raw(self, method: str, url: str, headers: dict[str, str], body: bytes) -> Reply:
        if self.other_account:
            headers = headers | {"x-moto-account-id": self.other_account}
        length = stated_length(headers, body)
        reply = self.moto.open(url, method=method, headers=headers, data=body, environ_overrides=length)
        return Reply(reply.status_code, dict(reply.headers), reply.get_data())

    def send(self, request: Any, **_: object) -> AWSResponse:
        body = request.body.read() if hasattr(request.body, "read") else request.body or b""
        headers = {
            name: value.decode() if isinstance(value, bytes) else value for name, value in request.headers.items()
        }
        reply = self.raw(request.method, request.url, headers, body)
        stream = HTTPResponse(io.BytesIO(reply.body), preload_content=False)
        return AWSResponse(request.url, reply.status, reply.headers, stream)

    def client(self, service: str, region: str) -> Any:
        if (service, region) not in self.clients:
            config = botocore.config.Config(
                retries={"total_max_attempts": 1}, request_checksum_calculation="when_required"
            )
            self.clients[service, region] = self.session.create_client(
                service,
                region,
                endpoint_url="http://127.0.0.1",
                aws_access_key_id="judge",
                aws_secret_access_key="judge",
                config=config,
            )
        return self.clients[service, region]

    def ask(self, service: str, region: str, operation: str, /, **params: Any) -> Data:
        """Calls moto itself, for every page."""
        client, name = self.client(service, region), xform_name(operation)
        if client.can_paginate(name):
            return dict(client.get_paginator(name).paginate(**params).build_full_result())
        with self.seeded(service, operation):
            return dict(getattr(client, name)(**params))

    def ec2(self, call: Call, operation: str, **filters: str) -> list[Data]:
        """The items of a listing. `vpc_id` is the filter `vpc-id`, and `a__b` is `a.b`."""
        spelt = [
            {"Name": name.replace("__", ".").replace("_", "-"), "Values": [value]} for name, value in filters.items()
        ]
        result = self.ask(
            "ec2", call.region, operation, **{"Filter" if operation == "DescribeNatGateways" else "Filters": spelt}
        )
        items = next((value for value in result.values() if isinstance(value, list)), [])
        return [inner for item in items for inner in item["Instances"]] if operation == "DescribeInstances" else items

    def relay(self, call: Call) -> Reply:
        request, url, headers = call.request, call.request.url, dict(call.request.headers)
        # moto makes a queue's URL from the host that it is asked at.
        if self.is_repeatable and call.service == "sqs":
            url, headers["Host"] = url.replace(request.host, FIXED_HOST, 1), FIXED_HOST
        return self.raw(request.method, url, headers, request.get_data())

    def forward(self, call: Call) -> tuple[Reply, Data]:
        reply = self.relay(call)
        headers = botocore.awsrequest.HeadersDict(reply.headers)
        # An object may hold any bytes, and botocore would read them as UTF-8.
        is_object = call.action == "s3:GetObject" and reply.status < 300
        body = reply.body.decode(errors="replace") if is_object else reply.body
        parsed = create_parser(call.protocol).parse(
            {"status_code": reply.status, "headers": headers, "body": body}, call.model.output_shape
        )
        if reply.status >= 300:
            raise AwsError(parsed["Error"].get("Code") or "", parsed["Error"].get("Message") or "", reply.status, reply)
        parsed.pop("ResponseMetadata", None)
        return reply, parsed

    def after(self, seconds: float) -> float:
        """The moment at which that many of AWS's seconds will have passed."""
        return time.monotonic() + seconds * self.scale

    def later(self, seconds: float, work: Callable[[], object]) -> None:
        self.timers.append((self.after(seconds), work))

    def catch_up(self, everything: bool = False) -> None:
        """Does what has come due since the last request."""
        while due := [timer for timer in self.timers if everything or timer[0] <= time.monotonic()]:
            first = min(due, key=lambda timer: timer[0])
            self.timers.remove(first)
            first[1]()
