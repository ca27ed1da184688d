"""mudeck beside Terraform, on 33 log groups, 33 topics and 33 tables. Installs Terraform with micromamba."""

import os
import shutil
import statistics
import sys
import tempfile
from dataclasses import astuple
from pathlib import Path

import boto3
from lean_cloud import lean_rig
from rig import Figures, Rig, basket, rig
from terraform_tool import aws_provider, terraform_for

EACH = 33
RUNS = 3
JOBS = ("deploy", "plan", "cleanup")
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


def race(bench: Rig, commands: list[list[str]]) -> tuple[list[Figures], list[str]]:
    """The figures of each job, and what the deploy made."""
    # A cleanup would otherwise look again for the objects of earlier runs with this id.
    shutil.rmtree(bench.variables["MUDECK_HOME"], ignore_errors=True)
    figures = [bench.run(*commands[0])]
    resources = made(bench)
    figures += [bench.run(*command) for command in commands[1:]]
    assert len(resources) == 3 * EACH and not made(bench)
    return figures, resources


def median(runs: tuple[Figures, ...]) -> Figures:
    return Figures(*map(statistics.median_low, zip(*map(astuple, runs), strict=True)))


def drop_from_page_cache(program: str | Path) -> None:
    """A file that was just written is cached in larger pieces, and more of it then counts as a process's memory."""
    with open(program, "rb") as file:
        os.fsync(file)
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def compare(bench: Rig, mudeck: str) -> None:
    Path(bench.home, "main.tf").write_text(STACK.replace("EACH", str(EACH)))
    Path(bench.home, "basket.yaml").write_text(basket(EACH))
    ours = ["deploy basket.yaml --id BENCH --yes", "groom BENCH --noop --exit-code", "cleanup BENCH --yes"]
    tools = {"mudeck": [[mudeck, *job.split()] for job in ours]}
    for width in (10, 100):
        theirs = ["apply -auto-approve", "plan", "destroy -auto-approve"]
        commands = [[terraform_for(bench.home), *job.split(), f"-parallelism={width}"] for job in theirs]
        tools[f"terraform -parallelism={width}"] = commands
    for program in (mudeck, terraform_for(bench.home), aws_provider()):
        drop_from_page_cache(program)
    # This is not timed, since the programs are read from disk, and moto loads a service at its first call.
    _, resources = race(bench, tools["mudeck"])
    bench.run(*tools["terraform -parallelism=100"][1])
    runs: dict[str, list[list[Figures]]] = {name: [] for name in tools}
    for _ in range(RUNS):
        for name, commands in tools.items():
            figures, same = race(bench, commands)
            assert same == resources
            runs[name].append(figures)
    medians = {name: [median(job) for job in zip(*each, strict=True)] for name, each in runs.items()}
    for name, figures in medians.items():
        for job, own, base in zip(JOBS, figures, medians["mudeck"], strict=True):
            ratios = (
                f"{own.seconds / base.seconds:5.1f}x mudeck's time {own.mebibytes / base.mebibytes:5.1f}x its memory"
            )
            print(f"  {name:28}{job:9}{own} {ratios}", flush=True)


if __name__ == "__main__":
    for title, start in (("On moto", rig), ("On the lean emulator", lean_rig)):
        print(title, flush=True)
        with tempfile.TemporaryDirectory() as home, start(home) as running:
            compare(running, sys.argv[1])
