//! The calls that we make to CloudFront, and the errors that are worth another attempt.

use aws_sdk_cloudfront::operation::{list_distributions, list_origin_access_controls};

use crate::support::Paged;
use crate::support::errors::ErrorSigns;

/// CloudFront is in no region, but reads its certificates and writes its metrics in this one.
pub const HOME_REGION: &str = "us-east-1";

const ERRORS: ErrorSigns = ErrorSigns {
    busy: &[("TooManyInvalidationsInProgress", "")],
    not_yet_visible: &[("InvalidViewerCertificate", "")],
    ..ErrorSigns::NONE
};

service! {
    client: cloudfront from aws_sdk_cloudfront,
    prefix: "cloudfront",
    errors: ERRORS,
    operations(Read): [
        get_distribution,
        get_invalidation,
        get_origin_access_control,
        list_distributions,
        list_origin_access_controls,
        list_tags_for_resource,
    ],
    operations(Add): [
        create_distribution_with_tags,
        create_invalidation,
        create_origin_access_control,
    ],
    operations(Change): [tag_resource, untag_resource, update_distribution],
    operations(Delete): [delete_distribution, delete_origin_access_control],
}

// CloudFront has the next page's token inside the list, where `service!` does not look.
impl Paged for list_distributions::builders::ListDistributionsFluentBuilder {
    fn for_page(self, token: Option<String>) -> Self {
        self.set_marker(token)
    }

    fn next_page(reply: &Self::Reply) -> Option<&str> {
        reply.distribution_list()?.next_marker()
    }
}

impl Paged for list_origin_access_controls::builders::ListOriginAccessControlsFluentBuilder {
    fn for_page(self, token: Option<String>) -> Self {
        self.set_marker(token)
    }

    fn next_page(reply: &Self::Reply) -> Option<&str> {
        reply.origin_access_control_list()?.next_marker()
    }
}
