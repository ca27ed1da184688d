//! What a cluster tells the jobs that run its tasks.

use std::collections::BTreeSet;

use mudeck_model::text::alternatives;
use serde::{Deserialize, Serialize};

use super::task_service::TaskNetwork;
use crate::support::declaring::*;

/// What it takes to run one task of a service, as a job does.
#[derive(Clone, Serialize, Deserialize)]
pub struct Runnable {
    /// What the basket calls the service, and its part.
    pub name: String,
    pub service: Address,
    pub definition: Expr,
    pub every_revision: Expr,
    pub capacity: Expr,
    pub network: TaskNetwork<Expr>,
    pub roles: BTreeSet<Expr>,
}

/// The service that `named` names in a cluster of this basket, or else its only one.
pub fn runnable(scope: &mut Scope, cluster: &Address, named: &Node, at: &Node) -> Option<Runnable> {
    let all: Vec<Runnable> = scope.published(cluster)?;
    let names = || all.iter().map(|it| it.name.as_str());
    let complaint = match (named.as_text(), &all[..]) {
        (None, [only]) => return Some(only.clone()),
        (_, []) => format!("{cluster} has no containers"),
        (None, _) => format!("say which `service`: {}", alternatives(&Vec::from_iter(names()))),
        (Some(name), _) => match all.iter().find(|it| it.name == name) {
            Some(found) => return Some(found.clone()),
            None => format!("{cluster} has no service `{name}`{}", suggestion(name, names())),
        },
    };
    scope.error(named.or(at), complaint);
    None
}
