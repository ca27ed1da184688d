//! The actions that reach servers: shells, tunnels, commands, power and secrets.

use mudeck_app::queries::reach::TunnelRequest;
use mudeck_app::queries::{PlanRequest, PowerRequest};
use mudeck_app::report::{Line, Tone};
use mudeck_model::text::alternatives;
use mudeck_model::{Address, DeployId, Power};
use mudeck_provider::remote::{Member, generated_item};

use super::app::App;
use super::dialogs::{Notice, Preview};
use super::looks::Action;
use super::messages::{Answer, Effect, Remote, TerminalEffect, Ticket};
use super::panes::tree::Node;
use super::prompt::{Prompt, Purpose};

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
    /// The marked servers of the selected deploy, else the selected server.
    fn chosen_servers(&mut self) -> Option<(DeployId, Vec<String>)> {
        let node = self.tree.selected()?.clone();
        let mut chosen = self.tree.marked_in(&node.deploy);
        if chosen.is_empty() {
            chosen.extend(node.machine());
        }
        chosen.retain(|resource| self.catalogue.is_server_type(resource.type_name()));
        chosen.sort();
        if chosen.is_empty() {
            self.say(Tone::Warning, "Select a server first, or mark several.");
        }
        let chosen: Vec<_> = chosen.iter().map(Address::to_string).collect();
        Some((node.deploy, chosen)).filter(|(_, chosen)| !chosen.is_empty())
    }

    pub(super) fn reach(&mut self, action: Action, argument: &str) {
        let Some(node) = self.tree.selected().cloned() else { return };
        let resource = if action == Action::Ssh { node.machine() } else { node.resource };
        match (action, resource) {
            (Action::Secret, resource) => {
                let generated = resource.as_ref().and_then(generated_item);
                let item =
                    Some(argument).filter(|item| !item.is_empty()).or(generated).map(str::to_owned);
                self.outbox.send(Effect::Remote(node.deploy, Remote::Secret(item)));
            }
            (Action::Ssh, Some(server)) if self.catalogue.is_server_type(server.type_name()) => {
                self.say(Tone::Busy, format!("Connecting to {server}..."));
                self.outbox.send(Effect::Remote(node.deploy, Remote::Shell(server.to_string())));
            }
            (Action::Ssh, _) => self.say(Tone::Warning, "Select a server first."),
            (Action::Tunnel, Some(resource)) => self.toggle_tunnel(node.deploy, resource, argument),
            (Action::Tunnel, None) => {
                let nouns: Vec<_> =
                    self.catalogue.tunnel_nouns().iter().map(|noun| format!("a {noun}")).collect();
                self.say(Tone::Warning, format!("Select {} first.", alternatives(&nouns)))
            }
            _ => {
                _ = self
                    .chosen_servers()
                    .map(|(deploy, servers)| self.act_on_servers(action, deploy, servers, argument))
            }
        }
    }

    fn act_on_servers(
        &mut self,
        action: Action,
        deploy: DeployId,
        servers: Vec<String>,
        argument: &str,
    ) {
        let power = match action {
            Action::Stop => Power::Stop,
            Action::Start => Power::Start,
            Action::Reboot => Power::Reboot,
            _ if argument.is_empty() => {
                return self.prompt = Some(Prompt::new(Purpose::Command, "run "));
            }
            _ => {
                self.say(
                    Tone::Busy,
                    format!("Running on {}...", mudeck_model::text::count(servers.len(), "server")),
                );
                return self
                    .outbox
                    .send(Effect::Remote(deploy, Remote::Run(servers, argument.to_owned())));
            }
        };
        let request = PlanRequest::Power(PowerRequest { id: deploy, resources: servers, power });
        self.dialogs.push(Box::new(Preview::plan(request, self.is_sandbox, &mut self.outbox)));
    }

    fn toggle_tunnel(&mut self, deploy: DeployId, resource: Address, port: &str) {
        if let Some(index) =
            self.tunnels.iter().position(|open| open.deploy == deploy && open.resource == resource)
        {
            return self.outbox.send(Effect::Stop(self.tunnels.remove(index).ticket));
        }
        let Ok(port) = (!port.is_empty()).then(|| port.parse()).transpose() else {
            return self.say(Tone::Warning, "Write it as :tunnel PORT.");
        };
        let request =
            TunnelRequest { resource: resource.to_string(), port, ..TunnelRequest::default() };
        let ticket = self
            .outbox
            .ask(|ticket| Effect::Remote(deploy.clone(), Remote::Tunnel(ticket, request)));
        self.tunnels.push(ListedTunnel { ticket, deploy, resource, url: None });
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
