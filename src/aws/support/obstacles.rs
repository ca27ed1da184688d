//! What AWS would refuse of a plan: permissions that the caller lacks, quotas that it would pass,
//! and whatever a type knows of itself.

use std::collections::BTreeSet;

use aws_sdk_iam::types::PolicyEvaluationDecisionType as Decision;
use futures::future::{BoxFuture, join_all};
use mudeck_engine::{KindInfo, Result};
use mudeck_model::Part;
use mudeck_provider::cloud::{Obstacle, Work};

use super::ec2::Listed;
use super::{Aws, Tolerate, arn, capabilities};

/// The verbs of the actions that a deletion needs, among all those of a kind.
const REMOVING: [&str; 6] =
    [":Delete", ":Terminate", ":Release", ":Deregister", ":Detach", ":Unsub"];
const MOST_NAMED: usize = 12;

/// A limit on how many objects of a kind a region holds.
pub struct Quota {
    pub kind: &'static KindInfo,
    /// The service's code and the quota's, in Service Quotas.
    pub codes: (&'static str, &'static str),
    pub count: for<'a> fn(&'a Aws) -> BoxFuture<'a, Result<usize>>,
}

impl Quota {
    pub const fn of<K: Listed>(service: &'static str, quota: &'static str) -> Self {
        let count = count::<K>;
        Self { kind: K::INFO, codes: (service, quota), count }
    }
}

fn count<K: Listed>(aws: &Aws) -> BoxFuture<'_, Result<usize>> {
    Box::pin(async move { Ok(K::list(aws, None).await?.len()) })
}

/// Why a new object for this part is sure to be refused, if it is.
pub type Refusal = for<'a> fn(&'a Aws, &'a Part) -> BoxFuture<'a, Result<Option<String>>>;

pub async fn find(aws: &Aws, work: &Work<'_>) -> Vec<Obstacle> {
    let advisory = &aws.advisory();
    let quotas = capabilities::all().flat_map(|each| each.quotas);
    let quotas: Vec<_> = quotas.map(|quota| passed_quota(advisory, quota, work)).collect();
    let refusal_of = |part| Some((capabilities::of_type(type_of(part))?.refusal?)(aws, part));
    let refusals: Vec<_> = work.new_parts.iter().copied().filter_map(refusal_of).collect();
    let (lacking, quotas, refusals) =
        tokio::join!(lacking_permissions(advisory, work), join_all(quotas), join_all(refusals));
    let likely = [lacking].into_iter().chain(quotas).flatten().flatten().map(Obstacle::Likely);
    likely.chain(refusals.into_iter().flatten().flatten().map(Obstacle::Certain)).collect()
}

fn type_of(part: &Part) -> &str {
    part.resource.type_name()
}

async fn passed_quota(aws: &Aws, quota: &Quota, work: &Work<'_>) -> Result<Option<String>> {
    let added = work.new_parts.iter().filter(|part| part.kind == quota.kind.name).count();
    if added == 0 {
        return Ok(None);
    }
    let (service, code) = quota.codes;
    let request = aws.quotas().get_service_quota().service_code(service).quota_code(code);
    let (reply, there) = tokio::try_join!(aws.read(request), (quota.count)(aws))?;
    let limit = reply.quota.and_then(|quota| quota.value);
    Ok(limit.filter(|limit| (there + added) as f64 > *limit).map(|limit| {
        format!(
            "{} allows {limit} {}s and has {there}, and this adds {added}; ask Service Quotas to \
             raise {code}, or delete some",
            aws.region(),
            quota.kind.noun
        )
    }))
}

/// The user or role whose policies decide. None for the root user and for a federated one.
async fn principal(aws: &Aws) -> Result<Option<String>> {
    let Some((_, session)) = aws.identity().split_once(":assumed-role/") else {
        return Ok(aws.identity().contains(":user/").then(|| aws.identity().to_owned()));
    };
    // A session's ARN lacks the role's path.
    let name = session.split('/').next().unwrap_or_default();
    let role = aws.read(aws.iam().get_role().role_name(name)).await.if_allowed()?;
    let pathless = || arn::build("iam", aws.region(), aws.account(), &format!("role/{name}"));
    Ok(Some(role.and_then(|reply| reply.role).map_or_else(pathless, |role| role.arn)))
}

async fn lacking_permissions(aws: &Aws, work: &Work<'_>) -> Result<Option<String>> {
    let removing = work.to_delete.iter().filter(|it| REMOVING.iter().any(|verb| it.contains(verb)));
    let actions: BTreeSet<_> =
        work.to_write.iter().chain(removing).map(|it| it.to_string()).collect();
    let Some(principal) = principal(aws).await?.filter(|_| !actions.is_empty()) else {
        return Ok(None);
    };
    let region = aws_sdk_iam::types::ContextEntry::builder()
        .context_key_name("aws:RequestedRegion")
        .context_key_type("string".into())
        .context_key_values(aws.region());
    let request = aws
        .iam()
        .simulate_principal_policy()
        .policy_source_arn(principal)
        .set_action_names(Some(actions.into_iter().collect()))
        .context_entries(region.build());
    let mut results = aws.pages(request, |page| page.evaluation_results()).await?;
    // A condition that the simulator cannot judge says nothing either way.
    results.retain(|it| {
        it.eval_decision != Decision::Allowed && it.missing_context_values().is_empty()
    });
    let mut names: Vec<_> = results.into_iter().map(|result| result.eval_action_name).collect();
    if let more @ 1.. = names.len().saturating_sub(MOST_NAMED) {
        names.splice(MOST_NAMED.., [format!("and {more} more")]);
    }
    Ok((!names.is_empty()).then(|| {
        format!(
            "these credentials may lack {}; `mudeck policy BASKET` prints the permissions needed",
            names.join(", ")
        )
    }))
}
