//! A pool's release: an instance refresh, watched until it has succeeded or been rolled back.

use std::collections::BTreeSet;

use aws_sdk_autoscaling::types::{
    AutoScalingGroup, DesiredConfiguration, InstanceRefresh, InstanceRefreshStatus as Status,
    RefreshPreferences, ScaleInProtectedInstances, StandbyInstances,
};
use mudeck_model::Rollout;
use mudeck_model::clock::{scaled, seconds};
use mudeck_model::text::brief;
use mudeck_provider::remote::Play;

use super::roster::{self, Balancers, Failures};
use super::service;
use crate::support::ec2::text;
use crate::support::prelude::*;

async fn latest(aws: &Aws, group: &str) -> Result<Option<InstanceRefresh>> {
    let request = aws.scaling_groups().describe_instance_refreshes().auto_scaling_group_name(group);
    let listed = aws.read(request.max_records(1)).await?.instance_refreshes;
    Ok(listed.into_iter().flatten().next())
}

fn has_ended(refresh: &InstanceRefresh) -> bool {
    use Status::{Cancelled, Failed, RollbackFailed, RollbackSuccessful, Successful};
    matches!(
        refresh.status(),
        Some(Successful | Failed | Cancelled | RollbackFailed | RollbackSuccessful)
    )
}

fn is_advancing(refresh: &InstanceRefresh) -> bool {
    matches!(refresh.status(), Some(Status::Pending | Status::InProgress | Status::Baking))
}

/// A group has one at a time.
pub async fn active(aws: &Aws, group: &str) -> Result<Option<InstanceRefresh>> {
    Ok(latest(aws, group).await?.filter(|refresh| !has_ended(refresh)))
}

/// The revision that a refresh is moving its group to, if it names one.
pub fn aim(refresh: &InstanceRefresh) -> Option<String> {
    let template = refresh.desired_configuration()?.launch_template()?;
    is_advancing(refresh).then(|| roster::revision_of(Some(template)))
}

fn words(refresh: &InstanceRefresh) -> String {
    let status = refresh.status().map(AsRef::as_ref);
    Vec::from_iter(status.into_iter().chain(refresh.status_reason())).join(": ")
}

pub struct Refresh<'a> {
    pub aws: &'a Aws,
    pub part: &'a Address,
    /// The group's.
    pub name: &'a str,
    /// What its members are to have.
    pub revision: &'a str,
    pub rollout: Rollout,
    pub play: Option<&'a Play<String>>,
    /// The id of the last failed launch that is not this release's.
    pub since: Option<&'a str>,
}

impl Refresh<'_> {
    pub async fn run(&self) -> Result<()> {
        let aws = self.aws;
        // A run that was killed may have left this very release going.
        if self.clear_the_way().await? {
            return self.watch().await;
        }
        let group = service::require(aws, self.name).await?;
        let Some(present) = roster::other_revision(&group, self.revision) else {
            return self.point_group(self.revision).await;
        };
        // AWS cannot roll back to `$Latest` or `$Default`, which an adopted group may have.
        if roster::revision_of(group.launch_template()).contains('$') {
            self.point_group(&present).await?;
        }
        let balancers = Balancers::of(aws, &group).await?;
        let serves = |id: &&str| balancers.is_empty() || balancers.is_served_by(id);
        let has_service = roster::ids(roster::in_service(&group)).iter().any(serves);
        match self.rollout.batch.filter(|_| has_service) {
            Some(batch) => {
                self.start(self.in_batches(&group, batch, &balancers), true).await?;
                self.watch().await
            }
            None => self.replace_all().await,
        }
    }

    /// Ends any refresh that leads elsewhere. True if one that leads to our revision is going.
    async fn clear_the_way(&self) -> Result<bool> {
        let aws = self.aws;
        while let Some(refresh) = active(aws, self.name).await? {
            if aim(&refresh).as_deref() == Some(self.revision) {
                return Ok(true);
            }
            if is_advancing(&refresh) {
                let request = aws.scaling_groups().cancel_instance_refresh();
                let request = request.auto_scaling_group_name(self.name);
                let cancelled = aws.change(request.wait_for_transitioning_instances(false)).await;
                cancelled.unless("ActiveInstanceRefreshNotFound")?;
            }
            aws.cx.wait(format!("waiting for an earlier refresh: {}", words(&refresh))).await?;
        }
        Ok(false)
    }

    async fn point_group(&self, revision: &str) -> Result<()> {
        let request = self.aws.scaling_groups().update_auto_scaling_group();
        let request = request.auto_scaling_group_name(self.name);
        self.aws.change(request.launch_template(roster::specification(revision))).await.map(drop)
    }

    /// Each batch is launched before the members that it replaces are terminated.
    fn in_batches(
        &self,
        group: &AutoScalingGroup,
        batch: usize,
        balancers: &Balancers,
    ) -> RefreshPreferences {
        let desired = usize::try_from(group.desired_capacity.unwrap_or(1)).unwrap_or(1).max(1);
        let extra = i32::try_from((batch * 100 / desired).clamp(1, 100)).unwrap_or(100);
        // AWS heeds a balancer only if the group does. Otherwise it must outwait our own verdict.
        let heeds_health = balancers.is_empty() || text(group.health_check_type()).contains("ELB");
        let patience = i32::try_from(self.rollout.timeout).unwrap_or_default();
        RefreshPreferences::builder()
            .min_healthy_percentage(100)
            .max_healthy_percentage(100 + extra)
            .instance_warmup(if heeds_health { 30 } else { patience + 60 })
            .auto_rollback(true)
            .build()
    }

    /// With `is_reversible`, the group itself moves to the revision only if the refresh succeeds.
    async fn start(&self, mut preferences: RefreshPreferences, is_reversible: bool) -> Result<()> {
        preferences.skip_matching = Some(true);
        preferences.scale_in_protected_instances = Some(ScaleInProtectedInstances::Refresh);
        preferences.standby_instances = Some(StandbyInstances::Ignore);
        let template = roster::specification(self.revision);
        let desired = DesiredConfiguration::builder().launch_template(template).build();
        let request = self
            .aws
            .scaling_groups()
            .start_instance_refresh()
            .auto_scaling_group_name(self.name)
            .set_desired_configuration(is_reversible.then_some(desired))
            .preferences(preferences);
        // An attempt that had no answer may have started it.
        self.aws.change(request).await.unless("InstanceRefreshInProgress").map(drop)
    }

    /// Nothing serves, or the basket says `batch: all`, so health holds nothing up.
    async fn replace_all(&self) -> Result<()> {
        let aws = self.aws;
        self.point_group(self.revision).await?;
        let at_once = RefreshPreferences::builder().min_healthy_percentage(0).instance_warmup(0);
        self.start(at_once.max_healthy_percentage(100).build(), false).await?;
        loop {
            let group = service::require(aws, self.name).await?;
            if roster::other_revision(&group, self.revision).is_none() {
                return Ok(());
            }
            aws.cx.wait("replacing all its members").await?;
        }
    }

    async fn watch(&self) -> Result<()> {
        let (aws, cx) = (self.aws, &self.aws.cx);
        let patience = seconds(self.rollout.timeout);
        let mut deadline = cx.working_time() + scaled(patience);
        // It lasts until another member is healthy, since AWS replaces one that is not.
        let (mut complaint, mut proven) = (None, BTreeSet::new());
        loop {
            let refresh = latest(aws, self.name).await?;
            let refresh = refresh.unwrap_or_else(|| InstanceRefresh::builder().build());
            if refresh.status() == Some(&Status::Successful) {
                return Ok(());
            }
            if refresh.status().is_some() && !is_advancing(&refresh) {
                return self.roll_back(complaint.unwrap_or("AWS ended the refresh".into())).await;
            }
            let group = service::require(aws, self.name).await?;
            roster::show_members(aws, self.part, &group).await?;
            let newcomers = roster::ids(roster::in_service(&group).filter(|it| self.is_new(it)));
            if let Some(play) = self.play {
                let (ids, began) = (newcomers.iter().map(|id| (*id).to_owned()), cx.working_time());
                match play.groom_newcomers(cx, &ids.collect::<Vec<_>>()).await {
                    Err(Fault::Failed(cause)) => return self.roll_back(cause).await,
                    outcome => outcome?,
                }
                deadline += cx.working_time().saturating_sub(began);
            }
            let balancers = Balancers::of(aws, &group).await?;
            for id in newcomers.iter().filter(|id| balancers.complaint(id).is_none()) {
                if proven.insert((*id).to_owned()) {
                    complaint = None;
                    cx.restart_timeout();
                }
            }
            // A batch's time begins once the one before it has been drained.
            if complaint.is_none() {
                deadline = cx.working_time() + scaled(patience);
            }
            let failures = Failures::of(aws, &group).await?.since(self.since);
            let unhealthy = newcomers.iter().find_map(|id| balancers.complaint(id));
            complaint = unhealthy.or(failures.reason().map(str::to_owned)).or(complaint);
            match complaint.clone() {
                Some(cause) if failures.are_hopeless() => return self.roll_back(cause).await,
                Some(cause) if cx.working_time() > deadline => {
                    let cause = format!("not healthy after {}: {cause}", brief(patience));
                    return self.roll_back(cause).await;
                }
                Some(cause) => {
                    cx.restart_timeout();
                    cx.wait(format!("waiting for health: {cause}")).await?;
                }
                None => cx.wait(format!("{} replaced; {}", proven.len(), words(&refresh))).await?,
            }
        }
    }

    fn is_new(&self, member: &aws_sdk_autoscaling::types::Instance) -> bool {
        roster::revision_of(member.launch_template()) == self.revision
    }

    /// It always fails, once the new members have gone.
    async fn roll_back(&self, cause: String) -> Result<()> {
        let aws = self.aws;
        aws.cx.restart_timeout();
        while let Some(refresh) = active(aws, self.name).await? {
            if is_advancing(&refresh) {
                let request = aws.scaling_groups().rollback_instance_refresh();
                let asked = aws.change(request.auto_scaling_group_name(self.name)).await;
                asked.unless("ActiveInstanceRefreshNotFound")?;
            }
            aws.cx.wait(format!("rolling back, since {cause}")).await?;
        }
        roster::show_members(aws, self.part, &service::require(aws, self.name).await?).await?;
        let ending = match latest(aws, self.name).await? {
            Some(it) if it.status() == Some(&Status::RollbackSuccessful) => {
                "the release was rolled back".to_owned()
            }
            other => format!("its refresh is {}", other.as_ref().map(words).unwrap_or_default()),
        };
        Err(Fault::Failed(format!(
            "{cause}; {ending}; groom with a fix, or with the earlier basket"
        )))
    }
}
