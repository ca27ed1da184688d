//! Every screen, as a snapshot and at every size.

use mudeck_app::report::Line;
use mudeck_basket::{Inputs, SavedFiles};
use mudeck_model::DeployId;
use mudeck_store::Revision;
use serde_json::json;

use super::scenes::{ID, Scene, entry};
use crate::app::Mode;
use crate::messages::Message;

const BASKET: &str = "appname: shop\nparameters:\n- {name: size, default: small, valid_values: \
                      [small, large]}\nlogs: [{name: app}\n";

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
        Scene::running()
            .press("l")
            .logged(["GET /health 200", "ERROR out of stock"])
            .press("l")
            .logged([r#"{"took": 912, "query": "socks"}"#])
    };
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
        ("failed", Scene::failed()),
        ("failed-only", Scene::failed().press("Fn")),
        ("filter", Scene::running().press("/ctlg")),
        ("summary", Scene::failed().press(":go search_domain/catalog\nc")),
        ("changes", Scene::failed().press("]")),
        ("config", described("jj]]")),
        ("cloud", described("jj]]]")),
        ("timeline", Scene::running().press("[")),
        ("logs", logs()),
        ("log-zoomed", logs().press("\t\t\t\tzJ/socks\n")),
        ("help", Scene::running().press("?")),
        ("command", Scene::running().press(":theme ")),
        ("pick-basket", picking()),
        ("parameters", form().press("\t\t")),
        ("plan", form().press("\n").planned("deploy", "create")),
        ("groom", Scene::failed().press("R").planned("groom", "update")),
        ("teardown", Scene::failed().press("X").planned("cleanup", "delete").press("sh")),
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
    for (name, mut scene) in screens() {
        let both = format!("{}\n\n{}", scene.screen(80, 24), scene.screen(160, 48));
        insta::assert_snapshot!(name, clock.replace_all(&both, "hh:mm:ss"));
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
