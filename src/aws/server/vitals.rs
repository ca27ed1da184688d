//! An instance's status checks and metrics.

use std::collections::BTreeMap;

use aws_sdk_ec2::types::{InstanceStatus, InstanceStatusEvent, SummaryStatus};

use crate::support::ec2::text;
use crate::support::prelude::*;

/// The call takes no filter by tag, so one listing of the region serves every server.
pub async fn health(aws: &Aws, id: &str) -> Result<Health> {
    let list = async {
        let request = aws.ec2().describe_instance_status();
        let statuses = aws.pages(request, |page| page.instance_statuses()).await?;
        let by_id = statuses.iter().map(|status| (text(status.instance_id()), judge(status)));
        Ok(by_id.collect::<BTreeMap<_, _>>())
    };
    let listed = aws.cx.shared_read("instance statuses", list).await?.get(id).cloned();
    Ok(listed
        .unwrap_or_else(|| HealthState::Unknown.because("AWS has no status checks for it yet")))
}

fn judge(status: &InstanceStatus) -> Health {
    let checks = [
        ("system", status.system_status().and_then(|check| check.status())),
        ("instance", status.instance_status().and_then(|check| check.status())),
    ];
    let volumes = status.attached_ebs_status().and_then(|check| check.status());
    let failed = checks.iter().find(|(_, result)| *result == Some(&SummaryStatus::Impaired));
    let undecided = checks.iter().find(|(_, result)| *result != Some(&SummaryStatus::Ok));
    // An event that is over stays listed for a week, with a word in brackets before it.
    let is_ahead = |event: &&InstanceStatusEvent| !text(event.description()).starts_with('[');
    if let Some((check, _)) = failed {
        HealthState::Down.because(format!("its {check} status check fails"))
    } else if volumes == Some(&SummaryStatus::Impaired) {
        HealthState::Degraded.because("its volumes' status check fails")
    } else if let Some(event) = status.events().iter().find(is_ahead) {
        let (code, words) = (text(event.code().map(AsRef::as_ref)), text(event.description()));
        HealthState::Degraded.because(format!("AWS has scheduled {code}: {words}"))
    } else if let Some((check, result)) = undecided {
        let result = result.map_or("missing", AsRef::as_ref);
        HealthState::Unknown.because(format!("its {check} status check is {result}"))
    } else {
        HealthState::Ok.because("checks pass")
    }
}

/// Without detailed monitoring, they come every five minutes.
pub fn metrics(dimension: &str, value: &str) -> Vec<Metric> {
    let machine = Measured::new("AWS/EC2", dimension, value).every(300);
    vec![
        machine.cpu(),
        machine.per_second("Network in", "NetworkIn", Unit::BytesPerSecond),
        machine.per_second("Network out", "NetworkOut", Unit::BytesPerSecond),
    ]
}
