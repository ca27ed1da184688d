//! `export` and `import`.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use mudeck_app::moving;
use mudeck_app::report::Line;
use mudeck_model::failure::{DONE, usage};
use mudeck_store::{Bundle, Cipher, LocalStore};
use serde_json::json;

use super::globals::Globals;
use super::{input, output};

const SHORTEST_PASSPHRASE: usize = 12;

fn passphrase(prompt: &str) -> Result<String> {
    let given = std::env::var("MUDECK_PASSPHRASE").ok().filter(|words| !words.is_empty());
    given.map_or_else(
        || {
            input::secret(prompt).map_err(|error| {
                usage(format!("no passphrase: {error}; type one, or set MUDECK_PASSPHRASE"))
            })
        },
        Ok,
    )
}

#[derive(Args)]
pub struct Export {
    /// A deploy id, or the start of one
    deploy: String,
    /// The file to write [default: DEPLOY.mudeck]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Export {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        globals.require_writable()?;
        let id = globals.find(&self.deploy).await?;
        let path = self.output.unwrap_or_else(|| format!("{}.mudeck", id).into());
        if path.exists() {
            return Err(usage(format!("{} exists; choose another --output", path.display())));
        }
        let words = passphrase("Passphrase for the file: ")?;
        if words.chars().count() < SHORTEST_PASSPHRASE {
            return Err(usage(format!(
                "the passphrase guards the deploy's keys, and needs {SHORTEST_PASSPHRASE} \
                 characters or more"
            )));
        }
        if std::io::stdin().is_terminal() && passphrase("Again: ")? != words {
            return Err(usage("the two differ; nothing was changed"));
        }
        let backend = globals.offline_backend()?;
        let (stored, _lease) = (backend.stored(&id), backend.lease(&id).await?);
        // A journal that cannot be acted on here is not handed on.
        stored.ledger().await?;
        let (bundle, place) = match stored.store.remote() {
            Some(_) => (stored.remote_bundle().await?, "The store"),
            None => (LocalStore { home: globals.home()? }.bundle(&id)?, "This home folder"),
        };
        stored.export(bundle, &path, &Cipher::with_passphrase(words)).await?;
        if globals.json {
            output::json(&json!({"deploy_id": id, "file": path}));
        } else {
            output::result([Line::plain(format!(
                "Wrote {}. {place} can no longer change {}.",
                path.display(),
                id
            ))]);
        }
        Ok(DONE)
    }
}

#[derive(Args)]
pub struct Import {
    /// What `mudeck export` wrote
    file: PathBuf,
}

impl Import {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        globals.require_writable()?;
        let cipher = || passphrase("Passphrase: ").map(Cipher::with_passphrase);
        let (backend, bundle) = (globals.offline_backend()?, Bundle::open(&self.file, cipher)?);
        let id = bundle.id.clone();
        match backend.access.store.remote() {
            Some(_) => moving::import(&backend, bundle).await?,
            None => LocalStore { home: globals.home()? }.import(bundle).await?,
        }
        if globals.json {
            output::json(&json!({"deploy_id": id}));
        } else {
            output::result([Line::plain(format!(
                "Imported {id}. Import this file nowhere else: once one home folder has changed \
                 the deploy, any other is refused."
            ))]);
        }
        Ok(DONE)
    }
}
