//! A console with deploys in it, driven by keys and news alone.

use crossterm::event::{Event as TerminalEvent, KeyCode};
use mudeck_app::queries::Proposal;
use mudeck_app::queries::logs::LogEvent;
use mudeck_app::status::Status;
use mudeck_basket::Inputs;
use mudeck_model::clock::Time;
use mudeck_model::{DeployId, Entry, Order};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use serde_json::{Value as Json, json};

use super::catalogue::{CATALOGUE, CLOUD};
use crate::app::{App, Mode};
use crate::looks::Looks;
use crate::messages::{Effect, Message, Ticket};

pub const ID: &str = "SHOP-PROD-2031040915-QK";

/// The address, what it comes after, and how many seconds such a part took before.
const PARTS: [(&str, &str, u32); 7] = [
    ("vpc/main", "", 2),
    ("vpc/main/subnet/public", "vpc/main", 3),
    ("vpc/main/nat/public", "vpc/main/subnet/public", 100),
    ("log/app", "", 1),
    ("log/catalog-slowlog", "", 1),
    ("search_domain/catalog", "vpc/main/subnet/public", 800),
    ("server/web", "search_domain/catalog", 30),
];

pub fn at(seconds: i64) -> Time {
    Time::from_timestamp(1_933_513_200 + seconds, 0).unwrap()
}

pub fn entry(seconds: i64, event: Json) -> Entry {
    serde_json::from_value(json!({"v": 1, "seq": 1, "at": at(seconds), "event": event})).unwrap()
}

pub fn row(seconds: i64, row: &str, state: &str, message: &str) -> Entry {
    entry(seconds, json!({"row": {"row": row, "state": state, "message": message}}))
}

fn ready(seconds: i64, address: &str, outputs: Json) -> [Entry; 2] {
    let site = json!({"cloud": CLOUD, "region": "us-east-1"});
    let record = json!({
        "token": address,
        "site": site,
        "address": address,
        "id": outputs["id"],
        "outputs": outputs,
    });
    [entry(seconds, json!({"record": record})), row(seconds, address, "ready", "")]
}

pub fn order(id: &str, kind: &str, action: &str) -> Order {
    let step = |(row, after, expected): (&str, &str, u32)| {
        let resource = row.splitn(3, '/').take(2).collect::<Vec<_>>().join("/");
        let is_domain = row.starts_with("search");
        let changes = is_domain.then(|| {
            json!({
                "field": "cluster",
                "from": {"instance_count": 1},
                "to": {"instance_count": 2},
            })
        });
        let cautions = is_domain.then(|| json!({"kind": "data", "text": "its indexes"}));
        let noun = if row.contains("nat") { "NAT gateway" } else { row.split('/').next().unwrap() };
        json!({
            "row": row,
            "resource": resource,
            "noun": noun,
            "action": action,
            "after": [after],
            "expected": expected,
            "changes": Vec::from_iter(changes),
            "cautions": Vec::from_iter(cautions),
        })
    };
    let deploy = json!({
        "id": id,
        "appname": "shop",
        "environment": "prod",
        "owner": "o",
        "created_by": "ops",
        "host": "bastion",
    });
    let plan = json!({"kind": kind, "whole": true, "steps": PARTS.map(step)});
    let approval = json!({
        "plan": plan,
        "revision": 1,
        "user": "ops",
        "accounts": {"": "123456789012"},
        "regions": ["us-east-1"],
    });
    serde_json::from_value(json!({"deploy": deploy, "approval": approval})).unwrap()
}

pub struct Scene(pub App);

impl Scene {
    pub fn empty(mode: Mode) -> Self {
        let inputs =
            Inputs { environment: "dev".into(), region: "us-east-1".into(), ..Inputs::default() };
        Self(App::new(Looks::from_folder(None), &CATALOGUE, inputs, false, mode))
            .hear(Message::AllLoaded)
    }

    pub fn with_deploy(self, id: &str) -> Self {
        let (order, mut status) =
            (order(id, "deploy", "create"), Status::default().knowing(&CATALOGUE));
        status.apply(entry(0, json!({"created": order.deploy})));
        status.apply(entry(0, json!({"run_started": {"run": 1, "approval": order.approval}})));
        status.has_worker = true;
        self.hear(Message::Loaded(Box::new(status), Vec::new()))
    }

    pub fn running() -> Self {
        let mut entries: Vec<_> = ["vpc/main", "log/app", "log/catalog-slowlog"]
            .map(|part| row(0, part, "working", "creating"))
            .into();
        entries.extend(ready(1, "log/app", json!({"id": "APP", "log_group": "APP"})));
        entries.extend(ready(1, "log/catalog-slowlog", json!({"id": "SLOW", "log_group": "SLOW"})));
        entries.extend(ready(2, "vpc/main", json!({"id": "vpc-0a1b", "ip_block": "10.20.0.0/16"})));
        entries.push(row(2, "vpc/main/subnet/public", "working", "creating"));
        entries.extend(ready(5, "vpc/main/subnet/public", json!({"id": "subnet-0c2d"})));
        entries.push(row(5, "search_domain/catalog", "working", "AWS is creating the nodes"));
        entries.push(row(5, "vpc/main/nat/public", "working", "creating"));
        let retry = json!({
            "row": "vpc/main/nat/public",
            "state": "working",
            "message": "attempt 3 failed: Rate exceeded",
            "until": at(257),
        });
        entries.push(entry(250, json!({"row": retry})));
        Self::empty(Mode::Normal).with_deploy(ID).journal(entries)
    }

    pub fn failed() -> Self {
        let mut entries = vec![row(
            251,
            "vpc/main/nat/public",
            "failed",
            "ec2:CreateNatGateway: NatGatewayLimitExceeded",
        )];
        entries.extend(ready(
            251,
            "search_domain/catalog",
            json!({"id": "catalog", "kibana": "https://catalog.example.com/_dashboards/"}),
        ));
        entries.push(row(251, "server/web", "skipped", "vpc/main/nat/public failed"));
        entries.push(entry(
            252,
            json!({"run_ended": {"outcome": "failed", "message": "", "followed": false}}),
        ));
        Self::running().journal(entries)
    }

    pub fn hear(mut self, message: Message) -> Self {
        self.0.hear(message);
        self.0.settle();
        self
    }

    pub fn journal(self, entries: Vec<Entry>) -> Self {
        self.hear(Message::Journal { id: DeployId::from_stored(ID), entries, has_worker: true })
    }

    pub fn press(self, keys: &str) -> Self {
        let code = |key| match key {
            '\n' => KeyCode::Enter,
            '\t' => KeyCode::Tab,
            '\x1b' => KeyCode::Esc,
            '↑' => KeyCode::Up,
            other => KeyCode::Char(other),
        };
        keys.chars().fold(self, |scene, key| {
            scene.hear(Message::Terminal(TerminalEvent::Key(code(key).into())))
        })
    }

    /// Answers the last question that the console asked.
    pub fn answer(self, reply: impl FnOnce(Ticket) -> Message) -> Self {
        let ticket = self.0.outbox.effects.iter().rev().find_map(|effect| match effect {
            Effect::Plan(ticket, _)
            | Effect::Check(ticket, _)
            | Effect::FollowLog(ticket, ..)
            | Effect::DescribeConfig(ticket, ..)
            | Effect::DescribeCloud(ticket, ..) => Some(*ticket),
            _ => None,
        });
        self.hear(reply(ticket.unwrap()))
    }

    pub fn planned(self, kind: &str, action: &str) -> Self {
        self.answer(|ticket| {
            Message::Planned(
                ticket,
                Ok(Box::new(Proposal { order: order(ID, kind, action), ..Proposal::default() })),
            )
        })
    }

    pub fn logged(self, lines: impl IntoIterator<Item = impl ToString>) -> Self {
        let events = lines
            .into_iter()
            .map(|line| LogEvent {
                id: String::new(),
                at: 0,
                stream: String::new(),
                message: line.to_string(),
            })
            .collect();
        self.answer(|ticket| Message::Logged(ticket, Ok(events)))
    }

    pub fn screen(&mut self, width: u16, height: u16) -> String {
        let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
        self.0.draw(&mut buffer, at(252));
        let line = |y| {
            (0..width).map(|x| buffer[(x, y)].symbol()).collect::<String>().trim_end().to_owned()
        };
        (0..height).map(line).collect::<Vec<_>>().join("\n")
    }
}
