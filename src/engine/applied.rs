//! What a step knows of its object that the cloud does not show.

use mudeck_model::{Address, Event, Outputs, Record};
use parking_lot::Mutex;

use crate::context::Context;
use crate::kind::{Spec, Target};

impl Context {
    /// Notes that the target's settings have taken effect. Its record says so once it is ready.
    pub fn note_applied<S: Spec>(&self, target: &Target<S>) {
        *self.session.shared::<Mutex<Option<S>>>(&target.token).lock() = Some(target.spec.clone());
    }

    /// The settings that this worker has noted as applied, if it has.
    pub fn applied<S: Spec>(&self, target: &Target<S>) -> Option<S> {
        self.session.shared::<Mutex<Option<S>>>(&target.token).lock().clone()
    }

    /// Brings the outputs of another part up to date, where this step is what changes them.
    pub fn amend_outputs(&self, part: &Address, change: impl FnOnce(&mut Outputs)) {
        let Some(journal) = self.row_journal() else { return };
        let Some(record) = journal.ledger().current(part).cloned() else { return };
        let mut outputs = record.outputs.clone();
        change(&mut outputs);
        if outputs != record.outputs {
            journal.append(Event::record(Record { outputs, ..record }));
        }
    }
}
