//! A classic balancer, which is one part.

use std::collections::BTreeMap;

use mudeck_model::Name;

use super::classic::{AccessLog, Attributes, Classic, Health};
use super::classic_listeners::{Listener, Policy};
use super::limits::TRAFFIC_PORT;
use super::members::Joinable;
use super::{Common, certificates, health_target, is_web};
use crate::support::declaring::*;

/// Adds the balancer.
pub fn add(scope: &mut Scope, common: Common, name: Name) -> Joinable {
    let spec = scope.spec.clone();
    scope.forbid(&spec, &["targetgroups"], "needs a balancer that is not classic");
    let (mut listeners, mut policies) = (BTreeMap::new(), BTreeMap::new());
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
        let is_unlike = |back: &&str| is_web(back) != is_web(front) || *back == "UDP";
        if let Some(word) =
            back.as_text().filter(is_unlike).filter(|_| !matches!(front, "UDP" | ""))
        {
            scope.error(
                written.get("instance_protocol").or(back),
                format!(
                    "a listener for {front} cannot reach its targets by {word}; make both ends \
                     HTTP or HTTPS, or both TCP or SSL"
                ),
            );
        }
        if written.text("tls_policy") == "tls1.3" {
            let message = "a classic balancer has no TLS 1.3; take `classic` out, or use tls1.2";
            scope.error(written.get("tls_policy"), message);
        }
        let own: Vec<_> = tls_policy(written)
            .into_iter()
            .chain(cookie_policy(&spec).filter(|_| is_web(front)))
            .collect();
        let instance_port = written.get("instance_port").or(written.get("lb_port"));
        let listener = Listener {
            protocol: front.into(),
            instance_protocol: back.as_text().unwrap_or_default().into(),
            instance_port: instance_port.as_int().unwrap_or_default() as i32,
            certificate: certificates::of_listener(scope, written),
            policies: own.iter().map(|(name, _)| name.into()).collect(),
        };
        listeners.insert(written.int("lb_port") as i32, listener);
        policies.extend(own);
    }
    let minutes = spec.get("access_log").get("emit_interval").as_int().unwrap_or(60) as i32;
    let balancer = Classic {
        is_private: spec.flag("private"),
        vpc_id: Some(common.vpc),
        subnet_ids: common.subnets,
        group_ids: common.groups,
        listeners,
        policies,
        health: health(scope, &spec),
        attributes: Attributes {
            idle_timeout: spec.get("idle_timeout").as_int().unwrap_or(60) as i32,
            draining: spec.int("connection_draining_timeout").max(0) as i32,
            cross_zone: !spec.flag("cross_zone_unstickiness"),
            access_log: common.access_log.map(|(bucket, prefix)| AccessLog {
                bucket,
                prefix,
                minutes,
            }),
        },
    };
    scope.main_part(balancer).named(name).after(common.after);
    Joinable {
        flavour: common.flavour.to_owned(),
        classic: Some(id_of(&scope.address)),
        ..Joinable::default()
    }
}

fn tls_policy(listener: &Node) -> Option<(String, Policy<Expr>)> {
    let reference = match listener.text("tls_policy") {
        "tls1.0" => "2016-08",
        "tls1.1" => "TLS-1-1-2017-01",
        _ => "TLS-1-2-2017-01",
    };
    matches!(listener.text("lb_protocol"), "HTTPS" | "SSL").then(|| {
        (
            format!("mudeck-{reference}"),
            Policy::Tls(format!("ELBSecurityPolicy-{reference}").into()),
        )
    })
}

/// A policy cannot be changed, so its name says what it holds.
fn cookie_policy(spec: &Node) -> Option<(String, Policy<Expr>)> {
    let (own, theirs) =
        (spec.get("lb_cookie_stickiness_policy"), spec.get("app_cookie_stickiness_policy"));
    let policy = if own.is_given() {
        Policy::OwnCookie(own.get("timeout").as_int())
    } else {
        Policy::AppCookie(theirs.get("cookie").as_text()?.into())
    };
    let name =
        own.or(theirs).text("name").replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let digest = mudeck_model::text::fingerprint(json!(policy).to_string());
    Some((format!("{name}-{}", &digest[..6]), policy))
}

fn health(scope: &mut Scope, spec: &Node) -> Option<Health<Expr>> {
    let mut written = std::iter::once(spec)
        .chain(spec.list("listeners"))
        .map(|owner| owner.get("healthcheck"))
        .filter(|check| check.is_given());
    let check = written.next()?;
    if let Some(second) = written.next() {
        scope.error(second, "a classic balancer has one health check");
    }
    if health_target(scope, &scope.address.clone(), check).1 == TRAFFIC_PORT {
        scope.error(check.get("target"), "a classic balancer needs the number of the port");
    }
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
            .map(|key| check.int(key) as i32);
    Some(Health { target: check.text("target").into(), timeout, interval, unhealthy, healthy })
}
