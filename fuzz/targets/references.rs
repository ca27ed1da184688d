//! References, from finding them to compiling them for the simulated cloud. Escaped text must come
//! out as it went in.
#![no_main]

use mudeck_basket::{Inputs, find_braces};
use mudeck_fuzz::{check_report, read};
use mudeck_provider::compile::escaped;
use mudeck_provider::{CompileInput, Compiled};
use mudeck_sim::CATALOGUE;

const BASKET: &str = "
appname: fuzz
generate_passwords: [{itemname: admin}]
networks: [{name: main}, {name: a.b}]
machines:
- {name: web, network: main, script: '<%= secret %>', tags: [{key: k, value: '<%= tag %>'}]}
outputs: {out: '<%= out %>'}
";

fn compile(parameter: &str, text: &str) -> Compiled {
    let mut inputs = Inputs { environment: "dev".into(), ..Inputs::default() };
    for name in ["secret", "tag", "out"] {
        inputs.parameters.insert(name.into(), if name == parameter { text } else { "x" }.into());
    }
    let basket = read([BASKET].into_iter(), &inputs);
    let input = CompileInput { inputs, ..CompileInput::default() };
    let compiled = mudeck_provider::compile(basket, &CATALOGUE, &input);
    check_report(&compiled.basket);
    compiled
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut end = 0;
    for braces in find_braces(text) {
        assert!(end <= braces.range.start && text[braces.range.clone()] == *braces.whole);
        end = braces.range.end;
    }
    if end == 0 {
        return;
    }
    compile(["secret", "tag", "out"][text.len() % 3], text);
    let compiled = compile("out", &escaped(&CATALOGUE, text));
    assert!(!compiled.basket.diagnostics.has_errors());
    assert_eq!(compiled.outputs["out"].as_literal(), Some(text));
});
