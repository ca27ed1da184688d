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
    ($($action:ident $name:literal $scope:ident $keys:literal $about:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
        pub enum Action {
            $(#[serde(rename = $name)] $action,)*
        }

        const DEFAULTS: &[(Action, &str, Scope, &str, &str)] =
            &[$((Action::$action, $name, Scope::$scope, $keys, $about),)*];
    };
}

actions! {
    Help "help" Everywhere "?" "Show these keys",
    Filter "filter" Everywhere "/" "Filter the tree, or search a log",
    Command "command" Everywhere ":" "Open the command line",
    Back "back" Everywhere "esc" "Clear the zoom, filter or marks",
    Detach "detach" Everywhere "q ctrl-c" "Leave; a run goes on without you",
    Down "down" Everywhere "j down" "Move down",
    Up "up" Everywhere "k up" "Move up",
    PageDown "page-down" Everywhere "pagedown ctrl-d" "Move a page down",
    PageUp "page-up" Everywhere "pageup ctrl-u" "Move a page up",
    Top "top" Everywhere "g home" "Go to the top",
    Bottom "bottom" Everywhere "G end" "Go to the bottom",
    NextPane "pane" Everywhere "tab" "Go to the next pane",
    PreviousPane "previous-pane" Everywhere "backtab" "Go to the previous pane",
    NextTab "detail" Everywhere "]" "Show the next detail tab",
    PreviousTab "previous-detail" Everywhere "[" "Show the previous detail tab",
    Zoom "zoom" Everywhere "z" "Give this pane the whole screen",
    Logs "logs" Everywhere "l" "Open the selection's log",
    Copy "copy" Everywhere "c" "Copy its URL; again for its next value",
    Lookup "lookup" Everywhere "" "Look a Hiera key up, and say how",
    Tunnel "tunnel" Everywhere "T" "Open or close a tunnel to the selection",
    Secret "secret" Everywhere "" "Copy a secret, or list them",
    Adopt "adopt" Everywhere "A" "Browse what exists, and write a basket from it",
    Discover "discover" Everywhere "" "Find deploys by their tags",
    Theme "theme" Everywhere "t" "Switch to the next theme",
    Mouse "mouse" Everywhere "m" "Turn the mouse off or on",
    Fold "fold" Tree "h left" "Fold, or go to the parent",
    Unfold "unfold" Tree "right" "Unfold",
    Toggle "open" Tree "enter" "Fold or unfold",
    Mark "mark" Tree "space" "Mark a resource, to act on it alone",
    FailedOnly "failed" Tree "F" "Show only what failed or is unwell",
    NextFailure "next-failure" Tree "n" "Jump to the next failure",
    Refresh "refresh" Tree "ctrl-r" "Check health and drift again now",
    Accept "accept" Tree "a" "Show the basket edit that accepts the drift",
    LongerRange "longer" Tree "-" "Chart a longer time",
    ShorterRange "shorter" Tree "+ =" "Chart a shorter time",
    Follow "follow" Log "f space" "Follow, or pause",
    Wrap "wrap" Log "w" "Wrap long lines",
    Pretty "json" Log "J" "Spread out JSON",
    OlderMatch "older" Log "n" "Go to the match before",
    NewerMatch "newer" Log "N" "Go to the match after",
    Save "save" Log "S" "Save this log to a file",
    Close "close" Log "x" "Close this log",
    Deploy "deploy" Writing "D" "Start a new deploy",
    Edit "edit" Writing "e" "Edit the basket, then groom",
    Groom "groom" Writing "R" "Groom the deploy, or what is marked",
    Repair "repair" Writing "M" "Preview the repair of what has drifted",
    Cleanup "cleanup" Writing "X" "Tear down the deploy, or what is marked",
    Retry "retry" Writing "r" "Try the failed selection again",
    Pause "pause" Writing "p" "Pause the run",
    Resume "resume" Writing "u" "Resume the run",
    Cancel "cancel" Writing "C" "Cancel the run",
    Ssh "ssh" Writing "s" "Open a shell on the server",
    Run "run" Writing "!" "Run a command on the marked servers",
    Stop "stop" Writing "" "Stop the marked servers",
    Start "start" Writing "" "Start them",
    Reboot "reboot" Writing "" "Reboot them",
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

impl Default for Keymap {
    fn default() -> Self {
        let bind = |&(action, name, scope, keys, about): &(_, _, _, &str, _)| Binding {
            action,
            name,
            scope,
            about,
            keys: keys.split(' ').flat_map(str::parse).collect(),
        };
        Self { bindings: DEFAULTS.iter().map(bind).collect() }
    }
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
