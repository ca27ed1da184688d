//! Lists each type at each site, and has each kind observe what is listed. It only reads.

use std::sync::Arc;

use futures::future::{BoxFuture, join_all};
use mudeck_engine::{Context, Fault, Phase, Result, Session, Target};
use mudeck_model::{Address, Site, Tags, Token, tags};

use super::{Candidate, Gap, Inventory, Object, Purpose};
use crate::outputs::REGION;
use crate::{Catalogue, ResourceType};

pub struct Search<'a> {
    pub catalogue: &'static Catalogue,
    /// For a cleanup, that deploy's session; else one of no deploy.
    pub session: Arc<Session>,
    pub sites: Vec<Site>,
    pub types: Vec<&'static ResourceType>,
    pub purpose: Purpose,
    /// Whether a listed object is accounted for, and need not be read.
    pub is_known: &'a (dyn Fn(&Candidate) -> bool + Sync),
    /// Told of each listing that is done.
    pub progress: &'a (dyn Fn(String) + Sync),
}

struct Found {
    object: Object,
    inside: Vec<Found>,
}

pub async fn scan(search: &Search<'_>) -> Inventory {
    let sites_of = |of_type: &'static ResourceType| {
        let in_its_cloud = search.sites.iter().filter(|site| site.cloud == of_type.cloud);
        in_its_cloud.take(if of_type.adopter.is_global() { 1 } else { usize::MAX })
    };
    let listings = search
        .types
        .iter()
        .flat_map(|of_type| sites_of(of_type).map(|site| search.list(of_type, site)));
    let mut inventory = Inventory::new(search.catalogue);
    for found in join_all(listings.collect::<Vec<_>>()).await.into_iter().flatten() {
        match found {
            Ok(found) => add(&mut inventory, found, None),
            Err(gap) => inventory.gaps.push(gap),
        }
    }
    inventory
}

fn location(site: &Site) -> &str {
    if site.project.is_empty() { &site.region } else { &site.project }
}

fn add(inventory: &mut Inventory, found: Found, parent: Option<usize>) {
    let index = inventory.add(found.object, parent);
    found.inside.into_iter().for_each(|entry| add(inventory, entry, Some(index)));
}

impl Search<'_> {
    /// Whether only the tags of each object matter.
    fn is_shallow(&self) -> bool {
        matches!(self.purpose, Purpose::Discovery | Purpose::Sweep)
    }

    fn wants(&self, tags: &Tags) -> bool {
        match self.purpose {
            Purpose::Adoption { .. } => true,
            Purpose::Discovery => tags.contains_key(tags::DEPLOY),
            Purpose::Sweep | Purpose::Cleanup => {
                tags.get(tags::DEPLOY).is_some_and(|id| self.session.deploy.id == **id)
            }
        }
    }

    async fn list(
        &self,
        of_type: &'static ResourceType,
        site: &Site,
    ) -> Vec<std::result::Result<Found, Gap>> {
        let (cx, whereabouts) = (
            &Context::query(&self.session, site),
            format!("{}s in {}", of_type.singular, location(site)),
        );
        let gap = |is_listing, message| Gap { of_type, site: site.clone(), is_listing, message };
        let mut candidates = match of_type.adopter.list(cx).await {
            Ok(candidates) => candidates,
            Err(fault) => {
                return vec![Err(gap(true, format!("could not list the {whereabouts}: {fault}")))];
            }
        };
        candidates.retain(|candidate| candidate.tags.as_ref().is_none_or(|tags| self.wants(tags)));
        candidates.retain(|candidate| !(self.is_known)(candidate));
        let looks = candidates.into_iter().map(|candidate| async move {
            let (noun, label) =
                (candidate.kind.noun, candidate.id.clone().unwrap_or(candidate.name.clone()));
            let found = self.follow(cx, of_type, candidate, None).await;
            found
                .map_err(|fault| {
                    gap(
                        false,
                        format!("could not read the {noun} {label} in {}: {fault}", location(site)),
                    )
                })
                .transpose()
        });
        let mut found: Vec<_> =
            join_all(looks.collect::<Vec<_>>()).await.into_iter().flatten().collect();
        found.sort_by_cached_key(|found| {
            found
                .as_ref()
                .ok()
                .map(|found| (found.object.label().to_owned(), found.object.id().to_owned()))
        });
        let count = found.iter().flatten().filter(|found| found.object.is_resource).count();
        (self.progress)(format!("{whereabouts}: {count}"));
        found
    }

    fn follow<'a>(
        &'a self,
        cx: &'a Context,
        of_type: &'static ResourceType,
        candidate: Candidate,
        parent: Option<&'a Object>,
    ) -> BoxFuture<'a, Result<Option<Found>>> {
        Box::pin(async move {
            let Candidate { kind, name, id, tags, spec, is_resource, extra, notes } = candidate;
            let tag = |key| tags.as_ref().and_then(|tags| tags.get(key)).cloned();
            let address = tag(tags::PART)
                .or_else(|| Some(format!("{}/{name}", parent?.seen.tag(tags::PART)?)));
            let target = Target {
                address: Address::from_stored(&address.unwrap_or_default()),
                token: Token::from_stored(&tag(tags::TOKEN).unwrap_or_default()),
                id: id.clone(),
                name: name.clone(),
                last_want: spec.clone(),
                spec,
                // Settings are read only to describe an object, or to learn what it needs.
                existence_only: self.is_shallow()
                    || !kind.is_tagged() && self.purpose == Purpose::Cleanup,
                is_claimed: true,
                ..Target::default()
            };
            let observer = self.session.kind(&kind.kind_name())?;
            let found = match observer.observe(cx, &target).await {
                // An object that is stuck can still be deleted.
                Err(Fault::Failed(_)) if self.purpose == Purpose::Cleanup => {
                    observer.observe(cx, &Target { existence_only: true, ..target }).await?
                }
                found => found?,
            };
            let Some(seen) =
                found.into_iter().find(|seen| id.as_ref().is_none_or(|id| *id == seen.id))
            else {
                return Ok(None);
            };
            if kind.is_tagged() && !self.wants(&seen.tags) {
                return Ok(None);
            }
            let is_resource = is_resource && matches!(seen.phase, Phase::Ready | Phase::Pending(_));
            // One listing may serve every region.
            let region = seen.outputs.text(REGION).unwrap_or(&cx.site.region).to_owned();
            let mut object = Object {
                index: 0,
                parent: None,
                of_type,
                kind,
                site: Site { region, ..cx.site.clone() },
                name,
                seen,
                is_resource,
                extra,
                notes,
            };
            let candidates = if self.is_shallow() {
                Vec::new()
            } else {
                of_type.adopter.inside(cx, &mut object, self.purpose).await?
            };
            let looks: Vec<_> = candidates
                .into_iter()
                .map(|candidate| self.follow(cx, of_type, candidate, Some(&object)))
                .collect();
            let inside = join_all(looks)
                .await
                .into_iter()
                .filter_map(Result::transpose)
                .collect::<Result<_>>()?;
            Ok(Some(Found { object, inside }))
        })
    }
}
