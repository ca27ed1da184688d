//! One deploy's life, and what the cloud must hold after each of its runs.

use mudeck_app::status::DeployState;
use mudeck_model::{DeployId, Entry, Token};
use mudeck_store::JournalReader;

use crate::cloud::NewObject;
use crate::{Command, Conditions, ID, Object, Simulation, simulate};

pub const FIRST: &str = "
appname: trial
networks: [{name: main, ports: [22, 80]}]
machines:
- {name: web, network: main, script: hunter2}
- {name: jobs, network: main}
tables:
- {name: orders, rows: first}
- {name: spare}
generate_passwords: [{itemname: admin}]
";

/// It adds and drops an entry, replaces a tagged object and a named one, changes one in place,
/// runs a step again, and prunes a resource.
pub const SECOND: &str = "
appname: trial
networks: [{name: main, ports: [22, 443]}]
machines:
- {name: web, network: main, script: hunter3}
- {name: jobs, network: main, size: large}
tables:
- {name: orders, key: date, rows: second}
generate_passwords: [{itemname: admin}]
";

pub fn runs() -> [Command; 3] {
    [Command::Deploy(FIRST.into()), Command::Groom(SECOND.into()), Command::Cleanup]
}

/// What `contents` gives after each of the runs.
pub const AFTER: [&[&str]; 3] = [
    &[
        "grant",
        "machine machine/jobs running=true size=small",
        "machine machine/web running=true script=hunter2 size=small",
        "network network/main block=a",
        "rule port=22",
        "rule port=80",
        "table table/orders capacity=1 key=id rows=first",
        "table table/spare capacity=1 key=id",
    ],
    &[
        "grant",
        "machine machine/jobs running=true size=large",
        "machine machine/web running=true script=hunter3 size=small",
        "network network/main block=a",
        "rule port=22",
        "rule port=443",
        "snapshot web",
        "table table/orders capacity=1 key=date rows=second",
    ],
    &["grant", "snapshot jobs", "snapshot web", "snapshot web"],
];

/// `MUDECK_SEEDS=N` tries seeds 1 to N.
pub fn seeds() -> std::ops::RangeInclusive<u64> {
    1..=std::env::var("MUDECK_SEEDS").map_or(1, |count| count.parse().unwrap())
}

/// Runs a test on a cloud with no faults and no lag.
pub fn in_calm(test: impl AsyncFnOnce(&Simulation)) {
    simulate(1, Conditions::CALM, test).unwrap();
}

fn in_words(object: &Object) -> String {
    let part = object.tags.get("MU-PART").map_or("", String::as_str);
    if object.kind == "snapshot" {
        return format!("snapshot {}", part.split('/').nth(1).unwrap());
    }
    let settings = object.settings.as_object().into_iter().flatten();
    let settings = settings
        .filter(|(field, value)| !["network", "days"].contains(&field.as_str()) && **value != "");
    let settings = settings.map(|(field, value)| format!("{field}={value}").replace('"', ""));
    let words = [object.kind.to_owned(), part.to_owned()].into_iter().chain(settings);
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

fn is_strangers(object: &Object) -> bool {
    object.tags.get("MU-ID").is_some_and(|deploy| deploy == "OTHER")
}

/// Another deploy's objects, which have the same addresses as ours.
pub fn add_strangers(sim: &Simulation) {
    for (kind, part) in [("network", "network/main"), ("machine", "machine/web")] {
        let tags = [("MU-ID".into(), "OTHER".into()), ("MU-PART".into(), part.into())].into();
        let settings = serde_json::json!({});
        sim.cloud().create(NewObject { kind, tags, settings, ..NewObject::default() }).unwrap();
    }
}

pub fn strangers(sim: &Simulation) -> usize {
    sim.cloud().existing().filter(|object| is_strangers(object)).count()
}

/// A line for each object that exists and is no stranger's, in order.
pub fn contents(sim: &Simulation) -> Vec<String> {
    let mut lines: Vec<_> =
        sim.cloud().existing().filter(|object| !is_strangers(object)).map(in_words).collect();
    lines.sort();
    lines
}

pub async fn journal(sim: &Simulation) -> Vec<Entry> {
    let (stored, mut entries) = (sim.backend().stored(&DeployId::from_stored(ID)), Vec::new());
    JournalReader::new(stored).read(|entry| entries.push(entry)).await.unwrap();
    entries
}

/// Whatever has our tags must be in a journal that can be acted on.
pub async fn assert_nothing_is_unrecorded(sim: &Simulation) {
    let ledger = sim.backend().stored(&DeployId::from_stored(ID)).ledger().await.unwrap();
    for token in sim.cloud().existing().filter_map(|object| object.tags.get("MU-TOKEN")) {
        assert!(ledger.record(&Token::from_stored(token)).is_some(), "{token} has no record");
    }
}

pub async fn assert_state(sim: &Simulation, expected: DeployState) {
    let status = sim.status().await.unwrap();
    let unfinished = status.rows.values().filter(|row| !row.state.is_done());
    let unfinished: Vec<_> = unfinished.map(|row| (&row.step.row, &row.message)).collect();
    assert_eq!(status.state(), expected, "{unfinished:?}");
}

/// Runs one of `runs` to its end, and checks what it leaves.
pub async fn run_and_check(sim: &Simulation, run: usize) -> u32 {
    let points = sim.run(&runs()[run]).await.unwrap();
    check(sim, run).await;
    points
}

pub async fn check(sim: &Simulation, run: usize) {
    assert_state(sim, if run == 2 { DeployState::Cleaned } else { DeployState::Ready }).await;
    assert_eq!(contents(sim), AFTER[run]);
}
