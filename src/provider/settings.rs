//! The operator's own `settings.yaml`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use ipnet::IpNet;
use mudeck_basket::read_text;
use mudeck_store::Home;
use serde::Deserialize;

/// How a server with no public address is reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SshRoute {
    /// Directly if this machine is in the server's network, else through its bastion.
    #[default]
    Auto,
    /// Always by its private address, as over a VPN.
    Direct,
    Ssm,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub theme: String,
    pub mouse: bool,
    pub bell: bool,
    /// Whether the console reads metrics, which a cloud may charge for.
    pub metrics: bool,
    /// The console stops polling after this long with no key or click. Zero is never.
    pub idle_minutes: u32,
    pub admin_cidrs: Vec<IpNet>,
    pub ssh_route: SshRoute,
    pub ansible_roles: Vec<PathBuf>,
    pub groom_retries: Option<u32>,
    /// The URL of the team's store.
    pub store: Option<String>,
    /// The profile for that store, if it is not the one for the deploy.
    pub store_profile: Option<String>,
    /// The URL of its service, if that is not the cloud's own.
    pub store_endpoint: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        let (admin_cidrs, ssh_route, ansible_roles, groom_retries) = Default::default();
        let (store, store_profile, store_endpoint) = Default::default();
        Self {
            theme: "dark".into(),
            mouse: true,
            bell: true,
            metrics: true,
            idle_minutes: 15,
            admin_cidrs,
            ssh_route,
            ansible_roles,
            groom_retries,
            store,
            store_profile,
            store_endpoint,
        }
    }
}

impl Settings {
    pub const FILE: &str = "settings.yaml";

    pub fn parse(text: &str) -> Result<Self, serde_yaml::Error> {
        Ok(serde_yaml::from_str::<Option<Self>>(text)?.unwrap_or_default())
    }

    fn path(home: &Home) -> Option<PathBuf> {
        home.config_folder().map(|folder| folder.join(Self::FILE)).filter(|path| path.exists())
    }

    /// Whether a file that `load` refuses may have this word in it, outside a comment.
    pub fn mentions(home: &Home, word: &str) -> bool {
        let is_in = |line: &str| line.split('#').next().is_some_and(|text| text.contains(word));
        let text = Self::path(home).map(|path| read_text(&path));
        text.is_some_and(|text| text.is_ok_and(|text| text.lines().any(is_in)))
    }

    pub fn load(home: &Home) -> Result<Self> {
        let Some(path) = Self::path(home) else { return Ok(Self::default()) };
        let read = || anyhow::Ok(Self::parse(&read_text(&path).map_err(anyhow::Error::msg)?)?);
        read().with_context(|| format!("cannot use {}", path.display()))
    }
}
