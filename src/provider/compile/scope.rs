//! What a resource type may do while its resource is being compiled.

use mudeck_basket::shape::Key;
use mudeck_basket::{Braces, Node, Referent, Value, conform};
use mudeck_engine::Context;
use mudeck_engine::Kind;
use mudeck_model::Record;
use mudeck_model::{Address, Deploy, Reliance, Site};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::keys::INHERITED;
use super::pass::{Pass, Question};
use super::references::{braces_in, too_late};
use super::tagging;

pub struct Scope<'w, 's> {
    pub(super) pass: &'w mut Pass<'s>,
    /// `type/name`.
    pub address: Address,
    pub spec: Node,
    pub site: Site,
}

impl<'w, 's> Scope<'w, 's> {
    pub(super) fn new(pass: &'w mut Pass<'s>, index: usize) -> Self {
        let address = pass.resources.keys()[index].clone();
        let (spec, site) = (pass.resources[index].spec.clone(), pass.resources[index].site.clone());
        Self { pass, address, spec, site }
    }

    pub fn name(&self) -> String {
        self.spec.text("name").to_owned()
    }

    pub fn deploy(&self) -> &'s Deploy {
        &self.pass.input.deploy
    }

    pub fn error(&mut self, node: &Node, message: impl Into<String>) {
        self.pass.error(node, message);
    }

    /// For a complaint that an earlier mistake would explain.
    pub fn has_mistakes(&self) -> bool {
        self.pass.basket.diagnostics.has_errors()
    }

    pub fn warn(&mut self, node: &Node, message: impl Into<String>) {
        self.pass.warn(node, message);
    }

    /// The settings of the objects that a part has, the current one first.
    pub fn recorded<K: Kind>(&self, part: &Address) -> Vec<K> {
        let ledger = &self.pass.input.ledger;
        let records = ledger.current(part).into_iter().chain(ledger.spares(part));
        let of_kind = records.filter(|record| record.kind == K::INFO.name);
        of_kind.filter_map(|record| K::deserialize(&record.want).ok()).collect()
    }

    /// The record of the object that a part has now.
    pub fn record(&self, part: &Address) -> Option<&'s Record> {
        self.pass.input.ledger.current(part)
    }

    /// The settings of all this resource's objects of one kind.
    pub fn all_recorded<K: Kind>(&self) -> Vec<K> {
        let is_own =
            |record: &&Record| record.resource == self.address && record.kind == K::INFO.name;
        let own = self.pass.input.ledger.present().filter(is_own);
        own.filter_map(|record| K::deserialize(&record.want).ok()).collect()
    }

    /// An error that an earlier release did not report. It is only a warning where the part is
    /// deployed with that value already, as `has_it` says.
    pub fn error_unless_deployed<K: Kind>(
        &mut self,
        part: &Address,
        has_it: impl Fn(&K) -> bool,
        node: &Node,
        message: impl Into<String>,
    ) {
        let has_it = self.recorded(part).first().is_some_and(has_it);
        self.error_unless_recorded(part, |_| has_it, node, message);
    }

    /// The same, for a rule that is about the part's record and not only its settings.
    pub fn error_unless_recorded(
        &mut self,
        part: &Address,
        has_it: impl Fn(&Record) -> bool,
        node: &Node,
        message: impl Into<String>,
    ) {
        if self.record(part).is_some_and(|record| record.was_ready() && has_it(record)) {
            self.warn(node, message);
        } else {
            self.error(node, message);
        }
    }

    /// Reports each of these keys that the map has, since it would be ignored.
    pub fn forbid(&mut self, map: &Node, keys: &[&str], reason: &str) {
        for key in keys.iter().filter(|key| map.has(key) && map.get(key).as_bool() != Some(false)) {
            self.error(map.get(key), format!("`{key}` {reason}"));
        }
    }

    pub fn script(&mut self, path: &Node, render: bool) -> Option<String> {
        self.pass.basket.script(path, render)
    }

    /// `values` are what the template has as `$mu.NAME`. They must be the same for every resource.
    pub fn rendered_script(&mut self, path: &Node, values: &[(&str, &str)]) -> Option<String> {
        self.pass.basket.define_deploy(values);
        self.script(path, true)
    }

    pub fn verbatim_script(&mut self, path: &Node) -> Option<String> {
        self.pass.basket.verbatim(path)
    }

    pub fn find_file(&self, name: &str) -> Option<std::path::PathBuf> {
        self.pass.basket.files.find(name)
    }

    /// Whether a value was written in quotes, and so is text whatever it looks like.
    fn is_quoted(&self, node: &Node) -> bool {
        self.pass
            .basket
            .files
            .text(node.span.file)
            .get(node.span.offset..)
            .is_some_and(|rest| rest.starts_with(['"', '\'', '|', '>']))
    }

    /// Free-form data, in which what is written bare as a JSON number or boolean is one.
    pub fn typed_json(&self, node: &Node) -> Json {
        match &node.value {
            Value::List(items) => items.iter().map(|item| self.typed_json(item)).collect(),
            Value::Map(entries) => entries
                .iter()
                .map(|entry| (entry.key.to_string(), self.typed_json(&entry.node)))
                .collect(),
            Value::Text(text) if !self.is_quoted(node) => serde_json::from_str(text)
                .ok()
                .filter(|json: &Json| json.is_number() || json.is_boolean())
                .unwrap_or_else(|| node.to_json()),
            _ => node.to_json(),
        }
    }

    /// Puts a value that the type worked out into the expanded basket.
    pub fn show(&mut self, key: &str, value: Node) {
        self.spec.set(key, value);
        self.pass.resources[&self.address].spec = self.spec.clone();
    }

    /// Adds an implicit resource, which shares this one's place and tags. Returns its address.
    pub fn imply(
        &mut self,
        singular: &str,
        name: &str,
        keys: impl IntoIterator<Item = (&'static str, Node)>,
    ) -> Address {
        let address = Address::new(singular, name);
        let Some(entry) = self
            .pass
            .catalogue
            .find_in(&self.site.cloud, singular)
            .filter(|_| !self.spec.get("name").is_invalid())
        else {
            return address;
        };
        let mut spec = self.node(&json!({"name": name}));
        for key in INHERITED.into_iter().chain(["optional_tags"]) {
            spec.set(key, self.spec.get(key).clone());
        }
        spec.set("tags", tagging::inheritable(self.spec.get("tags"), entry.definition));
        let keys: Vec<_> = keys.into_iter().collect();
        spec.set("ignore_changes", self.ignored_among(&keys));
        keys.into_iter().for_each(|(key, node)| spec.set(key, node));
        self.rename_along(&address);
        if self.pass.add(entry, &spec).is_ok() {
            self.pass.resources[&address].implied_by = Some(self.address.clone());
        } else {
            let taken = self.pass.resources[&address].spec.get("name").clone();
            self.error(
                &taken,
                format!(
                    "{} makes its own {singular} called `{name}`; give this one another name",
                    self.address
                ),
            );
        }
        address
    }

    /// Basket text, as if written where this resource is.
    pub fn node(&self, json: &Json) -> Node {
        Node::from_json(json, self.spec.get("name").span)
    }

    pub fn conform(&mut self, node: &Node, key: &Key) -> Node {
        conform(node, &key.shape, key.name, &mut self.pass.basket.diagnostics)
    }

    pub fn sibling(&self, address: &Address) -> Option<(Node, Site)> {
        self.pass
            .resources
            .get(address)
            .map(|resource| (resource.spec.clone(), resource.site.clone()))
    }

    /// Does something as another resource, such as to expand it ahead of its turn.
    pub fn as_sibling(&mut self, address: &Address, work: fn(&mut Scope)) {
        if let Some(index) = self.pass.resources.get_index_of(address) {
            work(&mut Scope::new(self.pass, index));
        }
    }

    /// The other resources of a type, in this cloud.
    pub fn siblings(&self, singular: &str) -> Vec<(Address, Node)> {
        let others = self.pass.resources.iter().filter(|(address, other)| {
            other.entry.definition.singular == singular
                && other.site.cloud == self.site.cloud
                && **address != self.address
        });
        others.map(|(address, other)| (address.clone(), other.spec.clone())).collect()
    }

    /// What an earlier plan chose for a resource.
    pub fn chosen<T: DeserializeOwned>(&self, address: &Address, key: &str) -> Option<T> {
        T::deserialize(self.pass.input.choices.get(&format!("{address} {key}"))?).ok()
    }

    /// Offers something to the types that are expanded after this one.
    pub fn publish(&mut self, value: &impl Serialize) {
        self.publish_at(self.address.clone(), value);
    }

    /// The same, for what several resources add to.
    pub fn publish_at(&mut self, address: Address, value: &impl Serialize) {
        self.pass.published.insert(address, json!(value));
    }

    pub fn published<T: DeserializeOwned>(&self, address: &Address) -> Option<T> {
        T::deserialize(self.pass.published.get(address)?).ok()
    }

    /// Notes that this resource uses an object from outside the deploy, which that object's own
    /// deploy will then refuse to delete.
    pub fn rely_on(&mut self, id: &str) {
        let (resource, id) = (self.address.clone(), id.to_owned());
        self.pass.relies_on.insert(Reliance { resource, id, deploy_id: None });
    }

    /// What an earlier plan chose under this key, if it is still `valid`; else a new choice.
    pub fn choose<T>(
        &mut self,
        key: &str,
        valid: impl Fn(&T) -> bool,
        make: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T>
    where
        T: Serialize + DeserializeOwned,
    {
        let (key, input) = (format!("{} {key}", self.address), self.pass.input);
        let stored = [&input.choices, &input.earlier_choices].map(|choices| choices.get(&key));
        let mut stored = stored.into_iter().filter_map(|choice| T::deserialize(choice?).ok());
        let choice = stored.find(valid).or_else(|| make(self))?;
        self.pass.choices.insert(key, json!(choice));
        Some(choice)
    }

    /// What only the cloud knows. None until it has answered, and always in `check`; a failure is
    /// reported at `node`.
    pub fn ask<T, Answer>(
        &mut self,
        site: &Site,
        about: &str,
        node: &Node,
        ask: impl FnOnce(Context) -> Answer + Send + 'static,
    ) -> Option<T>
    where
        T: Serialize + DeserializeOwned,
        Answer: Future<Output = mudeck_engine::Result<T>> + Send + 'static,
    {
        let is_of_sibling = |it: &Braces| matches!(it.referent, Referent::Resource { .. });
        if let Some(braces) = braces_in(self.pass.catalogue, about).into_iter().find(is_of_sibling)
        {
            self.error(node, too_late(braces.whole));
            return None;
        }
        let key = format!("{about} at {site:?}");
        match self.pass.input.answers.get(&key) {
            Some(Ok(answer)) => return T::deserialize(answer).ok(),
            Some(Err(cause)) => self.error(node, cause),
            None => {
                let ask = Box::new(|cx| Box::pin(async move { Ok(json!(ask(cx).await?)) }) as _);
                self.pass.questions.insert(key.clone(), Question { key, site: site.clone(), ask });
            }
        }
        None
    }

    /// Notes permissions that this basket needs beyond those of its kinds.
    pub fn needs(&mut self, permissions: &'static str) {
        self.pass.permissions.extend(permissions.split_whitespace());
    }
}
