//! What a team's store needs of the storage under it.

use anyhow::Result;
use async_trait::async_trait;
use mudeck_model::clock::Time;

#[derive(Clone, Debug)]
pub struct Object {
    pub content: Vec<u8>,
    /// It changes with the content.
    pub tag: String,
    /// Both are by the storage's own clock, to the second.
    pub written_at: Option<Time>,
    pub served_at: Option<Time>,
}

#[derive(Clone, Debug)]
pub struct Listed {
    pub key: String,
    pub tag: String,
}

/// What must be true of a key for a write to it to succeed.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Any,
    Absent,
    HasTag(String),
}

impl Condition {
    /// That the key still has this object, or still has none.
    pub fn still(object: Option<&Object>) -> Self {
        object.map_or(Self::Absent, |object| Self::HasTag(object.tag.clone()))
    }
}

/// Each method makes one attempt, and fails with `Unreachable` if another might succeed. A read
/// shows every write that was answered before it began.
#[async_trait]
pub trait Objects: Send + Sync {
    /// Where a key is, in words that the operator can use to find it.
    fn locate(&self, key: &str) -> String;

    async fn get(&self, key: &str) -> Result<Option<Object>>;

    /// Returns the new tag. None if the condition failed, or another write was in the way.
    async fn put(&self, key: &str, content: &[u8], condition: &Condition)
    -> Result<Option<String>>;

    /// Every object whose key has this prefix, in order.
    async fn list(&self, prefix: &str) -> Result<Vec<Listed>>;

    /// The names of the folders directly under a prefix that ends in a slash.
    async fn folders(&self, prefix: &str) -> Result<Vec<String>>;

    /// Erases every version of the object with this key, and of those under it.
    async fn erase(&self, key: &str) -> Result<()>;

    /// Encrypts a data key with a key that the cloud keeps. `scope` says what the data key is for.
    async fn wrap(&self, wrapping_key: &str, scope: &str, data_key: &[u8]) -> Result<Vec<u8>>;

    async fn unwrap(&self, wrapping_key: &str, scope: &str, wrapped: &[u8]) -> Result<Vec<u8>>;
}
