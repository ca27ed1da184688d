//! The key that a bucket encrypts new objects with. An empty one is S3's own.

use aws_sdk_s3::types::{
    ServerSideEncryption, ServerSideEncryptionByDefault, ServerSideEncryptionConfiguration,
    ServerSideEncryptionRule,
};

use crate::support::prelude::*;

pub async fn read(aws: &Aws, bucket: &str) -> Result<String> {
    let reply = aws.read(aws.s3().get_bucket_encryption().bucket(bucket)).await.found()?;
    let rule = reply.and_then(|reply| reply.server_side_encryption_configuration?.rules.pop());
    let default = rule.and_then(|rule| rule.apply_server_side_encryption_by_default);
    let by_kms = default.filter(|default| default.sse_algorithm != ServerSideEncryption::Aes256);
    Ok(by_kms.map(|it| it.kms_master_key_id.unwrap_or("alias/aws/s3".into())).unwrap_or_default())
}

pub async fn set(aws: &Aws, bucket: &str, key: &str) -> Result<()> {
    let algorithm = match key {
        "" => ServerSideEncryption::Aes256,
        _ => ServerSideEncryption::AwsKms,
    };
    let default = ServerSideEncryptionByDefault::builder().sse_algorithm(algorithm);
    let rule = ServerSideEncryptionRule::builder()
        .apply_server_side_encryption_by_default(
            default.set_kms_master_key_id(given(key)).build().complete()?,
        )
        // One data key then serves many objects, which spares most of the calls to KMS.
        .bucket_key_enabled(!key.is_empty());
    let all =
        ServerSideEncryptionConfiguration::builder().rules(rule.build()).build().complete()?;
    let request = aws.s3().put_bucket_encryption().bucket(bucket);
    aws.change(request.server_side_encryption_configuration(all)).await.map(drop)
}
