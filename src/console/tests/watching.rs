//! What the console polls, and what it makes of the answers.

use mudeck_app::status::Sighting;
use mudeck_model::{Address, DeployId, Drift, HealthState, Token};
use serde_json::json;

use super::scenes::{ID, Scene, at, entry};
use crate::messages::{Effect, Message, Ticket};

const OTHER: &str = "SHOP-PROD-2031040916-ZZ";

fn sighting(part: &str, seconds: i64, state: HealthState, drift: Option<Drift>) -> Sighting {
    Sighting {
        part: Address::from_stored(part),
        resource: Address::from_stored(part).resource(),
        token: Token::from_stored(part),
        at: at(seconds),
        health: state.because("as seen"),
        drift: drift.map(|drift| (drift, at(seconds))),
        watched_metric: None,
        members: None,
    }
}

/// The effects of one more frame.
fn polled(scene: &mut Scene) -> Vec<Effect> {
    scene.screen(160, 48);
    scene.0.outbox.effects.clear();
    scene.0.watch();
    std::mem::take(&mut scene.0.outbox.effects)
}

/// The ticket of each survey that starts, its deploy, and whether it looks for drift.
fn surveys(effects: &[Effect]) -> Vec<(Ticket, &str, bool)> {
    let started = effects.iter().filter_map(|effect| match effect {
        Effect::Survey(ticket, id, schedule) => {
            Some((*ticket, id.as_str(), schedule.drift.is_some()))
        }
        _ => None,
    });
    started.collect()
}

#[test]
fn drift_waits_for_the_end_of_a_run_and_all_polling_leaves_it_room() {
    let mut scene = Scene::running().with_deploy(OTHER);
    let effects = polled(&mut scene);
    assert!(matches!(effects[0], Effect::YieldToRuns(true)));
    assert!(matches!(surveys(&effects)[..], [(_, ID, false), (_, OTHER, false)]));
    assert!(polled(&mut scene).is_empty());

    for id in [ID, OTHER].map(DeployId::from_stored) {
        let entries = vec![entry(
            260,
            json!({"run_ended": {"outcome": "cancelled", "message": "", "followed": false}}),
        )];
        scene = scene.hear(Message::Journal { id, entries, has_worker: false });
    }
    let effects = polled(&mut scene);
    assert!(matches!(effects[0], Effect::YieldToRuns(false)));
    assert!(matches!(surveys(&effects)[..], [(_, ID, true), (_, OTHER, false)]));

    scene.0.watching.is_idle = true;
    assert!(matches!(polled(&mut scene)[..], [Effect::Stop(_), Effect::Stop(_)]));
}

#[test]
fn a_slow_survey_does_not_undo_a_later_one_and_a_denied_look_keeps_the_drift() {
    let mut scene = Scene::failed();
    let (ticket, ..) = surveys(&polled(&mut scene))[0];
    let mut row_after = |seconds, state, drift| {
        scene.0.hear(Message::Sighted(ticket, vec![sighting("log/app", seconds, state, drift)]));
        let screen = scene.screen(80, 48);
        let row = screen.lines().find(|line| line.contains(" log/app")).unwrap();
        row.split_whitespace().nth(3).unwrap().to_owned()
    };
    assert_eq!(row_after(300, HealthState::Down, None), "down");
    assert_eq!(row_after(290, HealthState::Ok, Some(Drift::Changed(Vec::new()))), "down");
    assert_eq!(row_after(310, HealthState::Ok, None), "drifted");
    assert_eq!(row_after(320, HealthState::Down, Some(Drift::Gone)), "gone");
    assert_eq!(row_after(330, HealthState::Unknown, None), "gone");
    assert_eq!(row_after(340, HealthState::Ok, None), "ready");
}

#[test]
fn a_deploy_is_billed_again_once_its_failed_run_has_been_resumed() {
    let is_billed =
        |scene: &mut Scene| polled(scene).iter().any(|effect| matches!(effect, Effect::Bill(..)));
    let mut scene = Scene::failed();
    assert!(is_billed(&mut scene));
    assert!(!is_billed(&mut scene));

    // A resumed run keeps its number.
    let ledger = &scene.0.deploys[&DeployId::from_stored(ID)].ledger;
    let ended = json!({"run_ended": {"outcome": "done", "message": "", "followed": false}});
    let mut entries = vec![entry(300, json!({"run_started": ledger.run})), entry(310, ended)];
    entries.iter_mut().zip(ledger.seq + 1..).for_each(|(entry, seq)| entry.seq = seq);
    let id = DeployId::from_stored(ID);
    scene = scene.hear(Message::Journal { id, entries, has_worker: false });
    assert!(is_billed(&mut scene));
}
