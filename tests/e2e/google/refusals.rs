//! Each rule of Google's keys: a value at its edge passes, and one beyond it is told the rule.

use super::*;

/// Keys with `@@` for a value; one that is taken; one that is not; and what is said of that.
type Row = (&'static str, String, String, &'static str);

fn row(keys: &'static str, taken: &str, refused: &str, rule: &'static str) -> Row {
    (keys, taken.to_owned(), refused.to_owned(), rule)
}

/// A row for a limit on a value's length.
fn longest(keys: &'static str, most: usize, rule: &'static str) -> Row {
    row(keys, &"a".repeat(most), &"a".repeat(most + 1), rule)
}

/// A row for a limit on a list's length. `#` in the item is its number.
fn most(keys: &'static str, item: &str, most: usize, rule: &'static str) -> Row {
    let list = |count| (0..count).map(|at: usize| item.replace('#', &at.to_string()) + ", ");
    (keys, list(most).collect(), list(most + 1).collect(), rule)
}

/// `usual` has the keys that every resource of the type needs.
fn hold(plural: &str, usual: &str, rows: &[Row]) {
    let operator = Operator::new();
    operator.write("code/main.py", "");
    operator.write("large.sh", "#".repeat((256 << 10) + 1));
    operator.write("a.gz", [0x1f, 0x8b, 0]);
    let check = |keys: &str, value: &str| {
        let keys = keys.replace("@@", value);
        let name = if keys.starts_with("name:") { "" } else { "name: sample, " };
        operator
            .write("b.yaml", format!("appname: trial\n{TOP}{plural}: [{{{name}{usual}{keys}}}]"));
        operator.run("check b.yaml")
    };
    for (keys, taken, refused, rule) in rows {
        println!("{keys}");
        check(keys, taken).exits(0);
        check(keys, refused).exits(2).says(rule);
    }
}

#[test]
fn of_servers() {
    let keys = "metadata: [{key: ssh-keys, value: '@@'}]";
    let account = "service_account: {habitat: tools, id: '@@'}";
    let rows = [
        row("private_ip: @@", "10.0.0.255", "10.0.0.256", "from 0 to 255"),
        row("availability_zone: @@", "us-central1-a", "us-central1", "a region and one letter"),
        row("image_id: @@", "debian-cloud/debian-13", "Debian_13", "lower-case"),
        row("disk_type: @@", "hyperdisk-balanced", "gp3", "begin with `pd-`"),
        row("storage: [{size: @@}]", "4", "0", "from 1 to 65536"),
        row(
            "storage: [{size: 10, device: a}, {size: 10, device: @@}]",
            "b",
            "/dev/a",
            "also called",
        ),
        longest("storage: [{size: 10, device: @@}]", 63, "at most 63"),
        longest("network_tags: [@@]", 63, "at most 63"),
        row("network_tags: [@@]", "a1", "1a", "a letter first"),
        row("create_image: {family: @@}", "a-b", "a-", "no `-` last"),
        row("bastion: true, create_image: {image_then_destroy: @@}", "no", "yes", "that stays"),
        most("network_tags: [@@]", "t#", 63, "at most 64"),
        longest("metadata: [{key: @@, value: a}]", 128, "at most 128"),
        longest("metadata: [{key: a, value: @@}]", 256 << 10, "at most 256 KiB"),
        most(
            "metadata: [@@]",
            &format!("{{key: k#, value: {}}}", "a".repeat(200_000)),
            2,
            "512 KiB",
        ),
        row("metadata: [{key: a, value: '@@'}]", "b", "", "needs a value"),
        row("metadata: [{key: a, value: b}, {key: @@, value: b}]", "b", "a", "given twice"),
        row("metadata: [{key: @@, value: a}]", "user-data", "startup-script", "`userdata_script`"),
        row(keys, "admin:ssh-rsa A", "ssh-rsa A", "LOGIN:"),
        row(keys, "admin:ssh-rsa A admin", "admin:ssh-rsa A mudeck-admin", "another comment"),
        row("userdata_script: @@", "code/main.py", "large.sh", "at most 256 KiB"),
        longest("platform: windows, windows_admin_user: @@", 20, "at most 20"),
        longest("platform: windows, ssh_user: @@", 20, "at most 20"),
        row(
            "image_id: @@, windows_auth_vault: {item: a}",
            "windows-cloud/a",
            "a",
            "a Windows server",
        ),
        row(
            "platform: windows, windows_auth_vault: {item: a}, \
             metadata: [{key: enable-windows-ssh, value: @@}]",
            "TRUE",
            "FALSE",
            "cannot be false",
        ),
        row(
            "userdata_script: {use_erb: false, path: @@}",
            "code/main.py",
            "a.gz",
            "not compressed",
        ),
        row("roles: [@@]", "projects/p/roles/own", "viewer", "`roles/NAME`"),
        row(account, "builder", "12345678", "with a letter first"),
        row(
            account,
            "a@tools.iam.gserviceaccount.com",
            "a@other.iam.gserviceaccount.com",
            "not an account of tools",
        ),
        row("vpc: {name: shared, habitat: @@}", "host", "Host", "lower-case"),
    ];
    hold("servers", "size: e2-small, ", &rows);
}

#[test]
fn of_clusters() {
    let rows = [
        row("disk_size_gb: @@", "12", "11", "at least 12"),
        row("image_type: @@", "windows_2022", "cos-containerd", "letters, digits and `_`"),
        row("kubernetes: {version: @@}", "1.30", "v1.30", "written as 1.33"),
        row("preferred_maintenance_window: '@@'", "23:59", "3:00", "HH:MM"),
        row("node_pools: [{name: @@, instance_type: e2-small}]", "a2", "2a", "a letter first"),
        row("node_pools: [{name: a, instance_type: @@}]", "e2-small", "E2_small", "lower-case"),
        row("pod_ip_block: '@@'", "10.96.0.0/14", "fd00::/64", "IPv4"),
        row("metadata: [{key: @@, value: 'a:b'}]", "ssh-keys", "user-data", "GKE keeps"),
        longest("metadata: [{key: a, value: @@}]", 32 << 10, "at most 32 KiB"),
        most(
            "private_cluster: {private_master: true}, authorized_networks: [@@]",
            "{ip_block: 10.0.#.0/24}",
            100,
            "at most 100",
        ),
    ];
    hold("container_clusters", "instance_type: e2-small, ", &rows);
}

#[test]
fn of_networks_and_their_rules() {
    let subnet = "subnets: [{name: @@, ip_block: 10.0.0.0/24}]";
    let rows = [
        row(subnet, "1a", "_a", "a letter or digit first"),
        row("regions: [@@]", "us-east1", "us-east1-b", "no zone's letter"),
        row("ip_block: @@", "10.0.0.0/25", "10.0.0.0/26", "/29 or larger"),
    ];
    hold("vpcs", "", &rows);
    let rows = [
        row("rules: [{port_range: @@}]", "0-65535", "1-65536", "up to 65535"),
        row("rules: [{port_range: @@}]", "80-81", "80", "two ports"),
        most("rules: [{source_tags: [@@]}]", "t#", 30, "at most 30"),
        most("rules: [{target_tags: [@@]}]", "t#", 70, "at most 70"),
        most("rules: [{target_service_accounts: [@@]}]", "a#@b.c", 10, "at most 10"),
    ];
    hold("firewall_rules", "", &rows);
}

#[test]
fn of_buckets_and_functions() {
    let (name, upload) =
        ("name: @@, scrub_mu_isms: true", "upload: [{source: code/main.py, destination: @@}]");
    let rows = [
        row(name, "9lives", "ab", "at least 3 characters"),
        row(name, "a-goog", "a-google", "does not hold `google`"),
        row("policies: [{permissions: [@@]}]", "READER", "reader", "in capitals"),
        longest(upload, 1024, "at most 1024 bytes"),
        row(upload, ".well-known/a", ".well-known/acme-challenge/a", "is not under"),
    ];
    hold("buckets", "", &rows);
    let variable = "runtime: python, environment_variable: [{key: @@, value: a}]";
    let rows = [
        row("runtime: @@", "python3.13", "Python313", "in lower case"),
        row(variable, "PORTS", "PORT", "Google sets `PORT`"),
        row("runtime: python, build_service_account: @@", "a@b.c", "a", "one `@`"),
    ];
    hold("functions", "handler: main, code: {path: code}, ", &rows);
}
