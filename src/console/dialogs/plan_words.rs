//! What is said around a plan: what it is for, its warnings, and how much goes.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use mudeck_app::queries::{PlanRequest, Proposal};
use mudeck_app::report::{Line, Tone, plan};
use mudeck_model::text::count;
use mudeck_model::{CautionKind, Order, RunKind};

use crate::flags::Reader;

const LONGEST_NAMES: usize = 36;

fn some_or(resources: &[String], whole: &str) -> String {
    match resources.join(", ") {
        _ if resources.is_empty() => whole.to_owned(),
        names if names.len() <= LONGEST_NAMES => names,
        _ => count(resources.len(), "resource"),
    }
}

pub fn title(request: &PlanRequest, is_repair: bool, order: Option<&Order>) -> String {
    let purpose = match request {
        PlanRequest::Deploy(_) | PlanRequest::Saved(_) => match order {
            Some(order) => format!("{} {}", order.approval.plan.kind.word(), order.deploy.id),
            None => "deploy".to_owned(),
        },
        PlanRequest::Power(it) => format!("{} {}", it.power.word(), some_or(&it.resources, &it.id)),
        PlanRequest::Cleanup(it) => {
            let pronoun = if it.scope.only.len() == 1 { "it" } else { "them" };
            let has_users = it.scope.with_users && !it.scope.only.is_empty();
            let users =
                if has_users { format!(" and what needs {pronoun}") } else { String::new() };
            format!("tear down {}{users}", some_or(&it.scope.only, &it.id))
        }
        PlanRequest::Groom(it) => match (some_or(&it.scope.only, &it.id), it.revision) {
            (subject, Some(revision)) if it.revive => {
                format!("build {subject} again from revision {revision}")
            }
            (subject, Some(revision)) => format!("take {subject} back to revision {revision}"),
            (subject, _) if it.revive => format!("build {subject} again"),
            (subject, _) if is_repair => format!("repair {subject}"),
            (subject, _) if it.files.is_some() => format!("groom {subject} to the new basket"),
            (subject, _) if it.parameters.is_empty() => format!("groom {subject}"),
            (subject, _) => {
                let names = Vec::from_iter(it.parameters.keys().map(String::as_str)).join(", ");
                format!("groom {subject} with another {names}")
            }
        },
    };
    format!("Plan to {purpose}")
}

/// All that the operator should weigh, the gravest first.
pub fn warnings(proposal: &Proposal) -> Vec<Line> {
    use CautionKind::*;
    let plan = &proposal.order.approval.plan;
    let of_kinds = |kinds: &'static [CautionKind], tone| {
        let all = kinds.iter().flat_map(|kind| {
            let cautions =
                plan.steps.iter().flat_map(|it| it.cautions.iter().map(|own| (&it.resource, own)));
            cautions.filter(|(_, caution)| caution.kind == *kind)
        });
        let once: IndexSet<_> =
            all.map(|(resource, it)| (resource, it.kind.label(), &it.text)).collect();
        once.into_iter().map(move |(resource, label, text)| {
            Line::new(Tone::Strong, resource).and(tone, format!(" {label}: {text}"))
        })
    };
    let notes = plan.notes().map(|notice| Line::new(Tone::Warning, notice));
    let of_basket = proposal.warnings.findings.iter().map(|finding| {
        Line::new(Tone::Warning, format!("line {}: {}", finding.line, finding.message))
    });
    let all = of_kinds(&[Data, Irreversible, Interrupts], Tone::Bad)
        .chain(notes)
        .chain(of_kinds(&[Open], Tone::Bad))
        .chain(of_basket)
        .chain(of_kinds(&[Slow], Tone::Warning));
    all.map(|line| Reader::InPlan.line(&line)).collect()
}

/// Such as `Deletes 12 resources, 3 with data: 32 to delete.`
pub fn totals(order: &Order) -> Line {
    let plan = &order.approval.plan;
    let deletes = || plan.steps.iter().filter(|step| step.action.deletes());
    let going: BTreeSet<_> = deletes().map(|step| &step.resource).collect();
    if plan.kind != RunKind::Cleanup || going.is_empty() {
        return Line::new(Tone::Strong, format!("{}.", plan::summary(plan)));
    }
    let with_data =
        deletes().filter(|step| step.cautions.iter().any(|it| it.kind == CautionKind::Data));
    let data = match BTreeSet::from_iter(with_data.map(|step| &step.resource)).len() {
        0 => String::new(),
        count => format!(", {count} with data"),
    };
    let (resources, environment) = (count(going.len(), "resource"), &order.deploy.environment);
    Line::new(Tone::Bad, format!("Deletes {resources} from {environment}{data}. "))
        .and(Tone::Strong, format!("Parts: {}.", plan::summary(plan)))
}
