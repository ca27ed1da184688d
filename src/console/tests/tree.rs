//! What the tree and the header say at a glance.

use serde_json::json;

use super::behaviour::selected;
use super::scenes::{ID, Scene, entry, order, ready, row};
use crate::messages::{Effect, Steering, TerminalEffect};

#[test]
fn an_implicit_resource_folds_under_its_owner_which_shows_its_failure_and_retries_it() {
    let scene = Scene::running().lacks("▸ ✓ role/web").lacks("  ✓ role/web");
    let scene =
        scene.journal(vec![row(251, "role/web", "failed", "denied")]).press(":go server/web\n");
    let scene = scene.shows("role/web: denied").shows("✗ 1 failed").press("r");
    let retried = Steering::Retry(Some("role/web".into()));
    assert!(matches!(scene.0.outbox.effects.last(), Some(Effect::Steer(_, it)) if *it == retried));
    scene.press("\n").shows("╰   ✗ role/web").press(":group type\n").shows("▾ ✗ server");
}

#[test]
fn a_failure_that_is_off_the_screen_is_announced() {
    let scene = Scene::large().shows("✗ 2 failed").shows("✗ 2 below; n goes there");
    let scene = scene.press("G").shows("✗ 2 above").press("gnn").shows("✗ 1 above");
    assert_eq!(selected(&scene), format!("{ID} server/n261"));
    let mut scene = scene.with_deploy("OTHER").press(":go OTHER\nz").shows("✗ 2 elsewhere");
    assert!(scene.screen(80, 24).lines().next().unwrap().contains("✗ 2 elsewhere"));
}

#[test]
fn the_counts_are_the_whole_deploys_after_a_partial_run() {
    let mut approval = order(ID, "groom", "update").approval;
    approval.plan.steps.retain(|step| step.row == "log/app");
    approval.plan.whole = false;
    let begun = entry(253, json!({"run_started": {"run": 2, "approval": approval}}));
    let ended =
        entry(255, json!({"run_ended": {"outcome": "done", "message": "", "followed": false}}));
    let scene = Scene::up().journal(vec![begun]).shows(" 8/9 ");
    let scene = scene.journal(ready(254, "log/app", json!({"id": "APP"})).into());
    scene.journal(vec![ended]).shows(" 9/9 ").lacks("1/1");
}

#[test]
fn the_filter_ranks_an_exact_name_first() {
    assert_eq!(selected(&Scene::up().press("/catalog")), format!("{ID} search_domain/catalog"));
    assert_eq!(selected(&Scene::up().press("/web")), format!("{ID} server/web"));
    assert_eq!(selected(&Scene::up().press("/subnet")), format!("{ID} vpc/main/subnet/public"));
    assert_eq!(selected(&Scene::large().press("/n21\nj")), format!("{ID} server/n210"));
}

#[test]
fn sorting_and_grouping_keep_the_selection() {
    let scene = Scene::large().press(":go n7\n:sort state\n");
    assert_eq!(selected(&scene), format!("{ID} log/n7"));
    assert_eq!(selected(&scene.press("gj")), format!("{ID} log/n200"));
    let scene = Scene::large().press(":group type\n").shows("1 of 200 resources").press(":go n7\n");
    scene.shows("› log › log/n7");
}

#[test]
fn events_follow_the_selected_row_and_a_retry_reads_as_waiting() {
    let scene = Scene::running().press(":go vpc/main\n\t\tz");
    let scene =
        scene.shows("waiting the cloud asks for fewer calls").lacks("log/app").lacks("failed");
    scene.press("z:go server/web\n\t\tz").shows("role/web").lacks("web-2").lacks("vpc/main");
}

#[test]
fn a_url_that_is_shortened_is_copied_and_linked_whole() {
    let mut scene = Scene::up().shows("https://vpc-shop-prod").shows("…").press("c");
    let mut buffer = ratatui::buffer::Buffer::empty(ratatui::layout::Rect::new(0, 0, 120, 35));
    let links = scene.0.draw(&mut buffer, scene.0.now);
    assert!(links.iter().any(|it| it.url.len() > it.area.width.into() && it.url.ends_with("ds/")));
    let copied = scene.0.outbox.effects.last();
    let site = "https://www.shop.example.com";
    assert!(matches!(copied, Some(Effect::Terminal(TerminalEffect::Copy(text))) if text == site));
}
