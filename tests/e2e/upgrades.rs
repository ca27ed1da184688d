//! An upgrade alone changes nothing that is deployed. `tests/homes/recorded` has deploys that
//! earlier releases made, each with its cloud. A failure here is never mended by recording again.

use crate::support::*;

fn assert_unchanged(world: &World, recording: &Recording) {
    let (id, basket) = (&recording.deploy_id, &recording.basket);
    assert_eq!(world.ok(&format!("status {id} --json")).json()["state"], "ready");
    for source in [String::new(), format!("--basket {basket}")] {
        world.ok(&format!("groom {id} {source} --yes")).says("No changes");
        assert_eq!(world.cloud.writes(0), [""; 0]);
    }
    for (name, value) in &recording.secrets {
        assert_eq!(&world.ok(&format!("secret get {name}")).out, value);
    }
}

fn assert_cleans_up(world: &World, recording: &Recording) {
    let id = &recording.deploy_id;
    let unprotect: String =
        recording.protected.iter().map(|address| format!(" --unprotect {address}")).collect();
    world.ok(&format!("cleanup {id} --yes --skipsnapshots{unprotect}"));
    // An image outlasts its deploy until it is named.
    for resource in items(&world.ok(&format!("status {id} --json")).json()["resources"]) {
        if resource["type"] == "image" && resource["state"] == "kept" {
            world.ok(&format!("cleanup {id} --only image/{} --yes", text(&resource["name"])));
        }
    }
    assert_eq!(world.cloud.inventory(), recording.bystanders);
}

#[test]
fn braces_that_were_deployed_as_text_stay_text_until_that_value_is_edited() {
    let (_, world) = Recording::restore("tests/homes/recorded/format-2/braces-as-text");
    let groom = "groom TRIAL --basket files/basket.yaml --yes";
    let note = || {
        let asked = json!({"Filters": [{"Name": "key", "Values": ["note"]}]});
        world.cloud.ask("ec2:DescribeTags", asked)["Tags"][0]["Value"].clone()
    };
    world.run_shell("sed -i 's/delay: 5/delay: 9/' files/basket.yaml").exits(0);
    world.ok(groom).says("`{{msg_queue/jobs.url}}` as text");
    assert_eq!(note(), "see {{msg_queue/jobs.name}}");

    world.run_shell("sed -i 's/see /read /' files/basket.yaml").exits(0);
    world.ok(groom);
    assert_eq!(note(), "read TRIAL-JOBS");
    assert_eq!(world.cloud.accepted("ec2:RunInstances").len(), 0);
    world.assert_settled();
    world.assert_has_no_drift();
}

#[test]
fn what_an_earlier_release_deployed_is_left_unchanged_and_can_be_cleaned_up() {
    let only = std::env::var("MUDECK_RECORDING").unwrap_or_default();
    let formats = files("tests/homes/recorded", "");
    let formats = formats.iter().filter(|path| project(path).is_dir());
    let folders: Vec<_> = formats.flat_map(|format| files(format, &only)).collect();
    assert!(!folders.is_empty());
    each_of(&folders, 3, |folder| {
        let (recording, world) = Recording::restore(folder);
        assert_unchanged(&world, &recording);
        assert_cleans_up(&world, &recording);
    });
}
