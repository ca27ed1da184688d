"""moto cannot change a file system, and fails when it is asked for the backup policy of one that has gone."""

import json
from typing import Any

from moto.efs.responses import EFSResponse

plain = EFSResponse.describe_backup_policy


def named_in(response: Any) -> Any:
    _, [found] = response.efs_backend.describe_file_systems(file_system_id=response._get_param("FileSystemId"))
    return found


def update_file_system(response: Any) -> str:
    found = named_in(response)
    found.throughput_mode = response._get_param("ThroughputMode", found.throughput_mode)
    return json.dumps(found.info_json())


def put_backup_policy(response: Any) -> str:
    policy = response._get_param("BackupPolicy")
    named_in(response)._backup = policy["Status"] == "ENABLED"
    return json.dumps({"BackupPolicy": policy})


def describe_backup_policy(response: Any) -> Any:
    named_in(response)
    return plain(response)


def install() -> None:
    for call in (update_file_system, put_backup_policy, describe_backup_policy):
        setattr(EFSResponse, call.__name__, call)
