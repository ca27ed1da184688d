//! Every action and its keys. The footer, the help and the command line are all made from this.

use std::collections::BTreeMap;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use serde::Deserialize;

use super::theme::Checked;

/// Where an action's keys work.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Everywhere,
    /// Everywhere, unless the console is read-only.
    Writing,
    Tree,
    Log,
}

macro_rules! actions {
    ($($topic:literal: $($action:ident $name:literal $scope:ident $keys:literal
        $arguments:literal $about:literal,)*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
        pub enum Action {
            $($(#[serde(rename = $name)] $action,)*)*
        }

        impl Default for Keymap {
            fn default() -> Self {
                let bindings = vec![$($(Binding {
                    action: Action::$action,
                    name: $name,
                    scope: Scope::$scope,
                    topic: $topic,
                    arguments: $arguments,
                    about: $about,
                    keys: parse_keys($keys),
                },)*)*];
                Self { bindings }
            }
        }
    };
}

// Each has its name, scope, keys, the arguments of its command, and what it does.
actions! {
    "Changing":
    Deploy "deploy" Writing "D" "[FILE]" "Start a new deploy",
    Edit "edit" Writing "e" "[DEPLOY]" "Edit the basket, then groom",
    Groom "groom" Writing "R" "[ROW...] [NAME=VALUE...]" "Groom it, or the marked",
    Repair "repair" Writing "M" "[ROW...]" "Repair its drift",
    Revert "revert" Writing "b" "[REVISION]" "Go back to a revision",
    Cleanup "cleanup" Writing "X" "[ROW...]" "Tear it and its users down",
    Retry "retry" Writing "r" "[ROW]" "Try what failed again",
    Pause "pause" Writing "p" "[DEPLOY]" "Pause the run",
    Resume "resume" Writing "u" "[DEPLOY]" "Resume the run",
    Cancel "cancel" Writing "C" "[DEPLOY]" "Cancel the run",;
    "Servers":
    Ssh "ssh" Writing "s" "[ROW]" "Open a shell on it",
    Run "run" Writing "!" "COMMAND" "Run a command on the marked",
    Tunnel "tunnel" Everywhere "T" "[ROW] [PORT]" "Open or close a tunnel",
    Stop "stop" Writing "" "[ROW...]" "Stop it",
    Start "start" Writing "" "[ROW...]" "Start it",
    Reboot "reboot" Writing "" "[ROW...]" "Reboot it",;
    "The tree":
    Filter "filter" Everywhere "/" "[TEXT]" "Filter the tree or a log",
    Go "go" Everywhere "" "ROW" "Go to a row",
    Toggle "open" Tree "enter" "" "Fold or unfold",
    Fold "fold" Tree "h left" "" "Fold, or go to the parent",
    Unfold "unfold" Tree "right" "" "Unfold",
    Mark "mark" Tree "space" "[ROW]" "Mark, to act on several",
    FailedOnly "failed" Tree "F" "" "Only what failed or is unwell",
    NextFailure "next-failure" Tree "n" "" "Go to the next failure",
    Sort "sort" Tree "o" "[ORDER]" "Sort another way",
    Group "group" Tree "O" "[GROUPING]" "Group another way",;
    "The row":
    Copy "copy" Everywhere "c" "[ROW]" "Copy its URL, then the next",
    NextTab "detail" Everywhere "]" "[TAB]" "Show the next tab",
    PreviousTab "previous-detail" Everywhere "[" "" "Show the tab before",
    Needs "needs" Tree "d" "[ROW]" "Show its dependencies",
    Timeline "timeline" Tree "w" "[ROW]" "Show where the time went",
    History "history" Tree "H" "[DEPLOY]" "Show the runs and revisions",
    Compare "compare" Tree "v" "[FROM] [TO]" "Compare two revisions",
    LongerRange "longer" Tree "-" "" "Chart a longer time",
    ShorterRange "shorter" Tree "+ =" "" "Chart a shorter time",
    Refresh "refresh" Tree "ctrl-r" "[DEPLOY]" "Check health and drift now",
    Accept "accept" Tree "a" "[ROW]" "The edit that accepts drift",;
    "Logs":
    Logs "logs" Everywhere "l" "[ROW...]" "Open its log, or merge many",
    Follow "follow" Log "f space" "" "Follow, or pause",
    Earlier "earlier" Log "-" "" "Read further back",
    Since "since" Log "" "DURATION" "Read again from 2h ago, say",
    Context "context" Log "h" "" "Show what does not match",
    OlderMatch "older" Log "n" "" "Go to the match before",
    NewerMatch "newer" Log "N" "" "Go to the match after",
    Wrap "wrap" Log "w" "" "Wrap long lines",
    Pretty "json" Log "J" "" "Spread out JSON",
    Save "save" Log "S" "[FILE]" "Save this log to a file",
    Close "close" Log "x" "" "Close this log",;
    "Moving":
    Down "down" Everywhere "j down" "" "Move down",
    Up "up" Everywhere "k up" "" "Move up",
    PageDown "page-down" Everywhere "pagedown ctrl-d" "" "Move a page down",
    PageUp "page-up" Everywhere "pageup ctrl-u" "" "Move a page up",
    Top "top" Everywhere "g home" "" "Go to the top",
    Bottom "bottom" Everywhere "G end" "" "Go to the bottom",
    NextPane "pane" Everywhere "tab" "" "Go to the next pane",
    PreviousPane "previous-pane" Everywhere "backtab" "" "Go to the pane before",
    Zoom "zoom" Everywhere "z" "" "Fill the screen with a pane",
    Back "back" Everywhere "esc" "" "Clear zoom, filter or marks",;
    "More":
    Help "help" Everywhere "?" "" "Show these keys",
    Command "command" Everywhere ":" "" "Open the command line",
    Adopt "adopt" Everywhere "A" "[APP]" "Adopt what exists",
    Discover "discover" Everywhere "" "[REGION...]" "Find deploys by their tags",
    Lookup "lookup" Everywhere "" "KEY [FACT=VALUE...]" "Look a Hiera key up",
    Secret "secret" Everywhere "" "[ITEM]" "Copy a secret, or list them",
    Theme "theme" Everywhere "t" "[NAME]" "Switch to the next theme",
    Mouse "mouse" Everywhere "m" "" "Turn the mouse off or on",
    Detach "detach" Everywhere "q ctrl-c" "" "Leave; a run goes on",;
}

fn parse_keys(names: &str) -> Vec<Key> {
    names.split(' ').flat_map(str::parse).collect()
}

#[derive(Clone, Debug, PartialEq)]
struct Key {
    code: KeyCode,
    control: bool,
    name: String,
}

impl std::str::FromStr for Key {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let bare = name.strip_prefix("ctrl-").unwrap_or(name);
        let mut letters = bare.chars();
        let code = match (bare, letters.next(), letters.next()) {
            (_, Some(letter), None) if !letter.is_control() => KeyCode::Char(letter),
            ("space", ..) => KeyCode::Char(' '),
            ("enter", ..) => KeyCode::Enter,
            ("esc", ..) => KeyCode::Esc,
            ("tab", ..) => KeyCode::Tab,
            ("backtab", ..) => KeyCode::BackTab,
            ("up", ..) => KeyCode::Up,
            ("down", ..) => KeyCode::Down,
            ("left", ..) => KeyCode::Left,
            ("right", ..) => KeyCode::Right,
            ("home", ..) => KeyCode::Home,
            ("end", ..) => KeyCode::End,
            ("pageup", ..) => KeyCode::PageUp,
            ("pagedown", ..) => KeyCode::PageDown,
            _ => KeyCode::F(
                bare.strip_prefix('f')
                    .and_then(|number| number.parse().ok())
                    .ok_or_else(|| format!("there is no key `{name}`"))?,
            ),
        };
        Ok(Self { code, control: bare != name, name: name.to_owned() })
    }
}

#[derive(Clone)]
pub struct Binding {
    pub action: Action,
    pub name: &'static str,
    pub scope: Scope,
    /// The heading that the help lists it under.
    pub topic: &'static str,
    /// Empty if its command takes none.
    pub arguments: &'static str,
    pub about: &'static str,
    keys: Vec<Key>,
}

impl Binding {
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.keys.iter().map(|key| key.name.as_str())
    }
}

#[derive(Clone)]
pub struct Keymap {
    pub bindings: Vec<Binding>,
}

impl Keymap {
    /// A key that the file gives to one action is taken from any other that it would clash with.
    pub fn patch(&mut self, text: &str) -> Result<(), serde_yaml::Error> {
        let patch: Option<BTreeMap<Action, Vec<Checked<Key>>>> = serde_yaml::from_str(text)?;
        for (action, keys) in patch.unwrap_or_default() {
            let keys: Vec<_> = keys.into_iter().map(|key| key.0).collect();
            let scope = self.binding(action).map(|binding| binding.scope);
            for binding in &mut self.bindings {
                let is_apart = matches!(
                    (scope, binding.scope),
                    (Some(Scope::Tree), Scope::Log) | (Some(Scope::Log), Scope::Tree)
                );
                binding.keys.retain(|key| is_apart || !keys.contains(key));
                if binding.action == action {
                    binding.keys.clone_from(&keys);
                }
            }
        }
        Ok(())
    }

    pub fn remove_writing(&mut self) {
        self.bindings.retain(|binding| binding.scope != Scope::Writing);
    }

    pub fn binding(&self, action: Action) -> Option<&Binding> {
        self.bindings.iter().find(|binding| binding.action == action)
    }

    /// The first key of an action, to name in a hint.
    pub fn key(&self, action: Action) -> Option<&str> {
        self.binding(action)?.keys().next()
    }

    /// Its first key, or else its command. None if the console lacks the action.
    pub fn way_to(&self, action: Action) -> Option<String> {
        let binding = self.binding(action)?;
        Some(binding.keys().next().map_or_else(|| format!(":{}", binding.name), str::to_owned))
    }

    pub fn action(&self, pressed: KeyEvent, pane: Scope) -> Option<Action> {
        let is_pressed = |key: &Key| {
            key.code == pressed.code
                && key.control == pressed.modifiers.contains(KeyModifiers::CONTROL)
        };
        let applies = |binding: &&Binding| {
            binding.scope == pane || matches!(binding.scope, Scope::Everywhere | Scope::Writing)
        };
        let found = self
            .bindings
            .iter()
            .filter(applies)
            .find(|binding| binding.keys.iter().any(is_pressed));
        found
            .filter(|_| !pressed.modifiers.contains(KeyModifiers::ALT))
            .map(|binding| binding.action)
    }
}
