//! A console with deploys in it, driven by keys and news alone.

use std::time::Duration;

use crossterm::event::{Event as TerminalEvent, KeyCode};
use mudeck_app::queries::Proposal;
use mudeck_app::queries::history::{Changed, Run};
use mudeck_app::queries::logs::LogEvent;
use mudeck_app::report::history::PastRun;
use mudeck_app::status::Status;
use mudeck_basket::Inputs;
use mudeck_model::clock::Time;
use mudeck_model::{Address, DeployId, Entry, Order, RowState, RunKind};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use serde_json::{Value as Json, json};

use super::catalogue::{CATALOGUE, CLOUD, MACHINE};
use crate::app::{App, Mode};
use crate::looks::Looks;
use crate::messages::{Effect, Message, Ticket};

pub const ID: &str = "SHOP-PROD-2031040915-QK";

/// The address, what it comes after, and how many seconds such a part took before.
const PARTS: [(&str, &str, u32); 9] = [
    ("vpc/main", "", 2),
    ("vpc/main/subnet/public", "vpc/main", 3),
    ("vpc/main/nat/public", "vpc/main/subnet/public", 100),
    ("log/app", "", 1),
    ("log/catalog-slowlog", "", 1),
    ("search_domain/catalog", "vpc/main/subnet/public", 800),
    ("role/web", "log/app", 2),
    ("server/web", "search_domain/catalog role/web", 30),
    ("server/web-2", "role/web", 30),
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

pub fn ready(seconds: i64, address: &str, outputs: Json) -> [Entry; 2] {
    let site = json!({"cloud": CLOUD, "region": "us-east-1"});
    let record = json!({
        "token": address,
        "site": site,
        "address": address,
        "resource": Address::from_stored(address).resource(),
        "kind": if address.starts_with("server") { MACHINE } else { "" },
        "want": {"size": "medium"},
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
            "kind": "part",
            "action": action,
            "after": Vec::from_iter(after.split_whitespace()),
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
        "made_for": {"role/web": "server/web", "log/catalog-slowlog": "search_domain/catalog"},
    });
    serde_json::from_value(json!({"deploy": deploy, "approval": approval})).unwrap()
}

pub fn event(seconds: i64, resource: &str, message: &str) -> (Address, LogEvent) {
    let (id, at, stream) = (String::new(), at(seconds).timestamp_millis(), "web-1".to_owned());
    (Address::from_stored(resource), LogEvent { id, at, stream, message: message.to_owned() })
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
        self.with_order(order(id, "deploy", "create"))
    }

    fn with_order(self, order: Order) -> Self {
        let mut status = Status::default().knowing(&CATALOGUE);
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
        entries.push(row(1, "role/web", "working", "creating"));
        entries.extend(ready(2, "role/web", json!({"id": "WEB"})));
        entries.push(row(2, "server/web-2", "working", "creating"));
        entries.push(row(2, "vpc/main/subnet/public", "working", "creating"));
        entries.extend(ready(5, "vpc/main/subnet/public", json!({"id": "subnet-0c2d"})));
        entries.push(row(5, "search_domain/catalog", "working", "AWS is creating the nodes"));
        entries.push(row(5, "vpc/main/nat/public", "working", "creating"));
        entries.extend(ready(40, "server/web-2", json!({"id": "i-2", "public_ip": "192.0.2.8"})));
        let retry = json!({
            "row": "vpc/main/nat/public",
            "state": "working",
            "message": "the cloud asks for fewer calls (try 3: Rate exceeded)",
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
            "ec2:CreateNatGateway: NatGatewayLimitExceeded: Performing this operation would exceed \
             the limit of 5 NAT gateways; raise the quota, then run `mudeck retry`",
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

    pub fn up() -> Self {
        let dashboards =
            "https://vpc-shop-prod-catalog-n4tq7ycbzrmk2xw6.us-east-1.example.com/_dashboards/";
        let url = "https://www.shop.example.com";
        let ended = json!({"run_ended": {"outcome": "done", "message": "", "followed": false}});
        Self::running().journal(
            [
                &ready(251, "vpc/main/nat/public", json!({"id": "nat-0e3f"}))[..],
                &ready(
                    251,
                    "search_domain/catalog",
                    json!({"id": "catalog", "kibana": dashboards}),
                ),
                &[row(251, "server/web", "working", "creating")],
                &ready(
                    252,
                    "server/web",
                    json!({"id": "i-1", "public_ip": "192.0.2.7", "url": url}),
                ),
                &[entry(252, ended)],
            ]
            .concat(),
        )
    }

    /// 300 resources, of which two near the end have failed.
    pub fn large() -> Self {
        let mut order = order(ID, "deploy", "create");
        let addresses =
            (0..300).map(|it| format!("{}/n{it}", if it % 3 == 0 { "server" } else { "log" }));
        let step =
            |it| serde_json::from_value(json!({"row": it, "resource": it, "action": "create"}));
        order.approval.plan.steps = addresses.clone().map(|it| step(it).unwrap()).collect();
        let entries = addresses.zip(0..).take(280).flat_map(|(address, number)| {
            let (begun, outputs) = (number / 2, json!({"id": number.to_string()}));
            let ending = match number {
                200 | 261 => vec![row(begun + 30, &address, "failed", "the quota is used up")],
                270.. => Vec::new(),
                _ => ready(begun + 30, &address, outputs).into(),
            };
            std::iter::once(row(begun, &address, "working", "creating")).chain(ending)
        });
        Self::empty(Mode::Normal).with_order(order).journal(entries.collect())
    }

    pub fn hear(mut self, message: Message) -> Self {
        self.0.hear(message);
        self.0.settle();
        self
    }

    pub fn journal(self, entries: Vec<Entry>) -> Self {
        self.hear(Message::Journal { id: DeployId::from_stored(ID), entries, has_worker: true })
    }

    /// With a pause before each key.
    pub fn press(self, keys: &str) -> Self {
        self.press_at_intervals(keys, Duration::from_secs(1))
    }

    pub fn press_at_intervals(self, keys: &str, interval: Duration) -> Self {
        let code = |key| match key {
            '\n' => KeyCode::Enter,
            '\t' => KeyCode::Tab,
            '\x1b' => KeyCode::Esc,
            '↑' => KeyCode::Up,
            '↓' => KeyCode::Down,
            '→' => KeyCode::Right,
            other => KeyCode::Char(other),
        };
        keys.chars().fold(self, |mut scene, key| {
            (scene.0.key_time, scene.0.now) = (scene.0.key_time + interval, at(252));
            scene.hear(Message::Terminal(TerminalEvent::Key(code(key).into())))
        })
    }

    /// Answers the last question that the console asked.
    pub fn answer(self, reply: impl FnOnce(Ticket) -> Message) -> Self {
        let ticket = self.0.outbox.effects.iter().rev().find_map(|effect| match effect {
            Effect::Plan(ticket, _)
            | Effect::Check(ticket, _)
            | Effect::FollowLog(ticket, ..)
            | Effect::LookBack(ticket, ..)
            | Effect::ReadHistory(ticket, _)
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
        let events =
            lines.into_iter().map(|line| event(240, "log/app", &line.to_string())).collect();
        self.answer(|ticket| Message::Logged(ticket, Ok(events)))
    }

    /// Answers the History tab with three revisions.
    pub fn with_history(self) -> Self {
        let run = |run, action, outcome, keys: &[&str]| {
            let part = Address::from_stored("server/web");
            let change = |key: &&str| Changed {
                resource: part.clone(),
                part: part.clone(),
                action: "update",
                keys: vec![key.to_string()],
                state: RowState::Ready,
            };
            let (user, identity, changes) =
                ("ops".into(), String::new(), keys.iter().map(change).collect());
            let (revision, started_at, ended_at) = (run, at(0), None);
            PastRun::of(&Run {
                host: String::new(),
                run,
                action,
                revision,
                user,
                identity,
                started_at,
                ended_at,
                outcome,
                changes,
            })
        };
        let runs = vec![
            run(3, RunKind::Groom, "failed", &["size", "monitoring"]),
            run(2, RunKind::Groom, "done", &[]),
            run(1, RunKind::Deploy, "done", &["size"]),
        ];
        self.answer(|ticket| Message::HistoryRead(ticket, Ok(runs)))
    }

    /// At 120 by 35, with the screen to show if it fails.
    #[track_caller]
    pub fn shows(mut self, words: &str) -> Self {
        let screen = self.screen(120, 35);
        assert!(screen.contains(words), "no `{words}` on:\n{screen}");
        self
    }

    #[track_caller]
    pub fn lacks(mut self, words: &str) -> Self {
        let screen = self.screen(120, 35);
        assert!(!screen.contains(words), "`{words}` is on:\n{screen}");
        self
    }

    pub fn screen(&mut self, width: u16, height: u16) -> String {
        self.0.settle();
        let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
        self.0.draw(&mut buffer, at(252));
        let line = |y| {
            (0..width).map(|x| buffer[(x, y)].symbol()).collect::<String>().trim_end().to_owned()
        };
        (0..height).map(line).collect::<Vec<_>>().join("\n")
    }
}
