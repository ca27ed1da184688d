//! What nearly every file needs that declares a type's keys or turns them into parts.

pub use serde_json::{Value as Json, json};

use super::labels::{MARKS, spell_key};
pub use super::values::{last_word, region_of, sorted};
pub use mudeck_basket::Node;
pub use mudeck_basket::shape::{Key, Shape, key, list, map, not_offered, pattern, text};
use mudeck_engine::KindInfo;
pub use mudeck_model::expr::{id_of, join, output};
pub use mudeck_model::{Name, Site};
use mudeck_provider::adoption::Adopter;
use mudeck_provider::compile::{Draft, Naming};
pub use mudeck_provider::compile::{Found, ResourceType, Scope, Selector, files, reference_keys};

/// A service account's description must hold all four marks in 256 bytes.
const LONGEST_DEPLOY_ID: usize = 56;

pub const fn resource_type(
    singular: &'static str,
    about: &'static str,
    keys: fn() -> Vec<Key>,
    expand: fn(&mut Scope),
    adopter: &'static dyn Adopter,
) -> ResourceType {
    ResourceType {
        cloud: Site::GOOGLE,
        free_tags: true,
        ..ResourceType::new(singular, about, keys, expand, adopter)
    }
}

pub fn link_of(address: &str) -> Json {
    output(address, "_link")
}

pub fn zone_shape() -> Shape {
    pattern("[a-z]+-[a-z]+[0-9]+-[a-z]", "a zone, such as us-central1-a")
}

pub fn network_tag() -> Shape {
    pattern("[a-z]([a-z0-9-]{0,61}[a-z0-9])?", "lower-case letters, digits and `-`")
}

/// The cloud name for the resource itself.
pub fn own_name(scope: &mut Scope, limit: usize) -> Name {
    let written = scope.spec.get("name").clone();
    if scope.deploy().id.len() > LONGEST_DEPLOY_ID {
        scope.error(
            &written,
            format!(
                "on Google a deploy's id has at most {LONGEST_DEPLOY_ID} characters; shorten `appname`, or pass --id"
            ),
        );
    }
    let tags = scope.spec.get("tags").clone();
    if sorted(tags.items().iter().map(|tag| spell_key(tag.text("key")))).len() < tags.items().len()
    {
        scope.error(&tags, "two of these tags would be the same label on Google");
    }
    name_for(scope, &scope.name(), limit)
}

pub fn name_for(scope: &mut Scope, name: &str, limit: usize) -> Name {
    let name = scope.cloud_name_for(name, Naming { lowercase: true, ..Naming::within(limit, "") });
    if !name.stem.starts_with(|first: char| first.is_ascii_lowercase()) || name.stem.ends_with('-')
    {
        let (written, stem) = (scope.spec.get("name").clone(), &name.stem);
        scope.error(
            &written,
            format!(
                "this would be called `{stem}`, and Google's names begin with a letter and end with a letter or digit"
            ),
        );
    }
    name
}

/// Adds a part that has no labels, and so takes only the tags that a description can carry.
pub fn unlabelled<'a>(
    scope: &'a mut Scope,
    address: &str,
    kind: &KindInfo,
    want: Json,
    region: &str,
) -> &'a mut Draft {
    let tags = scope.spec.get("tags").clone();
    if address == scope.address && tags.is_given() {
        scope.warn(&tags, format!("`tags` has no effect: Google gives a {} no labels", kind.noun));
    }
    let draft = scope.part(address, kind, want);
    draft.part.tags.retain(|key, _| MARKS.contains(&key.as_str()));
    region.clone_into(&mut draft.part.site.region);
    draft
}

/// Says so, if this is the sandbox, whose emulator lacks the type's API.
pub fn is_beyond_sandbox(scope: &mut Scope) -> bool {
    if scope.is_in_sandbox() {
        let (written, address) = (scope.spec.get("name").clone(), scope.address.clone());
        scope.error(
            &written,
            format!("the sandbox cannot run {address}: of Google's types it has only `buckets` and `functions`"),
        );
    }
    scope.is_in_sandbox()
}
