"""File systems and mount targets that take time, and refuse calls meanwhile. The codes are in EFS's model."""

import time

from .cloud import Cloud
from .layer import Layer, refuse_if
from .wire import Call, Data, Forward

#: What EFS meters for a file system that has only its root folder.
EMPTY_BYTES = 6144


class FileSystems(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        #: By id: the state that it shows, and until when.
        self.passing: dict[str, tuple[str, float]] = {}
        #: The size that every file system reports.
        self.metered_bytes = EMPTY_BYTES

    def state(self, own: str) -> str:
        state, until = self.passing.get(own, ("", 0))
        return state if time.monotonic() < until else "available"

    def require_file_system_available(self, call: Call) -> None:
        is_busy = self.state(call.params["FileSystemId"]) != "available"
        refuse_if(is_busy, "IncorrectFileSystemLifeCycleState", "", 409)

    def require_target_available(self, call: Call) -> None:
        refuse_if(self.state(call.params["MountTargetId"]) != "available", "IncorrectMountTargetState", "", 409)

    def efs_create_file_system(self, call: Call, forward: Forward) -> Data:
        made = forward(call)
        self.passing[made["FileSystemId"]] = ("creating", self.cloud.after(5))
        return made | {"LifeCycleState": "creating"}

    def efs_describe_file_systems(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        for each in result["FileSystems"]:
            each["LifeCycleState"] = self.state(each["FileSystemId"])
            each["SizeInBytes"]["Value"] = self.metered_bytes
        return result

    def efs_update_file_system(self, call: Call, _: Forward) -> None:
        self.require_file_system_available(call)
        self.passing[call.params["FileSystemId"]] = ("updating", self.cloud.after(3))

    def efs_put_backup_policy(self, call: Call, _: Forward) -> None:
        self.require_file_system_available(call)

    def efs_create_mount_target(self, call: Call, forward: Forward) -> Data:
        self.require_file_system_available(call)
        made = forward(call)
        self.passing[made["MountTargetId"]] = ("creating", self.cloud.after(10))
        return made | {"LifeCycleState": "creating"}

    def efs_describe_mount_targets(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        for each in result["MountTargets"]:
            each["LifeCycleState"] = self.state(each["MountTargetId"])
        return result

    def efs_describe_mount_target_security_groups(self, call: Call, _: Forward) -> None:
        self.require_target_available(call)

    def efs_modify_mount_target_security_groups(self, call: Call, _: Forward) -> None:
        self.require_target_available(call)

    def efs_delete_mount_target(self, call: Call, forward: Forward) -> Data:
        """It holds its zone, its interface and its file system until it has gone."""
        own = call.params["MountTargetId"]
        if self.state(own) == "deleted":
            return forward(call)

        def finish() -> None:
            forward(call)
            self.passing[own] = ("deleted", float("inf"))

        if self.state(own) != "deleting":
            self.passing[own] = ("deleting", float("inf"))
            self.cloud.later(8, finish)
        return {}
