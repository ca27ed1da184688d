"""Balancers that take time, refuse bad input, know a repeat, and leave interfaces behind."""

import re
import time

from .cloud import Cloud
from .interfaces import Interfaces
from .layer import Layer, refuse_if
from .wire import Call, Data, Forward

INVALID = "ValidationError"


class Balancers(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        self.ready: dict[str, float] = {}
        self.interfaces: dict[str, Interfaces] = {}

    def listed(self, call: Call, operation: str, **params: object) -> list[Data]:
        return list(self.cloud.ask("elbv2", call.region, f"Describe{operation}", **params).get(operation, []))

    def check_name(self, name: str) -> None:
        refuse_if(not re.fullmatch(r"(?!internal-|-)[A-Za-z0-9-]{1,32}(?<!-)", name), INVALID, f"bad name {name}")

    def elbv2_create_load_balancer(self, call: Call, forward: Forward) -> Data:
        name, subnets = call.params["Name"], call.params["Subnets"]
        self.check_name(name)
        refuse_if(call.params["Type"] == "application" and len(subnets) < 2, INVALID, "At least two subnets")
        if same := [each for each in self.listed(call, "LoadBalancers") if each["LoadBalancerName"] == name]:
            return {"LoadBalancers": same}
        result = forward(call)
        arn = result["LoadBalancers"][0]["LoadBalancerArn"]
        self.ready[arn], self.interfaces[arn] = self.cloud.after(15), Interfaces(self.cloud, call.region, f"ELB {name}")
        self.interfaces[arn].place(subnets, call.params["SecurityGroups"])
        return result

    def elbv2_set_subnets(self, call: Call, forward: Forward) -> Data:
        result, arn = forward(call), call.params["LoadBalancerArn"]
        [now] = self.listed(call, "LoadBalancers", LoadBalancerArns=[arn])
        if arn in self.interfaces:
            self.interfaces[arn].place([zone["SubnetId"] for zone in now["AvailabilityZones"]], now["SecurityGroups"])
        return result

    elbv2_set_security_groups = elbv2_set_subnets

    def elbv2_describe_load_balancers(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        for each in result["LoadBalancers"]:
            is_ready = time.monotonic() > self.ready.get(each["LoadBalancerArn"], 0)
            each["State"] = {"Code": "active" if is_ready else "provisioning"}
        return result

    def elbv2_delete_load_balancer(self, call: Call, _: Forward) -> None:
        if interfaces := self.interfaces.pop(call.params["LoadBalancerArn"], None):
            self.cloud.later(10, interfaces.release)

    def elbv2_create_target_group(self, call: Call, _: Forward) -> Data | None:
        self.check_name(call.params["Name"])
        same = [each for each in self.listed(call, "TargetGroups") if each["TargetGroupName"] == call.params["Name"]]
        return {"TargetGroups": same} if same else None

    def elbv2_create_listener(self, call: Call, _: Forward) -> Data | None:
        params = call.params
        refuse_if(params["Protocol"] in ("HTTPS", "TLS") and not params.get("Certificates"), INVALID, "no certificate")
        for other in self.listed(call, "LoadBalancers"):
            for listener in self.listed(call, "Listeners", LoadBalancerArn=other["LoadBalancerArn"]):
                if other["LoadBalancerArn"] == params["LoadBalancerArn"] and listener["Port"] == params["Port"]:
                    return {"Listeners": [listener]}
                group = params["DefaultActions"][0].get("TargetGroupArn")
                is_taken = group and group == listener["DefaultActions"][0].get("TargetGroupArn")
                is_elsewhere = other["LoadBalancerArn"] != params["LoadBalancerArn"]
                refuse_if(is_taken and is_elsewhere, "TargetGroupAssociationLimit", "one balancer for a group")
        return None

    def elb_create_load_balancer(self, call: Call, _: Forward) -> None:
        self.check_name(call.params["LoadBalancerName"])
