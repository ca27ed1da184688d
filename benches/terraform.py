"""mudeck beside Terraform, on 33 log groups, 33 topics and 33 tables. Installs Terraform with micromamba."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import boto3
from rig import Figures, Rig, basket, rig

EACH = 33
TOOLS = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "mudeck-terraform")
STACK = """
provider "aws" {
  default_tags { tags = { MU-ID = "BENCH" } }
}
locals { names = toset([for number in range(EACH) : format("BENCH-N%04d", number)]) }
resource "aws_cloudwatch_log_group" "each" {
  for_each          = local.names
  name              = each.key
  retention_in_days = 14
}
resource "aws_sns_topic" "each" {
  for_each = local.names
  name     = each.key
}
resource "aws_dynamodb_table" "each" {
  for_each     = local.names
  name         = each.key
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "id"
  attribute {
    name = "id"
    type = "S"
  }
}
"""


def made(bench: Rig) -> list[str]:
    logs, sns, dynamodb = (
        boto3.client(
            service, "us-east-1", endpoint_url=bench.endpoint, aws_access_key_id="test", aws_secret_access_key="test"
        )
        for service in ("logs", "sns", "dynamodb")
    )
    groups = [f"{each['logGroupName']} {each['retentionInDays']}" for each in logs.describe_log_groups()["logGroups"]]
    return sorted(
        groups + [each["TopicArn"] for each in sns.list_topics()["Topics"]] + dynamodb.list_tables()["TableNames"]
    )


def race(bench: Rig, name: str, commands: list[list[str]]) -> tuple[list[Figures], list[str]]:
    figures = [bench.run(*commands[0])]
    resources = made(bench)
    figures += [bench.run(*command) for command in commands[1:]]
    assert len(resources) == 3 * EACH and not made(bench)
    for job, measured in zip(("deploy", "plan", "cleanup"), figures, strict=True):
        print(f"{name:28}{job:9}{measured}", flush=True)
    return figures, resources


def main() -> None:
    if not TOOLS.exists():
        subprocess.run(
            ["micromamba", "create", "-y", "-p", TOOLS, "-c", "conda-forge", "terraform", "terraform-provider-aws"],
            check=True,
        )
    mudeck, terraform = sys.argv[1], str(TOOLS / "bin/terraform")
    [provider] = (
        path for path in TOOLS.rglob("terraform-provider-aws*") if path.is_file() and os.access(path, os.X_OK)
    )
    with tempfile.TemporaryDirectory() as home, rig(home) as bench:
        Path(home, "main.tf").write_text(STACK.replace("EACH", str(EACH)))
        Path(home, "basket.yaml").write_text(basket(EACH))
        Path(home, ".terraformrc").write_text(
            f'provider_installation {{\n  dev_overrides {{ "hashicorp/aws" = "{provider.parent}" }}\n}}\n'
        )
        # moto loads a service at its first call.
        made(bench)
        bench.run(mudeck, "doctor")
        bench.run(mudeck, "list", "--discover")
        jobs = ["deploy basket.yaml --id BENCH --yes", "groom BENCH --noop --exit-code", "cleanup BENCH --yes"]
        ours, resources = race(bench, "mudeck", [[mudeck, *job.split()] for job in jobs])
        for width in (10, 100):
            jobs = ["apply -auto-approve", "plan", "destroy -auto-approve"]
            theirs, same = race(
                bench,
                f"terraform -parallelism={width}",
                [[terraform, *job.split(), f"-parallelism={width}"] for job in jobs],
            )
            assert same == resources
            print(
                "  mudeck is",
                ", ".join(f"{their.seconds / our.seconds:.1f}x" for our, their in zip(ours, theirs, strict=True)),
                "as fast",
            )


main()
