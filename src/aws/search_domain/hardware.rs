//! Engine versions and instance types, and what each allows.

use std::fmt;

use mudeck_basket::Node;
use mudeck_model::Expr;
use mudeck_provider::compile::Scope;

use super::blocks::{Cluster, Domain, Storage};

/// The default of this release. A deploy keeps the one that it began with.
const DEFAULT: Engine = Engine { is_opensearch: true, version: (2, 19) };
const ELASTICSEARCH: &str =
    "1.5 2.3 5.1 5.3 5.5 5.6 6.0 6.2 6.3 6.4 6.5 6.7 6.8 7.1 7.4 7.7 7.8 7.9 7.10";
const OPENSEARCH: &str = "1.0 1.1 1.2 1.3 2.3 2.5 2.7 2.9 2.11 2.13 2.15 2.17 2.19 3.1";

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Engine {
    pub is_opensearch: bool,
    version: (u32, u32),
}

impl Engine {
    /// A bare number is an Elasticsearch version.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.to_lowercase();
        let (major, minor) =
            text.trim_start_matches(|letter: char| !letter.is_ascii_digit()).split_once('.')?;
        let is_opensearch = match text.split(|letter: char| !letter.is_alphabetic()).next()? {
            "opensearch" => true,
            "elasticsearch" | "" => false,
            _ => return None,
        };
        Some(Self { is_opensearch, version: (major.parse().ok()?, minor.parse().ok()?) })
    }

    fn at_least(self, major: u32, minor: u32) -> bool {
        self.is_opensearch || self.version >= (major, minor)
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{}_{}.{}",
            if self.is_opensearch { "OpenSearch" } else { "Elasticsearch" },
            self.version.0,
            self.version.1
        )
    }
}

/// The engine that is written, else the one that the deploy began with.
pub fn engine(scope: &mut Scope) -> Engine {
    let spec = scope.spec.clone();
    if spec.has("engine_version") {
        scope.forbid(&spec, &["elasticsearch_version"], "repeats `engine_version`; keep one");
    }
    let node = spec.get("engine_version").or(spec.get("elasticsearch_version"));
    let Some(written) = node.as_text() else {
        let chosen =
            scope.choose("engine", |_| true, |_| Some(DEFAULT.to_string())).unwrap_or_default();
        scope.show("engine_version", scope.node(&chosen.as_str().into()));
        return Engine::parse(&chosen).unwrap_or(DEFAULT);
    };
    let known = |list: &'static str, is_opensearch| {
        list.split(' ')
            .filter_map(Engine::parse)
            .map(move |engine| Engine { is_opensearch, ..engine })
    };
    let known: Vec<_> = known(ELASTICSEARCH, false).chain(known(OPENSEARCH, true)).collect();
    let engine = Engine::parse(written);
    match engine {
        Some(engine) if known.contains(&engine) => {}
        Some(engine) if known.iter().all(|old| *old < engine) => scope.warn(
            node,
            format!("{engine} is newer than any that this mudeck knows; AWS will judge it"),
        ),
        _ => scope.error(
            node,
            format!(
                "AWS has no engine `{written}`; it has Elasticsearch {ELASTICSEARCH}, and \
                 OpenSearch_ with {OPENSEARCH}"
            ),
        ),
    }
    // Dropping the key later must not mean the default.
    let engine = engine.unwrap_or(DEFAULT);
    scope.choose("engine", |_| false, |_| Some(engine.to_string()));
    engine
}

struct Family<'a>(&'a str);

impl Family<'_> {
    fn is_one_of(&self, families: &str) -> bool {
        families.split(' ').any(|family| family == self.0)
    }

    fn encrypts(&self) -> bool {
        !self.is_one_of("t2 m3 r3")
    }

    fn has_own_disks(&self) -> bool {
        self.0.starts_with('i') && self.0 != "i2" || self.0.ends_with("gd") || self.0 == "oi2"
    }

    fn takes_gp3(&self) -> bool {
        self.encrypts() && !self.is_one_of("m4 c4 r4 i2")
    }

    fn takes_only_gp3(&self) -> bool {
        self.is_one_of("or1 or2 om2")
            || self.0.starts_with(['c', 'm', 'r']) && self.0[1..].starts_with(['7', '8'])
    }
}

fn instance_type(node: &Node) -> String {
    let written = node.as_text().unwrap_or("t3.small");
    format!("{}.search", written.trim_end_matches(".search").trim_end_matches(".elasticsearch"))
}

/// Sets the cluster, its storage and its encryption.
pub fn add_nodes(scope: &mut Scope, engine: Engine, zones: usize, domain: &mut Domain<Expr>) {
    let spec = scope.spec.clone();
    let (data, master) =
        (spec.get("instance_type"), spec.get("master_instance_type").or(spec.get("instance_type")));
    let (data_type, master_type, masters) =
        (instance_type(data), instance_type(master), spec.int("dedicated_masters"));
    let [family, master_family] =
        [&data_type, &master_type].map(|size| Family(size.split('.').next().unwrap_or_default()));
    for (node, size) in [(data, &data_type), (master, &master_type)] {
        if !aws_sdk_opensearch::types::OpenSearchPartitionInstanceType::values()
            .contains(&size.as_str())
        {
            scope.warn(
                node,
                format!("mudeck does not know the instance type {size}; AWS will judge it"),
            );
        }
    }
    if spec.get("dedicated_masters").as_int() == Some(0) {
        scope.forbid(&spec, &["master_instance_type"], "needs `dedicated_masters`");
    }
    let count = spec.get("instance_count");
    if count.as_int().is_some_and(|count| zones == 2 && count % 2 == 1 || zones == 3 && count < 3) {
        scope.error(
            count.or(spec.get("zone_aware")),
            "with `zone_aware`, `instance_count` must be even, or at least 3 over three subnets",
        );
    }
    if family.0.get(2..).is_some_and(|rest| rest.starts_with('g')) && !engine.at_least(7, 9)
        || family.0 == "t3" && !engine.at_least(5, 6)
    {
        scope.error(
            data,
            format!("{data_type} cannot run {engine}; choose a later engine, or older nodes"),
        );
    }
    let encrypts =
        family.encrypts() && (masters == 0 || master_family.encrypts()) && engine.at_least(5, 1);
    if !encrypts {
        scope.forbid(
            &spec,
            &["kms_encryption_key_id"],
            "needs encryption at rest, which t2, m3 and r3 nodes and engines before 5.1 lack",
        );
    }
    domain.cluster = Cluster {
        instance_type: data_type.as_str().into(),
        instance_count: to_i32(count.as_int().unwrap_or_default()),
        zones: to_i32(zones),
        masters: to_i32(masters),
        master_type: if masters > 0 { master_type.as_str() } else { "" }.into(),
    };
    domain.storage = storage(scope, &spec, &family);
    domain.encrypted = encrypts.then_some(true);
    domain.encrypted_between_nodes = engine.at_least(6, 0).then_some(true);
    domain.kms_key = Some(spec.text("kms_encryption_key_id").into());
}

/// For a number that its key's shape keeps in range.
pub fn to_i32(number: impl TryInto<i32>) -> i32 {
    number.try_into().unwrap_or_default()
}

fn storage(scope: &mut Scope, spec: &Node, family: &Family) -> Storage<Expr> {
    let (written, iops) = (spec.get("ebs_type"), spec.get("ebs_iops").as_int());
    let kind = written.as_text().unwrap_or(match iops {
        _ if family.has_own_disks() => "none",
        Some(_) if !family.takes_only_gp3() => "io1",
        _ if family.takes_gp3() => "gp3",
        _ => "gp2",
    });
    let is_allowed = match kind {
        "none" => family.has_own_disks() || family.is_one_of("i2 m3 r3"),
        _ if family.has_own_disks() => false,
        "gp3" => family.takes_gp3(),
        _ => !family.takes_only_gp3(),
    };
    if !is_allowed {
        scope.error(
            written,
            format!(
                "{} nodes do not take `ebs_type: {kind}`; leave it out to get one that they do",
                family.0
            ),
        );
    }
    match (kind, iops) {
        ("none", _) => scope.forbid(
            spec,
            &["ebs_size", "ebs_iops", "ebs_throughput"],
            "needs EBS, and these nodes use their own disks",
        ),
        ("io1", None) => scope.error(written, "io1 needs `ebs_iops`"),
        ("gp3", Some(..3000)) => scope.error(spec.get("ebs_iops"), "gp3 has at least 3000 IOPS"),
        ("gp2" | "standard", Some(_)) => scope.warn(written, "`ebs_iops` makes this io1"),
        _ => {}
    }
    let volume_type = match (kind, iops) {
        ("none", _) => return Storage::default(),
        ("gp2" | "standard", Some(_)) => "io1",
        _ => kind,
    };
    let storage = Storage {
        volume_type: volume_type.into(),
        size: to_i32(spec.get("ebs_size").as_int().unwrap_or(20)),
        throughput: spec.get("ebs_throughput").as_int().map(to_i32),
        iops: iops.map(to_i32),
    };
    if volume_type == "gp3" {
        require_least_for_gp3(scope, spec, &storage);
    } else {
        scope.forbid(spec, &["ebs_throughput"], "is only for gp3");
    }
    storage
}

fn require_least_for_gp3(scope: &mut Scope, spec: &Node, storage: &Storage<Expr>) {
    let (iops, throughput) = super::blocks::least_for_gp3(storage.size);
    let is_deployed =
        |it: &Domain| (it.storage.size, it.storage.iops) == (storage.size, storage.iops);
    for (key, given, least) in
        [("ebs_iops", storage.iops, iops), ("ebs_throughput", storage.throughput, throughput)]
    {
        if given.is_some_and(|given| given < least) {
            let message = format!("a gp3 volume of {} GiB needs at least {least}", storage.size);
            scope.error_unless_deployed(
                &scope.address.clone(),
                is_deployed,
                spec.get(key),
                message,
            );
        }
    }
}
