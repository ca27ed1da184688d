//! The listeners and rules of an application or network balancer, from its keys.

use std::collections::BTreeMap;

use super::layout::{Builder, aws_protocol};
use super::listener::{Action, Listener, Redirect, Rule};
use super::{certificates, limits};
use crate::support::declaring::*;

const NO_GROUP: &str = "is not used by a redirect";

impl Builder<'_, '_, '_> {
    /// The action that forwards to the target group of this name.
    pub fn forward(&mut self, name: &Node) -> Action<Expr> {
        let typed = name.as_text().unwrap_or_default();
        let group = self.protocols.contains_key(typed).then(|| arn_of(&self.group_address(typed)));
        if group.is_none() {
            let hint = suggestion(typed, self.protocols.keys().map(String::as_str));
            self.scope.error(
                name,
                if name.is_given() {
                    format!("the balancer has no target group `{typed}`{hint}")
                } else {
                    "`targetgroup` is missing".to_owned()
                },
            );
        }
        Action { group: group.unwrap_or_default(), redirect: None }
    }

    /// `part` is the listener or the rule that redirects.
    fn redirect(&mut self, part: &Address, to: &Node, listener: &Node) -> Action<Expr> {
        limits::check_redirect(self.scope, part, to);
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
            ["protocol", "port", "host", "path", "query"].map(|key| to.text(key).into());
        let status = format!("HTTP_{}", to.int("status_code")).into();
        let redirect = Redirect { protocol, port, host, path, query, status };
        Action { group: Expr::default(), redirect: Some(redirect) }
    }

    /// Adds a listener with these settings to this balancer's port, and returns its address.
    pub fn add_listener(&mut self, port: i64, settings: Listener<Expr>) -> Address {
        let balancer = self.scope.address.clone();
        let address = balancer.child(&format!("listener/{port}"));
        let listener = Listener { balancer: arn_of(&balancer), port: port as i32, ..settings };
        self.scope.part(&address, listener).within(&balancer);
        address
    }

    /// Adds one of `listeners`, with its rules and any target group that it implies.
    pub fn add_written_listener(&mut self, written: &Node) {
        let (protocol, port) = (written.text("lb_protocol"), written.int("lb_port"));
        if !self.is_application() {
            self.scope.forbid(written, &["redirect", "rules"], "needs an application balancer");
        }
        let mut group = written.get("targetgroup").clone();
        if self.spec.has("targetgroups") {
            self.scope.forbid(written, &["healthcheck"], "belongs on the target group");
        } else if !written.has("redirect") {
            let name = group.as_text().map_or_else(
                || format!("{}{}{port}", self.scope.lasting_name(), protocol.to_lowercase()),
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
        let address = self.scope.at(&format!("listener/{port}"));
        let action = if written.has("redirect") {
            self.scope.forbid(written, &["targetgroup"], NO_GROUP);
            self.redirect(&address, written.get("redirect"), written)
        } else {
            self.check_back_end(&address, written, group.as_text().unwrap_or_default());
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
        let settings = Listener {
            protocol: aws_protocol(protocol).into(),
            certificate,
            tls_policy: tls_policy.into(),
            action,
            ..Listener::default()
        };
        let listener = self.add_listener(port, settings);
        written
            .list("rules")
            .iter()
            .for_each(|rule| self.add_rule(&listener, written, &group, rule));
    }

    fn add_rule(&mut self, address: &Address, listener: &Node, own_group: &Node, written: &Node) {
        let own = address.child(&format!("rule/{}", written.int("order")));
        if self.scope.existing_part(&own).is_some() {
            self.scope.error(
                written.get("order"),
                format!("another rule has the `order` {}", written.int("order")),
            );
        }
        let mut conditions = BTreeMap::new();
        for condition in written.list("conditions") {
            limits::check_condition(self.scope, &own, condition);
            let values = condition.texts("values").into_iter().map(Expr::from).collect();
            if conditions.insert(condition.text("field").to_owned(), values).is_some() {
                self.scope.error(
                    condition.get("field"),
                    "a rule has each field once; put all its values in one condition",
                );
            }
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
        let Some(action) = self.rule_action(&own, listener, own_group, written) else { return };
        let priority = written.int("order") as i32;
        let rule = Rule { listener: id_of(address), priority, conditions, action };
        self.scope.part(&own, rule).within(address);
    }

    /// Mu reads a `redirect` on the rule as well as one on its action.
    fn rule_action(
        &mut self,
        part: &Address,
        listener: &Node,
        own_group: &Node,
        rule: &Node,
    ) -> Option<Action<Expr>> {
        let absent = Node::default();
        let only = rule.list("actions").first().unwrap_or(&absent);
        let to = only.get("redirect").or(rule.get("redirect"));
        let (node, complaint) = match (only.text("action"), to.is_given()) {
            _ if rule.list("actions").len() > 1 => {
                (rule.get("actions"), "a rule takes one action: a forward, or a redirect")
            }
            _ if only.has("redirect") && rule.has("redirect") => {
                (rule.get("redirect"), "both the rule and its action have a `redirect`; keep one")
            }
            ("forward", true) => (to, "this rule's action is `forward`, so it takes no `redirect`"),
            ("redirect", false) => {
                (only.get("action"), "this action needs a `redirect`, beside it or on its rule")
            }
            (_, true) => {
                self.scope.forbid(only, &["targetgroup"], NO_GROUP);
                return Some(self.redirect(part, to, listener));
            }
            (_, false) => return Some(self.forward(only.get("targetgroup").or(own_group))),
        };
        self.scope.error(node, complaint);
        None
    }
}
