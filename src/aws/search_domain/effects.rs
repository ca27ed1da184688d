//! What a change to each of a domain's settings takes.

use mudeck_engine::Effect;
use mudeck_model::{Caution, CautionKind};

use super::blocks::Domain;
use super::hardware::Engine;

fn slow_copy() -> Caution {
    CautionKind::Slow
        .says("a blue/green change: AWS copies the data to new nodes, which can take hours")
}

pub fn blue_green(_: &Domain, _: &Domain) -> Effect {
    Effect::Careful(vec![slow_copy()])
}

pub fn engine(have: &Domain, want: &Domain) -> Effect {
    if Engine::parse(&want.engine) < Engine::parse(&have.engine) {
        return Effect::Replace;
    }
    Effect::Careful(vec![slow_copy(), CautionKind::Irreversible.says("an upgrade has no way back")])
}

/// A domain cannot move into a VPC, or out of one.
pub fn network(have: &Domain, want: &Domain) -> Effect {
    if have.network.subnet_ids.is_empty() != want.network.subnet_ids.is_empty() {
        return Effect::Replace;
    }
    blue_green(have, want)
}

pub fn encryption(_: &Domain, _: &Domain) -> Effect {
    let for_good = CautionKind::Irreversible.says("encryption cannot be turned off again");
    Effect::Careful(vec![slow_copy(), for_good])
}

/// An encrypted domain cannot move to nodes that do not encrypt.
pub fn cluster(have: &Domain, want: &Domain) -> Effect {
    if have.encrypted == Some(true) && want.encrypted.is_none() {
        return Effect::Replace;
    }
    let (old, new) = (&have.cluster, &want.cluster);
    let only_recounts = old.masters > 0
        && new.masters > 0
        && (&old.instance_type, &old.master_type, old.zones)
            == (&new.instance_type, &new.master_type, new.zones);
    if only_recounts { Effect::InPlace } else { blue_green(have, want) }
}

pub fn storage(have: &Domain, want: &Domain) -> Effect {
    let only_grows = have.storage.volume_type == "gp3"
        && want.storage.volume_type == "gp3"
        && want.storage.size >= have.storage.size;
    if only_grows { Effect::InPlace } else { blue_green(have, want) }
}
