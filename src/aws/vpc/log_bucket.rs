//! The policy of a bucket that a flow log goes to. When a flow log is made, AWS overwrites that
//! policy with its own. So the policy is noted first and put back after, with our two statements.

use mudeck_model::Token;
use mudeck_store::Guard;
use serde_json::json;

use crate::bucket::Statements;
use crate::support::prelude::*;
use crate::support::{Policy, arn};

pub const PERMISSIONS: &str =
    "s3:GetBucketLocation s3:GetBucketPolicy s3:PutBucketPolicy s3:DeleteBucketPolicy";

/// A bucket whose policy we may edit. Nothing else in this store edits it meanwhile.
pub struct LogBucket {
    /// In the bucket's region.
    aws: Aws,
    name: String,
    /// The ARN under which the logs are put.
    destination: String,
    /// What the ARN of the flow log's delivery matches.
    source: String,
    /// The flow log's.
    token: Token,
    _lock: Guard,
}

impl LogBucket {
    /// None if there is no such bucket, or the caller may not read its policy. AWS then leaves the
    /// policy alone too.
    pub async fn open(aws: &Aws, destination: Option<&str>, token: &Token) -> Result<Option<Self>> {
        let Some((_, path)) = destination.and_then(|arn| arn.split_once(":s3:::")) else {
            return Ok(None);
        };
        let name = path.split('/').next().unwrap_or(path).to_owned();
        let located = aws.read(aws.s3().get_bucket_location().bucket(&name)).await;
        let region = match located.if_allowed().found()?.flatten() {
            Some(reply) => crate::bucket::region_of(reply.location_constraint()),
            None => aws.region().to_owned(),
        };
        let bucket = Self {
            _lock: aws.cx.exclusive(&format!("bucket-{name}")).await?,
            aws: aws.in_region(&region).await?,
            destination: destination.unwrap_or_default().trim_end_matches('/').to_owned(),
            source: aws.arn("logs", "*"),
            token: token.clone(),
            name,
        };
        Ok(bucket.policy().await.if_allowed()?.map(|_| bucket))
    }

    async fn policy(&self) -> Result<Policy> {
        crate::bucket::policy_of(&self.aws, &self.name).await
    }

    /// What was noted and has yet to be put back, or else what the bucket has.
    async fn own_policy(&self) -> Result<Policy> {
        match self.aws.cx.session.stored().note(&self.token).await? {
            Some(noted) => Ok(noted),
            None => self.policy().await,
        }
    }

    pub async fn note_policy(&self) -> Result<()> {
        let stored = self.aws.cx.session.stored();
        Ok(stored.save_note(&self.token, &self.own_policy().await?).await?)
    }

    /// Puts back what was noted, with our statements or without them.
    pub async fn restore(&self, admits_logs: bool) -> Result<()> {
        let (account, mut policy) = (self.aws.account(), self.own_policy().await?);
        let grants = [
            ("s3:PutObject", format!("{}/AWSLogs/{account}/*", self.destination)),
            ("s3:GetBucketAcl", arn::build("s3", self.aws.region(), "", &self.name)),
        ];
        for (action, resource) in grants {
            let sid = Statements::added_sid(&format!("{} {action}", self.token));
            let statement = json!({
                "Sid": sid,
                "Effect": "Allow",
                "Principal": {"Service": "delivery.logs.amazonaws.com"},
                "Action": action,
                "Resource": resource,
                "Condition": {
                    "StringEquals": {"aws:SourceAccount": account},
                    "ArnLike": {"aws:SourceArn": self.source},
                },
            });
            policy = policy.with_statement(&sid, admits_logs.then_some(statement));
        }
        if policy != self.policy().await? {
            let written = crate::bucket::set_policy(&self.aws, &self.name, &policy).await;
            written.if_allowed().found()?;
        }
        Ok(self.aws.cx.session.stored().delete_note(&self.token).await?)
    }
}
