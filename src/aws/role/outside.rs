//! Checks a name that is not the basket's, and so means something that exists in IAM.

use mudeck_model::text::quoted;

use crate::support::arn;
use crate::support::declaring::*;

/// `check` cannot ask IAM, so this catches a name that IAM cannot have, and a slip for a role of
/// the basket. `written` is a name or an ARN.
pub fn check_outside_name(scope: &mut Scope, node: &Node, written: &str) {
    if written.is_empty() || scope.holds_reference(written) {
        return;
    }
    let is_allowed = |each: char| each.is_ascii_alphanumeric() || "_+=,.@-".contains(each);
    let tidied = written.trim_end_matches(['.', ',']).to_lowercase();
    if !arn::last_word(written).chars().all(is_allowed) {
        let complaint = format!(
            "{} is no role of this basket, and a name in IAM has only letters, digits and _+=,.@-",
            quoted(written)
        );
        scope.error(node, complaint);
    } else if tidied != written && scope.sibling(&Address::new("role", &tidied)).is_some() {
        let doubt = format!(
            "the basket has no role `{written}`, so this means one that exists in the account; \
             did you mean `{tidied}`?"
        );
        scope.warn(node, doubt);
    }
}
