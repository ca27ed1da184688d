//! A real hop and a real server on loopback, for the tests of shells, tunnels and groomers.

mod access;
mod ansible;
mod chef;
mod deploy_data;
mod team;
mod windows;

use crate::support::*;

const NETWORK: &str =
    "vpcs: [{name: main, availability_zones: [us-east-1a], create_bastion: true}]";
const PRIVATE: &str = "name: web, size: t3.micro, vpc: {name: main, subnet_pref: private}";

struct Lab {
    world: World,
    hop: Sshd,
    server: Sshd,
}

impl Lab {
    fn new() -> Self {
        let mut lab = Self { world: World::new(), hop: Sshd::start(), server: Sshd::start() };
        lab.world.write(
            "ssh_config",
            lab.hop.entry("TRIAL-MAIN-NATSTION") + &lab.server.entry("TRIAL-WEB"),
        );
        lab.world.write(
            ".config/mudeck/settings.yaml",
            "groom_retries: 1\nadmin_cidrs: [198.51.100.0/24]",
        );
        let config = lab.world.path("ssh_config");
        lab.world.set("MUDECK_SSH_CONFIG", config.display());
        lab
    }

    fn up(more: &str) -> Self {
        let lab = Self::new();
        lab.world.deploy(&format!("{NETWORK}\nservers: [{{{PRIVATE}}}]\n{more}"), "").exits(0);
        lab.admit_the_key_that_aws_was_given();
        lab
    }

    fn admit_the_key_that_aws_was_given(&self) {
        let key = self
            .world
            .run_shell("ssh-keygen -y -f \"$MUDECK_HOME/deploys/TRIAL/keys/id_ed25519\"")
            .exits(0)
            .out;
        assert!(
            self.world.cloud.accepted("ec2:ImportKeyPair")[0]
                .to_string()
                .contains(key.split_whitespace().nth(1).unwrap())
        );
        [&self.hop, &self.server].iter().for_each(|sshd| sshd.admit(&key));
    }

    /// A basket whose server runs the role `app`, which has these tasks.
    fn groomed(&self, tasks: &str, server_keys: &str, more: &str) -> String {
        let home = self.server.path("").display().to_string();
        self.world.write("roles/app/tasks/main.yml", tasks);
        let own = format!(
            "out: {home}, ansible_become: false, ansible_remote_tmp: {home}tmp, \
             ansible_python_interpreter: /usr/bin/python3"
        );
        format!(
            "vpcs: [{{name: main, availability_zones: [us-east-1a]}}]\nservers:\n- {{{PRIVATE}, \
             run_list: [app], ansible_vars: {{{own}}}, {server_keys}}}\n{more}"
        )
    }

    /// The servers refuse the key at first, as one that is still booting does.
    fn deploy_groomed(&self, basket: &str) -> Said {
        self.world.deploy(basket, "--detach").exits(0);
        self.world.await_status("waiting for SSH");
        self.admit_the_key_that_aws_was_given();
        self.world.run("watch TRIAL")
    }

    /// Puts a program on the server's path.
    fn install(&self, name: &str, script: &str) {
        let path = self.server.path("bin").join(name).display().to_string();
        self.world.write(&path, script);
        self.world.run_shell(&format!("chmod +x {path}")).exits(0);
    }

    /// The name of each file that holds the text.
    fn files_holding(&self, text: &str) -> String {
        self.world.write("needle", text);
        self.world.run_shell("grep -rlFf needle \"$MUDECK_HOME\"").out
    }
}
