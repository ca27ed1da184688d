//! A plan, for the operator to approve.

use indexmap::IndexMap;
use mudeck_model::{Action, Address, Caution, CautionKind, Order, Plan, Step};

use super::changes::change_lines;
use super::line::{Line, Tone};

pub fn mark(action: Action) -> Line {
    let (tone, sign) = match action {
        Action::Create => (Tone::Good, "+"),
        Action::Update | Action::LetGo => (Tone::Warning, "~"),
        Action::Replace => (Tone::Bad, "!"),
        Action::Delete | Action::DeleteReplaced => (Tone::Bad, "-"),
        Action::Keep | Action::Leave => (Tone::Accent, "="),
        Action::None => (Tone::Muted, " "),
    };
    Line::new(tone, format!("{sign} {:<8}", action.word()))
}

pub fn caution(caution: &Caution, indent: usize) -> Line {
    let tone = match caution.kind {
        CautionKind::Note => Tone::Muted,
        CautionKind::Slow => Tone::Warning,
        _ => Tone::Bad,
    };
    Line::plain(" ".repeat(indent)).and(tone, format!("{}: {}", caution.kind.label(), caution.text))
}

/// Where the plan would act, and as whom.
pub fn heading(order: &Order, is_sandbox: bool) -> Line {
    let approval = &order.approval;
    let place = if is_sandbox {
        "the SANDBOX".to_owned()
    } else {
        format!("account {}", approval.accounts.values().cloned().collect::<Vec<_>>().join(", "))
    };
    Line::plain(format!("Plan to {} ", approval.plan.kind.word().replace("cleanup", "clean up")))
        .and(Tone::Strong, &order.deploy.id)
        .and(Tone::Text, format!(" in {place}, {}", approval.regions.join(", ")))
}

pub fn by_resource(plan: &Plan) -> IndexMap<&Address, Vec<&Step>> {
    let mut resources: IndexMap<_, Vec<_>> = IndexMap::new();
    for step in plan.steps.iter().filter(|step| step.action != Action::None) {
        resources.entry(&step.resource).or_default().push(step);
    }
    resources
}

/// What a row is called under its resource.
pub fn part_label(step: &Step) -> String {
    match step.row.strip_prefix(step.resource.as_str()).unwrap_or(&step.row) {
        rest if rest.starts_with('/') => rest[1..].to_owned(),
        rest => format!("{}{rest}", step.noun),
    }
}

pub fn step_lines(step: &Step, with_settings: bool) -> Vec<Line> {
    let name = if step.name.is_empty() { String::new() } else { format!("  {}", step.name) };
    let mut lines = vec![
        Line::plain("  ")
            .then(mark(step.action))
            .and(Tone::Text, part_label(step))
            .and(Tone::Muted, name),
    ];
    let changes = step
        .changes
        .iter()
        .filter(|change| with_settings || step.action != Action::Create || !change.from.is_null());
    lines.extend(changes.flat_map(|change| change_lines(change, 14)));
    lines.extend(step.cautions.iter().map(|each| caution(each, 14)));
    lines
}

pub fn body(plan: &Plan, with_settings: bool) -> Vec<Line> {
    let mut lines: Vec<_> = plan
        .notices
        .iter()
        .map(|notice| Line::new(Tone::Warning, format!("note: {notice}")))
        .collect();
    for (resource, steps) in by_resource(plan) {
        lines.push(Line::new(Tone::Strong, resource));
        lines.extend(steps.into_iter().flat_map(|step| step_lines(step, with_settings)));
    }
    lines
}

pub fn totals<'a>(steps: impl Iterator<Item = &'a Step> + Clone) -> String {
    let counted = [Action::Create, Action::Update, Action::Replace, Action::Delete, Action::Keep]
        .into_iter()
        .filter_map(|action| {
            let count = steps.clone().filter(|step| step.action.word() == action.word()).count();
            (count > 0).then(|| format!("{count} to {}", action.word()))
        });
    let counted: Vec<_> = counted.collect();
    if counted.is_empty() { "No changes".to_owned() } else { counted.join(", ") }
}

pub fn refusals(plan: &Plan) -> Vec<Line> {
    plan.refusals
        .iter()
        .map(|refusal| Line::new(Tone::Bad, format!("refused: {}", refusal.message)))
        .collect()
}
