use std::collections::BTreeSet;

use anyhow::Result;
use mudeck_app::queries::check::verdict;
use mudeck_aws::AWS;
use mudeck_engine::Kinds;
use mudeck_google::GOOGLE;
use mudeck_model::failure::DONE;
use serde_json::Value as Json;
use serde_json::json;

use super::check::Check;
use super::globals::Globals;
use super::output;
use super::registry::CATALOGUE;

/// Whose credentials these are, and whether a cleanup would delete the machine that it runs on.
const ALWAYS: [&str; 2] = ["sts:GetCallerIdentity", "ec2:DescribeInstances"];

/// What lets a plan warn of permissions and quotas. A plan that is denied these does without.
const LOOKING_AHEAD: [&str; 3] =
    ["iam:SimulatePrincipalPolicy", "iam:GetRole", "servicequotas:GetServiceQuota"];

/// Metrics and prices. Without them, and the kinds' own for health, those figures are unknown.
const WATCHING: [&str; 2] = ["cloudwatch:GetMetricData", "pricing:GetProducts"];

/// The characters that a managed policy holds, not counting white space.
const MOST_CHARACTERS: usize = 6144;

/// What a cleanup reads to find the deploy's id on types and in regions that it has no record of.
/// A cleanup that is denied these only says so.
fn sweep_permissions() -> BTreeSet<&'static str> {
    let types = CATALOGUE.types().filter(|each| each.cloud == AWS);
    let of_types = types.flat_map(|each| each.adopter.sweep_permissions().split_whitespace());
    of_types.chain(["ec2:DescribeRegions", "tag:GetResources"]).chain(LOOKING_AHEAD).collect()
}

pub async fn run(basket: Check, globals: &Globals) -> Result<u8> {
    let mut compiled = basket.compile(globals).await?;
    output::progress_text(&verdict(&compiled)?.to_string());
    if compiled.parts.iter().any(|part| part.site.cloud == GOOGLE) {
        output::progress_text(
            "note: this policy is for AWS; docs/google.md lists the roles for Google Cloud\n",
        );
    }
    let on_aws = compiled.parts.iter().filter(|part| part.site.cloud != GOOGLE);
    let kinds = on_aws.filter_map(|part| CATALOGUE.kind(&part.kind)).map(|kind| kind.info());
    let of_kinds = kinds.clone().flat_map(|info| info.permissions.split_whitespace());
    let for_health = kinds.flat_map(|info| info.health_permissions.split_whitespace());
    let watching: BTreeSet<_> = for_health.chain(WATCHING).collect();
    compiled.permissions.extend(
        of_kinds
            .chain(ALWAYS)
            .chain(compiled.basket.mentions("MU::Cloud").then_some("ec2:DescribeRegions"))
            .chain(compiled.basket.mentions("listAZs").then_some("ec2:DescribeAvailabilityZones")),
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
    let sweep = &sweep_permissions() - &compiled.permissions;
    let watching = &(&watching - &compiled.permissions) - &sweep;
    let documents = documents([
        ("Mudeck", &compiled.permissions),
        ("MudeckSweep", &sweep),
        ("MudeckWatch", &watching),
    ]);
    if let [only] = &documents[..] {
        output::json(only);
    } else {
        output::progress_text(&format!(
            "note: a managed policy holds {MOST_CHARACTERS} characters, so this is a list of {}; \
             attach them all\n",
            documents.len()
        ));
        output::json(&json!(documents));
    }
    Ok(DONE)
}

/// As few documents as hold these statements, each given as its Sid and its actions.
fn documents(statements: [(&str, &BTreeSet<&str>); 3]) -> Vec<Json> {
    let document = |grants: &[(&str, &str)]| {
        let statement = |grants: &[(&str, &str)]| {
            let actions: Vec<_> = grants.iter().map(|(_, action)| action).collect();
            json!({"Sid": grants[0].0, "Effect": "Allow", "Action": actions, "Resource": "*"})
        };
        let all: Vec<_> = grants.chunk_by(|left, right| left.0 == right.0).map(statement).collect();
        json!({"Version": "2012-10-17", "Statement": all})
    };
    let grants = statements.iter().flat_map(|(sid, actions)| actions.iter().map(|it| (*sid, *it)));
    let (mut documents, mut filling) = (Vec::new(), Vec::new());
    for grant in grants {
        filling.push(grant);
        if document(&filling).to_string().len() > MOST_CHARACTERS {
            filling.pop();
            documents.push(document(&std::mem::replace(&mut filling, vec![grant])));
        }
    }
    documents.push(document(&filling));
    documents
}
