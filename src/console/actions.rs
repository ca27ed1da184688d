//! What each action does.

use mudeck_app::queries::adopt::parse_appname;
use mudeck_app::queries::logs::{Origin, Source};
use mudeck_app::queries::range::Range;
use mudeck_app::queries::{CleanupRequest, GroomRequest, PlanRequest};
use mudeck_app::report::{Tone, plan};
use mudeck_engine::plan::{CleanupScope, GroomScope};
use mudeck_model::{Address, Drift, RunKind};
use mudeck_provider::remote::Member;

use super::app::{App, Pane};
use super::dialogs::{Adoption, Confirm, Launcher, Notice, Preview};
use super::looks::Action;
use super::messages::{Effect, Steering, TerminalEffect};
use super::panes::LogBuffer;
use super::panes::detail::{Tab, values};
use super::panes::log::{LogPane, LogView};
use super::prompt::{Prompt, Purpose};

const MOST_LOGS: usize = 3;

impl Action {
    /// Any other action refuses an argument, since dropping it would act on something else.
    pub(super) fn takes_argument(self) -> bool {
        use Action::*;
        matches!(
            self,
            Filter
                | Logs
                | Lookup
                | Adopt
                | Discover
                | Theme
                | Save
                | Deploy
                | Tunnel
                | Run
                | Secret
        )
    }
}

impl App {
    /// `argument` is what followed the action's name on the command line.
    pub(super) fn act(&mut self, action: Action, argument: &str) {
        let page = self
            .areas
            .iter()
            .find(|(pane, _)| *pane == self.focus)
            .map_or(10, |(_, area)| area.height.max(2) as isize - 1);
        match action {
            Action::Help => self.dialogs.push(Box::new(Notice::help(&self.looks.keymap))),
            Action::Filter => self.open_filter(argument),
            Action::Command => self.open_command_line(),
            Action::Back => self.back(),
            Action::Detach => self.is_leaving = true,
            Action::Down => self.scroll(1),
            Action::Up => self.scroll(-1),
            Action::PageDown => self.scroll(page),
            Action::PageUp => self.scroll(-page),
            Action::Top => self.scroll(isize::MIN),
            Action::Bottom => self.scroll(isize::MAX),
            Action::NextPane => self.turn_focus(1),
            Action::PreviousPane => self.turn_focus(self.logs.len() + 2),
            Action::NextTab => self.detail.turn(1),
            Action::PreviousTab => self.detail.turn(-1),
            Action::LongerRange | Action::ShorterRange => {
                self.vitals.step_range(if action == Action::LongerRange { 1 } else { -1 });
                self.detail.tab = Tab::Metrics;
            }
            Action::Refresh => self.refresh(),
            Action::Accept => self.accept_drift(),
            Action::Zoom => self.is_zoomed ^= true,
            Action::Logs => self.open_log(),
            Action::Copy => self.copy(),
            Action::Lookup if argument.is_empty() => {
                self.say(Tone::Warning, "Write it as :lookup KEY, then any facts as name=value.")
            }
            Action::Lookup => self.outbox.send(Effect::Lookup(argument.to_owned())),
            Action::Adopt => {
                match parse_appname(if argument.is_empty() { "adopted" } else { argument }) {
                    Ok(appname) => self.dialogs.push(Box::new(Adoption::new(
                        appname,
                        self.catalogue,
                        &mut self.outbox,
                    ))),
                    Err(rule) => self.say(Tone::Bad, rule),
                }
            }
            Action::Discover => {
                self.say(Tone::Busy, "Searching the cloud's tags...");
                self.outbox.send(Effect::Discover(
                    argument.split_whitespace().map(str::to_owned).collect(),
                ));
            }
            Action::Theme => self.switch_theme(argument),
            Action::Mouse => {
                self.looks.mouse ^= true;
                self.outbox.send(Effect::Terminal(TerminalEffect::Mouse(self.looks.mouse)));
                self.say(
                    Tone::Good,
                    if self.looks.mouse {
                        "The mouse is on."
                    } else {
                        "The mouse is off, so the terminal can select text."
                    },
                );
            }
            Action::Mark => self.tree.mark(),
            Action::Fold
            | Action::Unfold
            | Action::Toggle
            | Action::FailedOnly
            | Action::NextFailure => self.reshape_tree(action),
            Action::Follow
            | Action::Wrap
            | Action::Pretty
            | Action::OlderMatch
            | Action::NewerMatch
            | Action::Save => self.act_on_log(action, argument),
            Action::Close => self.close_log(),
            Action::Deploy => self.dialogs.push(Box::new(Launcher::new(
                self.inputs.clone(),
                self.is_sandbox,
                argument,
                &mut self.outbox,
            ))),
            Action::Edit | Action::Groom | Action::Repair | Action::Cleanup => {
                self.begin_change(action)
            }
            Action::Ssh
            | Action::Tunnel
            | Action::Run
            | Action::Secret
            | Action::Stop
            | Action::Start
            | Action::Reboot => self.reach(action, argument),
            Action::Retry | Action::Pause | Action::Resume | Action::Cancel => self.steer(action),
        }
    }

    pub(super) fn focused_log(&mut self) -> Option<(&mut LogView, &LogBuffer)> {
        match self.focus {
            Pane::Events => {
                Some((&mut self.events_view, self.events.get(&self.tree.selected()?.deploy)?))
            }
            Pane::Log(index) => self.logs.get_mut(index).map(|pane| (&mut pane.view, &pane.buffer)),
            Pane::Tree | Pane::Detail => None,
        }
    }

    pub(super) fn scroll(&mut self, rows: isize) {
        match self.focus {
            Pane::Tree => self.tree.step(rows),
            Pane::Detail => self.detail.scroll = self.detail.scroll.saturating_add_signed(rows),
            _ => _ = self.focused_log().map(|(view, buffer)| view.step(buffer, rows)),
        }
    }

    fn turn_focus(&mut self, step: usize) {
        let panes: Vec<_> = [Pane::Tree, Pane::Detail, Pane::Events]
            .into_iter()
            .chain((0..self.logs.len()).map(Pane::Log))
            .collect();
        self.focus = panes
            [(panes.iter().position(|pane| *pane == self.focus).unwrap_or(0) + step) % panes.len()];
    }

    fn open_filter(&mut self, argument: &str) {
        if !argument.is_empty() {
            return self.narrow(argument.to_owned());
        }
        let search = self.focused_log().map(|(view, _)| view.search.clone());
        self.prompt = Some(search.map_or_else(
            || Prompt::new(Purpose::Filter, &self.tree.filter),
            |search| Prompt::new(Purpose::Search, &search),
        ));
    }

    /// Undoes one thing at a time, the most recent kind first.
    fn back(&mut self) {
        let is_searching = self.focused_log().is_some_and(|(view, _)| !view.search.is_empty());
        match () {
            () if is_searching => self.narrow(String::new()),
            () if self.is_zoomed => self.is_zoomed = false,
            () if self.focus != Pane::Tree => self.focus = Pane::Tree,
            () if !self.tree.filter.is_empty() => self.narrow(String::new()),
            () if self.tree.failed_only => self.reshape_tree(Action::FailedOnly),
            () => self.tree.marks.clear(),
        }
    }

    fn reshape_tree(&mut self, action: Action) {
        match action {
            Action::FailedOnly => self.tree.failed_only ^= true,
            Action::NextFailure if self.tree.select_next_failure(&self.deploys) => {
                self.tree.filter.clear()
            }
            Action::NextFailure => self.say(Tone::Good, "Nothing has failed."),
            Action::Toggle => self.tree.unfold(None),
            _ => self.tree.unfold(Some(action == Action::Unfold)),
        }
        self.tree.rebuild(&self.deploys);
    }

    fn switch_theme(&mut self, name: &str) {
        if name.is_empty() {
            self.looks.chosen = (self.looks.chosen + 1) % self.looks.themes.len();
        } else if !self.looks.choose(name) {
            return self.say(Tone::Bad, format!("There is no theme `{name}`"));
        }
        self.say(Tone::Good, format!("Theme: {}", self.looks.theme().name));
    }

    fn copy(&mut self) {
        let Some((node, status)) = self.selection() else { return };
        let choices = match node.resource.as_ref().and_then(|address| status.resource(address)) {
            Some(resource) => {
                values(status, resource, node.row.as_ref().and_then(|row| status.rows.get(row)))
            }
            None => vec![("deploy id".to_owned(), node.deploy.to_string())],
        };
        let turn = self
            .copied
            .as_ref()
            .filter(|(earlier, _)| earlier == node)
            .map_or(0, |(_, turn)| *turn);
        let Some((name, value)) = choices.get(turn % choices.len().max(1)) else {
            return self.say(Tone::Warning, "There is nothing to copy yet.");
        };
        self.copied = Some((node.clone(), turn + 1));
        self.outbox.send(Effect::Terminal(TerminalEffect::Copy(value.clone())));
        self.say(Tone::Good, format!("Copied {name}: {value}"));
    }

    /// The selection's log; on a deploy, the first of its logs that is not open yet.
    fn open_log(&mut self) {
        let Some((node, status)) = self.selection() else { return };
        let (deploy, pane_of) = (node.deploy.clone(), |source: &Source| {
            self.logs.iter().position(|pane| {
                pane.source.origin == source.origin
                    && (source.origin != Origin::Grooming || pane.source == *source)
            })
        });
        let source = match &node.resource {
            Some(address) if let Some(id) = node.row.as_ref().and_then(Member::id_in) => {
                status.resource(address).and_then(|resource| Source::of_member(resource, id))
            }
            Some(address) => status
                .resource(address)
                .into_iter()
                .flat_map(Source::all_of)
                .min_by_key(|source| pane_of(source).is_some()),
            None => Source::applications(status.resources())
                .into_iter()
                .min_by_key(|source| pane_of(source).is_some()),
        };
        let Some(source) = source else {
            let offering =
                self.catalogue.distinct().filter(|entry| entry.definition.logs.is_some());
            let types: Vec<_> = offering.map(|entry| entry.plural).collect();
            return self.say(
                Tone::Warning,
                format!("No log here. These have one once they exist: {}.", types.join(", ")),
            );
        };
        if let Some(index) = pane_of(&source) {
            return self.focus = Pane::Log(index);
        }
        if self.logs.len() == MOST_LOGS {
            self.outbox.send(Effect::Stop(self.logs.remove(0).ticket));
        }
        let Some(ledger) = self.deploys.get(&deploy).map(|status| &status.ledger) else { return };
        let owner = Box::new((ledger.deploy.clone(), ledger.run.approval.accounts.clone()));
        let ticket = self.outbox.ask(|ticket| Effect::FollowLog(ticket, owner, source.clone()));
        self.logs.push(LogPane {
            ticket,
            source,
            buffer: LogBuffer::default(),
            view: LogView::default(),
            trouble: None,
        });
        if self.key_scope() == super::looks::Scope::Log {
            self.focus = Pane::Log(self.logs.len() - 1);
        }
    }

    fn close_log(&mut self) {
        if let Pane::Log(index) = self.focus {
            self.outbox.send(Effect::Stop(self.logs.remove(index).ticket));
            (self.focus, self.is_zoomed) = (Pane::Tree, false);
        }
    }

    fn act_on_log(&mut self, action: Action, argument: &str) {
        let stamp = self.now.with_timezone(&chrono::Local).format("%Y%m%d-%H%M%S");
        let name = match self.focus {
            Pane::Log(index) => self.logs[index].source.resource.replace('/', "-"),
            _ => "events".to_owned(),
        };
        let Some((view, buffer)) = self.focused_log() else {
            return self.say(Tone::Warning, "Go to a log pane first.");
        };
        match action {
            Action::Follow => view.toggle_follow(buffer),
            Action::Wrap => view.wraps ^= true,
            Action::Pretty => view.is_pretty ^= true,
            Action::Save => {
                let path = if argument.is_empty() {
                    format!("{name}-{stamp}.log")
                } else {
                    argument.to_owned()
                };
                let effect = Effect::Save(path.into(), buffer.to_text());
                self.outbox.send(effect);
            }
            _ if view.search.is_empty() || view.find(buffer, action == Action::OlderMatch) => {}
            _ => self.say(Tone::Warning, "No more matches that way."),
        }
    }

    fn begin_change(&mut self, action: Action) {
        let Some((node, status)) = self.selection() else { return };
        if status.is_live() {
            return self.say(
                Tone::Warning,
                format!(
                    "{} is {}; wait for that, or cancel it.",
                    node.deploy,
                    status.state_in_words()
                ),
            );
        }
        let (id, mut only) = (node.deploy.clone(), self.tree.marked_in(&node.deploy));
        if action == Action::Repair {
            // What is marked, or else what is under the selection.
            let is_meant = |address: &Address| match &node.resource {
                _ if !only.is_empty() => only.contains(address),
                Some(selected) => selected == address,
                None => true,
            };
            let drifted = status.resources().filter(|resource| {
                is_meant(resource.address) && resource.drift().is_some_and(|(it, _)| it.is_found())
            });
            only = drifted.map(|resource| resource.address.clone()).collect();
            if only.is_empty() {
                return self.say(Tone::Warning, "No drift has been seen here.");
            }
            // What refers to an object that is made again must be given the new one.
            let mut drifts = only.iter().filter_map(|address| status.resource(address)?.drift());
            if drifts.any(|(drift, _)| *drift == Drift::Gone) {
                only.clear();
            }
        }
        let only = only.iter().map(ToString::to_string).collect();
        let request = match action {
            Action::Edit => return self.outbox.send(Effect::OpenRevision(id)),
            Action::Groom | Action::Repair => PlanRequest::Groom(GroomRequest {
                id,
                scope: GroomScope { only, ..GroomScope::default() },
                ..GroomRequest::default()
            }),
            _ => PlanRequest::Cleanup(CleanupRequest {
                id,
                scope: CleanupScope { only, ..CleanupScope::default() },
                range: Range::around(
                    self.catalogue,
                    &status.ledger.run.approval,
                    &self.inputs.region,
                ),
                ..CleanupRequest::default()
            }),
        };
        self.dialogs.push(Box::new(Preview::plan(request, self.is_sandbox, &mut self.outbox)));
    }

    fn steer(&mut self, action: Action) {
        let Some((node, status)) = self.selection() else { return };
        let (deploy, run) = (node.deploy.clone(), status.kind().word());
        let left = format!(
            "Left: {}.",
            plan::totals(
                status.current_rows().filter(|row| !row.state.is_done()).map(|row| &row.step)
            )
            .to_lowercase()
        );
        let (steering, question) = match action {
            Action::Pause => (Steering::Pause, None),
            Action::Cancel => (
                Steering::Cancel,
                Some((
                    format!("Cancel this {run}?"),
                    "It stops between calls, and nothing is undone.".to_owned(),
                )),
            ),
            Action::Resume => (Steering::Resume, Some((format!("Go on with this {run}?"), left))),
            _ => {
                let deletes = status.kind() == RunKind::Cleanup
                    || status
                        .current_rows()
                        .any(|row| row.step.action.deletes() && !row.state.is_done());
                (
                    Steering::Retry(node.resource.as_deref().map(str::to_owned)),
                    deletes.then(|| (format!("Try this {run} again?"), left)),
                )
            }
        };
        match question {
            Some((question, consequence)) => {
                self.dialogs.push(Box::new(Confirm { deploy, steering, question, consequence }))
            }
            None => self.outbox.send(Effect::Steer(deploy, steering)),
        }
    }
}
