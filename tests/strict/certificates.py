"""Certificates that are issued only once their records are in DNS, and that stay while a listener has them."""

from moto.acm.models import acm_backends

from .cloud import ACCOUNT, Cloud
from .entries import of_zones
from .layer import Layer, refuse_if
from .wire import Call, Data, Forward


class Certificates(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        self.unproven: set[str] = set()

    def acm_request_certificate(self, call: Call, forward: Forward) -> Data:
        refuse_if(len(call.params.get("IdempotencyToken", "")) > 32, "InvalidParameterException", "too long a token")
        result = forward(call)
        self.unproven.add(result["CertificateArn"])
        return result

    def acm_describe_certificate(self, call: Call, forward: Forward) -> Data:
        arn = call.params["CertificateArn"]
        if arn not in self.unproven:
            return forward(call)
        bundle = acm_backends[ACCOUNT][call.region].get_certificate(arn)
        records = str(list(of_zones(lambda *asked, **params: self.cloud.ask("route53", call.region, *asked, **params))))
        options = bundle.describe()["Certificate"]["DomainValidationOptions"]
        is_proven = all(each["ResourceRecord"]["Name"] in records for each in options)
        bundle.status = "ISSUED" if is_proven else "PENDING_VALIDATION"
        if is_proven:
            self.unproven.remove(arn)
        return forward(call) if is_proven else {"Certificate": self.pending(forward(call))}

    def pending(self, result: Data) -> Data:
        """moto issues it by itself after a time."""
        for each in result["Certificate"]["DomainValidationOptions"]:
            each["ValidationStatus"] = "PENDING_VALIDATION"
        return dict(result["Certificate"], Status="PENDING_VALIDATION")

    def acm_delete_certificate(self, call: Call, _: Forward) -> None:
        arn = call.params["CertificateArn"]
        for balancer in self.cloud.ask("elbv2", call.region, "DescribeLoadBalancers")["LoadBalancers"]:
            own = {"LoadBalancerArn": balancer["LoadBalancerArn"]}
            is_used = arn in str(self.cloud.ask("elbv2", call.region, "DescribeListeners", **own))
            refuse_if(is_used, "ResourceInUseException", f"Certificate {arn} in account {ACCOUNT} is in use.")
        self.unproven.discard(arn)

    def elbv2_create_listener(self, call: Call, _: Forward) -> None:
        is_early = any(each["CertificateArn"] in self.unproven for each in call.params.get("Certificates", []))
        refuse_if(is_early, "CertificateNotFound", "The specified certificate does not exist.")

    elbv2_modify_listener = elbv2_create_listener
