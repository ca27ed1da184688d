"""Search domains: slow, particular, and with interfaces that outlive them."""

import json
import re
import time
from dataclasses import dataclass, field

from botocore.exceptions import ClientError
from moto.opensearch.models import opensearch_backends

from .cloud import ACCOUNT, Cloud
from .errors import refuse_as
from .inputs import statements
from .layer import Layer, refuse_if
from .wire import Call, Data, Forward

INVALID = "ValidationException"
VERSIONS = [f"Elasticsearch_{each}" for each in ("6.2", "6.8", "7.4", "7.10")] + [
    f"OpenSearch_{each}" for each in ("1.3", "2.17", "2.19", "3.1")
]


@dataclass
class Domain:
    created: float
    busy: float = 0
    upgraded: float = 0
    change: int = 0
    verdict: str = "Completed"
    is_deleted: bool = False
    interfaces: list[str] = field(default_factory=list)


class Domains(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        self.domains: dict[tuple[str, str], Domain] = {}
        self.creation_seconds = 20.0
        self.linger_seconds = 15.0
        self.next_verdict = "Completed"

    def known(self, call: Call) -> Domain:
        return self.domains.setdefault((call.region, call.params["DomainName"]), Domain(created=0))

    def check(self, call: Call) -> None:
        params, cluster = call.params, call.params.get("ClusterConfig", {})
        if cluster:
            sizes = call.model.input_shape.members["ClusterConfig"].members["InstanceType"].enum
            refuse_if(cluster["InstanceType"] not in sizes, INVALID, "Invalid instance type")
            has_encryption = (
                params.get("EncryptionAtRestOptions", {}).get("Enabled")
                or params.get("EBSOptions", {}).get("VolumeType") == "gp3"
            )
            refuse_if(
                cluster["InstanceType"].startswith("t2") and has_encryption,
                INVALID,
                "t2 has no encryption at rest and no gp3",
            )
        subnets = params.get("VPCOptions", {}).get("SubnetIds", [])
        for subnet in subnets:
            refuse_if(
                not self.cloud.ec2(call, "DescribeSubnets", subnet_id=subnet),
                INVALID,
                f"The subnet {subnet} is not valid",
            )
        if subnets:
            zones = cluster.get("ZoneAwarenessConfig", {}).get("AvailabilityZoneCount", 1)
            refuse_if(cluster and len(subnets) != zones, INVALID, f"You must specify exactly {zones} subnets")
            roles = self.cloud.ask(
                "iam", call.region, "ListRoles", PathPrefix="/aws-service-role/opensearchservice.amazonaws.com/"
            )
            refuse_as(not roles.get("Roles"), "opensearch.linked_role")
        policies = self.cloud.ask("logs", call.region, "DescribeResourcePolicies").get("resourcePolicies", [])
        allowed = [each["Resource"] for policy in policies for each in statements(policy["policyDocument"])]
        for option in params.get("LogPublishingOptions", {}).values():
            refuse_as(option["CloudWatchLogsLogGroupArn"] + ":*" not in allowed, "opensearch.log_policy")

    def opensearch_create_domain(self, call: Call, forward: Forward) -> Data:
        name, network = call.params["DomainName"], call.params.get("VPCOptions", {})
        refuse_if(not re.fullmatch(r"[a-z][a-z0-9-]{2,27}", name), INVALID, "Invalid domain name")
        refuse_if(call.params["EngineVersion"] not in VERSIONS, INVALID, "Invalid engine version")
        refuse_as(self.known(call).is_deleted, "opensearch.being_deleted")
        self.check(call)
        result = forward(call)
        if self.known(call).created:
            return result
        domain = self.domains[call.region, name] = Domain(created=self.cloud.after(self.creation_seconds))
        for subnet in network.get("SubnetIds", []):
            made = self.cloud.ask(
                "ec2",
                call.region,
                "CreateNetworkInterface",
                SubnetId=subnet,
                Groups=network["SecurityGroupIds"],
                Description=f"ES {name}",
            )
            domain.interfaces.append(made["NetworkInterface"]["NetworkInterfaceId"])
        return result

    def opensearch_update_domain_config(self, call: Call, forward: Forward) -> Data:
        domain = self.known(call)
        refuse_as(time.monotonic() < max(domain.created, domain.busy), "opensearch.in_update")
        self.check(call)
        domain.verdict, self.next_verdict = self.next_verdict, "Completed"
        domain.change, domain.busy = domain.change + 1, self.cloud.after(10)
        if domain.verdict == "Completed":
            forward(call)
            if call.params.get("AccessPolicies") == "":
                opensearch_backends[ACCOUNT][call.region].domains[call.params["DomainName"]].access_policies = ""
            for interface in domain.interfaces if "VPCOptions" in call.params else []:
                groups = call.params["VPCOptions"]["SecurityGroupIds"]
                self.cloud.ask(
                    "ec2", call.region, "ModifyNetworkInterfaceAttribute", NetworkInterfaceId=interface, Groups=groups
                )
        return {"DomainConfig": {"ChangeProgressDetails": {"ChangeId": f"change-{domain.change}"}}}

    def opensearch_get_compatible_versions(self, call: Call, _: Forward) -> Data:
        current = self.cloud.ask("opensearch", call.region, "DescribeDomain", **call.params)["DomainStatus"][
            "EngineVersion"
        ]
        return {
            "CompatibleVersions": [
                {"SourceVersion": current, "TargetVersions": VERSIONS[VERSIONS.index(current) + 1 :][:1]}
            ]
        }

    def opensearch_upgrade_domain(self, call: Call, _: Forward) -> Data:
        opensearch_backends[ACCOUNT][call.region].domains[
            call.params["DomainName"]
        ].engine_version.options = call.params["TargetVersion"]
        self.known(call).upgraded = self.cloud.after(15)
        return dict(call.params)

    def opensearch_get_upgrade_status(self, call: Call, _: Forward) -> Data:
        return {
            "UpgradeStep": "UPGRADE",
            "StepStatus": "IN_PROGRESS" if time.monotonic() < self.known(call).upgraded else "SUCCEEDED",
        }

    def opensearch_delete_domain(self, call: Call, forward: Forward) -> Data | None:
        domain = self.known(call)
        try:
            status = self.cloud.ask("opensearch", call.region, "DescribeDomain", **call.params)
        except ClientError:
            return None

        def release() -> None:
            for interface in domain.interfaces:
                self.cloud.ask("ec2", call.region, "DeleteNetworkInterface", NetworkInterfaceId=interface)

        def finish() -> None:
            forward(call)
            del self.domains[call.region, call.params["DomainName"]]
            self.cloud.later(self.linger_seconds, release)

        if not domain.is_deleted:
            domain.is_deleted = True
            self.cloud.later(10, finish)
        return status

    def opensearch_describe_domain(self, call: Call, forward: Forward) -> Data:
        result, domain, now = forward(call), self.known(call), time.monotonic()
        status = result["DomainStatus"]
        status.update(
            Deleted=domain.is_deleted, Processing=now < domain.created, UpgradeProcessing=now < domain.upgraded
        )
        if now < domain.created:
            status.pop("Endpoint", None)
            status.pop("Endpoints", None)
        # As on AWS, an update shows in its progress and need not show in `Processing`.
        verdict = "ApplyingChanges" if now < domain.busy else domain.verdict
        status["ChangeProgressDetails"] = {"ChangeId": f"change-{domain.change}", "ConfigChangeStatus": verdict}
        status["AdvancedOptions"] = {"override_main_response_version": "false", **status.get("AdvancedOptions", {})}
        if status.get("AccessPolicies"):
            status["AccessPolicies"] = respelt(status["AccessPolicies"])
        return result


def respelt(policy: str) -> str:
    """The same meaning in other words: other order, and account ids as ARNs."""
    rooted = re.sub(r'("AWS":\s*)"(\d{12})"', r'\1["arn:aws:iam::\2:root"]', policy)
    document = json.loads(rooted)
    return json.dumps({**document, "Statement": statements(rooted)[::-1]}, indent=1)
