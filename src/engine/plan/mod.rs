//! Plans: the walk that a run would make, without its writes.

mod claim;
mod cleanup;
mod forecast;
mod groom;
mod power;
mod removal;

pub use claim::claim;
pub use cleanup::{CleanupScope, cleanup};
pub use forecast::describe_live;
pub use groom::{GroomScope, groom};
pub use power::power;

use std::collections::BTreeSet;

use crate::model::{Plan, selects};
use crate::store::{Home, Timings};
use crate::text::suggestion;

/// The resources that the operator's words name. A word that names none, or several, is refused.
fn select<'a>(
    selectors: &[String],
    resources: &BTreeSet<&'a str>,
    plan: &mut Plan,
) -> BTreeSet<&'a str> {
    let mut chosen = BTreeSet::new();
    for selector in selectors {
        let matches: Vec<_> =
            resources.iter().copied().filter(|resource| selects(selector, resource)).collect();
        match matches[..] {
            [resource] => drop(chosen.insert(resource)),
            [] => {
                let names = resources.iter().flat_map(|resource| {
                    [*resource, resource.rsplit('/').next().unwrap_or(resource)]
                });
                plan.refuse_usage(format!(
                    "the deploy has no resource `{selector}`{}",
                    suggestion(selector, names)
                ));
            }
            _ => plan.refuse_usage(format!(
                "`{selector}` could be {}; write it as type/name",
                matches.join(" or ")
            )),
        }
    }
    chosen
}

fn estimate(plan: &mut Plan, home: &Home) {
    let timings = Timings::load(home);
    for step in &mut plan.steps {
        step.expected = timings.expected(step);
    }
}
