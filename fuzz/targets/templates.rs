//! The template's parser and evaluator, with includes, as a basket and as a boot script. A form
//! feed divides the input into files. A parameter's value must never become a key of its own.
#![no_main]

use mudeck_basket::{Inputs, Node, Span, Value};
use mudeck_fuzz::{check_report, is_file_text, read};

fn has_key(node: &Node, key: &str) -> bool {
    let mut children = node.items().iter().chain(node.entries().iter().map(|entry| &entry.node));
    node.find(key).is_some() || children.any(|child| has_key(child, key))
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if !is_file_text(text) {
        return;
    }
    // No input holds a NUL, so only the parameter can bring this key.
    let parameters = [("word", "a\"\n\0: b # '"), ("count", "3")];
    let inputs = Inputs {
        environment: "dev".into(),
        region: "us-east-1".into(),
        parameters: parameters.map(|(name, value)| (name.into(), value.into())).into(),
        ..Inputs::default()
    };
    let mut basket = read(text.split('\u{c}'), &inputs);
    basket.script(&Node::new(Value::Text("part.inc".into()), Span::START), true);
    check_report(&basket);
    let may_cut_it_out = text.contains("split") || text.contains('\\');
    assert!(may_cut_it_out || !basket.root.is_some_and(|root| has_key(&root, "\0")));
});
