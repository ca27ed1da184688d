//! The calls that we make to OpenSearch, and the errors that are worth another attempt.

use crate::support::errors::ErrorSigns;

const ERRORS: ErrorSigns = ErrorSigns {
    busy: &[
        ("ValidationException", "still being deleted"),
        ("ValidationException", "is in progress"),
    ],
    not_yet_visible: &[
        ("ValidationException", "Resource Access Policy specified for the CloudWatch Logs"),
        ("ValidationException", "enable a service-linked role"),
        ("ValidationException", "passed role"),
        ("ValidationException", "Authentication error"),
        ("ValidationException", "must be authorised to describe"),
        ("InvalidTypeException", "Error setting policy"),
    ],
    ..ErrorSigns::NONE
};

service! {
    client: search from aws_sdk_opensearch,
    prefix: "es",
    errors: ERRORS,
    operations(Read): [
        describe_domain,
        describe_domain_health,
        get_compatible_versions,
        get_upgrade_status,
        list_domain_names,
        list_tags,
    ],
    operations(Add): [create_domain],
    operations(Change): [add_tags, remove_tags, update_domain_config, upgrade_domain],
    operations(Delete): [delete_domain],
}
