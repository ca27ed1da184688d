//! The keys of a balancer.

use crate::support::declaring::*;
use crate::support::{groups, network};
use crate::{alarm, dnszone};

const PROTOCOL: Shape = Shape::OneOf(&["HTTP", "HTTPS", "TCP", "SSL", "UDP"]);
const PORT: Shape = Shape::Int(1, 65_535);

fn codes() -> Shape {
    pattern(
        "[2-5][0-9]{2}([,-][2-5][0-9]{2})*",
        "status codes from 200 to 599 with no space, such as 200,301 or 200-299",
    )
}

fn health_key() -> Key {
    let keys = [
        key(
            "target",
            pattern(
                "(TCP|SSL):([0-9]{1,5}|traffic-port)|HTTPS?:([0-9]{1,5}|traffic-port)/.*",
                "TCP:PORT, SSL:PORT, HTTP:PORT/PATH or HTTPS:PORT/PATH, with the protocol in \
                 capitals",
            ),
            "What is asked. With `traffic-port` as the port, each target is asked on its own.",
        )
        .required(),
        key("timeout", Shape::Int(2, 120), "Seconds to answer; less than `interval`.").default("5"),
        key("interval", Shape::Int(5, 300), "Seconds between checks.").default("30"),
        key("unhealthy_threshold", Shape::Int(2, 10), "Failures that take a target out.")
            .default("2"),
        key("healthy_threshold", Shape::Int(2, 10), "Successes that bring it back.").default("10"),
        key(
            "httpcode",
            codes(),
            "Healthy answers. Without it, 200,301,302; a classic balancer takes only 200.",
        ),
    ];
    key(
        "healthcheck",
        map(keys),
        "How targets are checked. Without it, as the balancer's, else AWS's default.",
    )
}

fn redirect_key() -> Key {
    let keys = [
        key("protocol", Shape::OneOf(&["HTTPS", "HTTP", "#{protocol}"]), "Where to.")
            .default("HTTPS"),
        key(
            "port",
            pattern(r"[0-9]{1,5}|#\{port\}", "a port from 1 to 65535, or #{port}"),
            "Where to.",
        )
        .default("443"),
        key("host", text(), "Where to.").default("#{host}"),
        key("path", pattern("/.*", "a path that begins with `/`"), "Where to.").default("/#{path}"),
        key("query", text(), "Where to.").default("#{query}").nullable(),
        key("status_code", Shape::IntOf(&[301, 302]), "Permanent or not.").default("301"),
    ];
    key("redirect", map(keys), "Answer with a redirect instead of forwarding.")
}

fn listener() -> Shape {
    let condition = map([
        key(
            "field",
            Shape::OneOf(&["path-pattern", "host-header", "http-request-method", "source-ip"]),
            "What is matched.",
        )
        .default("path-pattern"),
        key("values", list(text()), "Any of these.").required(),
    ]);
    let action = map([
        key(
            "action",
            Shape::OneOf(&["forward", "redirect"]),
            "Without it, `redirect` if that key is given.",
        ),
        key("targetgroup", text(), "Without it, the listener's."),
        redirect_key(),
    ]);
    let rule = map([
        key("order", Shape::Int(1, 50_000), "Its priority; the lowest is tried first.")
            .default("1"),
        key("conditions", list(condition), "All must hold.").required(),
        key("actions", list(action), "One action. Without it, forward to the listener's group."),
        Key { about: "The same as its action's `redirect`.", ..redirect_key() },
    ]);
    map([
        key(
            "lb_protocol",
            PROTOCOL,
            "HTTP and HTTPS make an application balancer, and the others a network one.",
        )
        .required(),
        key("lb_port", PORT, "The port that clients use.").required(),
        key("instance_protocol", PROTOCOL, "Without it, `lb_protocol`."),
        key("instance_port", PORT, "Without it, `lb_port`."),
        key("targetgroup", text(), "One of `targetgroups`, if there are any."),
        health_key(),
        redirect_key(),
        key(
            "ssl_certificate_name",
            text(),
            "A certificate of this basket by its name or domain, a domain that an issued ACM \
             certificate has, or an IAM server certificate's name.",
        ),
        key("ssl_certificate_id", text(), "Or a certificate's ARN, or its id in ACM."),
        key(
            "tls_policy",
            Shape::OneOf(&["tls1.0", "tls1.1", "tls1.2", "tls1.3"]),
            "The oldest version allowed; tls1.2 if not given. A classic balancer has no tls1.3.",
        ),
        key("rules", list(rule), "For an application balancer."),
    ])
}

pub fn keys() -> Vec<Key> {
    let group = map([
        key(
            "name",
            pattern("[A-Za-z0-9_.-]{1,60}", "1 to 60 letters, digits, `_`, `.` and `-`"),
            "Unique in the balancer.",
        )
        .required(),
        key("proto", PROTOCOL, "The targets' protocol.").required(),
        key("port", PORT, "Their port.").required(),
        health_key(),
        key("httpcode", codes(), "Instead of the health check's."),
        key(
            "target_type",
            Shape::OneOf(&["instance", "ip", "lambda"]),
            "Servers join the first two, containers the second, and a function the third.",
        )
        .default("instance"),
    ]);
    let policy_name = || key("name", text(), "A classic balancer's name for it.").required();
    let own_cookie = map([
        policy_name(),
        key(
            "timeout",
            Shape::Int(1, 604_800),
            "Seconds. Without it, a day; for a classic balancer, the browser's session.",
        ),
    ]);
    let access_log = map([
        key("enabled", Shape::Bool, "Whether to write one.").default("false"),
        key(
            "s3_bucket_name",
            text(),
            "A bucket of this basket, or one that exists. Its policy gains a statement that lets \
             AWS write.",
        )
        .required(),
        key("s3_bucket_prefix", text(), "What the keys begin with."),
        key(
            "emit_interval",
            Shape::IntOf(&[5, 60]),
            "Minutes, for a classic balancer; 60 if not given.",
        ),
    ]);
    let mut keys = vec![
        key("classic", Shape::Bool, "Make a classic balancer.").default("false"),
        key("private", Shape::Bool, "Reachable only from inside.").default("false"),
        network::placement_key(
            "all_public",
            "The network, and a subnet in each zone. Only a classic balancer may go without, in \
             the default VPC.",
            [],
        ),
        key("zones", list(text()), "Use only these zones."),
        key("listeners", list(listener()), "Without them, one for each target group."),
        key("targetgroups", list(group), "Without them, one for each listener that forwards."),
        health_key(),
        key(
            "idle_timeout",
            Shape::Int(1, 4000),
            "Seconds; 60 if not given. A network balancer has none.",
        ),
        key(
            "connection_draining_timeout",
            Shape::Int(-1, 3600),
            "Seconds that a leaving target keeps its connections; -1 for none.",
        )
        .default("-1"),
        key("cross_zone_unstickiness", Shape::Bool, "Keep traffic in the zone that it came to.")
            .default("false"),
        key(
            "lb_cookie_stickiness_policy",
            own_cookie,
            "Keep a client on one target with the balancer's cookie.",
        ),
        key(
            "app_cookie_stickiness_policy",
            map([policy_name(), key("cookie", text(), "Its name.").required()]),
            "Or with the application's.",
        ),
        key("access_log", access_log, "Log requests to S3."),
        alarm::inline_key(),
        dnszone::inline_key(),
        key("override_name", text(), "").no_effect("Mu does not use it on AWS either"),
        key("global", Shape::Bool, "").no_effect("it is for Google Cloud"),
        key("ip_stickiness_policy", Shape::Free, "").no_effect("it is for Google Cloud"),
        key("dns_sync_wait", Shape::Bool, "")
            .no_effect("there is no master's DNS zone to wait for"),
    ];
    keys.extend(groups::keys());
    keys
}
