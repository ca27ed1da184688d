//! IAM's limits on a role's policies. They are checked once every resource has its name.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_model::text::quoted;

use super::managed::ManagedPolicy;
use super::{Grants, Role, grants_of, named_policies};
use crate::support::Policy;
use crate::support::declaring::*;
use crate::support::policy_size::least_size;

/// For all of a role's inline policies together.
pub const MOST_INLINE: usize = 10_240;
const MOST_MANAGED: usize = 6144;
const LONGEST_NAME: usize = 128;
/// An account has the usual quota, and can have it raised as far as the most.
pub const USUAL_ATTACHED: usize = 10;
const MOST_ATTACHED: usize = 25;
const USUAL_TRUST: usize = 2048;
const MOST_TRUST: usize = 8192;

pub fn check(scope: &mut Scope) {
    let (spec, role) = (scope.spec.clone(), scope.address.clone());
    if let Some(Role::<Expr> { trust, .. }) = settings(scope, &role) {
        check_trust(scope, &trust);
    }
    let grants: Grants<Expr> = settings(scope, &grants_of(&role)).unwrap_or_default();
    check_totals(scope, &grants);
    for (name, written, _) in named_policies(&spec) {
        if let Some(policy) = grants.inline.get(&name) {
            let has_it = |deployed: &Grants| deployed.inline.contains_key(&name);
            if !(1..=LONGEST_NAME).contains(&name.len()) {
                let message = format!(
                    "this policy's name is {}, and must be 1 to {LONGEST_NAME} characters",
                    quoted(&name)
                );
                scope.error_unless_deployed(&grants_of(&role), has_it, &written, message);
            }
            if let Some(flaw) = flaw(policy) {
                let has_it = |it: &Grants| it.inline.get(&name).is_some_and(is_flawed);
                scope.error_unless_deployed(&grants_of(&role), has_it, &written, flaw);
            }
        }
        check_managed(scope, &scope.at(&format!("policy/{name}")), &written);
    }
}

fn settings<W>(scope: &mut Scope, part: &Address) -> Option<W>
where
    W: mudeck_engine::Unresolved<Resolved: Kind>,
{
    scope.existing_part(part)?.settings()
}

fn check_trust(scope: &mut Scope, trust: &Policy) {
    let (role, written) = (scope.address.clone(), scope.spec.get("can_assume").clone());
    let size = least_size(scope, trust);
    let has = format!("`can_assume` makes a trust policy of at least {size} characters");
    if size > MOST_TRUST {
        let message = format!("{has}, and IAM takes {MOST_TRUST}; make it shorter");
        let has_it = |deployed: &Role| deployed.trust.text().len() >= size;
        scope.error_unless_deployed(&role, has_it, &written, message);
    } else if size > USUAL_TRUST {
        let message = format!("{has}, and IAM takes {USUAL_TRUST} unless that quota is raised");
        scope.warn(&written, message);
    }
}

fn check_totals(scope: &mut Scope, grants: &Grants<Expr>) {
    let (spec, part) = (scope.spec.clone(), grants_of(&scope.address));
    let size: usize = grants.inline.values().map(|policy| least_size(scope, policy)).sum();
    if size > MOST_INLINE {
        let message = format!(
            "the inline policies of {} have at least {size} characters in all, and IAM takes \
             {MOST_INLINE}; move some to a role with `bare_policies`, and attach that",
            scope.address
        );
        let length = |all: &BTreeMap<String, Policy>| all.values().map(|it| it.text().len()).sum();
        let has_it = |deployed: &Grants| size <= length(&deployed.inline);
        let written = spec.get("raw_policies").or(spec.get("policies")).or(spec.get("name"));
        scope.error_unless_deployed(&part, has_it, written, message);
    }
    let (count, written) = (grants.attached.len(), spec.get("attachable_policies"));
    let has = format!("{} has {count} managed policies", scope.address);
    if count > MOST_ATTACHED {
        let message = format!("{has}, and IAM attaches {MOST_ATTACHED}; combine some");
        let has_it = |deployed: &Grants| deployed.attached.len() >= count;
        scope.error_unless_deployed(&part, has_it, written, message);
    } else if count > USUAL_ATTACHED {
        let message = format!("{has}, and the usual quota is {USUAL_ATTACHED}");
        scope.warn(written, message);
    }
}

fn check_managed(scope: &mut Scope, part: &Address, written: &Node) {
    let Some(ManagedPolicy::<Expr> { document, .. }) = settings(scope, part) else { return };
    let size = least_size(scope, &document);
    if size > MOST_MANAGED {
        let message = format!(
            "this policy has at least {size} characters, and a managed one takes {MOST_MANAGED}; \
             split it"
        );
        let has_it = |deployed: &ManagedPolicy| deployed.document.text().len() >= size;
        scope.error_unless_deployed(part, has_it, written, message);
    }
    if let Some(flaw) = flaw(&document) {
        let has_it = |deployed: &ManagedPolicy| is_flawed(&deployed.document);
        scope.error_unless_deployed(part, has_it, written, flaw);
    }
}

fn is_flawed(policy: &Policy) -> bool {
    flaw(policy).is_some()
}

/// What IAM would refuse an identity's policy for, apart from its size.
fn flaw(policy: &Policy) -> Option<String> {
    if let Some(foreign) = policy.text().chars().find(|it| *it > '\u{ff}') {
        let foreign = quoted(&foreign.to_string());
        return Some(format!("IAM takes no character above U+00FF, and this policy has {foreign}"));
    }
    let mut seen = BTreeSet::new();
    policy.statements().iter().find_map(|statement| {
        let sid = statement["Sid"].as_str().unwrap_or_default();
        if statement.get("Principal").or(statement.get("NotPrincipal")).is_some() {
            Some("a role's own policy has no `Principal`; `can_assume` says who uses it".to_owned())
        } else if !sid.chars().all(|it| it.is_ascii_alphanumeric()) {
            Some(format!("a `Sid` is {}, and must be only letters and digits", quoted(sid)))
        } else {
            let is_repeated = !sid.is_empty() && !seen.insert(sid);
            is_repeated.then(|| format!("two statements have the `Sid` {}", quoted(sid)))
        }
    })
}
