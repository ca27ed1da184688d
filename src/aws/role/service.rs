//! The calls that we make to IAM, and the errors that are worth another attempt.

use crate::support::errors::ErrorSigns;

const ERRORS: ErrorSigns = ErrorSigns {
    busy: &[("ConcurrentModification", "")],
    not_yet_visible: &[("MalformedPolicyDocument", "Invalid principal in policy")],
    ..ErrorSigns::NONE
};

service! {
    client: iam from aws_sdk_iam,
    prefix: "iam",
    errors: ERRORS,
    operations(Read): [
        get_instance_profile,
        get_policy,
        get_policy_version,
        get_role,
        get_role_policy,
        get_server_certificate,
    ],
    operations(Add): [
        create_instance_profile,
        create_policy,
        create_role,
        create_service_linked_role,
    ],
    operations(Change): [
        add_role_to_instance_profile,
        attach_role_policy,
        create_policy_version,
        delete_policy_version,
        delete_role_policy,
        detach_role_policy,
        put_role_policy,
        remove_role_from_instance_profile,
        tag_instance_profile,
        tag_policy,
        tag_role,
        untag_instance_profile,
        untag_policy,
        untag_role,
        update_assume_role_policy,
    ],
    operations(Delete): [delete_instance_profile, delete_policy, delete_role],
    paged(marker => set_marker): [
        list_attached_role_policies,
        list_instance_profiles,
        list_policies,
        list_policy_versions,
        list_role_policies,
        list_roles,
        simulate_principal_policy,
    ],
}
