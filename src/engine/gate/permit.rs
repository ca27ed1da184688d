//! The classes of calls, and the permit that the destructive ones need.

/// The worst that a call can do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Read,
    /// It makes or starts something, and can lose nothing.
    Add,
    /// It overwrites or removes a setting.
    Change,
    /// It stops or reboots something.
    Stop,
    /// It deletes an object or an entry.
    Delete,
    /// It deletes what others have put in an object.
    Empty,
}

/// One of a cloud's actions.
#[derive(Clone, Copy, Debug)]
pub struct ApiAction<'a> {
    /// As `service:Action`.
    pub name: &'a str,
    pub class: Class,
}

/// What one method of a kind may do to one object. Only the gate makes one that allows anything.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Permit {
    pub(super) change: bool,
    pub(super) stop: bool,
    pub(super) delete: bool,
    pub(super) empty: bool,
}

impl Permit {
    pub fn allows(self, class: Class) -> bool {
        match class {
            Class::Read | Class::Add => true,
            Class::Change => self.change,
            Class::Stop => self.stop,
            Class::Delete => self.delete,
            Class::Empty => self.empty,
        }
    }
}
