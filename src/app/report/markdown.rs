//! A plan as a comment on a pull request.

use mudeck_model::Order;

use super::line::{Line, Tone};
use super::{cost, plan};
use crate::cost::CostChange;

/// GitHub takes 65,536 characters in a comment.
const MOST_BYTES: usize = 60_000;

/// All text from a basket or a cloud is inside a fence, where it can make no link or mention.
pub fn plan(order: &Order, change_in_cost: &CostChange, is_sandbox: bool) -> String {
    let plan = &order.approval.plan;
    let verdict = if plan.refusals.is_empty() { "" } else { "Refused: " };
    let title = format!("### `{}`: {verdict}{}\n", order.deploy.id, plan::summary(plan));
    let lines = [
        vec![plan::heading(order, is_sandbox)],
        cost::change(change_in_cost, plan),
        plan::refusals(plan),
        plan::body(plan, true),
    ]
    .concat();
    let (mut body, mut shown) = (String::new(), 0);
    for line in lines.iter().map(with_sign_first) {
        if body.len() + line.len() > MOST_BYTES {
            break;
        }
        body.extend([&line, "\n"]);
        shown += 1;
    }
    let longest_run = body.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    let rest = match lines.len() - shown {
        0 => String::new(),
        more => format!("\n{more} more lines are left out; `mudeck plan` prints them all.\n"),
    };
    format!("{title}\n{fence}diff\n{body}{fence}\n{rest}")
}

/// A `diff` block colours a line by its first character.
fn with_sign_first(line: &Line) -> String {
    let text = line.to_string();
    let words = text.trim_start();
    // A line that a diff only quotes may begin with a sign of its own.
    let first = line.spans().iter().find(|(_, text)| !text.trim().is_empty());
    let is_quoted = first.is_some_and(|(tone, _)| *tone == Tone::Muted);
    match words.split_once(' ') {
        Some((sign @ ("+" | "-" | "~" | "!"), rest)) if !is_quoted => {
            format!("{sign} {}{rest}", &text[..text.len() - words.len()])
        }
        _ => text,
    }
}
