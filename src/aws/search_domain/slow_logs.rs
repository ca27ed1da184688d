//! The log group that a domain writes its slow queries to.

use mudeck_model::text::fit;

use super::log_access::LogAccess;
use crate::log::existing_group;
use crate::support::arn;
use crate::support::declaring::*;

/// Lets the domain write to its group, and returns that group's ARN.
pub fn add(scope: &mut Scope, written: &Node, after: &mut Vec<Address>) -> Expr {
    let text = written.as_text().map_or_else(|| super::own_log(scope), str::to_owned);
    let group = match text.strip_suffix(":*").unwrap_or(&text) {
        arn if arn.starts_with("arn:") => by_arn(scope, written, arn),
        output if scope.holds_reference(output) && output.ends_with(".arn}}") => output.into(),
        _ => by_name(scope, written, &text),
    };
    let (entry, account) = (scope.at("log-access"), arn::account(scope));
    scope.part(&entry, LogAccess { group: group.clone(), account: account.into() });
    after.push(entry);
    group
}

fn by_name(scope: &mut Scope, written: &Node, name: &str) -> Expr {
    let log = Address::new("log", name);
    if let Some((_, site)) = scope.sibling(&log) {
        scope.require_same_site(written, &log, &site);
        return arn_of(&log);
    }
    let hint = hint(scope, name);
    if !hint.is_empty() {
        scope.warn(
            written,
            format!("the basket has no log `{name}`, so a group that exists is looked for{hint}"),
        );
    }
    look_up(scope, written, name).unwrap_or_default().into()
}

/// Each hint searches every log, so only the first few domains get one.
fn hint(scope: &mut Scope, name: &str) -> String {
    const MOST_SEARCHES: usize = 20;
    let tally = Address::new("search_domain", "#hints");
    let searches: usize = scope.published(&tally).unwrap_or_default();
    if searches == MOST_SEARCHES {
        return String::new();
    }
    scope.publish_at(tally, &(searches + 1));
    suggestion(name, scope.siblings("log").iter().map(|(_, spec)| spec.text("name")))
}

/// The ARN has no `:*` at its end.
fn by_arn(scope: &mut Scope, written: &Node, arn: &str) -> Expr {
    let complaint = match arn.split(':').collect::<Vec<_>>()[..] {
        [_, _, "logs", region, _, "log-group", _] if region != scope.site.region => {
            format!("that log group is in {region}, and a domain logs only in its own region")
        }
        [_, _, "logs", _, _, "log-group", name] if !name.is_empty() => {
            if look_up(scope, written, name).is_none_or(|found| found == arn) {
                return arn.into();
            }
            "that log group is another account's, and a domain logs only in its own".to_owned()
        }
        _ => format!(
            "`{}` is not a log group's ARN, which is arn:aws:logs:REGION:ACCOUNT:log-group:NAME",
            fit(arn, 80)
        ),
    };
    scope.error(written, complaint);
    Expr::default()
}

fn look_up(scope: &mut Scope, written: &Node, name: &str) -> Option<String> {
    scope.needs("logs:DescribeLogGroups");
    scope.rely_on(name);
    let (site, wanted) = (scope.site.clone(), name.to_owned());
    scope.ask(&site, &format!("log group {name}"), written, |cx| existing_group(cx, wanted))
}
