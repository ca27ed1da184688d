//! The keys of a CDN.

use crate::support::declaring::*;
use crate::{alarm, dnszone};

const YEAR: i64 = 31_536_000;
/// CloudFront's own policies that a basket may name, with their ids, which are the same everywhere.
pub const MANAGED_POLICIES: [(&str, &str); 4] = [
    ("CachingOptimized", "658327ea-f89d-4fab-a63d-7e88639e58f6"),
    ("CachingDisabled", "4135ea2d-6df8-44a3-9df3-4b5a84be39ad"),
    ("AllViewer", "216adef6-5c7f-47e4-b989-5492eafa07d3"),
    ("AllViewerExceptHostHeader", "b689b0a8-53d0-40ab-baf2-68738e2966ac"),
];

pub fn keys() -> Vec<Key> {
    let alias = pattern(
        r"(\*\.)?([A-Za-z0-9_-]{1,63}\.)+[A-Za-z0-9-]{2,63}\.?",
        "a name such as www.example.com or *.example.com",
    );
    let certificate = vec![
        key("name", text(), "A certificate of this basket, or a domain that one in ACM is for."),
        key("id", text(), "Or its ARN."),
        key("region", Shape::OneOf(&["us-east-1"]), "CloudFront takes no other."),
        key("credentials", text(), "").no_effect("it must be in the CDN's own account"),
    ];
    let statuses = Shape::IntOf(&[400, 403, 404, 405, 414, 416, 500, 501, 502, 503, 504]);
    let error_page = map([
        key("status", statuses, "What the origin answered. A bucket gives 403 for a missing file.")
            .required(),
        key("path", pattern("/.+", "a path that begins with `/`"), "The page to serve.").required(),
        key(
            "respond_with",
            Shape::Int(200, 504),
            "The status to serve it with. Without it, the same.",
        ),
    ]);
    let classes = Shape::OneOf(&["PriceClass_100", "PriceClass_200", "PriceClass_All"]);
    vec![
        key("origins", list(map(origin_keys())), "Where its content comes from.").required(),
        behaviors_key(),
        key("aliases", list(alias), "Its host names, besides those of its `dns_records`."),
        key(
            "certificate",
            Shape::MapOrText(certificate, "name"),
            "It must be in us-east-1. Without it, one is sought that is for the first alias.",
        ),
        key("default_object", text(), "What is served for `/`.").default("index.html").nullable(),
        key("error_pages", list(error_page), "Pages to serve in place of an origin's errors."),
        key("price_class", classes, "Which edge locations serve it. Without it, all."),
        key("disabled", Shape::Bool, "Keep it, but serve nothing.").default("false"),
        dnszone::inline_key(),
        alarm::inline_key(),
    ]
}

fn origin_keys() -> Vec<Key> {
    let reference = || Shape::MapOrText(reference_keys(&[], &[]), "name");
    let header = pairs(
        key("key", pattern("[A-Za-z0-9_-]{1,128}", "letters, digits, `_` and `-`"), "Its name.")
            .required(),
        key("value", text(), "Its value, which may be a password.").required(),
    );
    let versions = list(Shape::OneOf(&["SSLv3", "TLSv1", "TLSv1.1", "TLSv1.2"]));
    vec![
        key("name", text(), "What a behavior calls it.").required(),
        key("bucket", reference(), "A bucket, which stays private and admits only this CDN."),
        key("loadbalancer", reference(), "Or a balancer that the internet can reach."),
        key("domain_name", text(), "Or any host."),
        key("endpoint", Shape::Free, "").lacking(
            "does not offer API Gateway; make it in a stack of `collections`, and give its host \
             as `domain_name`",
        ),
        key("path", pattern("(/[^/]+)*/?", "a path that begins with `/`"), "Put before each path."),
        key(
            "protocol_policy",
            Shape::OneOf(&["http-only", "https-only", "match-viewer"]),
            "How a host is reached. Without it, as the viewer came, or by HTTP if that is all that \
             a balancer of this basket listens for.",
        ),
        key("ssl_protocols", versions, "Without it, TLSv1.2."),
        key("http_port", Shape::Int(80, 65535), "Without it, that balancer's port, or else 80."),
        key("https_port", Shape::Int(80, 65535), "Without it, that balancer's port, or else 443."),
        key("connection_attempts", Shape::Int(1, 3), "How often it is tried.").default("3"),
        key("connection_timeout", Shape::Seconds(1, 10), "How long each try takes.").default("10"),
        key("custom_headers", header, "Headers to add to each request."),
    ]
}

pub fn behaviors_key() -> Key {
    key(
        "behaviors",
        list(map(behavior_keys())),
        "Which requests go to which origin, in order. What none matches goes to the first origin.",
    )
}

fn behavior_keys() -> Vec<Key> {
    let path_pattern = pattern(
        r#"[A-Za-z0-9_.*$/~"'@:+&?-]{1,255}"#,
        r#"at most 255 letters, digits and _.*$/~"'@:+&?-"#,
    );
    let cookies = map([
        key("forward", Shape::OneOf(&["none", "whitelist", "all"]), "Which.").default("none"),
        key("whitelisted_names", list(text()), "For `whitelist`."),
    ]);
    let forwarded = map([
        key("query_string", Shape::Bool, "Pass the query string on.").default("false"),
        key("query_string_cache_keys", list(text()), "The only parameters that are cached apart."),
        key("headers", list(text()), "The headers to pass on, or `*`."),
        key("cookies", cookies, "The cookies to pass on."),
    ]);
    let policy = |names: &str, rule| pattern(&format!("{names}|[0-9a-f-]{{36}}"), rule);
    let ttl = || Shape::Seconds(0, 100 * YEAR);
    vec![
        key("path_pattern", path_pattern, "The paths that it is for, such as `/api/*`.")
            .default("*"),
        key("origin", text(), "Without it, the first."),
        key(
            "protocol_policy",
            Shape::OneOf(&["allow-all", "https-only", "redirect-to-https"]),
            "What a viewer who comes by HTTP gets.",
        )
        .default("redirect-to-https"),
        key(
            "methods",
            Shape::OneOf(&["read", "options", "all"]),
            "GET and HEAD; those and OPTIONS; or every method.",
        )
        .default("read"),
        key("compress", Shape::Bool, "Compress what can be.").default("true"),
        key("min_ttl", ttl(), "The least time that an answer is cached. Without it, none."),
        key("default_ttl", ttl(), "The time, unless the origin gives one. Without it, a day."),
        key("max_ttl", ttl(), "The most. Without it, a year."),
        key("forwarded_values", forwarded, "What the origin is given, and answers are cached by."),
        key(
            "cache_policy",
            policy(
                "CachingOptimized|CachingDisabled",
                "CachingOptimized, CachingDisabled or an id",
            ),
            "In place of the TTLs and `forwarded_values`.",
        ),
        key(
            "origin_request_policy",
            policy(
                "AllViewer|AllViewerExceptHostHeader",
                "AllViewer, AllViewerExceptHostHeader or an id",
            ),
            "What else the origin is given. It needs a `cache_policy`.",
        ),
        key("functions", Shape::Free, "").no_effect("Mu attaches none either"),
    ]
}
