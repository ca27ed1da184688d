//! The calls that we make to Route 53, and the errors that are worth another attempt.

use crate::support::errors::ErrorSigns;

const ERRORS: ErrorSigns = ErrorSigns {
    throttled: &[("PriorRequestNotComplete", "")],
    busy: &[("ConcurrentModification", "")],
    not_yet_visible: &[("InvalidVPCId", "")],
    ..ErrorSigns::NONE
};

service! {
    client: route53 from aws_sdk_route53,
    prefix: "route53",
    errors: ERRORS,
    operations(Read): [
        get_change,
        get_health_check_status,
        get_hosted_zone,
        list_hosted_zones_by_name,
        list_resource_record_sets,
        list_tags_for_resource,
    ],
    operations(Add): [create_health_check, create_hosted_zone],
    operations(Change): [
        associate_vpc_with_hosted_zone as AssociateVPCWithHostedZone,
        change_resource_record_sets,
        change_tags_for_resource,
        disassociate_vpc_from_hosted_zone as DisassociateVPCFromHostedZone,
        update_health_check,
    ],
    operations(Delete): [delete_health_check, delete_hosted_zone],
    paged(next_marker => set_marker): [list_health_checks, list_hosted_zones],
}
