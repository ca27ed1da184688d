//! What a list says of a resource that is up: its size, zone, address and age.

use std::collections::BTreeSet;

use mudeck_engine::{KindInfo, Kinds};
use mudeck_model::clock::Time;
use mudeck_model::outputs::{ID, Listed};
use mudeck_model::{Address, Outline, Record};
use mudeck_provider::outputs::{DNS_NAME, ENDPOINT, SSH_USER};
use serde::{Deserialize, Serialize};

use super::fold::{Row, Status};
use super::resources::Resource;

/// What is kept of a record's settings.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Sketch {
    /// When the journal first told of it.
    made_at: Time,
    /// Most objects have none.
    outline: Option<Box<Outline>>,
}

#[derive(Default)]
pub struct Facts {
    pub size: String,
    pub zone: String,
    pub address: String,
    pub made_at: Option<Time>,
}

impl Status {
    pub(super) fn sketch(&mut self, record: &Record, at: Time) {
        let kind = self.catalogue.and_then(|catalogue| catalogue.kind(&record.kind));
        let outline = kind.map(|kind| kind.outline(record)).filter(|it| *it != Outline::default());
        let sketch = self.sketches.entry(record.token.clone());
        sketch.or_insert(Sketch { made_at: at, outline: None }).outline = outline.map(Box::new);
    }

    fn outline_of(&self, record: &Record) -> Option<&Outline> {
        self.sketches.get(&record.token)?.outline.as_deref()
    }

    /// `records` are those of a resource, with its main one first, or that of one part.
    fn facts_of(&self, records: &[&Record], address: String) -> Facts {
        let outlines: Vec<_> = records.iter().filter_map(|it| self.outline_of(it)).collect();
        let first = |field: fn(&Outline) -> &String| {
            outlines.iter().map(|it| field(it)).find(|text| !text.is_empty())
        };
        // A lesser part with a zone of its own is one of several, so its size is not the whole's.
        let of_whole = outlines.iter().filter(|it| {
            it.zone.is_empty() || records.first().and_then(|it| self.outline_of(it)) == Some(**it)
        });
        let size = of_whole.map(|it| &it.size).find(|size| !size.is_empty());
        let size = match (first(|it| &it.count), size) {
            (Some(count), Some(size)) => format!("{count} x {size}"),
            (_, size) => size.cloned().unwrap_or_default(),
        };
        let zones: BTreeSet<_> =
            outlines.iter().map(|it| &it.zone).filter(|zone| !zone.is_empty()).collect();
        let zone = match (zones.first(), zones.len()) {
            (Some(zone), 1) => (*zone).clone(),
            (Some(_), count) => format!("{count} zones"),
            (None, _) => records.first().map(|it| self.region_of(it)).unwrap_or_default(),
        };
        let sketch = records.first().and_then(|record| self.sketches.get(&record.token));
        // Tags do not say when an object was made.
        let made_at = sketch.map(|it| it.made_at).filter(|_| self.whose.is_none());
        Facts { size, zone, address, made_at }
    }

    fn info_of(&self, record: &Record) -> Option<&'static KindInfo> {
        Some(self.catalogue?.kind(&record.kind)?.info())
    }

    fn region_of(&self, record: &Record) -> String {
        if self.info_of(record).is_some_and(|info| info.is_global) {
            "global".to_owned()
        } else {
            record.site.region.clone()
        }
    }

    pub fn facts_of_part(&self, row: &Row) -> Facts {
        let record = self.ledger.current(&row.step.row);
        // An entry's id is only our own name for it.
        let tagged = record.filter(|record| self.info_of(record).is_some_and(KindInfo::is_tagged));
        let id = tagged.and_then(Record::id).unwrap_or_default().to_owned();
        self.facts_of(record.as_slice(), id)
    }

    /// Each resource that people open in a browser, with its URL.
    pub fn pages(&self) -> Vec<(&Address, String)> {
        let has_page =
            |sketch: &Sketch| sketch.outline.as_ref().is_some_and(|it| it.page.is_some());
        let tokens = self.sketches.iter().filter(|(_, sketch)| has_page(sketch));
        let records = tokens.filter_map(|(token, _)| self.ledger.record(token));
        let places: BTreeSet<_> =
            records.filter_map(|record| self.resources.get_index_of(&record.resource)).collect();
        let resources = places.into_iter().filter_map(|place| self.resources.get_index(place));
        resources.filter_map(|(it, _)| Some((it, self.resource(it)?.page()?))).collect()
    }
}

impl<'a> Resource<'a> {
    pub fn facts(self) -> Facts {
        let lesser = self.records().filter(|record| !record.is_main());
        let main = self.status.ledger.current(self.address);
        let records: Vec<_> = main.into_iter().chain(lesser).collect();
        let address = self.page().or_else(|| Some(self.reached_at()?.1.to_owned()));
        self.status.facts_of(&records, address.unwrap_or_default())
    }

    /// Where people open it in a browser: by its name in DNS, if it has one.
    pub fn page(self) -> Option<String> {
        let outlines = self.records().filter_map(|record| self.status.outline_of(record));
        let page = outlines.filter_map(|outline| outline.page.as_ref()).min()?;
        let names = self.records().filter_map(|record| record.outputs.text(DNS_NAME));
        let name = names.map(|name| name.trim_end_matches('.')).find(|name| !name.contains('*'));
        page.url(name.or_else(|| self.main_record()?.outputs.text(ENDPOINT)))
    }

    /// Its most useful output, but not one that only names it or its user.
    pub fn reached_at(self) -> Option<(&'a str, &'a str)> {
        let is_useful = |name: &str| {
            ![ID, SSH_USER].iter().any(|it| it.info.name == name)
                && self.listed(name) == Listed::Always
        };
        self.headlines().into_iter().find(|(name, _)| is_useful(name))
    }
}
