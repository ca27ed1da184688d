//! What the balancers refuse of text that their keys' shapes let through.

use mudeck_model::Name;

use crate::support::declaring::*;
use crate::support::refusing::{refuse_if_new, require, require_length};

/// AWS's word for whichever port a target gets its traffic on.
pub const TRAFFIC_PORT: &str = "traffic-port";

fn is_port(text: &str) -> bool {
    text.parse::<u16>().is_ok_and(|port| port > 0)
}

/// The name of a balancer or a target group, where it is used as written.
pub fn check_name(scope: &mut Scope, part: &Address, written: &Node, name: &Name) {
    if name.stem.starts_with('-') || name.stem.ends_with('-') {
        let message = format!(
            "its name in AWS would be `{}`, and must begin and end with a letter or a digit",
            name.stem
        );
        refuse_if_new(scope, part, written, message);
    }
}

/// `part` is the target group, or the classic balancer.
pub fn check_health(scope: &mut Scope, part: &Address, written: &Node, port: &str, path: &str) {
    let message = if !["", TRAFFIC_PORT].contains(&port) && !is_port(port) {
        format!("`target` has the port {port}, and a port is from 1 to 65535")
    } else if path.chars().count() > 1024 {
        "the path of `target` is at most 1024 characters long".to_owned()
    } else {
        return;
    };
    refuse_if_new(scope, part, written.get("target"), message);
}

pub fn check_redirect(scope: &mut Scope, part: &Address, to: &Node) {
    let is_allowed = |text: &str| text == "#{port}" || is_port(text);
    require(scope, part, (to, "port"), is_allowed, "a port from 1 to 65535, or #{port}");
    require_length(scope, part, (to, "host"), 128);
    require_length(scope, part, (to, "path"), 128);
    let fits = |text: &str| text.chars().count() <= 128;
    require(scope, part, (to, "query"), fits, "at most 128 characters long");
}

pub fn check_condition(scope: &mut Scope, rule: &Address, condition: &Node) {
    let (holds, words): (fn(&str) -> bool, _) = match condition.text("field") {
        "host-header" => (
            |text| text.len() <= 128 && text.contains('.'),
            "a host's name of at most 128 characters, with a `.` in it",
        ),
        "http-request-method" => (
            |text| {
                let is_allowed = |it: char| it.is_ascii_uppercase() || "-_".contains(it);
                (1..=40).contains(&text.len()) && text.chars().all(is_allowed)
            },
            "1 to 40 capital letters, `-` and `_`",
        ),
        "source-ip" => {
            (|text| text.parse::<ipnet::IpNet>().is_ok(), "an address block, such as 192.0.2.7/32")
        }
        _ => return require_length(scope, rule, (condition, "values"), 128),
    };
    require(scope, rule, (condition, "values"), holds, words);
}

/// Whether a listener can pass its traffic on to targets of this protocol.
pub fn can_forward(front: &str, back: &str) -> bool {
    back_ends(front).contains(&back)
}

pub fn back_ends(front: &str) -> &'static [&'static str] {
    match front {
        "TCP" => &["TCP"],
        "SSL" => &["TCP", "SSL"],
        "UDP" => &["UDP"],
        _ => &["HTTP", "HTTPS"],
    }
}
