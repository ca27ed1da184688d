//! The key `kms_key_id`, for every type that AWS can encrypt with a key of the operator's.

use aws_sdk_kms::types::KeyManagerType;

use super::declaring::*;
use super::errors::ErrorSigns;
use super::prelude::{Aws, Context, Fault, Result, Tolerate};

/// What the services need of a caller that gives them a key.
const TO_USE: &str = "kms:DescribeKey kms:CreateGrant kms:Decrypt kms:Encrypt kms:GenerateDataKey";

service! {
    client: kms from aws_sdk_kms,
    prefix: "kms",
    errors: ErrorSigns::NONE,
    operations(Read): [describe_key],
}

pub fn kms_key(about: &'static str) -> Key {
    key("kms_key_id", text(), about).alias(&["kms_key", "kms_encryption_key_id"])
}

/// The ARN of a key that is written as its id, its ARN or an alias. Some services take only the
/// ARN, and all give it back, so that is what is compared.
pub fn key_arn(scope: &mut Scope, written: &Node) -> Option<Expr> {
    let word = written.as_text()?.to_owned();
    scope.needs(TO_USE);
    let is_key_arn = word.starts_with("arn:") && word.contains(":key/");
    if is_key_arn || scope.holds_reference(&word) {
        return Some(word.into());
    }
    let (site, about, typed) = (scope.site.clone(), format!("key {word}"), word.clone());
    Some(scope.ask(&site, &about, written, |cx| look_up(cx, typed)).unwrap_or(word).into())
}

/// The resource's `kms_key_id`, where that can change in place. It is empty once it has been taken
/// out of the basket, and None if the basket has never had it.
pub fn changeable<K: Kind>(scope: &mut Scope, recorded: fn(K) -> Option<String>) -> Option<Expr> {
    let written = scope.spec.get("kms_key_id").clone();
    key_arn(scope, &written).or_else(|| was_set(scope, recorded).then(Expr::default))
}

async fn look_up(cx: Context, word: String) -> Result<String> {
    let aws = Aws::connect(&cx).await?;
    let reply = aws.read(aws.kms().describe_key().key_id(&word)).await.found()?;
    let key = reply.and_then(|reply| reply.key_metadata).filter(|key| key.enabled);
    key.and_then(|key| key.arn).ok_or_else(|| {
        let region = aws.region();
        Fault::Failed(format!("{region} has no enabled KMS key `{word}`; an alias begins `alias/`"))
    })
}

/// The key, unless it is one that AWS manages, which a basket gets by naming none.
pub async fn unless_default(aws: &Aws, key: &str) -> Result<Option<String>> {
    if key.is_empty() {
        return Ok(None);
    }
    let reply = aws.read(aws.kms().describe_key().key_id(key)).await.found()?;
    let metadata = reply.and_then(|reply| reply.key_metadata);
    Ok(metadata.filter(|key| key.key_manager != Some(KeyManagerType::Aws)).and_then(|key| key.arn))
}
