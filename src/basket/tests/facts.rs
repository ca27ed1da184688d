//! What templates learn of their deploy and their cloud.

use serde_json::{Value as Json, json};

use super::*;

fn new_deploy() -> Inputs {
    let clouds = vec!["AWS".into(), "Google".into()];
    Inputs { region: "eu-west-1".into(), clouds, ..Inputs::default() }
}

fn out(text: &str, inputs: &Inputs) -> (Json, Vec<Question>) {
    let basket = read_files(&[("main.yaml", text)], inputs);
    assert!(!basket.diagnostics.has_errors(), "{text}: {:?}", findings(&basket));
    (basket.root.as_ref().unwrap().to_json()["out"].clone(), basket.questions())
}

#[test]
fn stored_answers_are_given_and_nothing_is_asked_again() {
    let answers = json!({
        "region of AWS/": ["eu-west-1"],
        "region of AWS/other": ["ca-central-1"],
        "host": ["AWS", "vpc-1"],
        "clouds": ["AWS", "Google"],
        "zones of eu-west-1": ["eu-west-1a", "eu-west-1c"],
        "zones of us-west-1": ["us-west-1b"],
    });
    let inputs = Inputs { answers: serde_json::from_value(answers).unwrap(), ..new_deploy() };
    for (text, expected) in [
        ("out: <%= MU.myCloud %> <%= MU.myVPC %> <%= MU.curRegion %>", "AWS vpc-1 eu-west-1"),
        ("out: <%= MU.curRegion %>\nregion: us-west-1", "us-west-1"),
        ("out: <%= MU.curRegion %>\ncredentials: other", "ca-central-1"),
        ("out: <%= MU.curRegion %>\nregion: <%= MU.curRegion %>", "eu-west-1"),
        ("out: <%= MU::Cloud::AWS.listAZs.size %>", "2"),
        ("out: <%= MU::Cloud::AWS.listAZs().last %>\nregion: us-west-1", "us-west-1b"),
        ("out: <%= MU::Cloud::AWS.listAZs(region: 'us-west-1')[0] %>", "us-west-1b"),
        ("out: <%= MU::Cloud.const_get(cloud).listAZs(MU.curRegion).first %>", "eu-west-1a"),
        (
            "out: <% MU::Cloud::AWS.listAZs.each_with_index { |zone, i| %><%= i %><%= zone %> <% \
             } %>",
            "0eu-west-1a 1eu-west-1c",
        ),
        ("out: <% MU::Cloud::AWS.listAZs.each.with_index(1) do |_, i| %><%= i %><% end %>", "12"),
        ("out: <% MU::Cloud.availableClouds.each { |each| %><%= each %><% } %>", "AWSGoogle"),
        ("out: <%= 'in' if MU.myVPC.nil? or MU.myCloud == 'AWS' %>", "in"),
        ("<% $a ||= 1 %><% $a ||= 5 %><% $a += 1 %><% $a = 9 unless $a %>\nout: <%= $a %>", "2"),
    ] {
        assert_eq!(out(text, &inputs), (json!(expected), Vec::new()), "{text}");
    }
}

#[test]
fn only_the_branch_that_is_taken_asks() {
    let text = "out: <%= MU.myVPC ? MU::Cloud::AWS.account_number : 'none' %>";
    assert_eq!(out(text, &new_deploy()), (json!("none"), vec![Question::Host]));
}

#[test]
fn a_boot_script_asks_too() {
    let files =
        [("main.yaml", "region: us-west-1"), ("boot.sh", "<%= MU::Cloud::AWS.listAZs[0] %>")];
    let mut basket = read_files(&files, &new_deploy());
    let script = basket.script(&Node::new(Value::Text("boot.sh".into()), Span::START), true);
    assert_eq!(script.as_deref(), Some("us-west-1a"));
    assert_eq!(basket.questions(), [Question::Zones { region: "us-west-1".into() }]);
}

#[test]
fn cloud_is_the_one_that_is_used() {
    let passed = Inputs { cloud: Some("Google".into()), ..new_deploy() };
    for (top, inputs, expected) in [
        ("", &new_deploy(), "AWS"),
        ("cloud: google", &new_deploy(), "Google"),
        ("cloud: <%= cloud %>", &new_deploy(), "AWS"),
        ("", &passed, "Google Google"),
    ] {
        let text = format!("out: <%= cloud %> <%= $cloud %>\n{top}");
        assert_eq!(out(&text, inputs).0, expected, "{top}");
    }
}

#[test]
fn a_deploy_that_was_made_when_cloud_had_no_value_keeps_its_branch() {
    let stored: Inputs = serde_json::from_str(r#"{"environment": "dev", "cloud": null}"#).unwrap();
    let text = "out: <%= cloud == 'AWS' ? 'new' : 'old' %>";
    assert_eq!(out(text, &stored).0, "old");
    assert!(findings(&read_files(&[("main.yaml", text)], &stored))[0].contains("`--cloud`"));
}
