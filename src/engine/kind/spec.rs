//! A kind's settings, and what a change to each of their fields takes.

use mudeck_model::{Caution, CautionKind};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Kind;

/// What changing one field takes.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    InPlace,
    /// In place, with these warnings in the plan. Only a change that warns that it interrupts
    /// service may stop anything, and protection bars one that warns of data.
    Careful(Vec<Caution>),
    Replace,
}

impl Effect {
    pub fn interrupts(how: &str) -> Self {
        Self::Careful(vec![CautionKind::Interrupts.says(how)])
    }

    pub fn loses_data(which: impl Into<String>) -> Self {
        Self::Careful(vec![CautionKind::Data.says(which)])
    }

    /// The same, with one more warning.
    pub fn and(self, caution: Caution) -> Self {
        match self {
            Self::InPlace => Self::Careful(vec![caution]),
            Self::Careful(cautions) => Self::Careful([cautions, vec![caution]].concat()),
            Self::Replace => Self::Replace,
        }
    }
}

#[derive(Debug)]
pub struct Field {
    /// The name that it is stored and shown under.
    pub name: &'static str,
    /// Only a new object can change it. An entry is found by these fields. Where one is observed
    /// as null, the record says what the object was made with.
    pub is_fixed: bool,
    /// `groom --only` runs the step again by approving a change to this flag.
    pub reruns: bool,
    /// The cloud does not show it, so it is observed as it is wanted. Unlike any other field, it
    /// is no change while it waits for another part.
    pub is_unobserved: bool,
    /// The fields that an update of this one may leave wrong if it is cut short.
    pub disturbs: &'static [&'static str],
    /// The basket's keys that set it, separated by spaces. `key=inner` sets one field inside it.
    pub keys: &'static str,
    /// What it is, if no key sets it; otherwise what to know of its value, such as its unit.
    pub about: &'static str,
    /// `inner=key` for each field inside it, at any depth, that the basket has another word for.
    pub spellings: &'static str,
    /// A plan says that it changes, and shows no value.
    pub is_internal: bool,
    /// It is a script or a template, whose changes show as a diff.
    pub is_document: bool,
}

impl Field {
    /// Each key that sets it, with the field inside it that the key is limited to, if any.
    pub fn basket_keys(&self) -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
        let split = |word: &'static str| {
            word.split_once('=').map_or((word, None), |(key, inner)| (key, Some(inner)))
        };
        self.keys.split_whitespace().map(split)
    }
}

/// A kind's settings. Derive it, and give every field an `#[effect(...)]`:
///
/// | Written | Means |
/// |---|---|
/// | `in_place` | `update` changes it |
/// | `replaces` | Only a new object can change it: see `Field::is_fixed` |
/// | `by = function` | `function(have, want)` returns the `Effect` |
/// | `disturbs = field`, `reruns`, `unobserved` | Beside one of those: see `Field` |
/// | `key = "…"` | The basket's keys for it, unless its own name is the key |
/// | `spelt = "inner=key …"` | The basket's words for the fields inside it |
/// | `about = "…"`, `internal = "…"` | What it is, in words; the second also hides its value |
/// | `document` | It is a script or a template |
///
/// Text is the type parameter, so that a basket's compiler builds the same struct with `Expr`. A
/// field that is wanted as `None` is left to the cloud. A `Secret` is shown only by its version.
///
/// ```
/// use mudeck_engine::Spec;
/// use mudeck_model::{Secret, Text};
///
/// #[derive(Clone, Default, serde::Serialize, serde::Deserialize, Spec)]
/// #[serde(default)]
/// struct Shelf<T: Text = String> {
///     #[effect(replaces)]
///     room: T,
///     #[effect(in_place)]
///     combination: Secret<T>,
/// }
/// assert!(Shelf::FIELDS[0].is_fixed);
/// ```
///
/// A field with no effect does not compile:
///
/// ```compile_fail
/// #[derive(Clone, Default, serde::Serialize, serde::Deserialize, mudeck_engine::Spec)]
/// struct Shelf {
///     width: u32,
/// }
/// ```
pub trait Spec: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Every stored field.
    const FIELDS: &'static [Field];

    /// What changing a field from `have` to `want` takes. None if there is no such field.
    fn effect(field: &str, have: &Self, want: &Self) -> Option<Effect>;
}

/// A kind's settings while their text may still hold references. `derive(Spec)` implements it.
pub trait Unresolved: Serialize + DeserializeOwned {
    type Resolved: Spec;

    /// The kind that these settings are for.
    fn kind_info() -> &'static super::KindInfo
    where
        Self::Resolved: Kind,
    {
        <Self::Resolved as Kind>::INFO
    }
}
