//! The parts of an application or network balancer.

use super::balancer::Balancer;
use super::listener::{Listener, Rule};
use super::members::{Joinable, Pool};
use super::target_group::TargetGroup;
use super::{Frame, certificates, health_target, is_web};
use mudeck_model::Name;
use crate::support::declaring::*;

struct Builder<'a, 'w, 's> {
    scope: &'a mut Scope<'w, 's>,
    spec: &'a Node,
    frame: Frame,
    pools: Vec<Pool>,
}

fn as_aws_has_it(protocol: &str) -> &str {
    if protocol == "SSL" { "TLS" } else { protocol }
}

pub fn add(scope: &mut Scope, frame: Frame, name: Name) -> Joinable {
    let spec = &scope.spec.clone();
    let mut builder = Builder { scope, spec, frame, pools: Vec::new() };
    builder.add_balancer(name);
    for group in spec.list("targetgroups") {
        if builder.pools.iter().any(|pool| pool.name == group.text("name")) {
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
                json!({"protocol": group.text("proto"), "action": action}),
            );
        }
    }
    spec.list("listeners").iter().for_each(|listener| builder.add_written_listener(listener));
    Joinable {
        flavour: builder.frame.flavour.to_owned(),
        pools: builder.pools,
        ..Joinable::default()
    }
}

impl Builder<'_, '_, '_> {
    fn is_application(&self) -> bool {
        self.frame.flavour == "application"
    }

    fn add_balancer(&mut self, name: Name) {
        let Frame { flavour, vpc, subnets, groups, access_log, after } = &self.frame;
        let mut attributes = json!({"access_logs.s3.enabled": access_log.is_some().to_string()});
        if let Some((bucket, prefix)) = access_log {
            (attributes["access_logs.s3.bucket"], attributes["access_logs.s3.prefix"]) =
                (bucket.clone(), prefix.as_str().into());
        }
        if self.is_application() {
            attributes["idle_timeout.timeout_seconds"] =
                self.spec.get("idle_timeout").as_int().unwrap_or(60).to_string().into();
        } else {
            self.scope.forbid(
                self.spec,
                &["idle_timeout"],
                "is not a setting of a network balancer",
            );
            attributes["load_balancing.cross_zone.enabled"] =
                (!self.spec.flag("cross_zone_unstickiness")).to_string().into();
        }
        let want = json!({"flavour": flavour, "is_private": self.spec.flag("private"), "vpc_id": vpc, "subnet_ids": subnets, "group_ids": groups, "attributes": attributes});
        self.scope.main_part(Balancer::INFO, want).named(name).after(after);
    }

    /// `owner` is the target group or the listener that it is made for.
    fn add_group(&mut self, name: &str, protocol: &Node, port: i64, owner: &Node) {
        let given = |key| owner.find(key).and_then(Node::as_text);
        let target_type = given("target_type").unwrap_or("instance");
        if protocol.as_text().is_some_and(|word| is_web(word) != self.is_application())
            || target_type == "lambda" && !self.is_application()
        {
            self.scope.error(
                protocol,
                format!(
                    "the targets of this {} balancer cannot be reached that way",
                    self.frame.flavour
                ),
            );
        }
        let want = if target_type == "lambda" {
            self.scope.forbid(owner, &["healthcheck", "httpcode"], "is not used for a function");
            json!({"target_type": target_type})
        } else {
            let (health, attributes) =
                (self.health(owner, given("httpcode")), self.group_attributes());
            json!({"target_type": target_type, "protocol": as_aws_has_it(protocol.as_text().unwrap_or_default()), "port": port, "vpc_id": self.frame.vpc, "health": health, "attributes": attributes})
        };
        let address = self.scope.at(&format!("group/{name}"));
        let cloud_name =
            self.scope.cloud_name_for(name, Naming { unique: true, ..Naming::within(32, "") });
        self.scope.part(&address, TargetGroup::INFO, want).named(cloud_name);
        self.pools.push(Pool {
            name: name.to_owned(),
            arn: arn_of(&address),
            target_type: target_type.to_owned(),
        });
    }

    fn health(&mut self, owner: &Node, codes: Option<&str>) -> Option<Json> {
        let written = owner.get("healthcheck").or(self.spec.get("healthcheck"));
        if !written.is_given() {
            if codes.is_some() {
                self.scope.forbid(owner, &["httpcode"], "needs a `healthcheck`");
            }
            return None;
        }
        let (protocol, port, path) = health_target(self.scope, written);
        if protocol == "SSL" || protocol == "TCP" && self.is_application() {
            self.scope.error(
                written.get("target"),
                format!(
                    "this {} balancer cannot check by {protocol}; use HTTP or HTTPS",
                    self.frame.flavour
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
                .map(|key| written.int(key));
        Some(
            json!({"protocol": protocol, "port": port, "path": path, "codes": codes, "timeout": timeout, "interval": interval, "unhealthy": unhealthy, "healthy": healthy}),
        )
    }

    fn group_attributes(&mut self) -> Json {
        let (own, theirs) = (
            self.spec.get("lb_cookie_stickiness_policy"),
            self.spec.get("app_cookie_stickiness_policy"),
        );
        let mut attributes = json!({
            "deregistration_delay.timeout_seconds": self.spec.int("connection_draining_timeout").max(0).to_string(),
            "stickiness.enabled": own.or(theirs).is_given().to_string(),
        });
        if own.is_given() {
            attributes["stickiness.type"] = "lb_cookie".into();
            attributes["stickiness.lb_cookie.duration_seconds"] =
                own.get("timeout").as_int().unwrap_or(86_400).to_string().into();
        } else if theirs.is_given() {
            (attributes["stickiness.type"], attributes["stickiness.app_cookie.cookie_name"]) =
                ("app_cookie".into(), theirs.text("cookie").into());
        }
        if self.is_application() {
            let stays = self.spec.flag("cross_zone_unstickiness");
            if stays && own.or(theirs).is_given() {
                self.scope.error(
                    self.spec.get("cross_zone_unstickiness"),
                    "an application balancer cannot keep clients on a target unless traffic may cross zones",
                );
            }
            attributes["load_balancing.cross_zone.enabled"] =
                if stays { "false" } else { "use_load_balancer_configuration" }.into();
        }
        attributes
    }

    fn forward(&mut self, name: &Node) -> Json {
        let typed = name.as_text().unwrap_or_default();
        let pool = self.pools.iter().find(|pool| pool.name == typed);
        if pool.is_none() {
            let hint = suggestion(typed, self.pools.iter().map(|pool| pool.name.as_str()));
            self.scope.error(
                name,
                if name.is_given() {
                    format!("the balancer has no target group `{typed}`{hint}")
                } else {
                    "`targetgroup` is missing".to_owned()
                },
            );
        }
        json!({"group": pool.map_or(json!(""), |pool| pool.arn.clone())})
    }

    fn redirect(&mut self, owner: &Node, listener: &Node) -> Json {
        self.scope.forbid(owner, &["targetgroup"], "is not used by a redirect");
        let to = owner.get("redirect");
        let stays = |key, own: &str| to.text(key) == own || to.text(key) == format!("#{{{key}}}");
        if listener.text("lb_protocol") == "HTTPS" && to.text("protocol") == "HTTP" {
            self.scope.error(to, "AWS does not redirect from HTTPS to HTTP");
        } else if stays("protocol", listener.text("lb_protocol"))
            && stays("port", &listener.int("lb_port").to_string())
            && stays("host", "")
            && stays("path", "/#{path}")
        {
            self.scope.error(
                to,
                "this redirect leads back to itself; change its protocol, port, host or path",
            );
        }
        let [protocol, port, host, path, query] =
            ["protocol", "port", "host", "path", "query"].map(|key| to.text(key));
        json!({"redirect": {"protocol": protocol, "port": port, "host": host, "path": path, "query": query, "status": format!("HTTP_{}", to.int("status_code"))}})
    }

    fn add_listener(&mut self, port: i64, mut want: Json) -> String {
        let (address, balancer) =
            (self.scope.at(&format!("listener/{port}")), self.scope.address.clone());
        (want["balancer"], want["port"]) = (arn_of(&balancer), port.into());
        self.scope.part(&address, Listener::INFO, want).within(&balancer);
        address
    }

    fn add_written_listener(&mut self, written: &Node) {
        let (protocol, port) = (written.text("lb_protocol"), written.int("lb_port"));
        if !self.is_application() {
            self.scope.forbid(written, &["redirect", "rules"], "needs an application balancer");
        }
        let mut group = written.get("targetgroup").clone();
        if self.spec.has("targetgroups") {
            self.scope.forbid(written, &["healthcheck"], "belongs on the target group");
        } else if !written.has("redirect") {
            let name = group.as_text().map_or_else(
                || format!("{}{}{port}", self.scope.name(), protocol.to_lowercase()),
                str::to_owned,
            );
            self.add_group(
                &name,
                written.get("instance_protocol").or(written.get("lb_protocol")),
                written.get("instance_port").as_int().unwrap_or(port),
                written,
            );
            group = self.scope.node(&name.into());
        }
        for key in ["instance_protocol", "instance_port"].into_iter().filter(|key| {
            written.has(key) && (self.spec.has("targetgroups") || written.has("redirect"))
        }) {
            self.scope.warn(
                written.get(key),
                format!("`{key}` has no effect beside `targetgroups` or a `redirect`"),
            );
        }
        let action = if written.has("redirect") {
            self.redirect(written, written)
        } else {
            self.forward(&group)
        };
        let certificate = certificates::of_listener(self.scope, written);
        let oldest = written
            .get("tls_policy")
            .as_text()
            .unwrap_or("tls1.2")
            .trim_start_matches("tls")
            .replace('.', "-");
        let tls_policy = if matches!(protocol, "HTTPS" | "SSL") {
            format!("ELBSecurityPolicy-TLS13-{oldest}-2021-06")
        } else {
            String::new()
        };
        let listener = self.add_listener(port, json!({"protocol": as_aws_has_it(protocol), "certificate": certificate, "tls_policy": tls_policy, "action": action}));
        written
            .list("rules")
            .iter()
            .for_each(|rule| self.add_rule(&listener, written, &group, rule));
    }

    fn add_rule(&mut self, address: &str, listener: &Node, own_group: &Node, written: &Node) {
        let own = format!("{address}/rule/{}", written.int("order"));
        if self.scope.existing_part(&own).is_some() {
            self.scope.error(
                written.get("order"),
                format!("another rule has the `order` {}", written.int("order")),
            );
        }
        let mut conditions = json!({});
        for condition in written.list("conditions") {
            if conditions.get(condition.text("field")).is_some() {
                self.scope.error(
                    condition.get("field"),
                    "a rule has each field once; put all its values in one condition",
                );
            }
            conditions[condition.text("field")] = condition.texts("values").into();
        }
        if written
            .list("conditions")
            .iter()
            .map(|condition| condition.list("values").len())
            .sum::<usize>()
            > 5
        {
            self.scope
                .error(written.get("conditions"), "a rule matches at most five values in all");
        }
        let action = match written.list("actions") {
            [] => self.forward(own_group),
            [only] if only.has("redirect") && only.text("action") != "forward" => {
                self.redirect(only, listener)
            }
            [only] if !only.has("redirect") && only.text("action") != "redirect" => {
                self.forward(only.get("targetgroup").or(own_group))
            }
            _ => {
                return self.scope.error(
                    written.get("actions"),
                    "a rule takes one action: a forward, or a redirect with its `redirect`",
                );
            }
        };
        let want = json!({"listener": id_of(address), "priority": written.int("order"), "conditions": conditions, "action": action});
        self.scope.part(&own, Rule::INFO, want).within(address);
    }
}
