//! A Windows server's SSH. A real `sshd` stands in, with a `powershell` that keeps its input.

use super::*;

const PASSWORD: &str = "Hunter-2-from-the-vault";

#[test]
fn a_windows_server_gains_ssh_and_takes_its_password_from_a_vault() {
    let (mut world, sshd) = (World::new(), Sshd::start());
    world.write("ssh_config", sshd.entry("trial-web"));
    let (config, powershell) = (world.path("ssh_config"), sshd.path("bin/powershell"));
    world.set("MUDECK_SSH_CONFIG", config.display());
    world.write(".config/mudeck/settings.yaml", "admin_cidrs: [198.51.100.0/24]");
    world.write(&powershell.to_string_lossy(), "#!/bin/sh\nbase64 -di >\"$HOME/given\"");
    world.run_shell(&format!("chmod +x {}", powershell.display())).exits(0);
    world.run_shell(&format!("echo {PASSWORD} | \"$MUDECK\" secret set @windows login")).exits(0);
    world.write("boot.ps1", "'<%= $mu.muID %> <%= $mu.deploySSHKey %>'");
    let server = |keys: &str| {
        format!("servers: [{{{SERVER}, platform: windows, userdata_script: boot.ps1, {keys}}}]")
    };
    let without_ssh = "use_cloud_provider_windows_password: false";
    let switched_off =
        format!("{without_ssh}, metadata: [{{key: enable-windows-ssh, value: FALSE}}]");
    world.deploy(&format!("{TOP}{}", server(&switched_off)), "").exits(0);
    let key = metadata(&world, "ssh-keys").replace("muadmin:", "").replace(" mudeck-deploy", "");
    assert_eq!(metadata(&world, "windows-startup-script-ps1"), format!("'TRIAL {}'", key.trim()));
    sshd.admit(&key);
    // This is how an earlier release left it.
    groom(&world, &server(without_ssh), "").exits(0);
    assert_eq!(metadata(&world, "windows-startup-script-cmd"), "");

    let (id, mark) = (world.id("server/web"), world.cloud.mark());
    let from_vault = server("windows_admin_user: boss, windows_auth_vault: {item: login}");
    let said = groom(&world, &from_vault, "").exits(0).says("to install its SSH server");
    assert_eq!(world.id("server/web"), id);
    assert!(world.cloud.writes(mark).iter().any(|write| write.contains("instances.start")));
    assert_eq!(metadata(&world, "enable-windows-ssh"), "TRUE");
    assert!(metadata(&world, "windows-startup-script-cmd").ends_with("google-compute-engine-ssh"));
    let given: Json = serde_json::from_str(&sshd.read("given")).unwrap();
    assert_eq!([&given["name"], &given["password"]], ["boss", PASSWORD]);
    assert_eq!(metadata(&world, "windows-keys"), "");
    let calls = json!(world.cloud.calls(0));
    assert!(!format!("{said:?} {calls} {}", sshd.read("log")).contains(PASSWORD));
    assert_eq!(world.run_shell(&format!("grep -rlF {PASSWORD} \"$MUDECK_HOME\"")).out, "");
    world.ok("ssh TRIAL web -- echo reached").says("reached");
    // A Linux server would be asked for a port. This one's stand-in never says that it is ready.
    world.write(&powershell.to_string_lossy(), "#!/bin/sh\necho no desktop here >&2; exit 1");
    world.run("tunnel TRIAL web").says("no desktop here");
    world.assert_settled();
}
