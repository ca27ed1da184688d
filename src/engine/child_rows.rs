//! Rows under a step's own, for what is inside its object.

use mudeck_model::{Event, RowState, Step};

use crate::context::Context;

impl Context {
    /// Says how something inside the step's object is doing.
    pub fn report_child(&self, name: &str, noun: &str, state: RowState, message: String) {
        let Some(journal) = self.row_journal() else { return };
        let (row, news) = (self.row.child(name), (state, message.clone()));
        let earlier = self.state.lock().children.insert(name.to_owned(), news.clone());
        if earlier.is_none() {
            let (resource, noun) = (row.resource(), noun.to_owned());
            let step = Step { row: row.clone(), resource, noun, ..Step::default() };
            journal.append(Event::RowAdded(Box::new(step)));
        }
        if earlier != Some(news) {
            journal.append(Event::row(&row, state, message));
        }
    }

    /// Marks as deleted the rows that have gone, unless they were kept.
    pub fn end_children(&self, has_gone: impl Fn(&str) -> bool) {
        let children = self.state.lock().children.clone();
        for (name, (state, _)) in children {
            if state != RowState::Kept && has_gone(&name) {
                self.report_child(&name, "", RowState::Deleted, String::new());
            }
        }
    }

    /// Marks every unfinished row under this one as ready.
    pub fn settle_children(&self) {
        let children = self.state.lock().children.clone();
        for (name, _) in children.iter().filter(|(_, (state, _))| !state.is_done()) {
            self.report_child(name, "", RowState::Ready, String::new());
        }
    }
}
