//! The calls that we make to EFS, and the errors that are worth another attempt.

use aws_sdk_efs::types::LifeCycleState;

use crate::support::errors::ErrorSigns;
use crate::support::prelude::*;

const ERRORS: ErrorSigns = ErrorSigns {
    busy: &[("IncorrectFileSystemLifeCycleState", ""), ("IncorrectMountTargetState", "")],
    ..ErrorSigns::NONE
};

service! {
    client: efs from aws_sdk_efs,
    prefix: "elasticfilesystem",
    errors: ERRORS,
    operations(Read): [describe_backup_policy, describe_mount_target_security_groups],
    operations(Add): [create_file_system, create_mount_target],
    operations(Change): [
        modify_mount_target_security_groups,
        put_backup_policy,
        tag_resource,
        untag_resource,
        update_file_system,
    ],
    operations(Delete): [delete_file_system, delete_mount_target],
    paged(next_marker => set_marker): [describe_file_systems, describe_mount_targets],
}

/// File systems and mount targets have the same states. Either may be in use when it has an error.
pub const STATES: States = States {
    vocabulary: Vocabulary::Enum(LifeCycleState::values),
    meanings: &[
        ("available", Meaning::Ready),
        ("creating", Meaning::Pending("AWS is creating it")),
        ("updating", Meaning::Pending("AWS is updating it")),
        ("deleting", Meaning::Deleting("AWS is deleting it")),
        ("deleted", Meaning::Gone),
        ("error", Meaning::Stuck),
    ],
};
