//! A distribution's origins, as we hold them and as CloudFront does.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_cloudfront::types::{
    self, CustomHeaders, CustomOriginConfig, OriginCustomHeader, OriginSslProtocols, S3OriginConfig,
};

use super::quantity;
use crate::support::ec2::text;
use crate::support::prelude::*;

/// The headers that are added to requests, by their names.
pub type Headers<T = String> = BTreeMap<String, T>;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin<T: Text = String> {
    pub domain_name: T,
    pub path: T,
    pub connection_attempts: i32,
    pub connection_timeout: i32,
    /// None for a bucket.
    pub server: Option<Server>,
    /// Its requests to a bucket are signed.
    pub is_signed: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Server {
    pub protocol_policy: String,
    pub ssl_protocols: BTreeSet<String>,
    pub http_port: i32,
    pub https_port: i32,
}

pub fn headers_of(have: &types::Origin) -> Headers {
    let all = have.custom_headers().into_iter().flat_map(|headers| headers.items());
    all.map(|header| (header.header_name.clone(), header.header_value.clone())).collect()
}

/// Whether it has a control, or one of the identities that came before those.
pub fn is_signed(have: &types::Origin) -> bool {
    let has_identity =
        have.s3_origin_config().is_some_and(|it| !it.origin_access_identity.is_empty());
    has_identity || !text(have.origin_access_control_id()).is_empty()
}

impl Origin {
    pub fn read(have: &types::Origin) -> Self {
        let server = have.custom_origin_config().map(|custom| {
            let protocols = custom.origin_ssl_protocols().into_iter().flat_map(|it| it.items());
            Server {
                protocol_policy: custom.origin_protocol_policy.to_string(),
                ssl_protocols: protocols.map(ToString::to_string).collect(),
                http_port: custom.http_port,
                https_port: custom.https_port,
            }
        });
        Self {
            domain_name: have.domain_name.clone(),
            path: text(have.origin_path()),
            connection_attempts: have.connection_attempts.unwrap_or(3),
            connection_timeout: have.connection_timeout.unwrap_or(10),
            is_signed: server.is_none() && is_signed(have),
            server,
        }
    }

    /// Lays its settings over what CloudFront has under this id, and keeps the rest.
    pub fn over(
        &self,
        id: &str,
        have: Option<&types::Origin>,
        headers: &Headers,
    ) -> Result<types::Origin> {
        let blank = || types::Origin::builder().id(id).domain_name("").build().complete();
        let is_same_sort =
            |it: &&types::Origin| it.custom_origin_config.is_some() == self.server.is_some();
        let mut origin = have.filter(is_same_sort).cloned().map_or_else(blank, Ok)?;
        origin.domain_name.clone_from(&self.domain_name);
        origin.origin_path = Some(self.path.clone());
        origin.connection_attempts = Some(self.connection_attempts);
        origin.connection_timeout = Some(self.connection_timeout);
        let header = |(name, value)| {
            OriginCustomHeader::builder().header_name(name).header_value(value).build().ok()
        };
        let all = CustomHeaders::builder().quantity(quantity(headers.len()));
        let all = all.set_items(headers.iter().map(header).collect());
        origin.custom_headers = Some(all.build().complete()?);
        match &self.server {
            Some(server) => {
                origin.custom_origin_config = Some(server.over(origin.custom_origin_config.take())?)
            }
            None => drop(
                origin.s3_origin_config.get_or_insert_with(|| S3OriginConfig::builder().build()),
            ),
        }
        Ok(origin)
    }
}

impl Server {
    fn over(&self, have: Option<CustomOriginConfig>) -> Result<CustomOriginConfig> {
        let protocols = OriginSslProtocols::builder()
            .quantity(quantity(self.ssl_protocols.len()))
            .set_items(Some(self.ssl_protocols.iter().map(|it| it.as_str().into()).collect()));
        let blank = CustomOriginConfig::builder()
            .http_port(self.http_port)
            .https_port(self.https_port)
            .origin_protocol_policy(self.protocol_policy.as_str().into())
            // An update must give these, and they are CloudFront's own defaults.
            .origin_read_timeout(30)
            .origin_keepalive_timeout(5);
        let mut config = have.map_or_else(|| blank.build().complete(), Ok)?;
        (config.http_port, config.https_port) = (self.http_port, self.https_port);
        config.origin_protocol_policy = self.protocol_policy.as_str().into();
        config.origin_ssl_protocols = Some(protocols.build().complete()?);
        Ok(config)
    }
}
