//! The example baskets and the trial, under the policy that mudeck prints for each.

use crate::support::*;

#[test]
fn every_example_lives_under_its_own_policy_in_an_unusual_account() {
    // Other tests deploy each in the ordinary account, and hold its calls against its policy.
    let accounts: &[bool] = if is_exhaustive() { &[true, false] } else { &[true] };
    let examples = files("baskets", ".yaml");
    let cases: Vec<_> =
        examples.iter().flat_map(|it| accounts.iter().map(move |odd| (it, odd))).collect();
    each_of(&cases, 2, |(example, is_unusual)| {
        let (mut world, basket) = (World::new(), format!("\"$PROJECT/{example}\""));
        if **is_unusual {
            // GovCloud has no CloudFront.
            if !read(example).contains("\ncdns:") {
                world.move_to_region("us-gov-west-1");
            }
            world.make_unusual();
        }
        world.cloud.set(json!({"allowed": world.policy(&basket)}));
        let flags =
            if **is_unusual && example.contains("two-clouds") { "-p public=false" } else { "" };
        let said = world.ok(&format!("deploy {basket} --id TRIAL --yes {flags}"));
        assert!(!format!("{said:?}").contains("may lack"), "{said:?}");
        let revoked = json!(world.cloud.accepted("ec2:RevokeSecurityGroupEgress"));
        assert!(!revoked.to_string().contains("::/0"), "IPv6 must keep its way out");
        world.assert_settled();
        world.assert_cleans_up();
    });
}

#[test]
fn a_trial_says_its_cost_cleans_up_and_reports_a_failure_without_saying_whose() {
    let mut world = World::new();
    world.ok("trial --noop").says("in all").says("$0.20");
    world.run("trial --only log").exits(2).says("--yes");
    assert_eq!(world.cloud.writes(0), [""; 0]);

    let caller = "arn:aws:iam::123456789012:user/ops from 192.0.2.7 with AKIAIOSFODNN7EXAMPLE";
    world.cloud.refuse("sqs:CreateQueue", "AccessDenied", caller);
    world.run("trial --only log,messaging --yes").exits(1).says("deploy FAILED");
    world.assert_as_before();
    let report = std::fs::read_to_string(world.path("mudeck-trial.json")).unwrap();
    let commands = serde_json::from_str::<Json>(&report).unwrap()["commands"].take();
    let passed: Vec<_> = items(&commands).iter().map(|each| each["passed"] == true).collect();
    assert_eq!(passed, [true, true, true, false, true]);
    assert!(report.contains("iam::ACCOUNT:user/CALLER from ADDRESS with KEY"), "{report}");
    assert!(!report.contains("123456789012") && !report.contains("/tmp/"), "{report}");

    world.cloud.mend();
    for basket in files("baskets/trial", ".yaml") {
        world.ok(&format!("check \"$PROJECT/{basket}\""));
    }
    if is_exhaustive() {
        world.set("GOOGLE_CLOUD_PROJECT", "trial-project");
        world.ok("trial --yes");
        world.ok("trial --google --yes");
        world.assert_as_before();
    }
}
