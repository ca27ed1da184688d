//! What the operator can configure: settings, themes and keys.

mod keymap;
mod settings;
mod theme;

pub use keymap::{Action, Binding, Keymap, Scope};
pub use settings::Looks;
pub use theme::{Glyph, Theme};
