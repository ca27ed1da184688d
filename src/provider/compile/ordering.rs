//! Settles what each part waits for, and names any cycle.

use std::collections::HashMap;

use super::scope::Scope;
use super::world::World;
use crate::basket::Span;
use crate::graph::{cycles, drop_cyclic_edges};
use crate::model::{Part, reference};

struct Edges {
    required: Vec<Vec<usize>>,
    preferred: Vec<Vec<usize>>,
    /// Where the basket asks one resource to wait for another.
    written: HashMap<(String, String), Span>,
}

pub fn order(world: &mut World) -> Vec<Part> {
    let places = |addresses: &mut dyn Iterator<Item = &str>| {
        addresses.filter_map(|address| world.drafts.get_index_of(address)).collect()
    };
    let drafts = world.drafts.values();
    let mut edges = Edges {
        required: drafts
            .clone()
            .map(|draft| {
                places(
                    &mut draft
                        .part
                        .after
                        .iter()
                        .map(String::as_str)
                        .chain(reference::sources(&draft.part.want)),
                )
            })
            .collect(),
        preferred: drafts
            .map(|draft| places(&mut draft.preferred.iter().map(String::as_str)))
            .collect(),
        written: HashMap::new(),
    };
    check_references(world);
    add_dependencies(world, &mut edges);
    for cycle in cycles(&edges.required) {
        report(world, &cycle, &edges);
    }
    drop_cyclic_edges(&edges.required, &mut edges.preferred);
    let finish = |(place, (required, preferred)): (usize, (Vec<usize>, Vec<usize>))| {
        let mut after: Vec<_> = required
            .into_iter()
            .chain(preferred)
            .map(|other| world.drafts.keys()[other].clone())
            .collect();
        after.sort();
        after.dedup();
        Part { after, ..world.drafts[place].part.clone() }
    };
    edges.required.into_iter().zip(edges.preferred).enumerate().map(finish).collect()
}

/// The settings that only pass a value on, and so may take it from another cloud.
const MESSENGERS: [&str; 2] = ["environment", "uses"];

/// A reference can name a resource that turns out to make no such object, or to be in another cloud.
fn check_references(world: &mut World) {
    if world.basket.diagnostics.has_errors() {
        return;
    }
    for draft in world.drafts.values() {
        let Part { want, site, resource, .. } = &draft.part;
        let settings = want
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(field, _)| !MESSENGERS.contains(&field.as_str()));
        let sources = settings
            .flat_map(|(_, value)| reference::sources(value))
            .filter_map(|source| world.drafts.get(source));
        for other in sources
            .map(|source| &source.part)
            .filter(|other| other.site.is_in_a_cloud() && other.site.cloud != site.cloud)
        {
            let complaint = format!(
                "{} is on {}, and {resource} is on {}",
                other.resource, other.site.cloud, site.cloud
            );
            world.basket.diagnostics.error(draft.span, complaint);
        }
        for missing in reference::sources(&draft.part.want)
            .into_iter()
            .filter(|source| !world.drafts.contains_key(*source))
        {
            world.basket.diagnostics.error(
                draft.span,
                format!(
                    "{} refers to {missing}, which makes nothing to refer to",
                    draft.part.resource
                ),
            );
        }
    }
}

fn add_dependencies(world: &mut World, edges: &mut Edges) {
    let mut parts_of: HashMap<String, Vec<(usize, bool)>> = HashMap::new();
    for (place, draft) in world.drafts.values().enumerate() {
        parts_of.entry(draft.part.resource.clone()).or_default().push((place, draft.is_late));
    }
    for place in 0..world.resources.len() {
        let mut scope = Scope::new(world, place);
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

fn report(world: &mut World, cycle: &[usize], edges: &Edges) {
    let mut resources: Vec<_> =
        cycle.iter().map(|place| world.drafts[*place].part.resource.clone()).collect();
    resources.dedup();
    if resources.len() == 1 {
        resources.push(resources[0].clone());
    }
    let written = resources
        .windows(2)
        .find_map(|pair| edges.written.get(&(pair[0].clone(), pair[1].clone())));
    let names: Vec<_> = resources.iter().filter_map(|resource| resource.split_once('/')).collect();
    let path = if names.iter().all(|(singular, _)| *singular == names[0].0) {
        format!(
            "{}s {}",
            names[0].0,
            names.iter().map(|(_, name)| *name).collect::<Vec<_>>().join(" -> ")
        )
    } else {
        resources.join(" -> ")
    };
    let span = written.copied().unwrap_or(world.drafts[cycle[0]].span);
    world.basket.diagnostics.error(span, format!("these wait for each other in a cycle: {path}"));
}
