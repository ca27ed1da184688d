use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;

mod cost;
mod facts;
mod mistakes;

/// Separated by `|`.
const PIECES: &str = "<%|<%=|%>|<%%|<%#| if | else | elsif | end |(|)|?|==|&&|!|.upcase\
     |include(|'|\"|\\|\n|\n  \
     |\n- |: |, |[|]|{|}|&a |*a|<<: |>-\n|!!str \
     |---\n|#|\t|é|日|\u{f8f0}|\u{feff}|\u{85}|parameters|name|default|appname|$x|x = |7.10|~\
     |.each do |3.times do |..|.size|.to_i|+|-|%w[a b]| for x in ";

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

/// The value of the key `out`, or the first mistake with its line.
fn rendered(text: &str) -> Result<serde_json::Value, (usize, String)> {
    let header = "parameters: [{name: names, list: true, default: 'a, b'}, {name: n, default: 3}]";
    let files = SavedFiles {
        main: "main.yaml".into(),
        folders: Vec::new(),
        texts: [("main.yaml".to_owned(), format!("{header}\nout:\n{text}\n").into())].into(),
    };
    let basket = read(files, &Inputs::default());
    match basket.diagnostics.report(&basket.files).errors().next() {
        Some(first) => Err((first.line - 2, first.message.clone())),
        None => Ok(basket.root.unwrap().to_json()["out"].clone()),
    }
}

#[test]
fn loops_count_and_stop_as_ruby_does() {
    for (opening, item, expected) in [
        ("names.each do |x|", "<%= x %>", "a b"),
        ("names.each_with_index do |x, i|", "<%= x %><%= i + 1 %>", "a1 b2"),
        ("names.each.with_index(1) do |x, i|", "<%= x %><%= i %>", "a1 b2"),
        ("n.to_i.times do |i|", "<%= names[i % names.size] %>", "a b a"),
        ("(1..n.to_i).each do |i|", "<%= i*10-1 %>", "9 19 29"),
        ("(1...3).each do |i|", "<%= -7 / (i + 1) %>", "-4 -3"),
        ("2.upto(3) do |i|", "x<%= \"y\" if i > 2 %><%= \"z\" unless i > 2 %>", "xz xy"),
        ("for x in %w[p q]", "<%= x.upcase %>", "P Q"),
        ("['p: q', 1].each do |n|", "<%= n %>", "p: q 1"),
        ("'p;q'.split(';').each do |x|", "<%= x + x.size.to_s %>", "p1 q1"),
        ("0.times do", "never", ""),
    ] {
        let out = rendered(&format!("<% {opening} %>\n- {item}\n<% end %>\n- <%= n %>")).unwrap();
        let items: Vec<_> = out.as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
        assert_eq!(items.join(" "), format!("{expected} 3").trim_start(), "{opening}");
    }
}

#[test]
fn a_mistake_in_a_loop_is_reported_at_its_line() {
    for (text, line, words) in [
        ("<% 3.times do |i| %>\n- a\n- <%= 6 / (2 - i) %>\n<% end %>", 3, "divides by zero"),
        ("<% 2.times do %>\n  key: 1\n<% end %>", 2, "given twice"),
        ("<% n.times do %>\n- a\n<% end %>", 1, "`.to_i`"),
        ("<% 'few'.to_i.times do %>\n- a\n<% end %>", 1, "not a whole number"),
        ("<% n.each do |x| %>\n- a\n<% end %>", 1, "`list: true`"),
        ("- a\n<% names.each do |x| %>\n- a", 2, "this loop has no"),
        ("<% (1..9000000000000).each do %><% end %>", 1, "limit of 8 MiB"),
        ("<% x = 'ab' %>\n<% 60.times do %><% x = x + x %><% end %>", 2, "limit of 8 MiB"),
        ("<% x = [] %>\n<% 99.times do %><% x = [x] %><% end %>", 2, "limit of 64 levels"),
    ] {
        let (at, message) = rendered(text).unwrap_err();
        assert!(at == line && message.contains(words), "{text}: {at}: {message}");
    }
}

#[test]
fn a_no_break_space_after_a_key_is_named_at_its_own_line() {
    let (line, message) = rendered("  one:\u{a0}a\n\n  two: b").unwrap_err();
    assert!(line == 1 && message.contains("no-break space"), "{line}: {message}");
    assert_eq!(rendered("  one: 'a:\u{a0}b'").unwrap()["one"], "a:\u{a0}b");
}

/// The first file is the basket.
fn read_files(files: &[(&str, &str)], inputs: &Inputs) -> Basket {
    let texts = files.iter().map(|(name, text)| (name.to_string(), (*text).into())).collect();
    read(SavedFiles { main: files[0].0.into(), folders: Vec::new(), texts }, inputs)
}

/// Every error and warning, as `LINE:COLUMN message`.
fn findings(basket: &Basket) -> Vec<String> {
    let report = basket.diagnostics.report(&basket.files);
    report.findings.iter().map(|it| format!("{}:{} {}", it.line, it.column, it.message)).collect()
}
