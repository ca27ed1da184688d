//! The origin access control with which a distribution signs its requests to buckets.
//!
//! It can have no tags, so it is named after its distribution, made after it and deleted before it.
//! There is then never one that a search for the deploy's tag would miss.

use aws_sdk_cloudfront::types::{
    OriginAccessControlConfig, OriginAccessControlOriginTypes, OriginAccessControlSigningBehaviors,
    OriginAccessControlSigningProtocols,
};

use crate::support::prelude::*;

fn name_for(distribution: &str) -> String {
    format!("mudeck-{distribution}")
}

/// Its id, if the distribution has one of ours.
pub async fn find(aws: &Aws, distribution: &str) -> Result<Option<String>> {
    let request = aws.cloudfront().list_origin_access_controls();
    let all = aws
        .pages(request, |page| page.origin_access_control_list().map_or(&[], |list| list.items()))
        .await?;
    Ok(all.into_iter().find(|each| each.name == name_for(distribution)).map(|own| own.id))
}

pub async fn find_or_create(aws: &Aws, distribution: &str) -> Result<String> {
    let config = OriginAccessControlConfig::builder()
        .name(name_for(distribution))
        .description(format!("For the deploy {}", aws.deploy_id()))
        .origin_access_control_origin_type(OriginAccessControlOriginTypes::S3)
        .signing_behavior(OriginAccessControlSigningBehaviors::Always)
        .signing_protocol(OriginAccessControlSigningProtocols::Sigv4)
        .build()
        .complete()?;
    let request = aws.cloudfront().create_origin_access_control();
    let request = request.origin_access_control_config(config);
    loop {
        if let Some(id) = find(aws, distribution).await? {
            return Ok(id);
        }
        // Its name is unique, so a repeat makes no twin.
        let reply = aws.change(request.clone()).await.unless("OriginAccessControlAlreadyExists")?;
        match reply.and_then(|reply| reply.origin_access_control) {
            Some(made) => return Ok(made.id),
            None => aws.cx.wait("waiting for its origin access control to be listed").await?,
        }
    }
}

/// One that somebody has given to another distribution stays.
pub async fn delete(aws: &Aws, id: &str) -> Result<()> {
    let request = aws.cloudfront().get_origin_access_control().id(id);
    let Some(found) = aws.read(request).await.found()? else { return Ok(()) };
    let request = aws.cloudfront().delete_origin_access_control().id(id).set_if_match(found.e_tag);
    aws.delete(request).await.unless("OriginAccessControlInUse").map(drop)
}
