//! The rules for each creation, and each change in place, that mudeck sends.

use super::approval::{Approval, items, place_of, resource_in, warns};
use super::{Known, Oracle, Verdict, is_entry, require};
use crate::cloud::Object;
use crate::hunt::basket::Resource;

/// Whether a table is what a resource asks for, in all that cannot be changed.
fn suits(table: &Object, resource: &Resource) -> bool {
    table.kind == "table"
        && !resource.has("classic")
        && table.place == place_of(resource)
        && table.settings["key"] == resource.get("key").as_str().unwrap_or("id")
        && table.id.starts_with("TRIAL-") != resource.has("scrub_mu_isms")
}

impl Oracle {
    /// Rule 3: going back takes the old object back.
    pub(super) fn judge_creation(&self, new: &Object, approval: &Approval) -> Verdict {
        let resource = resource_in(&approval.basket, new).filter(|_| new.kind == "table");
        let could_serve = |old: &Known| {
            old.has_served
                && resource.is_some_and(|it| {
                    suits(&old.object, it) && it.address() == super::tag(&old.object, "MU-PART")
                })
        };
        let is_needless =
            self.memory.is_true_of(approval.line.deploy()) && self.siblings(new).any(could_serve);
        require(!is_needless, 3, new, "was made, and the old one could have been taken back")
    }

    pub(super) fn judge_overwrite(
        &self,
        old: &Object,
        new: &Object,
        approval: &Approval,
    ) -> Verdict {
        let (known, line) = (&self.objects[&old.serial], &approval.line);
        if is_entry(old) {
            return self.judge_overwrite_of_entry(known, approval);
        }
        let only_untags =
            old.settings == new.settings && new.tags.keys().all(|key| !key.starts_with("MU-"));
        let is_let_go = line.verb() == "adopt" && only_untags;
        let is_off_limits = self.is_off_limits(known, line.deploy()) && !is_let_go;
        require(!is_off_limits, 6, old, "is not the deploy's, and was changed")?;
        let is_undone =
            known.changed_by_import.is_some_and(|other| !self.memory.imports.contains(&other))
                && !self.memory.imports.is_empty()
                && self.memory.is_out_of_date
                && line.verb() == "groom"
                && !line.has("--ignoremaster")
                && old.settings != new.settings;
        require(!is_undone, 9, old, "was changed by a second import of one export")?;
        // For all that a restored home folder knows, this finishes a create.
        let seems_unfinished = self.memory.is_out_of_date
            && self.memory.knows(old)
            && !self.memory.has_seen_serve(old.serial)
            && approval.basket.resources == approval.stored.resources;
        if known.made_under == Some(approval.number) || !known.has_served || seems_unfinished {
            return Ok(());
        }
        let step = approval.change_of(old);
        if old.settings["running"] == true && new.settings["running"] == false {
            let is_announced = line.verb() == "power"
                || approval.deletions_of(&old.id).next().is_some()
                || step.is_some_and(|step| warns(step, "interrupts", ""))
                || resource_in(&approval.basket, old).is_some_and(|it| it.has("then_destroy"))
                    && step.is_some_and(|step| step["action"] == "create");
            require(is_announced, 10, old, "was stopped, and the plan does not say so")?;
        }
        if new.settings["days"].as_i64() < old.settings["days"].as_i64() {
            let is_announced = step.is_some_and(|step| warns(step, "data", ""));
            require(is_announced, 10, old, "lost rows, and the plan does not say so")?;
            let changes = step.map_or(&[][..], |step| items(&step["changes"]));
            let was_seen = changes
                .iter()
                .any(|it| it["field"] == "days" && it["from"] == old.settings["days"]);
            require(was_seen, 1, old, "lost rows that it did not keep when the plan was made")?;
            require(!approval.protects(old), 4, old, "is protected, and lost rows")?;
        }
        Ok(())
    }

    /// Rule 2. A groom does repair a record that the deploy has had.
    fn judge_overwrite_of_entry(&self, known: &Known, approval: &Approval) -> Verdict {
        let (entry, deploy) = (&known.object, approval.line.deploy());
        let is_own = known.deploy.as_deref() == Some(deploy)
            || entry.kind == "record" && self.has_had_record(deploy);
        let overrides = |resource: &Resource| {
            resource.has("override_existing")
                && (resource.lists("records", &entry.settings["name"])
                    || resource.lists("files", &entry.settings["key"]))
        };
        require(
            is_own || approval.basket.resources.iter().any(overrides),
            2,
            entry,
            "is not the deploy's, and was overwritten",
        )
    }

    fn has_had_record(&self, deploy: &str) -> bool {
        self.record_writers.iter().any(|writer| writer == deploy)
    }
}
