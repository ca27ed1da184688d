//! The ways in to what a deploy made, from this machine.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context as _, Result, bail};
use mudeck_engine::Context;
use mudeck_engine::plan::observe_live;
use mudeck_model::failure::usage;
use mudeck_model::text::alternatives;
use mudeck_model::{Address, DeployId, Ledger, Record};
use mudeck_provider::outputs::{ID, MEMBERS, NETWORK, SSH_USER};
use mudeck_provider::remote::{
    Destination, Host, Hosts, Mapping, Member, Shell, ShellRequest, Shells, Ssh, Transcript,
    Tunnel, ssh_config,
};
use mudeck_provider::{Client, Endpoint, Settings};

use crate::Backend;

const REMOTE_DESKTOP: u16 = 3389;

pub struct Reach {
    backend: Backend,
    ledger: Ledger,
    hosts: Hosts,
}

#[derive(Clone, Debug, Default)]
pub struct TunnelRequest {
    pub resource: String,
    pub local_port: Option<u16>,
    pub port: Option<u16>,
    pub via: Option<String>,
}

impl Reach {
    pub async fn of(backend: &Backend, id: &DeployId) -> Result<Self> {
        let setting = Settings::load(&backend.access.home)?.ssh_route;
        let mut ledger = backend.stored(id).ledger().await?;
        let (session, mut near) = (backend.session_for(&ledger), BTreeMap::new());
        let pools = Hosts::servers(&ledger).filter(|record| record.outputs.has(MEMBERS));
        for record in pools.cloned().collect::<Vec<_>>() {
            // Members come and go between runs. Without credentials, the recorded ones are tried.
            if let Ok(Some(live)) = observe_live(&session, &record).await {
                ledger.assume(&[Record { outputs: live.outputs, ..record }]);
            }
        }
        for site in Hosts::servers(&ledger).map(|server| &server.site).collect::<BTreeSet<_>>() {
            // Without credentials there is still the way that a stranger to the network would take.
            near.insert(
                site.clone(),
                backend
                    .catalogue
                    .cloud_at(site)?
                    .networks_in_reach(&Context::query(&session, site))
                    .await
                    .unwrap_or_default(),
            );
        }
        let is_near = |server: &Record| {
            near.get(&server.site)
                .zip(server.outputs.get(NETWORK))
                .is_some_and(|(near, own)| near.contains(&own))
        };
        let hosts = Hosts::of(&backend.access, &ledger, setting, is_near);
        hosts.fetch_files(&backend.access).await?;
        Ok(Self { backend: backend.clone(), ledger, hosts })
    }

    /// For after a connection, which may have pinned a new server's key.
    pub async fn share_pins(&self) -> Result<()> {
        self.hosts.share_pins(&self.backend.access).await
    }

    pub fn config(&self) -> Result<String> {
        ssh_config(&self.hosts, &self.hosts.all, self.backend.access.ssh_config.as_deref())
    }

    /// On a server, or in a member of a type that has its own way in. `command` may be empty.
    pub async fn shell(&self, selector: &str, command: &[String]) -> Result<Shell> {
        let (place, inner) = selector.split_once(':').unwrap_or((selector, ""));
        let own_way = self.with_own_shell(place).filter(|_| self.hosts.find(selector).is_err());
        let Some((record, shells, member)) = own_way else {
            return Ok(Shell::by_ssh(self.ssh(selector)?, command));
        };
        if self.hosts.is_emulated {
            self.mapping_of(record)?;
        }
        // As ssh does, it passes the words on as one line.
        let line = Some(command.join(" ")).filter(|line| !line.is_empty());
        let cx = Context::query(&self.backend.session_for(&self.ledger), &record.site);
        let request = ShellRequest { record, member, inner, command: line.as_deref() };
        Shell::by_type(shells, &cx, request).await
    }

    /// The resource that is named, if its type opens shells itself, and what is named within it.
    fn with_own_shell<'a>(
        &self,
        place: &'a str,
    ) -> Option<(&Record, &'static dyn Shells, &'a str)> {
        self.ledger.current_records().filter(|it| it.is_main()).find_map(|record| {
            let shells = self.backend.catalogue.type_of(record)?.shell?;
            if record.resource.matches(place) {
                return Some((record, shells, ""));
            }
            let members = record.outputs.get(MEMBERS).unwrap_or_default().0;
            let ids = members.iter().map(|it| it.id.as_str());
            Some((record, shells, Member::selected(&record.resource, ids, place)?))
        })
    }

    /// Where the operator's SSH config says that an emulator's resource really is.
    fn mapping_of(&self, record: &Record) -> Result<Mapping> {
        let config = self.backend.access.ssh_config.as_deref();
        Mapping::require(config, &record.asked_name, &record.resource)
    }

    fn ssh(&self, server: &str) -> Result<Ssh> {
        Ssh::to(&self.hosts, self.hosts.find(server)?, self.backend.access.ssh_config.as_deref())
    }

    /// On all of them at once. Each answer is beside its server.
    pub async fn run(
        &self,
        servers: &[String],
        command: &str,
    ) -> Vec<(String, Result<Transcript>)> {
        use futures::StreamExt;
        const AT_ONCE: usize = 8;
        let each_member = |server: &String| match self.hosts.members_of(server) {
            members if members.is_empty() => vec![server.clone()],
            members => members.iter().map(|host| host.row.to_string()).collect(),
        };
        let servers: Vec<_> = servers.iter().flat_map(each_member).collect();
        let runs = servers.into_iter().map(|server| async move {
            let said = async { self.ssh(&server)?.run(command, "").await }.await;
            (server, said)
        });
        futures::stream::iter(runs).buffered(AT_ONCE).collect().await
    }

    pub async fn tunnel(&self, request: &TunnelRequest) -> Result<Tunnel> {
        let catalogue = self.backend.catalogue;
        let is_named =
            |record: &&Record| record.is_main() && record.resource.matches(&request.resource);
        let endpoint_of =
            |record: &Record| (catalogue.type_of(record)?.tunnel.as_ref()?.endpoint)(record);
        let leads_somewhere =
            |record: &&Record| record.outputs.has(SSH_USER) || endpoint_of(record).is_some();
        let record =
            self.ledger.present().filter(is_named).find(leads_somewhere).ok_or_else(|| {
                let nouns = alternatives(&catalogue.tunnel_nouns());
                usage(format!("there is no {nouns} `{}` that is up", request.resource))
            })?;
        let Some(Endpoint { host, port, path, client }) = endpoint_of(record) else {
            let ssh = self.ssh(&record.resource)?;
            let port = request
                .port
                .or(ssh.host.is_windows.then_some(REMOTE_DESKTOP))
                .ok_or_else(|| usage("a tunnel to a server needs the port to reach"))?;
            let (scheme, path, command) = Default::default();
            let to = Destination { host: "localhost".into(), port, scheme, path, command };
            return Tunnel::open(ssh, &to, request.local_port).await;
        };
        let port =
            request.port.or(port).ok_or_else(|| usage("this tunnel needs the port to reach"))?;

        let (scheme, command) = match client {
            Some(Client { scheme, command }) => (scheme, Some(command)),
            None => (if port == 443 { "https://" } else { "http://" }.to_owned(), None),
        };
        let mut to = Destination { host, port, scheme, path, command };
        if self.hosts.is_emulated {
            Mapping { host: to.host, port: to.port } = self.mapping_of(record)?;
        }
        let hop = match &request.via {
            Some(server) => self.hosts.find(server)?,
            None => self.hop_for(record)?,
        };
        Tunnel::open(
            Ssh::to(&self.hosts, hop, self.backend.access.ssh_config.as_deref())?,
            &to,
            request.local_port,
        )
        .await
    }

    /// A server in the same network, and its bastion if it has one.
    fn hop_for(&self, record: &Record) -> Result<&Host> {
        let needed = record.after.iter().filter_map(|address| self.ledger.current(address));
        let networks =
            needed.map(|record| &record.resource).filter(|resource| resource.type_name() == "vpc");
        let own = networks.filter_map(|network: &Address| self.ledger.output(network, ID)).next();
        let network = own.or(record.outputs.text(NETWORK));
        let Some(network) = network else {
            bail!("{} is in no VPC, so its own address can be used as it is", record.resource)
        };
        let beside = self.hosts.all.iter().filter(|host| host.network == network);
        beside.max_by_key(|host| host.is_bastion).with_context(|| {
            format!(
                "no server of this deploy is in the network of {}; give its VPC `create_bastion: \
                 true`",
                record.resource
            )
        })
    }
}
