"""What S3, Route 53 and Lambda do and moto does not."""

import json
import re
import time

from botocore.exceptions import ClientError

from .cloud import Cloud
from .errors import refuse_as
from .inputs import statements
from .layer import Layer, refuse_if
from .wire import Call, Data, Forward

BLOCKS = ("BlockPublicAcls", "IgnorePublicAcls", "BlockPublicPolicy", "RestrictPublicBuckets")


class Web(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        self.references: dict[str, Data] = {}
        self.busy_functions: dict[str, float] = {}

    def s3(self, call: Call, operation: str, **params: object) -> Data:
        return self.cloud.ask("s3", call.region, operation, Bucket=call.params["Bucket"], **params)

    def s3_create_bucket(self, call: Call, forward: Forward) -> Data:
        refuse_if(not re.fullmatch(r"[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]", call.params["Bucket"]), "InvalidBucketName", "")
        settings = call.params.get("CreateBucketConfiguration", {})
        refuse_if(
            settings.get("LocationConstraint", "us-east-1") != call.region, "IllegalLocationConstraintException", ""
        )
        result = forward(call)
        self.s3(call, "PutBucketTagging", Tagging={"TagSet": settings["Tags"]})
        self.s3(call, "PutPublicAccessBlock", PublicAccessBlockConfiguration=dict.fromkeys(BLOCKS, True))
        self.s3(
            call,
            "PutBucketOwnershipControls",
            OwnershipControls={"Rules": [{"ObjectOwnership": "BucketOwnerEnforced"}]},
        )
        return result

    def s3_put_bucket_policy(self, call: Call, _: Forward) -> None:
        written = statements(call.request.get_data(as_text=True))
        if any(each["Effect"] == "Allow" and '"*"' in json.dumps(each["Principal"]) for each in written):
            block = self.s3(call, "GetPublicAccessBlock")["PublicAccessBlockConfiguration"]
            refuse_as(block["BlockPublicPolicy"], "s3.public_policy")

    def s3_put_object(self, call: Call, _: Forward) -> None:
        if "ACL" in call.params:
            [rule] = self.s3(call, "GetBucketOwnershipControls")["OwnershipControls"]["Rules"]
            refuse_if(rule["ObjectOwnership"] == "BucketOwnerEnforced", "AccessControlListNotSupported", "no ACLs")

    def s3_put_bucket_acl(self, call: Call, forward: Forward) -> None:
        self.s3_put_object(call, forward)
        block = self.s3(call, "GetPublicAccessBlock")["PublicAccessBlockConfiguration"]
        refuse_as(block["BlockPublicAcls"] and call.params["ACL"] != "private", "s3.public_acl")

    def s3_put_bucket_ownership_controls(self, call: Call, _: Forward) -> None:
        is_shared = len(self.s3(call, "GetBucketAcl")["Grants"]) > 1
        refuse_as(is_shared and b"BucketOwnerEnforced" in call.request.get_data(), "s3.acl_in_use")

    def s3_put_bucket_notification_configuration(self, call: Call, _: Forward) -> None:
        for each in call.params.get("NotificationConfiguration", {}).get("LambdaFunctionConfigurations", []):
            is_allowed = self.may_call(call, each["LambdaFunctionArn"], call.params["Bucket"])
            refuse_as(not is_allowed and not call.params.get("SkipDestinationValidation"), "s3.bad_destination")

    def ec2_create_flow_logs(self, call: Call, forward: Forward) -> Data:
        """AWS puts its own policy in place of a destination bucket's."""
        result = forward(call)
        if ":s3:::" in (destination := call.params.get("LogDestination", "")):
            principal = {"Service": "delivery.logs.amazonaws.com"}
            own = {"Sid": "AWSLogDeliveryWrite", "Effect": "Allow", "Principal": principal, "Action": "s3:PutObject"}
            policy = json.dumps({"Version": "2012-10-17", "Statement": [own | {"Resource": f"{destination}/*"}]})
            bucket = destination.split(":::")[1].split("/")[0]
            self.cloud.ask("s3", call.region, "PutBucketPolicy", Bucket=bucket, Policy=policy)
        return result

    def elbv2_register_targets(self, call: Call, _: Forward) -> None:
        target = call.params["Targets"][0]["Id"]
        is_refused = ":lambda:" in target and not self.may_call(call, target, call.params["TargetGroupArn"])
        refuse_as(is_refused, "elbv2.may_not_invoke")

    def may_call(self, call: Call, function: str, source: str) -> bool:
        try:
            return source in self.cloud.ask("lambda", call.region, "GetPolicy", FunctionName=function)["Policy"]
        except ClientError:
            return False

    def route53_create_hosted_zone(self, call: Call, forward: Forward) -> Data:
        refuse_if(call.params["CallerReference"] in self.references, "HostedZoneAlreadyExists", "", 409)
        return self.route53_create_health_check(call, forward)

    def route53_create_health_check(self, call: Call, forward: Forward) -> Data:
        if call.params["CallerReference"] not in self.references:
            self.references[call.params["CallerReference"]] = forward(call)
        return self.references[call.params["CallerReference"]]

    def route53_change_tags_for_resource(self, call: Call, _: Forward) -> None:
        refuse_if(len(call.params.get("AddTags", [])) > 10, "InvalidInput", "at most ten tags a call")

    def route53_change_resource_record_sets(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        result["ChangeInfo"]["Status"] = "PENDING"
        return result

    def lambda_create_function(self, call: Call, forward: Forward) -> Data:
        name = call.params["FunctionName"]
        is_busy = time.monotonic() < self.busy_functions.get(name, 0)
        refuse_as(is_busy and "Update" in call.action, "lambda.in_update")
        existing = self.cloud.ask("lambda", call.region, "ListFunctions").get("Functions", [])
        is_repeat = "Create" in call.action and any(each["FunctionName"] == name for each in existing)
        refuse_if(is_repeat, "ResourceConflictException", "Function already exist", 409)
        result = forward(call)
        self.busy_functions[name] = self.cloud.after(5)
        return result

    lambda_update_function_code = lambda_update_function_configuration = lambda_create_function

    def lambda_get_function(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        is_busy = time.monotonic() < self.busy_functions.get(call.params["FunctionName"], 0)
        result["Configuration"]["LastUpdateStatus"] = "InProgress" if is_busy else "Successful"
        return result

    def lambda_add_permission(self, call: Call, _: Forward) -> None:
        is_repeat = self.may_call(call, call.params["FunctionName"], call.params["StatementId"])
        refuse_if(is_repeat, "ResourceConflictException", "The statement id provided already exists", 409)

    def lambda_create_event_source_mapping(self, call: Call, _: Forward) -> None:
        listed = self.cloud.ask("lambda", call.region, "ListEventSourceMappings").get("EventSourceMappings", [])
        ends = (call.params["FunctionName"], call.params["EventSourceArn"])
        refuse_if(
            ends in [(each["FunctionArn"], each["EventSourceArn"]) for each in listed],
            "ResourceConflictException",
            "",
            409,
        )
