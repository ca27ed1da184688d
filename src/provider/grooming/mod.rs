//! What the servers of every cloud share: grooming, secrets, and who is let in by SSH.

pub mod admins;
pub mod boot_script;
mod cookbooks;
mod keys;
mod roles;
pub mod windows;

use mudeck_basket::Node;
use mudeck_engine::{Context, Fault, Result};
use mudeck_model::expr::{id_of, output};
use mudeck_model::text::fingerprint;
use mudeck_model::{Address, Expr, Sealed, Secret};
use mudeck_store::Vault;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

pub use keys::{keys, login_name};

use super::compile::Scope;
use crate::SshRoute;
use crate::outputs::SECRET_VERSION;
use crate::remote::{
    GRANT_HINT, Grant, Hop, Mapping, Play, Run, SecretItem, find_program, generated_secret,
    require_windows_modules,
};

/// What the names of Mu's own cookbooks and roles begin with.
const MUS_PREFIX: &str = "mu-";

/// What a cloud's server type has worked out about one server.
#[derive(Default)]
pub struct Approach {
    pub hop: Option<Hop>,
    /// This machine can reach its private address.
    pub is_near: bool,
    /// The parts that open the way to it.
    pub needs: Vec<Address>,
    /// The cloud can relay SSH to it, for `ssh_route: ssm`.
    pub can_relay: bool,
    /// Other deploys' servers, as deploy data.
    pub imported: Json,
    /// It is to become an image, and then go.
    pub scrubs: bool,
    /// For a resource that has members: its id, and theirs.
    pub members: Option<Expr>,
    pub is_windows: bool,
}

/// What a resource publishes so that the plays of those that use it are given its credentials.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Offer {
    pub grants: Vec<Grant>,
    /// The version of its password.
    pub version: Option<Expr>,
}

const PLAY_KEYS: [&str; 5] = [
    "groomer_variables",
    "ansible_vars",
    "application_attributes",
    "vault_access",
    "existing_deploys",
];

/// Whether mudeck logs in to the server, to run its `run_list` or to set its password.
pub fn is_groomed(spec: &Node) -> bool {
    runs_its_list(spec) || spec.has("windows_auth_vault")
}

fn runs_its_list(spec: &Node) -> bool {
    spec.has("run_list") && spec.flag("groom")
}

fn is_chefs(entry: &str) -> bool {
    entry.contains(['[', ':', '@'])
}

fn uses_chef(spec: &Node) -> bool {
    match spec.get("groomer").as_text() {
        Some(groomer) => groomer == "Chef",
        None => spec.texts("run_list").into_iter().any(is_chefs),
    }
}

pub fn play_of(server: &Address) -> Address {
    server.child("groom")
}

/// The part that gives a server its static address, if it has such a part.
pub fn attachment_of(server: &Address) -> Address {
    server.child("address-attachment")
}

/// Stores the server's `secrets`, and checks the keys that only a groom uses.
pub fn prepare(scope: &mut Scope) {
    let spec = scope.spec.clone();
    if spec.has("secrets") {
        let (item, value) =
            (format!("{}/secrets", scope.lasting_name()), scope.typed_json(spec.get("secrets")));
        scope.secret(
            &scope.at("secrets"),
            SecretItem { item, value: Sealed(Secret::new(value)), ..Default::default() },
        );
        let hidden: Json = spec
            .get("secrets")
            .entries()
            .iter()
            .map(|entry| (entry.key.to_string(), json!("(secret)")))
            .collect();
        scope.show("secrets", scope.node(&hidden));
    }
    if !runs_its_list(&spec) {
        for key in PLAY_KEYS.into_iter().filter(|key| spec.has(key)) {
            scope.warn(
                spec.get(key),
                format!("`{key}` has no effect: only a server with a `run_list` is groomed"),
            );
        }
    } else if !uses_chef(&spec) && spec.texts("run_list").into_iter().any(is_chefs) {
        scope.error(
            spec.get("groomer"),
            "this `run_list` names Chef's recipes or roles; write `groomer: Chef`, or list Ansible \
             roles",
        );
    }
}

pub fn require_groomable(scope: &mut Scope, is_windows: bool, has_way_in: bool) {
    let (run_list, server) = (scope.spec.get("run_list").clone(), scope.address.clone());
    if !has_way_in && scope.has_met_the_cloud() {
        scope.error(
            &run_list,
            format!(
                "{server} must be groomed, and there is no way in: give it a public address or \
                 its VPC a bastion, or set `ssh_route`"
            ),
        );
    }
    if !is_windows {
        let spec = scope.spec.clone();
        scope.forbid(&spec, &["windows_auth_vault"], "is only for a Windows server");
    }
}

/// Adds the step that grooms the server. Every other resource must have been expanded.
pub fn add_play(scope: &mut Scope, approach: Approach) {
    let (spec, server, site) = (scope.spec.clone(), scope.address.clone(), scope.site.clone());
    let name = scope.name_of_part(&server);
    let hop = approach.hop.as_ref().filter(|_| {
        !approach.is_near
            && (scope.settings().ssh_route == SshRoute::Auto
                || !approach.can_relay && scope.settings().ssh_route == SshRoute::Ssm)
    });
    let hop_name = hop.map(|hop| match hop {
        Hop::Sibling(address) => scope.name_of_part(address),
        Hop::Outside(outsider) => outsider.name(&scope.deploy().id),
    });
    let (names, is_emulated) =
        (std::iter::once(name.clone()).chain(hop_name).collect(), scope.is_emulated());
    let uses_ssm = scope.settings().ssh_route == SshRoute::Ssm && approach.can_relay;
    let run_list =
        if runs_its_list(&spec) { spec.get("run_list").clone() } else { Node::default() };
    let is_chef = run_list.is_given() && uses_chef(&spec);
    let tools = Tools {
        ansible: run_list.is_given() && !is_chef,
        ssm: uses_ssm,
        windows: approach.is_windows,
    };
    let skipped = scope.ask(&site, &format!("way to {server}"), spec.get("run_list"), move |cx| {
        reason_to_skip(cx, names, is_emulated, tools)
    });
    let skipped: String = skipped.unwrap_or_default();
    let (roles, chef) = if is_chef {
        let (repository, digests) = cookbooks::find(scope, &run_list);
        (roles::Roles { digests, ..Default::default() }, Some(repository))
    } else {
        (roles::find(scope, &run_list), None)
    };
    // To Chef, a bare name is a recipe.
    let spelt_out = |entry: &str| match is_chef && !entry.contains('[') {
        true => format!("recipe[{entry}]"),
        false => entry.to_owned(),
    };
    let (mut grants, mut secrets) = grants(scope, &name);
    let mut administrator = None;
    if approach.is_windows {
        let password = windows::given_password(scope);
        let user = spec.text("windows_admin_username").to_owned();
        administrator = password.clone().map(|(stored, _)| (user, stored));
        let (grant, version) = windows::grant(scope, &name, password).unzip();
        grants.extend(grant);
        secrets.extend(version);
    }
    let variables = variables(scope, &spec);
    let more_data =
        json!({"servers": approach.imported, "admins": scope.top().get("admins").to_json()});
    let named = spec.list("dependencies").iter().filter_map(|each| {
        Some(Address::new(scope.singular_of(each.text("type"))?, each.text("name")))
    });
    let uses: Vec<_> = named.collect();
    let uses =
        uses.iter().filter(|address| scope.existing_part(address).is_some()).map(id_of).collect();
    let play = Play {
        server: approach.members.unwrap_or_else(|| id_of(&server)),
        run_list: run_list.items().iter().filter_map(Node::as_text).map(spelt_out).collect(),
        roles: roles.digests,
        variables: fingerprint(json!([variables, crate::remote::watched(&more_data)]).to_string()),
        secrets,
        uses,
        admin_keys: admins::public_keys(scope),
        skipped,
        is_due: false,
        run: Secret::new(Run {
            resource: server.clone(),
            variables,
            more_data,
            role_folders: roles.folders,
            galaxy_roles: roles.to_fetch,
            chef,
            administrator,
            grants,
            timeout: spec.int("groomer_timeout").unsigned_abs(),
            is_near: approach.is_near,
            scrubs: approach.scrubs,
        }),
    };
    let bastion = match &approach.hop {
        Some(Hop::Sibling(address)) => {
            vec![address.clone(), attachment_of(address), play_of(address)]
        }
        _ => Vec::new(),
    };
    scope
        .part(&play_of(&server), play)
        .within(&server)
        .preferably_after(approach.needs)
        .preferably_after(bastion)
        .watches_references_in("uses")
        .late();
}

/// What a groom needs on this machine, besides ssh.
struct Tools {
    ansible: bool,
    ssm: bool,
    /// Ansible's modules for Windows, if it needs Ansible.
    windows: bool,
}

/// Empty if the server can be groomed from here; an error if a program is missing.
async fn reason_to_skip(
    cx: Context,
    names: Vec<String>,
    is_emulated: bool,
    tools: Tools,
) -> Result<String> {
    for name in names.iter().filter(|_| is_emulated) {
        if Mapping::of(cx.session.access.ssh_config.as_deref(), name)?.is_none() {
            return Ok(Mapping::lacking(name));
        }
    }
    let programs = [
        ("ssh", true),
        ("ansible-playbook", tools.ansible),
        ("aws", tools.ssm),
        ("session-manager-plugin", tools.ssm),
    ];
    for (program, _) in programs.into_iter().filter(|(_, is_needed)| *is_needed) {
        find_program(program)?;
    }
    if tools.ansible && tools.windows {
        cx.shared_read("modules for Windows", async { Ok(require_windows_modules().await?) })
            .await?;
    }
    Ok(String::new())
}

fn variables(scope: &mut Scope, spec: &Node) -> Json {
    let map = |scope: &Scope, key| {
        Some(scope.typed_json(spec.get(key))).filter(Json::is_object).unwrap_or(json!({}))
    };
    let mut variables = json!({
        "mu": map(scope, "groomer_variables"),
        "application_attributes": map(scope, "application_attributes"),
        "mu_parameters": scope.parameters(),
        "mu_admin_email":
            scope.top().list("admins").first().map_or("", |admin| admin.text("email")),
    });
    for entry in spec.get("ansible_vars").entries() {
        let is_name =
            entry.key.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        if !is_name || !entry.key.starts_with(|first: char| !first.is_ascii_digit()) {
            scope.error(
                &entry.node,
                format!(
                    "`{}` cannot name an Ansible variable; use letters, digits and `_`",
                    entry.key
                ),
            );
        }
        variables[&*entry.key] = scope.typed_json(&entry.node);
    }
    variables
}

/// The secrets that the server may read, and the version of each.
fn grants(scope: &mut Scope, own_vault: &str) -> (Vec<Grant>, Vec<Expr>) {
    let (spec, deploy, mut grants, mut versions) =
        (scope.spec.clone(), &scope.deploy().id, Vec::new(), Vec::new());
    if spec.has("secrets") {
        grants.push(Grant {
            vault: own_vault.into(),
            item: "secrets".into(),
            own_item: Some(format!("{}/secrets", scope.lasting_name())),
            credentials: None,
        });
        versions.push(output(&scope.at("secrets"), SECRET_VERSION));
    }
    for written in spec.list("vault_access") {
        let (vault, item) = (
            written.get("vault").as_text().unwrap_or(deploy).to_owned(),
            written.text("item").to_owned(),
        );
        let own_item = (*deploy == *vault).then(|| item.clone());
        let grant = Grant { own_item, vault, item, credentials: None };
        let generated = generated_secret(&grant.item);
        versions.push(if grant.own_item.is_some() && scope.existing_part(&generated).is_some() {
            output(&generated, SECRET_VERSION)
        } else {
            let wanted = grant.clone();
            let (site, about) = (scope.site.clone(), format!("{grant:?}"));
            let found = scope.ask(&site, &about, written.get("item"), |cx| version(cx, wanted));
            found.unwrap_or_default().into()
        });
        grants.push(grant);
    }
    for used in scope.resources_used_by(&scope.address) {
        let offer =
            scope.published::<Json>(&used).and_then(|mut it| it.get_mut("offer").map(Json::take));
        if let Some(offer) = offer.and_then(|offer| Offer::deserialize(offer).ok()) {
            grants.extend(offer.grants);
            versions.extend(offer.version);
        }
    }
    (grants, versions)
}

async fn version(cx: Context, Grant { vault, item, own_item, .. }: Grant) -> Result<String> {
    let stored = if own_item.is_some() {
        cx.session.stored().secrets()
    } else {
        Vault::named(&cx.session.access.store, &vault)?
    };
    let missing = || {
        Fault::Failed(format!(
            "the vault {vault} has no secret `{item}`; {GRANT_HINT}, and `generate_passwords` \
             makes one"
        ))
    };
    Ok(stored.get(&item).await?.ok_or_else(missing)?.version)
}
