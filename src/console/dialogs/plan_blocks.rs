//! A plan as blocks that fold: one for each resource.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use mudeck_app::report::plan::{by_resource, heading_of, mark, mark_of};
use mudeck_app::report::{Line, Tone, change_lines};
use mudeck_model::graph::{edges, in_order};
use mudeck_model::{Action, Address, Approval, CautionKind, Plan, RunKind, Step};

use crate::flags::Reader;

const WIDEST_NAME: usize = 34;

pub struct Block {
    /// The deploy's own outputs have none.
    pub resource: Option<Address>,
    pub head: Line,
    pub body: Vec<Line>,
    pub begins_open: bool,
}

/// A cleanup's resources come in the order in which they go. In other plans, what the basket
/// declares comes first.
pub fn blocks(approval: &Approval, with_settings: bool) -> Vec<Block> {
    let (plan, mut resources) = (&approval.plan, by_resource(&approval.plan));
    if plan.kind == RunKind::Cleanup {
        let ends = last_turns(plan);
        resources.sort_by_cached_key(|resource, _| ends.get(*resource).copied());
    } else {
        resources.sort_by_cached_key(|resource, _| approval.made_for.contains_key(*resource));
    }
    let mut former = plan.renames.reversed().0;
    let names = resources.keys().map(|resource| resource.len()).max().unwrap_or(0).min(WIDEST_NAME);
    let block = |(resource, steps): (&Address, Vec<&Step>)| {
        let action = action_on_whole(plan.kind, resource, &steps);
        let name = match former.remove(resource) {
            None if approval.made_for.contains_key(resource) => Line::plain(resource),
            old => heading_of(resource, old),
        };
        let adoption = steps.iter().find(|step| !step.adopts.is_empty());
        let mark = adoption.map_or(mark(action), |step| mark_of(step));
        let is_only_made = action == Action::Create && adoption.is_none();
        Block {
            resource: Some(resource.clone()),
            head: mark.then(name.pad_to(names + 2)).then(gist(action, &steps)),
            body: steps
                .iter()
                .flat_map(|step| Reader::InPlan.step_lines(step, with_settings))
                .collect(),
            begins_open: with_settings || plan.kind != RunKind::Cleanup && !is_only_made,
        }
    };
    let mut blocks: Vec<_> = resources.into_iter().map(block).collect();
    let plain = |resource, head, body| Block { resource, head, body, begins_open: true };
    blocks.extend(former.into_iter().map(|(new, old)| {
        plain(Some(new.clone()), mark(Action::Update).then(heading_of(&new, Some(old))), Vec::new())
    }));
    if !plan.outputs.is_empty() {
        let body = plan.outputs.iter().flat_map(|change| change_lines(change, 2)).collect();
        blocks.push(plain(None, Line::new(Tone::Strong, "outputs"), body));
    }
    blocks
}

/// A resource has gone when its last part has.
fn last_turns(plan: &Plan) -> BTreeMap<&Address, usize> {
    let after = edges(plan.steps.iter().map(|step| (&step.row, &step.after)));
    let (mut depth, mut last) = (vec![0; after.len()], BTreeMap::new());
    for index in in_order(&after) {
        depth[index] = after[index].iter().map(|earlier| depth[*earlier] + 1).max().unwrap_or(0);
        let latest = last.entry(&plan.steps[index].resource).or_insert(0);
        *latest = depth[index].max(*latest);
    }
    last
}

/// In a groom, making or deleting a lesser part is an update of its resource.
fn action_on_whole(kind: RunKind, resource: &Address, steps: &[&Step]) -> Action {
    let most = steps.iter().map(|step| step.action).max().unwrap_or_default();
    let is_of_whole = steps.iter().any(|step| step.action == most && step.row == *resource);
    if kind != RunKind::Groom || is_of_whole || !most.writes() { most } else { Action::Update }
}

/// What its head says of a resource while it is folded.
fn gist(action: Action, steps: &[&Step]) -> Line {
    let cautions = || steps.iter().flat_map(|step| &step.cautions);
    if let Some(reason) =
        cautions().find(|it| it.kind == CautionKind::Note && action < Action::LetGo)
    {
        return Line::new(Tone::Accent, Reader::InPlan.text(&reason.text));
    }
    let mut nouns = IndexMap::<_, usize>::new();
    steps.iter().for_each(|step| *nouns.entry(&step.noun).or_default() += 1);
    let counted = nouns.iter().map(|(noun, count)| match count {
        1 => noun.to_string(),
        _ => format!("{noun} x{count}"),
    });
    let data = cautions().any(|it| it.kind == CautionKind::Data).then(|| CautionKind::Data.label());
    Line::new(Tone::Bad, data.map(|label| format!("{label}  ")).unwrap_or_default())
        .and(Tone::Muted, Vec::from_iter(counted).join(", "))
}
