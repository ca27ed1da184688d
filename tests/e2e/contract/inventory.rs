//! The tests judge by the emulator's inventory, so it must show whatever a deploy records.

use std::collections::BTreeMap;
use std::collections::BTreeSet;

use crate::support::*;

/// The records of the parts that are ready, by their addresses.
pub fn ready_records(world: &World) -> BTreeMap<String, Json> {
    let (status, records) = (world.status(), world.journalled("record"));
    let parts = items(&status["resources"]).iter().flat_map(|resource| items(&resource["parts"]));
    let ready = parts.filter(|part| part["state"] == "ready");
    ready
        .filter_map(|part| {
            let is_its = |it: &&Json| it["address"] == part["part"] && it["id"] == part["cloud_id"];
            Some((text(&part["part"]).to_owned(), records.iter().rfind(is_its)?.clone()))
        })
        .collect()
}

pub struct Listings(BTreeMap<String, String>);

impl Listings {
    pub fn read() -> Self {
        Self(serde_yaml::from_str(&read("tests/contract/listings.yaml")).unwrap())
    }

    /// None for a kind that no listing can show.
    fn of(&self, record: &Json) -> Option<&str> {
        let kind = text(&record["kind"]);
        let listing = self.0.get(kind).unwrap_or_else(|| panic!("listings.yaml lacks {kind}"));
        (!listing.ends_with('.')).then_some(listing)
    }

    /// The inventory's line for the object of a record. An entry has no id by which to find it.
    pub fn line_of<'a>(&self, record: &Json, inventory: &'a [String]) -> Option<&'a String> {
        let listing = self.of(record).filter(|_| !is_entry(record))?;
        let words = [&record["id"], &record["name"]].map(|word| word.as_str().unwrap_or_default());
        inventory.iter().find(|line| {
            let (its_listing, name) = line.split_once(' ').unwrap();
            let is_it = |word: &&str| name == *word || name.ends_with(&format!("/{word}"));
            its_listing == listing && words.iter().any(is_it)
        })
    }

    pub fn assert_show_every_record(&self, world: &World) {
        let (inventory, records) = (world.additions(), ready_records(world));
        assert!(!records.is_empty());
        let mut recorded = BTreeMap::<&str, usize>::new();
        for (address, record) in &records {
            let Some(listing) = self.of(record) else { continue };
            *recorded.entry(listing).or_default() += 1;
            let is_shown = is_entry(record) || self.line_of(record, &inventory).is_some();
            assert!(is_shown, "{address}, {}, is not in {inventory:#?}", record["id"]);
        }
        for (listing, count) in recorded {
            let shown = inventory.iter().filter(|line| line.split(' ').next() == Some(listing));
            assert!(shown.count() >= count, "{count} {listing} are not all in {inventory:#?}");
        }
    }
}

/// One of Google's firewalls counts as entries too, since it is a set of rules.
pub fn is_entry(record: &Json) -> bool {
    record["kind"] == "google.firewall"
        || record["tags"].as_object().is_none_or(|tags| tags.is_empty())
}

/// A cleanup from another home folder, which has only the deploy's id and the printed policy, plans
/// to delete every tagged object that one with the records does.
pub fn assert_found_by_id_alone(world: &World, plural: &str) {
    let records = world.journalled("record");
    let tagged = records.iter().filter(|record| record["tags"].get("MU-TOKEN").is_some());
    let tagged: BTreeSet<_> = tagged.map(|record| text(&record["address"])).collect();
    let deletions = |flags: &str| {
        let line =
            format!("AWS_ACCESS_KEY_ID=by-id \"$MUDECK\" cleanup TRIAL --noop --json {flags}");
        let plan = world.run_shell(&line).exits(0).json();
        let steps = items(&plan["steps"]).iter().filter(|step| step["action"] == "delete");
        (steps.cloned().collect::<Vec<_>>(), plan)
    };
    let (with_records, _) = deletions("");
    let range = if plural.starts_with("google/") {
        "--project trial-project"
    } else {
        "--regions us-east-1,us-west-2"
    };
    world.cloud.set(json!({"allowed": world.policy(&super::basket_of(plural))}));
    let (by_id, plan) = deletions(&format!("--home elsewhere --ignoremaster {range}"));
    world.cloud.set(json!({"allowed": null}));
    for step in with_records.iter().filter(|step| tagged.contains(text(&step["part"]))) {
        assert!(by_id.iter().any(|it| it["name"] == step["name"]), "{step} is not in {plan}");
    }
}
