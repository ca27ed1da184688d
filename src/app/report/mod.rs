//! Plans, events and summaries as lines of toned text, which plain output and the console both
//! show.

mod changes;
pub mod closing;
pub mod cost;
pub mod diff;
pub mod events;
pub mod health;
pub mod history;
pub mod json;
mod line;
pub mod log;
pub mod markdown;
pub mod mask;
pub mod plan;
pub mod reference;
pub mod summary;
mod wrap;

pub use changes::{change_lines, diff_line};
pub use line::{Line, Tone, table};
pub use wrap::wrap;
