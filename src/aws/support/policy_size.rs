//! How large a policy will be, as far as that can be told before its references are known.

use mudeck_basket::find_braces;
use mudeck_model::Record;
use mudeck_model::expr::{Resolved, resolve};

use super::Policy;
use super::declaring::*;

/// The most characters that each service takes in a policy on one of its objects.
pub const OF_BUCKET: usize = 20_480;
pub const OF_ENDPOINT: usize = 20_480;
pub const OF_DOMAIN: usize = 102_400;

/// The characters that IAM counts, which leaves out white space. A reference counts for the least
/// that it can stand for.
pub fn least_size(scope: &Scope, policy: &Policy) -> usize {
    const SHORTEST_ARN_PREFIX: &str = "arn:aws:s3:::";
    let least = |part: &Address, output: &str| match output == ARN.info.name {
        true => Some(format!("{SHORTEST_ARN_PREFIX}{}", scope.name_of_part(part))),
        false => Some(String::new()),
    };
    let text = match resolve(&json!(policy), &least) {
        Resolved::Known(shown) | Resolved::Unknown { shown, .. } => Policy::from(shown).text(),
    };
    let size = |text: &str| text.chars().filter(|it| !it.is_whitespace()).count();
    let references = find_braces(&text).into_iter().filter(|braces| !braces.is_escaped);
    size(&text) - references.map(|braces| size(braces.whole)).sum::<usize>()
}

/// Refuses a part's `policy` that is too large, unless it is deployed with one as large.
pub fn require(scope: &mut Scope, part: &Address, written: &Node, policy: &Policy, most: usize) {
    let size = least_size(scope, policy);
    if size <= most {
        return;
    }
    let message =
        format!("the policy has at least {size} characters, and AWS takes {most}; make it shorter");
    let has_it = |record: &Record| record.want["policy"].to_string().len() >= size;
    scope.error_unless_recorded(part, has_it, written, message);
}
