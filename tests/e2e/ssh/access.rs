//! The ways in to a server: shells, tunnels and routes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;

use super::*;

fn inbound(world: &World, group: &str) -> Json {
    let groups =
        world.cloud.ask("ec2:DescribeSecurityGroups", json!({"GroupIds": [world.id(group)]}));
    groups["SecurityGroups"][0]["IpPermissions"].clone()
}

/// Answers each connection with one word.
fn answering(word: &'static str) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|mut stream| drop(stream.write_all(word.as_bytes())))
    });
    port
}

fn heard_at(url: &str) -> Option<String> {
    let (address, mut said) =
        (url.trim().trim_start_matches("https://").split('/').next()?, String::new());
    TcpStream::connect(address).ok()?.read_to_string(&mut said).ok().map(|_| said)
}

#[test]
fn a_shell_goes_through_the_hop_and_a_changed_host_key_is_refused() {
    let mut lab = Lab::up("");
    let world = &lab.world;
    let [server, hop] = ["firewall_rule/serverweb", "firewall_rule/servermain-natstion"]
        .map(|group| inbound(world, group));
    assert_eq!(
        (items(&server).len(), &server[0]["FromPort"], &server[0]["ToPort"]),
        (1, &json!(22), &json!(22))
    );
    assert_eq!(
        server[0]["UserIdGroupPairs"][0]["GroupId"],
        world.id("firewall_rule/servermain-natstion")
    );
    assert_eq!(
        (items(&hop).len(), &hop[0]["IpRanges"][0]["CidrIp"]),
        (1, &json!("198.51.100.0/24"))
    );

    let port = lab.server.port;
    world
        .run("ssh TRIAL web -- 'echo $SSH_CONNECTION; exit 7'")
        .exits(7)
        .says(&format!(" {port}\n"));
    assert!(
        lab.hop.read("log").contains(&format!("target 127.0.0.1 port {port}")),
        "it did not use the hop"
    );
    world.write("sent", "by scp");
    let copy = format!(
        "\"$MUDECK\" ssh-config TRIAL >config && scp -F config sent TRIAL-WEB:{}",
        lab.server.path("got").display()
    );
    world.run_shell(&copy).exits(0);
    assert_eq!(lab.server.read("got"), "by scp");
    assert!(!world.path(".ssh").exists());

    lab.server.restart_with_a_new_host_key("");
    lab.world
        .run("ssh TRIAL web -- 'touch $HOME/entered'")
        .exits(255)
        .says("Host key verification failed");
    assert!(!lab.server.path("entered").exists());
}

#[test]
fn an_invented_address_is_never_connected_to() {
    let mut lab = Lab::new();
    let basket = lab.groomed("- ping:", "", "");
    lab.world.write("ssh_config", lab.server.entry("TRIAL-WEB"));
    lab.world.deploy(&basket, "").exits(0);
    lab.world
        .ok("status TRIAL")
        .says("skipped: an emulator invented its address")
        .says("Host TRIAL-MAIN-NATSTION");
    lab.world.assert_settled();
    lab.world.run("ssh TRIAL web").exits(1).says("TRIAL-MAIN-NATSTION is not connected to");
    lab.world
        .variables
        .retain(|name, _| !["MUDECK_SSH_CONFIG", "AWS_ACCESS_KEY_ID"].contains(name));
    let config = lab.world.ok("ssh-config TRIAL").out;
    assert!(
        !config.contains("HostName") && config.matches("ProxyCommand false").count() == 2,
        "{config}"
    );
}

#[test]
fn a_tunnel_reaches_kibana_through_the_hop_and_closes_with_its_owner() {
    let lab = Lab::up("search_domains: [{name: catalog, vpc: {name: main}}]");
    let (world, port) = (&lab.world, answering("kibana"));
    assert_eq!(inbound(world, "firewall_rule/search_domaincatalog")[0]["FromPort"], 443);
    world.run("tunnel TRIAL catalog").exits(1).says("an emulator invented its address");
    let mapping = format!(
        "Host {}\n  HostName 127.0.0.1\n  Port {port}\n",
        world.id("search_domain/catalog")
    );
    world.write("ssh_config", mapping + &lab.hop.entry("TRIAL-MAIN-NATSTION"));

    let (mut tunnel, mut url) = (
        world
            .shell("exec \"$MUDECK\" tunnel TRIAL catalog")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
        String::new(),
    );
    BufReader::new(tunnel.stdout.take().unwrap()).read_line(&mut url).unwrap();
    assert!(url.starts_with("https://127.0.0.1:") && url.ends_with("/_dashboards/\n"), "{url}");
    assert_eq!(heard_at(&url).unwrap(), "kibana");
    assert!(lab.hop.read("log").contains(&format!("target 127.0.0.1 port {port}")));
    tunnel.kill().unwrap();
    tunnel.wait().unwrap();
    assert!(eventually(|| heard_at(&url).is_none()));

    let mut terminal = Terminal::open(world, "");
    terminal
        .shows("search_domain/catalog")
        .press(":go catalog\rT")
        .shows("tunnel search_domain/catalog  https://");
    let url = terminal
        .screen()
        .split_whitespace()
        .find(|word| word.starts_with("https://127.0.0.1"))
        .unwrap()
        .to_owned();
    assert_eq!(heard_at(&url).unwrap(), "kibana");
    terminal.press("q").exit_status();
    assert!(eventually(|| heard_at(&url).is_none()));
}

#[test]
fn the_console_goes_into_a_shell_and_back_and_runs_a_command_on_what_is_marked() {
    let lab = Lab::up("");
    let mut terminal = Terminal::open(&lab.world, "");
    terminal.shows("server/web").press(":go server/web\r").shows("s ssh");
    // The names alone, since health and figures come and go beside them.
    let tree = |terminal: &Terminal| {
        let names = |line: &str| line.chars().take(18).collect::<String>();
        terminal.screen().lines().take(7).skip(2).map(names).collect::<Vec<_>>()
    };
    let before = tree(&terminal);
    terminal.press("s").drops("Deploys").press("echo in-$((6 * 7)); exit\r");
    assert!(eventually(|| terminal.bytes().contains("in-42")));
    assert_eq!(tree(terminal.shows("Back from server/web")), before);

    terminal
        .press(" :go server/main-natstion\r !echo ${SSH_CONNECTION##* }-port; printf '\\033[2J'\r");
    terminal.shows(&format!("{}-port", lab.server.port)).shows(&format!("{}-port", lab.hop.port));
    terminal.shows("server/web  exit 0").shows("\\e[2J").press("\x1b").closes("exit 0");

    terminal.press(":stop\r").shows("2 to update").press("y");
    let states = || {
        lab.world
            .cloud
            .ask("ec2:DescribeInstances", json!({}))
            .to_string()
            .matches("\"Name\":\"stopped\"")
            .count()
    };
    assert!(eventually(|| states() == 2));
    assert_eq!(terminal.press("q").exit_status(), 0);
    assert!(terminal.is_restored());
}

#[test]
fn the_route_is_direct_from_inside_else_by_the_named_host_or_by_ssm() {
    let mut lab = Lab::up("");
    let (vpc, hop) = (lab.world.id("vpc/main"), lab.world.id("server/main-natstion"));
    let guest = format!(
        "appname: guest\nservers: [{{name: app, size: t3.micro, vpc: {{id: {vpc}, subnet_pref: \
         private, nat_host_id: {hop}}}}}]"
    );
    lab.world.write("guest.yaml", guest);
    lab.world.ok("deploy guest.yaml --id GUEST --yes");
    lab.world.write(
        "guest_config",
        lab.hop.entry(&format!("GUEST-VIA-{hop}")) + &lab.server.entry("GUEST-APP"),
    );
    let config = lab.world.ok("ssh-config GUEST --ssh-config guest_config").out;
    assert!(
        config.contains(&format!("ProxyJump GUEST-VIA-{hop}"))
            && config.contains("TRIAL/keys/id_ed25519")
            && config.contains("GUEST/keys/id_ed25519"),
        "{config}"
    );
    let admitted = format!("{}/32", lab.world.output("server/main-natstion", "private_ip"));
    assert!(
        lab.world
            .cloud
            .ask("ec2:DescribeSecurityGroups", json!({}))
            .to_string()
            .contains(&admitted)
    );

    lab.world.set("MUDECK_INSTANCE_ID", hop);
    assert!(!lab.world.ok("ssh-config TRIAL").out.contains("ProxyJump"));
    lab.world.write(".config/mudeck/settings.yaml", "ssh_route: ssm");
    lab.world.ok("ssh-config TRIAL").says(&format!(
        "ProxyCommand aws ssm start-session --target {} --region us-east-1",
        lab.world.id("server/web")
    ));
}

#[test]
fn a_tunnel_to_a_database_prints_the_line_for_its_client() {
    let lab = Lab::new();
    let basket = "vpcs: [{name: main, zone_count: 2, create_bastion: true}]
databases: [{name: orders, engine: postgres, size: db.t4g.micro, vpc: main}]";
    lab.world.deploy(basket, "").exits(0);
    lab.admit_the_key_that_aws_was_given();
    let (world, port) = (&lab.world, answering("postgres"));
    assert_eq!(inbound(world, "firewall_rule/databaseorders")[0]["FromPort"], 5432);
    let mapping = format!("Host trial-orders\n  HostName 127.0.0.1\n  Port {port}\n");
    world.write("ssh_config", mapping + &lab.hop.entry("TRIAL-MAIN-NATSTION"));

    let mut command = world.shell("exec \"$MUDECK\" tunnel TRIAL orders");
    let (mut tunnel, mut line) = (command.stdout(Stdio::piped()).spawn().unwrap(), String::new());
    BufReader::new(tunnel.stdout.take().unwrap()).read_line(&mut line).unwrap();
    let local_port = line.trim().strip_prefix("psql -h 127.0.0.1 -U dbadmin -d app -p ");
    let heard = local_port.and_then(|port| heard_at(&format!("https://127.0.0.1:{port}/")));
    tunnel.kill().unwrap();
    tunnel.wait().unwrap();
    assert_eq!(heard.as_deref(), Some("postgres"), "{line}");
}
