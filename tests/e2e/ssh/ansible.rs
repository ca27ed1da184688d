//! Grooming a server with Ansible.

use super::*;

#[test]
fn a_role_is_given_the_deploy_data_and_its_secrets() {
    const TASKS: &str = r#"
- name: write the settings
  copy:
    dest: "{{ out }}settings"
    content: "{{ mu_deployment.msg_queues.jobs.url }} {{ mu_vaults[mu_name].secrets.token }}
      {{ mu_vaults[mu_deploy_id].db.password }} {{ mu_vaults.team.api }}"
- copy: {dest: "{{ out }}wired", content: "{{ mu.wired }}"}
- debug: {var: mu_vaults}
- shell: echo run >>{{ out }}runs
"#;
    let lab = Lab::new();
    let world = &lab.world;
    let key =
        world.run_shell("ssh-keygen -q -t ed25519 -N '' -f admin && cat admin.pub").exits(0).out;
    let keys = "secrets: {token: hunter2-token}, vault_access: [{item: db}, {vault: team, item: \
                api}], dependencies: [{type: msg_queue, name: jobs, my_phase: groom}], \
                groomer_variables: {wired: '{{msg_queue/jobs.name}} {{secret/db}}'}";
    let admins =
        format!("admins: [{{name: ops, email: ops@example.com, public_key: '{}'}}]", key.trim());
    let basket = lab.groomed(
        TASKS,
        keys,
        &format!(
            "msg_queues: [{{name: jobs}}]\ngenerate_passwords: [{{itemname: db, minlength: \
             20}}]\n{admins}"
        ),
    );
    world.deploy(&basket, "").exits(2).says("the vault team has no secret `api`");
    world.run_shell("echo shared-api-key | \"$MUDECK\" secret set @team api").exits(0);

    lab.deploy_groomed(&basket).exits(0);
    let password = world.ok("secret get TRIAL db").out.trim().to_owned();
    let url = world.cloud.ask("sqs:ListQueues", json!({}))["QueueUrls"][0].clone();
    let queue = text(&url).rsplit('/').next().unwrap();
    assert_eq!(password.len(), 20);
    assert_eq!(lab.server.read("wired"), format!("{queue} {password}"));
    assert!(
        lab.server
            .read("settings")
            .ends_with(&format!("/{queue} hunter2-token {password} shared-api-key")),
        "{}",
        lab.server.read("settings")
    );
    world.ok("status TRIAL --json").says("app : write the settings");
    world.ok("logs TRIAL web").says("\"token\": \"(secret)\"");
    assert_eq!(world.ok("secret list TRIAL").out, "db\nweb/secrets\n");
    assert!(!world.ok("check basket.yaml --json").out.contains("hunter2"));
    for secret in ["hunter2-token", &password, "shared-api-key"] {
        assert_eq!(lab.files_holding(secret), "");
    }
    world.ok("ssh-config TRIAL");
    assert!(lab.server.read(".ssh/authorized_keys").contains(key.split(' ').nth(1).unwrap()));

    world.assert_settled();
    assert_eq!(lab.server.read("runs"), "run\n");
    world.ok("groom TRIAL --only server/web --yes");
    world.run_shell("echo by-hand-2 | \"$MUDECK\" secret set TRIAL db").exits(0);
    // The jump host is not groomed, so only a new one is without the key.
    world
        .groom_to(&basket.replace(&admins, ""), "")
        .exits(2)
        .says("server/main-natstion can only be changed");
    world.groom_to(&basket.replace(&admins, ""), "--allow-replace").exits(0);
    assert_eq!(lab.server.read("runs"), "run\nrun\nrun\n");
    assert!(
        lab.server.read("settings").contains(" by-hand-2 ")
            && !lab.server.read(".ssh/authorized_keys").contains("mudeck-admin")
    );
    world.assert_cleans_up_with_snapshots();
    assert!(!world.path("home/deploys/TRIAL/keys").exists());
}

#[test]
fn a_failed_play_fails_its_row_makes_no_image_and_can_be_retried() {
    let lab = Lab::new();
    let basket = lab.groomed(
        "- {name: need a file, command: 'cat {{ out }}needed'}",
        "create_image: {public: false}",
        "",
    );
    lab.deploy_groomed(&basket)
        .exits(1)
        .says("need a file")
        .says("No such file")
        .says("(2 attempts)");
    assert_eq!(
        (lab.world.resource("server/web")["state"].clone(), lab.world.added("Images").len()),
        (json!("failed"), 0)
    );
    std::fs::write(lab.server.path("needed"), "").unwrap();
    lab.world.ok("retry TRIAL server/web");
    assert_eq!(
        (lab.world.status()["state"].clone(), lab.world.added("Images").len()),
        (json!("ready"), 1)
    );
}

#[test]
fn a_server_is_scrubbed_of_its_keys_before_it_becomes_an_image() {
    let mut lab = Lab::new();
    // The server only records the command that would wipe it.
    let guard = "case $SSH_ORIGINAL_COMMAND in *ssh_host_*) echo \"$SSH_ORIGINAL_COMMAND\" \
                 >$HOME/scrub;; *) eval \"$SSH_ORIGINAL_COMMAND\";; esac";
    lab.server.restart_with_a_new_host_key(&format!("ForceCommand {guard}"));
    lab.deploy_groomed(&lab.groomed("- ping:", "create_image: {image_then_destroy: true}", ""))
        .exits(0);
    assert!(lab.server.read("scrub").contains("/var/lib/cloud/instances"));
    assert_eq!((lab.world.added("Images").len(), lab.world.added("Instances").len()), (1, 1));
    // Nothing needs the jump host now.
    lab.world.ok("groom TRIAL --prune --yes");
    assert_eq!((lab.world.added("Images").len(), lab.world.added("Instances").len()), (1, 0));
    lab.world.assert_settled();
}

#[test]
fn a_missing_role_is_fetched_once_and_a_slow_play_times_out() {
    let mut lab = Lab::new();
    let galaxy = "#!/bin/sh\necho \"$6\" >>\"$HOME/fetched\"; mkdir -p \"$4/$6/tasks\"; echo '- \
                  pause: {minutes: 9}' >\"$4/$6/tasks/main.yml\"";
    lab.world.write("bin/ansible-galaxy", galaxy);
    lab.world.run_shell("chmod +x bin/ansible-galaxy").exits(0);
    let path = format!("{}:/usr/bin:/bin", lab.world.path("bin").display());
    lab.world.set("PATH", path);
    let basket = lab.groomed("", "groomer_timeout: 5", "").replace("[app]", "[acme.slow]");
    lab.deploy_groomed(&basket).exits(1).says("passed its `groomer_timeout`");
    lab.world.run("retry TRIAL").exits(1);
    assert_eq!(std::fs::read_to_string(lab.world.path("fetched")).unwrap(), "acme.slow\n");
}

#[test]
fn hostile_names_and_values_stay_text_in_the_oldest_ansible_and_the_newest() {
    let newest = tool("ansible-playbook").parent().unwrap().display().to_string();
    each_of(&["/usr/bin", &newest], 2, |folder| values_stay_text(folder));
}

fn values_stay_text(ansible_folder: &str) {
    const LIKE_OTHER_TYPES: [&str; 6] = ["0123", "1.10", "no", "12:30", "012345670123", "null"];
    const HOSTILE: &str =
        "{{ lookup('pipe', 'touch owned') }} {% raw %} $(id) `id` \"quoted\" \\ ü\n\u{1b}[2J";
    let mut lab = Lab::new();
    let home = lab.world.path("a home; $(touch owned) %h 'x'");
    lab.world.set("MUDECK_HOME", home.display());
    lab.world.set("PATH", format!("{ansible_folder}:/usr/bin:/bin"));
    lab.world.write(".ansible.cfg", "[defaults]\nremote_user = nobody\nremote_port = 9");
    let tasks = "- copy: {dest: '{{ out }}seen', content: '{{ [mu.value, mu.awkward, \
                 mu_vaults[mu_name].secrets.value, mu.keyed | list | first, mu_parameters.given] \
                 | to_json }}'}";
    let value = json!(HOSTILE);
    let basket = lab.groomed(
        tasks,
        &format!(
            "groomer_variables: {{value: {value}, keyed: {{{value}: 1}}, awkward: \
             {LIKE_OTHER_TYPES:?}}}, secrets: {{value: {value}}}"
        ),
        "",
    );
    lab.deploy_groomed(&format!(
        "parameters: [{{name: given, default: '{{{{ 6 * 7 }}}}'}}]\n{basket}"
    ))
    .exits(0);
    assert_eq!(
        serde_json::from_str::<Json>(&lab.server.read("seen")).unwrap(),
        json!([HOSTILE, LIKE_OTHER_TYPES, HOSTILE, HOSTILE, "{{ 6 * 7 }}"])
    );
    lab.world.ok("ssh TRIAL web -- true");
    assert!(
        !lab.world.path("owned").exists()
            && home.join("deploys/TRIAL/known_hosts").metadata().unwrap().len() > 0
    );

    for (keys, complaint) in [
        ("ssh_user: \"x\\n  ProxyCommand id\"", "a login name"),
        ("run_list: ['{{ 7 }}']", "the name of an Ansible role"),
        ("run_list: [app], ansible_vars: {'{{ x }}': 1}", "cannot name an Ansible variable"),
        ("vpc: {id: vpc-1, nat_host_id: i-1, nat_ssh_key: ../../x}", "a file's name"),
    ] {
        lab.world.basket(&format!("servers: [{{name: web, size: t3.micro, {keys}}}]"));
        lab.world.run("check basket.yaml").exits(2).says(complaint);
    }
    lab.world.run("secret get TRIAL ../id_ed25519").exits(1).says("a secret's name is");
}

#[test]
fn a_groom_that_could_not_happen_fails_at_the_plan() {
    let mut lab = Lab::new();
    let basket = lab.groomed("- ping:", "", "");
    let closed = basket.replace("[us-east-1a]", "[us-east-1a], create_bastion: false");
    lab.world.deploy(&closed, "").exits(2).says("there is no way in");
    lab.world.run_shell("mkdir bin && ln -s /usr/bin/ssh bin/").exits(0);
    let path = lab.world.path("bin");
    lab.world.set("PATH", path.display());
    lab.world.deploy(&basket, "").exits(2).says("apt install ansible-core");
    assert_eq!(lab.world.cloud.writes(0), [""; 0]);
}

#[test]
fn a_play_waits_for_a_first_boot_that_only_root_may_ask_about() {
    let lab = Lab::new();
    let scripts = [
        ("sudo", "shift; AS_ROOT=yes exec \"$@\""),
        ("cloud-init", "[ \"$AS_ROOT\" ] && echo \"$@\" >\"$HOME/booted\""),
    ];
    for (name, script) in scripts {
        lab.install(name, &format!("#!/bin/sh\n{script}\n"));
    }
    lab.deploy_groomed(&lab.groomed("- command: cat {{ out }}booted", "", "")).exits(0);
    assert_eq!(lab.server.read("booted"), "status --wait\n");
}

#[test]
fn a_relay_that_is_denied_is_not_taken_for_a_server_that_is_still_booting() {
    // The AWS CLI's words, as in aws/amazon-ssm-agent#514 and kubernetes/test-infra#18075.
    const DENIAL: &str = "An error occurred (AccessDeniedException) when calling the StartSession \
                          operation: User: ops is not authorized to perform: ssm:StartSession";
    let lab = Lab::new();
    lab.world.write("relay.sh", format!("echo '{DENIAL}' >&2; exit 254"));
    let relay = format!("  ProxyCommand sh {}\n", lab.world.path("relay.sh").display());
    let config = lab.hop.entry("TRIAL-MAIN-NATSTION") + &lab.server.entry("TRIAL-WEB") + &relay;
    lab.world.write("ssh_config", config);
    let said = lab.world.deploy(&lab.groomed("- ping:", "", ""), "");
    said.exits(1).says("ssm:StartSession").says("`mudeck policy BASKET`");
}

#[test]
fn each_member_of_a_pool_is_groomed_once_and_is_given_its_databases_credentials() {
    const TASKS: &str = r#"
- shell: echo {{ mu_name }} >>{{ out }}runs
- copy:
    dest: "{{ out }}password"
    content: "{{ mu_vaults['TRIAL-ORDERS'].database_credentials.password }}"
"#;
    let lab = Lab::new();
    let world = &lab.world;
    world.write(
        "ssh_config",
        lab.hop.entry("TRIAL-MAIN-NATSTION") + &lab.server.entry("TRIAL-WEB*"),
    );
    let keys = "min_size: 2, max_size: 2, dependencies: [{type: database, name: orders}]";
    let database = "databases: [{name: orders, engine: postgres, size: db.t4g.micro}]";
    let basket = lab.groomed(TASKS, keys, database).replace("servers:", "server_pools:");
    lab.deploy_groomed(&basket).exits(0);
    let password = &world.cloud.accepted("rds:CreateDBInstance")[0]["MasterUserPassword"];
    assert_eq!(lab.server.read("password"), text(password));
    assert_eq!(lab.files_holding(text(password)), "");
    world.assert_settled();

    world.groom_to(&basket.replace("t3.micro", "t3.small"), "").exits(0);
    let runs = lab.server.read("runs");
    let names: std::collections::BTreeSet<_> = runs.lines().collect();
    assert_eq!((runs.lines().count(), names.len()), (4, 4), "{runs}");
    world.assert_settled();
}
