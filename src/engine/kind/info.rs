//! The facts about a kind that need no call.

use std::time::Duration;

use mudeck_model::clock::minutes;
use mudeck_model::outputs::{ID, NOTE};
use mudeck_model::{KindName, OutputInfo};

/// How we know that an object is ours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ownership {
    /// It carries our tags, and the cloud gives it an id that nothing else will ever have.
    Tagged,
    /// It carries our tags, and its id comes from its name, which another could take after it.
    Named,
    /// It has no tags: it lives inside an object of ours, or is our entry in a shared one.
    Entry,
    /// We make it if it is missing, and never delete it.
    Ensured,
}

#[derive(Debug)]
pub struct KindInfo {
    /// It is stored in journals, so it never changes.
    pub name: &'static str,
    /// What messages call one.
    pub noun: &'static str,
    pub ownership: Ownership,
    /// Every output that `observe` may give, besides the id.
    pub outputs: &'static [OutputInfo],
    /// The cloud decides the names of further outputs.
    pub has_open_outputs: bool,
    /// It is in no region, so a move to another leaves it as it is.
    pub is_global: bool,
    /// The cloud takes two names that differ only in letter case for the same name.
    pub ignores_case: bool,
    /// Whatever writes to one makes it again if it is missing, with no tags.
    pub is_remade_by_writers: bool,
    /// Once made, it needs nothing that it was made from.
    pub outlives_dependencies: bool,
    /// The cloud will not delete it while the settings of another object name it.
    pub is_held_by_users: bool,
    /// The data that is lost with it, in words.
    pub data: Option<&'static str>,
    /// It stays while it holds data, unless the operator passes this flag.
    pub emptied_by: Option<&'static str>,
    /// It is a step that deletes the rest of its resource.
    pub ends_resource: bool,
    /// What making one interrupts, in words.
    pub interrupts: Option<&'static str>,
    /// Its data is snapshotted before it is deleted.
    pub snapshots: bool,
    /// The cloud takes that snapshot itself as it deletes one, so the parts of
    /// `Kind::final_snapshots` only find it afterwards, and make it ours.
    pub is_snapshotted_by_delete: bool,
    /// The cloud will not delete it while there is a snapshot of its resource.
    pub is_held_by_snapshots: bool,
    /// It is an entry that has a balancer send traffic to its parent. See `Kind::traffic`.
    pub is_target: bool,
    /// It can be stopped and started, and this is what a stop loses, in words.
    pub lost_on_stop: Option<&'static str>,
    /// Its health changes by itself, and is worth reading often while somebody watches.
    pub reports_health: bool,
    /// It implements `Kind::description`.
    pub has_description: bool,
    /// The cloud can relay an SSH connection to it, so that it needs no address in reach.
    pub relays_ssh: bool,
    /// A cleanup that leaves one of these must leave the deploy's keys too.
    pub needs_deploy_keys: bool,
    /// A deploy may have thousands, and none waits for another, so their steps take turns.
    pub is_numerous: bool,
    /// How long making or deleting one takes, if that is worth a warning.
    pub slow: Option<&'static str>,
    /// How long one step may take.
    pub timeout: Duration,
    /// The permissions that its calls need, separated by white space.
    pub permissions: &'static str,
    /// Those that `Kind::health` needs besides. No run needs them.
    pub health_permissions: &'static str,
}

impl KindInfo {
    pub const fn new(name: &'static str, noun: &'static str, ownership: Ownership) -> Self {
        Self {
            name,
            noun,
            ownership,
            outputs: &[],
            has_open_outputs: false,
            is_global: false,
            ignores_case: false,
            is_remade_by_writers: false,
            outlives_dependencies: false,
            is_held_by_users: false,
            data: None,
            emptied_by: None,
            ends_resource: false,
            interrupts: None,
            snapshots: false,
            is_snapshotted_by_delete: false,
            is_held_by_snapshots: false,
            is_target: false,
            lost_on_stop: None,
            reports_health: false,
            has_description: false,
            relays_ssh: false,
            needs_deploy_keys: false,
            is_numerous: false,
            slow: None,
            timeout: minutes(10),
            permissions: "",
            health_permissions: "",
        }
    }

    pub fn kind_name(&self) -> KindName {
        KindName::from_stored(self.name)
    }

    pub const fn is_tagged(&self) -> bool {
        matches!(self.ownership, Ownership::Tagged | Ownership::Named)
    }

    /// A name in the form in which the cloud compares names.
    pub fn folded(&self, name: &str) -> String {
        if self.ignores_case { name.to_lowercase() } else { name.to_owned() }
    }

    /// The outputs that a basket may refer to.
    pub fn public_outputs(&self) -> impl Iterator<Item = &'static str> + use<> {
        let declared = self.outputs.iter().filter(|it| it.is_public() && it.name != NOTE.info.name);
        [ID.info.name].into_iter().chain(declared.map(|output| output.name))
    }

    /// The declaration of an output, by its stored name.
    pub fn output(&self, name: &str) -> Option<&'static OutputInfo> {
        self.outputs.iter().find(|output| output.name == name)
    }
}
