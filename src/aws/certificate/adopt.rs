//! Finds certificates, and writes them as a basket does.

use aws_sdk_acm::types::{CertificateSummary, CertificateType};

use super::request::Certificate;
use super::service;
use crate::support::describing::*;

pub struct Certificates;

#[async_trait]
impl Adopter for Certificates {
    fn permissions(&self) -> &'static str {
        "acm:ListCertificates acm:DescribeCertificate acm:ListTagsForCertificate"
    }

    fn group(&self) -> Group {
        Group::Network
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let listed = service::list(&Aws::connect(cx).await?, None).await?;
        // One that was imported, or is from a private authority, cannot be asked for again.
        let is_public = |it: &CertificateSummary| {
            it.r#type().is_none_or(|sort| *sort == CertificateType::AmazonIssued)
        };
        let candidate = |each: CertificateSummary| {
            let name = each.domain_name().map(|domain| domain.replace('*', "any"));
            Candidate {
                id: each.certificate_arn,
                ..Candidate::resource(Certificate::INFO, name.as_deref())
            }
        };
        Ok(listed.into_iter().filter(is_public).map(candidate).collect())
    }

    fn basket_keys(&self, _: &mut Writer, certificate: &Object) -> Json {
        json!({
            "domain_name": certificate["domain_name"],
            "subject_alternative_names": certificate["other_names"],
            "key_algorithm": certificate["key_algorithm"],
        })
    }
}
