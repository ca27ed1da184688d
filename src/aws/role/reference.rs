//! A key that names the role with which a service acts.

use super::{check_outside_name, existing_role, grants_of};
use crate::support::arn;
use crate::support::declaring::*;

pub fn reference_key(name: &'static str, about: &'static str) -> Key {
    key(name, Shape::MapOrText(reference_keys(&[], &[]), "name"), about)
}

/// The role's ARN and, if it is this basket's, the part that gives it its permissions.
pub fn referred_to(scope: &mut Scope, written: &Node) -> (Expr, Option<Address>) {
    let is_outside = written.has("name")
        && !written.has("deploy_id")
        && scope.sibling(&Address::new("role", written.text("name"))).is_none();
    let found = if is_outside {
        Found::Outside(Selector::Id(written.text("name").to_owned()), scope.site.clone())
    } else {
        scope.locate(written, "role")
    };
    match found {
        Found::Sibling(role) => return (arn_of(&role), Some(grants_of(&role))),
        Found::Outside(Selector::Id(id), site) => {
            check_outside_name(scope, written, &id);
            scope.needs("iam:GetRole");
            let name = arn::last_word(&id).to_owned();
            let found: Option<String> =
                scope.ask(&site, &format!("role {name}"), written, |cx| existing_role(cx, name));
            found.iter().for_each(|arn| scope.rely_on(arn));
            return (found.unwrap_or_default().into(), None);
        }
        Found::Outside(..) => {
            scope.error(written, "name a role from outside the basket by its name or ARN")
        }
        Found::Unknown => {}
    }
    (Expr::default(), None)
}
