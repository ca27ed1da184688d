//! The manual, held against the binary.

use crate::support::*;

#[test]
fn the_reference_pages_are_what_the_schema_gives() {
    let operator = Operator::new();
    operator.ok("schema --markdown pages");
    assert_eq!(
        operator.run_shell("diff -r pages \"$PROJECT/docs/reference\"").out,
        "",
        "run `mudeck schema --markdown docs/reference`"
    );
}

#[test]
fn every_whole_basket_in_the_manual_is_valid() {
    let (operator, mut checked) = (Operator::new(), 0);
    for page in files("docs", ".md").into_iter().chain(["README.md".to_owned()]) {
        for block in read(&page)
            .split("```yaml\n")
            .skip(1)
            .filter_map(|rest| rest.split("```").next())
            .filter(|block| block.contains("appname:"))
        {
            operator.write("basket.yaml", block);
            operator.ok("check basket.yaml");
            checked += 1;
        }
    }
    assert!(checked > 0);
}

#[test]
fn completions_know_the_commands() {
    Operator::new().ok("completions bash").says("--allow-replace");
}
