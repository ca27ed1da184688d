use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use super::output;
use crate::basket::json_schema;
use crate::failure::DONE;
use crate::providers::CATALOGUE;
use crate::report::reference;

#[derive(Args)]
pub struct Schema {
    /// Instead, write a reference page for each type into this folder
    #[arg(long, value_name = "DIR")]
    markdown: Option<PathBuf>,
}

impl Schema {
    pub fn run(self) -> Result<u8> {
        let Some(folder) = self.markdown else {
            let mut schema = json_schema(&CATALOGUE.shape(|entry| entry.shape().clone()));
            schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
            schema["title"] = "A mudeck basket".into();
            for entry in &CATALOGUE.entries {
                schema["properties"][entry.plural]["x-mudeck-kinds"] =
                    entry.definition.kinds.iter().map(|kind| kind.traits().name).collect();
            }
            output::json(&schema);
            return Ok(DONE);
        };
        let write = |(name, page): (String, String)| std::fs::write(folder.join(name), page);
        let written =
            std::fs::create_dir_all(&folder).and_then(|()| reference::pages().into_iter().try_for_each(write));
        written.with_context(|| format!("cannot write into {}", folder.display())).map(|()| DONE)
    }
}
