//! Which store a command uses, and the one connection that a process has to a team's.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use mudeck_aws::store::{Location, S3Objects};
use mudeck_engine::Access;
use mudeck_model::failure::usage;
use mudeck_provider::Settings;
use mudeck_store::team::TeamStore;
use mudeck_store::{Cipher, Home, Remote};

/// The value of `--store` that means the home folder, whatever the variable and the setting say.
pub const LOCAL: &str = "local";

static OPENED: OnceLock<Arc<TeamStore>> = OnceLock::new();

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// A mistake in the settings stops only those who may have named a store there. For them, going on
/// with the home folder would deploy a second copy.
fn settings(home: &Home) -> Result<Settings> {
    Settings::load(home).or_else(|error| match Settings::mentions(home, "store") {
        true => Err(usage(format!("{error:#}"))),
        false => Ok(Settings::default()),
    })
}

/// None for the home folder. The sandbox takes only the flag, since the others name a real store.
pub fn chosen(flag: Option<&str>, home: &Home) -> Result<Option<Location>> {
    let (source, text) = match (flag, variable("MUDECK_STORE")) {
        (Some(flag), _) => ("--store", Some(flag.to_owned())),
        _ if home.is_sandbox() => return Ok(None),
        (None, Some(text)) => ("MUDECK_STORE", Some(text)),
        (None, None) => ("the setting `store`", settings(home)?.store),
    };
    let parse = |text: String| {
        text.parse().map_err(|rule| usage(format!("{source} is `{text}`, and {rule}")))
    };
    text.filter(|text| text != LOCAL).map(parse).transpose()
}

/// `access` is for the home folder's own store.
pub fn objects(access: &Access, location: Location, region: Option<String>) -> Result<S3Objects> {
    if access.home.is_sandbox() {
        return Ok(S3Objects::new(access.clone(), location, region, None));
    }
    let settings = settings(&access.home)?;
    let own_profile = variable("MUDECK_STORE_PROFILE").or(settings.store_profile);
    let access = Access { profile: own_profile.or(access.profile.clone()), ..access.clone() };
    let endpoint = variable("MUDECK_STORE_ENDPOINT").or(settings.store_endpoint);
    Ok(S3Objects::new(access, location, region, endpoint))
}

/// A process has one team's store at most, since that knows which leases the process holds.
pub fn open(access: &Access, location: Location) -> Result<Arc<TeamStore>> {
    if let Some(store) = OPENED.get() {
        return Ok(store.clone());
    }
    let objects = Arc::new(objects(access, location, None)?);
    let store = TeamStore::new(objects, access.system.clone(), Cipher::of_variable()?);
    Ok(OPENED.get_or_init(|| Arc::new(store)).clone())
}

/// A lease that is left unreleased would keep the next operator waiting.
pub async fn close() {
    if let Some(store) = OPENED.get() {
        store.finish().await;
    }
}
