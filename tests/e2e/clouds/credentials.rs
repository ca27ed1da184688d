//! Each sort of profile that the AWS CLI takes, and what is said of credentials that cannot work.

use crate::support::*;

const LOG: &str = "logs: [{name: app}]";

fn with_profiles(profiles: &str) -> World {
    let world = World::new();
    world.write(".aws/config", profiles);
    world.basket(LOG);
    world
}

fn last_key(world: &World) -> Json {
    world.cloud.calls(0).last().unwrap()["key"].clone()
}

#[test]
fn a_code_is_asked_for_once_and_serves_the_worker_and_the_aws_cli() {
    let world = with_profiles(
        "[profile base]\naws_access_key_id = base\naws_secret_access_key = base\n\
         [profile admin]\nsource_profile = base\nrole_arn = \
         arn:aws:iam::123456789012:role/guarded\n\
         mfa_serial = arn:aws:iam::123456789012:mfa/phone\n",
    );
    world.cloud.calm();
    let deploy = "\"$MUDECK\" deploy basket.yaml --id TRIAL --yes --profile admin";
    world.run_shell(deploy).exits(1).says("needs an MFA code").says("doctor --profile admin");
    world.run_shell(&format!("echo 111111 | {deploy}")).exits(1).says("MultiFactorAuthentication");
    world.run_shell(&format!("echo 246810 | {deploy}")).exits(0);
    world.ok("cleanup TRIAL --yes --profile admin");
    assert_eq!(world.cloud.accepted("sts:AssumeRole").len(), 1);
    let calls = world.cloud.calls(0);
    assert!(calls.iter().all(|call| call["write"] == false || call["key"] == "guarded"));
    world.run_shell("grep -rl guarded-secret home").exits(1);
    world.run_shell("stat -c %a .aws/cli/cache/*").says("600");

    let read_as_the_cli_does = "import botocore.session, botocore.utils, os
session = botocore.session.Session(profile='admin')
provider = session.get_component('credential_provider').get_provider('assume-role')
provider.cache = botocore.utils.JSONFileCache(os.path.expanduser('~/.aws/cli/cache'))
print(session.get_credentials().access_key)";
    world.write("cli.py", read_as_the_cli_does);
    world.run_shell(&format!("{} cli.py", tool("python").display())).exits(0).says("guarded");
}

#[test]
fn a_login_a_single_sign_on_and_a_process_each_give_credentials() {
    let world = with_profiles(
        "[profile login]\nlogin_session = arn:aws:iam::123456789012:user/ops\n\
         [profile sso]\nsso_session = corp\nsso_account_id = 123456789012\nsso_role_name = admin\n\
         [sso-session corp]\nsso_region = us-east-1\nsso_start_url = https://corp.invalid/start\n\
         [profile process]\ncredential_process = cat keys.json\n",
    );
    for profile in ["login", "sso"] {
        let said = world.run(&format!("deploy basket.yaml --noop --profile {profile}")).exits(1);
        assert!(!said.says("log in").errors.contains("feature"));
    }
    let later = "2100-01-01T00:00:00Z";
    let login = json!({
        "accessToken": {
            "accessKeyId": "login",
            "secretAccessKey": "secret",
            "sessionToken": "token",
            "accountId": "123456789012",
            "expiresAt": later,
        },
        "tokenType": "aws_sigv4",
        "refreshToken": "refresh",
        "idToken": "id",
        "clientId": "client",
        "dpopKey": "key",
    });
    let digest = |program: &str, text: &str| {
        world
            .run_shell(&format!("printf %s {text} | {program} | cut -d ' ' -f 1"))
            .out
            .trim()
            .to_owned()
    };
    let session = digest("sha256sum", "arn:aws:iam::123456789012:user/ops");
    world.write(&format!(".aws/login/cache/{session}.json"), login.to_string());
    let token = json!({"accessToken": "signed-on", "expiresAt": later});
    world.write(&format!(".aws/sso/cache/{}.json", digest("sha1sum", "corp")), token.to_string());
    let keys = json!({"Version": 1, "AccessKeyId": "process", "SecretAccessKey": "secret"});
    world.write("keys.json", keys.to_string());
    for profile in ["login", "sso", "process"] {
        world.ok(&format!("deploy basket.yaml --noop --profile {profile}"));
        assert_eq!(last_key(&world), profile);
    }
}

#[test]
fn a_private_authority_is_trusted_once_its_bundle_is_named() {
    let mut world = with_profiles("");
    let (url, authority) = world.cloud.serve_tls();
    world.set("AWS_ENDPOINT_URL", url);
    world.write("authority.pem", authority);
    world.run("deploy basket.yaml --noop").exits(1).says("certificate");
    world.set("AWS_CA_BUNDLE", "basket.yaml");
    world.run("deploy basket.yaml --noop").exits(1).says("holds no certificate");
    let bundle = world.path("authority.pem");
    world.set("AWS_CA_BUNDLE", bundle.display());
    world.deploy(LOG, "").exits(0);
    world.variables.remove("AWS_CA_BUNDLE");
    world.write(".aws/config", format!("[default]\nca_bundle = {}", bundle.display()));
    world.assert_cleans_up();
}

#[test]
fn valid_credentials_that_a_service_or_a_region_refuses_are_not_called_expired() {
    let world = World::new();
    world.cloud.calm();
    world.cloud.set(json!({"is_bare_session": true, "disabled_regions": ["af-south-1"]}));
    let role =
        "roles: [{name: app, can_assume: [{entity_type: service, entity_id: ec2.amazonaws.com}]}]";
    world.deploy(role, "").exits(1).says("without MFA");
    let attempts = world.cloud.calls(0).into_iter().filter(|call| call["action"] == "iam:GetRole");
    assert_eq!(attempts.count(), 4);
    world.deploy(LOG, "-r af-south-1").exits(1).says("af-south-1 seems not to be enabled");
    let both = "logs: [{name: near}, {name: far, region: af-south-1}]";
    world.deploy(both, "").exits(1).says("af-south-1 seems not to be enabled");
}
