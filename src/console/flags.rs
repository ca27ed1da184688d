//! Messages are written for the command line. This puts the console's keys in place of its flags.

use std::borrow::Cow;
use std::sync::LazyLock;

use mudeck_app::report::{Line, plan};
use mudeck_model::Step;
use mudeck_provider::storage::EMPTYING_FLAG;
use regex::{Captures, Regex};

use crate::looks::{Action, Keymap};

/// Each flag, its key in a plan, and the plans that have it.
const SWITCHES: [(&str, &str, &str); 5] = [
    ("--prune", "ctrl-p", "a groom's plan"),
    ("--allow-replace", "ctrl-r", "a groom's plan"),
    (EMPTYING_FLAG, "ctrl-e", "the plan"),
    ("--skipsnapshots", "ctrl-t", "a teardown's plan"),
    ("--ignoremaster", "ctrl-o", "the plan"),
];

/// A verb that goes with it, then a quoted command or a bare flag.
static MENTION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new("(?-u)((?:pass|run|add|leave out) )?(?:`([ -_a-~]+)`|(--[a-z-]+))").ok()
});

#[derive(Clone, Copy)]
pub enum Reader<'a> {
    /// The operator is looking at a plan, whose keys cannot be changed.
    InPlan,
    OnScreen(&'a Keymap),
}

impl Reader<'_> {
    /// What has no key is left as it is.
    pub fn text(self, text: &str) -> Cow<'_, str> {
        let may_mention = text.contains("--") || text.contains("`mudeck ");
        let Some(mention) = may_mention.then(|| MENTION.as_ref()).flatten() else {
            return text.into();
        };
        mention.replace_all(text, |found: &Captures| {
            let verb = found.get(1).map_or("", |verb| verb.as_str());
            let words = found.get(2).or(found.get(3)).map_or("", |words| words.as_str());
            let words: Vec<_> = words.split(' ').collect();
            self.instead_of(verb, &words).unwrap_or_else(|| found[0].to_owned())
        })
    }

    pub fn line(self, line: &Line) -> Line {
        line.spans()
            .iter()
            .fold(Line::default(), |line, (tone, text)| line.and(*tone, self.text(text)))
    }

    /// Only its cautions speak of flags. A change may show a script that has some of its own.
    pub fn step_lines(self, step: &Step, with_settings: bool) -> Vec<Line> {
        let mut lines = plan::step_lines(step, with_settings);
        let first_caution = lines.len() - step.cautions.len();
        lines[first_caution..].iter_mut().for_each(|line| *line = self.line(line));
        lines
    }

    fn instead_of(self, verb: &str, words: &[&str]) -> Option<String> {
        let press = if verb.is_empty() { "" } else { "press " };
        Some(match (self, words.strip_prefix(&["mudeck"]).unwrap_or(words)) {
            (Self::InPlan, ["--only"]) if verb == "leave out " => "press *".to_owned(),
            (Self::InPlan, ["--keep", resource]) => format!("{press}space on {resource}"),
            (Self::InPlan, ["--unprotect", resource]) => format!("{press}ctrl-p on {resource}"),
            (Self::InPlan, ["groom", deploy, "--basket", "FILE"]) => format!("`:edit {deploy}`"),
            (Self::InPlan, ["groom", _, "--basket", ..]) => "ctrl-f".to_owned(),
            (Self::InPlan, ["-e"]) => "another environment".to_owned(),
            (_, ["--only", resource]) if verb == "add " => format!("mark {resource} too"),
            (_, ["--only", resource] | ["cleanup", "--only", resource]) => {
                format!("{verb}`:cleanup {resource}`")
            }
            (_, ["cleanup", "--only"]) => format!("{verb}`:cleanup`"),
            (_, [flag]) if let Some((_, key, plan)) = SWITCHES.iter().find(|it| it.0 == *flag) => {
                match self {
                    Self::InPlan => format!("{press}{key}"),
                    Self::OnScreen(_) => format!("{press}{key} in {plan}"),
                }
            }
            (Self::OnScreen(keymap), [command]) => {
                format!("{press}`{}`", keymap.way_to(action_of(command)?)?)
            }
            (_, [command, deploy]) if action_of(command).is_some() => {
                format!("{verb}`:{command} {deploy}`")
            }
            _ => return None,
        })
    }
}

fn action_of(command: &str) -> Option<Action> {
    use Action::*;
    let keymap = Keymap::default();
    let same = [Retry, Resume, Cancel, Groom, Cleanup, Logs];
    same.into_iter().find(|action| keymap.binding(*action).is_some_and(|it| it.name == command))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_becomes_its_key_and_anything_else_stays() {
        let keymap = Keymap::default();
        let (plan, screen) = (Reader::InPlan, Reader::OnScreen(&keymap));
        for (reader, written, read) in [
            (plan, "pass --allow-replace to do that", "press ctrl-r to do that"),
            (plan, "it holds 3; --empty-buckets deletes it", "it holds 3; ctrl-e deletes it"),
            (
                plan,
                "pass `--keep a/b` to spare it, or `--unprotect a/b`",
                "press space on a/b to spare it, or ctrl-p on a/b",
            ),
            (plan, "add `--only a/b`, or leave both", "mark a/b too, or leave both"),
            (plan, "`mudeck resume SHOP` comes first", "`:resume SHOP` comes first"),
            (plan, "`mudeck groom A --basket a.yaml` uses the disk", "ctrl-f uses the disk"),
            (screen, "--prune deletes it", "ctrl-p in a groom's plan deletes it"),
            (screen, "remove that, then run `mudeck retry`", "remove that, then press `r`"),
            (screen, "until `cleanup --only a/b` deletes it", "until `:cleanup a/b` deletes it"),
            (screen, "`mudeck policy BASKET` prints them", "`mudeck policy BASKET` prints them"),
            (screen, "pass --profile", "pass --profile"),
        ] {
            assert_eq!(reader.text(written), read);
        }
    }
}
