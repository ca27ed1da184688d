//! A classic balancer, which is one part.

use super::classic::Classic;
use super::members::Joinable;
use super::{Frame, certificates, health_target, is_web};
use mudeck_model::Name;
use crate::support::declaring::*;

pub fn add(scope: &mut Scope, frame: Frame, name: Name) -> Joinable {
    let spec = scope.spec.clone();
    scope.forbid(&spec, &["targetgroups"], "needs a balancer that is not classic");
    let (mut listeners, mut policies) = (json!({}), json!({}));
    for written in spec.list("listeners") {
        scope.forbid(
            written,
            &["targetgroup", "redirect", "rules"],
            "needs an application balancer",
        );
        let (front, back) = (
            written.text("lb_protocol"),
            written.get("instance_protocol").or(written.get("lb_protocol")),
        );
        if back.as_text().is_some_and(|back| is_web(back) != is_web(front) || back == "UDP") {
            scope.error(
                written.get("instance_protocol").or(back),
                "both ends must be HTTP or HTTPS, or both TCP or SSL",
            );
        }
        let own: Vec<_> = tls_policy(written)
            .into_iter()
            .chain(cookie_policy(&spec).filter(|_| is_web(front)))
            .collect();
        own.iter().for_each(|(name, policy)| policies[name] = policy.clone());
        listeners[written.int("lb_port").to_string()] = json!({
            "protocol": front,
            "instance_protocol": back.as_text(),
            "instance_port": written.get("instance_port").or(written.get("lb_port")).as_int(),
            "certificate": certificates::of_listener(scope, written),
            "policies": own.iter().map(|(name, _)| name).collect::<Vec<_>>(),
        });
    }
    let minutes = spec.get("access_log").get("emit_interval").as_int().unwrap_or(60);
    let want = json!({
        "is_private": spec.flag("private"),
        "vpc_id": frame.vpc,
        "subnet_ids": frame.subnets,
        "group_ids": frame.groups,
        "listeners": listeners,
        "policies": policies,
        "health": health(scope, &spec),
        "attributes": {
            "idle_timeout": spec.get("idle_timeout").as_int().unwrap_or(60),
            "draining": spec.int("connection_draining_timeout").max(0),
            "cross_zone": !spec.flag("cross_zone_unstickiness"),
            "access_log": frame.access_log.map(|(bucket, prefix)| json!({"bucket": bucket, "prefix": prefix, "minutes": minutes})),
        },
    });
    scope.main_part(Classic::INFO, want).named(name).after(frame.after);
    Joinable {
        flavour: frame.flavour.to_owned(),
        classic: Some(id_of(&scope.address)),
        ..Joinable::default()
    }
}

fn tls_policy(listener: &Node) -> Option<(String, Json)> {
    let reference = match listener.text("tls_policy") {
        "tls1.0" => "2016-08",
        "tls1.1" => "TLS-1-1-2017-01",
        _ => "TLS-1-2-2017-01",
    };
    matches!(listener.text("lb_protocol"), "HTTPS" | "SSL").then(|| {
        (format!("mudeck-{reference}"), json!({"tls": format!("ELBSecurityPolicy-{reference}")}))
    })
}

/// A policy cannot be changed, so its name says what it holds.
fn cookie_policy(spec: &Node) -> Option<(String, Json)> {
    let (own, theirs) =
        (spec.get("lb_cookie_stickiness_policy"), spec.get("app_cookie_stickiness_policy"));
    let policy = if own.is_given() {
        json!({"own_cookie": own.get("timeout").as_int()})
    } else {
        json!({"app_cookie": theirs.get("cookie").as_text()?})
    };
    let name =
        own.or(theirs).text("name").replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    Some((format!("{name}-{}", &mudeck_model::text::fingerprint(policy.to_string())[..6]), policy))
}

fn health(scope: &mut Scope, spec: &Node) -> Option<Json> {
    let mut written = std::iter::once(spec)
        .chain(spec.list("listeners"))
        .map(|owner| owner.get("healthcheck"))
        .filter(|check| check.is_given());
    let check = written.next()?;
    if let Some(second) = written.next() {
        scope.error(second, "a classic balancer has one health check");
    }
    health_target(scope, check);
    if check.get("httpcode").as_text().is_some_and(|codes| codes != "200")
        || check.int("timeout") > 60
    {
        scope.error(
            check,
            "a classic balancer takes only 200 as healthy, and waits at most 60 seconds",
        );
    }
    let [timeout, interval, unhealthy, healthy] =
        ["timeout", "interval", "unhealthy_threshold", "healthy_threshold"]
            .map(|key| check.int(key));
    Some(
        json!({"target": check.text("target"), "timeout": timeout, "interval": interval, "unhealthy": unhealthy, "healthy": healthy}),
    )
}
