//! What the console's state hears, and what it asks to have done. It does no input or output
//! itself.

use std::borrow::Cow;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use mudeck_app::cost::{Bill, CostChange};
use mudeck_app::queries::adopt::Style;
use mudeck_app::queries::logs::{LogEvent, Source};
use mudeck_app::queries::metrics::Chart;
use mudeck_app::queries::reach::TunnelRequest;
use mudeck_app::queries::{PlanRequest, Proposal};
use mudeck_app::report::Line;
use mudeck_app::report::events::EventView;
use mudeck_app::report::history::PastRun;
use mudeck_app::status::{Sighting, Status};
use mudeck_basket::{Parameter, Report, SavedFiles};
use mudeck_model::clock::Time;
use mudeck_model::metric::Series;
use mudeck_model::{Accounts, Address, Deploy, DeployId, Drift, Entry};
use mudeck_provider::adoption::Inventory;
use mudeck_provider::remote::Shell;
use mudeck_store::Revision;

/// Pairs an answer with its question, so that one which has been overtaken is dropped.
pub type Ticket = u64;

/// An error, in lines.
pub type Answer<T> = Result<T, Vec<Line>>;

pub enum Message {
    Terminal(crossterm::event::Event),
    /// A deploy that is new to the console, with its latest events.
    Loaded(Box<Status>, Vec<EventView>),
    Journal {
        id: DeployId,
        entries: Vec<Entry>,
        has_worker: bool,
    },
    /// What a command or the store keeps the console waiting for. None once that is over.
    Waiting(Option<String>),
    /// Every deploy that there was at the start has been loaded.
    AllLoaded,
    Sighted(Ticket, Vec<Sighting>),
    /// A survey has ended.
    Surveyed(Ticket),
    /// Each series by its chart's key.
    Measured(Vec<(String, Result<Series, String>)>),
    Billed(DeployId, Box<Bill>),
    /// When each run began that changed something.
    RunsListed(DeployId, Vec<Time>),
    Priced(Ticket, Box<CostChange>),
    Planned(Ticket, Answer<Box<Proposal>>),
    Described(Ticket, Answer<String>),
    Checked(Ticket, Report),
    Logged(Ticket, Answer<Vec<(Address, LogEvent)>>),
    LookedBack(Ticket, Answer<Earlier>),
    HistoryRead(Ticket, Answer<Vec<PastRun>>),
    BasketsFound(Vec<String>),
    BasketOpened(Answer<(SavedFiles, Vec<Parameter>)>),
    RevisionOpened(DeployId, Answer<Box<Revision>>),
    Edited(Answer<String>),
    Started(Answer<DeployId>),
    Said(Answer<String>),
    Shown(Cow<'static, str>, Vec<Line>),
    Scanning(Ticket, String),
    Scanned(Ticket, Answer<Arc<Inventory>>),
    ShellReady(Answer<Box<Shell>>),
    /// Its URL once it is open, and an error when it is not, or is no longer.
    Tunnelled(Ticket, Answer<String>),
    SecretRead(String, Answer<String>),
}

impl Message {
    pub fn can_flood(&self) -> bool {
        matches!(self, Self::Journal { .. } | Self::Logged(..) | Self::Sighted(..))
    }
}

/// The logs of one pane, and the deploy that they are read for.
#[derive(Debug)]
pub struct LogSet {
    pub deploy: Deploy,
    pub accounts: Accounts,
    pub sources: Vec<Source>,
}

/// All the events of a time.
pub struct Earlier {
    pub events: Vec<(Address, LogEvent)>,
    pub covered: Range<i64>,
}

#[derive(Debug)]
pub enum Remote {
    Shell(String),
    /// Servers, and a command.
    Run(Vec<String>, String),
    Tunnel(Ticket, TunnelRequest),
    /// Copies this one, or lists them all.
    Secret(Option<String>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Steering {
    Pause,
    Cancel,
    Resume,
    Retry(Option<String>),
}

/// How long to rest between two surveys of each depth. None is never.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schedule {
    pub health: Option<Duration>,
    pub drift: Option<Duration>,
}

/// Some of one deploy's charts.
#[derive(Clone, Debug, PartialEq)]
pub struct Charts {
    pub deploy: Deploy,
    pub accounts: Accounts,
    pub charts: Vec<Chart>,
}

#[derive(Debug)]
pub enum Effect {
    Plan(Ticket, Box<PlanRequest>),
    Start(Box<Proposal>),
    Steer(DeployId, Steering),
    DescribeConfig(Ticket, DeployId, Option<Address>),
    DescribeCloud(Ticket, DeployId, Address),
    Check(Ticket, Box<Revision>),
    /// From this time on, in milliseconds since the epoch.
    FollowLog(Ticket, Arc<LogSet>, i64),
    /// Reads this time, or further back if it has nothing.
    LookBack(Ticket, Arc<LogSet>, Range<i64>),
    ReadHistory(Ticket, DeployId),
    /// Shows what changed from one revision to another.
    Compare(DeployId, u32, u32),
    /// Ends a log, a tunnel or a survey.
    Stop(Ticket),
    Remote(DeployId, Remote),
    /// Keeps reading a deploy's health and drift, until it is stopped.
    Survey(Ticket, DeployId, Schedule),
    /// Keeps reading these charts, and no others.
    Measure(Vec<Charts>),
    Bill(Ticket, DeployId),
    ListRuns(DeployId),
    /// Reads the prices that a plan did not wait for.
    Price(Ticket, Box<(Deploy, Accounts, CostChange)>),
    /// Says whether any run is going on, which polling must leave room for.
    YieldToRuns(bool),
    /// A resource, and the drift of its parts.
    Accept(DeployId, Address, Vec<(Address, Drift)>),
    Scan(Ticket),
    SaveAdoption(Box<(Arc<Inventory>, Vec<usize>, Style)>),
    /// In these regions, or else the current one.
    Discover(Vec<String>),
    FindBaskets,
    OpenBasket(String),
    OpenRevision(DeployId),
    Save(PathBuf, String),
    Remember(String),
    /// A key, and facts as `name=value`.
    Lookup(String),
    Terminal(TerminalEffect),
}

#[derive(Debug)]
pub enum TerminalEffect {
    Copy(String),
    Notify(String),
    Mouse(bool),
    /// Hands the terminal to `$EDITOR`.
    Edit(String),
    Shell(Box<Shell>),
}

/// The effects that handling one message has asked for.
#[derive(Default)]
pub struct Outbox {
    pub effects: Vec<Effect>,
    tickets: Ticket,
}

impl Outbox {
    pub fn send(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub fn ask(&mut self, effect: impl FnOnce(Ticket) -> Effect) -> Ticket {
        self.tickets += 1;
        self.effects.push(effect(self.tickets));
        self.tickets
    }
}
