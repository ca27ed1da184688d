//! The actions that reach servers: shells, tunnels, commands, power and secrets.

use mudeck_app::queries::reach::TunnelRequest;
use mudeck_app::queries::{PlanRequest, PowerRequest};
use mudeck_app::report::{Line, Tone};
use mudeck_model::text::{alternatives, count};
use mudeck_model::{Address, DeployId, Power};
use mudeck_provider::remote::{Member, generated_item};

use super::app::App;
use super::dialogs::Notice;
use super::looks::Action;
use super::messages::{Answer, Effect, Remote, TerminalEffect, Ticket};
use super::panes::tree::Node;
use super::targets::{Outcome, Target, words};

pub struct ListedTunnel {
    pub ticket: Ticket,
    deploy: DeployId,
    resource: Address,
    url: Option<String>,
}

impl ListedTunnel {
    pub fn line(&self, closing_key: Option<&str>) -> Line {
        let state = self.url.as_ref().map_or_else(
            || Line::new(Tone::Busy, "opening..."),
            |url| mudeck_app::report::summary::value(url),
        );
        let hint =
            closing_key.map(|key| format!("  {key} on its row closes it")).unwrap_or_default();
        Line::new(Tone::Muted, " tunnel ")
            .and(Tone::Strong, format!("{}  ", self.resource))
            .then(state)
            .and(Tone::Muted, hint)
    }
}

impl Node {
    /// The selected member, or else the selected resource.
    fn machine(&self) -> Option<Address> {
        self.row.clone().filter(|row| Member::id_in(row).is_some()).or(self.resource.clone())
    }
}

impl App {
    /// Those that are named or marked, or else the selected one.
    fn chosen_servers(&self, names: &[String]) -> Outcome<(DeployId, Vec<String>)> {
        let is_server = |address: &Address| self.catalogue.is_server_type(address.type_name());
        let Target { deploy, mut resources } = self.target(names, &|it| is_server(it.address))?;
        if let Some(other) = resources.iter().find(|it| !is_server(it) && !names.is_empty()) {
            return Err(format!("{other} is not a server."));
        }
        if names.is_empty() && self.tree.marked_in(&deploy).is_empty() {
            resources = self.selected()?.0.machine().map_or(resources, |machine| vec![machine]);
        }
        resources.retain(is_server);
        resources.sort();
        if resources.is_empty() {
            return Err("Select a server first, or mark several.".to_owned());
        }
        Ok((deploy, resources.iter().map(Address::to_string).collect()))
    }

    pub(super) fn reach(&mut self, action: Action, argument: &str) -> Outcome {
        let power = match action {
            Action::Secret => return self.copy_secret(argument),
            Action::Ssh => return self.open_shell(&words(argument)?),
            Action::Tunnel => return self.toggle_tunnel(words(argument)?),
            Action::Run => return self.run_on_servers(argument),
            Action::Stop => Power::Stop,
            Action::Start => Power::Start,
            _ => Power::Reboot,
        };
        let (id, resources) = self.chosen_servers(&words(argument)?)?;
        self.preview(PlanRequest::Power(PowerRequest { id, resources, power }));
        Ok(())
    }

    fn copy_secret(&mut self, item: &str) -> Outcome {
        let (node, _) = self.selected()?;
        let generated = node.resource.as_ref().and_then(generated_item);
        let item = Some(item).filter(|item| !item.is_empty()).or(generated).map(str::to_owned);
        self.outbox.send(Effect::Remote(node.deploy.clone(), Remote::Secret(item)));
        Ok(())
    }

    fn open_shell(&mut self, names: &[String]) -> Outcome {
        let catalogue = self.catalogue;
        if !self.select_member(names)? {
            self.select(names, &|resource| resource.has_shell(catalogue))?;
        }
        let (node, status) = self.selected()?;
        let has_shell = |it: &Address| {
            status.resource(&it.resource()).is_some_and(|it| it.has_shell(catalogue))
        };
        let server = node.machine().filter(has_shell).ok_or("Select a server first.")?;
        self.outbox.send(Effect::Remote(node.deploy.clone(), Remote::Shell(server.to_string())));
        self.say(Tone::Busy, format!("Connecting to {server}..."));
        Ok(())
    }

    fn run_on_servers(&mut self, command: &str) -> Outcome {
        let (deploy, servers) = self.chosen_servers(&[])?;
        if command.is_empty() {
            self.open_command_line("run ");
        } else {
            self.say(Tone::Busy, format!("Running on {}...", count(servers.len(), "server")));
            self.outbox.send(Effect::Remote(deploy, Remote::Run(servers, command.to_owned())));
        }
        Ok(())
    }

    /// The last word is a port if it is a number.
    fn toggle_tunnel(&mut self, mut words: Vec<String>) -> Outcome {
        let port = words.pop_if(|word| word.chars().all(|letter| letter.is_ascii_digit()));
        let port = port
            .map(|port| port.parse().map_err(|_| format!("{port} is not a port.")))
            .transpose()?;
        self.select(&words, &|resource| resource.endpoint().is_some())?;
        let Node { deploy, resource, .. } = self.selected()?.0.clone();
        let Some(resource) = resource else {
            let nouns: Vec<_> =
                self.catalogue.tunnel_nouns().iter().map(|noun| format!("a {noun}")).collect();
            return Err(format!("Select {} first.", alternatives(&nouns)));
        };
        let open =
            self.tunnels.iter().position(|it| it.deploy == deploy && it.resource == resource);
        if let Some(index) = open {
            self.outbox.send(Effect::Stop(self.tunnels.remove(index).ticket));
        }
        if open.is_none() || port.is_some() {
            let request =
                TunnelRequest { resource: resource.to_string(), port, ..TunnelRequest::default() };
            let ticket = self
                .outbox
                .ask(|ticket| Effect::Remote(deploy.clone(), Remote::Tunnel(ticket, request)));
            self.tunnels.push(ListedTunnel { ticket, deploy, resource, url: None });
        }
        Ok(())
    }

    pub(super) fn hear_of_tunnel(&mut self, ticket: Ticket, answer: Answer<String>) {
        let Some(index) = self.tunnels.iter().position(|open| open.ticket == ticket) else {
            return;
        };
        match answer {
            Ok(url) => {
                self.outbox.send(Effect::Terminal(TerminalEffect::Copy(url.clone())));
                self.say(Tone::Good, format!("Copied {url}"));
                self.tunnels[index].url = Some(url);
            }
            Err(lines) => {
                self.tunnels.remove(index);
                self.dialogs.push(Box::new(Notice::new("No tunnel", lines)));
            }
        }
    }
}
