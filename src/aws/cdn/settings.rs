//! The settings of a distribution that a basket manages, and how they are laid over its whole
//! configuration, which is all that CloudFront takes.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_cloudfront::types::{
    self, Aliases, CustomErrorResponse, CustomErrorResponses, DistributionConfig,
    MinimumProtocolVersion, Origins, SslSupportMethod, ViewerCertificate,
};

use super::behaviors::{self, Behavior};
use super::origins::{self, Headers, Origin};
use super::quantity;
use crate::support::ec2::text;
use crate::support::prelude::*;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, Spec)]
#[serde(default, bound(deserialize = "T: serde::de::DeserializeOwned"))]
pub struct Distribution<T: Text = String> {
    #[effect(in_place, spelt = "is_signed=origin_access_control")]
    pub origins: BTreeMap<String, Origin<T>>,
    /// By origin. One is often the password by which an origin knows CloudFront.
    #[effect(in_place, key = "origins.custom_headers")]
    pub headers: Secret<BTreeMap<String, Headers<T>>>,
    #[effect(in_place)]
    pub behaviors: Vec<Behavior>,
    #[effect(by = aliases_effect)]
    pub aliases: BTreeSet<T>,
    /// An ARN; empty for CloudFront's own.
    #[effect(in_place)]
    pub certificate: T,
    #[effect(in_place)]
    pub default_object: T,
    /// By the status that the origin gave.
    #[effect(in_place)]
    pub error_pages: Option<BTreeMap<String, ErrorPage<T>>>,
    #[effect(in_place)]
    pub price_class: Option<T>,
    #[effect(by = disabling_effect)]
    pub disabled: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ErrorPage<T: Text = String> {
    pub path: T,
    pub respond_with: String,
}

fn aliases_effect(have: &Distribution, want: &Distribution) -> Effect {
    match have.aliases.difference(&want.aliases).next() {
        Some(dropped) => Effect::interrupts(&format!("it stops answering as {dropped}")),
        None => Effect::InPlace,
    }
}

fn disabling_effect(_: &Distribution, want: &Distribution) -> Effect {
    if want.disabled { Effect::interrupts("it stops serving") } else { Effect::InPlace }
}

pub fn origins_of(config: &DistributionConfig) -> &[types::Origin] {
    config.origins().map_or(&[], Origins::items)
}

fn error_responses_of(config: &DistributionConfig) -> &[CustomErrorResponse] {
    config.custom_error_responses().map_or(&[], CustomErrorResponses::items)
}

impl Distribution {
    pub fn read(config: &DistributionConfig) -> Self {
        let origins = origins_of(config).iter();
        let headers = origins.clone().map(|it| (it.id.clone(), origins::headers_of(it)));
        let error_page = |response: &CustomErrorResponse| {
            let path = response.response_page_path().and_then(given)?;
            let page = ErrorPage { path, respond_with: text(response.response_code()) };
            Some((response.error_code.to_string(), page))
        };
        Self {
            origins: origins.map(|it| (it.id.clone(), Origin::read(it))).collect(),
            headers: Secret::new(headers.filter(|(_, headers)| !headers.is_empty()).collect()),
            behaviors: behaviors::read(config),
            aliases: config.aliases().into_iter().flat_map(Aliases::items).cloned().collect(),
            certificate: text(config.viewer_certificate().and_then(|it| it.acm_certificate_arn())),
            default_object: text(config.default_root_object()),
            error_pages: Some(error_responses_of(config).iter().filter_map(error_page).collect()),
            price_class: config.price_class().map(ToString::to_string),
            disabled: !config.enabled,
        }
    }

    /// Changes what a basket manages, and keeps all else.
    pub fn write(&self, config: &mut DistributionConfig) -> Result<()> {
        let (have, headers, mut origins) = (Self::read(config), self.headers.exposed(), Vec::new());
        for (id, origin) in &self.origins {
            let present = origins_of(config).iter().find(|it| it.id == *id);
            origins.push(origin.over(id, present, headers.get(id).unwrap_or(&Headers::new()))?);
        }
        let origins = Origins::builder().quantity(quantity(origins.len())).set_items(Some(origins));
        config.origins = Some(origins.build().complete()?);
        behaviors::write(config, &self.behaviors)?;
        let aliases = Aliases::builder().quantity(quantity(self.aliases.len()));
        config.aliases = Some(aliases.set_items(as_list(&self.aliases)).build().complete()?);
        if self.certificate != have.certificate {
            config.viewer_certificate = Some(self.viewer_certificate(config.viewer_certificate()));
        }
        if let Some(pages) = changed(&self.error_pages, &have.error_pages) {
            config.custom_error_responses = Some(error_responses(config, &pages)?);
        }
        if let Some(class) = &self.price_class {
            config.price_class = Some(class.as_str().into());
        }
        config.default_root_object = Some(self.default_object.clone());
        config.enabled = !self.disabled;
        Ok(())
    }

    /// A new certificate keeps the TLS versions that the old one was served with.
    fn viewer_certificate(&self, have: Option<&ViewerCertificate>) -> ViewerCertificate {
        let certificate = ViewerCertificate::builder()
            .cloud_front_default_certificate(self.certificate.is_empty());
        if self.certificate.is_empty() {
            return certificate.build();
        }
        let own = have.filter(|it| !text(it.acm_certificate_arn()).is_empty());
        let version = own.and_then(|it| it.minimum_protocol_version.clone());
        let method = own.and_then(|it| it.ssl_support_method.clone());
        certificate
            .acm_certificate_arn(&self.certificate)
            .ssl_support_method(method.unwrap_or(SslSupportMethod::SniOnly))
            .minimum_protocol_version(version.unwrap_or(MinimumProtocolVersion::TlSv122021))
            .build()
    }
}

/// A response with no page only says for how long an error is cached, and is kept.
fn error_responses(
    config: &DistributionConfig,
    pages: &BTreeMap<String, ErrorPage>,
) -> Result<CustomErrorResponses> {
    let mut responses = error_responses_of(config).to_vec();
    responses.retain(|it| {
        text(it.response_page_path()).is_empty() && !pages.contains_key(&it.error_code.to_string())
    });
    for (status, page) in pages {
        let code = status.parse().unwrap_or_default();
        let present = error_responses_of(config).iter().find(|it| it.error_code == code);
        let response = CustomErrorResponse::builder()
            .error_code(code)
            .response_page_path(&page.path)
            .response_code(&page.respond_with)
            .error_caching_min_ttl(present.and_then(|it| it.error_caching_min_ttl).unwrap_or(10));
        responses.push(response.build().complete()?);
    }
    let all = CustomErrorResponses::builder().quantity(quantity(responses.len()));
    all.set_items(Some(responses)).build().complete()
}
