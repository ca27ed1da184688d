use mudeck_basket::shape::{Key, Shape, key, list, map, not_offered, pattern, text};

use crate::compile::{deploy_keys, secret_name};

pub fn login_name() -> Shape {
    pattern(
        "[A-Za-z_][A-Za-z0-9_.-]{0,31}",
        "a login name of at most 32 letters, digits, `_`, `.` and `-`, which begins with a letter \
         or `_`",
    )
}

pub fn keys() -> Vec<Key> {
    let name = "[A-Za-z0-9_][A-Za-z0-9_.-]{0,199}";
    let recipe = format!("{name}(::{name})?(@[0-9.]+)?");
    let entry = pattern(
        &format!(r"{recipe}|recipe\[{recipe}\]|role\[{name}\]"),
        "the name of an Ansible role, or Chef's `recipe[BOOK]`, `recipe[BOOK::NAME]` or \
         `role[NAME]`; a name is at most 200 letters, digits, `_`, `.` and `-`, and does not begin \
         with the last two",
    );
    let grant = map([
        key("item", secret_name(), "The secret.").required(),
        key(
            "vault",
            secret_name(),
            "A named vault of `mudeck secret`. Without it, the deploy's own.",
        ),
    ]);
    let import = map([
        key("cloud_type", Shape::OneOf(&["server"]), "Its type.").required(),
        key("cloud_id", text(), "Its id."),
        key("mu_name", text(), "Or its full resource name."),
    ]
    .into_iter()
    .chain(deploy_keys()));
    let mut keys = vec![
        key(
            "run_list",
            list(entry),
            "Ansible roles, or Chef's `recipe[BOOK::NAME]` and `role[NAME]`. Only a server that \
             has some is groomed.",
        ),
        key("groom", Shape::Bool, "False leaves the `run_list` unrun.").default("true"),
        key(
            "groomer",
            Shape::OneOf(&["Ansible", "Chef"]),
            "Without it, Chef if the `run_list` is written in its way, and otherwise Ansible.",
        ),
        key("groomer_timeout", Shape::Seconds(1, 86_400), "How long one attempt may take.")
            .default("1800"),
        key("groomer_autofetch", Shape::Bool, "Fetch a missing `owner.role` from Galaxy.")
            .default("true"),
        key("groomer_variables", Shape::Free, "The variable `mu`."),
        key("ansible_vars", Shape::Free, "Variables of the play, or attributes of the Chef node."),
        key("application_attributes", Shape::Free, "The variable of that name."),
        key(
            "secrets",
            Shape::Free,
            "Stored encrypted, and given to its roles as `mu_vaults[mu_name].secrets`.",
        ),
        key("vault_access", list(grant), "More secrets, given as `mu_vaults[vault][item]`."),
        key(
            "existing_deploys",
            list(import),
            "Servers from elsewhere, added to `mu_deployment.servers`.",
        ),
        key(
            "bastion",
            Shape::Bool,
            "It is the jump host of its VPC, and admits the operator's SSH.",
        )
        .default("false"),
        key("monitor", Shape::Bool, "").no_effect("there is no Nagios"),
        key("dns_sync_wait", Shape::Bool, "")
            .no_effect("there is no master's DNS zone to wait for"),
        key("skipinitialupdates", Shape::Bool, "")
            .no_effect("mudeck never updates a server's packages"),
        key("scrub_groomer", Shape::Bool, "")
            .no_effect("mudeck never installs or removes a Chef client"),
    ];
    keys.extend(super::windows::keys());
    keys.extend(not_offered(&["async_groom", "sync_siblings", "active_directory"]));
    keys
}
