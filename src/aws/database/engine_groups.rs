//! A database's parameter groups and its option group. Each serves one major version, which is in
//! its address, so that an upgrade makes a new one and replaces nothing.

use mudeck_model::text::fingerprint;

use super::engine::Version;
use super::option_group::OptionGroup;
use super::parameter_group::ParameterGroup;
use crate::support::datastore::{self, parameters};
use crate::support::declaring::*;

pub fn parameters_label(is_for_cluster: bool, family: &str) -> String {
    format!("{}parameters/{family}", if is_for_cluster { "cluster-" } else { "" })
}

pub fn options_label(major_version: &str) -> String {
    format!("options/{major_version}")
}

/// The name of the group for the parameters of its instances, or of its cluster. `had_one` says
/// that it has been given a group before, and so must go back to AWS's default.
pub fn parameter_group(
    scope: &mut Scope,
    version: &Version,
    is_for_cluster: bool,
    had_one: bool,
) -> Option<Expr> {
    let spec = scope.spec.clone();
    let written = spec.get(if is_for_cluster { CLUSTER_KEY } else { INSTANCE_KEY });
    let family = spec.get("parameter_group_family").as_text().unwrap_or(&version.family);
    if !written.is_given() {
        return had_one.then(|| format!("default.{family}").into());
    }
    if family.is_empty() && scope.has_met_the_cloud() {
        let message =
            "parameters need an `engine_version` that AWS lists, or a `parameter_group_family`";
        scope.error(written, message);
    }
    let label =
        parameters_label(is_for_cluster, if family.is_empty() { "default" } else { family });
    let ending =
        if is_for_cluster { format!("cluster-{family}") } else { format!("{family}-parameters") };
    let (address, name) = (scope.at(&label), datastore::name(scope, &ending, 255));
    let parameters = parameters::from_keys(scope, written);
    scope
        .part(&address, ParameterGroup { is_for_cluster, family: family.into(), parameters })
        .named(name);
    Some(output(&address, NAME))
}

const INSTANCE_KEY: &str = "db_parameter_group_parameters";
const CLUSTER_KEY: &str = "cluster_parameter_group_parameters";

/// It changes with any parameter. None if there are none.
pub fn parameters_digest(spec: &Node) -> Option<String> {
    let written = [INSTANCE_KEY, CLUSTER_KEY].map(|key| spec.get(key));
    let pairs =
        written.iter().flat_map(|list| list.items()).map(|it| (it.text("name"), it.text("value")));
    let sorted: std::collections::BTreeSet<_> = pairs.collect();
    (!sorted.is_empty()).then(|| fingerprint(json!(sorted).to_string()))
}

pub fn option_group(
    scope: &mut Scope,
    engine: &str,
    version: &Version,
    had_one: bool,
) -> Option<Expr> {
    let (spec, major) = (scope.spec.clone(), version.major(engine));
    if !spec.has("option_group_options") {
        let default = || format!("default:{engine}-{}", major.replace('.', "-")).into();
        return datastore::word(&spec, "option_group").or_else(|| had_one.then(default));
    }
    scope.forbid(&spec, &["option_group"], "and `option_group_options` exclude each other");
    if engine == "postgres" {
        scope.error(
            spec.get("option_group_options"),
            "PostgreSQL has no options; it has extensions",
        );
    } else if major.is_empty() && scope.has_met_the_cloud() {
        scope.error(spec.get("option_group_options"), "options need an `engine_version`");
    }
    let address = scope.at(&options_label(if major.is_empty() { "default" } else { &major }));
    let name = datastore::name(scope, &format!("{major}-options"), 255);
    let group = OptionGroup {
        engine: engine.into(),
        major_version: major.into(),
        options: spec.texts("option_group_options").into_iter().map(Expr::from).collect(),
        apply_immediately: spec.flag("apply_immediately"),
    };
    scope.part::<OptionGroup<Expr>>(&address, group).named(name);
    Some(output(&address, NAME))
}
