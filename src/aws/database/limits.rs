//! What RDS refuses for one engine and takes for another.

use super::engine::{Dialect, is_aurora};
use super::settings::Database;
use crate::support::declaring::*;

/// SQL Server's own, and those of Windows.
const RESERVED_PORTS: [i32; 11] =
    [1234, 1434, 3260, 3343, 3389, 47_001, 49_152, 49_153, 49_154, 49_155, 49_156];

/// `had` is what it was last given. A setting that it is deployed with gets only a warning.
pub fn check(scope: &mut Scope, engine: &str, want: &Database<Expr>, had: &Database) {
    let (spec, dialect) = (scope.spec.clone(), Dialect::of(engine));
    let (part, record) = (scope.address.clone(), scope.record(&scope.address));
    let mut refuse = |node: &Node, is_unchanged: bool, message: String| {
        scope.error_unless_recorded(&part, |_| is_unchanged, node, message);
    };
    let user = spec.text("master_user");
    if dialect == Dialect::Postgres && user.eq_ignore_ascii_case("admin") {
        let message = format!("RDS reserves `{user}` on PostgreSQL; choose another `master_user`");
        refuse(spec.get("master_user"), had.master_user.as_deref() == Some(user), message);
    }
    let is_reserved = |port: &i32| dialect == Dialect::SqlServer && RESERVED_PORTS.contains(port);
    if let Some(port) = want.port.filter(is_reserved) {
        let message = format!("RDS reserves port {port} on SQL Server; choose another");
        refuse(spec.get("port"), had.port == want.port, message);
    }
    let licence = spec.get("license_model").as_text().filter(|_| !is_aurora(engine));
    if let Some(licence) = licence.filter(|licence| !licences(dialect).contains(licence)) {
        let message = format!("the licence of {engine} is {}", licences(dialect).join(" or "));
        refuse(spec.get("license_model"), had.license_model.as_deref() == Some(licence), message);
    }
    if let Some((key, message)) = disk_flaw(dialect, want) {
        let is_unchanged = (had.storage, had.iops) == (want.storage, want.iops);
        refuse(spec.get(key).or(spec.get("storage_type")), is_unchanged, message);
    }
    for tag in spec.list("tags").iter().filter(|tag| tag.text("key").starts_with("rds:")) {
        let is_unchanged = record.is_some_and(|record| record.tags.contains_key(tag.text("key")));
        refuse(tag.get("key"), is_unchanged, "tags that begin with `rds:` are RDS's own".into());
    }
}

fn licences(dialect: Dialect) -> &'static [&'static str] {
    match dialect {
        Dialect::Postgres => &["postgresql-license"],
        Dialect::MySql => &["general-public-license"],
        Dialect::Oracle | Dialect::SqlServer => &["license-included", "bring-your-own-license"],
    }
}

/// The key at fault, and the rule that it breaks.
fn disk_flaw(dialect: Dialect, want: &Database<Expr>) -> Option<(&'static str, String)> {
    let size = want.storage?;
    match want.storage_type.as_ref()?.as_literal()? {
        "standard" => {
            let (least, most) = match dialect {
                Dialect::SqlServer => (20, 1024),
                Dialect::Oracle => (10, 3072),
                _ => (5, 3072),
            };
            let message = format!("standard storage has {least} to {most} GiB on this engine");
            (!(least..=most).contains(&size)).then_some(("storage", message))
        }
        "io1" => {
            let least = if dialect == Dialect::SqlServer { size } else { (size + 1) / 2 };
            let most = size * 50;
            let message = format!("{size} GiB of io1 takes {least} to {most} IOPS");
            (!(least..=most).contains(&want.iops?)).then_some(("iops", message))
        }
        _ => None,
    }
}
