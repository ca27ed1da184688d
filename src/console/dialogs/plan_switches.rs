//! The keys in a plan that change what is planned.

use crossterm::event::{KeyCode, KeyEvent};
use mudeck_app::queries::{PlanRequest, Proposal};
use mudeck_model::{Address, RefusalCause};

use crate::input::is_control;

fn toggle(names: &mut Vec<String>, resource: &Address) {
    let before = names.len();
    names.retain(|name| !resource.matches(name));
    if names.len() == before {
        names.push(resource.to_string());
    }
}

fn is_refused_for(proposal: Option<&Proposal>, cause: RefusalCause) -> bool {
    proposal.is_some_and(|it| it.order.approval.plan.refusals.iter().any(|it| it.cause == cause))
}

/// Whether the key changed the request. `selected` is the resource under the cursor.
pub fn adjust(
    request: &mut PlanRequest,
    proposal: Option<&Proposal>,
    selected: Option<&Address>,
    key: KeyEvent,
) -> bool {
    let is = |letter| is_control(key, letter);
    let widens = |only: &[String]| key.code == KeyCode::Char('*') && !only.is_empty();
    match (request, selected) {
        (PlanRequest::Cleanup(it), Some(resource)) if key.code == KeyCode::Char(' ') => {
            toggle(&mut it.scope.keep, resource)
        }
        (PlanRequest::Cleanup(it), Some(resource)) if is('p') => {
            toggle(&mut it.scope.unprotect, resource)
        }
        (PlanRequest::Cleanup(it), _) if is('t') => it.consent.skip_snapshots ^= true,
        (PlanRequest::Cleanup(it), _) if is('e') => it.consent.delete_contents ^= true,
        (PlanRequest::Cleanup(it), _) if is('o') => it.ignore_owner ^= true,
        (PlanRequest::Cleanup(it), _) if widens(&it.scope.only) => it.scope.only.clear(),
        (PlanRequest::Deploy(it), _) if is('p') => it.prune ^= true,
        (PlanRequest::Groom(it), _) if is('e') => it.consent.delete_contents ^= true,
        (PlanRequest::Groom(it), _) if is('p') => it.scope.prune ^= true,
        (PlanRequest::Groom(it), _) if is('r') => it.scope.allow_replace ^= true,
        (PlanRequest::Groom(it), _) if is('o') => {
            it.scope.ignore_writer = is_refused_for(proposal, RefusalCause::OtherWriter)
        }
        (PlanRequest::Groom(it), _) if widens(&it.scope.only) => it.scope.only.clear(),
        _ => return false,
    }
    true
}

/// Where the basket came from, if this grooms with the stored copy.
pub fn basket_on_disk<'a>(request: &PlanRequest, proposal: &'a Proposal) -> Option<&'a String> {
    let PlanRequest::Groom(groom) = request else { return None };
    let is_stored = groom.files.is_none() && groom.revision.is_none();
    proposal.revision.as_ref().filter(|_| is_stored).map(|revision| &revision.files.main)
}

/// Each key that applies, with what it would do now.
pub fn hints(request: &PlanRequest, proposal: &Proposal) -> Vec<(&'static str, String)> {
    let either = |is_on, on: &str, off: &str| (if is_on { on } else { off }).to_owned();
    let emptying = |is_on| {
        proposal
            .guarded_noun
            .map(|it| ("^e", either(is_on, "spare objects", &format!("empty {it}s"))))
    };
    let widening =
        |only: &[String]| (!only.is_empty()).then(|| ("*", "the whole deploy".to_owned()));
    let overruling = |cause, words: &str| {
        is_refused_for(Some(proposal), cause).then(|| ("^o", words.to_owned()))
    };
    let hints = match request {
        PlanRequest::Saved(_) | PlanRequest::Power(_) => Vec::new(),
        PlanRequest::Deploy(it) => {
            let matters =
                it.prune || is_refused_for(Some(proposal), RefusalCause::NeedsPruneConsent);
            vec![matters.then(|| ("^p", either(it.prune, "no prune", "prune")))]
        }
        PlanRequest::Groom(it) => vec![
            overruling(RefusalCause::OtherWriter, "undo their changes"),
            Some(("^p", either(it.scope.prune, "no prune", "prune"))),
            Some(("^r", either(it.scope.allow_replace, "no replace", "allow replace"))),
            emptying(it.consent.delete_contents),
            basket_on_disk(request, proposal).map(|_| ("^f", "the file on disk".to_owned())),
            widening(&it.scope.only),
        ],
        PlanRequest::Cleanup(it) => vec![
            overruling(RefusalCause::OtherOwner, "ignore the owner"),
            Some(("space", "keep".to_owned())),
            emptying(it.consent.delete_contents),
            Some(("^t", either(it.consent.skip_snapshots, "snapshots", "no snapshots"))),
            Some(("^p", "unprotect".to_owned())),
            widening(&it.scope.only),
        ],
    };
    hints.into_iter().flatten().collect()
}
