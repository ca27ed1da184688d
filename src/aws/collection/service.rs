//! The calls that we make to CloudFormation.

use crate::support::errors::ErrorSigns;

service! {
    client: stacks from aws_sdk_cloudformation,
    prefix: "cloudformation",
    errors: ErrorSigns::NONE,
    operations: [
        create_change_set,
        create_stack,
        delete_change_set,
        delete_stack,
        describe_stack_events,
        describe_stack_resource,
        execute_change_set,
        get_template,
    ],
    paged(next_token => set_next_token): [
        describe_change_set,
        describe_stacks,
        list_stack_resources,
    ],
}
