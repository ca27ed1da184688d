//! Reading and approving a plan.

use mudeck_app::queries::Proposal;
use mudeck_model::{CautionKind, RefusalCause};

use super::scenes::{ID, Scene, order};
use crate::messages::{Effect, Message};

fn has_started(scene: &Scene) -> bool {
    scene.0.outbox.effects.iter().any(|effect| matches!(effect, Effect::Start(_)))
}

fn groom(change: impl FnOnce(&mut mudeck_model::Plan)) -> Scene {
    let mut order = order(ID, "groom", "update");
    change(&mut order.approval.plan);
    let proposal = Box::new(Proposal { order, ..Proposal::default() });
    Scene::up().press("R").answer(|ticket| Message::Planned(ticket, Ok(proposal)))
}

#[test]
fn production_takes_another_word_than_the_apps_name() {
    let teardown = || Scene::up().press("X").planned("cleanup", "delete");
    let scene = teardown().shows("Deletes 7 resources from prod, 1 with data").press("shop\n");
    assert!(!has_started(&scene.shows("Not confirmed")));
    assert!(has_started(&teardown().press("shop-prod\n")));
}

#[test]
fn a_plan_folds_and_searches_and_enter_does_not_approve_it() {
    let scene = groom(|_| {}).shows("1 -> 2").press("<").lacks("1 -> 2").press("\n\n");
    let scene = scene.press("/instance_count").shows("1 -> 2").lacks("server/web-2");
    let scene = scene.press("y\x1b").shows("server/web-2");
    assert!(!has_started(&scene));
    assert!(has_started(&scene.press("y")));
}

#[test]
fn warnings_that_do_not_fit_are_counted_and_a_key_away() {
    let mut scene = groom(|plan| {
        for step in &mut plan.steps {
            step.cautions.push(CautionKind::Interrupts.says(format!("{} restarts", step.row)));
        }
    });
    let screen = scene.screen(80, 24);
    assert!(
        screen.contains("catalog holds data") && screen.contains("more; ! lists them"),
        "{screen}"
    );
    scene.press("!").shows("server/web-2 interrupts service");
}

#[test]
fn a_refusal_names_the_key_and_not_the_flag() {
    let message = "it can only be changed by replacing it; pass --allow-replace to do that";
    let scene = groom(|plan| plan.refuse(RefusalCause::NeedsReplaceConsent, message.to_owned()));
    assert!(!has_started(&scene.shows("press ctrl-r to do that").lacks("--allow").press("y")));
}

#[test]
fn a_word_that_was_typed_for_one_row_does_not_confirm_the_whole_deploy() {
    let scene = Scene::up().press("jX").planned("cleanup", "delete").press("shop-prod*");
    let scene = scene.planned("cleanup", "delete").shows(&format!("tear down {ID}")).press("\n");
    assert!(!has_started(&scene));
}

#[test]
fn a_word_that_was_typed_before_the_plan_came_does_not_confirm_it() {
    let scene = Scene::up().press("X").shows("Planning...").press("shop-prod");
    assert!(!has_started(&scene.planned("cleanup", "delete").press("\n")));
}

#[test]
fn an_adoption_is_called_one_and_names_its_object() {
    groom(|plan| plan.steps[0].adopts = "made-by-hand".into())
        .shows("~ adopt")
        .shows("made-by-hand")
        .shows("1 to adopt");
}
