//! A journal as numbered objects, each written once. The first line of each says who wrote it.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, RangeInclusive};
use std::sync::Arc;

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use mudeck_model::{DeployId, Entry};
use parking_lot::Mutex;
use serde::Serialize;

use super::link::Link;
use super::objects::Condition;
use super::tenure::LeaseRecord;
use crate::contract::{Cursor, Line, Visitor, write_lines};

pub const JOURNALS: &str = "journals/";
/// A pack is a copy of this many segments, so that an old journal takes few reads.
const PACK: u64 = 64;
const PACKS_AT_ONCE: u64 = 32;
/// How many slots are tried at once beyond the last that is known to be filled.
const LONGEST_REACH: u64 = 16;
const MOST_CACHED_BYTES: usize = 8 << 20;
const HEADING: &[u8] = b"{\"segment\":";

type Segment = Arc<[u8]>;

#[derive(Serialize)]
struct Heading<'a> {
    segment: u64,
    writer: &'a str,
    epoch: u64,
}

/// A segment never changes, so a copy is never out of date.
#[derive(Default)]
struct Cache {
    segments: BTreeMap<(DeployId, u64), Segment>,
    bytes: usize,
}

pub struct Segments {
    link: Arc<Link>,
    cache: Mutex<Cache>,
    /// The last slot of each journal that is known to be filled.
    known: Mutex<BTreeMap<DeployId, u64>>,
}

fn segment_key(id: &DeployId, slot: u64) -> String {
    format!("{JOURNALS}{id}/{slot:012}.jsonl")
}

fn pack_key(id: &DeployId, first: u64) -> String {
    format!("packs/{id}/{first:012}.jsonl")
}

fn lines(content: &[u8]) -> impl Iterator<Item = &[u8]> {
    content.split_inclusive(|byte| *byte == b'\n')
}

fn unpack(pack: &[u8]) -> Vec<Segment> {
    let mut segments = Vec::<Vec<u8>>::new();
    for line in lines(pack) {
        match segments.last_mut() {
            Some(last) if !line.starts_with(HEADING) => last.extend_from_slice(line),
            _ => segments.push(line.to_vec()),
        }
    }
    segments.into_iter().map(Segment::from).collect()
}

/// A cursor's offset is the number of whole segments before it.
fn visit_lines(
    segment: &[u8],
    slot: u64,
    (from, end): (Cursor, &mut Cursor),
    visit: &mut Visitor<'_>,
) -> ControlFlow<()> {
    let mut lines = lines(segment).filter(|line| !line.starts_with(HEADING)).peekable();
    while let Some(bytes) = lines.next() {
        let line = Line::parse(bytes);
        end.offset = slot - u64::from(lines.peek().is_some());
        match &line {
            Line::Entry(entry) if entry.seq <= from.seq => continue,
            Line::Entry(entry) => end.seq = entry.seq,
            Line::Unreadable { .. } => {}
        }
        end.line += 1;
        visit(line, *end)?;
    }
    ControlFlow::Continue(())
}

impl Segments {
    pub fn new(link: &Arc<Link>) -> Self {
        Self { link: link.clone(), cache: Mutex::default(), known: Mutex::default() }
    }

    pub fn known(&self, id: &DeployId) -> u64 {
        self.known.lock().get(id).copied().unwrap_or_default()
    }

    pub fn note_filled(&self, id: &DeployId, slot: u64) {
        let mut known = self.known.lock();
        let last = known.entry(id.clone()).or_default();
        *last = slot.max(*last);
    }

    fn cached(&self, id: &DeployId, slot: u64) -> Option<Segment> {
        self.cache.lock().segments.get(&(id.clone(), slot)).cloned()
    }

    fn remember(&self, id: &DeployId, slot: u64, segment: &Segment) {
        self.note_filled(id, slot);
        let mut cache = self.cache.lock();
        if cache.bytes > MOST_CACHED_BYTES {
            *cache = Cache::default();
        }
        if cache.segments.insert((id.clone(), slot), segment.clone()).is_none() {
            cache.bytes += segment.len();
        }
    }

    pub async fn fetch(&self, id: &DeployId, slot: u64) -> Result<Option<Segment>> {
        if let Some(segment) = self.cached(id, slot) {
            return Ok(Some(segment));
        }
        let found = self.link.get(&segment_key(id, slot)).await?;
        let segment = found.map(|object| Segment::from(object.content));
        Ok(segment.inspect(|segment| self.remember(id, slot, segment)))
    }

    /// These slots all belong to the pack that begins at `first`.
    async fn fetch_in_pack(
        &self,
        id: &DeployId,
        first: u64,
        slots: RangeInclusive<u64>,
    ) -> Result<Vec<Option<Segment>>> {
        let lacking = slots.clone().filter(|slot| self.cached(id, *slot).is_none()).count();
        if lacking > 4 && first + PACK - 1 <= self.known(id) {
            let pack = self.link.get(&pack_key(id, first)).await?;
            let packed = pack.map(|pack| unpack(&pack.content)).unwrap_or_default();
            if packed.len() as u64 == PACK {
                (first..).zip(&packed).for_each(|(slot, it)| self.remember(id, slot, it));
                return Ok(slots.map(|it| packed.get((it - first) as usize).cloned()).collect());
            }
        }
        try_join_all(slots.map(|slot| self.fetch(id, slot))).await
    }

    async fn fetch_all(&self, id: &DeployId, from: u64, to: u64) -> Result<Vec<Option<Segment>>> {
        let firsts = (from - (from - 1) % PACK..=to).step_by(PACK as usize);
        let of_pack = |it: u64| self.fetch_in_pack(id, it, from.max(it)..=to.min(it + PACK - 1));
        Ok(try_join_all(firsts.map(of_pack)).await?.concat())
    }

    /// Hands over each segment from this slot on. With `is_end_known`, it looks for no new ones.
    async fn walk(
        &self,
        id: &DeployId,
        mut slot: u64,
        is_end_known: bool,
        mut take: impl FnMut(u64, &[u8]) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut reach = u64::from(!is_end_known);
        loop {
            let known = self.known(id);
            let last = known.max(slot - 1).saturating_add(reach).min(slot + PACK * PACKS_AT_ONCE);
            if last < slot {
                return Ok(());
            }
            for found in self.fetch_all(id, slot, last).await? {
                let Some(segment) = found else {
                    // To take it for the end would let the next worker write another history there.
                    let location = self.link.objects.locate(&segment_key(id, slot));
                    ensure!(slot > known, "{location} is missing; restore its last version");
                    return Ok(());
                };
                if take(slot, &segment).is_break() {
                    return Ok(());
                }
                slot += 1;
            }
            reach = (reach * 4).min(LONGEST_REACH);
        }
    }

    pub async fn count(&self, id: &DeployId, is_end_known: bool) -> Result<u64> {
        let after = self.known(id).saturating_add(1);
        self.walk(id, after, is_end_known, |_, _| ControlFlow::Continue(())).await?;
        Ok(self.known(id))
    }

    pub async fn read(
        &self,
        id: &DeployId,
        from: Cursor,
        is_end_known: bool,
        visit: &mut Visitor<'_>,
    ) -> Result<()> {
        let mut end = from;
        let take = |slot, segment: &[u8]| visit_lines(segment, slot, (from, &mut end), visit);
        self.walk(id, from.offset + 1, is_end_known, take).await
    }

    /// False if another writer has the slot.
    pub async fn create(
        self: &Arc<Self>,
        id: &DeployId,
        slot: u64,
        lease: &LeaseRecord,
        entries: &[Entry],
    ) -> Result<bool> {
        let heading = Heading { segment: slot, writer: &lease.writer, epoch: lease.epoch };
        let mut content = serde_json::to_vec(&heading)?;
        content.push(b'\n');
        write_lines(&mut content, entries)?;
        if !self.link.put(&segment_key(id, slot), &content, Condition::Absent).await? {
            return Ok(false);
        }
        self.remember(id, slot, &content.into());
        if slot.is_multiple_of(PACK) {
            let (segments, id) = (self.clone(), id.clone());
            self.link.tasks.spawn(async move { segments.pack(&id, slot + 1 - PACK).await.ok() });
        }
        Ok(true)
    }

    /// Readers do without a pack that is missing.
    async fn pack(&self, id: &DeployId, first: u64) -> Result<bool> {
        let segments = try_join_all((first..first + PACK).map(|it| self.fetch(id, it))).await?;
        let content = Vec::from_iter(segments.into_iter().flatten()).concat();
        self.link.put(&pack_key(id, first), &content, Condition::Absent).await
    }
}
