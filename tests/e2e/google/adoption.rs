//! Adopting what was made by hand on Google Cloud.

use super::*;

fn make_by_hand(world: &World) {
    let (network, subnet) = (
        format!("{PROJECT}/global/networks/corp"),
        format!("{PROJECT}/regions/europe-west1/subnetworks/inner"),
    );
    let (zone, email) = (
        format!("{PROJECT}/zones/europe-west1-b"),
        "builder@trial-project.iam.gserviceaccount.com",
    );
    post(world, &format!("/v1/{PROJECT}/serviceAccounts"), json!({"accountId": "builder"}));
    world.cloud.ask(
        "google:edit",
        json!({"link": format!("{PROJECT}/serviceAccounts/"), "set": {"_seen_at": 0}}),
    );
    let disk = json!({
        "boot": true,
        "autoDelete": true,
        "initializeParams": {
            "sourceImage": "projects/debian-cloud/global/images/debian-13-v1",
            "diskSizeGb": "30",
            "diskType": format!("{zone}/diskTypes/pd-ssd"),
        },
    });
    for (collection, body) in [
        (
            format!("{PROJECT}/global/networks"),
            json!({"name": "corp", "autoCreateSubnetworks": false, "description": "Ours"}),
        ),
        (
            format!("{PROJECT}/regions/europe-west1/subnetworks"),
            json!({"name": "inner", "network": network, "ipCidrRange": "10.9.0.0/24"}),
        ),
        (
            format!("{PROJECT}/global/firewalls"),
            json!({
                "name": "open-web",
                "network": network,
                "sourceRanges": ["192.0.2.7"],
                "allowed": [{"IPProtocol": "tcp", "ports": ["443"]}],
            }),
        ),
        (
            format!("{zone}/instances"),
            json!({
                "name": "wiki",
                "machineType": format!("{zone}/machineTypes/e2-small"),
                "disks": [disk, {"autoDelete": true, "initializeParams": {"diskSizeGb": "20"}}],
                "labels": {"team": "docs"},
                "networkInterfaces": [{"network": network, "subnetwork": subnet}],
                "metadata": {"items": [
                    {"key": "role", "value": "wiki"},
                    {"key": "ssh-keys", "value": "admin:ssh-rsa A\nci:ssh-rsa B google-ssh {}"},
                ]},
                "serviceAccounts": [
                    {"email": email, "scopes": ["https://www.googleapis.com/auth/cloud-platform"]},
                ],
            }),
        ),
        (
            format!("{zone}/instances"),
            json!({
                "name": "desk",
                "machineType": format!("{zone}/machineTypes/e2-small"),
                "disks": [{"boot": true, "autoDelete": true, "initializeParams": {
                    "sourceImage": "projects/windows-cloud/global/images/windows-2022-v1",
                    "diskSizeGb": "50",
                }}],
                "networkInterfaces": [{"network": network, "subnetwork": subnet}],
                "serviceAccounts": [
                    {"email": email, "scopes": ["https://www.googleapis.com/auth/cloud-platform"]},
                ],
            }),
        ),
    ] {
        post(world, &format!("/compute/v1/{collection}"), body);
    }
    let pools = ["default-pool", "big"].map(|name| {
        json!({
            "name": name,
            "initialNodeCount": 1,
            "config": {"machineType": "e2-medium", "serviceAccount": email},
        })
    });
    let cluster =
        json!({"name": "legacy", "network": network, "subnetwork": subnet, "nodePools": pools});
    let policy = json!({
        "useIpAliases": true,
        "createSubnetwork": true,
        "subnetworkName": "nodes",
        "nodeIpv4CidrBlock": "10.10.0.0/22",
    });
    let apart = json!({
        "name": "apart",
        "network": network,
        "ipAllocationPolicy": policy,
        "nodePools": pools[..1],
    });
    for cluster in [cluster, apart] {
        let clusters = format!("/v1/{PROJECT}/locations/europe-west1-b/clusters");
        post(world, &clusters, json!({"cluster": cluster}));
    }
    post(
        world,
        "/storage/v1/b?project=trial-project",
        json!({"name": "cold-store", "storageClass": "ARCHIVE", "location": "EU"}),
    );
    world.cloud.ask(
        "google:upload",
        json!({"link": "b/gcf-sources/o/code.zip", "files": {"main.py": "pass"}}),
    );
    for name in ["works", "lost"] {
        let build = json!({
            "runtime": "python313",
            "entryPoint": "main",
            "source": {"storageSource": {"bucket": "gcf-sources", "object": "code.zip"}},
        });
        let service =
            json!({"availableMemory": "256M", "timeoutSeconds": 60, "serviceAccountEmail": email});
        post(
            world,
            &format!("/v2/{PROJECT}/locations/europe-west1/functions?functionId={name}"),
            json!({"buildConfig": build, "serviceConfig": service}),
        );
    }
    world.cloud.ask(
        "google:edit",
        json!({
            "link": format!("{PROJECT}/locations/europe-west1/functions/lost"),
            "set": {"_hex": ""},
        }),
    );
}

#[test]
fn what_was_made_by_hand_is_adopted_as_it_is() {
    let world = World::new();
    make_by_hand(&world);
    assert!(
        look(&world, &format!("{PROJECT}/locations/europe-west1-b/clusters/legacy"))
            ["ipAllocationPolicy"]
            .is_null()
    );
    world
        .ok("adopt --project trial-project --appname corp")
        .says("the function lost is left out, since its code cannot be downloaded");
    assert_eq!(world.cloud.writes(0), [""; 0]);
    insta::assert_snapshot!(world.run_shell("cat corp.yaml").out);
    world.run_shell("grep -q main.py corp-files/function-works.zip && rm corp.yaml").exits(0);

    world.ok("adopt --project trial-project --appname corp --savedeploys --yes");
    let relabels = |call: &Json| {
        text(&call["action"]).ends_with("Labels")
            || call["params"]["body"].as_object().unwrap().keys().eq(["labels"])
    };
    assert_eq!(
        world.cloud.calls(0).iter().find(|call| call["write"] == true && !relabels(call)),
        None
    );
    world.ok("groom CORP --yes").says("No changes");
    world.ok("adopt --appname corp --diff").says("Nothing has changed");

    world
        .run_shell(
            "sed -i 's/, protect: true//; /protect: true/d; s/port: 443/port: 8443/' corp.yaml",
        )
        .exits(0);
    world.ok("groom CORP --basket corp.yaml --yes");
    let rules =
        world.cloud.ask("google:look", json!({"link": format!("{PROJECT}/global/firewalls/")}));
    assert_eq!(
        items(&rules).iter().map(|rule| &rule["allowed"][0]["ports"][0]).collect::<Vec<_>>(),
        ["8443"]
    );
    let id = text(&world.ok("list --json").json()["deploys"][0]["deploy_id"]).to_owned();
    world.ok(&format!("cleanup {id} --yes"));
    assert_eq!(
        world.census().into_keys().collect::<Vec<_>>(),
        ["google.functions", "google.services"]
    );
}
