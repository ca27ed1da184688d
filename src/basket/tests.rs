use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;

/// Separated by `|`.
const PIECES: &str = "<%|<%=|%>|<%%|<%#| if | else | elsif | end |(|)|?|==|&&|!|.upcase\
     |include(|'|\"|\\|\n|\n  \
     |\n- |: |, |[|]|{|}|&a |*a|<<: |>-\n|!!str \
     |---\n|#|\t|é|日|\u{f8f0}|\u{feff}|\u{85}|parameters|name|default|appname|$x|x = |7.10|~";

fn read_and_report(text: &str) {
    let files = SavedFiles {
        main: "main.yaml".into(),
        folders: Vec::new(),
        texts: [("main.yaml".to_owned(), text.into())].into(),
    };
    let basket = read(files, &Inputs::default());
    let report = basket.diagnostics.report(&basket.files);
    assert!(
        basket.root.is_some() || report.errors().count() > 0,
        "{text:?} was refused in silence"
    );
    assert!(
        report.findings.iter().all(|finding| finding.line <= text.split('\n').count()),
        "{text:?}"
    );
    assert!(
        !report.to_string().contains(|letter: char| letter.is_control() && letter != '\n'),
        "{text:?}"
    );
}

#[test]
fn any_text_is_read_or_refused_with_a_reason() {
    let (mut random, pieces) = (StdRng::seed_from_u64(1), PIECES.split('|').collect::<Vec<_>>());
    for _ in 0..1500 {
        let length = random.random_range(0..30);
        read_and_report(
            &(0..length).map(|_| *pieces.choose(&mut random).unwrap()).collect::<String>(),
        );
        read_and_report(&String::from_utf8_lossy(
            &(0..length).map(|_| random.random()).collect::<Vec<u8>>(),
        ));
    }
}

#[test]
fn a_damaged_example_is_read_or_refused_with_a_reason() {
    let (mut random, pieces) = (StdRng::seed_from_u64(2), PIECES.split('|').collect::<Vec<_>>());
    for _ in 0..200 {
        let mut text = include_str!("../../baskets/shop.yaml").to_owned();
        for _ in 0..3 {
            let start = text.floor_char_boundary(random.random_range(0..text.len()));
            text.replace_range(
                start..text.floor_char_boundary(start + random.random_range(0..9)),
                pieces.choose(&mut random).unwrap(),
            );
        }
        read_and_report(&text);
    }
}
