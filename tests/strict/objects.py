"""S3 as a team's store meets it. Calls come one at a time, which makes moto's conditional writes atomic."""

from pathlib import Path

from .cloud import Cloud
from .errors import refuse_as
from .layer import Layer
from .wire import AwsError, Call, Data, Forward, Reply

CONDITIONS = ("HTTP_IF_MATCH", "HTTP_IF_NONE_MATCH")


class Objects(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        #: As some other makers' servers do.
        self.ignores_conditions = False
        #: Every so many conditional writes, one meets another that is under way.
        self.conflict_interval = 25
        self.conditional_writes = 0
        #: If it is set, a call to S3 in any other region is sent there.
        self.bucket_region = ""

    def __call__(self, call: Call, forward: Forward) -> Data:
        if call.service == "s3" and self.bucket_region not in ("", call.region):
            # The code and the header are those that botocore's S3RegionRedirectorv2 follows.
            body = b"<Error><Code>PermanentRedirect</Code></Error>"
            raise AwsError("PermanentRedirect", reply=Reply(301, {"x-amz-bucket-region": self.bucket_region}, body))
        return super().__call__(call, forward)

    def s3_put_object(self, call: Call, _: Forward) -> None:
        if self.ignores_conditions:
            for name in CONDITIONS:
                call.request.environ.pop(name, None)
        if any(name in call.request.environ for name in CONDITIONS):
            self.conditional_writes += 1
            refuse_as(self.conditional_writes % self.conflict_interval == 0, "s3.crowded_out")


def versions(cloud: Cloud, bucket: str) -> dict[str, list[str]]:
    """The content of every version of each object, as text."""
    found: dict[str, list[str]] = {}
    for each in cloud.ask("s3", "us-east-1", "ListObjectVersions", Bucket=bucket)["Versions"]:
        reply = cloud.ask("s3", "us-east-1", "GetObject", Bucket=bucket, Key=each["Key"], VersionId=each["VersionId"])
        found.setdefault(each["Key"], []).append(reply["Body"].read().decode(errors="replace"))
    return found


def upload(cloud: Cloud, bucket: str, prefix: str, folder: str) -> None:
    for path in filter(Path.is_file, Path(folder).rglob("*")):
        key = f"{prefix}{path.relative_to(folder)}"
        cloud.ask("s3", "us-east-1", "PutObject", Bucket=bucket, Key=key, Body=path.read_bytes())
