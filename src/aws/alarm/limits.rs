//! CloudWatch's limits on an alarm.

use super::metric_alarm::Alarm;
use crate::support::declaring::*;
use crate::support::refusing::require_shape;

const MOST_DIMENSIONS: usize = 30;
const MOST_ACTIONS: usize = 5;

pub fn check(scope: &mut Scope, alarm: &Alarm<Expr>) {
    let (spec, part) = (scope.spec.clone(), scope.address.clone());
    let metric = pattern("(?s).{1,255}", "1 to 255 characters");
    let namespace = pattern("[^:].{0,254}", "1 to 255 characters, with no `:` first");
    require_shape(scope, &part, (&spec, "metric_name"), &metric);
    require_shape(scope, &part, (&spec, "namespace"), &namespace);
    let name = pattern("[ -9;-~][ -~]{0,254}", "1 to 255 ASCII characters, with no `:` first");
    let value = pattern("[ -~]{1,1024}", "1 to 1,024 ASCII characters");
    for dimension in spec.list("dimensions") {
        require_shape(scope, &part, (dimension, "cloud_class"), &name);
        require_shape(scope, &part, (dimension, "cloud_id"), &value);
    }
    let count = alarm.dimensions.len();
    if count > MOST_DIMENSIONS {
        let message = format!("an alarm takes {MOST_DIMENSIONS} dimensions, and this has {count}");
        let has_it = |deployed: &Alarm| deployed.dimensions.len() == count;
        scope.error_unless_deployed(&part, has_it, spec.get("dimensions"), message);
    }
    let keys = ["alarm_actions", "ok_actions", "no_data_actions"];
    for (state, key) in keys.into_iter().enumerate() {
        let count = action_counts(alarm)[state];
        if count > MOST_ACTIONS {
            let message = format!(
                "an alarm takes {MOST_ACTIONS} actions for each state, counting its notification, \
                 and this has {count}"
            );
            let has_it = |deployed: &Alarm| action_counts(deployed)[state] >= count;
            scope.error_unless_deployed(&part, has_it, spec.get(key), message);
        }
    }
}

fn action_counts<T: mudeck_model::expr::Text>(alarm: &Alarm<T>) -> [usize; 3] {
    [alarm.on_alarm.len(), alarm.on_ok.len(), alarm.on_no_data.len()]
}
