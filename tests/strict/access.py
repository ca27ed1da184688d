"""Who may do what: a policy that is enforced, the actions that a call needs besides its own, MFA, and quotas."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from .cloud import Cloud
from .errors import refuse_as
from .layer import Layer, refuse_if
from .wire import AwsError, Call, Data, Forward, Reply

#: Where IAM does not name a permission after its call.
RENAMED = {
    "s3:ListObjectsV2": "s3:ListBucket",
    "s3:ListObjectVersions": "s3:ListBucketVersions",
    "s3:ListBuckets": "s3:ListAllMyBuckets",
    "s3:HeadObject": "s3:GetObject",
    "s3:DeleteObjects": "s3:DeleteObject",
    "s3:CreateMultipartUpload": "s3:PutObject",
    "s3:UploadPart": "s3:PutObject",
    "s3:CompleteMultipartUpload": "s3:PutObject",
    "s3:GetBucketCors": "s3:GetBucketCORS",
    "s3:PutBucketCors": "s3:PutBucketCORS",
    "s3:DeleteBucketCors": "s3:PutBucketCORS",
    "s3:GetPublicAccessBlock": "s3:GetBucketPublicAccessBlock",
    "s3:PutPublicAccessBlock": "s3:PutBucketPublicAccessBlock",
    "s3:GetBucketNotificationConfiguration": "s3:GetBucketNotification",
    "s3:PutBucketNotificationConfiguration": "s3:PutBucketNotification",
    "s3:GetBucketEncryption": "s3:GetEncryptionConfiguration",
    "s3:PutBucketEncryption": "s3:PutEncryptionConfiguration",
    "s3:DeleteBucketEncryption": "s3:PutEncryptionConfiguration",
    "s3:GetBucketLifecycle": "s3:GetLifecycleConfiguration",
    "s3:PutBucketLifecycle": "s3:PutLifecycleConfiguration",
    "s3:DeleteBucketLifecycle": "s3:PutLifecycleConfiguration",
    "cloudfront:CreateDistributionWithTags": "cloudfront:CreateDistribution",
    "lambda:Invoke": "lambda:InvokeFunction",
}
IN_A_NETWORK = "ec2:DescribeSecurityGroups ec2:DescribeSubnets ec2:DescribeVpcs ec2:GetSecurityGroupsForVpc"
OWN_ALARMS = "cloudwatch:DeleteAlarms cloudwatch:DescribeAlarms cloudwatch:PutMetricAlarm"
#: How the call's action begins, a word that its parameters hold, and what it then needs too.
DEPENDENT = [
    ("ec2:", "TagSpecifications", "ec2:CreateTags"),
    ("ec2:RunInstances", "IamInstanceProfile", "iam:PassRole"),
    ("ec2:RunInstances", "Encrypted", "kms:CreateGrant kms:Decrypt kms:DescribeKey"),
    ("ec2:RunInstances", "Encrypted", "kms:GenerateDataKeyWithoutPlaintext kms:ReEncryptFrom kms:ReEncryptTo"),
    ("ec2:AssociateIamInstanceProfile", "", "iam:PassRole"),
    ("ec2:CreateFlowLogs", "DeliverLogsPermissionArn", "iam:PassRole"),
    ("ec2:CreateFlowLogs", ":s3:::", "logs:CreateLogDelivery s3:GetBucketPolicy s3:PutBucketPolicy"),
    ("elasticloadbalancing:CreateLoadBalancer", "", "elasticloadbalancing:AddTags iam:CreateServiceLinkedRole"),
    ("elasticloadbalancing:CreateLoadBalancer", "'Type'", "ec2:GetSecurityGroupsForVpc"),
    ("elasticloadbalancing:CreateTargetGroup", "Tags", "elasticloadbalancing:AddTags"),
    ("lambda:CreateFunction", "", "iam:PassRole lambda:TagResource"),
    ("lambda:CreateFunction", "SubnetIds", IN_A_NETWORK),
    ("iam:AddRoleToInstanceProfile", "", "iam:PassRole"),
    ("iam:CreateRole", "Tags", "iam:TagRole"),
    ("iam:CreatePolicy", "Tags", "iam:TagPolicy"),
    ("iam:CreateInstanceProfile", "Tags", "iam:TagInstanceProfile"),
    ("logs:CreateLogGroup", "tags", "logs:TagResource"),
    ("sqs:CreateQueue", "tags", "sqs:TagQueue"),
    ("sns:CreateTopic", "Tags", "sns:TagResource"),
    ("dynamodb:CreateTable", "Tags", "dynamodb:TagResource"),
    ("s3:CreateBucket", "Tags", "s3:TagResource"),
    ("s3:PutObject", "ACL", "s3:PutObjectAcl"),
    ("es:CreateDomain", "TagList", "es:AddTags"),
    ("cloudwatch:PutMetricAlarm", "Tags", "cloudwatch:TagResource"),
    ("autoscaling:CreateAutoScalingGroup", "", "ec2:RunInstances iam:CreateServiceLinkedRole iam:PassRole"),
    ("rds:Create", "Tags", "rds:AddTagsToResource"),
    ("rds:CreateDB", "ManageMasterUserPassword", "kms:DescribeKey secretsmanager:CreateSecret"),
    ("rds:DeleteDBInstance", "FinalDBSnapshotIdentifier", "rds:CreateDBSnapshot"),
    ("rds:DeleteDBCluster", "FinalDBSnapshotIdentifier", "rds:CreateDBClusterSnapshot"),
    ("elasticache:Create", "Tags", "elasticache:AddTagsToResource"),
    ("elasticfilesystem:CreateFileSystem", "Tags", "elasticfilesystem:TagResource"),
    ("elasticfilesystem:CreateMountTarget", "", "ec2:CreateNetworkInterface ec2:DescribeSubnets"),
    ("cloudfront:CreateDistributionWithTags", "", "cloudfront:TagResource"),
    ("ecs:Create", "'tags'", "ecs:TagResource"),
    ("ecs:RegisterTaskDefinition", "'tags'", "ecs:TagResource"),
    ("ecs:RegisterTaskDefinition", "RoleArn", "iam:PassRole"),
    ("ecs:CreateCluster", "", "iam:CreateServiceLinkedRole"),
    ("ecs:CreateCapacityProvider", "", "autoscaling:CreateOrUpdateTags"),
    ("ecs:CreateService", "", "iam:PassRole"),
    ("ecs:UpdateService", "taskDefinition", "iam:PassRole"),
    ("ecs:RunTask", "", "iam:PassRole"),
    ("application-autoscaling:Register", "", "iam:CreateServiceLinkedRole"),
    ("application-autoscaling:Register", "'ecs'", "ecs:DescribeServices ecs:UpdateService"),
    ("application-autoscaling:Register", "'Tags'", "application-autoscaling:TagResource"),
    ("application-autoscaling:PutScalingPolicy", "TargetTracking", OWN_ALARMS),
    ("events:PutRule", "Tags", "events:TagResource"),
    ("events:PutTargets", "RoleArn", "iam:PassRole"),
    ("secretsmanager:CreateSecret", "Tags", "secretsmanager:TagResource"),
    ("acm:RequestCertificate", "Tags", "acm:AddTagsToCertificate"),
    ("cloudtrail:UpdateTrail", ":role/", "iam:PassRole"),
    ("route53:CreateHostedZone", "VPCId", "ec2:DescribeVpcs"),
]
MFA_CODE = "246810"


def needs(call: Call) -> Iterator[str]:
    yield RENAMED.get(call.action, call.action)
    for start, word, actions in DEPENDENT:
        if call.action.startswith(start) and (not word or word in str(call.params)):
            yield from actions.split()


def signed_on(token: str) -> Reply:
    """The answer to SSO's GetRoleCredentials, which is not a signed call."""
    assert token == "signed-on", token
    keys = {"accessKeyId": "sso", "secretAccessKey": "secret", "sessionToken": "token", "expiration": 4102444800000}
    return Reply(200, {}, json.dumps({"roleCredentials": keys}).encode())


class Access(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        #: The actions that are allowed. None allows all.
        self.allowed: list[str] | None = None
        #: By quota code. Any other is ample.
        self.quotas: dict[str, int] = {}
        self.disabled_regions: list[str] = []
        #: The credentials are a session from GetSessionToken, made without MFA.
        self.is_bare_session = False

    def allows(self, action: str) -> bool:
        return self.allowed is None or action in self.allowed or action == "sts:GetCallerIdentity"

    def __call__(self, call: Call, forward: Forward) -> Data:
        refuse_as(call.region in self.disabled_regions, "shared.bad_token")
        refuse_as(self.is_bare_session and call.service == "iam", "shared.bad_token")
        if lacking := next((action for action in needs(call) if not self.allows(action)), None):
            code = "UnauthorizedOperation" if call.service == "ec2" else "AccessDenied"
            raise AwsError(code, f"not authorized to perform: {lacking}", 403)
        return super().__call__(call, forward)

    def iam_simulate_principal_policy(self, call: Call, _: Forward) -> Data:
        decisions = {each: "allowed" if self.allows(each) else "implicitDeny" for each in call.params["ActionNames"]}
        return {"EvaluationResults": [{"EvalActionName": name, "EvalDecision": it} for name, it in decisions.items()]}

    def service_quotas_get_service_quota(self, call: Call, _: Forward) -> Data:
        return {"Quota": call.params | {"Value": float(self.quotas.get(call.params["QuotaCode"], 1000))}}

    def sts_assume_role(self, call: Call, _: Forward) -> Data | None:
        if not call.params["RoleArn"].endswith("/guarded"):
            return None
        is_proven = call.params.get("SerialNumber") and call.params.get("TokenCode") == MFA_CODE
        refuse_if(not is_proven, "AccessDenied", "MultiFactorAuthentication failed", 403)
        keys = {"AccessKeyId": "guarded", "SecretAccessKey": "guarded-secret", "SessionToken": "guarded-token"}
        return {"Credentials": keys | {"Expiration": datetime.now(UTC) + timedelta(hours=1)}}
