//! Checks the set-up, and says how to mend each fault.

use std::io::IsTerminal;
use std::sync::Arc;

use anyhow::{Context as _, Result, anyhow, ensure};
use mudeck_app::report::{Line, table};
use mudeck_aws::AWS;
use mudeck_aws::store::{StoreSetUp, is_denied};
use mudeck_google::GOOGLE;
use mudeck_model::Site;
use mudeck_model::failure::{DONE, FAILED};
use mudeck_provider::{Cloud, Settings};
use mudeck_store::Store;
use serde_json::json;

use super::globals::Globals;
use super::{output, team};

pub async fn run(globals: &Globals) -> Result<u8> {
    let region = Some(globals.inputs(true).await.region).filter(|region| !region.is_empty());
    let project = mudeck_google::CLOUD.current_project(false).filter(|_| !globals.sandbox);
    let google = match project {
        Some(project) => Some(
            credentials(globals, Site::of_project(GOOGLE, &project))
                .await
                .map(|who| format!("{who}, in {project}")),
        ),
        None => None,
    };
    // Either cloud is enough.
    let needs_aws = !matches!(google, Some(Ok(_)));
    // Each with whether a deploy needs it.
    let checks = [
        (
            "credentials",
            needs_aws,
            credentials(globals, Site::new(AWS, region.as_deref().unwrap_or("us-east-1"), None))
                .await,
        ),
        (
            "region",
            needs_aws,
            region.context("none is set; pass --region, set AWS_REGION, or give the profile one"),
        ),
        ("home folder", true, home(globals)),
        ("terminal", false, terminal()),
        (
            "logout",
            false,
            super::logout::logout_warning()
                .map_or(Ok("a run outlives it".to_owned()), |warning| Err(anyhow!(warning))),
        ),
        (
            "python",
            false,
            mudeck_app::sandbox::python().map(|name| format!("{name}, for the sandbox")),
        ),
        ("ssh", false, program("ssh")),
        ("ansible", false, program("ansible-playbook")),
        (
            "settings",
            false,
            globals.home().and_then(|home| Settings::load(&home)).map(|_| "no mistake".to_owned()),
        ),
    ];
    let row = |(name, is_needed, found): (&'static str, bool, Result<String>)| match found {
        Ok(message) => (name, "ok", message),
        Err(error) => (name, if is_needed { "failed" } else { "warning" }, format!("{error:#}")),
    };
    let google = google.map(|found| ("google", false, found));
    let rows: Vec<_> =
        checks.into_iter().chain(google).chain(store(globals).await).map(row).collect();
    if globals.json {
        output::json(&json!({
            "checks": rows.iter().map(|(name, state, message)| json!({
                "name": name,
                "state": state,
                "message": message,
            })).collect::<Vec<_>>(),
        }));
    } else {
        output::result(table(
            rows.iter()
                .map(|(name, state, message)| [*state, name, message].map(Line::plain))
                .collect(),
        ));
    }
    Ok(if rows.iter().any(|(_, state, _)| *state == "failed") { FAILED } else { DONE })
}

async fn credentials(globals: &Globals, site: Site) -> Result<String> {
    let backend = globals.local_backend()?;
    Ok(backend.identify(&backend.session(), &site).await?.caller)
}

/// The checks of a team's store, if one is chosen. Those who only watch are denied most of them.
async fn store(globals: &Globals) -> Vec<(&'static str, bool, Result<String>)> {
    let open = async {
        let access = globals.local_backend()?.access;
        let Some(location) = team::chosen(globals.store.as_deref(), &access.home)? else {
            return Ok(None);
        };
        let store = team::open(&access, location.clone())?;
        store.deploy_ids().await?;
        let objects = Arc::new(team::objects(&access, location.clone(), None)?);
        anyhow::Ok(Some((StoreSetUp::new(objects, access.system), store, location)))
    };
    let (set_up, store, location) = match open.await {
        Ok(Some(opened)) => opened,
        Ok(None) => return Vec::new(),
        Err(error) => return vec![("store", true, Err(error))],
    };
    let bucket = set_up.check().await.map(|warnings| match warnings.is_empty() {
        true => "it is private, versioned and encrypted, and keeps its journals".to_owned(),
        false => warnings.join("; "),
    });
    let mut proofs = vec![("store bucket", bucket)];
    if !globals.read_only {
        let writes = set_up.prove_conditional_writes().await;
        proofs.push(("store writes", writes.map(|()| "it honours conditional writes".to_owned())));
    }
    proofs.push(("store key", store.prove_key().await.map(|()| "it opens secrets".to_owned())));
    let check =
        |(name, found): (_, Result<String>)| (name, !found.as_ref().is_err_and(is_denied), found);
    let checks = proofs.into_iter().map(check);
    [("store", true, Ok(location.to_string()))].into_iter().chain(checks).collect()
}

fn home(globals: &Globals) -> Result<String> {
    let home = globals.home()?;
    home.wait_for_lock("doctor").map_err(|error| {
        anyhow!("{error:#}; set MUDECK_HOME to a local folder that you may write")
    })?;
    Ok(home.base().display().to_string())
}

fn terminal() -> Result<String> {
    let name = std::env::var("TERM").unwrap_or_default();
    ensure!(
        std::io::stdin().is_terminal() && name != "dumb",
        "there is none, so runs print lines and need --yes; over SSH, use `ssh -t`"
    );
    let (columns, rows) = crossterm::terminal::size()?;
    ensure!(
        columns >= 80 && rows >= 24,
        "it is {columns} by {rows}; the console is made for 80 by 24 or more"
    );
    Ok(format!("{name}, {columns} by {rows}"))
}

fn program(name: &str) -> Result<String> {
    mudeck_provider::remote::find_program(name).map(|path| path.display().to_string())
}
