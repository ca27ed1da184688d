//! Windows servers, over real SSH to a real PowerShell. `tests/servers/windows.ps1` stands in for
//! the commands that only Windows has.

use std::io::{BufRead, BufReader, Read};
use std::net::TcpStream;
use std::process::Stdio;

use super::*;

const PASSWORD: &str = "pä$$ 'word' \"x\" $(exit 9)";

impl Lab {
    /// Only the keys that its boot script and mudeck install open its server.
    fn of_windows() -> Self {
        let mut lab = Self::new();
        lab.server.restart_with_a_new_host_key("PermitOpen none");
        let (pwsh, stand_ins) = (tool("pwsh"), project("tests/servers/windows.ps1"));
        let shell = format!(
            "#!/bin/sh\nfor last; do :; done\nexport POWERSHELL_TELEMETRY_OPTOUT=1 \
             POWERSHELL_UPDATECHECK=Off\nexec {pwsh:?} -NoProfile -NonInteractive -File \
             {stand_ins:?} \"$last\""
        );
        ["powershell", "PowerShell"].iter().for_each(|name| lab.install(name, &shell));
        let keys = lab.server.path("ProgramData/ssh/administrators_authorized_keys");
        std::os::unix::fs::symlink(keys, lab.server.path(".ssh/authorized_keys")).unwrap();
        lab
    }

    /// Runs the PowerShell in the user data that AWS was given, as the launch agent would.
    fn boot_windows(&self) {
        let world = &self.world;
        let home = self.server.path("").display().to_string();
        let asked = json!({"InstanceId": world.id("server/web"), "Attribute": "userData"});
        let sent = world.cloud.ask("ec2:DescribeInstanceAttribute", asked);
        world.write("sent", text(&sent["UserData"]["Value"]));
        let user_data = world.run_shell("base64 -d sent").exits(0).out;
        let (_, script) = user_data.split_once("<powershell>").unwrap();
        world.write("block", script.split_once("</powershell>").unwrap().0);
        let keys = "\"$MUDECK_HOME\"/deploys/TRIAL/keys";
        world.run_shell(&format!("ssh-keygen -y -f {keys}/id_rsa >{home}key-pair")).exits(0);
        self.hop.admit(&world.run_shell(&format!("ssh-keygen -y -f {keys}/id_ed25519")).out);
        let encode = "iconv -f UTF-8 -t UTF-16LE block | base64 -w 0";
        let said = world.run_shell(&format!("HOME={home} {home}bin/powershell \"$({encode})\""));
        assert_eq!(said.exits(0).out.trim(), "the basket's own script ran");
    }
}

#[test]
fn a_windows_server_is_set_up_groomed_and_reached() {
    let lab = Lab::of_windows();
    let world = &lab.world;
    world.write("boot.ps1", "<powershell>\r\n\"the basket's own script ran\"\r\n</powershell>\r\n");
    world.write(
        "roles/app/tasks/main.yml",
        "- raw: Set-Content \"$HOME/groomed\" \"{{ ansible_shell_type }} \
         {{ mu_vaults[mu_name].windows_credentials.username }} $(6 * 7)\"",
    );
    world.write("password", PASSWORD);
    world.run_shell("\"$MUDECK\" secret set @windows credentials <password").exits(0);
    let key = world.run_shell("ssh-keygen -q -t ed25519 -N '' -f admin && cat admin.pub").out;
    let basket = format!(
        "admins: [{{name: ops, email: ops@example.com, public_key: '{}'}}]\n\
         vpcs: [{{name: main, availability_zones: [us-east-1a]}}]\n\
         servers: [{{{PRIVATE}, platform: windows, windows_admin_username: boss, run_list: [app], \
         windows_auth_vault: {{item: credentials}}, userdata_script: boot.ps1}}]",
        key.trim()
    );
    world.deploy(&basket, "").exits(2).says("`ansible-galaxy collection install ansible.windows`");
    // The real modules run only on Windows, so the role uses none and no facts are gathered.
    let manifest = json!({"collection_info":
        {"namespace": "ansible", "name": "windows", "version": "2.0.0", "dependencies": {}}});
    let collection = ".ansible/collections/ansible_collections/ansible/windows";
    world.write(&format!("{collection}/MANIFEST.json"), manifest.to_string());
    world.write(".ansible.cfg", "[defaults]\ngathering = explicit");

    world.deploy(&basket, "--detach").exits(0);
    world.await_status("waiting for SSH");
    lab.boot_windows();
    world.ok("watch TRIAL");
    let calls = lab.server.read("calls");
    for call in ["install OpenSSH.Server", "DefaultShell is C:", "admit TCP 22", "start sshd"] {
        assert!(calls.contains(call), "{calls}");
    }
    assert_eq!(lab.server.read("password"), format!("boss {PASSWORD}\n"));
    assert_eq!(lab.server.read("groomed"), "powershell boss 42\n");
    assert!(lab.server.read(".ssh/authorized_keys").contains(key.split(' ').nth(1).unwrap()));
    assert_eq!(lab.files_holding("$(exit 9)"), "");
    assert!(world.cloud.accepted("ec2:GetPasswordData").is_empty());
    world.ok("ssh-config TRIAL").says("User boss");
    world.ok("ssh TRIAL web -- echo reached").says("reached");
    world.assert_settled();

    let mut command = world.shell("exec \"$MUDECK\" tunnel TRIAL web");
    let (mut tunnel, mut address) =
        (command.stdout(Stdio::piped()).spawn().unwrap(), String::new());
    BufReader::new(tunnel.stdout.take().unwrap()).read_line(&mut address).unwrap();
    TcpStream::connect(address.trim()).unwrap().read_to_end(&mut Vec::new()).ok();
    tunnel.kill().unwrap();
    tunnel.wait().unwrap();
    assert!(lab.server.read("log").contains("target localhost port 3389"));

    // A new password, and Chef in Ansible's place.
    world.run_shell("echo rotated-1 | \"$MUDECK\" secret set @windows credentials").exits(0);
    world.write("cookbooks/app/recipes/default.rb", "");
    lab.install_chef();
    world.groom_to(&basket.replace("[app]", "['recipe[app]']"), "").exits(0);
    assert_eq!(lab.server.read("password"), "boss rotated-1\n");
    let handed = lab.handed_to_chef();
    assert_eq!(handed["data_bags"]["TRIAL-WEB/windows_credentials"]["password"], "rotated-1");
    assert!(!std::path::Path::new(text(&handed["settings"]["chef_repo_path"])).exists());
    world.groom_to(&basket.replace("boss", "chief"), "").exits(2).says("--allow-replace");
}

#[test]
fn what_windows_could_not_use_is_refused() {
    let operator = Operator::new();
    operator.write("bare.ps1", "Write-Output hello");
    for (keys, complaint) in [
        ("platform: windows, userdata_script: bare.ps1", "put it between `<powershell>`"),
        ("platform: windows, windows_admin_username: \"a'; b\"", "at most 20 letters"),
        ("windows_auth_vault: {item: credentials}", "only for a Windows server"),
    ] {
        let basket = format!("appname: trial\nservers: [{{name: web, size: t3.micro, {keys}}}]");
        operator.write("basket.yaml", basket);
        operator.run("check basket.yaml").exits(2).says(complaint);
    }
}
