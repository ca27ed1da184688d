//! A distribution's cache behaviors, as we hold them and as CloudFront does.

#![expect(deprecated, reason = "`forwarded_values` and the TTLs are keys of a basket")]

use std::collections::BTreeSet;

use aws_sdk_cloudfront::types::{
    AllowedMethods, CacheBehavior, CacheBehaviors, CachedMethods, CookieNames, CookiePreference,
    DefaultCacheBehavior, DistributionConfig, ForwardedValues, FunctionAssociations, Headers,
    LambdaFunctionAssociations, Method, QueryStringCacheKeys,
};

use super::quantity;
use crate::support::ec2::text;
use crate::support::prelude::*;

/// The pattern of the behavior that takes whatever the others leave.
pub const DEFAULT_PATTERN: &str = "*";
/// The three sets of methods that CloudFront allows are the first so many of these.
const METHODS: [&str; 7] = ["GET", "HEAD", "OPTIONS", "PUT", "POST", "PATCH", "DELETE"];
const METHOD_SETS: [(&str, usize); 3] = [("read", 2), ("options", 3), ("all", 7)];

/// Its fields are named as the basket's keys are.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Behavior {
    pub path_pattern: String,
    pub origin: String,
    pub protocol_policy: String,
    pub methods: String,
    pub compress: bool,
    pub cache_policy: String,
    pub origin_request_policy: String,
    /// None with a cache policy, which has these settings itself.
    pub caching: Option<Caching>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Caching {
    pub min_ttl: i64,
    pub default_ttl: i64,
    pub max_ttl: i64,
    pub query_string: bool,
    pub query_string_cache_keys: BTreeSet<String>,
    pub headers: BTreeSet<String>,
    pub cookies: String,
    pub cookie_names: BTreeSet<String>,
}

/// The default behavior and the others are two types in the SDK, with the same fields.
macro_rules! read {
    ($have:expr, $pattern:expr) => {{
        let count = $have.allowed_methods().map_or(2, |methods| methods.items().len());
        let methods =
            METHOD_SETS.iter().find(|(_, size)| *size == count).unwrap_or(&METHOD_SETS[0]);
        let cache_policy = text($have.cache_policy_id());
        let ttls = [$have.min_ttl, $have.default_ttl, $have.max_ttl].map(Option::unwrap_or_default);
        let forwarded = $have.forwarded_values().filter(|_| cache_policy.is_empty());
        Behavior {
            path_pattern: $pattern.to_owned(),
            origin: $have.target_origin_id.clone(),
            protocol_policy: $have.viewer_protocol_policy.to_string(),
            methods: methods.0.to_owned(),
            compress: $have.compress == Some(true),
            origin_request_policy: text($have.origin_request_policy_id()),
            caching: forwarded.map(|forwarded| Caching::read(forwarded, ttls)),
            cache_policy,
        }
    }};
}

/// Lays a behavior over what CloudFront has, if anything, and keeps the rest.
macro_rules! over {
    ($want:expr, $have:expr, $builder:expr) => {{
        let want: &Behavior = $want;
        // An update must give these, even if they are empty.
        let blank = $builder
            .target_origin_id(&want.origin)
            .viewer_protocol_policy(want.protocol_policy.as_str().into())
            .smooth_streaming(false)
            .field_level_encryption_id("")
            .lambda_function_associations(
                LambdaFunctionAssociations::builder().quantity(0).build().complete()?,
            )
            .function_associations(FunctionAssociations::builder().quantity(0).build().complete()?);
        let mut behavior = $have.cloned().map_or_else(|| blank.build().complete(), Ok)?;
        let caching = want.caching.as_ref();
        behavior.target_origin_id.clone_from(&want.origin);
        behavior.viewer_protocol_policy = want.protocol_policy.as_str().into();
        behavior.allowed_methods = Some(want.allowed_methods(behavior.allowed_methods.take())?);
        behavior.compress = Some(want.compress);
        behavior.cache_policy_id = given(&want.cache_policy);
        behavior.origin_request_policy_id = given(&want.origin_request_policy);
        behavior.forwarded_values = caching.map(Caching::forwarded_values).transpose()?;
        behavior.min_ttl = caching.map(|it| it.min_ttl);
        behavior.default_ttl = caching.map(|it| it.default_ttl);
        behavior.max_ttl = caching.map(|it| it.max_ttl);
        behavior
    }};
}

fn others_of(config: &DistributionConfig) -> &[CacheBehavior] {
    config.cache_behaviors().map_or(&[], CacheBehaviors::items)
}

/// In the order in which they are tried, so the default is last.
pub fn read(config: &DistributionConfig) -> Vec<Behavior> {
    let default = config.default_cache_behavior().map(|have| read!(have, DEFAULT_PATTERN));
    others_of(config).iter().map(|have| read!(have, have.path_pattern())).chain(default).collect()
}

pub fn write(config: &mut DistributionConfig, wanted: &[Behavior]) -> Result<()> {
    let mut others = Vec::new();
    for want in wanted {
        if want.path_pattern == DEFAULT_PATTERN {
            let default =
                over!(want, config.default_cache_behavior(), DefaultCacheBehavior::builder());
            config.default_cache_behavior = Some(default);
        } else {
            let have = others_of(config).iter().find(|it| it.path_pattern == want.path_pattern);
            others.push(over!(
                want,
                have,
                CacheBehavior::builder().path_pattern(&want.path_pattern)
            ));
        }
    }
    let all = CacheBehaviors::builder().quantity(quantity(others.len())).set_items(Some(others));
    config.cache_behaviors = Some(all.build().complete()?);
    Ok(())
}

impl Behavior {
    fn allowed_methods(&self, have: Option<AllowedMethods>) -> Result<AllowedMethods> {
        let first =
            |count: usize| Some(METHODS[..count].iter().map(|it| Method::from(*it)).collect());
        let count = METHOD_SETS.iter().find(|(word, _)| *word == self.methods).map_or(2, |it| it.1);
        let cached = have.and_then(|it| it.cached_methods).filter(|it| it.items.len() <= count);
        let usual = CachedMethods::builder().quantity(2).set_items(first(2)).build().complete()?;
        AllowedMethods::builder()
            .quantity(quantity(count))
            .set_items(first(count))
            .cached_methods(cached.unwrap_or(usual))
            .build()
            .complete()
    }
}

impl Caching {
    fn read(have: &ForwardedValues, [min_ttl, default_ttl, max_ttl]: [i64; 3]) -> Self {
        let set = |items: Option<&[String]>| items.unwrap_or_default().iter().cloned().collect();
        let cookies = have.cookies();
        Self {
            min_ttl,
            default_ttl,
            max_ttl,
            query_string: have.query_string,
            query_string_cache_keys: set(have.query_string_cache_keys().map(|it| it.items())),
            headers: set(have.headers().map(|it| it.items())),
            cookies: cookies.map_or("none", |it| it.forward.as_str()).to_owned(),
            cookie_names: set(cookies.and_then(|it| it.whitelisted_names()).map(|it| it.items())),
        }
    }

    fn forwarded_values(&self) -> Result<ForwardedValues> {
        let Self { query_string_cache_keys: keys, headers, cookie_names: names, .. } = self;
        let names =
            CookieNames::builder().quantity(quantity(names.len())).set_items(as_list(names));
        let cookies = CookiePreference::builder()
            .forward(self.cookies.as_str().into())
            .set_whitelisted_names(Some(names.build().complete()?).filter(|it| it.quantity > 0));
        let keys =
            QueryStringCacheKeys::builder().quantity(quantity(keys.len())).set_items(as_list(keys));
        let headers =
            Headers::builder().quantity(quantity(headers.len())).set_items(as_list(headers));
        ForwardedValues::builder()
            .query_string(self.query_string)
            .query_string_cache_keys(keys.build().complete()?)
            .headers(headers.build().complete()?)
            .cookies(cookies.build().complete()?)
            .build()
            .complete()
    }
}
