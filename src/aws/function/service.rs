//! The calls that we make to Lambda, and the errors that are worth another attempt.

use crate::support::errors::ErrorSigns;

const ERRORS: ErrorSigns = ErrorSigns {
    throttled: &[("InvalidParameterValueException", "throttled by EC2")],
    busy: &[
        ("ResourceConflictException", "in progress"),
        ("ResourceConflictException", "following state"),
        ("ResourceConflictException", "concurrent update operation"),
    ],
    not_yet_visible: &[
        ("InvalidParameterValueException", "cannot be assumed by Lambda"),
        ("InvalidParameterValueException", "execution role does not have permissions"),
        ("InvalidParameterValueException", "ensure the role can perform"),
        ("InvalidParameterValueException", "invalid for CreateGrant"),
    ],
    ..ErrorSigns::NONE
};

service! {
    client: lambda from aws_sdk_lambda,
    prefix: "lambda",
    errors: ERRORS,
    operations(Read): [get_function, get_policy],
    operations(Add): [add_permission, create_event_source_mapping, invoke],
    operations(Change): [
        remove_permission,
        tag_resource,
        untag_resource,
        update_event_source_mapping,
        update_function_configuration,
    ],
    operations(Delete): [delete_event_source_mapping, delete_function],
    uploads(Add): [create_function],
    uploads(Change): [update_function_code],
    paged(next_marker => set_marker): [list_event_source_mappings, list_functions],
}
