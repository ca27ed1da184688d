//! Where a database's password is kept, and how its clients come by it.

use mudeck_model::Name;
use mudeck_provider::grooming::Offer;
use mudeck_provider::remote::{Credentials, Grant, SecretItem, StoredPassword};
use serde::{Deserialize, Serialize};

use super::life::{SECRET_ARN, USERNAME};
use super::secret::{Fields, LoginSecret};
use super::settings::Database;
use crate::support::declaring::*;

/// Mu's name for it.
pub const ITEM: &str = "database_credentials";
/// The longest that every engine takes.
const LENGTH: usize = 30;

/// A password that mudeck can read.
#[derive(Clone, Serialize, Deserialize)]
pub struct Password {
    pub stored: StoredPassword,
    pub version: Expr,
}

/// The password that the resource's keys ask for. None if RDS is to keep it.
pub fn password(scope: &mut Scope, username: Option<&Expr>) -> Option<Password> {
    let spec = scope.spec.clone();
    if spec.flag("manage_master_user_password") {
        scope.forbid(&spec, &["auth_vault"], "names a password, and RDS is asked to make one");
        scope.needs("secretsmanager:CreateSecret secretsmanager:TagResource kms:DescribeKey");
        return None;
    }
    let written = spec.get("auth_vault");
    if !written.is_given() {
        let (item, address) = (format!("{}/{ITEM}", scope.lasting_name()), scope.at("password"));
        let username = username.and_then(Expr::as_literal).map(str::to_owned);
        scope.secret(
            &address,
            SecretItem { item: item.clone(), username, length: LENGTH, ..SecretItem::default() },
        );
        let stored = StoredPassword { vault: None, item, field: "password".into() };
        return Some(Password { stored, version: output(&address, SECRET_VERSION) });
    }
    let [vault, item, field] =
        ["vault", "item", "password_field"].map(|key| written.text(key).to_owned());
    let stored = StoredPassword { vault: Some(vault), item, field };
    Some(Password { version: stored.version(scope, written), stored })
}

/// Adds the secret that clients read, and returns its ARN with what a play is given. The main part
/// must have been added.
pub fn share(
    scope: &mut Scope,
    want: &Database<Expr>,
    db_name: Option<Expr>,
    password: Option<Password>,
    name: &Name,
) -> (Expr, Offer) {
    let (database, address) = (scope.address.clone(), scope.at("credentials"));
    let fields = Fields {
        engine: want.engine.clone(),
        host: output(&database, ENDPOINT),
        port: want.port.unwrap_or_default(),
        username: output(&database, USERNAME),
        dbname: db_name.unwrap_or_default(),
    };
    let mut given = json!(fields);
    let arn = match password.clone() {
        Some(Password { stored, version }) => {
            // AWS can take a name that ends in a hyphen and six characters for part of an ARN.
            let name = Name { suffix: "/credentials".into(), limit: 512, ..name.clone() };
            let secret = LoginSecret { fields, password: stored, password_version: version };
            scope.part(&address, secret).named(name);
            arn_of(&address)
        }
        None => output(&database, SECRET_ARN),
    };
    given["secret_arn"] = arn.clone().into();
    let (password, version) = password.map(|it| (it.stored, it.version)).unzip();
    let credentials = Credentials { fields: given, password };
    let grant = |vault| Grant {
        vault,
        item: ITEM.into(),
        own_item: None,
        credentials: Some(credentials.clone()),
    };
    (arn, Offer { grants: [scope.name(), name.first().to_uppercase()].map(grant).into(), version })
}
