mod cloud;
mod operator;
mod recording;
mod sshd;
mod team;
mod terminal;
mod world;

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
pub use serde_json::{Value as Json, json};

pub use cloud::{Cloud, tool};
pub use operator::{Operator, Said};
pub use recording::Recording;
pub use sshd::{Sshd, free_port};
pub use team::{STORE, Team, colleague_of};
pub use terminal::Terminal;
pub use world::World;

pub fn project(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn read(path: &str) -> String {
    std::fs::read_to_string(project(path)).unwrap()
}

/// The project's files in a folder that have this ending, as paths from its root.
pub fn files(folder: &str, ending: &str) -> Vec<String> {
    let names = project(folder)
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut paths: Vec<_> = names
        .filter(|name| name.ends_with(ending))
        .map(|name| format!("{folder}/{name}"))
        .collect();
    paths.sort();
    paths
}

/// `MUDECK_KILLS=all` takes every point of failure instead of a sample.
pub fn is_exhaustive() -> bool {
    std::env::var("MUDECK_KILLS").as_deref() == Ok("all")
}

/// `MUDECK_CONTRACT_TYPE` narrows the tests of every type to those that it lists.
pub fn is_chosen(plural: &str) -> bool {
    let only = std::env::var("MUDECK_CONTRACT_TYPE").ok();
    only.is_none_or(|only| only.split(',').any(|each| each == plural))
}

/// A few of the cases, chosen by `MUDECK_SEED`, or else all of them.
pub fn sample<Case>(mut cases: Vec<Case>, count: usize) -> Vec<Case> {
    let seed = std::env::var("MUDECK_SEED").map_or(1, |seed| seed.parse().unwrap());
    cases.shuffle(&mut StdRng::seed_from_u64(seed));
    cases.truncate(if is_exhaustive() { usize::MAX } else { count });
    cases
}

/// Whether it came true. The limit only keeps a broken test from hanging.
pub fn eventually(mut is_true: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while !is_true() {
        if began.elapsed() > Duration::from_secs(90) {
            return false;
        }
        std::thread::sleep(Duration::from_millis(30));
    }
    true
}

pub fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// In the JSON of a status or a bill.
fn find_resource<'a>(listing: &'a Json, address: &str) -> Option<&'a Json> {
    let is_it = |it: &&Json| format!("{}/{}", text(&it["type"]), text(&it["name"])) == address;
    items(&listing["resources"]).iter().find(is_it)
}

#[track_caller]
pub fn resource<'a>(listing: &'a Json, address: &str) -> &'a Json {
    find_resource(listing, address).unwrap()
}

pub fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

/// Tries every case, this many at a time, and then names those that failed.
pub fn each_of<Case: Debug + Sync>(cases: &[Case], at_once: usize, test: impl Fn(&Case) + Sync) {
    let (left, failed) = (Mutex::new(cases.iter()), Mutex::new(Vec::new()));
    let next = || left.lock().next();
    let work = || {
        for case in std::iter::from_fn(next)
            .filter(|case| catch_unwind(AssertUnwindSafe(|| test(case))).is_err())
        {
            println!("that was {case:?}");
            failed.lock().push(case);
        }
    };
    std::thread::scope(|scope| (0..at_once).for_each(|_| drop(scope.spawn(work))));
    assert!(failed.lock().is_empty(), "{:?}", failed.lock());
}

/// Replaces each text such as `=/want/group` with what that points at in the record.
pub fn filled(template: &Json, record: &Json) -> Json {
    match template {
        Json::String(text) if text.starts_with("=/") => {
            record.pointer(&text[1..]).unwrap_or_else(|| panic!("no {text} in {record}")).clone()
        }
        Json::Array(items) => items.iter().map(|item| filled(item, record)).collect(),
        Json::Object(map) => {
            map.iter().map(|(key, item)| (key.clone(), filled(item, record))).collect()
        }
        other => other.clone(),
    }
}
