//! An operator and a cloud together. The deploy under test is always called TRIAL.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Deref, DerefMut};

use nix::sys::signal::Signal;
use serde_json::Value as Json;

use super::{Cloud, Operator, Said, json};

const TIME_SCALE: f64 = 0.05;

pub struct World {
    operator: Operator,
    pub cloud: Cloud,
    before: Vec<String>,
}

impl World {
    pub fn new() -> Self {
        Self::seeded(1)
    }

    pub fn seeded(seed: u64) -> Self {
        Self::at_scale(seed, TIME_SCALE)
    }

    pub fn at_scale(seed: u64, scale: f64) -> Self {
        let (mut operator, cloud) = (Operator::new(), Cloud::start(seed, scale));
        operator.set("AWS_ENDPOINT_URL", &cloud.url);
        operator.set("MUDECK_GOOGLE_ENDPOINT", format!("{}/_google", cloud.url));
        operator.set("MUDECK_TIME_SCALE", scale);
        Self { operator, before: cloud.inventory(), cloud }
    }

    /// A world whose account has a trail, which delivers to no log.
    pub fn with_a_trail() -> Self {
        let mut world = Self::new();
        world.cloud.ask("s3:CreateBucket", json!({"Bucket": "audit"}));
        world
            .cloud
            .ask("cloudtrail:CreateTrail", json!({"Name": "audit", "S3BucketName": "audit"}));
        world.take_stock();
        world
    }

    /// A world in which these resources are up.
    #[track_caller]
    pub fn with(resources: &str) -> Self {
        let world = Self::new();
        world.deploy(resources, "").exits(0);
        world
    }

    /// What exists now is not the deploy's.
    pub fn take_stock(&mut self) {
        self.before = self.cloud.inventory();
    }

    pub fn basket(&self, resources: &str) {
        self.write("basket.yaml", format!("appname: trial\n{resources}\n"));
    }

    pub fn deploy(&self, resources: &str, flags: &str) -> Said {
        self.basket(resources);
        self.run(&format!("deploy basket.yaml --id TRIAL --yes {flags}"))
    }

    pub fn groom_to(&self, resources: &str, flags: &str) -> Said {
        self.basket(resources);
        self.run(&format!("groom TRIAL --basket basket.yaml --yes {flags}"))
    }

    /// `Listing name` for everything that has been added, in any region.
    pub fn additions(&self) -> Vec<String> {
        let new = self.cloud.inventory().into_iter().filter(|item| !self.before.contains(item));
        new.chain(self.cloud.elsewhere()).collect()
    }

    /// The names of what has been added to one listing.
    pub fn added(&self, listing: &str) -> Vec<String> {
        let new = self.cloud.inventory().into_iter().filter(|item| !self.before.contains(item));
        new.filter_map(|item| Some(item.strip_prefix(listing)?.strip_prefix(' ')?.to_owned()))
            .collect()
    }

    /// How many things each listing has gained.
    pub fn census(&self) -> BTreeMap<String, usize> {
        let (now, mut census) = (self.cloud.inventory(), BTreeMap::new());
        assert_eq!(
            self.before.iter().find(|item| !now.contains(item)),
            None,
            "this was not the deploy's to delete"
        );
        for item in now.iter().filter(|item| !self.before.contains(item)) {
            *census.entry(item.split(' ').next().unwrap().to_owned()).or_default() += 1;
        }
        census
    }

    #[track_caller]
    pub fn assert_settled(&self) {
        let mark = self.cloud.mark();
        self.ok("groom TRIAL --yes").says("No changes");
        assert_eq!(self.cloud.writes(mark), [""; 0]);
    }

    #[track_caller]
    pub fn assert_has_no_drift(&self) {
        for resource in super::items(&self.ok("status TRIAL --live --json").json()["resources"]) {
            let is_up = resource["state"] == "ready";
            assert!(!is_up || resource["drift"]["state"] == "none", "{resource}");
        }
    }

    #[track_caller]
    pub fn assert_as_before(&self) {
        assert_eq!((self.census(), self.cloud.elsewhere()), Default::default());
    }

    #[track_caller]
    pub fn assert_cleans_up(&self) {
        self.ok("cleanup TRIAL --yes --skipsnapshots");
        self.assert_as_before();
    }

    #[track_caller]
    pub fn assert_cleans_up_with_snapshots(&self) {
        self.ok("cleanup TRIAL --yes");
        for kept in super::items(&self.status()["resources"]).iter().filter(|resource| {
            ["snapshot", "image"].contains(&super::text(&resource["type"]))
                && resource["state"] == "kept"
        }) {
            self.ok(&format!(
                "cleanup TRIAL --only {}/{} --yes",
                super::text(&kept["type"]),
                super::text(&kept["name"])
            ));
        }
        // An option group stays for as long as a snapshot needs it.
        let status = self.status();
        let databases =
            super::items(&status["resources"]).iter().filter(|it| it["type"] == "database");
        for kept in databases.filter(|database| database["state"] == "kept") {
            self.ok(&format!("cleanup TRIAL --only database/{} --yes", super::text(&kept["name"])));
        }
        self.assert_as_before();
    }

    /// The actions that a basket's printed policy allows.
    pub fn policy(&self, basket: &str) -> Vec<Json> {
        let printed = self.ok(&format!("policy {basket}")).json();
        let documents = printed.as_array().cloned().unwrap_or(vec![printed]);
        let statements = documents.iter().flat_map(|document| super::items(&document["Statement"]));
        statements.flat_map(|each| super::items(&each["Action"])).cloned().collect()
    }

    /// See `tests/strict/unusual.py`, and `is_new_organization` in the fake of Google.
    pub fn make_unusual(&self) {
        self.cloud.set(json!({"is_unusual": true, "is_new_organization": true}));
    }

    pub fn move_to_region(&mut self, region: &'static str) {
        self.cloud.region = region;
        self.operator.set("AWS_REGION", region);
        self.take_stock();
    }

    /// `basket` is written for the shell.
    #[track_caller]
    pub fn assert_policy_allows_every_call(&self, basket: &str) {
        let allowed = self.policy(basket);
        let calls = self.cloud.calls(0);
        // A search by id alone also tries the other types, and does without those that are denied.
        let needed = calls
            .iter()
            .filter(|call| call["key"] != "by-id")
            .flat_map(|call| super::items(&call["needs"]));
        let lacking: BTreeSet<_> =
            needed.filter(|it| !allowed.contains(it)).map(super::text).collect();
        assert!(lacking.is_empty(), "the policy lacks {lacking:?}");
    }

    /// Lets this call take effect, and stops the cloud before it answers.
    pub fn freeze_after(&self, action: &str) {
        self.cloud.fault(json!({"do": "freeze_after", "action": action, "if_accepted": true}));
    }

    pub fn kill_at_freeze(&self) {
        self.cloud.await_freeze();
        self.signal_worker(Signal::SIGKILL);
        self.cloud.mend();
    }
}

impl Deref for World {
    type Target = Operator;

    fn deref(&self) -> &Operator {
        &self.operator
    }
}

impl DerefMut for World {
    fn deref_mut(&mut self) -> &mut Operator {
        &mut self.operator
    }
}
