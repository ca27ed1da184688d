//! ARNs in every partition.

use mudeck_engine::Connect;
use mudeck_provider::compile::Scope;

use super::Aws;

pub fn partition(region: &str) -> &'static str {
    const PREFIXES: [(&str, &str); 7] = [
        ("cn-", "aws-cn"),
        ("us-gov-", "aws-us-gov"),
        ("us-iso-", "aws-iso"),
        ("us-isob-", "aws-iso-b"),
        ("us-isof-", "aws-iso-f"),
        ("eu-isoe-", "aws-iso-e"),
        ("eusc-", "aws-eusc"),
    ];
    PREFIXES
        .iter()
        .find(|(prefix, _)| region.starts_with(prefix))
        .map_or("aws", |(_, partition)| partition)
}

/// The region chooses the partition, and is left out for a global service.
pub fn build(service: &str, region: &str, account: &str, resource: &str) -> String {
    let shown_region = if matches!(service, "iam" | "s3" | "route53") { "" } else { region };
    format!("arn:{}:{service}:{shown_region}:{account}:{resource}", partition(region))
}

/// What follows an ARN's last `/` or `:`.
pub fn last_word(arn: &str) -> &str {
    arn.rsplit(['/', ':']).next().unwrap_or(arn)
}

/// None for text that is no ARN.
pub fn service(arn: &str) -> Option<&str> {
    arn.strip_prefix("arn:")?.split(':').nth(1)
}

/// None for text that is no ARN. It is empty in the ARN of something global.
pub fn region(arn: &str) -> Option<&str> {
    arn.split(':').nth(3)
}

/// The account that a resource is being compiled for, or zeros in `check`.
pub fn account(scope: &mut Scope) -> String {
    account_at(scope, &scope.site.clone())
}

/// The same, for another site.
pub fn account_at(scope: &mut Scope, site: &mudeck_model::Site) -> String {
    let node = scope.spec.clone();
    let account = scope.ask(site, "account", &node, |cx| async move {
        Ok(Aws::connect(&cx).await?.account().to_owned())
    });
    account.unwrap_or_else(|| "0".repeat(12))
}

/// An ARN in the account and region that a resource is being compiled for.
pub fn here(scope: &mut Scope, service: &str, resource: &str) -> String {
    let account = account(scope);
    build(service, &scope.site.region, &account, resource)
}
