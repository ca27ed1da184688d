use std::collections::BTreeSet;

use anyhow::Result;
use mudeck_app::queries::check::verdict;
use mudeck_aws::AWS;
use mudeck_engine::Kinds;
use mudeck_google::GOOGLE;
use mudeck_model::failure::DONE;
use serde_json::json;

use super::check::Check;
use super::globals::Globals;
use super::output;
use super::registry::CATALOGUE;

/// Whose credentials these are, and whether a cleanup would delete the machine that it runs on.
const ALWAYS: [&str; 2] = ["sts:GetCallerIdentity", "ec2:DescribeInstances"];

/// What a cleanup reads to find the deploy's id on types and in regions that it has no record of.
/// A cleanup that is denied these only says so.
fn sweep_permissions() -> BTreeSet<&'static str> {
    let types = CATALOGUE.types().filter(|each| each.cloud == AWS);
    let of_types = types.flat_map(|each| each.adopter.sweep_permissions().split_whitespace());
    of_types.chain(["ec2:DescribeRegions", "tag:GetResources"]).collect()
}

pub async fn run(basket: Check, globals: &Globals) -> Result<u8> {
    let mut compiled = basket.compile(globals).await?;
    output::progress_text(&verdict(&compiled)?.to_string());
    if compiled.parts.iter().any(|part| part.site.cloud == GOOGLE) {
        output::progress_text(
            "note: this policy is for AWS; docs/google.md lists the roles for Google Cloud\n",
        );
    }
    let of_kinds = compiled
        .parts
        .iter()
        .filter(|part| part.site.cloud != GOOGLE)
        .filter_map(|part| CATALOGUE.kind(&part.kind))
        .flat_map(|kind| kind.info().permissions.split_whitespace());
    compiled.permissions.extend(
        of_kinds
            .chain(ALWAYS)
            .chain(compiled.basket.asks_the_cloud().then_some("ec2:DescribeRegions")),
    );
    compiled.permissions.extend(
        compiled
            .basket
            .parameters
            .iter()
            .find_map(|each| each.from_stack.as_ref())
            .map(|_| "cloudformation:DescribeStacks"),
    );
    // What a cleanup with no record needs, to find the basket's types by their tags.
    let searching = CATALOGUE
        .entries
        .iter()
        .filter(|entry| {
            entry.definition.cloud == AWS
                && compiled.expanded[entry.plural]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .any(|spec| spec["cloud"] == AWS)
        })
        .flat_map(|entry| entry.definition.adopter.permissions().split_whitespace());
    compiled.permissions.extend(searching);
    let statement = json!({
        "Sid": "Mudeck",
        "Effect": "Allow",
        "Action": compiled.permissions,
        "Resource": "*",
    });
    let sweep = json!({
        "Sid": "MudeckSweep",
        "Effect": "Allow",
        "Action": sweep_permissions().difference(&compiled.permissions).collect::<Vec<_>>(),
        "Resource": "*",
    });
    output::json(&json!({"Version": "2012-10-17", "Statement": [statement, sweep]}));
    Ok(DONE)
}
