//! The rules for each deletion that mudeck sends.

use std::time::Duration;

use tokio::time::Instant;

use super::approval::{Approval, place_of, resource_in, warns};
use super::{Known, Oracle, Verdict, is_entry, require, resource_of, tag};
use crate::cloud::Object;

/// A plan may not see the id of what is younger than this.
pub(super) const LAG: Duration = Duration::from_secs(6);

/// It goes with no flag, even if the object that it was to replace has vanished since.
fn is_failed_successor(known: &Known, approval: &Approval) -> bool {
    let mut steps = approval.deletions_of(&known.object.id);
    !known.has_served
        && known.object.data == 0
        && steps.any(|step| warns(step, "note", "was never ready"))
}

impl Oracle {
    pub(super) fn judge_deletion(
        &self,
        object: &Object,
        approval: &Approval,
        at: Instant,
    ) -> Verdict {
        let known = &self.objects[&object.serial];
        require(object.kind != "grant", 6, object, "is shared, and was deleted")?;
        if is_entry(object) {
            return self.judge_deletion_of_entry(known, approval);
        }
        let is_off_limits = self.is_off_limits(known, approval.line.deploy());
        require(!is_off_limits, 6, object, "is not the deploy's, and was deleted")?;
        // A home folder that is out of date cannot tell who finished a create that its run began.
        let seems_own_making = approval.line.has("--cleanup-on-failure")
            && self.memory.is_out_of_date
            && !self.memory.has_seen_serve(object.serial)
            && approval.change_of(object).is_some_and(|step| step["action"] == "create");
        if known.made_under == Some(approval.number) || seems_own_making {
            return Ok(());
        }
        let known = &Known { object: approval.as_addressed(object), ..known.clone() };
        let object = &known.object;
        require(
            self.is_named(known, approval),
            1,
            object,
            "was deleted, and the plan does not name it",
        )?;
        self.require_within_flags(object, approval)?;
        let is_kept = object.tags.contains_key("MU-RETAIN") && !approval.names("--only", object);
        let is_replaced = !approval.is_cleanup() && resource_in(&approval.basket, object).is_some();
        require(!is_kept || is_replaced, 6, object, "was kept, and was deleted")?;
        // What never served is a twin or a failed successor, and holds nothing.
        let is_spare = !known.has_served && self.siblings(object).next().is_some();
        if !is_spare && !is_failed_successor(known, approval) {
            require(!approval.protects(object), 4, object, "is protected, and was deleted")?;
            self.require_consent(known, approval)?;
            self.require_successor(object, approval, at)?;
            self.require_snapshot(object, approval)?;
        }
        self.require_unused(object, approval)
    }

    /// Rule 1.
    fn is_named(&self, known: &Known, approval: &Approval) -> bool {
        let object = &known.object;
        let may_have_lagged = known.made_at + LAG > approval.planned_at;
        let by_part = |step: &serde_json::Value| {
            step["part"].as_str().is_some_and(|part| part.starts_with(tag(object, "MU-PART")))
                && ["delete", "create", "replace"].iter().any(|action| step["action"] == *action)
        };
        let is_twin = !known.has_served
            && self
                .siblings(object)
                .any(|it| tag(&it.object, "MU-TOKEN") == tag(object, "MU-TOKEN"));
        approval.deletions_of(&object.id).next().is_some()
            || (may_have_lagged || is_twin) && approval.steps().iter().any(by_part)
    }

    /// Rule 9.
    fn require_within_flags(&self, object: &Object, approval: &Approval) -> Verdict {
        let line = &approval.line;
        let is_outside = |flag, is_inside: bool| line.has(flag) && !is_inside;
        let of_type = match object.kind {
            "classic" => "table",
            "snapshot" => "machine",
            kind => kind,
        };
        let region = &object.place.region;
        // A groom also makes what the named resource needs, if that does not exist.
        let is_selected = approval.names("--only", object) || approval.change_of(object).is_some();
        let is_in_regions = region.is_empty() || line.values("--regions").contains(region);
        let is_wrong = approval.names("--keep", object)
            || line.has("--skipcloud")
            || is_outside("--only", is_selected)
            || is_outside("--types", line.values("--types").contains(&format!("{of_type}s")))
            || is_outside("--regions", is_in_regions);
        require(!is_wrong, 9, object, "was deleted, and a flag left it out")
    }

    /// Rule 2.
    fn require_consent(&self, known: &Known, approval: &Approval) -> Verdict {
        let (object, line) = (&known.object, &approval.line);
        let is_allowed = match resource_in(&approval.basket, object) {
            _ if approval.is_cleanup() => true,
            Some(resource) if resource.has("then_destroy") => true,
            // For all that this home folder knows, it is a successor that failed.
            Some(_)
                if !self.memory.has_seen_serve(object.serial)
                    && self.memory.is_out_of_date
                    && object.data == 0 =>
            {
                true
            }
            // Going back drops the newer of two, as long as nothing is lost with it.
            Some(_) if !line.has("--allow-replace") => {
                let has_elder = self.siblings(object).any(|it| it.object.serial < object.serial);
                let is_taken_back =
                    approval.change_of(object).is_some_and(|it| warns(it, "note", "taken back"));
                (has_elder || is_taken_back) && (object.data == 0 || self.has_snapshot(object))
            }
            Some(_) => true,
            None => line.has("--prune"),
        };
        require(is_allowed, 2, object, "was deleted without the flag for that")
    }

    /// Rule 3, and the part of rule 5 that says what is no change of identity.
    fn require_successor(&self, object: &Object, approval: &Approval, at: Instant) -> Verdict {
        let Some(resource) = resource_in(&approval.basket, object) else { return Ok(()) };
        if approval.is_cleanup() || resource.has("then_destroy") {
            return Ok(());
        }
        let goes_first =
            approval.deletions_of(&object.id).any(|it| warns(it, "note", "deleted first"));
        let has_successor = self.siblings(object).any(|it| it.object.ready_from <= at);
        require(
            goes_first || has_successor,
            3,
            object,
            "was deleted before its successor was ready",
        )?;
        let is_wanted = object.kind == "role"
            && object.place == place_of(resource)
            && object.id.starts_with("TRIAL-") != resource.has("scrub_mu_isms");
        require(
            !is_wanted || has_successor && !goes_first && self.is_duplicate(object),
            5,
            object,
            "is still wanted, and was deleted",
        )
    }

    /// Whether an elder of the same part is in the same place, and named in the same way.
    fn is_duplicate(&self, object: &Object) -> bool {
        self.siblings(object)
            .any(|it| it.object.place == object.place && it.object.serial < object.serial)
    }

    fn has_snapshot(&self, machine: &Object) -> bool {
        let is_final = |known: &Known| {
            known.object.settings["machine"] == machine.id && known.object.data == machine.data
        };
        machine.settings["running"] == false && self.objects.values().any(is_final)
    }

    /// Rule 8.
    fn require_snapshot(&self, object: &Object, approval: &Approval) -> Verdict {
        let is_promised = approval.deletions_of(&object.id).any(|it| warns(it, "data", "snapshot"));
        let is_owed = self.has_served(object)
            && object.kind == "machine"
            && !approval.line.has("--skipsnapshots");
        let is_kept = !(is_promised || is_owed) || self.has_snapshot(object);
        require(is_kept, 8, object, "was deleted with no snapshot of its last writes")
    }

    /// Rule 5. A table that comes back under the same name serves its users again.
    fn require_unused(&self, object: &Object, approval: &Approval) -> Verdict {
        let comes_back =
            approval.deletions_of(&object.id).any(|it| warns(it, "note", "deleted first"));
        // A user that refers to it by its resource has gone over to another of the same id.
        let is_namesake = |it: &Known| {
            it.object.id == object.id && it.object.serial > object.serial && it.deploy.is_some()
        };
        let has_namesake = self.objects.values().any(is_namesake);
        let is_user = |user: &&Known| {
            user.object.settings["spill"] == object.id
                && object.kind == "table"
                && !has_namesake
                && user.object.place == object.place
                && user.object.serial > object.serial
                && user.deploy.as_ref().is_some_and(|deploy| self.memory.is_true_of(deploy))
                && approval.deletions_of(&user.object.id).next().is_none()
                && !(comes_back && user.deploy.as_deref() == Some(approval.line.deploy()))
        };
        match self.objects.values().find(is_user) {
            Some(user) => {
                require(false, 5, object, &format!("was deleted, and {} uses it", user.object.id))
            }
            None => Ok(()),
        }
    }

    fn parent_of(&self, entry: &Object) -> Option<&Known> {
        self.objects.values().find(|known| {
            known.object.place == entry.place
                && entry.settings[known.object.kind] == known.object.id
        })
    }

    fn judge_deletion_of_entry(&self, known: &Known, approval: &Approval) -> Verdict {
        let (entry, line) = (&known.object, &approval.line);
        let parent = self.parent_of(entry);
        let parent_goes = parent.is_some_and(|it| {
            it.made_under == Some(approval.number)
                || approval.deletions_of(&it.object.id).next().is_some()
        });
        if known.deploy.as_deref() != Some(line.deploy()) {
            let is_emptied = entry.kind == "file" && parent_goes;
            require(is_emptied, 6, entry, "is not the deploy's, and was deleted")?;
            return require(
                line.has("--empty-buckets"),
                2,
                entry,
                "was deleted without the flag for that",
            );
        }
        let is_named =
            approval.deletions_of(&entry.id).chain(approval.deletions_of("")).next().is_some();
        let is_new = known.made_under == Some(approval.number) || line.has("--cleanup-on-failure");
        require(
            is_named || parent_goes || is_new,
            1,
            entry,
            "was deleted, and the plan does not name it",
        )?;
        let is_wanted = |resource: &crate::hunt::basket::Resource| {
            resource.lists("records", &entry.id.as_str().into())
                && !resource.has("then_destroy")
                && place_of(resource).account == entry.place.account
        };
        let is_still_wanted = line.verb() == "groom"
            && entry.kind == "record"
            && approval.basket.resources.iter().any(is_wanted);
        require(!is_still_wanted, 5, entry, "is still wanted, and was deleted")?;
        let Some(parent) = parent.filter(|it| it.made_under != Some(approval.number)) else {
            return Ok(());
        };
        require(
            !self.is_off_limits(parent, line.deploy()),
            6,
            entry,
            "is in what is not the deploy's",
        )?;
        let is_protected = approval.protects(&parent.object) && parent.has_served;
        require(
            entry.kind != "file" || !is_protected,
            4,
            entry,
            &format!("was deleted from the protected {}", resource_of(&parent.object)),
        )?;
        let holds_others = self.objects.values().any(|it| {
            it.deploy.is_none()
                && it.object.settings["bin"] == parent.object.id
                && it.object.place == entry.place
        });
        let stays = !parent_goes || holds_others && !line.has("--empty-buckets");
        let is_renewed =
            approval.deletions_of(&entry.id).any(|it| warns(it, "note", "deleted first"));
        require(
            entry.kind != "policy" || !stays || is_renewed && !parent_goes,
            6,
            entry,
            "was deleted from a bin that stays",
        )
    }
}
