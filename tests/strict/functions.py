"""What Lambda does after a function has gone, with the function's role: it frees interfaces, and delivers logs."""

from botocore.exceptions import ClientError

from .cloud import Cloud
from .interfaces import Interfaces
from .layer import Layer
from .wire import Call, Data, Forward


class Functions(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        self.interfaces: dict[tuple[str, str], Interfaces] = {}
        #: By log group: whether a function that has just gone would make it again.
        self.late_writers: dict[str, bool] = {}
        #: Set by a test whose function has just run.
        self.delivers_late = False

    def policies(self, call: Call, role: str) -> str:
        """All that a role is given, as text. Empty if it has gone."""
        name = role.rsplit("/", 1)[1]
        try:
            attached = self.cloud.ask("iam", call.region, "ListAttachedRolePolicies", RoleName=name)
            inline = self.cloud.ask("iam", call.region, "ListRolePolicies", RoleName=name)["PolicyNames"]
        except ClientError:
            return ""
        documents = [self.cloud.ask("iam", call.region, "GetRolePolicy", RoleName=name, PolicyName=it) for it in inline]
        return str([attached, documents])

    def lambda_create_function(self, call: Call, forward: Forward) -> Data:
        result, name = forward(call), call.params["FunctionName"]
        if network := call.params.get("VpcConfig"):
            fresh = Interfaces(self.cloud, call.region, f"AWS Lambda VPC ENI-{name}")
            own = self.interfaces.setdefault((call.region, name), fresh)
            own.place(network.get("SubnetIds", []), network.get("SecurityGroupIds", []))
        return result

    lambda_update_function_configuration = lambda_create_function

    def lambda_delete_function(self, call: Call, forward: Forward) -> Data:
        name = call.params["FunctionName"]
        listed = self.cloud.ask("lambda", call.region, "ListFunctions").get("Functions", [])
        role = next((each["Role"] for each in listed if each["FunctionName"] == name), "")
        result = forward(call)
        granted = self.policies(call, role)
        self.late_writers[f"/aws/lambda/{name}"] = "execrole" in role.lower() and "'Deny'" not in granted

        def release() -> None:
            if "AWSLambdaVPCAccessExecutionRole" in self.policies(call, role):
                self.interfaces.pop((call.region, name)).release()

        if (call.region, name) in self.interfaces:
            self.cloud.later(40, release)
        return result

    def logs_delete_log_group(self, call: Call, forward: Forward) -> Data:
        result, name = forward(call), call.params["logGroupName"]
        if self.late_writers.pop(name, False) and self.delivers_late:
            self.cloud.later(5, lambda: self.cloud.ask("logs", call.region, "CreateLogGroup", logGroupName=name))
        return result

    def ec2_describe_network_interfaces(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        held = {name for each in self.interfaces.values() for name in each.by_subnet.values()}
        for interface in result["NetworkInterfaces"]:
            if interface["NetworkInterfaceId"] in held:
                interface["Status"] = "in-use"
        return result
