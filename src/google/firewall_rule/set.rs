//! A set of firewall rules. Google has an object for each rule, so a set is all those that carry its marks.
//! Each is named after what it says, and is never edited: a change adds the new ones, and then deletes the old.

use futures::future::join_all;
use serde::{Deserialize, Serialize};

use mudeck_model::tags;
use crate::support::prelude::*;
use crate::support::values::{given, sorted};
use mudeck_model::text::fingerprint;

fn is_unset<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Rule {
    #[serde(skip_serializing_if = "is_unset")]
    pub egress: bool,
    #[serde(skip_serializing_if = "is_unset")]
    pub deny: bool,
    pub priority: i64,
    /// Such as `icmp` or `tcp 80-89`.
    pub traffic: Vec<String>,
    #[serde(skip_serializing_if = "is_unset")]
    pub hosts: Vec<String>,
    #[serde(skip_serializing_if = "is_unset")]
    pub source_tags: Vec<String>,
    #[serde(skip_serializing_if = "is_unset")]
    pub target_tags: Vec<String>,
    #[serde(skip_serializing_if = "is_unset")]
    pub source_accounts: Vec<String>,
    #[serde(skip_serializing_if = "is_unset")]
    pub target_accounts: Vec<String>,
    #[serde(skip_serializing_if = "is_unset")]
    pub comment: String,
    #[serde(skip_serializing_if = "is_unset")]
    pub disabled: bool,
}

impl Rule {
    pub fn exposure(&self) -> Option<String> {
        let is_open =
            !self.egress && !self.deny && self.hosts.iter().any(|block| block.ends_with("/0"));
        is_open.then(|| format!("{} from any address", self.traffic.join(", ")))
    }

    fn of(firewall: &Json, comment: &str) -> Self {
        let texts =
            |field| firewall.texts(field).into_iter().map(str::to_owned).collect::<Vec<_>>();
        let traffic =
            firewall.items("allowed").iter().chain(firewall.items("denied")).flat_map(|each| {
                let (protocol, ports) = (each.text("IPProtocol"), each.texts("ports"));
                let bare = ports.is_empty().then(|| protocol.to_owned());
                ports.into_iter().map(move |ports| format!("{protocol} {ports}")).chain(bare)
            });
        let egress = firewall["direction"] == "EGRESS";
        let block = |host: String| {
            host.parse::<std::net::IpAddr>()
                .map_or(host, |address| ipnet::IpNet::from(address).to_string())
        };
        Self {
            egress,
            deny: !firewall.items("denied").is_empty(),
            priority: firewall.number("priority"),
            traffic: sorted(traffic),
            hosts: sorted(
                texts(if egress { "destinationRanges" } else { "sourceRanges" })
                    .into_iter()
                    .map(block),
            ),
            source_tags: texts("sourceTags"),
            target_tags: texts("targetTags"),
            source_accounts: texts("sourceServiceAccounts"),
            target_accounts: texts("targetServiceAccounts"),
            comment: comment.trim().to_owned(),
            disabled: firewall.flag("disabled"),
        }
    }

    /// The token keeps apart the rules of a set and of its replacement, and of two sets whose names begin alike.
    fn name(&self, target: &Target) -> String {
        format!(
            "{}-{}",
            stem(target),
            &fingerprint(format!("{} {}", target.token, json!(self)))[..6]
        )
    }

    fn body(&self, target: &Target) -> Json {
        let traffic = self.traffic.iter().map(|each| match each.split_once(' ') {
            Some((protocol, ports)) => json!({"IPProtocol": protocol, "ports": [ports]}),
            None => json!({"IPProtocol": each}),
        });
        given(json!({
            "name": self.name(target),
            "description": format!("{} {}", labels::description(&target.tags), self.comment).trim(),
            "network": target.spec["network"],
            "direction": if self.egress { "EGRESS" } else { "INGRESS" },
            "priority": self.priority,
            "disabled": self.disabled,
            (if self.deny { "denied" } else { "allowed" }): traffic.collect::<Json>(),
            (if self.egress { "destinationRanges" } else { "sourceRanges" }): self.hosts,
            "sourceTags": self.source_tags,
            "targetTags": self.target_tags,
            "sourceServiceAccounts": self.source_accounts,
            "targetServiceAccounts": self.target_accounts,
        }))
    }
}

fn stem(target: &Target) -> &str {
    &target.name[..target.name.floor_char_boundary(super::NAME_LIMIT)]
}

pub struct Firewall;

impl Firewall {
    pub const INFO: &KindInfo = &KindInfo {
        fixed: &["network"],
        ..KindInfo::new("google.firewall", "firewall", Ownership::Named)
    };
}

fn collection(google: &Google) -> String {
    format!("{}/firewalls", compute::global(google))
}

pub async fn all(google: &Google) -> Result<std::sync::Arc<Vec<Json>>> {
    google
        .cx
        .shared_read("firewalls", google.list(Api::Compute.get(collection(google)), "items"))
        .await
}

/// The name of the set that a rule is in.
pub fn set_of(firewall: &Json) -> &str {
    let (name, is_marked) =
        (firewall.text("name"), firewall.text("description").starts_with("mu-id="));
    name.rsplit_once('-').filter(|_| is_marked).map_or(name, |(stem, _)| stem)
}

/// The sets that answer to the name, each with its rules by their own names.
async fn sets(google: &Google, target: &Target) -> Result<Vec<(Observed, Vec<(String, Rule)>)>> {
    let link = format!("{}/{}", collection(google), target.name);
    if target.is_claimed {
        google
            .settle(&compute::global(google), |other| {
                other.starts_with(&format!("{}/{}", collection(google), stem(target)))
            })
            .await?;
    }
    let (firewalls, mut sets) =
        (all(google).await?, indexmap::IndexMap::<_, (Observed, Vec<_>)>::new());
    let mut named: Vec<_> = firewalls
        .iter()
        .filter(|firewall| [&target.name, stem(target)].contains(&set_of(firewall)))
        .collect();
    // A rule that was adopted is first, since its number is the set's id while it lasts.
    named.sort_by_key(|firewall| firewall["name"] != target.name);
    for firewall in named {
        let seen = labels::described(
            google.cx,
            target,
            &link,
            firewall,
            json!({"network": relative(firewall.text("network"))}),
        );
        let rule = Rule::of(firewall, labels::marks(google.cx, &target.tags, firewall).1);
        let (_, rules) =
            sets.entry(seen.tags.get(tags::TOKEN).cloned()).or_insert((seen, Vec::new()));
        rules.push((firewall.text("name").to_owned(), rule));
    }
    Ok(sets.into_values().collect())
}

/// Makes the set's rules exactly these.
async fn reconcile(
    cx: &Context,
    target: &Target,
    seen: Option<&Observed>,
    wanted: &[Rule],
) -> Result<()> {
    let google = &Google::connect(cx).await?;
    let is_it = |(other, _): &(Observed, _)| {
        seen.is_some_and(|seen| seen.tag(tags::TOKEN) == other.tag(tags::TOKEN))
    };
    let mut surplus = if seen.is_some() {
        sets(google, target).await?.into_iter().find(is_it).unwrap_or_default().1
    } else {
        Vec::new()
    };
    let mut take = |rule: &Rule| {
        surplus.iter().position(|(_, there)| there == rule).map(|place| surplus.remove(place))
    };
    let missing: Vec<_> = wanted.iter().filter(|rule| take(rule).is_none()).collect();
    // A rule that somebody has edited holds the name of what it once said.
    let (in_the_way, old): (Vec<_>, Vec<_>) = surplus
        .into_iter()
        .map(|(name, _)| name)
        .partition(|name| missing.iter().any(|rule| rule.name(target) == *name));
    let delete = |name: &String| {
        google.delete(Api::Compute.delete(format!("{}/{name}", collection(google))))
    };
    let insert = |rule: &&Rule| {
        google.operate(Mode::Write, Api::Compute.post(collection(google), rule.body(target)))
    };
    join_all(in_the_way.iter().map(delete)).await.into_iter().collect::<Result<()>>()?;
    // One refusal says nothing of the others, which may have been made.
    let unsure = |fault| {
        if matches!(fault, Fault::Refused { .. }) {
            Fault::Failed(format!("{fault}"))
        } else {
            fault
        }
    };
    join_all(missing.iter().map(insert))
        .await
        .into_iter()
        .try_for_each(|made| made.map(drop).map_err(unsure))?;
    join_all(old.iter().map(delete)).await.into_iter().collect()
}

fn rules_in(spec: &Json) -> Result<Vec<Rule>> {
    Ok(sorted(Vec::<Rule>::deserialize(&spec["rules"])?))
}

#[async_trait]
impl Kind for Firewall {
    fn traits(&self) -> &'static KindInfo {
        Self::INFO
    }

    fn normalise(&self, want: Json) -> Result<Json> {
        Ok(json!({"network": want["network"], "rules": rules_in(&want)?}))
    }

    async fn observe(&self, cx: &Context, target: &Target) -> Result<Vec<Observed>> {
        let see = |(mut seen, rules): (Observed, Vec<(String, Rule)>)| {
            seen.spec["rules"] = json!(sorted(rules.into_iter().map(|(_, rule)| rule)));
            seen.output("name", &*target.name)
        };
        Ok(sets(&Google::connect(cx).await?, target).await?.into_iter().map(see).collect())
    }

    async fn create(&self, cx: &Context, target: &Target) -> Result<String> {
        reconcile(cx, target, None, &rules_in(&target.spec)?).await?;
        Ok(format!("{}/{}", collection(&Google::connect(cx).await?), target.name))
    }

    async fn update(&self, cx: &Context, target: &Target, seen: &Observed) -> Result<()> {
        reconcile(cx, target, Some(seen), &rules_in(&target.spec)?).await
    }

    async fn delete(&self, cx: &Context, target: &Target, seen: &Observed) -> Result<()> {
        reconcile(cx, target, Some(seen), &[]).await
    }
}
