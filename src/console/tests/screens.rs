//! Every screen, as a snapshot and at every size.

use mudeck_app::report::{Line, diff_line};
use mudeck_basket::{Inputs, SavedFiles};
use mudeck_model::DeployId;
use mudeck_store::Revision;
use serde_json::json;

use super::scenes::{ID, Scene, entry};
use crate::app::Mode;
use crate::messages::Message;

const BASKET: &str = "appname: shop\nparameters:\n- {name: size, default: small, valid_values: \
                      [small, large]}\nlogs: [{name: app}\n";

const SIZES: [(u16, u16); 3] = [(80, 24), (120, 35), (200, 50)];

fn screens() -> Vec<(&'static str, Scene)> {
    let files = SavedFiles {
        main: "shop.yaml".into(),
        folders: Vec::new(),
        texts: [("shop.yaml".to_owned(), BASKET.into())].into(),
    };
    let broken = mudeck_basket::read(files.clone(), &Inputs::default());
    let mut sound = files.clone();
    sound.texts.insert(files.main.clone(), BASKET.replace("app}", "app}]").into());
    let picking = || {
        Scene::empty(Mode::Normal)
            .press("D")
            .hear(Message::BasketsFound(vec!["baskets/shop.yaml".into(), "edge.yaml".into()]))
    };
    let form = || {
        picking().hear(Message::BasketOpened(Ok((
            sound.clone(),
            mudeck_basket::read(sound.clone(), &Inputs::default()).parameters,
        ))))
    };
    let described = |keys| {
        Scene::failed().press(keys).answer(|ticket| {
            Message::Described(ticket, Ok("name: app\nretention:\n  days: 7".into()))
        })
    };
    let logs = || {
        let lines = [
            r#"{"level": "warn", "took": 912, "query": "socks"}"#,
            "GET /health 200",
            "ERROR out of socks\n  at basket.rs:7",
        ];
        Scene::running().press("l").logged(lines)
    };
    let diff =
        ["--- the basket (revision 1)", "+++ the basket (revision 3)", "-  size: a", "+  size: b"];
    let compared =
        Message::Shown("From revision 1 to revision 3".into(), diff.map(diff_line).into());
    let teardown = |keys| Scene::up().press(keys).planned("cleanup", "delete");
    let editor = Scene::failed().press("e").hear(Message::RevisionOpened(
        DeployId::from_stored(ID),
        Ok(Box::new(Revision { files, ..Revision::default() })),
    ));
    vec![
        ("empty", Scene::empty(Mode::Normal)),
        ("deploying", Scene::running().with_deploy("SHOP-PROD-2031040916-ZZ").press("j\n")),
        (
            "held",
            Scene::running().journal(vec![entry(
                251,
                json!({"held": {"reason": "the AWS credentials have expired"}}),
            )]),
        ),
        ("up", Scene::up()),
        ("unfolded", Scene::up().press(":go role/web\n")),
        ("large", Scene::large()),
        ("grouped", Scene::large().press(":group state\nj\n")),
        ("sorted", Scene::large().press("o")),
        ("failed", Scene::failed()),
        ("failure", Scene::failed().press("n")),
        ("needs", Scene::running().press(":needs search_domain/catalog\n")),
        ("history", Scene::up().press("H").with_history()),
        ("compared", Scene::up().press("H").with_history().hear(compared)),
        ("events", Scene::running().press("j\t\t")),
        ("teardown-of-row", teardown(":cleanup server/web\n")),
        ("failed-only", Scene::failed().press("Fn")),
        ("filter", Scene::running().press("/ctlg")),
        ("summary", Scene::failed().press(":go search_domain/catalog\nc")),
        ("changes", Scene::failed().press("]")),
        ("config", described("jj]]")),
        ("cloud", described("jj]]]")),
        ("timeline", Scene::running().press("w")),
        ("logs", logs()),
        ("log-zoomed", logs().press("zJ/socks\n")),
        ("help", Scene::running().press("?")),
        ("command", Scene::running().press(":theme ")),
        ("pick-basket", picking()),
        ("parameters", form().press("\t\t")),
        ("plan", form().press("\n").planned("deploy", "create")),
        ("plan-searched", form().press("\n").planned("deploy", "create").press("/nat")),
        ("groom", Scene::failed().press("R").planned("groom", "update")),
        ("teardown", teardown("X").press("sh")),
        (
            "editor",
            editor.answer(|ticket| {
                Message::Checked(ticket, broken.diagnostics.report(&broken.files))
            }),
        ),
        ("cancel", Scene::running().press("C")),
        (
            "error",
            Scene::running()
                .hear(Message::Said(Err(vec![Line::plain("cannot save app.log: File exists")]))),
        ),
    ]
}

#[test]
fn every_screen_is_as_its_snapshot() {
    // Clocks show local time.
    let clock = regex::Regex::new(r"\d\d:\d\d:\d\d").unwrap();
    let date = regex::Regex::new(r"2031-\d\d-\d\d \d\d:\d\d  ").unwrap();
    for (name, mut scene) in screens() {
        let all = SIZES.map(|(width, height)| scene.screen(width, height)).join("\n\n");
        let all = date.replace_all(&all, "yyyy-mm-dd hh:mm  ");
        insta::assert_snapshot!(name, clock.replace_all(&all, "hh:mm:ss"));
    }
}

#[test]
fn no_title_or_hint_is_cut_off_at_80_columns() {
    for (name, mut scene) in screens() {
        let screen = scene.screen(80, 24);
        let (header, footer) = (screen.lines().next(), screen.lines().last());
        let is_title_or_hint =
            |line: &&str| line.starts_with('╭') || line.starts_with("│ ") && line.contains("esc ");
        let mut lines = screen.lines().filter(is_title_or_hint).chain(header).chain(footer);
        assert!(lines.all(|line| !line.contains('…')), "{name}:\n{screen}");
    }
}

#[test]
fn the_help_names_every_action_on_one_screen() {
    let mut scene = Scene::running().press("?");
    for (width, height) in SIZES {
        let screen = scene.screen(width, height);
        for binding in &scene.0.looks.keymap.bindings {
            let words = if width == 80 { binding.name } else { binding.about };
            assert!(screen.contains(words) && !screen.contains('…'), "no {words} on:\n{screen}");
        }
    }
}

#[test]
fn hazard_23_every_screen_fits_any_size() {
    for (name, mut scene) in screens() {
        for (width, height) in [0, 1, 2, 3, 5, 9, 20, 111]
            .into_iter()
            .flat_map(|width| [0, 1, 2, 3, 5, 14].map(|height| (width, height)))
        {
            assert!(scene.screen(width, height).lines().count() <= height.into(), "{name}");
        }
    }
}

#[test]
fn the_ascii_theme_draws_nothing_else() {
    for (name, mut scene) in screens() {
        scene.0.looks.choose("ascii");
        assert!(scene.screen(80, 24).is_ascii() && scene.screen(160, 48).is_ascii(), "{name}");
    }
}
