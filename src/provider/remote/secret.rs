//! A secret that the basket gives, or asks to have made.

use anyhow::Context as _;
use async_trait::async_trait;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::engine::{Context, Kind, Ownership, Result, Seen, Target, Traits};
use crate::failure::usage;
use crate::store::Vault;
use crate::text::suggestion;

const CLASSES: [&str; 3] = ["ABCDEFGHJKLMNPQRSTUVWXYZ", "abcdefghijkmnopqrstuvwxyz", "23456789"];

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredSecret {
    pub item: String,
    /// What the basket gives. Without it, a password is made, once.
    pub value: Json,
    pub username: Option<String>,
    pub length: usize,
    pub symbols: String,
    pub is_stored: bool,
}

pub struct SecretKind;

impl SecretKind {
    pub const TRAITS: &Traits = &Traits {
        fixed: &["item"],
        sealed: &["value"],
        volatile: &["_version"],
        ..Traits::new("local.secret", "secret", Ownership::Entry)
    };
}

/// What a summary shows in place of a secret.
pub fn secret_command(cx: &Context, item: &str) -> String {
    let sandbox = if cx.session.access.home.is_sandbox() { " --sandbox" } else { "" };
    format!("mudeck secret get {} {item}{sandbox}", cx.session.deploy.id)
}

/// It has a character of each class, as most password rules ask.
fn password(length: usize, symbols: &str) -> String {
    let alphabet: Vec<_> = CLASSES.concat().chars().chain(symbols.chars()).collect();
    let has_each = |drawn: &String| {
        CLASSES
            .iter()
            .chain([&symbols])
            .all(|class| class.is_empty() || drawn.contains(|letter| class.contains(letter)))
    };
    let draw =
        || (0..length.max(8)).filter_map(|_| alphabet.choose(&mut rand::rngs::OsRng)).collect();
    std::iter::repeat_with(draw).find(has_each).unwrap_or_default()
}

impl StoredSecret {
    /// What should be stored, given what is. A password that was set by hand stays.
    fn value(&self, stored: Option<&Json>) -> Json {
        if !self.value.is_null() {
            return self.value.clone();
        }
        let mut value = stored
            .cloned()
            .unwrap_or_else(|| json!({"password": password(self.length, &self.symbols)}));
        if let (Some(username), Some(fields)) = (&self.username, value.as_object_mut()) {
            fields.insert("username".into(), username.as_str().into());
        }
        value
    }
}

#[async_trait]
impl Kind for SecretKind {
    fn traits(&self) -> &'static Traits {
        Self::TRAITS
    }

    async fn observe(&self, cx: &Context, target: &Target) -> Result<Vec<Seen>> {
        let (want, vault) =
            (StoredSecret::deserialize(&target.spec)?, cx.session.folder().secrets());
        // Erasing one does not take its maker's key.
        if target.is_leaving {
            let goes = vault.has(&want.item) && !cx.session.consent.keep_keys;
            return Ok(goes
                .then(|| Seen::new(&want.item, target.spec.clone()))
                .into_iter()
                .collect());
        }
        let Some(secret) = vault.get(&want.item)? else { return Ok(Vec::new()) };
        let is_stored = want.value(Some(&secret.value)) == secret.value;
        let seen = Seen::new(want.item.clone(), json!(StoredSecret { is_stored, ..want.clone() }));
        Ok(vec![
            seen.output("_version", &*secret.version)
                .output("resource.secret", &*secret_command(cx, &want.item)),
        ])
    }

    async fn create(&self, cx: &Context, target: &Target) -> Result<String> {
        let (want, vault) =
            (StoredSecret::deserialize(&target.spec)?, cx.session.folder().secrets());
        vault.set(
            &want.item,
            want.value(vault.get(&want.item)?.as_ref().map(|secret| &secret.value)),
        )?;
        Ok(want.item)
    }

    async fn delete(&self, cx: &Context, _: &Target, seen: &Seen) -> Result<()> {
        Ok(cx.session.folder().secrets().erase(&seen.id)?)
    }
}

/// A secret, or one field of it, as the text to print or copy.
pub fn show_secret(vault: &Vault, item: &str, field: Option<&str>) -> anyhow::Result<String> {
    let missing = || {
        usage(format!(
            "there is no secret `{item}`{}",
            suggestion(item, vault.items().iter().map(String::as_str))
        ))
    };
    let whole = vault.get(item)?.ok_or_else(missing)?.value;
    let value = match field {
        Some(field) => whole
            .get(field)
            .with_context(|| format!("the secret `{item}` has no field `{field}`"))?,
        None => whole
            .get("password")
            .filter(|_| {
                whole.as_object().is_some_and(|fields| {
                    fields.keys().all(|key| key == "password" || key == "username")
                })
            })
            .unwrap_or(&whole),
    };
    Ok(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}
