//! Two operators who share a cloud and a store, and nothing else.

use std::collections::BTreeMap;
use std::ops::Deref;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::{Cloud, Json, Operator, World, eventually, items, json, text};

pub const STORE: &str = "s3://team/state";

pub struct Team {
    /// The first operator, and the cloud that they deploy to.
    pub world: World,
    pub colleague: Operator,
    /// The store's own cloud, so that it can fail by itself.
    pub storage: Cloud,
}

/// Somebody with the same cloud and store as the world's operator.
pub fn colleague_of(world: &World) -> Operator {
    let mut colleague = Operator::new();
    let own = ["HOME", "MUDECK_HOME"];
    let shared = world.variables.iter().filter(|(name, _)| !own.contains(name));
    colleague.variables.extend(shared.map(|(name, value)| (*name, value.clone())));
    colleague.set("AWS_ACCESS_KEY_ID", "colleague");
    colleague
}

impl Team {
    pub fn new() -> Self {
        let team = Self::around(World::new());
        team.ok(&format!("store init {STORE} --yes"));
        team
    }

    /// Its store is chosen, and has yet to be made.
    pub fn around(mut world: World) -> Self {
        let storage = Cloud::start(2, 0.05);
        world.set("MUDECK_STORE", STORE);
        world.set("MUDECK_STORE_ENDPOINT", &storage.url);
        world.set("AWS_ENDPOINT_URL_KMS", &storage.url);
        Self { colleague: colleague_of(&world), world, storage }
    }

    /// The key of each version of each object, with the version's id.
    pub fn versions(&self) -> Vec<(String, String)> {
        let listed = self.storage.ask("s3:ListObjectVersions", json!({"Bucket": "team"}));
        let version = |it: &Json| (text(&it["Key"]).to_owned(), text(&it["VersionId"]).to_owned());
        items(&listed["Versions"]).iter().map(version).collect()
    }

    /// The keys of the objects that have this text in any of their versions.
    pub fn objects_holding(&self, needle: &str) -> Vec<String> {
        let all: BTreeMap<String, Vec<String>> =
            serde_json::from_value(self.storage.control("objects", &json!({"bucket": "team"})))
                .unwrap();
        let has_it = |versions: &Vec<String>| versions.iter().any(|it| it.contains(needle));
        all.into_iter().filter(|(_, versions)| has_it(versions)).map(|(key, _)| key).collect()
    }
}

impl Deref for Team {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Operator {
    /// This operator's detached workers, whichever store they use.
    pub fn workers(&self) -> Vec<Pid> {
        let own = format!("\0--home\0{}\0", self.variables.get("MUDECK_HOME").map_or("", |it| it));
        let worker = |entry: std::io::Result<std::fs::DirEntry>| {
            let path = entry.ok()?.path();
            let line = std::fs::read_to_string(path.join("cmdline")).ok()?;
            let pid = path.file_name()?.to_str()?.parse().ok()?;
            (line.contains("\0internal-worker\0") && line.contains(&own))
                .then(|| Pid::from_raw(pid))
        };
        std::fs::read_dir("/proc").unwrap().filter_map(worker).collect()
    }

    pub fn signal_workers(&self, signal: Signal) {
        self.workers().into_iter().for_each(|pid| _ = kill(pid, signal));
    }

    #[track_caller]
    pub fn await_no_worker(&self) {
        assert!(eventually(|| self.workers().is_empty()));
    }
}
