//! Settles what each part waits for, and names any cycle.

use std::collections::BTreeMap;

use mudeck_basket::Span;
use mudeck_model::graph::{cycles, drop_cyclic_edges};
use mudeck_model::{Address, Part, expr};

use super::pass::Pass;
use super::scope::Scope;

struct Edges {
    required: Vec<Vec<usize>>,
    preferred: Vec<Vec<usize>>,
    /// Where the basket asks one resource to wait for another.
    written: BTreeMap<(Address, Address), Span>,
}

pub fn order(pass: &mut Pass) -> Vec<Part> {
    let indexes = |addresses: &mut dyn Iterator<Item = Address>| {
        addresses.filter_map(|address| pass.drafts.get_index_of(&address)).collect()
    };
    let drafts = pass.drafts.values();
    let mut edges = Edges {
        required: drafts
            .clone()
            .map(|draft| indexes(&mut draft.part.after.iter().cloned().chain(draft.part.sources())))
            .collect(),
        preferred: drafts.map(|draft| indexes(&mut draft.preferred.iter().cloned())).collect(),
        written: BTreeMap::new(),
    };
    check_references(pass);
    add_dependencies(pass, &mut edges);
    for cycle in cycles(&edges.required) {
        report(pass, &cycle, &edges);
    }
    drop_cyclic_edges(&edges.required, &mut edges.preferred);
    let finish = |(index, (required, preferred)): (usize, (Vec<usize>, Vec<usize>))| {
        let mut after: Vec<_> = required
            .into_iter()
            .chain(preferred)
            .map(|other| pass.drafts.keys()[other].clone())
            .collect();
        after.sort();
        after.dedup();
        Part { after, ..pass.drafts[index].part.clone() }
    };
    edges.required.into_iter().zip(edges.preferred).enumerate().map(finish).collect()
}

/// The settings that only pass a value on, and so may take it from another cloud.
const CROSS_CLOUD_FIELDS: [&str; 2] = ["environment", "uses"];

/// A reference can name a resource that turns out to make no such object, or to be in another
/// cloud.
fn check_references(pass: &mut Pass) {
    if pass.basket.diagnostics.has_errors() {
        return;
    }
    for draft in pass.drafts.values() {
        let Part { want, site, resource, .. } = &draft.part;
        let settings = want
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(field, _)| !CROSS_CLOUD_FIELDS.contains(&field.as_str()))
            .filter(|(field, _)| !draft.wired_fields.contains(*field));
        let sources = settings
            .flat_map(|(_, value)| expr::sources(value))
            .filter_map(|source| pass.drafts.get(&source));
        for other in sources
            .map(|source| &source.part)
            .filter(|other| other.site.is_in_a_cloud() && other.site.cloud != site.cloud)
        {
            let complaint = format!(
                "{} is on {}, and {resource} is on {}",
                other.resource, other.site.cloud, site.cloud
            );
            pass.basket.diagnostics.error(draft.span, complaint);
        }
        for missing in expr::sources(&draft.part.want)
            .into_iter()
            .filter(|source| !pass.drafts.contains_key(source))
        {
            pass.basket.diagnostics.error(
                draft.span,
                format!(
                    "{} refers to {missing}, which makes nothing to refer to",
                    draft.part.resource
                ),
            );
        }
    }
}

fn add_dependencies(pass: &mut Pass, edges: &mut Edges) {
    let mut parts_of: BTreeMap<Address, Vec<(usize, bool)>> = BTreeMap::new();
    for (index, draft) in pass.drafts.values().enumerate() {
        parts_of.entry(draft.part.resource.clone()).or_default().push((index, draft.is_late));
    }
    for index in 0..pass.resources.len() {
        let mut scope = Scope::new(pass, index);
        for dependency in scope.spec.clone().list("dependencies") {
            let name = dependency.get("name");
            let Some(other) = scope
                .type_named(dependency.get("type"))
                .and_then(|singular| scope.sibling_named(singular, name))
            else {
                continue;
            };
            let only_late =
                dependency.text("my_phase") == "groom" || dependency.flag("no_create_wait");
            let their_phase = dependency.get("their_phase").as_text();
            let [own, theirs] = [&scope.address, &other]
                .map(|resource| parts_of.get(resource).map_or(&[][..], Vec::as_slice));
            let has_late = own.iter().any(|(_, is_late)| *is_late);
            for (mine, _) in own.iter().filter(|(_, is_late)| !only_late || *is_late || !has_late) {
                for (their, is_late) in
                    theirs.iter().filter(|(_, is_late)| !is_late || their_phase != Some("create"))
                {
                    let is_required =
                        (!only_late || has_late) && (!is_late || their_phase.is_some());
                    (if is_required { &mut edges.required } else { &mut edges.preferred })[*mine]
                        .push(*their);
                }
            }
            edges.written.insert((scope.address.clone(), other), name.span);
        }
    }
}

fn report(pass: &mut Pass, cycle: &[usize], edges: &Edges) {
    let mut resources: Vec<_> =
        cycle.iter().map(|index| pass.drafts[*index].part.resource.clone()).collect();
    resources.dedup();
    if resources.len() == 1 {
        resources.push(resources[0].clone());
    }
    let written = resources
        .windows(2)
        .find_map(|pair| edges.written.get(&(pair[0].clone(), pair[1].clone())));
    let names: Vec<_> =
        resources.iter().map(|resource| (resource.type_name(), resource.name())).collect();
    let path = if names.iter().all(|(singular, _)| *singular == names[0].0) {
        format!(
            "{}s {}",
            names[0].0,
            names.iter().map(|(_, name)| *name).collect::<Vec<_>>().join(" -> ")
        )
    } else {
        resources.iter().map(Address::as_str).collect::<Vec<_>>().join(" -> ")
    };
    let span = written.copied().unwrap_or(pass.drafts[cycle[0]].span);
    pass.basket.diagnostics.error(span, format!("these wait for each other in a cycle: {path}"));
}
