//! Searches for what carries a deploy's id, and holds that against its records.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use mudeck_engine::{Ownership, Phase, Session};
use mudeck_model::{Ledger, Record, Site, State, Token, tags};
use mudeck_provider::ResourceType;
use mudeck_provider::adoption::{Candidate, Gap, Inventory, Object, Purpose, Search, scan};

use super::discover::owner_of;
use crate::Backend;

/// What an object with the deploy's tags is to the deploy.
#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    /// A record accounts for it.
    Recorded,
    /// It is the deploy's, and the journal does not know it.
    Unrecorded,
    /// The journal has given up its create, or has forgotten it.
    Stray,
    /// It is not the deploy's to delete, for this reason.
    Stays(String),
    /// It is another owner's, or is going.
    Unrelated,
}

pub struct Sweep<'a> {
    pub backend: &'a Backend,
    pub session: &'a Arc<Session>,
    pub sites: Vec<Site>,
    pub types: Vec<&'static ResourceType>,
}

impl Sweep<'_> {
    /// One inventory for each set of credentials, since each may lead to another account.
    pub async fn search(&self, purpose: Purpose, ledger: &Ledger) -> Vec<Inventory> {
        let is_searched = |record: &&Record| {
            let is_there =
                |site: &Site| site.region == record.site.region || !site.project.is_empty();
            self.sites.iter().any(is_there)
        };
        let named = ledger
            .present()
            .filter(is_searched)
            .map(|record| (record.kind.as_str(), record.name.as_str()));
        let named: BTreeSet<_> = named.collect();
        // Such an object's own step reads it. A name tells nothing in a deploy of several sites.
        let is_known = |candidate: &Candidate| {
            purpose == Purpose::Sweep
                && self.sites.len() == 1
                && candidate.kind.ownership == Ownership::Named
                && named.contains(&(candidate.kind.name, &candidate.name))
        };
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for site in &self.sites {
            groups.entry((&site.profile, &site.project)).or_default().push(site.clone());
        }
        let searches = groups.into_values().map(|sites| Search {
            catalogue: self.backend.catalogue,
            session: self.session.clone(),
            sites,
            types: self.types.clone(),
            purpose,
            is_known: &is_known,
            progress: &drop,
        });
        let searches: Vec<_> = searches.collect();
        futures::future::join_all(searches.iter().map(scan).collect::<Vec<_>>()).await
    }
}

/// Each account and region that the deploy has ever had anything in, once.
pub fn recorded_sites(backend: &Backend, session: &Session, ledger: &Ledger) -> Vec<Site> {
    let (accounts, mut sites) = (session.accounts(), BTreeMap::new());
    // The credentials of what is still there are the likeliest to work.
    let gone = ledger.records().filter(|record| record.is_gone());
    for site in gone.chain(ledger.present()).map(|record| &record.site) {
        let Some(cloud) = backend.catalogue.cloud(&site.cloud) else { continue };
        let region = if cloud.has_projects() { Site::GLOBAL } else { &site.region };
        let site = Site { region: region.to_owned(), ..site.clone() };
        sites.insert((cloud.name(), site.account(&accounts).to_owned(), region), site);
    }
    sites.into_values().collect()
}

/// Whether the deploy has ever had one of the type at that site, so that a gap may hide one.
/// A single object that cannot be read is most likely a stranger's, with a policy of its own.
fn is_telling(gap: &Gap, ledger: &Ledger) -> bool {
    let is_of_type = |record: &Record| {
        gap.of_type.kinds.iter().any(|it| record.kind == it.info().name && it.info().is_tagged())
    };
    let is_there = |site: &Site| {
        (&site.profile, &site.project) == (&gap.site.profile, &gap.site.project)
            && (site.region == gap.site.region
                || !site.project.is_empty()
                || gap.of_type.adopter.is_global())
    };
    gap.is_listing && ledger.records().any(|record| is_of_type(record) && is_there(&record.site))
}

/// One line for all the gaps that are not telling.
fn notice_of<'a>(gaps: impl Iterator<Item = &'a Gap>) -> Option<String> {
    let gaps: Vec<_> = gaps.collect();
    let types: BTreeSet<_> = gaps.iter().map(|gap| format!("{}s", gap.of_type.singular)).collect();
    Some(format!(
        "the search for the deploy's tag could not read all the {} ({})",
        Vec::from_iter(types).join(", "),
        gaps.first()?.message
    ))
}

/// The ledger's records, by what a listed object can be matched on.
pub struct Accounting<'a> {
    ledger: &'a Ledger,
    by_id: BTreeMap<(&'a str, &'a str), &'a Record>,
    /// What the latest plan deletes. Its run looks at each again, and listings may lag behind
    /// that.
    just_deleted: BTreeSet<&'a Token>,
}

impl<'a> Accounting<'a> {
    pub fn new(ledger: &'a Ledger) -> Self {
        let identified = |record: &'a Record| Some(((&*record.kind, record.id()?), record));
        let deletes = ledger.run.approval.plan.steps.iter().filter(|step| step.action.deletes());
        let just_deleted = deletes.filter_map(|step| step.token.as_ref()).collect();
        Self { ledger, by_id: ledger.records().filter_map(identified).collect(), just_deleted }
    }

    /// The record that has the object's id, or else its token.
    pub fn record_of(&self, object: &Object) -> Option<&'a Record> {
        let token = object.seen.tag(tags::TOKEN).map(Token::from_stored);
        // A name can be had by one object after another.
        let is_same = |record: &&Record| {
            object.kind.ownership != Ownership::Named
                || token.as_ref().is_none_or(|it| *it == record.token)
        };
        let by_id = self.by_id.get(&(object.kind.name, object.id())).copied().filter(is_same);
        by_id.or_else(|| self.ledger.record(token.as_ref()?))
    }

    /// For an object that carries tags.
    pub fn standing(&self, inventory: &Inventory, object: &Object) -> Standing {
        let (record, phase) = (self.record_of(object), &object.seen.phase);
        let has_its_id =
            record.is_some_and(|it| it.kind == object.kind.name && it.id() == Some(object.id()));
        if has_its_id
            && record.is_some_and(|it| !it.is_gone() || self.just_deleted.contains(&it.token))
        {
            return Standing::Recorded;
        }
        let will_lapse =
            matches!(phase, Phase::Deleting(_)) || has_its_id && matches!(phase, Phase::Broken(_));
        if owner_of(object) != self.ledger.deploy.owner || will_lapse {
            return Standing::Unrelated;
        }
        let stays = |reason: String| {
            Standing::Stays(format!("the {} {} stays: {reason}", object.kind.noun, object.id()))
        };
        if inventory.is_offspring(object) {
            let maker = object.seen.tag(tags::PART).unwrap_or("another service");
            return match record {
                Some(record) if record.is_gone() => stays(format!("{maker} made it, and left it")),
                _ => Standing::Unrelated,
            };
        }
        let Some(record) = record else { return Standing::Unrecorded };
        let may_be_its_own = has_its_id
            || match object.kind.ownership {
                Ownership::Named => !record.was_seen() && record.name == object.name,
                _ => !record.was_seen() || record.may_have_twins() || *phase == Phase::Remains,
            };
        match &record.state {
            State::Released => stays("it was let go".into()),
            _ if !may_be_its_own || record.kind != object.kind.name => {
                stays(format!("it is a copy, with the tags of {}", record.address))
            }
            State::Gone(_) if object.seen.tag(tags::RETAIN).is_some() => {
                stays("it was kept".into())
            }
            State::Gone(_) => Standing::Stray,
            // The report lists what is kept by its record, which has no id to show.
            _ if record.retained && !record.was_seen() => {
                stays(format!("it is {}", record.address))
            }
            _ => Standing::Recorded,
        }
    }
}

/// What a sweep found, in words.
#[derive(Default)]
pub struct Findings {
    /// The deploy's own objects that no present record accounts for, and the listings that failed
    /// and might hide one.
    pub obstacles: Vec<String>,
    pub notices: Vec<String>,
    pub has_unrecorded: bool,
}

impl Findings {
    pub fn of(inventories: &[Inventory], ledger: &Ledger) -> Self {
        let (accounting, mut findings) = (Accounting::new(ledger), Self::default());
        for inventory in inventories {
            for object in inventory.objects.iter().filter(|object| object.parent.is_none()) {
                match accounting.standing(inventory, object) {
                    Standing::Stays(reason) => findings.notices.push(reason),
                    Standing::Recorded | Standing::Unrelated => {}
                    Standing::Unrecorded | Standing::Stray => {
                        findings.has_unrecorded = true;
                        let (noun, id) = (object.kind.noun, object.id());
                        findings.obstacles.push(format!("the {noun} {id} carries the deploy's id"));
                    }
                }
            }
        }
        let gaps = inventories.iter().flat_map(|inventory| &inventory.gaps);
        let (telling, others): (Vec<_>, Vec<_>) = gaps.partition(|gap| is_telling(gap, ledger));
        findings.obstacles.extend(telling.iter().map(|gap| gap.message.clone()));
        findings.notices.extend(notice_of(others.into_iter()));
        findings
    }
}

/// The last look of a cleanup that would leave the deploy cleaned.
pub async fn final_sweep(backend: &Backend, run: &Session, ledger: &Ledger) -> Findings {
    let session = &Arc::new(backend.session_beside(run, ledger));
    let sites = ledger.run.approval.plan.sweep.clone();
    let sweep = Sweep { backend, session, sites, types: backend.catalogue.types().collect() };
    Findings::of(&sweep.search(Purpose::Sweep, ledger).await, ledger)
}
