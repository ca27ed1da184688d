"""Stacks that take time, roll back and have metadata."""

import json
import re
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from unittest.mock import patch

from botocore.exceptions import ClientError
from moto.cloudformation.models import Stack, cloudformation_backends
from moto.cloudformation.responses import CloudFormationResponse

from .cloud import ACCOUNT, Cloud
from .errors import refuse_as
from .layer import Layer, refuse_if
from .wire import Call, Data, Forward

NESTED = f"arn:aws:cloudformation:us-east-1:{ACCOUNT}:changeSet/nested/1"


class Stacks(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        #: By id: the status while it is busy, until when, and the status that it then ends in.
        self.states: dict[str, tuple[str, float, str | None]] = {}
        #: Set by a test: the next create or update fails for this reason.
        self.rollback_cause = ""
        self.causes: dict[str, str] = {}
        self.tokens: set[str] = set()
        #: Set by a test: this stack imports from every other, so none can be deleted.
        self.importer = ""
        #: By id: the token of the deletion that was accepted and then undone.
        self.cancelled: dict[str, str] = {}
        #: Set by a test: every change set modifies a nested stack, in which this resource is replaced.
        self.nested_replacement = ""
        self.shows_nested = False

    def ask(self, call: Call, operation: str, **params: str) -> Data:
        return self.cloud.ask("cloudformation", call.region, operation, StackName=call.params["StackName"], **params)

    def begin(self, stack: str, status: str, rolled_back: str) -> None:
        self.causes[stack], self.rollback_cause = self.rollback_cause, ""
        self.states[stack] = (status, self.cloud.after(10), rolled_back if self.causes[stack] else None)

    def cloudformation_create_stack(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        self.begin(result["StackId"], "CREATE_IN_PROGRESS", "ROLLBACK_COMPLETE")
        return result

    def cloudformation_create_change_set(self, call: Call, _: Forward) -> Data:
        """Unlike moto, AWS takes a stack's id for its name, and new tags for a change."""
        stack = self.ask(call, "DescribeStacks")["Stacks"][0]
        call.params["StackName"] = stack["StackName"]
        names = [each["ChangeSetName"] for each in self.ask(call, "ListChangeSets")["Summaries"]]
        refuse_if(call.params["ChangeSetName"] in names, "AlreadyExistsException", "the change set exists")
        self.shows_nested = call.params.pop("IncludeNestedStacks", False)
        is_retagged = any(tag not in stack.get("Tags", []) for tag in call.params.get("Tags", []))
        with ExitStack() as patches:
            if is_retagged:
                patches.enter_context(patch.object(CloudFormationResponse, "_validate_different_update"))
                patches.enter_context(patch.object(Stack, "has_template", return_value=False))
            return self.cloud.ask("cloudformation", call.region, "CreateChangeSet", **call.params)

    def cloudformation_describe_change_set(self, call: Call, forward: Forward) -> Data:
        if call.params["ChangeSetName"] == NESTED:
            inner = {"LogicalResourceId": self.nested_replacement, "ResourceType": "AWS::RDS::DBInstance"}
            return {"Changes": [{"ResourceChange": inner | {"Action": "Modify", "Replacement": "True"}}]}
        result = forward(call)
        if self.nested_replacement:
            outer = {"LogicalResourceId": "Inner", "ResourceType": "AWS::CloudFormation::Stack", "Action": "Modify"}
            result["Changes"] = [{"ResourceChange": outer | ({"ChangeSetId": NESTED} if self.shows_nested else {})}]
        return result

    def cloudformation_delete_change_set(self, call: Call, _: Forward) -> Data | None:
        names = [each["ChangeSetName"] for each in self.ask(call, "ListChangeSets")["Summaries"]]
        return None if call.params["ChangeSetName"] in names else {}

    def cloudformation_execute_change_set(self, call: Call, _: Forward) -> Data | None:
        refuse_if(call.params["ClientRequestToken"] in self.tokens, "TokenAlreadyExistsException", "")
        self.tokens.add(call.params["ClientRequestToken"])
        self.begin(call.params["StackName"], "UPDATE_IN_PROGRESS", "UPDATE_ROLLBACK_COMPLETE")
        if self.causes[call.params["StackName"]]:
            return {}
        for each in cloudformation_backends[ACCOUNT][call.region].change_sets.values():
            if each.change_set_name == call.params["ChangeSetName"] and each.tags:
                each.stack.tags = each.tags
        return None

    def cloudformation_delete_stack(self, call: Call, forward: Forward) -> Data:
        stack = call.params["StackName"]
        busy, until, _ = self.states.get(stack, ("", 0, None))
        refuse_as(busy.startswith("UPDATE") and time.monotonic() < until, "cloudformation.in_update")
        if self.importer:
            self.cancelled[stack] = call.params.get("ClientRequestToken", "")
            return {}
        self.states.pop(stack, None)
        result = forward(call)
        # moto would make the resources again on the next look at the deleted stack.
        for stack in cloudformation_backends[ACCOUNT][call.region].deleted_stacks.values():
            stack.resource_map._resource_json_map, stack.output_map._output_json_map = {}, {}
        return result

    def cloudformation_describe_stacks(self, call: Call, forward: Forward) -> Data:
        name = call.params.get("StackName", "all")
        refuse_as(not re.fullmatch("[a-zA-Z][-a-zA-Z0-9]*|arn:.*", name), "cloudformation.bad_name")
        result = forward(call)
        for stack in result["Stacks"]:
            busy, until, ending = self.states.get(stack["StackId"], ("", 0, None))
            stack["StackStatus"] = busy if time.monotonic() < until else ending or stack["StackStatus"]
            # moto shows a list as Python prints it, and does not hide a NoEcho value.
            found = cloudformation_backends[ACCOUNT][call.region].stacks.get(stack["StackId"])
            if not found:
                continue
            for parameter in stack.get("Parameters", []):
                value = found.resource_map.resolved_parameters.get(parameter["ParameterKey"])
                if parameter["ParameterKey"] in found.resource_map.no_echo_parameter_keys:
                    parameter["ParameterValue"] = "****"
                elif isinstance(value, list):
                    parameter["ParameterValue"] = ",".join(map(str, value))
        return result

    def cloudformation_describe_stack_events(self, call: Call, forward: Forward) -> Data:
        result, stack = forward(call), call.params["StackName"]
        if stack in self.cancelled:
            undone = {
                "ResourceStatus": "CREATE_COMPLETE",
                "ResourceStatusReason": f"Export shared cannot be deleted as it is in use by {self.importer}",
                "ClientRequestToken": self.cancelled[stack],
            }
            result["StackEvents"].insert(0, result["StackEvents"][0] | undone)
        if cause := self.causes.get(stack):
            shared = {"StackId": stack, "StackName": stack, "Timestamp": datetime.now(UTC)}
            failures = [("Bystander", "Resource creation cancelled"), ("Culprit", cause)]
            echo = {
                "EventId": "back",
                "ResourceStatus": "ROLLBACK_IN_PROGRESS",
                "ResourceStatusReason": "Rollback requested",
            }
            events = [
                {
                    "EventId": name,
                    "LogicalResourceId": name,
                    "ResourceStatus": "CREATE_FAILED",
                    "ResourceStatusReason": reason,
                }
                for name, reason in failures
            ]
            result["StackEvents"][:0] = [shared | each for each in [echo, *events]]
        return result

    def cloudformation_describe_stack_resource(self, call: Call, forward: Forward) -> Data:
        try:
            template = self.ask(call, "GetTemplate")["TemplateBody"]
        except ClientError:
            template = {}
        resource = template.get("Resources", {}).get(call.params["LogicalResourceId"])
        refuse_if(resource is None, "ValidationError", "Resource does not exist for stack")
        result = forward(call)
        if "Metadata" in resource:
            result["StackResourceDetail"]["Metadata"] = json.dumps(resource["Metadata"])
        return result
