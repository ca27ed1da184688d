//! What each action does.

use mudeck_app::queries::adopt::parse_appname;
use mudeck_app::report::{Tone, summary};

use super::app::{App, Pane};
use super::dialogs::{self, Adoption, Launcher};
use super::looks::Action;
use super::messages::{Effect, TerminalEffect};
use super::panes::arrangement::Choice;
use super::panes::detail::Tab;
use super::panes::summary::values;
use super::prompt::{Prompt, Purpose};
use super::targets::{Outcome, words};

impl App {
    /// `argument` is what followed the action's name on the command line.
    pub(super) fn act(&mut self, action: Action, argument: &str) {
        if let Err(refusal) = self.try_to(action, argument) {
            self.say(Tone::Warning, refusal);
        }
    }

    fn try_to(&mut self, action: Action, argument: &str) -> Outcome {
        use Action::*;
        let area = self.areas.iter().find(|(pane, _)| *pane == self.focus);
        let page = area.map_or(10, |(_, area)| area.height.max(2) as isize - 1);
        match action {
            Copy | Mark | Needs | Timeline | Accept | Retry => {
                self.select(&words(argument)?, &|_| true)?
            }
            Edit | Pause | Resume | Cancel | History | Refresh => {
                self.select_deploy(&words(argument)?)?
            }
            _ => {}
        }
        match action {
            Help => self.dialogs.push(Box::new(dialogs::Help::new(&self.looks.keymap))),
            Filter => self.open_filter(argument),
            Command => self.open_command_line(""),
            Go if argument.is_empty() => self.open_command_line("go "),
            Go => self.go(argument)?,
            Back => self.back(),
            Detach => self.is_leaving = true,
            Down => self.scroll(1),
            Up => self.scroll(-1),
            PageDown => self.scroll(page),
            PageUp => self.scroll(-page),
            Top => self.scroll(isize::MIN),
            Bottom => self.scroll(isize::MAX),
            NextPane => self.turn_focus(1),
            PreviousPane => self.turn_focus(self.logs.len() + 2),
            Zoom => self.is_zoomed ^= true,
            NextTab => self.show_tab(self.detail.tab.named_or_next(argument)?),
            PreviousTab => self.show_tab(self.detail.tab.stepped(-1)),
            Needs => self.toggle_tab(Tab::Needs),
            Timeline => self.toggle_tab(Tab::Timeline),
            History => (self.detail.tab, self.focus) = (Tab::History, Pane::Detail),
            LongerRange | ShorterRange => {
                self.vitals.step_range(if action == LongerRange { 1 } else { -1 });
                self.show_tab(Tab::Metrics);
            }
            Compare => self.compare(argument)?,
            Toggle if self.is_in_history() => self.compare("")?,
            Mark if self.is_in_history() && argument.is_empty() => self.detail.history.mark(),
            Mark => self.tree.mark(),
            Fold | Unfold | Toggle | FailedOnly | NextFailure | Sort | Group => {
                self.reshape_tree(action, argument)?
            }
            Refresh => self.refresh(),
            Accept => self.accept_drift(),
            Copy => self.copy()?,
            Lookup if argument.is_empty() => {
                return Err("Write it as :lookup KEY, then any facts as name=value.".to_owned());
            }
            Lookup => self.outbox.send(Effect::Lookup(argument.to_owned())),
            Adopt => {
                let appname =
                    parse_appname(if argument.is_empty() { "adopted" } else { argument })?;
                self.dialogs.push(Box::new(Adoption::new(
                    appname,
                    self.catalogue,
                    &mut self.outbox,
                )));
            }
            Discover => {
                self.outbox.send(Effect::Discover(words(argument)?));
                self.say(Tone::Busy, "Searching the cloud's tags...");
            }
            Theme => self.switch_theme(argument)?,
            Mouse => self.toggle_mouse(),
            Logs => self.open_log(&words(argument)?)?,
            Follow | Wrap | Pretty | Context | OlderMatch | NewerMatch | Save => {
                self.act_on_view(action, argument)?
            }
            Earlier | Since | Close => self.act_on_log(action, argument)?,
            Deploy => {
                let launcher =
                    Launcher::new(self.inputs.clone(), self.is_sandbox, argument, &mut self.outbox);
                self.dialogs.push(Box::new(launcher));
            }
            Edit => self.edit()?,
            Groom => self.groom(words(argument)?)?,
            Repair => self.repair(&words(argument)?)?,
            Revert => self.revert(argument)?,
            Cleanup => self.clean_up(&words(argument)?)?,
            Retry | Pause | Resume | Cancel => self.steer(action)?,
            Ssh | Tunnel | Run | Secret | Stop | Start | Reboot => self.reach(action, argument)?,
        }
        Ok(())
    }

    pub(super) fn is_in_history(&self) -> bool {
        self.focus == Pane::Detail && self.detail.tab == Tab::History
    }

    /// If the detail is hidden behind another pane, it takes the focus, and so comes forward.
    fn show_tab(&mut self, tab: Tab) {
        self.detail.tab = tab;
        if !self.areas.is_empty() && self.areas.iter().all(|(pane, _)| *pane != Pane::Detail) {
            self.focus = Pane::Detail;
        }
    }

    fn toggle_tab(&mut self, tab: Tab) {
        self.show_tab(if self.detail.tab == tab { Tab::Summary } else { tab });
    }

    pub(super) fn scroll(&mut self, rows: isize) {
        match self.focus {
            Pane::Tree => self.tree.step(rows),
            Pane::Detail => self.detail.step(rows),
            _ => self.scroll_log(rows),
        }
    }

    fn turn_focus(&mut self, step: usize) {
        let logs = (0..self.logs.len()).map(Pane::Log);
        let panes: Vec<_> =
            [Pane::Tree, Pane::Detail, Pane::Events].into_iter().chain(logs).collect();
        let place = panes.iter().position(|pane| *pane == self.focus).unwrap_or(0);
        self.focus = panes[(place + step) % panes.len()];
    }

    fn open_filter(&mut self, argument: &str) {
        if !argument.is_empty() {
            return self.narrow(argument.to_owned());
        }
        let search = self.focused_log().map(|(view, _)| view.search.clone());
        self.prompt = Some(match search {
            Some(search) => Prompt::new(Purpose::Search, &search),
            None => Prompt::new(Purpose::Filter, &self.tree.filter),
        });
    }

    /// Undoes one thing at a time, the most recent kind first.
    fn back(&mut self) {
        let is_searching = self.focused_log().is_some_and(|(view, _)| !view.search.is_empty());
        match () {
            () if is_searching => self.narrow(String::new()),
            () if self.is_zoomed => self.is_zoomed = false,
            () if self.focus != Pane::Tree => self.focus = Pane::Tree,
            () if !self.tree.filter.is_empty() => self.narrow(String::new()),
            () if self.tree.failed_only => self.act(Action::FailedOnly, ""),
            () => self.tree.marks.clear(),
        }
    }

    fn reshape_tree(&mut self, action: Action, argument: &str) -> Outcome {
        match action {
            Action::Sort => self.tree.order = self.tree.order.named_or_next(argument)?,
            Action::Group => self.tree.grouping = self.tree.grouping.named_or_next(argument)?,
            Action::FailedOnly => self.tree.failed_only ^= true,
            Action::NextFailure if self.tree.select_next_failure(&self.deploys) => {
                self.tree.filter.clear()
            }
            Action::NextFailure => self.say(Tone::Good, "Nothing has failed."),
            Action::Toggle => self.tree.unfold(None),
            _ => self.tree.unfold(Some(action == Action::Unfold)),
        }
        self.rebuild_tree();
        Ok(())
    }

    fn switch_theme(&mut self, name: &str) -> Outcome {
        if name.is_empty() {
            self.looks.chosen = (self.looks.chosen + 1) % self.looks.themes.len();
        } else if !self.looks.choose(name) {
            return Err(format!("There is no theme `{name}`"));
        }
        self.say(Tone::Good, format!("Theme: {}", self.looks.theme().name));
        Ok(())
    }

    fn toggle_mouse(&mut self) {
        self.looks.mouse ^= true;
        self.outbox.send(Effect::Terminal(TerminalEffect::Mouse(self.looks.mouse)));
        let state = if self.looks.mouse { "on" } else { "off, so the terminal can select text" };
        self.say(Tone::Good, format!("The mouse is {state}."));
    }

    fn copy(&mut self) -> Outcome {
        let (node, status) = self.selected()?;
        let part = node.row.as_ref().and_then(|row| status.rows.get(row));
        let choices = match node.resource.as_ref().and_then(|address| status.resource(address)) {
            Some(resource) => values(status, resource, part),
            None => {
                [summary::front_doors(status), vec![("deploy id".into(), node.deploy.to_string())]]
                    .concat()
            }
        };
        let turn = self.copied.as_ref().filter(|(earlier, _)| earlier == node).map_or(0, |it| it.1);
        let (name, value) =
            choices.get(turn % choices.len().max(1)).ok_or("There is nothing to copy yet.")?;
        self.copied = Some((node.clone(), turn + 1));
        self.outbox.send(Effect::Terminal(TerminalEffect::Copy(value.clone())));
        self.say(Tone::Good, format!("Copied {name}: {value}"));
        Ok(())
    }
}
