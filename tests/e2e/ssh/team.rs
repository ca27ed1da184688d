//! A server that one operator groomed, as a colleague reaches it through a team's store.

use super::Lab;
use crate::support::*;

#[test]
fn a_colleague_has_the_key_the_pins_the_logs_and_the_roles() {
    let lab = Lab::new();
    let tasks = "- {name: say the token, debug: {msg: 'it is {{ mu_vaults }}'}}";
    let basket = lab.groomed(tasks, "secrets: {token: hunter2}", "");
    let Lab { world, hop, mut server } = lab;
    let team = Team::around(world);
    let colleague = &team.colleague;
    let settings = ".config/mudeck/settings.yaml";
    colleague.write(settings, std::fs::read(team.path(settings)).unwrap());
    team.ok(&format!("store init {STORE} --yes"));
    team.deploy(&basket, "--detach").exits(0);
    team.await_status("waiting for SSH");
    let key = team.run_shell("ssh-keygen -y -f home/stores/*/TRIAL/keys/id_ed25519").exits(0).out;
    [&hop, &server].iter().for_each(|sshd| sshd.admit(&key));
    colleague.ok("watch TRIAL");
    colleague.ok("logs TRIAL web --since 3650d").says("say the token");
    for secret in ["hunter2", "PRIVATE KEY"] {
        assert_eq!(team.objects_holding(secret), [""; 0]);
    }

    // The colleague has never connected, and still knows which host key to expect.
    server.restart_with_a_new_host_key("");
    colleague.run("ssh TRIAL web -- true").exits(255).says("Host key verification failed");
    let forget =
        format!("ssh-keygen -f home/stores/*/TRIAL/known_hosts -R {}", team.id("server/web"));
    colleague.run_shell(&forget).exits(0);
    assert_eq!(colleague.ok("ssh TRIAL web -- echo in").out, "in\n");
    assert_eq!(team.ok("ssh TRIAL web -- echo in").out, "in\n");

    team.run_shell("rm -r roles").exits(0);
    colleague.ok("groom TRIAL --yes").says("No changes");
    colleague.ok("groom TRIAL --only server/web --yes");
    assert_eq!(team.ok("logs TRIAL web --since 3650d").out.matches("say the token").count(), 2);
}
