use anyhow::{Result, anyhow};
use clap::Args;
use mudeck_app::report::{Line, table};
use mudeck_app::status::Status;
use mudeck_model::Address;
use mudeck_model::failure::{DONE, usage};
use mudeck_model::text::suggestion;

use super::globals::Globals;
use super::output;

#[derive(Args)]
pub struct Outputs {
    /// A deploy id, or the start of one
    deploy: String,
    /// One of the basket's `outputs`, or a resource's as type/name.output [default: list them all]
    name: Option<String>,
}

impl Outputs {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        let (backend, id) = (globals.offline_backend()?, globals.find(&self.deploy).await?);
        let status = Status::read(&backend, &id).await?;
        let all = status.ledger.deploy_outputs();
        match &self.name {
            Some(name) if globals.json => output::json(&value_of(&status, name)?),
            Some(name) => output::verbatim(&(value_of(&status, name)? + "\n")),
            None if globals.json => output::json(&all),
            None => {
                if all.is_empty() {
                    output::progress([Line::plain(format!(
                        "{id} has no outputs; a basket declares them in `outputs`."
                    ))]);
                }
                output::result(table(
                    all.iter().map(|(name, value)| [*name, value].map(Line::plain)).collect(),
                ))
            }
        };
        Ok(DONE)
    }
}

fn value_of(status: &Status, name: &str) -> Result<String> {
    let (id, declared) = (status.id(), &status.ledger.run.approval.outputs);
    if declared.contains_key(name) {
        let value = status.ledger.deploy_outputs().remove(name);
        return value.ok_or_else(|| {
            anyhow!("the output `{name}` has no value, since {id} lacks what it refers to")
        });
    }
    let of_resource = name.rsplit_once('.').and_then(|(address, output)| {
        Some((status.resource(&Address::from_stored(address))?.outputs(), output))
    });
    let hint = match of_resource {
        Some((outputs, output)) if outputs.contains_key(output) => {
            return Ok(outputs[output].to_owned());
        }
        Some((outputs, output)) => suggestion(output, outputs.keys().copied()),
        None => suggestion(name, declared.keys().map(String::as_str)),
    };
    Err(usage(format!("{id} has no output `{name}`{hint}")))
}
