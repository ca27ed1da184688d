//! Finds the certificate that a balancer or a CDN names.

use aws_sdk_acm::types::{CertificateStatus, CertificateSummary};
use mudeck_model::Site;

use super::service;
use crate::support::declaring::*;
use crate::support::prelude::{Aws, Context, Fault, Result};

/// Whether a certificate that has these names is good for the host.
pub fn covers(names: &[String], host: &str) -> bool {
    let wildcard = host.split_once('.').map(|(_, domain)| format!("*.{domain}"));
    names.iter().any(|name| name == host || Some(name) == wildcard.as_ref())
}

fn names_of(certificate: &CertificateSummary) -> Vec<String> {
    let others = certificate.subject_alternative_name_summaries();
    certificate.domain_name.iter().chain(others).cloned().collect()
}

/// By its ARN, its id or a host. One for that very host is best, and then the one that lasts.
pub async fn issued(aws: &Aws, written: &str) -> Result<Option<CertificateSummary>> {
    let all = service::list(aws, Some(CertificateStatus::Issued)).await?;
    let has_id = |each: &CertificateSummary| {
        each.certificate_arn()
            .is_some_and(|arn| arn == written || arn.ends_with(&format!("/{written}")))
    };
    let suited = all.into_iter().filter(|each| has_id(each) || covers(&names_of(each), written));
    Ok(suited.max_by_key(|each| (names_of(each).iter().any(|it| it == written), each.not_after)))
}

/// The ARN of a certificate that must be in this region, and its names if they are all known.
pub fn in_region(scope: &mut Scope, written: &Node, region: &str) -> (Expr, Vec<String>) {
    let word = written.as_text().unwrap_or_default().to_owned();
    if scope.holds_reference(&word) {
        return (word.into(), Vec::new());
    }
    let mut own = scope.siblings("certificate");
    own.retain(|(it, keys)| it.name() == word || covers(&super::names(keys), &word));
    let is_there = |it: &Address| scope.sibling(it).is_some_and(|(_, site)| site.region == region);
    let best = own.iter().min_by_key(|(it, _)| (it.name() != word, !is_there(it)));
    if let Some((address, keys)) = best {
        if !is_there(address) {
            scope.error(written, format!("{address} must be in {region}; give it that `region`"));
        }
        return (super::once_issued(scope, address), super::names(keys));
    }
    scope.needs("acm:ListCertificates");
    let site = Site { region: region.into(), ..scope.site.clone() };
    let about = format!("certificate and names {word}");
    let found: Option<(String, Vec<String>)> =
        scope.ask(&site, &about, written, |cx| look_up(cx, word));
    found.iter().for_each(|(arn, _)| scope.rely_on(arn));
    let (arn, names) = found.unwrap_or_default();
    (arn.into(), names)
}

async fn look_up(cx: Context, written: String) -> Result<(String, Vec<String>)> {
    let aws = Aws::connect(&cx).await?;
    let Some(found) = issued(&aws, &written).await? else {
        let region = aws.region();
        return Err(Fault::Failed(format!(
            "ACM in {region} has no issued certificate `{written}`"
        )));
    };
    let is_whole = found.has_additional_subject_alternative_names != Some(true);
    let names = if is_whole { names_of(&found) } else { Vec::new() };
    Ok((found.certificate_arn.unwrap_or_default(), names))
}
