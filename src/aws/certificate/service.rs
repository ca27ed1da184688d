//! The calls that we make to ACM.

use aws_sdk_acm::types::{CertificateStatus, CertificateSummary, Filters, KeyAlgorithm};

use crate::support::errors::ErrorSigns;
use crate::support::prelude::*;

service! {
    client: acm from aws_sdk_acm,
    prefix: "acm",
    errors: ErrorSigns::NONE,
    operations(Read): [describe_certificate, list_tags_for_certificate],
    operations(Add): [request_certificate],
    operations(Change): [add_tags_to_certificate, remove_tags_from_certificate],
    operations(Delete): [delete_certificate],
    paged(next_token => set_next_token): [list_certificates],
}

/// With any sort of key. Unless it is told otherwise, ACM lists only those with the usual one.
pub async fn list(aws: &Aws, status: Option<CertificateStatus>) -> Result<Vec<CertificateSummary>> {
    let algorithms = KeyAlgorithm::values().iter().map(|each| (*each).into());
    let any_key = Filters::builder().set_key_types(Some(algorithms.collect())).build();
    let request = aws.acm().list_certificates().includes(any_key);
    let request = request.set_certificate_statuses(status.map(|status| vec![status]));
    aws.pages(request, |page| page.certificate_summary_list()).await
}
