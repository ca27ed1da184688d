//! The parts of an application or network balancer.

use std::collections::BTreeMap;

use mudeck_model::Name;
use mudeck_model::text::alternatives;

use super::balancer::{Attributes, Balancer};
use super::listener::Listener;
use super::members::{self, Joinable, JoinableGroup};
use super::target_group::{Health, TargetGroup};
use super::{Common, front_ends, health_target, is_web, limits};
use crate::support::declaring::*;
use crate::support::refusing::{refuse_if_new, require};

/// Adds one balancer's parts, and remembers its target groups for its listeners.
pub struct Builder<'a, 'w, 's> {
    pub scope: &'a mut Scope<'w, 's>,
    pub spec: &'a Node,
    common: Common,
    target_groups: Vec<JoinableGroup>,
    /// The protocol of each target group, by its name. A function's has none.
    pub protocols: BTreeMap<String, Option<String>>,
    /// The protocol of the first listener, which decides the balancer's flavour.
    first_protocol: String,
}

/// AWS's word for a protocol of the basket's.
pub fn aws_protocol(protocol: &str) -> &str {
    if protocol == "SSL" { "TLS" } else { protocol }
}

fn unreachable(front: &str, back: &str) -> String {
    format!(
        "a listener for {front} cannot reach its targets by {back}; reach them by {}, or listen \
         for {back}",
        alternatives(limits::back_ends(front))
    )
}

/// Adds the balancer, with its target groups and listeners.
pub fn add(scope: &mut Scope, common: Common, name: Name) -> Joinable {
    let spec = &scope.spec.clone();
    let first = front_ends(spec).first().and_then(|(protocol, _)| protocol.as_text());
    let mut builder = Builder {
        scope,
        spec,
        common,
        target_groups: Vec::new(),
        protocols: BTreeMap::new(),
        first_protocol: first.unwrap_or("HTTP").to_owned(),
    };
    builder.add_balancer(name);
    for group in spec.list("targetgroups") {
        if builder.protocols.contains_key(group.text("name")) {
            builder.scope.error(
                group.get("name"),
                format!("another target group is called `{}`", group.text("name")),
            );
        }
        builder.add_group(group.text("name"), group.get("proto"), group.int("port"), group);
        if !spec.has("listeners") {
            if matches!(group.text("proto"), "HTTPS" | "SSL") {
                builder.scope.error(
                    group.get("proto"),
                    "a listener for this group needs a certificate; write it under `listeners`",
                );
            }
            let action = builder.forward(group.get("name"));
            builder.add_listener(
                group.int("port"),
                Listener { protocol: group.text("proto").into(), action, ..Listener::default() },
            );
        }
    }
    spec.list("listeners").iter().for_each(|listener| builder.add_written_listener(listener));
    Joinable {
        flavour: builder.common.flavour.to_owned(),
        target_groups: builder.target_groups,
        ..Joinable::default()
    }
}

impl Builder<'_, '_, '_> {
    pub fn is_application(&self) -> bool {
        self.common.flavour == "application"
    }

    fn add_balancer(&mut self, name: Name) {
        let Common { flavour, vpc, subnets, groups, access_log, after, .. } = &self.common;
        let mut attributes = Attributes::new();
        let mut set = |key: &str, value: Expr| attributes.insert(key.to_owned(), value);
        set("access_logs.s3.enabled", access_log.is_some().to_string().into());
        if let Some((bucket, prefix)) = access_log {
            set("access_logs.s3.bucket", bucket.clone());
            set("access_logs.s3.prefix", prefix.clone());
        }
        if self.is_application() {
            let seconds = self.spec.get("idle_timeout").as_int().unwrap_or(60);
            set("idle_timeout.timeout_seconds", seconds.to_string().into());
        } else {
            self.scope.forbid(
                self.spec,
                &["idle_timeout"],
                "is not a setting of a network balancer",
            );
            let crosses_zones = !self.spec.flag("cross_zone_unstickiness");
            set("load_balancing.cross_zone.enabled", crosses_zones.to_string().into());
        }
        let balancer = Balancer {
            flavour: (*flavour).to_owned(),
            is_private: self.spec.flag("private"),
            vpc_id: vpc.clone(),
            subnet_ids: subnets.clone(),
            group_ids: groups.clone(),
            attributes,
        };
        self.scope.main_part(balancer).named(name).after(after);
    }

    pub fn group_address(&self, name: &str) -> Address {
        self.scope.at(&format!("group/{name}"))
    }

    /// A network balancer's listener and its targets must agree more closely than its flavour says.
    pub fn check_back_end(&mut self, listener: &Address, written: &Node, group: &str) {
        let front = written.text("lb_protocol");
        let Some(Some(back)) = self.protocols.get(group).filter(|_| !front.is_empty()) else {
            return;
        };
        if is_web(front) == is_web(back) && !limits::can_forward(front, back) {
            refuse_if_new(
                self.scope,
                listener,
                written.get("lb_protocol"),
                unreachable(front, back),
            );
        }
    }

    /// `owner` is the target group or the listener that it is made for.
    pub fn add_group(&mut self, name: &str, protocol: &Node, port: i64, owner: &Node) {
        let given = |key| owner.find(key).and_then(Node::as_text);
        let expected = members::joined_by_address(self.scope, &self.scope.address);
        let takes_addresses = expected.iter().any(|it| it == name || *it == port.to_string());
        let target_type =
            given("target_type").unwrap_or(if takes_addresses { "ip" } else { "instance" });
        let address = self.group_address(name);
        let front = given("lb_protocol").unwrap_or(&self.first_protocol).to_owned();
        let back = protocol.as_text().filter(|_| target_type != "lambda");
        if target_type == "lambda" && !self.is_application() {
            let message =
                format!("a listener for {front} cannot call a function; use HTTP or HTTPS");
            self.scope.error(protocol, message);
        } else if let Some(word) = protocol.as_text().filter(|word| is_web(word) != is_web(&front))
        {
            self.scope.error(protocol, unreachable(&front, word));
        }
        self.protocols.insert(name.to_owned(), back.map(str::to_owned));
        let want = if target_type == "lambda" {
            self.scope.forbid(owner, &["healthcheck", "httpcode"], "is not used for a function");
            TargetGroup { target_type: target_type.into(), ..TargetGroup::default() }
        } else {
            TargetGroup {
                target_type: target_type.into(),
                protocol: Some(aws_protocol(protocol.as_text().unwrap_or_default()).into()),
                port: Some(port as i32),
                vpc_id: Some(self.common.vpc.clone()),
                health: self.health(&address, owner, given("httpcode")),
                attributes: self.group_attributes(&address),
            }
        };
        let codes =
            want.health.as_ref().and_then(|health| health.codes.as_literal()).unwrap_or_default();
        if self.is_application() && codes.split([',', '-']).any(|code| code.starts_with('5')) {
            let has_them =
                |group: &TargetGroup| group.health.as_ref().is_some_and(|it| it.codes == codes);
            let node = owner.get("healthcheck").or(self.spec.get("healthcheck"));
            let message = "an application balancer takes status codes from 200 to 499";
            self.scope.error_unless_deployed(&address, has_them, node, message);
        }
        let cloud_name =
            self.scope.cloud_name_for(name, Naming { unique: true, ..Naming::within(32, "") });
        limits::check_name(self.scope, &address, owner.find("name").unwrap_or(owner), &cloud_name);
        let port = want.port;
        self.scope.part(&address, want).named(cloud_name);
        self.target_groups.push(JoinableGroup {
            name: name.to_owned(),
            arn: arn_of(&address),
            target_type: target_type.to_owned(),
            port,
        });
    }

    fn health(
        &mut self,
        group: &Address,
        owner: &Node,
        codes: Option<&str>,
    ) -> Option<Health<Expr>> {
        let written = owner.get("healthcheck").or(self.spec.get("healthcheck"));
        if !written.is_given() {
            if codes.is_some() {
                self.scope.forbid(owner, &["httpcode"], "needs a `healthcheck`");
            }
            return None;
        }
        let (protocol, port, path) = health_target(self.scope, group, written);
        if protocol == "SSL" || protocol == "TCP" && self.is_application() {
            self.scope.error(
                written.get("target"),
                format!(
                    "this {} balancer cannot check by {protocol}; use HTTP or HTTPS",
                    self.common.flavour
                ),
            );
        }
        let codes = if is_web(protocol) {
            codes.or(written.get("httpcode").as_text()).unwrap_or("200,301,302")
        } else {
            ""
        };
        let [timeout, interval, unhealthy, healthy] =
            ["timeout", "interval", "unhealthy_threshold", "healthy_threshold"]
                .map(|key| written.int(key) as i32);
        let [protocol, port, path, codes] = [protocol, port, path, codes].map(Expr::from);
        Some(Health { protocol, port, path, codes, timeout, interval, unhealthy, healthy })
    }

    fn group_attributes(&mut self, group: &Address) -> Attributes<Expr> {
        let (own, theirs) = (
            self.spec.get("lb_cookie_stickiness_policy"),
            self.spec.get("app_cookie_stickiness_policy"),
        );
        let mut attributes = Attributes::new();
        let mut set = |key: &str, value: &str| attributes.insert(key.to_owned(), Expr::from(value));
        let draining = self.spec.int("connection_draining_timeout").max(0);
        set("deregistration_delay.timeout_seconds", &draining.to_string());
        set("stickiness.enabled", &own.or(theirs).is_given().to_string());
        if own.is_given() {
            let seconds = own.get("timeout").as_int().unwrap_or(86_400);
            set("stickiness.type", "lb_cookie");
            set("stickiness.lb_cookie.duration_seconds", &seconds.to_string());
        } else if theirs.is_given() {
            let is_free = |name: &str| !name.is_empty() && !name.starts_with("AWSALB");
            let rule = "a name that does not begin with `AWSALB`, as AWS's own do";
            require(self.scope, group, (theirs, "cookie"), is_free, rule);
            set("stickiness.type", "app_cookie");
            set("stickiness.app_cookie.cookie_name", theirs.text("cookie"));
        }
        if self.is_application() {
            let stays = self.spec.flag("cross_zone_unstickiness");
            if stays && own.or(theirs).is_given() {
                self.scope.error(
                    self.spec.get("cross_zone_unstickiness"),
                    "an application balancer cannot keep clients on a target unless traffic may \
                     cross zones",
                );
            }
            let crossing = if stays { "false" } else { "use_load_balancer_configuration" };
            set("load_balancing.cross_zone.enabled", crossing);
        }
        attributes
    }
}
