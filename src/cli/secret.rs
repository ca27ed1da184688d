use anyhow::Result;
use clap::{Args, Subcommand};
use mudeck_app::report::Line;
use mudeck_model::failure::DONE;
use mudeck_provider::remote::show_secret;
use mudeck_store::Vault;
use serde_json::{Value as Json, json};

use super::globals::Globals;
use super::{input, output};

#[derive(Subcommand)]
pub enum Secret {
    /// Print a secret
    Get(Item),
    /// Store a secret, read from standard input
    Set(Item),
    /// List the secrets' names
    List {
        /// A deploy, or @NAME for a vault that several deploys may read
        vault: String,
    },
}

#[derive(Args)]
pub struct Item {
    /// A deploy, or @NAME for a vault that several deploys may read
    vault: String,
    item: String,
    /// One field of a secret that has several
    #[arg(long)]
    field: Option<String>,
}

async fn open(globals: &Globals, vault: &str) -> Result<Vault> {
    let backend = globals.offline_backend()?;
    match vault.strip_prefix('@') {
        Some(name) => Vault::named(&backend.access.store, name),
        None => Ok(backend.stored(&globals.find(vault).await?).secrets()),
    }
}

impl Secret {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        match self {
            Self::List { vault } if globals.json => {
                output::json(&json!({"secrets": open(globals, &vault).await?.items().await?}))
            }
            Self::List { vault } => output::result(
                open(globals, &vault).await?.items().await?.into_iter().map(Line::plain),
            ),
            Self::Get(Item { vault, item, field }) => {
                let text =
                    show_secret(&open(globals, &vault).await?, &item, field.as_deref()).await?;
                if globals.json {
                    output::json(&json!({"item": item, "value": text}))
                } else {
                    output::verbatim(&(text + "\n"))
                }
            }
            Self::Set(Item { vault, item, field }) => {
                globals.require_writable()?;
                if !vault.starts_with('@') {
                    let deploy = globals.offline_backend()?.stored(&globals.find(&vault).await?);
                    deploy.require_not_exported().await?;
                }
                let vault = open(globals, &vault).await?;
                let stored = vault
                    .get(&item)
                    .await?
                    .map(|secret| secret.value.exposed())
                    .filter(Json::is_object);
                let field = field.or(stored
                    .as_ref()
                    .and_then(|fields| fields.get("password"))
                    .map(|_| "password".into()));
                let mut value = Json::from(input::secret("Value: ")?);
                if let Some(field) = field {
                    let text = std::mem::replace(&mut value, stored.unwrap_or(json!({})));
                    value[field] = text;
                }
                vault.set(&item, value, &super::system::RealSystem).await.map(|()| true)?
            }
        };
        Ok(DONE)
    }
}
