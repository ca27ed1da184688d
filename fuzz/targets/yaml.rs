//! The YAML loader. What it reads must read the same once it has been written as JSON.
#![no_main]

use mudeck_basket::Inputs;
use mudeck_fuzz::{check_report, is_file_text, read};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if !is_file_text(text) || text.contains("<%") {
        return;
    }
    let basket = read([text].into_iter(), &Inputs::default());
    check_report(&basket);
    let Some(root) = basket.root.filter(|_| !basket.diagnostics.has_errors()) else { return };
    let tree = root.to_json();
    // JSON leaves bare some characters that YAML allows only as escapes.
    let escape = |letter: char| match letter {
        '<' | '\u{7f}'..='\u{ffff}' => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    };
    let json: String = tree.to_string().chars().map(escape).collect();
    let again = read([&*json].into_iter(), &Inputs::default());
    assert_eq!(again.root.map(|root| root.to_json()), Some(tree), "{json}");
});
