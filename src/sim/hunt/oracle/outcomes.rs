//! The rules for what a command leaves behind.

use super::approval::{Approval, items, place_of};
use super::deletions::LAG;
use super::{Known, Oracle, Verdict, Violation, is_entry, require, tag};
use crate::hunt::operator::{Line, Shown};
use crate::hunt::steps::SECRET;

impl Oracle {
    /// `readable` is all that was printed, and all that is stored without encryption.
    pub fn after_command(
        &mut self,
        line: &Line,
        status: &Shown,
        has_run: bool,
        readable: &str,
    ) -> Verdict {
        if readable.contains(SECRET) {
            return Err(Violation { rule: 12, message: "the password can be read".into() });
        }
        self.note_what_serves(line.deploy(), status);
        let Some(approval) = self.memory.last_approval(line.deploy()).filter(|_| has_run) else {
            return Ok(());
        };
        let is_whole =
            ["deploy", "groom"].contains(&approval.line.verb()) && !approval.line.has("--only");
        match status.json["state"].as_str() {
            Some("ready") if is_whole => {
                self.note_import(&approval);
                self.require_as_wanted(&approval)
            }
            Some("cleaned") if !approval.line.has("--skipcloud") => {
                self.require_nothing_hidden(&approval, status)
            }
            _ => Ok(()),
        }
    }

    fn note_what_serves(&mut self, deploy: &str, status: &Shown) {
        let parts = items(&status.json["resources"]).iter().flat_map(|it| items(&it["parts"]));
        for part in parts.filter(|part| part["state"] == "ready") {
            let is_it = |known: &&mut Known| {
                known.deploy.as_deref() == Some(deploy)
                    && part["cloud_id"] == known.object.id
                    && part["part"] == tag(&known.object, "MU-PART")
            };
            // Objects in two places may have one id, and then this cannot tell which is meant.
            let mut found: Vec<_> = self.objects.values_mut().filter(is_it).collect();
            if let [known] = &mut found[..] {
                known.has_served = true;
                self.memory.note_served(&known.object);
            }
        }
    }

    fn note_import(&mut self, approval: &Approval) {
        let is_wanted = |known: &&mut Known| {
            known.deploy.as_deref() == Some(approval.line.deploy())
                && self.memory.has_seen_serve(known.object.serial)
                && approval
                    .change_of(&known.object)
                    .is_some_and(|it| it["name"] == known.object.name && it["action"] == "update")
        };
        for known in self.objects.values_mut().filter(is_wanted) {
            known.changed_by_import = self.memory.imports.last().copied();
        }
    }

    /// Rule 5: `ready` means that each resource has an object, of its kind and in its place.
    fn require_as_wanted(&self, approval: &Approval) -> Verdict {
        for resource in approval.basket.resources.iter().filter(|it| !it.has("then_destroy")) {
            let kind = if resource.has("classic") { "classic" } else { resource.of_type };
            let is_it = |known: &&Known| {
                known.object.kind == kind
                    && known.object.place == place_of(resource)
                    && tag(&known.object, "MU-ID") == approval.line.deploy()
                    && tag(&known.tagged, "MU-PART") == resource.address()
            };
            let objects: Vec<_> = self.objects.values().filter(is_it).collect();
            let is_target = |record: &Known| {
                objects.iter().any(|it| record.object.settings["target"] == it.object.id)
            };
            let lacks_record =
                !resource.get("records").is_null() && !self.objects.values().any(is_target);
            if objects.is_empty() || lacks_record {
                let message =
                    format!("it is ready, and {} is not as the basket says", resource.address());
                return Err(Violation { rule: 5, message });
            }
        }
        Ok(())
    }

    /// Rule 7.
    fn require_nothing_hidden(&self, approval: &Approval, status: &Shown) -> Verdict {
        let deploy = approval.line.deploy();
        let words: Vec<_> = status.text.split([' ', '\n', ',', ';', ':']).collect();
        for known in self.objects.values().filter(|it| it.deploy.as_deref() == Some(deploy)) {
            let object = &known.object;
            // With no record to go by, a sweep finds only what listings show.
            let is_unlisted = known.made_at + LAG > approval.planned_at
                || status.text.contains(&format!("could not list the {}s", object.kind))
                || object.kind == "classic" && status.text.contains("could not list the tables");
            let is_due = !is_entry(object)
                && (self.memory.is_true_of(deploy) || !is_unlisted)
                && tag(object, "MU-ID") == deploy
                && !self.memory.is_another_owners(object)
                && self.memory.sweeps(deploy, &object.place);
            require(
                !is_due || words.contains(&&*object.id),
                7,
                object,
                "is still there, and the report does not list it",
            )?;
        }
        Ok(())
    }
}
