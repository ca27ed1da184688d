//! Whose calls these are, and the project that they lead to by default.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context as _, Result, anyhow};
use google_cloud_auth::credentials::service_account::{self, AccessSpecifier};
use google_cloud_auth::credentials::{Builder, CacheableResource, Credentials};
use mudeck_model::clock::minutes;
use mudeck_store::config_folder;
use reqwest::header::HeaderMap;
use serde_json::Value as Json;

use super::values::Fields;

const SANDBOX_PROJECT: &str = "sandbox";
const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
/// The remedy for credentials that are missing or have expired.
pub const LOG_IN: &str =
    "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS";

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn custom_endpoint() -> Option<String> {
    variable("MUDECK_GOOGLE_ENDPOINT").map(|url| url.trim_end_matches('/').to_owned())
}

/// The file that a basket's `credentials` names, else that of the Application Default Credentials.
fn file(name: Option<&str>) -> Result<Json> {
    let path = match name {
        Some(name) => {
            config_folder().map(|folder| folder.join("google").join(format!("{name}.json")))
        }
        None => variable("GOOGLE_APPLICATION_CREDENTIALS").map(PathBuf::from).or_else(|| {
            Some(std::env::home_dir()?.join(".config/gcloud/application_default_credentials.json"))
        }),
    };
    let path = path.context("there is no home folder")?;
    let read = || {
        anyhow::Ok(serde_json::from_str(
            &mudeck_basket::read_text(&path).map_err(anyhow::Error::msg)?,
        )?)
    };
    read().with_context(|| format!("cannot use {}", path.display()))
}

fn project_in(name: Option<&str>) -> Option<String> {
    let file = file(name).ok()?;
    file["project_id"].as_str().or(file["quota_project_id"].as_str()).map(str::to_owned)
}

/// The project of resources that name none, from variables and files alone.
pub fn default_project(is_sandbox: bool) -> Option<String> {
    if is_sandbox {
        return Some(SANDBOX_PROJECT.to_owned());
    }
    let of_credentials = || project_in(None).filter(|_| custom_endpoint().is_none());
    ["GOOGLE_CLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"]
        .into_iter()
        .find_map(variable)
        .or_else(of_credentials)
        .filter(|project| !project.is_empty())
}

/// The project in each of these key files that has one.
pub fn projects_of(names: &BTreeSet<&str>) -> BTreeMap<String, String> {
    names.iter().filter_map(|name| Some(((*name).to_owned(), project_in(Some(name))?))).collect()
}

/// Reads the files afresh. Returns who it is, too.
pub async fn load(name: Option<&str>) -> Result<(Credentials, String)> {
    let credentials = match name {
        Some(_) => service_account::Builder::new(file(name)?)
            .with_access_specifier(AccessSpecifier::from_scopes([SCOPE]))
            .build(),
        None => Builder::default().with_scopes([SCOPE]).build(),
    }?;
    headers(&credentials).await?;
    let email = file(name)
        .ok()
        .map(|file| file.text("client_email").to_owned())
        .filter(|email| !email.is_empty());
    Ok((credentials, email.unwrap_or("Google's default credentials".to_owned())))
}

/// The token, and the project that is charged for the call. The library renews them.
pub async fn headers(credentials: &Credentials) -> Result<HeaderMap> {
    let asked = tokio::time::timeout(minutes(1), credentials.headers(Default::default()));
    match asked.await.map_err(|_| anyhow!("their source does not answer"))?? {
        CacheableResource::New { data, .. } => Ok(data),
        CacheableResource::NotModified => Err(anyhow!("their source gave no token")),
    }
}
