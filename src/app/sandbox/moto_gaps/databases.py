"""Mends what moto's RDS lacks or gets wrong."""

from collections.abc import Callable
from functools import partialmethod
from typing import Any

from moto.core.responses import ActionResult
from moto.rds.exceptions import DBInstanceAlreadyExists, DBParameterGroupNotFoundError
from moto.rds.models import DBInstance, OptionGroup, RDSBackend
from moto.rds.responses import RDSResponse

from .service import Data, refuse_if

POSTGRES_LOGS, MYSQL_LOGS = ["postgresql", "upgrade"], ["audit", "error", "general", "slowquery"]
#: For each engine: its logs, and some of its versions with their families. moto's are from 2021.
ENGINES = {
    "postgres": (POSTGRES_LOGS, {"16.9": "postgres16", "16.10": "postgres16", "17.6": "postgres17"}),
    "mysql": (MYSQL_LOGS, {"8.0.43": "mysql8.0", "8.4.6": "mysql8.4"}),
    "mariadb": (MYSQL_LOGS, {"11.4.8": "mariadb11.4"}),
    "aurora-postgresql": (POSTGRES_LOGS[:1], {"16.9": "aurora-postgresql16", "17.5": "aurora-postgresql17"}),
    "aurora-mysql": (MYSQL_LOGS, {"8.0.mysql_aurora.3.10.0": "aurora-mysql8.0"}),
    "oracle-se2": (["alert", "audit"], {"19.0.0.0.ru-2025-07.rur-2025-07.r1": "oracle-se2-19"}),
    "sqlserver-ex": (["error"], {"16.00.4205.1.v1": "sqlserver-ex-16.0"}),
}


def describe_db_engine_versions(_: Any, engine: str = "", **__: object) -> list[Data]:
    logs, versions = ENGINES.get(engine, ([], {}))
    return [
        {"Engine": engine, "EngineVersion": version, "DBParameterGroupFamily": family, "ExportableLogTypes": logs}
        for version, family in versions.items()
    ]


def create_option_group(backend: Any, settings: Data) -> OptionGroup:
    """moto refuses every version since 2022."""
    name = settings["option_group_name"]
    refuse_if(name in backend.option_groups, "OptionGroupAlreadyExistsFault", f"{name} already exists.")
    backend.option_groups[name] = group = OptionGroup(backend, **settings)
    return group


def describe_option_groups(backend: Any, original: Callable[..., Any], asked: Data) -> Any:
    return original(backend, asked) if "option_group_name" in asked else list(backend.option_groups.values())


def reset_db_parameter_group(response: Any) -> ActionResult:
    name = response.params["DBParameterGroupName"]
    if name not in response.backend.db_parameter_groups:
        raise DBParameterGroupNotFoundError(name)
    for each in response.params.get("Parameters", []):
        response.backend.db_parameter_groups[name].parameters.pop(each["ParameterName"], None)
    return ActionResult({"DBParameterGroupName": name})


def create_db_instance_read_replica(backend: Any, original: Callable[..., Any], settings: Data) -> Any:
    """moto's replica shares its source's lists, and keeps groups that are in the source's region."""
    if settings["db_instance_identifier"] in backend.databases:
        raise DBInstanceAlreadyExists
    source = backend.find_db_from_id(settings["source_db_instance_identifier"])
    logs, source.enabled_cloudwatch_logs_exports = source.enabled_cloudwatch_logs_exports, []
    replica = original(backend, {"backend": backend, **settings})
    source.enabled_cloudwatch_logs_exports = logs
    replica.enabled_cloudwatch_logs_exports = list(settings.get("enable_cloudwatch_logs_exports", []))
    replica.replicas, replica.tags = [], settings.get("tags", [])
    replica.manage_master_user_password, replica.backup_retention_period = False, 0
    vars(replica).pop("master_user_secret", None)
    if source.backend is not backend:
        replica.db_parameter_group_name = settings.get("db_parameter_group_name")
    return replica


def remove_replica(source: Any, replica: Any) -> None:
    """moto lists one in another region by its ARN, and then looks for its name."""
    source.replicas = [it for it in source.replicas if it not in (replica.arn, replica.db_instance_identifier)]


def modify_db_instance(backend: Any, original: Callable[..., Any], name: str, changes: Data) -> Any:
    group = changes.get("db_parameter_group_name", "")
    if group.startswith("default."):
        del changes["db_parameter_group_name"]
    database = original(backend, name, changes)
    database.port = changes.get("db_port_number", database.port)
    database.db_parameter_group_name = group or database.db_parameter_group_name
    return database


def modify_db_cluster(backend: Any, original: Callable[..., Any], changes: Data) -> Any:
    backend.describe_db_clusters(changes["db_cluster_identifier"])
    logs = changes.get("cloudwatch_logs_export_configuration", {})
    exported = backend.clusters[changes["db_cluster_identifier"]].enabled_cloudwatch_logs_exports
    exported[:] = sorted({*exported, *logs.get("EnableLogTypes", [])} - {*logs.get("DisableLogTypes", [])})
    return original(backend, changes)


def delete_db_cluster(backend: Any, original: Callable[..., Any], **named: Any) -> Any:
    """moto keeps its automatic snapshot, whose name then stands in the way of a new cluster's."""
    cluster = original(backend, **named)
    for snapshot in [
        each for each in backend.cluster_snapshots if each.startswith(f"rds:{cluster.db_cluster_identifier}-")
    ]:
        del backend.cluster_snapshots[snapshot]
    return cluster


def install() -> None:
    for replacement in (describe_db_engine_versions, create_option_group):
        setattr(RDSBackend, replacement.__name__, replacement)
    for wrapper in (
        describe_option_groups,
        create_db_instance_read_replica,
        modify_db_instance,
        modify_db_cluster,
        delete_db_cluster,
    ):
        setattr(RDSBackend, wrapper.__name__, partialmethod(wrapper, getattr(RDSBackend, wrapper.__name__)))
    setattr(DBInstance, remove_replica.__name__, remove_replica)
    setattr(RDSResponse, reset_db_parameter_group.__name__, reset_db_parameter_group)
