use std::io::Read;

use crossterm::event::{Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use mudeck_app::queries::PlanRequest;
use mudeck_app::status::Status;
use serde_json::json;

use super::scenes::{ID, Scene, entry, order, row};
use crate::app::Mode;
use crate::looks::{Action, Looks};
use crate::messages::{Effect, Message};

pub fn selected(scene: &Scene) -> String {
    let node = scene.0.tree.selected().unwrap();
    format!(
        "{} {}",
        node.deploy,
        node.row.as_deref().or(node.resource.as_deref()).unwrap_or_default()
    )
}

pub fn last_request(scene: &Scene) -> &PlanRequest {
    scene
        .0
        .outbox
        .effects
        .iter()
        .rev()
        .find_map(
            |effect| if let Effect::Plan(_, request) = effect { Some(&**request) } else { None },
        )
        .unwrap()
}

#[test]
fn the_selection_stays_on_its_row_while_others_come_and_go() {
    let scene = Scene::running().journal(vec![row(9, "server/web", "failed", "")]).press("FG");
    let scene = scene.journal(vec![row(9, "log/app", "failed", "")]).with_deploy("A-NEW-ONE");
    assert_eq!(selected(&scene), format!("{ID} server/web"));
    assert_eq!(selected(&scene.press("F")), format!("{ID} server/web"));
}

#[test]
fn a_click_selects_a_row_or_a_tab() {
    let click_on = |mut scene: Scene, words: &str| {
        let screen = scene.screen(120, 35);
        let place =
            |(row, line): (u16, &str)| Some((row, line[..line.find(words)?].chars().count()));
        let (row, column) = (0..).zip(screen.lines()).find_map(place).unwrap();
        let (kind, modifiers) = (MouseEventKind::Down(MouseButton::Left), KeyModifiers::NONE);
        let click = MouseEvent { kind, column: column as u16, row, modifiers };
        scene.hear(Message::Terminal(Event::Mouse(click)))
    };
    let scene = click_on(Scene::running(), "log/app");
    assert_eq!(selected(&scene), format!("{ID} log/app"));
    let scene = click_on(scene, "Needs").shows("It needs");
    click_on(scene, "Timeline").shows("critical path, of");
}

#[test]
fn marks_narrow_a_groom_and_space_keeps_in_a_teardown() {
    let groom = Scene::failed().press("jj  R");
    let marked = ["log/app", "search_domain/catalog", "log/catalog-slowlog"];
    assert!(matches!(
        last_request(&groom),
        PlanRequest::Groom(groom) if groom.scope.only == marked
    ));
    let teardown = Scene::failed().press("X").planned("cleanup", "delete").press(" shop-prod\n");
    assert!(matches!(
        last_request(&teardown),
        PlanRequest::Cleanup(cleanup) if cleanup.scope.keep.len() == 1
    ));
    assert!(
        !teardown.0.outbox.effects.iter().any(|effect| matches!(effect, Effect::Start(_))),
        "the plan on show was out of date"
    );
}

#[test]
fn read_only_has_no_action_that_writes() {
    let mut scene =
        Scene::empty(Mode::ReadOnly).with_deploy(ID).press("DeRXrpubCy:cancel\ny:revert 1\n?");
    assert!(scene.0.outbox.effects.iter().all(|effect| matches!(effect, Effect::Remember(_))));
    assert!(!scene.screen(160, 48).contains("Groom"));
}

#[test]
fn the_command_line_completes_and_remembers() {
    let scene = Scene::running().press(":theme li\t\n");
    assert_eq!(scene.0.looks.theme().name, "light");
    assert_eq!(scene.press("t:↑\n").0.looks.theme().name, "light");
}

#[test]
fn a_paused_log_stays_put() {
    let mut scene = Scene::running().press("l").logged(0..100).press("f").logged(["fresh"]);
    assert!(
        scene.screen(160, 48).contains("paused, 1 newer")
            && !scene.screen(160, 48).contains("fresh")
    );
    assert!(scene.press("f").screen(160, 48).contains("fresh"));
}

#[test]
fn hazard_25_a_flood_is_bounded_and_counted_and_an_idle_console_needs_no_frames() {
    let mut scene = Scene::running().press("l").logged(0..12_000);
    assert!(
        scene.screen(160, 48).contains("7000 dropped") && scene.screen(160, 48).contains("11999")
    );
    assert!(scene.0.is_ticking() && !Scene::failed().0.is_ticking());
}

#[test]
fn the_operators_files_patch_the_defaults_and_a_mistake_has_its_line() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("themes")).unwrap();
    for (name, text) in [
        ("settings.yaml", "\u{feff}theme: mine\r\nmouse: false\r\n"),
        ("keys.yaml", "groom: [X]\nfilter: [o]"),
        ("themes/mine.yaml", "glyphs: {ready: '+', critical: '#'}"),
        ("themes/wrong.yaml", "styles:\n  good: green\n  bad: rde"),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let mut scene = Scene::running();
    scene.0.looks = Looks::from_folder(Some(folder.path()));
    assert!(
        scene.screen(80, 24).contains("+ log/app")
            && scene.screen(80, 24).contains("◐ search_domain")
    );
    assert!(scene.screen(80, 24).contains("####─"), "its own bar serves for progress too");
    assert_eq!(scene.0.looks.keymap.key(Action::Sort), None, "its key outranks a default");
    let Looks { keymap, mistakes, mouse, .. } = &scene.0.looks;
    assert_eq!(
        (keymap.key(Action::Groom), keymap.key(Action::Cleanup), *mouse),
        (Some("X"), None, false)
    );
    assert!(
        matches!(&mistakes[..], [only] if only.contains("wrong.yaml:3:") && only.contains("`rde`")),
        "{mistakes:?}"
    );
}

/// Runs itself again in a pseudo-terminal, where it takes the terminal and panics.
#[test]
fn hazard_24_a_panic_gives_the_terminal_back_before_its_message() {
    const INSIDE: &str = "MUDECK_TEST_PANICS";
    if std::env::var_os(INSIDE).is_some() {
        let _terminal = crate::terminal::Terminal::take(true).unwrap();
        panic!("on purpose");
    }
    let pair = portable_pty::native_pty_system().openpty(Default::default()).unwrap();
    let mut command = portable_pty::CommandBuilder::new(std::env::current_exe().unwrap());
    command.args(["hazard_24_a_panic", "--nocapture"]);
    command.env(INSIDE, "1");
    let mut child = pair.slave.spawn_command(command).unwrap();
    drop(pair.slave);
    let mut written = String::new();
    pair.master.try_clone_reader().unwrap().read_to_string(&mut written).ok();
    assert!(!child.wait().unwrap().success());
    let indexes =
        ["\x1b[?1049h", "\x1b[?1049l", "on purpose\r\n"].map(|sign| written.find(sign).unwrap());
    assert!(indexes.is_sorted(), "{written:?}");
}

#[test]
fn a_deploy_that_is_over_before_it_is_first_read_is_still_announced() {
    let (order, mut status) = (order(ID, "deploy", "create"), Status::default());
    status.apply(entry(0, json!({"created": order.deploy})));
    status.apply(entry(0, json!({"run_started": {"run": 1, "approval": order.approval}})));
    let ended = json!({"run_ended": {"outcome": "done", "message": "", "followed": false}});
    status.apply(entry(1, ended));
    let scene = Scene::empty(Mode::Normal)
        .hear(Message::Started(Ok(status.id().clone())))
        .hear(Message::Loaded(Box::new(status), Vec::new()));
    assert!(!scene.0.is_ticking());
    scene.shows("deploy done");
}
