//! All the data of one level.

use std::sync::Arc;

use anyhow::{Context as _, Result};
use serde_json::{Value as Json, json};

use super::config::{Config, read_yaml};
use mudeck_model::clock::{self, Time};
use mudeck_engine::{Access, Context, Session};
use mudeck_model::Site;
use mudeck_aws::collection::reads;
use crate::status::{Follower, find_deploy};

const CACHE_LIFE: std::time::Duration = clock::seconds(60);

pub struct Levels {
    cx: Context,
    parses_metadata: bool,
}

impl Levels {
    pub fn new(access: Access, config: &Config, region: Option<String>) -> Self {
        let from_environment =
            || std::env::var("AWS_REGION").ok().filter(|region| !region.is_empty());
        let region = region
            .or(config.region.clone())
            .or_else(from_environment)
            .unwrap_or("us-west-2".into());
        let session = Arc::new(Session::new(
            Access { keys: config.keys.clone(), ..access },
            Default::default(),
            Default::default(),
        ));
        Self {
            cx: Context::query(&session, &Site::aws(region, None)),
            parses_metadata: config.parses_metadata,
        }
    }

    /// What a level holds, or why it holds nothing. None if it is not this backend's.
    pub async fn of_cloud(&self, level: &str) -> Result<Option<Result<Json, &'static str>>> {
        let data = match level.split('/').collect::<Vec<_>>()[..] {
            ["cfstack" | "mudeck", ref rest @ ..] if rest.contains(&"") => {
                Err("a fact in its name has no value")
            }
            ["cfstack", stack, "outputs"] => self
                .cached(level, async { Ok(json!(reads::outputs(&self.cx, stack).await?)) })
                .await?
                .ok_or("there is no such stack"),
            ["cfstack", stack, "resources", resource] => {
                let metadata = self
                    .cached(level, async {
                        Ok(json!(reads::metadata(&self.cx, stack, resource).await?))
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
                .of_deploy(deploy, &format!("{singular}/{name}"))?
                .ok_or("there is no such deploy or resource"),
            _ => return Ok(None),
        };
        Ok(Some(data))
    }

    fn of_deploy(&self, deploy: &str, address: &str) -> Result<Option<Json>> {
        let home = &self.cx.session.access.home;
        if !home.deploys()?.iter().any(|folder| folder.id.starts_with(&deploy.to_uppercase())) {
            return Ok(None);
        }
        let status = Follower::new(find_deploy(home, deploy)?).status()?;
        Ok(status.resource(address).map(|resource| json!(resource.outputs())))
    }

    /// Each lookup is a process of its own, so the cache is on disk. A miss is kept too, and an error never.
    async fn cached(
        &self,
        level: &str,
        read: impl Future<Output = mudeck_engine::Result<Json>>,
    ) -> Result<Option<Json>> {
        let Access { home, sandbox, profile, keys, .. } = &self.cx.session.access;
        let whose = ["AWS_ACCESS_KEY_ID", "AWS_PROFILE", "AWS_ENDPOINT_URL", "USER"]
            .map(|name| std::env::var(name).ok());
        let name = mudeck_model::text::fingerprint(
            json!([
                level,
                self.cx.site.region,
                sandbox,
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
        if let Some((_, data)) = stored.filter(|(at, _)| {
            *at <= chrono::Utc::now() && clock::since(*at) < clock::scaled(CACHE_LIFE)
        }) {
            return Ok(data);
        }
        let data = read.await.with_context(|| format!("cannot read {level}"))?;
        // Somebody who may not write the home folder just has no cache.
        home.write_privately(&file, json!([chrono::Utc::now(), data]).to_string().as_bytes()).ok();
        Ok(Some(data).filter(|data| !data.is_null()))
    }
}

pub fn of_file(datadir: &str, level: &str) -> Result<Result<Json, &'static str>> {
    let path = std::path::PathBuf::from(format!("{datadir}/{level}.yaml"));
    Ok(if path.exists() { Ok(read_yaml(&path)?) } else { Err("there is no such file") })
}

/// CloudFormation turns every value into text. Only what is exactly a JSON word or whole number turns back.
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
