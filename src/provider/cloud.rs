//! What is asked of a cloud as a whole, whichever it is.

use super::aws::support::{Aws, machine};
use super::google::support::{self as google, Google};
use crate::engine::{Context, Result};
use crate::model::Site;

pub struct Identity {
    /// The key of `account` among a deploy's accounts.
    pub key: String,
    pub account: String,
    pub caller: String,
    pub custom_endpoint: Option<String>,
}

pub async fn identify(cx: &Context) -> Result<Identity> {
    if cx.site.is_google() {
        let (google, project) = (Google::connect(cx).await?, cx.site.project.clone());
        let (caller, custom_endpoint) =
            (google.caller().to_owned(), google.endpoint().map(str::to_owned));
        return Ok(Identity {
            key: format!("Google {project}"),
            account: project,
            caller,
            custom_endpoint,
        });
    }
    let aws = Aws::connect(cx).await?;
    Ok(Identity {
        key: cx.site.profile.clone().unwrap_or_default(),
        account: aws.account().to_owned(),
        caller: aws.identity().to_owned(),
        custom_endpoint: aws.custom_endpoint(),
    })
}

/// The ids of this machine and of what it stands on, if it is at this site.
pub async fn footing(cx: &Context) -> Result<Vec<String>> {
    match &*cx.site.cloud {
        Site::AWS => machine::footing(cx).await,
        Site::GOOGLE => google::machine::footing(cx).await,
        _ => Ok(Vec::new()),
    }
}

/// The networks whose private addresses this machine can reach.
pub async fn networks_in_reach(cx: &Context) -> Result<Vec<String>> {
    match &*cx.site.cloud {
        Site::AWS => Ok(machine::position(cx)
            .await?
            .map(|position| [position.peers, vec![position.network]].concat())
            .unwrap_or_default()),
        Site::GOOGLE => Ok(google::machine::position(cx)
            .await?
            .map(|(network, _)| network)
            .into_iter()
            .collect()),
        _ => Ok(Vec::new()),
    }
}

/// The end of what a server has written to its serial port.
pub async fn console_output(cx: &Context, server: &str) -> Result<String> {
    if cx.site.is_google() {
        google::machine::serial_port(&Google::connect(cx).await?, server, 1).await
    } else {
        super::aws::log::events::console_output(cx, server).await
    }
}
