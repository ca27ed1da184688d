//! Holds a service's signs against its table of AWS's real errors.

use std::path::Path;

use mudeck_engine::Fault;
use serde::Deserialize;

use super::errors::{ErrorSigns, SHARED};

#[derive(Deserialize)]
struct Row {
    status: u16,
    code: String,
    #[serde(default)]
    message: String,
    means: String,
    source: String,
}

fn rows(service: &str) -> Vec<Row> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/clouds/errors");
    let table = std::fs::read_to_string(folder.join(format!("{service}.yaml")));
    assert!(table.is_ok(), "tests/clouds/errors has no table for {service}");
    serde_yaml::from_str(&table.unwrap()).unwrap()
}

fn meaning(fault: &Fault) -> &'static str {
    match fault {
        Fault::Throttled(_) => "throttled",
        Fault::Expired(_) => "expired",
        Fault::Busy(_) => "busy",
        Fault::NotYetVisible { .. } => "not_yet_visible",
        Fault::Uncertain(_) => "uncertain",
        _ => "refused",
    }
}

/// Every row is sorted as it says, and no sign rests on words that no row has.
pub fn check(sdk: &str, signs: &ErrorSigns) {
    let rows: Vec<_> =
        [sdk.trim_start_matches("aws_sdk_"), "shared"].into_iter().flat_map(rows).collect();
    for Row { status, code, message, means, source } in &rows {
        assert!(!source.is_empty(), "{code} has no source");
        let fault = signs.classify_reply("Action", *status, code, message);
        assert_eq!(meaning(&fault), means, "{code}: {message}");
    }
    let lists = [signs, &SHARED].map(|it| [it.throttled, it.expired, it.busy, it.not_yet_visible]);
    for (code, words) in lists.into_iter().flatten().flatten() {
        let has_row = rows.iter().any(|row| row.code == *code && row.message.contains(words));
        assert!(has_row, "no row of the table has {code} with `{words}`");
    }
}
