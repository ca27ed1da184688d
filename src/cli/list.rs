use anyhow::Result;
use serde_json::json;

use super::globals::Globals;
use super::output;
use crate::failure::DONE;
use crate::report::{Line, table};
use crate::status::{Listing, listings};

pub fn run(globals: &Globals) -> Result<u8> {
    let deploys = listings(&globals.home()?)?;
    if globals.json {
        output::json(&json!({"deploys": deploys}));
    } else if deploys.is_empty() {
        output::progress_text("There are no deploys. `mudeck deploy BASKET` makes one.\n");
    } else {
        let heading =
            ["DEPLOY", "STATE", "LAST RUN", "ACCOUNT", "REGIONS", "CREATED", "BY", "EXPIRES"].map(Line::plain);
        output::result(table(std::iter::once(heading).chain(deploys.iter().map(row)).collect()));
    }
    Ok(DONE)
}

fn row(deploy: &Listing) -> [Line; 8] {
    let local = |time: crate::clock::Time| time.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M").to_string();
    let (regions, created, expires) =
        (deploy.regions.join(","), local(deploy.created_at), deploy.expires_at.map(local).unwrap_or_default());
    [
        &deploy.deploy_id,
        deploy.state.word(),
        deploy.action.word(),
        &deploy.account,
        &regions,
        &created,
        &deploy.created_by,
        &expires,
    ]
    .map(Line::plain)
}
