//! Why a plan may not run.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    pub cause: RefusalCause,
    /// For the operator. Code looks only at the cause.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RefusalCause {
    /// A name on the command line means no resource, or several.
    BadSelector,
    /// It would replace something, and the operator has not allowed that.
    NeedsReplaceConsent,
    /// It would delete something inside an object, and the operator has not allowed that.
    NeedsPruneConsent,
    /// It would replace something that cannot be made again.
    Irreplaceable,
    /// It would delete what a resource that stays still needs.
    StillNeeded,
    /// The deploy belongs to another owner.
    OtherOwner,
    /// Another home folder, which imported the deploy too, has changed it.
    OtherWriter,
    /// The app is up already in this environment.
    AlreadyDeployed,
    Protected,
    /// Another deploy uses what it would delete.
    UsedElsewhere,
    /// It would delete this machine, or something that this machine depends on.
    HostsThisMachine,
    /// A stranger's object has the name that it needs.
    NameTaken,
    /// Something could not be read from the cloud.
    Unreadable,
    /// An adoption would have to change the object.
    NotAdoptable,
    /// It was saved, and things have changed since.
    Stale,
}

impl RefusalCause {
    /// Whether the command or the basket is at fault, rather than the state of the cloud.
    pub fn is_usage(self) -> bool {
        match self {
            Self::BadSelector
            | Self::NeedsReplaceConsent
            | Self::NeedsPruneConsent
            | Self::Irreplaceable
            | Self::StillNeeded
            | Self::OtherOwner
            | Self::AlreadyDeployed => true,
            Self::Protected
            | Self::OtherWriter
            | Self::UsedElsewhere
            | Self::HostsThisMachine
            | Self::NameTaken
            | Self::Unreadable
            | Self::Stale
            | Self::NotAdoptable => false,
        }
    }
}
