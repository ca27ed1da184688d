//! What `{{type/name.output}}` and `{{@app.output}}` stand for.

use std::collections::BTreeSet;

use mudeck_basket::{Braces, Node, Referent, find_braces};
use mudeck_engine::Kinds;
use mudeck_model::expr::output;
use mudeck_model::outputs::{ID, NAME, PASSWORD};
use mudeck_model::text::suggestion;
use mudeck_model::{Address, Expr, Quoting};

use super::pass::Pass;
use super::scope::Scope;
use crate::Catalogue;
use crate::remote::{GENERATED, generated_item};

/// Other braces, such as `{{.Names}}` or `{{a/b}}`, are plain text.
fn is_ours(catalogue: &Catalogue, braces: &Braces) -> bool {
    match braces.referent {
        Referent::App { .. } => true,
        Referent::Resource { type_name, .. } => {
            type_name == GENERATED
                || catalogue.find(type_name).is_some()
                || Catalogue::is_mu_type(type_name)
        }
    }
}

/// The references in a text, and what is written to look like one.
pub(super) fn braces_in<'a>(catalogue: &Catalogue, text: &'a str) -> Vec<Braces<'a>> {
    find_braces(text).into_iter().filter(|braces| is_ours(catalogue, braces)).collect()
}

/// Outside text, written so that it stands for itself wherever references are read.
pub fn escaped(catalogue: &Catalogue, text: &str) -> String {
    let (mut safe, mut copied) = (String::new(), 0);
    for braces in braces_in(catalogue, text) {
        let inside = braces.range.start + "{{".len();
        safe.extend([&text[copied..inside], "!"]);
        copied = inside;
    }
    safe + &text[copied..]
}

pub(super) fn too_late(reference: &str) -> String {
    format!("`{reference}` cannot stand here, since this value is needed before anything is made")
}

pub(super) fn quoting(braces: &Braces) -> Result<Option<Quoting>, String> {
    match braces.filter {
        None => Ok(None),
        Some("shell") => Ok(Some(Quoting::Shell)),
        Some("json") => Ok(Some(Quoting::Json)),
        Some(other) => Err(format!("there is no filter `{other}`; write `shell` or `json`")),
    }
}

impl Pass<'_> {
    /// What a reference in the resource `user` stands for. In `check`, another app's output stands
    /// for itself.
    pub(super) fn referent(&mut self, braces: &Braces, user: &Address) -> Result<Expr, String> {
        let quoting = quoting(braces)?;
        let value = match braces.referent {
            Referent::App { app, output } => {
                self.output_of_app(app, output, user)?.as_deref().unwrap_or(braces.whole).into()
            }
            Referent::Resource { type_name, rest } => {
                let (address, name) = self.split_off_output(type_name, rest)?;
                self.output_of(&address, name)?
            }
        };
        Ok(match quoting {
            Some(quoting) => Expr::Quoted(quoting, Box::new(value)),
            None => value,
        })
    }

    /// A name may hold dots too, so the longest that the basket has is meant.
    pub(super) fn split_off_output<'a>(
        &self,
        type_name: &str,
        rest: &'a str,
    ) -> Result<(Address, Option<&'a str>), String> {
        let singular = match self.catalogue.find(type_name) {
            Some(entry) => entry.definition.singular,
            None if type_name == GENERATED => GENERATED,
            None => {
                return Err(format!(
                    "the type `{type_name}` is Mu's, and mudeck does not offer it yet"
                ));
            }
        };
        let is_known = |name: &str| {
            let address = Address::new(singular, name);
            self.resources.contains_key(&address) || self.drafts.contains_key(&address)
        };
        let (name, output) = match rest.rsplit_once('.') {
            Some((name, output)) if !is_known(rest) => (name, Some(output)),
            _ => (rest, None),
        };
        if is_known(name) {
            return Ok((Address::new(singular, name), output));
        }
        let known = self.drafts.keys().chain(self.resources.keys());
        let names = known.filter_map(|address| address.strip_prefix(singular)?.strip_prefix('/'));
        let hint = match self.renamed_to(&Address::new(singular, name)) {
            Some(new) => format!("; it is `{new}` now"),
            None if self.basket.diagnostics.is_full() => String::new(),
            None => suggestion(name, names),
        };
        Err(format!("the basket has no {singular} `{name}`{hint}"))
    }

    fn output_of(&mut self, address: &Address, name: Option<&str>) -> Result<Expr, String> {
        if generated_item(address).is_some() {
            return match name {
                None | Some("password") => Ok(output(address, PASSWORD)),
                Some(other) => Err(format!("{address} has no output `{other}`, only `password`")),
            };
        }
        let index = self.resources.get_index_of(address);
        let derived = index.map_or(&[][..], |index| self.resources[index].entry.definition.outputs);
        if let Some((index, found)) = index.zip(derived.iter().find(|it| Some(it.name) == name))
            && let Some(value) = (found.value)(&Scope::new(self, index))?
        {
            return Ok(value);
        }
        let draft = self.drafts.get(address);
        let kind = draft.and_then(|draft| self.catalogue.kind(&draft.part.kind));
        let Some((draft, info)) = draft.zip(kind.map(|kind| kind.info())) else {
            // An earlier mistake may be why it has no part.
            let is_explained = self.basket.diagnostics.has_errors() || !self.questions.is_empty();
            let complaint = format!("{address} makes nothing to refer to");
            return if is_explained { Ok(Expr::default()) } else { Err(complaint) };
        };
        let has_name = info.output(NAME.info.name).is_some();
        let name = name.unwrap_or(if has_name { NAME } else { ID }.info.name);
        let is_open = info.has_open_outputs && draft.open_outputs.is_none();
        let open = draft.open_outputs.iter().flatten().map(String::as_str);
        let mut known: Vec<&str> = info.public_outputs().collect();
        known.extend(derived.iter().map(|it| it.name));
        known.extend(open);
        if is_open || known.contains(&name) || info.output(name).is_some() {
            return Ok(Expr::Output(address.clone(), name.to_owned()));
        }
        let hint = Some(suggestion(name, known.iter().copied())).filter(|hint| !hint.is_empty());
        let hint = hint.unwrap_or_else(|| format!("; it has {}", known.join(", ")));
        Err(format!("{address} has no output `{name}`{hint}"))
    }
}

impl Scope<'_, '_> {
    /// Whether a text's value is not known yet, and so cannot be checked or respelt.
    pub fn holds_reference(&self, text: &str) -> bool {
        braces_in(self.pass.catalogue, text).iter().any(|braces| !braces.is_escaped)
    }

    /// The resources that one names in its `dependencies`, or refers to in its keys or its files.
    pub fn resources_used_by(&self, user: &Address) -> BTreeSet<Address> {
        let Some(resource) = self.pass.resources.get(user) else { return BTreeSet::new() };
        let named = resource.spec.list("dependencies").iter().filter_map(|each| {
            Some(Address::new(self.singular_of(each.text("type"))?, each.text("name")))
        });
        let own = self.pass.drafts.values().filter(|draft| draft.part.resource == *user);
        let texts = own.map(|draft| draft.part.want.to_string());
        let referent = |braces: Braces| match braces.referent {
            Referent::Resource { type_name, rest } if !braces.is_escaped => {
                self.pass.split_off_output(type_name, rest).ok().map(|(address, _)| address)
            }
            _ => None,
        };
        let referred = texts.chain([resource.spec.to_json().to_string()]).flat_map(|text| {
            Vec::from_iter(braces_in(self.pass.catalogue, &text).into_iter().filter_map(referent))
        });
        named.chain(referred).collect()
    }

    /// For a value that is needed before anything is made. Another app's output is known by then.
    pub fn forbid_references(&mut self, node: &Node) {
        let mut found = Vec::new();
        node.each_text(&mut |text, span| {
            let is_late =
                |it: &Braces| !it.is_escaped && matches!(it.referent, Referent::Resource { .. });
            let late = braces_in(self.pass.catalogue, text).into_iter().filter(is_late);
            found.extend(late.map(|braces| (span, too_late(braces.whole))));
        });
        for (span, complaint) in found {
            self.pass.basket.diagnostics.error(span, complaint);
        }
    }

    /// Whether a text refers to a generated password.
    pub fn holds_password(&self, text: &str) -> bool {
        braces_in(self.pass.catalogue, text).iter().any(|braces| {
            !braces.is_escaped
                && matches!(braces.referent, Referent::Resource { type_name: GENERATED, .. })
        })
    }

    /// The output that a whole text names, if it is one reference that format 1 would have read.
    pub fn whole_reference(&mut self, text: &str) -> Option<Expr> {
        let [braces] = &braces_in(self.pass.catalogue, text)[..] else { return None };
        let Referent::Resource { type_name, rest } = braces.referent else { return None };
        let is_plain = braces.whole == text && !braces.is_escaped && braces.filter.is_none();
        let (address, name) = self.pass.split_off_output(type_name, rest).ok()?;
        let (name, ledger) = (name.unwrap_or(NAME.info.name), &self.pass.input.ledger);
        let is_deployed = ledger.output_named(&address, name).is_some();
        (is_plain && is_deployed).then(|| {
            self.pass.used_references.insert(text.to_owned());
            Expr::Output(address, name.to_owned())
        })
    }
}
