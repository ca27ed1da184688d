//! What nearly every file needs that declares a type's keys or turns them into parts.

pub use mudeck_basket::Node;
pub use mudeck_basket::shape::{Key, Shape, key, list, map, not_offered, pattern, text};
use mudeck_engine::{Kind, Unresolved};
pub use mudeck_engine::{tagged, untagged};
pub use mudeck_model::expr::{id_of, join, output};
pub use mudeck_model::{Address, Expr, Name, Secret, Site};
pub use mudeck_provider::ResourceType;
use mudeck_provider::adoption::Adopter;
use mudeck_provider::compile::{Draft, Naming};
pub use mudeck_provider::compile::{Found, Scope, Selector, files, reference_keys};
pub use serde_json::{Value as Json, json};

use super::labels::{MARKS, label_key};
use super::outputs::LINK;
pub use super::values::{last_segment, region_of, sorted};
use crate::GOOGLE;

/// A service account's description must hold all four marks in 256 bytes.
const LONGEST_DEPLOY_ID: usize = 56;

/// One of Google's types, with no kinds yet.
pub const fn resource_type(
    singular: &'static str,
    about: &'static str,
    keys: fn() -> Vec<Key>,
    expand: fn(&mut Scope),
    adopter: &'static dyn Adopter,
) -> ResourceType {
    ResourceType {
        free_tags: true,
        ..ResourceType::new(GOOGLE, singular, about, keys, expand, adopter)
    }
}

/// The path of a part's object in its API.
pub fn link_of(address: &Address) -> Expr {
    output(address, LINK)
}

/// A list of known texts, for a kind's settings.
pub fn literals(texts: impl IntoIterator<Item = impl Into<Expr>>) -> Vec<Expr> {
    texts.into_iter().map(Into::into).collect()
}

pub fn zone_shape() -> Shape {
    pattern(
        "[a-z]+-[a-z]+[0-9]+-[a-z]",
        "a zone in lower case: a region and one letter, such as us-central1-a",
    )
}

pub fn network_tag() -> Shape {
    pattern(
        "[a-z]([a-z0-9-]{0,61}[a-z0-9])?",
        "at most 63 lower-case letters, digits and `-`, with a letter first and no `-` last",
    )
}

pub fn machine_shape() -> Shape {
    pattern("[a-z0-9.-]+", "a machine type in lower-case letters, digits and `-`, such as e2-small")
}

pub fn email_shape() -> Shape {
    pattern("[^@ ]+@[^@ ]+", "a service account's email, with one `@` and no spaces")
}

/// The cloud name for the resource itself.
pub fn own_name(scope: &mut Scope, limit: usize) -> Name {
    let written = scope.spec.get("name").clone();
    if scope.deploy().id.len() > LONGEST_DEPLOY_ID {
        scope.error(
            &written,
            format!(
                "on Google a deploy's id has at most {LONGEST_DEPLOY_ID} characters; shorten \
                 `appname`, or pass --id"
            ),
        );
    }
    let tags = scope.spec.get("tags").clone();
    if sorted(tags.items().iter().map(|tag| label_key(tag.text("key")))).len() < tags.items().len()
    {
        scope.error(&tags, "two of these tags would be the same label on Google");
    }
    name_for(scope, &scope.lasting_name(), limit)
}

/// The cloud name for one of the resource's parts.
pub fn name_for(scope: &mut Scope, name: &str, limit: usize) -> Name {
    let naming = Naming { lowercase: true, bare_as_written: true, ..Naming::within(limit, "") };
    let name = scope.cloud_name_for(name, naming);
    let may_begin_with_digit = scope.address.type_name() == "bucket";
    let begins_well = name.stem.starts_with(|first: char| {
        first.is_ascii_lowercase() || may_begin_with_digit && first.is_ascii_digit()
    });
    if !begins_well || name.stem.ends_with('-') {
        let first = if may_begin_with_digit { "a letter or digit" } else { "a letter" };
        let (written, stem) = (scope.spec.get("name").clone(), &name.stem);
        scope.error(
            &written,
            format!(
                "this would be called `{stem}`, and Google's names begin with {first} and end \
                 with a letter or digit"
            ),
        );
    }
    name
}

/// Adds a part that has no labels, and so takes only the tags that a description can carry.
pub fn unlabelled<'a, W: Unresolved<Resolved: Kind>>(
    scope: &'a mut Scope,
    address: &Address,
    settings: W,
    region: &str,
) -> &'a mut Draft {
    let tags = scope.spec.get("tags").clone();
    if *address == scope.address && tags.is_given() {
        let noun = W::kind_info().noun;
        scope.warn(&tags, format!("`tags` has no effect: Google gives a {noun} no labels"));
    }
    let draft = scope.part(address, settings);
    draft.part.tags.retain(|key, _| MARKS.contains(&key.as_str()));
    region.clone_into(&mut draft.part.site.region);
    draft
}

/// For a type whose API the emulator lacks: in the sandbox, reports that and returns true.
pub fn is_beyond_sandbox(scope: &mut Scope) -> bool {
    if scope.is_in_sandbox() {
        let (written, address) = (scope.spec.get("name").clone(), scope.address.clone());
        scope.error(
            &written,
            format!(
                "the sandbox cannot run {address}: of Google's types it has only `buckets` and \
                 `functions`"
            ),
        );
    }
    scope.is_in_sandbox()
}
