//! Reading logs.

use super::scenes::{Scene, at, event};
use crate::app::Pane;
use crate::messages::{Earlier, Effect, Message};

fn asked_window(scene: &Scene) -> std::ops::Range<i64> {
    match scene.0.outbox.effects.last() {
        Some(Effect::LookBack(.., window)) => window.clone(),
        other => panic!("{other:?}"),
    }
}

fn looked_back(scene: Scene, count: usize) -> Scene {
    let covered = asked_window(&scene);
    let mut events: Vec<_> =
        (0..count).map(|it| event(0, "log/app", &format!("old {it}."))).collect();
    events.iter_mut().for_each(|(_, event)| event.at = covered.start);
    scene.answer(|ticket| Message::LookedBack(ticket, Ok(Earlier { events, covered })))
}

#[test]
fn a_deploys_logs_open_merged_in_the_order_of_time_and_take_the_focus() {
    let scene = Scene::running().press("l");
    assert_eq!((scene.0.focus, scene.0.logs[0].logs.sources.len()), (Pane::Log(0), 2));
    let events = vec![event(9, "log/app", "second"), event(5, "log/catalog-slowlog", "first")];
    let screen = scene.answer(|ticket| Message::Logged(ticket, Ok(events))).screen(120, 35);
    let places = ["catalog-slowlog web-1 first", "second"].map(|it| screen.find(it).unwrap());
    assert!(places.is_sorted(), "{screen}");
}

#[test]
fn a_search_hides_what_does_not_match_until_its_context_is_asked_for() {
    let scene = Scene::running().press(":logs app\n").logged(["GET /a", "Timeout", "GET /b"]);
    let scene = scene.press("/timeout\n").shows("1 of 3").shows("Timeout").lacks("GET");
    scene.press("h").shows("GET /b");
}

#[test]
fn going_up_from_the_top_reads_the_time_just_before() {
    let scene = Scene::running().press(":logs app\n").logged(["recent"]).shows("recent").press("k");
    assert_eq!(asked_window(&scene).end, at(252 - 600).timestamp_millis());
    let start = asked_window(&scene).start;
    let scene = looked_back(scene, 3).shows("old 0.").shows("recent").press("-");
    assert_eq!(asked_window(&scene).end, start);
    looked_back(scene, 0).shows("Nothing more as far back as");
}

#[test]
fn a_full_log_gives_up_the_present_to_go_back_and_then_follows_afresh() {
    let scene = Scene::running().press(":logs app\n").logged(0..6000).press("-");
    let scene = looked_back(scene, 100).shows("old 99.").shows("paused").press("G");
    assert!(matches!(scene.0.outbox.effects.last(), Some(Effect::FollowLog(..))));
    scene.logged(["fresh"]).shows("fresh").shows("following");
}
