//! Turns a CDN's `origins` into settings, with what lets it read its buckets and see their changes.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_model::Site;

use super::behaviors::Behavior;
use super::invalidation::Invalidation;
use super::keys::MANAGED_POLICIES;
use super::origins::{Headers, Origin, Server};
use crate::bucket::{Object, Statements};
use crate::loadbalancer;
use crate::support::datastore::number;
use crate::support::declaring::*;
use crate::support::statements::SELF;
use crate::support::{Policy, arn};

#[derive(Default)]
pub struct Origins {
    pub by_name: BTreeMap<String, Origin<Expr>>,
    pub headers: BTreeMap<String, Headers<Expr>>,
}

/// What a CDN serves of this basket's uploads.
#[derive(Default)]
struct Uploads {
    /// The digests of what each path may give, whichever origin it goes to.
    files: BTreeMap<String, String>,
    parts: BTreeSet<Address>,
    origins: BTreeSet<String>,
}

pub fn add(scope: &mut Scope, behaviors: &[Behavior]) -> Origins {
    let (mut origins, mut uploads) = (Origins::default(), Uploads::default());
    for written in scope.spec.clone().list("origins") {
        let (name, path) = (written.text("name"), written.text("path").trim_end_matches('/'));
        let sorts = ["bucket", "loadbalancer", "domain_name"].map(|key| written.has(key));
        let (domain_name, server) = match sorts {
            [true, false, false] => (bucket(scope, written, &mut uploads), None),
            [false, true, false] => balancer(scope, written, behaviors),
            [false, false, true] => (host(scope, written), Some(server(scope, written, &[]))),
            _ if written.has("endpoint") => continue,
            _ => {
                let message = "an origin takes one of `bucket`, `loadbalancer` and `domain_name`";
                scope.error(written, message);
                continue;
            }
        };
        let origin = Origin {
            domain_name,
            path: path.into(),
            connection_attempts: number(written, "connection_attempts").unwrap_or_default(),
            connection_timeout: number(written, "connection_timeout").unwrap_or_default(),
            is_signed: server.is_none(),
            server,
        };
        if origins.by_name.insert(name.to_owned(), origin).is_some() {
            scope.error(written.get("name"), format!("another origin is called `{name}`"));
        }
        if written.has("custom_headers") {
            let header = |it: &Node| (it.text("key").to_owned(), it.text("value").into());
            origins
                .headers
                .insert(name.into(), written.list("custom_headers").iter().map(header).collect());
        }
    }
    if origins.by_name.is_empty() && !scope.has_mistakes() {
        scope.error(&scope.spec.get("name").clone(), "a CDN needs at least one origin");
    }
    add_invalidation(scope, uploads, behaviors);
    origins
}

fn host(scope: &mut Scope, written: &Node) -> Expr {
    let host = written.text("domain_name");
    if scope.holds_reference(host) {
        return host.into();
    }
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
    if !host.chars().all(is_allowed) || !host.contains(char::is_alphabetic) {
        let message = "`domain_name` is a host's name alone, with no scheme, port, path or address";
        scope.error(written.get("domain_name"), message);
    }
    host.to_lowercase().into()
}

/// `listeners` has the protocol and the port of each listener of a balancer of this basket.
fn server(scope: &mut Scope, written: &Node, listeners: &[(String, i32)]) -> Server {
    let port_for = |words: [&str; 2], usual: i32| {
        let suited = listeners.iter().filter(|(protocol, _)| words.contains(&protocol.as_str()));
        suited.map(|(_, port)| *port).min_by_key(|port| *port != usual)
    };
    let (http, https) = (port_for(["HTTP", "TCP"], 80), port_for(["HTTPS", "SSL"], 443));
    let usual_policy = match (http, https) {
        (Some(_), None) => "http-only",
        (None, Some(_)) => "https-only",
        _ => "match-viewer",
    };
    let mut ssl_protocols: BTreeSet<_> =
        written.texts("ssl_protocols").into_iter().map(Into::into).collect();
    if ssl_protocols.is_empty() {
        ssl_protocols.insert("TLSv1.2".to_owned());
    }
    let http_port = number(written, "http_port").or(http).unwrap_or(80);
    let https_port = number(written, "https_port").or(https).unwrap_or(443);
    if let Some(port) =
        [http_port, https_port].iter().find(|it| ![80, 443].contains(it) && **it < 1024)
    {
        scope.error(
            written,
            format!("CloudFront reaches 80, 443 and ports from 1024, but not {port}"),
        );
    }
    let protocol_policy = written.get("protocol_policy").as_text().unwrap_or(usual_policy).into();
    Server { protocol_policy, ssl_protocols, http_port, https_port }
}

fn balancer(scope: &mut Scope, written: &Node, behaviors: &[Behavior]) -> (Expr, Option<Server>) {
    let reference = written.get("loadbalancer");
    if reference.has("id") || reference.has("tag") {
        scope.error(reference, "give the host name of a balancer that exists as `domain_name`");
    }
    let host = scope.output_of_named(reference, "loadbalancer", reference.get("name"), ENDPOINT);
    let sibling = scope.sibling(&Address::new("loadbalancer", reference.text("name")));
    let keys = sibling.filter(|_| !reference.has("deploy_id")).map(|(keys, _)| keys);
    if keys.as_ref().is_some_and(|keys| keys.flag("private")) {
        scope.error(reference, "CloudFront comes from the internet, and this balancer is private");
    }
    let listeners = keys.iter().flat_map(loadbalancer::front_ends);
    let listener =
        |(protocol, port): (&Node, i64)| Some((protocol.as_text()?.into(), port.try_into().ok()?));
    let server = server(scope, written, &Vec::from_iter(listeners.filter_map(listener)));
    let own = behaviors.iter().filter(|behavior| behavior.origin == written.text("name"));
    if server.protocol_policy != "http-only" && !own.clone().all(forwards_host) {
        let message = "by HTTPS, CloudFront wants a certificate for the balancer's own host name, \
                       which nobody can have; forward the header `Host`, or give one of your own \
                       names for it as `domain_name`";
        scope.warn(reference, message);
    }
    (host.unwrap_or_default(), Some(server))
}

/// Of a policy that is not CloudFront's own, that is not known, and so is taken on trust.
fn forwards_host(behavior: &Behavior) -> bool {
    let managed = MANAGED_POLICIES.iter().find(|(_, id)| *id == behavior.origin_request_policy);
    match &behavior.caching {
        Some(caching) => {
            caching.headers.iter().any(|it| it == "*" || it.eq_ignore_ascii_case("host"))
        }
        None => {
            managed.map_or(!behavior.origin_request_policy.is_empty(), |it| it.0 == "AllViewer")
        }
    }
}

/// Adds the statement that lets the distribution read the bucket, and returns the bucket's host.
fn bucket(scope: &mut Scope, written: &Node, uploads: &mut Uploads) -> Expr {
    let keys = ["protocol_policy", "ssl_protocols", "http_port", "https_port"];
    scope.forbid(written, &keys, "is not for a bucket");
    let (cdn, reference) = (scope.address.clone(), written.get("bucket"));
    let (name, site, label): (Expr, Site, _) = match scope.locate(reference, "bucket") {
        Found::Sibling(address) => {
            let (keys, site) = scope.sibling(&address).unwrap_or_default();
            if keys.has("kms_key_id") {
                let message = "this bucket's KMS key must let cloudfront.amazonaws.com decrypt";
                scope.warn(reference, message);
            }
            uploads.add(scope, &address, written);
            (output(&address, NAME), site, address.name().to_owned())
        }
        Found::Outside(Selector::Id(name), site) => {
            scope.rely_on(&name);
            (name.as_str().into(), site, name)
        }
        Found::Outside(..) => {
            scope.error(reference, "name a bucket from outside the basket by its `id`");
            return Expr::default();
        }
        Found::Unknown => return Expr::default(),
    };
    let sid =
        Statements::added_sid(&format!("{} {}", scope.deploy().id, scope.lasting_address(&cdn)));
    let statement = json!({
        "Sid": sid,
        "Effect": "Allow",
        "Principal": {"Service": "cloudfront.amazonaws.com"},
        "Action": "s3:GetObject",
        "Resource": format!("{}/*", arn::build("s3", &site.region, "", SELF)),
        "Condition": {"StringEquals": {"AWS:SourceArn": arn_of(&cdn)}},
    });
    let host = join([name.clone(), format!(".s3.{}.amazonaws.com", site.region).into()]);
    let policy = Policy::from(json!({"Statement": [statement]}));
    let settings = Statements { bucket: name, sid: sid.into(), policy };
    scope.part(&scope.at(&format!("access/{label}")), settings).late().part.site = site;
    host
}

impl Uploads {
    fn add(&mut self, scope: &Scope, bucket: &Address, origin: &Node) {
        self.origins.insert(origin.text("name").to_owned());
        let root = format!("/{}", scope.spec.text("default_object").trim_start_matches('/'));
        for part in scope.parts_of(bucket).filter(|part| part.kind == Object::INFO.name) {
            let [key, digest] = ["key", "md5"].map(|it| part.want[it].as_str().unwrap_or_default());
            let whole = format!("/{key}");
            let path = whole.strip_prefix(origin.text("path").trim_end_matches('/'));
            let Some(path) = path.filter(|path| path.starts_with('/')) else { continue };
            for path in [path].into_iter().chain((path == root).then_some("/")) {
                self.files.entry(path.to_owned()).or_default().extend(digest.chars().take(12));
            }
            self.parts.insert(part.address.clone());
        }
    }
}

fn add_invalidation(scope: &mut Scope, uploads: Uploads, behaviors: &[Behavior]) {
    let (cdn, address) = (scope.address.clone(), scope.at("uploads"));
    if uploads.files.is_empty() && scope.record(&address).is_none() {
        return;
    }
    let may_vary = |behavior: &Behavior| match &behavior.caching {
        Some(caching) => caching.query_string,
        None => MANAGED_POLICIES.iter().all(|(_, id)| *id != behavior.cache_policy),
    };
    let mut own = behaviors.iter().filter(|behavior| uploads.origins.contains(&behavior.origin));
    // An error page is cached under whichever path was asked for.
    let has_other_paths = own.any(may_vary) || scope.spec.has("error_pages");
    let step = Invalidation { distribution: id_of(&cdn), files: uploads.files, has_other_paths };
    scope.part(&address, step).within(&cdn).after(uploads.parts).late();
}
