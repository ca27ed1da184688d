use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use mudeck_app::report::reference;
use mudeck_aws::AWS;
use mudeck_basket::json_schema;
use mudeck_model::failure::DONE;
use serde_json::{Value as Json, json};

use super::output;
use super::registry::CATALOGUE;

#[derive(Args)]
pub struct Schema {
    /// Instead, write a reference page for each type into this folder
    #[arg(long, value_name = "DIR")]
    markdown: Option<PathBuf>,
}

/// Widens one cloud's schema for a resource so that it takes another's too.
fn admit(own: &mut Json, other: Json) {
    for (name, rules) in other["properties"].as_object().into_iter().flatten() {
        let known = &mut own["properties"][name];
        if known.is_null() {
            *known = rules.clone();
        } else if known != rules {
            *known = json!({"anyOf": [known.take(), rules]});
        }
    }
    if let (Some(required), Some(also)) =
        (own["required"].as_array_mut(), other["required"].as_array())
    {
        required.retain(|name| also.contains(name));
    }
}

impl Schema {
    pub fn run(self) -> Result<u8> {
        let Some(folder) = self.markdown else {
            let mut schema = json_schema(&CATALOGUE.shape(|entry| entry.shape().clone()));
            schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
            schema["title"] = "A mudeck basket".into();
            for entry in &CATALOGUE.entries {
                let (property, is_aws) =
                    (&mut schema["properties"][entry.plural], entry.definition.cloud == AWS);
                admit(&mut property["items"], json_schema(entry.shape()));
                property[if is_aws { "x-mudeck-kinds" } else { "x-mudeck-google-kinds" }] =
                    entry.definition.kinds.iter().map(|kind| kind.info().name).collect();
            }
            output::json(&schema);
            return Ok(DONE);
        };
        let write = |(name, page): (String, String)| std::fs::write(folder.join(name), page);
        let written = std::fs::create_dir_all(&folder)
            .and_then(|()| reference::pages(&CATALOGUE).into_iter().try_for_each(write));
        written.with_context(|| format!("cannot write into {}", folder.display())).map(|()| DONE)
    }
}
