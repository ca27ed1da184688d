//! Which rows keys and commands act on.

use std::time::Duration;

use mudeck_app::queries::PlanRequest;
use mudeck_provider::outputs::MEMBERS;
use serde_json::json;

use super::behaviour::last_request;
use super::scenes::{ID, Scene, entry, order, ready};
use crate::messages::{Effect, Remote};

/// The verb, the deploy and the resources of the plan that the keys ask for.
fn asked(keys: &str) -> String {
    let scene = Scene::up().with_deploy("OTHER").press(keys);
    let (verb, id, resources) = match last_request(&scene) {
        PlanRequest::Groom(it) => ("groom", &it.id, &it.scope.only),
        PlanRequest::Cleanup(it) if it.scope.with_users => ("cleanup", &it.id, &it.scope.only),
        PlanRequest::Power(it) => (it.power.word(), &it.id, &it.resources),
        other => panic!("{other:?}"),
    };
    format!("{verb} {} {}", id.replace(ID, "SHOP"), resources.join(" ")).trim().to_owned()
}

#[test]
fn a_key_acts_on_the_row_and_a_command_on_its_arguments() {
    for (keys, request) in [
        ("X", "cleanup SHOP"),
        (":go server/web\nX", "cleanup SHOP server/web"),
        (":go server/web\nR", "groom SHOP server/web role/web"),
        (":group type\n:go web-2\nhX", "cleanup SHOP server/web server/web-2"),
        ("j :cleanup app web-2\n", "cleanup SHOP log/app server/web-2"),
        (":go OTHER\n:cleanup SHOP app\n", "cleanup SHOP log/app"),
        (":go web-2\n:stop web\n", "stop SHOP server/web"),
        ("j:groom -p size=large\n", "groom SHOP"),
    ] {
        assert_eq!(asked(keys), request, "{keys}");
    }
}

#[test]
fn an_argument_that_cannot_be_followed_does_nothing() {
    for (line, refusal) in [
        ("cleanup sho", "There is no resource or deploy `sho`"),
        ("cleanup app wbe-2", "did you mean `web-2`?"),
        ("cleanup --keep app", "There is no resource or deploy `--keep`"),
        ("cleanup ''", "There is no resource or deploy ``"),
        ("cleanup OTHER", "OTHER is deploying"),
        ("stop app", "log/app is not a server"),
        ("pause app", "This is for a whole deploy"),
        ("groom --prune", "its plan has keys for that"),
        ("zoom app", "takes no argument"),
    ] {
        let scene = Scene::up().with_deploy("OTHER").press(&format!(":{line}\n")).shows(refusal);
        let is_harmless = |it: &Effect| matches!(it, Effect::Remember(_) | Effect::Terminal(_));
        assert!(scene.0.outbox.effects.iter().all(is_harmless), "{line}");
    }
}

#[test]
fn a_parameter_reaches_the_groom_and_not_the_history() {
    let scene = Scene::up().press(":groom password=hunter2\n");
    let PlanRequest::Groom(groom) = last_request(&scene) else { panic!("no groom") };
    assert_eq!(groom.parameters["password"], "hunter2");
    assert!(scene.0.history.is_empty());
    assert!(!scene.0.outbox.effects.iter().any(|effect| matches!(effect, Effect::Remember(_))));
}

#[test]
fn what_is_typed_as_a_dialog_closes_is_not_run() {
    let quickly = Duration::from_millis(200);
    let scene = Scene::up().press("R").planned("groom", "update");
    let scene = scene.press_at_intervals("yes please, quit\n", quickly);
    assert!(matches!(scene.0.outbox.effects.last(), Some(Effect::Start(_))));
    assert!(!scene.0.is_leaving && scene.0.dialogs.is_empty() && scene.0.tree.marks.is_empty());
    assert!(scene.press("q").0.is_leaving, "keys work again after a pause");
}

#[test]
fn the_history_compares_revisions_and_goes_back_to_one() {
    let scene = Scene::up().press("H").with_history().press(" jjv");
    assert!(matches!(scene.0.outbox.effects.last(), Some(Effect::Compare(_, 1, 3))));
    let scene = scene.press("kb").shows("back to revision 2");
    assert!(matches!(last_request(&scene), PlanRequest::Groom(it) if it.revision == Some(2)));
    Scene::up().press("b").shows("Choose a revision first");
}

#[test]
fn a_shell_opens_on_the_member_that_an_id_names() {
    let members = json!([{"id": "i-77"}]).to_string();
    let outputs = json!({"id": "i-2", MEMBERS.info.name: members});
    let scene =
        Scene::up().journal(ready(300, "server/web-2", outputs).into()).press(":ssh i-77\n");
    let member = "server/web-2/member/i-77";
    let is_its_shell =
        |effect: &Effect| matches!(effect, Effect::Remote(_, Remote::Shell(it)) if it == member);
    assert!(scene.0.outbox.effects.iter().any(is_its_shell));
}

#[test]
fn going_back_after_a_cleanup_has_begun_says_that_it_builds_again() {
    let approval = order(ID, "cleanup", "delete").approval;
    let started = entry(300, json!({"run_started": {"run": 2, "approval": approval}}));
    let ended = json!({"run_ended": {"outcome": "failed", "message": "", "followed": false}});
    let scene = Scene::up().journal(vec![started, entry(301, ended)]);
    scene.press(":revert 1\n").shows("again from revision 1");
}
