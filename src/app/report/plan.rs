//! A plan, for the operator to approve.

use indexmap::IndexMap;
use mudeck_model::text::count;
use mudeck_model::{Action, Address, Caution, CautionKind, Change, Order, Plan, Step};

use super::changes::{change_lines, has_key};
use super::line::{Line, Tone};

const ADOPT: &str = "adopt";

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

pub fn mark_of(step: &Step) -> Line {
    match step.adopts.is_empty() {
        true => mark(step.action),
        false => Line::new(Tone::Warning, format!("~ {ADOPT:<8}")),
    }
}

pub fn caution(caution: &Caution, indent: usize) -> Line {
    let tone = match caution.kind {
        CautionKind::Note => Tone::Muted,
        CautionKind::Slow => Tone::Warning,
        _ => Tone::Bad,
    };
    Line::plain(" ".repeat(indent)).and(tone, format!("{}: {}", caution.kind.label(), caution.text))
}

/// Such as `in account 123456789012, us-east-1`.
pub fn place(order: &Order, is_sandbox: bool) -> String {
    let approval = &order.approval;
    let account = if is_sandbox {
        "the SANDBOX".to_owned()
    } else {
        format!("account {}", approval.accounts.values().cloned().collect::<Vec<_>>().join(", "))
    };
    format!("in {account}, {}", approval.regions.join(", "))
}

/// Where the plan would act, and as whom.
pub fn heading(order: &Order, is_sandbox: bool) -> Line {
    let verb = order.approval.plan.kind.word().replace("cleanup", "clean up");
    Line::plain(format!("Plan to {verb} "))
        .and(Tone::Strong, &order.deploy.id)
        .and(Tone::Text, format!(" {}", place(order, is_sandbox)))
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
    let name = if step.adopts.is_empty() { &step.name } else { &step.adopts };
    let name = if name.is_empty() { String::new() } else { format!("  {name}") };
    let mut lines = vec![
        Line::plain("  ")
            .then(mark_of(step))
            .and(Tone::Text, part_label(step))
            .and(Tone::Muted, name),
    ];
    let is_shown = |change: &&Change| {
        step.action != Action::Create || !change.from.is_null() || with_settings && has_key(change)
    };
    let changes = step.changes.iter().filter(is_shown);
    lines.extend(changes.flat_map(|change| change_lines(change, 14)));
    lines.extend(step.cautions.iter().map(|each| caution(each, 14)));
    lines
}

pub fn heading_of(resource: &Address, former: Option<Address>) -> Line {
    let renamed = former.map(|old| format!("  renamed from {}", old.name()));
    Line::new(Tone::Strong, resource).and(Tone::Warning, renamed.unwrap_or_default())
}

pub fn body(plan: &Plan, with_settings: bool) -> Vec<Line> {
    let mut lines: Vec<_> =
        plan.notes().map(|notice| Line::new(Tone::Warning, format!("note: {notice}"))).collect();
    let mut former = plan.renames.reversed().0;
    for (resource, steps) in by_resource(plan) {
        lines.push(heading_of(resource, former.remove(resource)));
        lines.extend(steps.into_iter().flat_map(|step| step_lines(step, with_settings)));
    }
    lines.extend(former.into_iter().map(|(new, old)| heading_of(&new, Some(old))));
    lines.extend((!plan.outputs.is_empty()).then(|| Line::new(Tone::Strong, "outputs")));
    lines.extend(plan.outputs.iter().flat_map(|change| change_lines(change, 2)));
    lines
}

pub fn totals<'a>(steps: impl Iterator<Item = &'a Step> + Clone) -> String {
    let actions = [Action::Create, Action::Update, Action::Replace, Action::Delete, Action::Keep];
    let word_of = |step: &Step| if step.adopts.is_empty() { step.action.word() } else { ADOPT };
    let counted = [ADOPT].into_iter().chain(actions.map(Action::word)).filter_map(|word| {
        let count = steps.clone().filter(|step| word_of(step) == word).count();
        (count > 0).then(|| format!("{count} to {word}"))
    });
    let counted: Vec<_> = counted.collect();
    if counted.is_empty() { "No changes".to_owned() } else { counted.join(", ") }
}

/// The totals of a whole plan, with what is no step.
pub fn summary(plan: &Plan) -> String {
    let (renames, outputs) = (plan.renames.0.len(), plan.outputs.len());
    let counts = [
        (plan.steps.iter().any(|step| step.action.writes()) || !plan.has_changes())
            .then(|| totals(plan.steps.iter())),
        (renames > 0).then(|| format!("{renames} to rename")),
        (outputs > 0).then(|| format!("{} to set", count(outputs, "output"))),
    ];
    Vec::from_iter(counts.into_iter().flatten()).join(", ")
}

pub fn refusals(plan: &Plan) -> Vec<Line> {
    plan.refusals
        .iter()
        .map(|refusal| Line::new(Tone::Bad, format!("refused: {}", refusal.message)))
        .collect()
}
