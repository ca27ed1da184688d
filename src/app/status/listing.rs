//! One line's worth about each deploy, and finding one by a prefix of its id.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::fold::{DeployState, Status};
use super::follow::Follower;
use mudeck_model::clock::Time;
use mudeck_model::failure::usage;
use mudeck_model::{Reliance, RunKind, DeployId};
use mudeck_store::{DeployFolder, Home};
use mudeck_model::text::suggestion;

/// The fields of `list --json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listing {
    pub deploy_id: String,
    pub appname: String,
    pub environment: String,
    pub state: DeployState,
    pub action: RunKind,
    pub account: String,
    /// All its AWS accounts and Google projects.
    #[serde(default)]
    pub accounts: Vec<String>,
    pub regions: Vec<String>,
    pub created_at: Time,
    pub created_by: String,
    pub revision: u32,
    pub expires_at: Option<Time>,
    pub relies_on: Vec<Reliance>,
    pub owner: String,
    /// It was found by its tags, and has no record here.
    pub discovered: bool,
    pub note: String,
}

impl Listing {
    pub fn of(status: &Status) -> Self {
        let (deploy, approval) = (&status.ledger.deploy, &status.ledger.run.approval);
        Self {
            deploy_id: deploy.id.clone(),
            appname: deploy.appname.clone(),
            environment: deploy.environment.clone(),
            state: status.state(),
            action: status.kind(),
            account: approval.account().to_owned(),
            accounts: approval.accounts.values().cloned().collect(),
            regions: approval.regions.clone(),
            created_at: status.ledger.created_at,
            created_by: deploy.created_by.clone(),
            revision: approval.revision,
            expires_at: approval.expires,
            relies_on: approval.relies_on.clone(),
            owner: deploy.owner.clone(),
            discovered: status.whose.is_some(),
            note: status.whose.clone().unwrap_or_default(),
        }
    }

    /// Tags say nothing of when a deploy with a chosen id was made.
    pub fn has_an_age(&self) -> bool {
        self.created_at != Time::default()
    }

    pub fn read(folder: &DeployFolder) -> Result<Self> {
        let listing = folder
            .cached()
            .map_or_else(|| anyhow::Ok(Self::of(&Follower::new(folder.clone()).status()?)), Ok)?;
        Ok(if folder.is_exported() { Self { note: "exported".into(), ..listing } } else { listing })
    }

    /// Spares later listings the reading of a journal whose run has ended.
    pub fn store(folder: &DeployFolder) -> Result<()> {
        let status = Follower::new(folder.clone()).status()?;
        if status.ledger.outcome.is_some() && !status.is_live() {
            folder.cache(status.ledger.length, &Self::of(&status))?;
        }
        Ok(())
    }
}

/// Oldest first.
pub fn listings(home: &Home) -> Result<Vec<Listing>> {
    let mut all = home.deploys()?.iter().map(Listing::read).collect::<Result<Vec<_>>>()?;
    all.sort_by_key(|listing| listing.created_at);
    Ok(all)
}

/// A whole id, or a prefix that just one deploy that is not cleaned has.
pub fn find_deploy(home: &Home, typed: &str) -> Result<DeployFolder> {
    if let Some(folder) =
        DeployId::parse(typed).ok().map(|id| home.deploy(&id)).filter(DeployFolder::exists)
    {
        return Ok(folder);
    }
    let (all, prefix) = (home.deploys()?, typed.to_uppercase());
    let (mut live, mut cleaned) = (Vec::new(), Vec::new());
    for folder in all.iter().filter(|folder| !prefix.is_empty() && folder.id.starts_with(&prefix)) {
        (if Listing::read(folder)?.state == DeployState::Cleaned {
            &mut cleaned
        } else {
            &mut live
        })
        .push(folder.id.as_str());
    }
    Err(usage(match (&live[..], cleaned.last()) {
        ([only], _) => return Ok(home.deploy(only)),
        ([], Some(last)) => {
            format!(
                "every deploy that begins with `{typed}` is cleaned; give a whole id, such as {last}"
            )
        }
        ([], None) => {
            let hint = suggestion(&prefix, all.iter().map(|folder| folder.id.as_str()));
            let other =
                if home.is_sandbox() { "" } else { ", and `mudeck list --sandbox` the sandbox's" };
            format!(
                "no deploy begins with `{typed}`{hint}; `mudeck list` shows those in {}{other}",
                home.base().display()
            )
        }
        _ => format!("`{typed}` could be {}; give more of the id", live.join(" or ")),
    }))
}
