//! The command line: what it offers, and what a line that is typed there does.

use mudeck_app::queries::logs::Source;
use mudeck_app::report::Tone;
use mudeck_model::text::suggestion;

use super::app::App;
use super::looks::{Action, Binding};
use super::messages::Effect;
use super::panes::arrangement::{Choice, Grouping, Order};
use super::panes::detail::Tab;
use super::prompt::{Offers, Prompt};

fn names_of<T: Choice>() -> Vec<String> {
    T::ALL.iter().map(|choice| choice.name()).collect()
}

impl App {
    pub(super) fn open_command_line(&mut self, text: &str) {
        let bindings = &self.looks.keymap.bindings;
        let taking = |word: &str| {
            let takers = bindings
                .iter()
                .filter(|it| it.arguments.contains(word) && it.action != Action::Logs);
            takers.map(|binding| binding.name).collect()
        };
        let only = |action| Vec::from_iter(self.looks.keymap.binding(action).map(|it| it.name));
        let resources = self.selection().into_iter().flat_map(|(_, status)| status.resources());
        let with_logs = resources.clone().filter(|resource| Source::exists_for(*resource));
        let deploys: Vec<_> = self.deploys.keys().map(ToString::to_string).collect();
        let arguments = vec![
            (
                taking("ROW"),
                resources.map(|it| it.address.to_string()).chain(deploys.clone()).collect(),
            ),
            (taking("DEPLOY"), deploys),
            (only(Action::Logs), with_logs.map(|it| it.address.to_string()).collect()),
            (
                only(Action::Theme),
                self.looks.themes.iter().map(|theme| theme.name.clone()).collect(),
            ),
            (only(Action::Sort), names_of::<Order>()),
            (only(Action::Group), names_of::<Grouping>()),
            (only(Action::NextTab), names_of::<Tab>()),
        ];
        let offers =
            Offers { commands: bindings.iter().map(|it| it.name.to_owned()).collect(), arguments };
        self.prompt = Some(Prompt::command(text, offers, self.history.clone()));
    }

    pub(super) fn run_command(&mut self, line: &str) {
        let (name, argument) =
            line.split_once(' ').map_or((line, ""), |(name, it)| (name, it.trim()));
        let name = if matches!(name, "q" | "quit") { "detach" } else { name };
        let bindings = &self.looks.keymap.bindings;
        let hint = suggestion(name, bindings.iter().map(|binding| binding.name));
        let found = bindings.iter().find(|binding| binding.name == name).cloned();
        // A parameter's value may be a secret.
        let is_private =
            argument.contains('=') && found.as_ref().is_none_or(|it| it.action == Action::Groom);
        if !line.is_empty() && !is_private {
            self.history.retain(|earlier| earlier != line);
            self.history.push(line.to_owned());
            self.outbox.send(Effect::Remember(line.to_owned()));
        }
        match found {
            // Dropping an argument would act on something else.
            Some(Binding { arguments: "", .. }) if !argument.is_empty() => {
                self.say(Tone::Warning, format!("`{name}` takes no argument."))
            }
            Some(binding) => self.act(binding.action, argument),
            None if line.is_empty() => {}
            None => self.say(Tone::Warning, format!("There is no command `{name}`{hint}")),
        }
    }
}
