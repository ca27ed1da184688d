//! Turns the references in the parts' settings into expressions, once every part is known.
//!
//! A type handles a reference as the text that it was written as. So any setting can hold one, and
//! one that reaches no setting was needed sooner than it can be known.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_basket::{Referent, Span};
use mudeck_engine::Kinds;
use mudeck_model::expr::{self, Resolved};
use mudeck_model::outputs::PASSWORD;
use mudeck_model::secret::concealed;
use mudeck_model::{Address, Expr, Part, Quoting, Record, Token};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::pass::Pass;
use super::references::{braces_in, too_late};
use crate::outputs::SECRET_VERSION;

/// The choice that lists the objects which were given braces as text, before those were references.
const AS_TYPED: &str = "braces as typed";

/// Where a value lands.
#[derive(Clone)]
struct Place {
    user: Address,
    /// Where to report a mistake whose own place cannot be found.
    span: Span,
    takes_secrets: bool,
    is_in_quotes: bool,
}

struct Wiring<'p, 's> {
    pass: &'p mut Pass<'s>,
    /// Where each reference is first written, by the resource that has it.
    written: BTreeMap<(Address, String), Span>,
    /// What the references of the part in hand stand for.
    values: Vec<Expr>,
    /// None until a part with braces has been met.
    as_typed: Option<BTreeSet<Token>>,
}

/// Returns the basket's `outputs`.
pub fn apply(pass: &mut Pass) -> BTreeMap<String, Expr> {
    let (written, values) = Default::default();
    let mut wiring = Wiring { pass, written, values, as_typed: None };
    wiring.find_written();
    (0..wiring.pass.drafts.len()).for_each(|index| wiring.wire_part(index));
    let outputs = wiring.outputs();
    wiring.report_unused();
    let choice = wiring.as_typed.map(|tokens| (AS_TYPED.to_owned(), json!(tokens)));
    pass.choices.extend(choice);
    outputs
}

/// What the top level's references are used by.
fn the_deploy() -> Address {
    Address::new("basket", "outputs")
}

impl Wiring<'_, '_> {
    fn find_written(&mut self) {
        let (pass, files) = (&*self.pass, &self.pass.basket.files);
        let top =
            pass.top.entries().iter().filter(|entry| pass.catalogue.find(&entry.key).is_none());
        let top = top
            .filter(|entry| &*entry.key != "parameters")
            .map(|entry| (the_deploy(), &entry.node));
        let resources = pass.resources.iter().map(|(address, it)| (address.clone(), &it.written));
        for (user, node) in top.chain(resources) {
            node.each_text(&mut |text, span| {
                for braces in braces_in(pass.catalogue, text).iter().filter(|it| !it.is_escaped) {
                    let key = (user.clone(), braces.whole.to_owned());
                    self.written.entry(key).or_insert_with(|| files.words_near(braces.whole, span));
                }
            });
        }
    }

    /// In the resource's keys, in a script that one of them names, or else at the top level.
    fn span_of(&self, reference: &str, place: &Place) -> Span {
        let (files, mut in_script) = (&self.pass.basket.files, None);
        if let Some(resource) = self.pass.resources.get(&place.user) {
            resource.spec.each_text(&mut |text, _| {
                in_script = in_script.or(files.words_in(reference, text))
            });
        }
        let by = |user: Address| self.written.get(&(user, reference.to_owned())).copied();
        by(place.user.clone()).or(in_script).or(by(the_deploy())).unwrap_or(place.span)
    }

    fn holds_braces(&self, value: &Json) -> bool {
        match value {
            Json::String(text) => !braces_in(self.pass.catalogue, text).is_empty(),
            Json::Array(items) => items.iter().any(|item| self.holds_braces(item)),
            Json::Object(fields) => fields.values().any(|item| self.holds_braces(item)),
            _ => false,
        }
    }

    fn wire_part(&mut self, index: usize) {
        let draft = &self.pass.drafts[index];
        let fields = draft.part.want.as_object().into_iter().flatten();
        let fields = fields.filter(|(_, value)| self.holds_braces(value));
        let fields: Vec<_> = fields.map(|(name, value)| (name.clone(), value.clone())).collect();
        let (user, span) = (draft.part.resource.clone(), draft.span);
        let in_tags = Place { user, span, takes_secrets: false, is_in_quotes: false };
        self.values.clear();
        for (field, value) in fields {
            let draft = &self.pass.drafts[index];
            let place = Place {
                takes_secrets: draft.secret_fields.contains(&field),
                is_in_quotes: draft.quoted_field == Some(&field),
                ..in_tags.clone()
            };
            if self.was_deployed_as_typed(index, &field) {
                self.keep_as_typed(&value, &place);
                continue;
            }
            self.pass.drafts[index].part.want[&field] = self.wire(&value, &place);
            self.pass.drafts[index].wired_fields.insert(field);
        }
        let draft = &mut self.pass.drafts[index];
        if let Some(field) = draft.watching_field.filter(|_| !self.values.is_empty()) {
            let own = draft.part.want[field].as_array().cloned().unwrap_or_default();
            draft.part.want[field] =
                own.into_iter().chain(self.values.iter().map(watchable)).collect();
        }
        self.wire_tags(index, &in_tags);
    }

    fn wire_tags(&mut self, index: usize, place: &Place) {
        let (catalogue, tags) = (self.pass.catalogue, &self.pass.drafts[index].part.tags);
        let referring = tags.iter().filter(|(_, text)| !braces_in(catalogue, text).is_empty());
        let referring: Vec<_> = referring.map(|(key, text)| (key.clone(), text.clone())).collect();
        for (key, text) in referring {
            let has_it = |record: &Record| record.tags.get(&key) == Some(&text);
            if self.predates_references(index, has_it) {
                self.keep_as_typed(&text.into(), place);
                continue;
            }
            let value = self.wire_text(&text, place);
            let Part { tags, referring_tags, .. } = &mut self.pass.drafts[index].part;
            tags.remove(&key);
            referring_tags.insert(key, value);
        }
    }

    /// Whether a release that did not read references gave an object this very value. It keeps the
    /// value until that is edited, since a new boot script would replace a server.
    fn was_deployed_as_typed(&mut self, index: usize, field: &str) -> bool {
        let (part, ledger) = (&self.pass.drafts[index].part, &self.pass.input.ledger);
        let (Resolved::Known(want) | Resolved::Unknown { shown: want, .. }) =
            expr::resolve(&part.want, &|address, name| ledger.output_named(address, name));
        let as_typed =
            self.pass.catalogue.kind(&part.kind).and_then(|kind| kind.normalise(&want).ok());
        let as_typed = as_typed.map(|want| concealed(&want[field]));
        self.predates_references(index, |record| Some(&record.want[field]) == as_typed.as_ref())
    }

    fn predates_references(&mut self, index: usize, has_it: impl Fn(&Record) -> bool) -> bool {
        let (input, address) = (self.pass.input, &self.pass.drafts[index].part.address);
        let stored = input.choices.get(AS_TYPED).and_then(|it| BTreeSet::deserialize(it).ok());
        let tokens = self.as_typed.get_or_insert_with(|| stored.clone().unwrap_or_default());
        let mut records =
            input.ledger.current(address).into_iter().chain(input.ledger.spares(address));
        let old = records.find(|it| has_it(it) && (stored.is_none() || tokens.contains(&it.token)));
        tokens.extend(old.map(|record| record.token.clone()));
        old.is_some()
    }

    fn keep_as_typed(&mut self, value: &Json, place: &Place) {
        match value {
            Json::String(text) => {
                for braces in braces_in(self.pass.catalogue, text) {
                    let message = format!(
                        "{} was deployed with `{}` as text, which stays so until this value is \
                         edited",
                        place.user, braces.whole
                    );
                    let span = self.span_of(braces.whole, place);
                    self.pass.basket.diagnostics.warn(span, message);
                    self.pass.used_references.insert(braces.whole.to_owned());
                }
            }
            Json::Array(items) => items.iter().for_each(|item| self.keep_as_typed(item, place)),
            Json::Object(fields) => {
                fields.values().for_each(|item| self.keep_as_typed(item, place))
            }
            _ => {}
        }
    }

    fn wire(&mut self, value: &Json, place: &Place) -> Json {
        match value {
            _ if matches!(Expr::reference_in(value), Some(Expr::Output(..))) => value.clone(),
            Json::String(text) => self.wire_text(text, place).into(),
            Json::Array(items) => items.iter().map(|item| self.wire(item, place)).collect(),
            Json::Object(fields) => {
                fields.iter().map(|(key, item)| (key.clone(), self.wire(item, place))).collect()
            }
            other => other.clone(),
        }
    }

    fn wire_text(&mut self, text: &str, place: &Place) -> Expr {
        let (mut pieces, mut copied) = (Vec::<Expr>::new(), 0);
        let mut refused = BTreeSet::new();
        for braces in braces_in(self.pass.catalogue, text) {
            pieces.push(text[copied..braces.range.start].into());
            copied = braces.range.end;
            if braces.is_escaped {
                pieces.push(braces.whole.replacen('!', "", 1).into());
                continue;
            }
            self.pass.used_references.insert(braces.whole.to_owned());
            match self.pass.referent(&braces, &place.user).and_then(|value| admitted(value, place))
            {
                Ok(value) => {
                    self.values.push(value.clone());
                    let escape = |value| Expr::Quoted(Quoting::Escaped, Box::new(value));
                    pieces.push(if place.is_in_quotes { escape(value) } else { value });
                }
                // Finding its place is a search of the script, so it is done only for a report.
                Err(_)
                    if self.pass.basket.diagnostics.is_full() || !refused.insert(braces.whole) => {}
                Err(cause) => {
                    let span = self.span_of(braces.whole, place);
                    self.pass.basket.diagnostics.error(span, cause);
                }
            }
        }
        pieces.push(text[copied..].into());
        let whole = Expr::Join(pieces);
        whole.value(&|_, _| None).map_or(whole, Expr::Literal)
    }

    fn outputs(&mut self) -> BTreeMap<String, Expr> {
        let mut outputs = BTreeMap::new();
        for entry in self.pass.top.get("outputs").clone().entries() {
            let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
            let diagnostics = &mut self.pass.basket.diagnostics;
            if entry.key.is_empty() || !entry.key.chars().all(is_allowed) {
                diagnostics
                    .error(entry.key_span, "an output's name is letters, digits, `_` and `-`");
            }
            let Some(text) = entry.node.as_text() else {
                let complaint = "an output is one text; put a reference in quotes";
                diagnostics.error(entry.node.span, complaint);
                continue;
            };
            let (user, span) = (the_deploy(), entry.node.span);
            let place = Place { user, span, takes_secrets: false, is_in_quotes: false };
            outputs.insert(entry.key.to_string(), self.wire_text(text, &place));
        }
        outputs
    }

    fn report_unused(&mut self) {
        // After a mistake or before an answer, a type may have left out a part.
        let may_lack_parts =
            self.pass.basket.diagnostics.has_errors() || !self.pass.questions.is_empty();
        for ((user, whole), span) in &self.written {
            let found = braces_in(self.pass.catalogue, whole);
            let Some(braces) = found.first().filter(|_| !self.pass.used_references.contains(whole))
            else {
                continue;
            };
            let complaint = match (self.pass.referent(braces, user), braces.referent) {
                (Err(cause), _) => cause,
                (Ok(_), Referent::App { .. }) if *user != the_deploy() => continue,
                (Ok(_), _) if may_lack_parts => continue,
                (Ok(_), _) => too_late(whole),
            };
            self.pass.basket.diagnostics.error(*span, complaint);
        }
    }
}

fn password_in(value: &Expr) -> Option<Address> {
    let mut references = expr::references(&value.clone().into()).into_iter();
    references.find(|(_, output)| output == PASSWORD.info.name).map(|(address, _)| address)
}

fn admitted(value: Expr, place: &Place) -> Result<Expr, String> {
    match password_in(&value) {
        Some(secret) if !place.takes_secrets => Err(format!(
            "{secret} is a password, and this value is shown in plans; a password may go only \
             where secrets are hidden, such as a variable or a parameter"
        )),
        _ => Ok(value),
    }
}

/// What changes when the value does, and may be journalled.
fn watchable(value: &Expr) -> Json {
    password_in(value).map_or(value.clone(), |secret| expr::output(&secret, SECRET_VERSION)).into()
}
