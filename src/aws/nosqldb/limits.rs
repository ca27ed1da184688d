//! What DynamoDB refuses of a table's definition.

use std::collections::BTreeSet;

use crate::support::declaring::*;
use crate::support::refusing::{refuse_if_new, require, require_length};

pub fn check(scope: &mut Scope, spec: &Node, cloud_name: &str) {
    let (table, indexes) = (scope.address.clone(), spec.list("secondary_indexes"));
    if (1..3).contains(&cloud_name.len()) {
        let message =
            format!("a table's name has at least 3 characters, and `{cloud_name}` has not");
        refuse_if_new(scope, &table, spec.get("name"), message);
    }
    let mut names = BTreeSet::new();
    for attribute in spec.list("attributes") {
        let fits = |name: &str| (1..=255).contains(&name.len());
        require(scope, &table, (attribute, "name"), fits, "1 to 255 bytes long");
        if !names.insert(attribute.text("name")) {
            refuse_if_new(scope, &table, attribute.get("name"), "another attribute has this name");
        }
    }
    let mut projected = 0;
    for index in indexes {
        if let [first, second] = index.list("key_schema")
            && first.text("attribute") == second.text("attribute")
        {
            let message = "an index's HASH and RANGE keys are two different attributes";
            refuse_if_new(scope, &table, second.get("attribute"), message);
        }
        let projection = index.get("projection");
        require_length(scope, &table, (projection, "non_key_attributes"), 255);
        let included = projection.get("non_key_attributes");
        projected += included.items().len();
        if included.items().len() > 20 || projected > 100 && included.is_given() {
            let message = "an index has at most 20 `non_key_attributes`, and a table 100 in all; \
                           use `type: ALL`";
            refuse_if_new(scope, &table, included, message);
        }
    }
    let local = indexes.iter().filter(|index| index.text("type") == "local").count();
    if local > 5 {
        let message = format!("a table has at most 5 local indexes, and these are {local}");
        scope.error(spec.get("secondary_indexes"), message);
    }
    if indexes.len() - local > 20 {
        scope.warn(
            spec.get("secondary_indexes"),
            "AWS allows a table 20 global indexes, unless the account's quota has been raised",
        );
    }
}
