//! What differs from one engine to another, and the choice of its version.

use serde::{Deserialize, Serialize};

use crate::support::datastore::versions::{is_within, numbers};
use crate::support::declaring::*;
use crate::support::prelude::{Aws, Context, Result};

/// The words that `engine` takes.
pub const WORDS: &[&str] = &[
    "postgres",
    "mysql",
    "mariadb",
    "aurora-postgresql",
    "aurora-mysql",
    "aurora",
    "oracle",
    "oracle-se2",
    "oracle-ee",
    "sqlserver-ee",
    "sqlserver-se",
    "sqlserver-ex",
    "sqlserver-web",
];

/// The engines that speak one protocol.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Postgres,
    MySql,
    Oracle,
    SqlServer,
}

impl Dialect {
    /// By AWS's name for an engine.
    pub fn of(engine: &str) -> Self {
        match engine {
            _ if engine.contains("postgres") => Self::Postgres,
            _ if engine.starts_with("oracle") => Self::Oracle,
            _ if engine.starts_with("sqlserver") => Self::SqlServer,
            _ => Self::MySql,
        }
    }

    pub fn port(self) -> i32 {
        match self {
            Self::Postgres => 5432,
            Self::MySql => 3306,
            Self::Oracle => 1521,
            Self::SqlServer => 1433,
        }
    }

    /// How many of a version's numbers make its major version.
    pub fn major_length(self) -> usize {
        if matches!(self, Self::Postgres | Self::Oracle) { 1 } else { 2 }
    }

    /// The first database, if the basket names none.
    pub fn first_database(self) -> Option<&'static str> {
        match self {
            Self::Postgres | Self::MySql => Some("app"),
            Self::Oracle => Some("APP"),
            Self::SqlServer => None,
        }
    }
}

pub fn is_aurora(engine: &str) -> bool {
    engine.starts_with("aurora")
}

/// AWS's name for the engine that a resource's keys ask for.
pub fn named_in(spec: &Node) -> &str {
    match (spec.text("engine"), spec.flag("create_cluster")) {
        ("aurora", _) | ("mysql", true) => "aurora-mysql",
        ("postgres", true) => "aurora-postgresql",
        ("oracle", _) => "oracle-se2",
        (engine, _) => engine,
    }
}

/// It is stored as a choice, so that a newer release never changes a database.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Version {
    pub version: String,
    /// Of its parameter groups. Empty if AWS does not list the version.
    pub family: String,
    /// The logs that it can export.
    pub logs: Vec<String>,
}

impl Version {
    pub fn major(&self, engine: &str) -> String {
        let pieces = self.version.split('.').take(Dialect::of(engine).major_length());
        pieces.collect::<Vec<_>>().join(".")
    }
}

pub fn choice_key(engine: &str, written: &str) -> String {
    format!("version {engine} {written}")
}

/// The newest version that `engine_version` allows. In `check` it is as written.
pub fn choose(scope: &mut Scope, engine: &str) -> Version {
    let (spec, site) = (scope.spec.clone(), scope.site.clone());
    let (node, written) = (spec.get("engine_version"), spec.text("engine_version"));
    scope.needs("rds:DescribeDBEngineVersions");
    let key = choice_key(engine, written);
    let (owned_engine, prefix) = (engine.to_owned(), written.to_owned());
    let ask = |scope: &mut Scope| {
        scope.ask(&site, &key, node.or(spec.get("engine")), |cx| newest(cx, owned_engine, prefix))
    };
    // Taking the key out of the basket leaves the database at its version.
    let last: Option<Version> = scope.chosen(&scope.address, &format!("last version {engine}"));
    let chosen = scope.choose(
        &key,
        |_| true,
        |scope| last.filter(|_| written.is_empty()).or_else(|| ask(scope)),
    );
    let Some(chosen) = chosen else {
        return Version { version: written.into(), ..Version::default() };
    };
    if chosen.version.is_empty() {
        let message =
            format!("{} lists no version of {engine}; give an `engine_version`", site.region);
        scope.error(spec.get("engine"), message);
    } else if chosen.family.is_empty() && scope.record(&scope.address).is_none() {
        scope.warn(
            node,
            format!("{} does not list {engine} {written}, and may refuse it", site.region),
        );
    }
    scope.choose(&format!("last version {engine}"), |_| false, |_| Some(chosen)).unwrap_or_default()
}

async fn newest(cx: Context, engine: String, written: String) -> Result<Version> {
    let aws = Aws::connect(&cx).await?;
    let request = aws.rds().describe_db_engine_versions().engine(&engine);
    let listed = aws.pages(request, |page| page.db_engine_versions()).await?;
    let versions = listed.into_iter().filter_map(|each| {
        Some(Version {
            version: each.engine_version?,
            family: each.db_parameter_group_family?,
            logs: each.exportable_log_types.unwrap_or_default(),
        })
    });
    // These are other products, and builds for paid extended support.
    let is_special = |version: &str| ["-limitless", "-rds."].iter().any(|it| version.contains(it));
    let suits = |it: &Version| {
        it.version == written
            || !is_special(&it.version) && (written.is_empty() || is_within(&it.version, &written))
    };
    let newest = versions.filter(suits).max_by_key(|each| numbers(&each.version));
    Ok(newest.unwrap_or(Version { version: written, ..Version::default() }))
}
