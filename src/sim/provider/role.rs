//! `roles`: an object that is in no region, and whose name is the same in any letter case.

use mudeck_engine::{Kind, KindInfo, Observed, Ownership, Result, Spec, Target, tagged};
use mudeck_provider::ResourceType;
use mudeck_provider::compile::{Naming, Scope};
use serde::{Deserialize, Serialize};

use super::CLOUD;
use super::client::{Client, named_and_plain, nothing_to_update, tagged_alike};
use super::search::Search;

pub static TYPE: ResourceType = ResourceType {
    kinds: &[tagged::<Role>()],
    ..ResourceType::new(CLOUD, "role", "Roles.", Vec::new, expand, &Search(&[Role::INFO]))
};

fn expand(scope: &mut Scope) {
    let name = scope.cloud_name(Naming::within(60, ""));
    scope.main_part(Role {}).named(name);
}

#[derive(Clone, Default, Serialize, Deserialize, Spec)]
struct Role {}

named_and_plain!(
    Role,
    KindInfo {
        is_global: true,
        ignores_case: true,
        ..KindInfo::new("sim.role", "role", Ownership::Named)
    }
);
