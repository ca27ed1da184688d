//! Finds distributions, and writes them as `cdns`.

use aws_sdk_cloudfront::types::DistributionSummary;
use mudeck_model::tags;

use super::behaviors::Behavior;
use super::distribution;
use super::keys::MANAGED_POLICIES;
use super::origins::Origin;
use super::settings::Distribution;
use crate::support::describing::*;
use crate::support::fields::given;

pub struct Distributions;

fn candidate(found: &DistributionSummary) -> Candidate {
    // Ours have their name as their comment, and others may have a sentence there.
    let is_name = |text: &&str| tags::portable(text) == *text && !text.contains([' ', '/']);
    let name = Some(found.comment()).filter(is_name).filter(|it| !it.is_empty());
    let has_groups = found.origin_groups().is_some_and(|groups| groups.quantity > 0);
    let obstacle = has_groups.then_some("it has origin groups, which a basket cannot express");
    let candidate = Candidate {
        id: Some(found.id.clone()),
        extra: json!({"obstacle": obstacle}),
        ..Candidate::resource(Distribution::INFO, name.unwrap_or(found.id()))
    };
    candidate.noting(&[(!found.web_acl_id.is_empty(), "its web ACL, which is kept")])
}

#[async_trait]
impl Adopter for Distributions {
    fn permissions(&self) -> &'static str {
        "cloudfront:ListDistributions"
    }

    fn sweep_permissions(&self) -> &'static str {
        "cloudfront:ListDistributions cloudfront:GetDistribution cloudfront:ListTagsForResource"
    }

    fn is_global(&self) -> bool {
        true
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        // GovCloud and the isolated partitions have no CloudFront to ask.
        if crate::support::arn::partition(&cx.site.region) != "aws" {
            return Ok(Vec::new());
        }
        Ok(distribution::listed(&Aws::connect(cx).await?).await?.iter().map(candidate).collect())
    }

    fn basket_keys(&self, writer: &mut Writer, cdn: &Object) -> Json {
        let have: Distribution = cdn.settings().unwrap_or_default();
        let origins = have.origins.iter().map(|(name, origin)| {
            let mut keys = origin_keys(writer, origin, cdn);
            let headers = entries(&cdn["headers"][name]);
            keys["custom_headers"] =
                headers.map(|(key, value)| json!({"key": key, "value": value})).collect();
            keys["name"] = json!(name);
            keys
        });
        let origins: Json = origins.collect();
        let pages = have.error_pages.iter().flatten().map(|(status, page)| {
            let [status, respond_with] =
                [status, &page.respond_with].map(|it| it.parse::<u16>().ok());
            json!({"status": status, "path": page.path, "respond_with": respond_with})
        });
        let certificate =
            writer.sibling(&have.certificate, cdn).map(|(_, name)| json!({"name": name}));
        json!({
            "origins": origins,
            "behaviors": have.behaviors.iter().map(behavior_keys).collect::<Json>(),
            "aliases": have.aliases,
            "certificate": certificate.or(given(&have.certificate).map(|id| json!({"id": id}))),
            "default_object": have.default_object,
            "error_pages": pages.collect::<Json>(),
            "price_class": unless(&cdn["price_class"], "PriceClass_All"),
            "disabled": have.disabled,
        })
    }
}

fn origin_keys(writer: &mut Writer, origin: &Origin, cdn: &Object) -> Json {
    let mut keys = json!(origin.server.clone().unwrap_or_default());
    let host = &origin.domain_name;
    match (&origin.server, host.rsplit_once(".s3.")) {
        (None, Some((bucket, rest))) => {
            if !origin.is_signed {
                writer.lacks(format!("that it reads {bucket} without signing"));
            }
            let region = rest.strip_suffix(".amazonaws.com");
            let sibling = writer.sibling(bucket, cdn).map(|(_, name)| json!({"name": name}));
            keys = json!({"bucket": sibling.unwrap_or(json!({"id": bucket, "region": region}))});
        }
        (None, None) => {
            writer.lacks(format!("how it reaches {host}"));
            keys = json!({"domain_name": host});
        }
        (Some(_), _) => match writer.sibling(host, cdn) {
            Some((it, name)) if it.of_type.singular == "loadbalancer" => {
                keys["loadbalancer"] = json!(name)
            }
            _ => keys["domain_name"] = json!(host),
        },
    }
    keys["path"] = json!(origin.path);
    keys["connection_attempts"] = json!(origin.connection_attempts);
    keys["connection_timeout"] = json!(origin.connection_timeout);
    keys
}

fn behavior_keys(behavior: &Behavior) -> Json {
    let mut keys = json!({
        "path_pattern": behavior.path_pattern,
        "origin": behavior.origin,
        "protocol_policy": behavior.protocol_policy,
        "methods": behavior.methods,
        "compress": behavior.compress,
        "cache_policy": behavior.cache_policy,
        "origin_request_policy": behavior.origin_request_policy,
    });
    for key in ["cache_policy", "origin_request_policy"] {
        if let Some((name, _)) = MANAGED_POLICIES.iter().find(|(_, id)| keys[key] == *id) {
            keys[key] = json!(name);
        }
    }
    if let Some(caching) = &behavior.caching {
        keys["min_ttl"] = unless(&json!(caching.min_ttl), 0);
        keys["default_ttl"] = json!(caching.default_ttl);
        keys["max_ttl"] = json!(caching.max_ttl);
        keys["forwarded_values"] = json!({
            "query_string": caching.query_string,
            "query_string_cache_keys": caching.query_string_cache_keys,
            "headers": caching.headers,
            "cookies": {"forward": caching.cookies, "whitelisted_names": caching.cookie_names},
        });
    }
    keys
}
