use anyhow::Result;
use clap::Args;
use mudeck_app::queries::revisions::{Revisions, Shown};
use mudeck_app::report::Line;
use mudeck_model::failure::{DONE, usage};
use mudeck_model::text::suggestion;
use serde_json::json;

use super::globals::Globals;
use super::output;

#[derive(Args)]
pub struct ShowBasket {
    /// A deploy id, or the start of one
    deploy: String,
    /// An earlier revision, as `mudeck history` numbers them [default: the latest]
    #[arg(long, value_name = "N")]
    revision: Option<u32>,
    /// Print what has changed since this revision
    #[arg(long, value_name = "M")]
    diff: Option<u32>,
    /// Print one of its includes, scripts or templates
    #[arg(long, value_name = "NAME", conflicts_with = "diff")]
    file: Option<String>,
    /// Do not hide its secrets
    #[arg(long)]
    reveal: bool,
}

impl ShowBasket {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        let (backend, id) = (&globals.offline_backend()?, globals.find(&self.deploy).await?);
        let revisions = Revisions { backend, id, reveals: self.reveal };
        match (self.diff, globals.json) {
            (Some(from), true) => {
                _ = output::json(&json!({"diff": revisions.diff(from, self.revision).await?}))
            }
            (Some(from), false) => {
                let lines = revisions.diff(from, self.revision).await?;
                output::verbatim(&lines.iter().map(|line| format!("{line}\n")).collect::<String>());
            }
            (None, true) => _ = output::json(&self.narrowed(revisions.show(self.revision).await?)?),
            (None, false) => self.print(&self.narrowed(revisions.show(self.revision).await?)?),
        }
        Ok(DONE)
    }

    fn narrowed(&self, mut shown: Shown) -> Result<Shown> {
        let Some(file) = &self.file else { return Ok(shown) };
        if !shown.files.contains_key(file) {
            let hint = suggestion(file, shown.files.keys().map(String::as_str));
            return Err(usage(format!("revision {} has no file `{file}`{hint}", shown.revision)));
        }
        shown.files.retain(|name, _| name == file);
        Ok(shown)
    }

    /// Only the text goes to standard output, so that it can be saved as a file.
    fn print(&self, shown: &Shown) {
        let name = self.file.as_ref().unwrap_or(&shown.basket);
        let parameters =
            shown.parameters.iter().map(|(name, value)| format!("  with -p {name}={value}"));
        let others = shown.files.keys().filter(|other| *other != name);
        let others = others.map(|other| format!("  and {other}, which --file prints"));
        let heading = format!("Revision {} of {name}", shown.revision);
        output::progress([heading].into_iter().chain(parameters).chain(others).map(Line::plain));
        output::verbatim(shown.files.get(name).map_or("", String::as_str));
    }
}
