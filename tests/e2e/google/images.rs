//! A server that becomes an image.

use super::*;

#[test]
fn a_public_image_is_plain_in_the_plan_and_outlasts_its_server() {
    let server = |keys: &str| {
        let account = "service_account: {name: builder, habitat: {id: tools, cloud: Google}}";
        format!("servers: [{{{SERVER}, {account}, create_image: {{{keys}}}}}]")
    };
    let mut world = World::new();
    post(&world, "/v1/projects/tools/serviceAccounts", json!({"accountId": "builder"}));
    world.take_stock();
    let image = format!("{PROJECT}/global/images/trial-web");
    let users = |world: &World| look(world, &image)["_policy"]["bindings"].clone();
    let public = server("public: true, image_then_destroy: true");
    world.deploy(&format!("{TOP}{public}"), "").exits(0).says("anyone with a Google account");
    let everyone =
        json!([{"role": "roles/compute.imageUser", "members": ["allAuthenticatedUsers"]}]);
    assert_eq!(users(&world), everyone);
    let calls = world.cloud.calls(0);
    let made = calls.iter().rfind(|call| text(&call["action"]).ends_with("instances.insert"));
    assert_eq!(
        made.unwrap()["params"]["body"]["serviceAccounts"][0]["email"],
        "builder@tools.iam.gserviceaccount.com"
    );
    assert_eq!([world.added("google.instances"), world.added("google.disks")], [[""; 0]; 2]);
    world.assert_settled();

    groom(&world, &server("image_then_destroy: true"), "").exits(0);
    assert_eq!(users(&world), json!([]));
    let renamed = public.replace("create_image", "scrub_mu_isms: true, create_image");
    for flags in ["", "--allow-replace"] {
        groom(&world, &renamed, flags).exits(2).says("changes the name of image/web");
    }
    groom(&world, &public, "").exits(0).says("anyone with a Google account");
    world.ok("cleanup TRIAL --yes").says("--only image/web");
    assert_eq!(users(&world), everyone);
    world.ok("cleanup TRIAL --only image/web --yes");
    world.assert_as_before();
}
