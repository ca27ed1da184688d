//! Draws a sequence from a seed.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value as Json, json};

use super::basket::{Basket, Edit, PASSWORD, Resource};
use super::steps::{ADOPTED, Act, HomeChange, Step, TENANT, TRIAL, Trouble};

/// Each type, and the names that its resources may have.
const NAMES: [(&str, &[&str]); 6] = [
    ("table", &["orders", "spare", "audit"]),
    ("machine", &["blue", "green"]),
    ("bin", &["site", "media"]),
    ("network", &["main", "edge"]),
    ("role", &["admin", "reader"]),
    ("stack", &["infra", "extra"]),
];
/// Types that hold data come up more often.
const TYPES: [&str; 10] =
    ["table", "table", "table", "machine", "machine", "machine", "bin", "bin", "role", "stack"];
const REFUSABLE: [&str; 14] = [
    "table:Create",
    "table:Delete",
    "table:Update",
    "table:Fill",
    "table:Tag",
    "table:List",
    "machine:Create",
    "machine:Delete",
    "machine:Switch",
    "snapshot:Create",
    "bin:Create",
    "policy:Create",
    "record:Put",
    "network:Delete",
];
const FAR_REGION: &str = "sim-south-2";

/// One sequence in this many is played by a team.
const ONE_IN_A_TEAM: u64 = 4;

struct Generator {
    random: StdRng,
    basket: Basket,
    /// Every resource that the basket has had.
    seen: Vec<Resource>,
    steps: Vec<Step>,
    revisions: u32,
}

pub fn sequence(seed: u64) -> Vec<Step> {
    let (basket, seen, steps) = Default::default();
    let mut it =
        Generator { random: StdRng::seed_from_u64(seed), basket, seen, steps, revisions: 1 };
    for _ in 0..it.random.random_range(1..=3) {
        it.add();
    }
    for _ in 0..it.random.random_range(0..=4) {
        it.set();
    }
    let rollback = it.flag(0.1, " --cleanup-on-failure");
    it.run(format!("deploy {TRIAL}{rollback}"), 0.25);
    for _ in 0..it.random.random_range(2..=6) {
        it.episode();
    }
    if seed.is_multiple_of(ONE_IN_A_TEAM) { for_a_team(it.steps, &mut it.random) } else { it.steps }
}

/// The same on several machines that share a store, where more can go wrong than a kill.
fn for_a_team(steps: Vec<Step>, random: &mut StdRng) -> Vec<Step> {
    let adapt = |step| {
        let (roll, point) = (random.random_range(0..12), random.random_range(4..70));
        match step {
            Step::Home(_) => None,
            Step::Run(line, Trouble::None) if roll < 2 => {
                Some(Step::Run(line, Trouble::Frozen(point)))
            }
            Step::Run(line, Trouble::None) if roll == 2 => {
                Some(Step::Run(line, Trouble::CutOff(point)))
            }
            other => Some(other),
        }
    };
    std::iter::once(Step::ShareAStore).chain(steps.into_iter().filter_map(adapt)).collect()
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.random_range(0..choices.len())].clone()
    }

    fn flag(&mut self, chance: f64, flag: &str) -> String {
        if self.random.random_bool(chance) { flag.to_owned() } else { String::new() }
    }

    /// A flag that names a resource which the basket has or had.
    fn naming(&mut self, chance: f64, flag: &str) -> String {
        let address = self.any_resource().address();
        self.flag(chance, &format!(" {flag} {address}"))
    }

    fn any_resource(&mut self) -> Resource {
        self.seen[self.random.random_range(0..self.seen.len())].clone()
    }

    fn name_for(&mut self, of_type: &str) -> String {
        let names = NAMES.iter().find(|(each, _)| *each == of_type).map_or(&[""][..], |it| it.1);
        self.pick(names).to_owned()
    }

    fn edit(&mut self, edit: Edit) {
        self.basket.apply(&edit);
        let is_new = |it: &&Resource| self.seen.iter().all(|seen| seen.name != it.name);
        let new: Vec<_> = self.basket.resources.iter().filter(is_new).cloned().collect();
        self.seen.extend(new);
        self.steps.push(Step::Edit(TRIAL, edit));
    }

    fn add(&mut self) {
        let of_type = self.pick(&TYPES);
        let name = self.name_for(of_type);
        self.edit(Edit::Add(of_type, name.clone()));
        match of_type {
            "bin" => self.edit(Edit::Set(name, "files", json!(["a", "b"]))),
            "machine" if self.random.random() => {
                self.edit(Edit::Set(name, "records", json!(["www"])))
            }
            _ => {}
        }
    }

    /// Gives a key a new value, or takes it out if it has that value already.
    fn set(&mut self) {
        let Some(resource) = self.basket.resources.choose(&mut self.random).cloned() else {
            return;
        };
        let other = self.name_for("table");
        let mut choices = match resource.of_type {
            "table" => vec![
                ("key", json!("date")),
                ("key", json!("date")),
                ("key", json!("owner")),
                ("capacity", json!(2)),
                ("days", json!(7)),
                ("rows", json!("first")),
                ("classic", json!(true)),
            ],
            "machine" => vec![
                ("script", json!("new")),
                ("script", json!("newer")),
                ("size", json!("large")),
                ("password", json!(PASSWORD)),
                ("records", json!(["www"])),
                ("override_existing", json!(true)),
                ("then_destroy", json!(true)),
            ],
            "bin" => vec![
                ("tier", json!("cold")),
                ("tier", json!("cold")),
                ("files", json!(["a"])),
                ("files", json!(["a", "c"])),
                ("edition", json!("two")),
                ("override_existing", json!(true)),
            ],
            "network" => {
                vec![("block", json!("b")), ("ports", json!([22])), ("ports", json!([22, 80]))]
            }
            _ => Vec::new(),
        };
        if resource.of_type == "table"
            && other != resource.name
            && self.basket.find(&other).is_some()
        {
            choices.extend(vec![("spill", json!({"name": other})); 4]);
        }
        choices.extend([
            ("protect", json!(true)),
            ("scrub_mu_isms", json!(true)),
            ("region", json!(FAR_REGION)),
            ("credentials", json!(self.pick(&["far", "alias"]))),
        ]);
        let (key, value) = self.pick(&choices);
        let value = if *resource.get(key) == value { Json::Null } else { value };
        self.edit(Edit::Set(resource.name, key, value));
    }

    fn change_basket(&mut self) {
        let resource = self.any_resource();
        let (name, other) = (resource.name.clone(), self.name_for(resource.of_type));
        match self.random.random_range(0..17) {
            0..2 => self.add(),
            2..4 if self.basket.resources.len() > 1 => self.edit(Edit::Remove(name)),
            4 => self.edit(Edit::Rename(name, other)),
            5 => self.edit(Edit::Rename(name.clone(), name[..1].to_uppercase() + &name[1..])),
            6 if resource.of_type == "machine" => {
                self.edit(Edit::Add("machine", other.clone()));
                self.edit(Edit::MoveRecords(name, other))
            }
            7..9 => self.edit(Edit::RenameFrom(name, other)),
            9 => self.edit(Edit::Set(name, "renamed_from", Json::Null)),
            _ => self.set(),
        }
    }

    fn act(&mut self) -> Act {
        let Resource { name, of_type, .. } = self.any_resource();
        match (self.random.random_range(0..10), of_type) {
            (0..4, "bin") => Act::WriteFile(name, self.pick(&["a", "c", "log"])),
            (0..2, "table") => Act::Write(name),
            (2..4, "table") => Act::KeepRowsLonger(name),
            (0, "machine") => Act::TakeRecord,
            (0..7, _) => Act::Copy(name),
            (7, _) => Act::Delete(name),
            (8, _) => Act::TakeName(name),
            _ => Act::TagAsProtected(name),
        }
    }

    fn run(&mut self, line: String, chance_of_trouble: f64) {
        let trouble = match self.random.random_range(0..10) {
            _ if !self.random.random_bool(chance_of_trouble) => Trouble::None,
            0..3 => Trouble::Killed(self.random.random_range(4..50)),
            3..6 => {
                let of_type = self.any_resource().of_type;
                let own: Vec<_> =
                    REFUSABLE.into_iter().filter(|it| it.starts_with(of_type)).collect();
                let is_own = !own.is_empty() && self.random.random();
                Trouble::Refused(self.pick(if is_own { &own } else { &REFUSABLE }))
            }
            6 => Trouble::Rough,
            7 => Trouble::RoughAndKilled(self.random.random_range(4..60)),
            _ => Trouble::Meanwhile(self.act()),
        };
        self.steps.push(Step::Run(line, trouble));
    }

    fn groom(&mut self, source: &str) {
        let flags = [
            self.flag(0.5, " --prune"),
            self.flag(0.55, " --allow-replace"),
            self.flag(0.15, " --empty-buckets"),
            self.flag(0.1, " --skipsnapshots"),
            self.flag(0.3, " --revive"),
            self.flag(0.03, " --ignoremaster"),
            self.flag(0.25, " --saved"),
            self.naming(0.15, "--only"),
        ];
        self.revisions += 1;
        self.run(format!("groom {TRIAL}{source}{}", flags.concat()), 0.45);
    }

    fn clean_up(&mut self) {
        let (of_type, region) =
            (self.any_resource().of_type, self.pick(&[FAR_REGION, "sim-north-1"]));
        let flags = [
            self.naming(0.25, "--keep"),
            self.naming(0.2, "--only"),
            self.naming(0.3, "--unprotect"),
            self.flag(0.1, &format!(" --types {of_type}s")),
            self.flag(0.08, &format!(" --regions {region}")),
            self.flag(0.25, " --empty-buckets"),
            self.flag(0.15, " --skipsnapshots"),
            self.flag(0.05, " --onlycloud"),
            self.flag(0.05, " --ignoremaster"),
            self.flag(0.02, " --skipcloud"),
        ];
        self.run(format!("cleanup {TRIAL}{}", flags.concat()), 0.35);
    }

    fn tenant(&mut self) {
        let table = self.name_for("table");
        let table = self
            .basket
            .resources
            .iter()
            .find(|it| it.of_type == "table")
            .map_or(table, |it| it.name.clone());
        let edits = if self.random.random_bool(0.6) {
            let spill = json!({"name": table, "deploy_id": TRIAL});
            let spill = if self.random.random_bool(0.8) { spill } else { Json::Null };
            vec![Edit::Add("table", "inbox".into()), Edit::Set("inbox".into(), "spill", spill)]
        } else {
            let set = |key, value| Edit::Set("front".into(), key, value);
            let add = Edit::Add("machine", "front".into());
            vec![add, set("records", json!(["www"])), set("override_existing", json!(true))]
        };
        self.steps.extend(edits.into_iter().map(|edit| Step::Edit(TENANT, edit)));
        self.run(format!("deploy {TENANT}"), 0.2);
        match self.random.random_range(0..5) {
            0 => self.run(format!("cleanup {TENANT} --keep table/inbox"), 0.2),
            1 => self.run(format!("cleanup {TENANT}"), 0.3),
            2 => {
                self.steps.push(Step::Edit(TENANT, Edit::Set("inbox".into(), "spill", Json::Null)));
                self.run(format!("groom {TENANT} --basket"), 0.7)
            }
            _ => {}
        }
    }

    fn adoption(&mut self) {
        self.run(format!("adopt {ADOPTED}"), 0.2);
        if self.random.random_bool(0.7) {
            self.steps.push(Step::Other(Act::MoveSelectingTag));
            self.run(format!("adopt {ADOPTED}"), 0.3);
        }
        let lifted = self.flag(0.8, " --unprotect network/lan");
        self.run(format!("cleanup {ADOPTED}{lifted}"), 0.2);
    }

    fn episode(&mut self) {
        match self.random.random_range(0..40) {
            0..13 => {
                for _ in 0..self.random.random_range(1..=3) {
                    self.change_basket();
                }
                self.groom(" --basket")
            }
            13..15 => self.groom(""),
            15..19 => {
                let number = self.random.random_range(1..=self.revisions.saturating_sub(1).max(1));
                self.groom(&format!(" --revision {number}"))
            }
            19..25 => self.clean_up(),
            25..27 => {
                let only = self.naming(0.3, "").replace("  ", " ");
                let line = self.pick(&[format!("resume {TRIAL}"), format!("retry {TRIAL}{only}")]);
                self.run(line, 0.3)
            }
            27 => {
                self.clean_up();
                self.add();
                self.run(format!("deploy {TRIAL} --cleanup-on-failure"), 0.9)
            }
            28..33 => {
                let act = self.act();
                self.steps.push(Step::Other(act))
            }
            33..35 => self.tenant(),
            35 => self.adoption(),
            36 => {
                let name = self.name_for("machine");
                self.run(format!("power {TRIAL} {name}"), 0.2)
            }
            _ => self.change_home(),
        }
    }

    /// Changes the deploy between two changes of the home folder, and then acts from the second.
    fn change_home(&mut self) {
        use HomeChange::*;
        let (first, second) = self.pick(&[
            (BackUp, Restore),
            (BackUp, Restore),
            (BackUp, Lose),
            (HandOver, ImportAgain),
        ]);
        self.steps.push(Step::Home(first));
        if self.random.random() {
            self.add()
        } else {
            self.change_basket()
        }
        self.groom(" --basket");
        self.steps.push(Step::Home(second));
        if second == Lose || self.random.random_bool(0.6) {
            self.clean_up()
        } else {
            self.groom("")
        }
    }
}
