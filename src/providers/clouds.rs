//! What is asked of a cloud as a whole, whichever it is.

use super::aws::support::{Aws, machine};
use crate::engine::{Context, Result};

pub struct Identity {
    /// The key of `account` among a deploy's accounts.
    pub key: String,
    pub account: String,
    pub caller: String,
    pub custom_endpoint: Option<String>,
}

pub async fn identify(cx: &Context) -> Result<Identity> {
    let aws = Aws::connect(cx).await?;
    Ok(Identity {
        key: cx.site.profile.clone().unwrap_or_default(),
        account: aws.account().to_owned(),
        caller: aws.identity().to_owned(),
        custom_endpoint: aws.custom_endpoint(),
    })
}

pub fn is_loopback(endpoint: &str) -> bool {
    let url = reqwest::Url::parse(endpoint).ok();
    let host = url.as_ref().and_then(|url| url.host_str()).unwrap_or_default().trim_matches(['[', ']']);
    let is_local = |ip: std::net::IpAddr| ip.to_canonical().is_loopback() || ip.is_unspecified();
    host.parse().map_or_else(|_| host.split('.').any(|label| label == "localhost"), is_local)
}

/// The ids of this machine and of what it stands on, if it is at this site.
pub async fn footing(cx: &Context) -> Result<Vec<String>> {
    match &*cx.site.cloud {
        "AWS" => machine::footing(cx).await,
        _ => Ok(Vec::new()),
    }
}

/// The networks whose private addresses this machine can reach.
pub async fn networks_in_reach(cx: &Context) -> Result<Vec<String>> {
    match &*cx.site.cloud {
        "AWS" => Ok(machine::position(cx)
            .await?
            .map(|position| [position.peers, vec![position.network]].concat())
            .unwrap_or_default()),
        _ => Ok(Vec::new()),
    }
}
