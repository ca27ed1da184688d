//! All the data of one level.

use anyhow::{Context as _, Result, bail};
use mudeck_engine::{Access, Context};
use mudeck_model::clock::{self, Time};
use mudeck_model::{Address, Site};
use serde_json::{Value as Json, json};

use super::config::Config;
use super::yaml::{self, Content};
use crate::Backend;
use crate::status::{Status, find_deploy};

const CACHE_LIFE: std::time::Duration = clock::seconds(60);
const INCOMPLETE: &str = "a fact in its name has no value";

pub struct Levels {
    backend: Backend,
    cx: Context,
    parses_metadata: bool,
}

impl Levels {
    pub fn new(mut backend: Backend, config: &Config, region: Option<String>) -> Self {
        let from_environment =
            || std::env::var("AWS_REGION").ok().filter(|region| !region.is_empty());
        let region = region
            .or(config.region.clone())
            .or_else(from_environment)
            .unwrap_or("us-west-2".into());
        backend.access.keys = config.keys.clone();
        let site = Site::new(backend.catalogue.default_cloud().name(), region, None);
        Self {
            cx: Context::query(&backend.session(), &site),
            backend,
            parses_metadata: config.parses_metadata,
        }
    }

    /// What a level holds, or why it holds nothing. None if it is not this backend's.
    pub async fn of_cloud(&self, level: &str) -> Result<Option<Result<Json, &'static str>>> {
        let stacks =
            self.backend.catalogue.default_cloud().stacks().context("this cloud has no stacks")?;
        let data = match level.split('/').collect::<Vec<_>>()[..] {
            ["cfstack" | "mudeck", ref rest @ ..] if rest.contains(&"") => Err(INCOMPLETE),
            ["cfstack", stack, "outputs"] => self
                .cached(level, async { Ok(json!(stacks.outputs(&self.cx, stack).await?)) })
                .await?
                .ok_or("there is no such stack"),
            ["cfstack", stack, "resources", resource] => {
                let metadata = self
                    .cached(level, async {
                        Ok(json!(stacks.metadata(&self.cx, stack, resource).await?))
                    })
                    .await?;
                let metadata: Json = metadata
                    .and_then(|text| serde_json::from_str(text.as_str()?).ok())
                    .unwrap_or_default();
                let data = metadata
                    .get("hiera")
                    .filter(|data| data.is_object())
                    .ok_or("there is no such resource, or its metadata has no `hiera`");
                data.map(|data| if self.parses_metadata { parsed(data) } else { data.clone() })
            }
            ["mudeck", deploy, singular, name] => self
                .of_deploy(deploy, &Address::new(singular, name))
                .await?
                .ok_or("there is no such deploy or resource"),
            _ => return Ok(None),
        };
        Ok(Some(data))
    }

    async fn of_deploy(&self, deploy: &str, address: &Address) -> Result<Option<Json>> {
        let ids = self.backend.access.store.deploy_ids().await?;
        if !ids.iter().any(|id| id.starts_with(&deploy.to_uppercase())) {
            return Ok(None);
        }
        let status =
            Status::read(&self.backend, &find_deploy(&self.backend, deploy).await?).await?;
        Ok(status.resource(address).map(|resource| json!(resource.outputs())))
    }

    /// Each lookup is a process of its own, so the cache is on disk. A miss is kept too, and an
    /// error never.
    async fn cached(
        &self,
        level: &str,
        read: impl Future<Output = mudeck_engine::Result<Json>>,
    ) -> Result<Option<Json>> {
        let Access { home, system, profile, keys, .. } = &self.cx.session.access;
        let whose = ["AWS_ACCESS_KEY_ID", "AWS_PROFILE", "AWS_ENDPOINT_URL", "USER"]
            .map(|name| std::env::var(name).ok());
        let name = mudeck_model::text::fingerprint(
            json!([
                level,
                self.cx.site.region,
                home.is_sandbox(),
                profile,
                keys.as_ref().map(|keys| &keys.id),
                whose
            ])
            .to_string(),
        );
        let file = format!("lookups/{name}.json");
        let stored = std::fs::read(home.path(&file))
            .ok()
            .and_then(|bytes| serde_json::from_slice::<(Time, Option<Json>)>(&bytes).ok());
        if let Some((_, data)) = stored
            .filter(|(at, _)| *at <= system.now() && system.since(*at) < clock::scaled(CACHE_LIFE))
        {
            return Ok(data);
        }
        let data = read.await.with_context(|| format!("cannot read {level}"))?;
        // Somebody who may not write the home folder just has no cache.
        home.write_privately(&file, json!([system.now(), data]).to_string().as_bytes()).ok();
        Ok(Some(data).filter(|data| !data.is_null()))
    }
}

pub fn of_file(datadir: &str, level: &str) -> Result<Result<Json, &'static str>> {
    let path = std::path::PathBuf::from(format!("{datadir}/{level}.yaml"));
    if level.split('/').any(str::is_empty) {
        return Ok(Err(INCOMPLETE));
    }
    if !path.exists() {
        return Ok(Err("there is no such file"));
    }
    match yaml::read(&path, Content::Data)? {
        Json::Null | Json::Bool(false) => Ok(Err("its file is empty")),
        data @ Json::Object(_) => Ok(Ok(data)),
        _ => bail!("{} is not a hash of keys; write each as `key: value`", path.display()),
    }
}

/// CloudFormation turns every value into text. Only what is exactly a JSON word or whole number
/// turns back.
fn parsed(value: &Json) -> Json {
    match value {
        Json::String(text) => {
            let is_exact = |json: &Json| {
                (json.is_boolean() || json.is_null() || json.is_i64() || json.is_u64())
                    && json.to_string().eq(text)
            };
            serde_json::from_str(text).ok().filter(is_exact).unwrap_or_else(|| value.clone())
        }
        Json::Array(items) => items.iter().map(parsed).collect(),
        Json::Object(map) => map.iter().map(|(key, item)| (key.clone(), parsed(item))).collect(),
        other => other.clone(),
    }
}
