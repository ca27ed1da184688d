"""S3 as a team's store meets it. Calls come one at a time, which makes moto's conditional writes atomic."""

from pathlib import Path

from .cloud import Cloud
from .errors import refuse_as
from .layer import Layer
from .wire import Call, Forward

CONDITIONS = ("HTTP_IF_MATCH", "HTTP_IF_NONE_MATCH")


class Objects(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        #: As some other makers' servers do.
        self.ignores_conditions = False
        #: Every so many conditional writes, one meets another that is under way.
        self.conflict_interval = 25
        self.conditional_writes = 0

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
