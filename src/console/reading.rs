//! The actions on logs: opening, merging, going back in time, and saving.

use mudeck_app::queries::logs::{Source, Wanted};
use mudeck_app::report::Tone;
use mudeck_app::status::Status;
use mudeck_basket::parse_duration;
use mudeck_model::Address;
use mudeck_provider::remote::Member;

use super::app::{App, Pane};
use super::looks::Action;
use super::messages::{Effect, LogSet};
use super::panes::arrangement::Family;
use super::panes::log::LogPane;
use super::panes::log_buffer::LogBuffer;
use super::panes::log_view::LogView;
use super::targets::Outcome;

const MOST_PANES: usize = 3;
/// Each is polled every second, and a cloud allows only so many such calls.
const MOST_MERGED: usize = 8;

impl App {
    pub(super) fn focused_log(&mut self) -> Option<(&mut LogView, &LogBuffer)> {
        match self.focus {
            Pane::Events => {
                Some((&mut self.events_view, self.events.get(&self.tree.selected()?.deploy)?))
            }
            Pane::Log(index) => self.logs.get_mut(index).map(|pane| (&mut pane.view, &pane.buffer)),
            Pane::Tree | Pane::Detail => None,
        }
    }

    fn pane_of(&self, sources: &[Source]) -> Option<usize> {
        self.logs.iter().position(|pane| pane.shows(sources))
    }

    /// Of a resource with several logs, the first that is not open yet.
    fn log_of(&self, status: &Status, address: &Address) -> Option<Source> {
        let family = Family::of(status.resource(address)?);
        let all = family.all().flat_map(Source::all_of);
        all.min_by_key(|source| self.pane_of(std::slice::from_ref(source)).is_some())
    }

    /// Those of the rows that are named, marked or selected. A deploy's are all its programs' logs.
    fn wanted_logs(&self, names: &[String]) -> Outcome<(&Status, Vec<Source>)> {
        let (status, rest) = self.deploy_among(names)?;
        let node = self.tree.selected().filter(|_| names.is_empty() && self.tree.marks.is_empty());
        let member = node.and_then(|node| {
            let resource = status.resource(node.resource.as_ref()?)?;
            Source::of_member(resource, Member::id_in(node.row.as_ref()?)?)
        });
        let mut sources = Vec::from_iter(member);
        for name in rest {
            let named = status.resources().flat_map(|resource| Source::named(resource, name));
            let unopened = named.min_by_key(|it| self.pane_of(std::slice::from_ref(it)).is_some());
            sources.push(unopened.ok_or_else(|| self.no_log(&format!("`{name}` has no log.")))?);
        }
        if sources.is_empty() {
            sources = match &self.target(names, &|_| true)?.resources[..] {
                [] => Source::applications(status.resources()),
                resources => resources.iter().filter_map(|it| self.log_of(status, it)).collect(),
            };
        }
        Ok((status, Source::distinct(sources)))
    }

    fn no_log(&self, lead: &str) -> String {
        let offering = self.catalogue.distinct().filter(|entry| entry.definition.logs.is_some());
        let types: Vec<_> = offering.map(|entry| entry.plural).collect();
        format!("{lead} These have one once they exist: {}.", types.join(", "))
    }

    pub(super) fn open_log(&mut self, names: &[String]) -> Outcome {
        let (status, mut sources) = self.wanted_logs(names)?;
        let (deploy, accounts) =
            (status.ledger.deploy.clone(), status.ledger.run.approval.accounts.clone());
        if sources.is_empty() {
            return Err(self.no_log("No log here."));
        }
        if sources.len() > MOST_MERGED {
            let all = sources.len();
            sources.truncate(MOST_MERGED);
            self.say(
                Tone::Warning,
                format!(
                    "These are the first {MOST_MERGED} of {all} logs. Mark those that you want."
                ),
            );
        }
        if let [_] = names {
            // A name that is a member's has no row of its own to go to.
            self.select(names, &|resource| *resource.address == sources[0].resource).ok();
        }
        if self.pane_of(&sources).is_none() {
            if self.logs.len() == MOST_PANES {
                self.logs.remove(0).stop(&mut self.outbox);
            }
            let logs = LogSet { deploy, accounts, sources: sources.clone() };
            self.logs.push(LogPane::open(logs, self.now, &mut self.outbox));
        }
        self.focus = self.pane_of(&sources).map_or(self.focus, Pane::Log);
        Ok(())
    }

    /// Going up from the top reads further back.
    pub(super) fn scroll_log(&mut self, rows: isize) {
        let has_moved = self.focused_log().is_none_or(|(view, buffer)| view.step(buffer, rows));
        if let Pane::Log(index) = self.focus {
            match has_moved {
                true => self.logs[index].catch_up(self.now, &mut self.outbox),
                false => self.logs[index].look_back(&mut self.outbox),
            }
        }
    }

    pub(super) fn act_on_log(&mut self, action: Action, argument: &str) -> Outcome {
        let Pane::Log(index) = self.focus else { return Err("Go to a log first.".to_owned()) };
        match action {
            Action::Earlier => self.logs[index].look_back(&mut self.outbox),
            Action::Since if argument.is_empty() => self.open_command_line("since "),
            Action::Since => {
                let start = Wanted::ago(self.now, parse_duration(argument)?);
                self.logs[index].read_from(start, &mut self.outbox);
            }
            _ => {
                self.logs.remove(index).stop(&mut self.outbox);
                (self.focus, self.is_zoomed) = (Pane::Tree, false);
            }
        }
        Ok(())
    }

    pub(super) fn act_on_view(&mut self, action: Action, argument: &str) -> Outcome {
        let stamp = self.now.with_timezone(&chrono::Local).format("%Y%m%d-%H%M%S");
        let name = match self.focus {
            Pane::Log(index) => self.logs[index].logs.sources[0].resource.replace('/', "-"),
            _ => "events".to_owned(),
        };
        let (view, buffer) = self.focused_log().ok_or("Go to a log first.")?;
        match action {
            Action::Follow => view.toggle_follow(buffer),
            Action::Wrap => view.wraps ^= true,
            Action::Pretty => view.is_pretty ^= true,
            Action::Context => view.has_context ^= true,
            Action::Save => {
                let path = if argument.is_empty() {
                    format!("{name}-{stamp}.log")
                } else {
                    argument.to_owned()
                };
                let effect = Effect::Save(path.into(), view.to_text(buffer));
                self.outbox.send(effect);
            }
            _ if view.search.is_empty() || view.find(buffer, action == Action::OlderMatch) => {}
            _ => return Err("No more matches that way.".to_owned()),
        }
        if let Pane::Log(index) = self.focus {
            self.logs[index].catch_up(self.now, &mut self.outbox);
        }
        Ok(())
    }
}
