"""Instances, NAT gateways and snapshots that take time, and the client tokens that moto ignores."""

import time

from moto.ec2.models import ec2_backends

from .cloud import ACCOUNT, Cloud
from .layer import Layer, refuse_if
from .wire import Call, Data, Forward


class Compute(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        #: By id: the state that it shows, and until when.
        self.states: dict[str, tuple[str, float]] = {}
        self.tokens: dict[tuple[str, str], tuple[Data, Data]] = {}
        #: Set by a test: an instance is terminated as it starts, for this reason.
        self.launch_failure = ""

    def __call__(self, call: Call, forward: Forward) -> Data:
        if call.service != "ec2" or "ClientToken" not in call.params:
            return super().__call__(call, forward)
        token = (call.action, call.params["ClientToken"])
        if token not in self.tokens:
            self.tokens[token] = (call.params, super().__call__(call, forward))
        refuse_if(self.tokens[token][0] != call.params, "IdempotentParameterMismatch", "other parameters")
        return self.tokens[token][1]

    def state(self, name: str) -> str | None:
        state, until = self.states.get(name, (None, 0))
        return state if time.monotonic() < until else None

    def vanish(self, call: Call, forward: Forward, name: str, state: str, interfaces: list[str]) -> None:
        """Deletes it after a time, and then the interfaces that moto would leave for ever."""

        def finish() -> None:
            forward(call)
            del self.states[name]
            backend = ec2_backends[ACCOUNT][call.region]
            for address in backend.addresses:
                if address.eni and address.eni.id in interfaces:
                    address.eni, address.instance, address.association_id = None, None, None
            for interface in interfaces:
                backend.enis.pop(interface, None)

        if self.state(name) != state:
            self.states[name] = (state, float("inf"))
            self.cloud.later(8, finish)

    def ec2_run_instances(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        name = result["Instances"][0]["InstanceId"]
        if self.launch_failure:
            self.cloud.ask("ec2", call.region, "TerminateInstances", InstanceIds=[name])
            backend = ec2_backends[ACCOUNT][call.region]
            for interface in result["Instances"][0]["NetworkInterfaces"]:
                backend.enis.pop(interface["NetworkInterfaceId"], None)
            return result
        self.states[name] = ("pending", self.cloud.after(10))
        if call.params.get("DisableApiTermination"):
            self.cloud.ask(
                "ec2", call.region, "ModifyInstanceAttribute", InstanceId=name, DisableApiTermination={"Value": True}
            )
        return result

    def ec2_stop_instances(self, call: Call, _: Forward) -> None:
        self.states[call.params["InstanceIds"][0]] = ("stopping", self.cloud.after(6))

    def ec2_modify_instance_attribute(self, call: Call, _: Forward) -> None:
        refuse_if(
            "InstanceType" in call.params and self.state(call.params["InstanceId"]),
            "IncorrectInstanceState",
            "not stopped",
        )
        for mapping in call.params.get("BlockDeviceMappings", []):
            is_attaching = self.state(f"{call.params['InstanceId']} {mapping['DeviceName']}")
            refuse_if(is_attaching, "InvalidInstanceAttributeValue", "No device is currently mapped there")

    def ec2_attach_volume(self, call: Call, _: Forward) -> None:
        self.states[f"{call.params['InstanceId']} {call.params['Device']}"] = ("attaching", self.cloud.after(4))

    def ec2_describe_volumes(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        for link in (link for volume in result["Volumes"] for link in volume.get("Attachments", [])):
            link["State"] = self.state(f"{link['InstanceId']} {link['Device']}") or link["State"]
        return result

    def ec2_get_image_block_public_access_state(self, *_: object) -> Data:
        return {"ImageBlockPublicAccessState": "unblocked"}

    def ec2_associate_address(self, call: Call, _: Forward) -> None:
        [address] = self.cloud.ec2(call, "DescribeAddresses", allocation_id=call.params["AllocationId"])
        refuse_if(
            address.get("AssociationId") and call.params.get("AllowReassociation") is False,
            "Resource.AlreadyAssociated",
            "in use",
        )

    def ec2_terminate_instances(self, call: Call, forward: Forward) -> Data | None:
        [name] = call.params["InstanceIds"]
        found = self.cloud.ec2(call, "DescribeInstances", instance_id=name)
        if not found or found[0]["State"]["Name"] == "terminated":
            return None
        protection = self.cloud.ask(
            "ec2", call.region, "DescribeInstanceAttribute", InstanceId=name, Attribute="disableApiTermination"
        )
        refuse_if(
            protection["DisableApiTermination"]["Value"],
            "OperationNotPermitted",
            f"The instance '{name}' may not be terminated",
        )
        self.vanish(
            call, forward, name, "shutting-down", [each["NetworkInterfaceId"] for each in found[0]["NetworkInterfaces"]]
        )
        return {}

    def ec2_monitor_instances(self, call: Call, _: Forward) -> Data:
        instance = ec2_backends[ACCOUNT][call.region].get_instance(call.params["InstanceIds"][0])
        instance.monitoring_state = "enabled" if call.model.name == "MonitorInstances" else "disabled"
        return {}

    ec2_unmonitor_instances = ec2_monitor_instances

    def ec2_describe_instances(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        for reservation in result["Reservations"]:
            for instance in reservation["Instances"]:
                instance["State"]["Name"] = self.state(instance["InstanceId"]) or instance["State"]["Name"]
                if self.launch_failure:
                    instance["StateReason"] = {"Code": self.launch_failure, "Message": self.launch_failure}
                if instance["State"]["Name"] == "shutting-down":
                    instance["NetworkInterfaces"] = []
        return result

    def ec2_associate_dhcp_options(self, call: Call, forward: Forward) -> Data:
        """moto goes on believing that the VPC uses its earlier options."""
        result = forward(call)
        for options in ec2_backends[ACCOUNT][call.region].dhcp_options_sets.values():
            if options.vpc and options.vpc.dhcp_options is not options:
                options.vpc = None
        return result

    def ec2_create_dhcp_options(self, call: Call, forward: Forward) -> Data:
        """AWS tags them as it makes them; moto drops the tags."""
        result = forward(call)
        for each in call.params.get("TagSpecifications", []):
            made = [result["DhcpOptions"]["DhcpOptionsId"]]
            self.cloud.ask("ec2", call.region, "CreateTags", Resources=made, Tags=each["Tags"])
        return result

    def ec2_create_nat_gateway(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        gateway = result["NatGateway"]
        has_way_out = self.cloud.ec2(call, "DescribeInternetGateways", attachment__vpc_id=gateway["VpcId"])
        self.states[gateway["NatGatewayId"]] = (
            ("pending", self.cloud.after(15)) if has_way_out else ("failed", float("inf"))
        )
        return result

    def ec2_delete_nat_gateway(self, call: Call, forward: Forward) -> Data | None:
        name = call.params["NatGatewayId"]
        found = self.cloud.ec2(call, "DescribeNatGateways", nat_gateway_id=name)
        if not found or found[0]["State"] == "deleted":
            return None
        self.vanish(
            call, forward, name, "deleting", [each["NetworkInterfaceId"] for each in found[0]["NatGatewayAddresses"]]
        )
        return {"NatGatewayId": name}

    def ec2_describe_nat_gateways(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        for gateway in result["NatGateways"]:
            gateway["State"] = self.state(gateway["NatGatewayId"]) or gateway["State"]
            if gateway["State"] == "failed":
                gateway["FailureCode"] = "Gateway.NotAttached"
        return result

    def ec2_create_snapshot(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        self.states[result["SnapshotId"]] = ("pending", self.cloud.after(8))
        return result

    def ec2_describe_snapshots(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        for snapshot in result["Snapshots"]:
            snapshot["State"] = self.state(snapshot["SnapshotId"]) or snapshot["State"]
        return result
