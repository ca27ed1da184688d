//! Which rows an action is for: those that its command names, or the marked, or the selected.

use mudeck_app::status::{Resource, Status};
use mudeck_model::text::{alternatives, suggestion};
use mudeck_model::{Address, DeployId};
use mudeck_provider::remote::Member;

use super::app::{App, Pane};
use super::panes::tree::Node;

/// Why an action does nothing, for the footer.
pub type Refused = String;
pub type Outcome<T = ()> = Result<T, Refused>;

pub struct Target {
    pub deploy: DeployId,
    /// Empty for the whole deploy.
    pub resources: Vec<Address>,
}

pub fn words(argument: &str) -> Outcome<Vec<String>> {
    shlex::split(argument).ok_or_else(|| "A quotation mark is not closed.".to_owned())
}

/// A bare name that several resources have means the one that `suits`, and is otherwise refused.
fn resource_named<'a>(
    status: &'a Status,
    name: &str,
    suits: &dyn Fn(Resource) -> bool,
) -> Outcome<Option<&'a Address>> {
    let mut found: Vec<_> = status.resources().filter(|it| it.address.matches(name)).collect();
    if found.iter().any(|resource| suits(*resource)) {
        found.retain(|resource| suits(*resource));
    }
    if found.iter().any(|resource| resource.made_for().is_none()) {
        found.retain(|resource| resource.made_for().is_none());
    }
    let addresses: Vec<_> = found.iter().map(|resource| resource.address.as_str()).collect();
    match found[..] {
        [] | [_] => Ok(found.first().map(|resource| resource.address)),
        _ => Err(format!("`{name}` could be {}; write it as type/name.", alternatives(&addresses))),
    }
}

fn no_such_row(status: Option<&Status>, name: &str) -> Refused {
    let resources = status.into_iter().flat_map(Status::resources);
    let hint = suggestion(name, resources.flat_map(|it| [it.address.as_str(), it.address.name()]));
    format!("There is no resource or deploy `{name}`{hint}")
}

impl App {
    pub(super) fn selected(&self) -> Outcome<(&Node, &Status)> {
        self.selection().ok_or_else(|| "No deploy is selected.".to_owned())
    }

    /// A whole id, or the start of one in capitals, so that a mistyped resource is never a deploy.
    fn deploy_named(&self, name: &str) -> Outcome<Option<&Status>> {
        if let Some(status) = self.deploys.get(name.to_uppercase().as_str()) {
            return Ok(Some(status));
        }
        let found: Vec<_> = self
            .deploys
            .values()
            .filter(|it| !name.is_empty() && it.id().starts_with(name))
            .collect();
        let ids: Vec<_> = found.iter().map(|status| status.id().as_str()).collect();
        match found[..] {
            [] | [_] => Ok(found.first().copied()),
            _ => Err(format!("`{name}` could be {}; give more of the id.", alternatives(&ids))),
        }
    }

    /// The first name may be a deploy's, and then the rest are its resources.
    pub(super) fn deploy_among<'a>(&self, names: &'a [String]) -> Outcome<(&Status, &'a [String])> {
        let selected = self.selection().map(|(_, status)| status);
        let is_resource = |name: &str| {
            selected.is_some_and(|it| it.resources().any(|it| it.address.matches(name)))
        };
        if let [first, rest @ ..] = names
            && !is_resource(first)
            && let Some(status) = self.deploy_named(first)?
        {
            return Ok((status, rest));
        }
        Ok((self.selected()?.1, names))
    }

    pub(super) fn target(
        &self,
        names: &[String],
        suits: &dyn Fn(Resource) -> bool,
    ) -> Outcome<Target> {
        let (status, rest) = self.deploy_among(names)?;
        let mut resources = Vec::new();
        for name in rest {
            let found = resource_named(status, name, suits)?;
            resources.push(found.ok_or_else(|| no_such_row(Some(status), name))?.clone());
        }
        if names.is_empty() {
            resources = self.tree.marked_in(status.id());
            if resources.is_empty() {
                resources = self.tree.selected_resources();
            }
        }
        Ok(Target { deploy: status.id().clone(), resources })
    }

    /// Selects the one row that a command names, if it names any.
    pub(super) fn select(&mut self, names: &[String], suits: &dyn Fn(Resource) -> bool) -> Outcome {
        if names.is_empty() {
            return Ok(());
        }
        let Target { deploy, resources } = self.target(names, suits)?;
        match &resources[..] {
            [] => self.reveal(Node::deploy(&deploy)),
            [resource] => self.reveal(Node::resource(&deploy, resource)),
            _ => return Err("Name one resource.".to_owned()),
        }
        Ok(())
    }

    /// Selects the member whose id or row a command names. False if it names none.
    pub(super) fn select_member(&mut self, names: &[String]) -> Outcome<bool> {
        let (status, [name]) = self.deploy_among(names)? else { return Ok(false) };
        let is_it = |row: &&Address| {
            Member::id_in(row).is_some_and(|id| id == name || row.as_str() == name)
        };
        let Some(row) = status.rows.keys().find(is_it) else { return Ok(false) };
        self.reveal(Node {
            row: Some(row.clone()),
            ..Node::resource(status.id(), &row.resource())
        });
        Ok(true)
    }

    pub(super) fn select_deploy(&mut self, names: &[String]) -> Outcome {
        match self.deploy_among(names)? {
            (_, [name, ..]) => Err(format!("This is for a whole deploy, and `{name}` is not one.")),
            _ => self.select(names, &|_| true),
        }
    }

    /// Going somewhere is harmless, so the first of several will do, or the start of an id.
    pub(super) fn go(&mut self, name: &str) -> Outcome {
        let status = self.selection().map(|(_, status)| status);
        let found = status.and_then(|status| {
            let named = status.resources().filter(|resource| resource.address.matches(name));
            Some(Node::resource(
                status.id(),
                named.min_by_key(|it| it.made_for().is_some())?.address,
            ))
        });
        let deploy = || self.deploys.keys().find(|id| id.starts_with(&name.to_uppercase()));
        let node = found.or_else(|| deploy().map(Node::deploy));
        self.reveal(node.ok_or_else(|| no_such_row(status, name))?);
        self.focus = Pane::Tree;
        Ok(())
    }

    fn reveal(&mut self, node: Node) {
        (self.tree.filter, self.tree.failed_only) = Default::default();
        self.tree.reveal(node, &self.deploys);
        self.rebuild_tree();
    }
}
