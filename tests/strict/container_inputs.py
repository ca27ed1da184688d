"""The task definitions that ECS refuses, and the jobs that EventBridge will not aim at ECS."""

from moto_gaps.ecs_definitions import in_units

from .layer import Layer, refuse_if
from .wire import Call, Data, Forward

#: By CPU units: the MiB that Fargate offers with them, from the guide's page on task sizes.
FARGATE_SIZES = {
    256: [512, 1024, 2048],
    512: range(1024, 4097, 1024),
    1024: range(2048, 8193, 1024),
    2048: range(4096, 16385, 1024),
    4096: range(8192, 30721, 1024),
    8192: range(16384, 61441, 4096),
    16384: range(32768, 122881, 8192),
}
UNSUPPORTED = "Fargate compatible task definitions do not support"
HAS_SECRETS = "When you are specifying container secrets"
PORTS_DIFFER = "the host ports and container ports in port mappings must match."
NEEDS_ROLE = "Fargate requires task definition to have execution role ARN to support"


def reject_if(condition: object, message: str) -> None:
    refuse_if(condition, "ClientException", message)


def check_fargate_size(definition: Data) -> None:
    for key in ("cpu", "memory"):
        message = f"Fargate requires that '{key}' be defined at the task level."
        reject_if(key not in definition, message)
    cpu, memory = (int(in_units(definition[key])) for key in ("cpu", "memory"))
    reject_if(
        memory not in FARGATE_SIZES.get(cpu, []),
        f"No Fargate configuration exists for given values: {cpu} CPU, {memory} memory. "
        "See the Amazon ECS documentation for the valid values.",
    )


def check_fargate(definition: Data) -> None:
    mode, lacks_role = definition.get("networkMode"), not definition.get("executionRoleArn")
    reject_if(mode != "awsvpc", "Fargate only supports network mode ‘awsvpc’.")
    check_fargate_size(definition)
    for volume in definition.get("volumes", []):
        reject_if(volume.get("host", {}).get("sourcePath"), f"{UNSUPPORTED} sourcePath")
        reject_if("dockerVolumeConfiguration" in volume, f"{UNSUPPORTED} dockerVolumeConfiguration")
    for container in definition["containerDefinitions"]:
        reject_if(
            container.get("privileged"),
            "Fargate requires that the 'privileged' setting be 'false'.",
        )
        reject_if(container.get("dockerSecurityOptions"), f"{UNSUPPORTED} dockerSecurityOptions")
        reject_if(container.get("linuxParameters", {}).get("devices"), f"{UNSUPPORTED} devices")
        has_logs = container.get("logConfiguration", {}).get("logDriver") == "awslogs"
        reject_if(lacks_role and has_logs, f"{NEEDS_ROLE} log driver awslogs.")
        reject_if(lacks_role and ".dkr.ecr." in container["image"], f"{NEEDS_ROLE} ECR images.")


def check_container(definition: Data, container: Data) -> None:
    reject_if(
        container.get("secrets") and not definition.get("executionRoleArn"),
        f"{HAS_SECRETS}, you must also specify a value for 'executionRoleArn'.",
    )
    reject_if(
        "memory" not in definition and not container.keys() & {"memory", "memoryReservation"},
        f"Invalid setting for container '{container['name']}'. At least one of 'memory' or "
        "'memoryReservation' must be specified.",
    )
    mode = definition.get("networkMode")
    for port in container.get("portMappings", []) if mode in ("awsvpc", "host") else []:
        reject_if(
            port.get("hostPort", 0) not in (0, port.get("containerPort")),
            f"When networkMode={mode}, {PORTS_DIFFER}",
        )
    volumes = [each["name"] for each in definition.get("volumes", [])]
    for name in (each["sourceVolume"] for each in container.get("mountPoints", [])):
        reject_if(name not in volumes, f"Unknown volume '{name}'.")


class ContainerInputs(Layer):
    def ecs_register_task_definition(self, call: Call, _: Forward) -> None:
        if "FARGATE" in call.params.get("requiresCompatibilities", []):
            check_fargate(call.params)
        for container in call.params["containerDefinitions"]:
            check_container(call.params, container)

    def events_put_targets(self, call: Call, _: Forward) -> None:
        for target in call.params["Targets"]:
            lacks_role = ":ecs:" in target["Arn"] and not target.get("RoleArn")
            message = f"RoleArn is required for target {target['Arn']}."
            refuse_if(lacks_role, "ValidationException", message)
