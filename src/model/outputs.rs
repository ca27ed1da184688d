//! What an object tells the parts that depend on it, and the operator.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The cloud's id. Every object has it, so no kind declares it.
pub const ID: Output = Output::public("id");
pub const NAME: Output = Output::public("name").unlisted();
/// A few words on how the object is doing, which are shown on its row.
pub const NOTE: Output = Output::public("note").unlisted();
/// A generated password. No record holds it: it is read from the deploy's vault when it is needed.
pub const PASSWORD: Output = Output::internal("_password");

const INTERNAL_PREFIX: char = '_';
const RESOURCE_PREFIX: &str = "resource.";

/// A type that an output can have. Every output is stored as text, and empty text means absent.
pub trait OutputValue: Sized {
    /// The stored text. It is a format: it must not change.
    fn encode(&self) -> String;

    /// None if the text is not what `encode` writes.
    fn decode(text: &str) -> Option<Self>;
}

impl OutputValue for String {
    fn encode(&self) -> String {
        self.clone()
    }

    fn decode(text: &str) -> Option<Self> {
        Some(text.to_owned())
    }
}

/// A list of ids or addresses, which hold no white space.
impl OutputValue for Vec<String> {
    fn encode(&self) -> String {
        self.join(" ")
    }

    fn decode(text: &str) -> Option<Self> {
        Some(text.split_whitespace().map(str::to_owned).collect())
    }
}

impl OutputValue for bool {
    fn encode(&self) -> String {
        if *self { "yes" } else { "" }.to_owned()
    }

    fn decode(text: &str) -> Option<Self> {
        Some(!text.is_empty())
    }
}

/// When a resource's summary lists a public output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Listed {
    Always,
    /// In place of the id, if the resource has nothing else to list.
    InsteadOfId,
    Never,
}

/// What a kind declares about one of its outputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OutputInfo {
    /// The stored name.
    pub name: &'static str,
    pub listed: Listed,
    /// Other objects' settings may refer to the object by this value.
    pub is_handle: bool,
    /// A change to the object's settings may change it too.
    pub is_volatile: bool,
}

fn is_public(name: &str) -> bool {
    !name.starts_with(INTERNAL_PREFIX) && !name.starts_with(RESOURCE_PREFIX)
}

impl OutputInfo {
    /// Whether it is the object's own, and the operator may see it.
    pub fn is_public(&self) -> bool {
        is_public(self.name)
    }

    pub const fn volatile(self) -> Self {
        Self { is_volatile: true, ..self }
    }

    pub const fn unlisted(self) -> Self {
        Self { listed: Listed::Never, ..self }
    }
}

/// The name of an output together with its type. Each is a constant, declared once.
pub struct Output<T = String> {
    pub info: OutputInfo,
    value: PhantomData<fn() -> T>,
}

impl<T> Clone for Output<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Output<T> {}

impl<T> Output<T> {
    const fn named(name: &'static str, listed: Listed) -> Self {
        let info = OutputInfo { name, listed, is_handle: false, is_volatile: false };
        Self { info, value: PhantomData }
    }

    /// An output that the operator sees, and so a promise.
    pub const fn public(name: &'static str) -> Self {
        assert!(name.as_bytes()[0] != INTERNAL_PREFIX as u8);
        Self::named(name, Listed::Always)
    }

    /// An output that only mudeck reads. Its name begins with `_`.
    pub const fn internal(name: &'static str) -> Self {
        assert!(name.as_bytes()[0] == INTERNAL_PREFIX as u8);
        Self::named(name, Listed::Never)
    }

    /// An output of a lesser part that is shown as its resource's. Its name begins with
    /// `resource.`.
    pub const fn of_resource(name: &'static str) -> Self {
        assert!(name.as_bytes()[RESOURCE_PREFIX.len() - 1] == b'.');
        Self::named(name, Listed::Always)
    }

    pub const fn handle(mut self) -> Self {
        self.info.is_handle = true;
        self
    }

    pub const fn unlisted(mut self) -> Self {
        self.info.listed = Listed::Never;
        self
    }

    pub const fn listed_instead_of_id(mut self) -> Self {
        self.info.listed = Listed::InsteadOfId;
        self
    }
}

/// In order of name. Most objects have a few, and a map would take several times the memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outputs(Vec<(Box<str>, Box<str>)>);

impl Serialize for Outputs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Outputs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(BTreeMap::deserialize(deserializer)?.into_iter().collect()))
    }
}

impl Outputs {
    pub fn get<T: OutputValue>(&self, output: Output<T>) -> Option<T> {
        T::decode(self.by_name(output.info.name)?)
    }

    pub fn text(&self, output: Output) -> Option<&str> {
        self.by_name(output.info.name)
    }

    pub fn has<T>(&self, output: Output<T>) -> bool {
        self.by_name(output.info.name).is_some()
    }

    /// Does nothing if the value is empty.
    pub fn set<T: OutputValue>(&mut self, output: Output<T>, value: &T) {
        let text = value.encode();
        if !text.is_empty() {
            self.insert(output.info.name, &text);
        }
    }

    /// Where the name is, or else where it belongs.
    fn position(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by_key(&name, |(each, _)| each)
    }

    fn insert(&mut self, name: &str, text: &str) {
        match self.position(name) {
            Ok(index) => self.0[index].1 = text.into(),
            Err(index) => self.0.insert(index, (name.into(), text.into())),
        }
    }

    /// For a name that comes from a basket or a stored reference.
    pub fn by_name(&self, name: &str) -> Option<&str> {
        Some(&self.0[self.position(name).ok()?].1)
    }

    pub fn retain(&mut self, keep: impl Fn(&str, &str) -> bool) {
        self.0.retain(|(name, value)| keep(name, value));
    }

    /// Every stored name, with its text.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (&**name, &**value))
    }

    /// The object's own outputs that the operator may see.
    pub fn public(&self) -> impl Iterator<Item = (&str, &str)> {
        self.iter().filter(|(name, _)| is_public(name))
    }

    /// The outputs that the object gives its resource, by the names that they have there.
    pub fn for_resource(&self) -> impl Iterator<Item = (&str, &str)> {
        self.iter().filter_map(|(name, value)| Some((name.strip_prefix(RESOURCE_PREFIX)?, value)))
    }
}

/// For outputs whose names only the cloud knows.
impl<'a> Extend<(&'a str, &'a str)> for Outputs {
    fn extend<Pairs: IntoIterator<Item = (&'a str, &'a str)>>(&mut self, pairs: Pairs) {
        pairs.into_iter().for_each(|(name, value)| self.insert(name, value));
    }
}

/// An output's name as a message shows it.
pub fn plain_name(name: &str) -> &str {
    name.trim_start_matches(INTERNAL_PREFIX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outputs_are_stored_as_a_map_in_order_of_name_and_the_last_value_stands() {
        let mut outputs = Outputs::default();
        outputs.extend([("url", "old"), ("arn", "a"), ("id", "x-1"), ("url", "new")]);
        let stored = r#"{"arn":"a","id":"x-1","url":"new"}"#;
        assert_eq!(serde_json::to_string(&outputs).unwrap(), stored);
        let read: Outputs = serde_json::from_str(r#"{"url":"new","id":"x-1","arn":"a"}"#).unwrap();
        assert_eq!(read, outputs);
        assert_eq!((read.text(ID), read.text(NAME)), (Some("x-1"), None));
    }
}
