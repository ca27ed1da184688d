"""A real account in moto's place: calls are still recorded and faulted, then signed again and sent on."""

import sys
from typing import Any

import botocore.session
from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.httpsession import URLLib3Session

from .cloud import Cloud
from .wire import Call, Reply

SIGNED_AGAIN = ("authorization", "host", "x-amz-date", "x-amz-security-token", "content-length")


class Account(Cloud):
    is_real = True

    def __init__(self, expected: str) -> None:
        super().__init__()
        self.session = botocore.session.get_session()
        self.id = self.ask("sts", "us-east-1", "GetCallerIdentity")["Account"]
        if self.id != expected:
            sys.exit(f"these credentials are for account {self.id}, not {expected}")
        # A fork must not share this one's connections.
        self.clients.clear()

    def client(self, service: str, region: str) -> Any:
        if (service, region) not in self.clients:
            self.clients[service, region] = self.session.create_client(service, region)
        return self.clients[service, region]

    def relay(self, call: Call) -> Reply:
        given, meta = call.request, self.client(call.service, call.region).meta
        headers = {name: value for name, value in given.headers.items() if name.lower() not in SIGNED_AGAIN}
        url = meta.endpoint_url + "/" + given.url.removeprefix(given.host_url)
        request = AWSRequest(given.method, url, headers, given.get_data())
        region = "us-east-1" if meta.region_name == "aws-global" else call.region
        signer = S3SigV4Auth if call.service == "s3" else SigV4Auth
        signer(self.session.get_credentials(), meta.service_model.signing_name, region).add_auth(request)
        reply = URLLib3Session().send(request.prepare())
        kept = {name: value for name, value in reply.headers.items() if name.lower() != "transfer-encoding"}
        return Reply(reply.status_code, kept, reply.content)
