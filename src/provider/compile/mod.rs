//! Turns a basket into parts. It calls no cloud: what only a cloud knows, it returns as questions,
//! and is run again with the answers.

mod catalogue;
pub mod files;
mod lookup;
mod naming;
mod ordering;
mod pins;
mod scope;
mod secrets;
mod sites;
mod surroundings;
mod tagging;
mod world;

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

pub use catalogue::{Catalogue, ResourceType, common_keys, region_shape, top_keys};
pub use lookup::{Found, Selector, reference_keys, tag_shape};
pub use naming::Naming;
pub use pins::Pins;
pub use scope::{Draft, Scope};
pub use secrets::secret_name;
pub use world::{Question, Setting};

use crate::basket::shape::Shape;
use crate::basket::{Basket, Node, Span, Value, conform};
use crate::model::{Choices, Part, Reliance};
use world::World;

pub struct Compiled {
    /// With every mistake that was found.
    pub basket: Basket,
    pub expanded: Json,
    pub parts: Vec<Part>,
    pub choices: Choices,
    pub relies_on: BTreeSet<Reliance>,
    pub allowed_accounts: Vec<String>,
    pub questions: Vec<Question>,
    /// The permissions that its questions need.
    pub permissions: BTreeSet<&'static str>,
}

pub fn compile(mut basket: Basket, catalogue: &'static Catalogue, setting: &Setting) -> Compiled {
    let top = read_top(&mut basket, catalogue);
    let mut world = World::new(basket, catalogue, setting, top);
    world.add_explicit_resources();
    // Implicit resources join the end of the list, and so have their own turn.
    let (mut implied, mut expanded_to) = (0, 0);
    while expanded_to < world.resources.len() {
        while implied < world.resources.len() {
            (world.resources[implied].entry.definition.imply)(&mut Scope::new(&mut world, implied));
            implied += 1;
        }
        for entry in &catalogue.entries {
            for place in expanded_to..implied {
                if std::ptr::eq(world.resources[place].entry, entry) {
                    let mut scope = Scope::new(&mut world, place);
                    tagging::check(&mut scope);
                    (entry.definition.expand)(&mut scope);
                }
            }
        }
        expanded_to = implied;
    }
    if !world.resources.is_empty() {
        secrets::expand(&mut Scope::new(&mut world, 0));
    }
    for place in 0..world.resources.len() {
        (world.resources[place].entry.definition.link)(&mut Scope::new(&mut world, place));
    }
    pins::apply(&mut world);
    let parts = ordering::order(&mut world);
    let expanded = expanded(&world);
    let allowed_accounts =
        world.top.texts("allowed_accounts").into_iter().map(str::to_owned).collect();
    let World { basket, choices, relies_on, questions, permissions, .. } = world;
    Compiled {
        basket,
        expanded,
        parts,
        choices,
        relies_on,
        allowed_accounts,
        questions: questions.into_values().collect(),
        permissions,
    }
}

/// Resources are left as they are, to be checked once they have inherited from the top.
fn read_top(basket: &mut Basket, catalogue: &Catalogue) -> Node {
    let Some(root) = &basket.root else { return Node::new(Value::Invalid, Span::START) };
    if !root.is_given() {
        basket
            .diagnostics
            .error(Span::START, "the basket is empty; it needs an `appname` and a resource");
        return Node::new(Value::Invalid, Span::START);
    }
    conform(root, &catalogue.shape(|_| Shape::Free), "the basket", &mut basket.diagnostics)
}

fn expanded(world: &World) -> Json {
    let mut expanded = json!({"appname": world.top.text("appname"), "environment": world.setting.inputs.environment});
    for key in catalogue::INHERITED
        .into_iter()
        .chain(["allowed_accounts"])
        .filter(|key| world.top.has(key))
    {
        expanded[key] = world.top.get(key).to_json();
    }
    for entry in world.catalogue.distinct() {
        let of_type =
            world.resources.values().filter(|resource| resource.entry.plural == entry.plural);
        let specs: Vec<_> = of_type.map(|resource| resource.spec.to_json()).collect();
        if !specs.is_empty() {
            expanded[entry.plural] = specs.into();
        }
    }
    expanded
}
