"""Distributions that take time to reach the edge, and what CloudFront asks of their names. The codes are its model's."""

import time

from .cloud import Cloud
from .layer import Layer, refuse_if
from .wire import Call, Data, Forward


class Cdns(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        self.deployed_at: dict[str, float] = {}

    def is_in_progress(self, own: str) -> bool:
        return time.monotonic() < self.deployed_at.get(own, 0)

    def configure(self, config: Data, call: Call, forward: Forward) -> Data:
        certificate = (config.get("ViewerCertificate") or {}).get("ACMCertificateArn") or ""
        has_aliases = (config.get("Aliases") or {}).get("Quantity")
        refuse_if((has_aliases or certificate) and ":acm:us-east-1:" not in certificate, "InvalidViewerCertificate", "")
        result = forward(call)
        self.deployed_at[result["Distribution"]["Id"]] = self.cloud.after(15)
        result["Distribution"]["Status"] = "InProgress"
        return result

    def cloudfront_create_distribution_with_tags(self, call: Call, forward: Forward) -> Data:
        return self.configure(call.params["DistributionConfigWithTags"]["DistributionConfig"], call, forward)

    def cloudfront_update_distribution(self, call: Call, forward: Forward) -> Data:
        return self.configure(call.params["DistributionConfig"], call, forward)

    def cloudfront_get_distribution(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        if self.is_in_progress(call.params["Id"]):
            result["Distribution"]["Status"] = "InProgress"
        return result

    def cloudfront_delete_distribution(self, call: Call, _: Forward) -> None:
        refuse_if(self.is_in_progress(call.params["Id"]), "DistributionNotDisabled", "", 409)
