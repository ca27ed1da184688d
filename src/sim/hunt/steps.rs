//! The steps of a sequence, and how they read.

use std::fmt;

use super::basket::Edit;

pub const TRIAL: &str = "TRIAL";
/// A second deploy, which refers to the first.
pub const TENANT: &str = "TENANT";
/// A deploy of a network that a stranger made.
pub const ADOPTED: &str = "ADOPTED";
/// The value of the parameter that is a password.
pub const SECRET: &str = "hunter2";

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Of the basket of a deploy.
    Edit(&'static str, Edit),
    /// A command line, without `mudeck` and `--yes`.
    Run(String, Trouble),
    Other(Act),
    Home(HomeChange),
    /// From here on, each command is run on another machine of a team.
    ShareAStore,
}

/// What goes wrong during a command.
#[derive(Clone, Debug, PartialEq)]
pub enum Trouble {
    None,
    /// At this kill point.
    Killed(u32),
    /// At this kill point, until another process has taken its lease. Only in a team.
    Frozen(u32),
    /// From the store, at this kill point and for some minutes. Only in a team.
    CutOff(u32),
    /// The cloud refuses every call of this action.
    Refused(&'static str),
    /// Calls are throttled, replies are lost and listings lag.
    Rough,
    RoughAndKilled(u32),
    /// Between the plan and its run.
    Meanwhile(Act),
}

/// What somebody else does, to the object of the resource of this name.
#[derive(Clone, Debug, PartialEq)]
pub enum Act {
    /// An application writes to it.
    Write(String),
    /// An application writes a file of this name into it.
    WriteFile(String, &'static str),
    /// With all its tags.
    Copy(String),
    Delete(String),
    /// It is deleted if it exists, and its name is taken.
    TakeName(String),
    TagAsProtected(String),
    KeepRowsLonger(String),
    /// Points the record `www` somewhere else.
    TakeRecord,
    /// Moves the tag that an adoption selects by to a new network of the same name.
    MoveSelectingTag,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HomeChange {
    BackUp,
    Restore,
    /// All but its owner's id.
    Lose,
    /// Exports the deploy, and goes on in another home folder that imports it.
    HandOver,
    /// Goes on in yet another, which imports the same file.
    ImportAgain,
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Edit(deploy, edit) => {
                write!(out, "edit {deploy}: ")?;
                match edit {
                    Edit::Add(of_type, name) => write!(out, "add {of_type} {name}"),
                    Edit::Remove(name) => write!(out, "remove {name}"),
                    Edit::Rename(old, new) => write!(out, "rename {old} to {new}"),
                    Edit::RenameFrom(old, new) => write!(out, "make {new} renamed_from {old}"),
                    Edit::Set(name, key, value) => write!(out, "set {key} of {name} to {value}"),
                    Edit::MoveRecords(from, to) => {
                        write!(out, "move the records of {from} to {to}")
                    }
                }
            }
            Self::Run(line, Trouble::None) => write!(out, "mudeck {line}"),
            Self::Run(line, trouble) => write!(out, "mudeck {line}    # {trouble:?}"),
            Self::Other(act) => write!(out, "somebody else: {act:?}"),
            Self::ShareAStore => write!(out, "a team shares a store"),
            Self::Home(change) => write!(out, "the home folder: {change:?}"),
        }
    }
}
