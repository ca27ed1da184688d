//! What Auto Scaling refuses in a pool's price, policies and schedule.

use mudeck_model::Name;

use super::policy::{Policy, Rule};
use crate::support::declaring::*;
use crate::support::refusing::{refuse_text, require_three_characters};

/// Each field of a cron line, with its range. Sunday is both 0 and 7.
const CRON: [(&str, u32, u32); 5] =
    [("minute", 0, 59), ("hour", 0, 23), ("day", 1, 31), ("month", 1, 12), ("weekday", 0, 7)];

pub fn check_template(scope: &mut Scope, name: &Name) {
    let (part, price) = (scope.at("template"), scope.spec.get("spot_price").clone());
    require_three_characters(scope, &part, "a launch template", name);
    if price.as_text().and_then(|text| text.parse().ok()).is_some_and(|it: f64| it < 0.001) {
        refuse_text(
            scope,
            &part,
            &price,
            "AWS takes no `spot_price` below 0.001; `spot` sets no limit",
        );
    }
}

pub fn check_policy(scope: &mut Scope, part: &Address, written: &Node, rule: &Rule) {
    if let Some(message) = flaw(rule) {
        let has_it = |deployed: &Policy| flaw(&deployed.rule) == Some(message);
        scope.error_unless_deployed(part, has_it, written, message);
    }
}

/// Its steps are in order, from the lowest.
fn flaw(rule: &Rule) -> Option<&'static str> {
    let steps = &rule.step_adjustments;
    let mut adjustments = steps.iter().map(|step| step.adjustment).chain(rule.adjustment);
    let mut ranges = steps.iter().filter_map(|step| step.lower_bound.zip(step.upper_bound));
    if rule.adjustment_type.as_deref() == Some("ExactCapacity") && adjustments.any(|it| it < 0) {
        Some("with `ExactCapacity`, an `adjustment` is a count of members, and so not negative")
    } else if ranges.any(|(lower, upper)| lower >= upper) {
        Some("a step's `upper_bound` must be above its `lower_bound`")
    } else if steps.first()?.lower_bound.is_some_and(|bound| bound < 0.0) {
        Some("with steps below the threshold, the lowest must have no `lower_bound`")
    } else if steps.last()?.upper_bound.is_some_and(|bound| bound > 0.0) {
        Some("with steps above the threshold, the highest must have no `upper_bound`")
    } else {
        None
    }
}

pub fn check_recurrence(scope: &mut Scope, part: &Address, written: &Node) {
    let fields = written.as_text().unwrap_or_default().split_whitespace();
    for (field, (noun, least, most)) in fields.zip(CRON) {
        let without_steps = field.split(',').filter_map(|item| item.split('/').next());
        let mut numbers = without_steps.flat_map(|it| it.split('-')).flat_map(str::parse::<u32>);
        if let Some(number) = numbers.find(|number| !(least..=most).contains(number)) {
            let message = format!(
                "the {noun} is {number}, and must be {least} to {most}; the fields are minute, \
                 hour, day, month and weekday"
            );
            refuse_text(scope, part, written, message);
        }
    }
}
