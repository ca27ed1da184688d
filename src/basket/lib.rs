//! From a basket's text to a checked tree with positions. Knows no resource type.

mod braces;
mod conform;
mod diagnostics;
mod facts;
mod files;
mod json_schema;
pub mod limits;
mod node;
mod parameter_file;
mod parameters;
mod read;
mod scalars;
pub mod shape;
mod slips;
mod template;
pub mod verbatim;
mod yaml;

pub use braces::{Braces, Referent, find_braces, replace_braces};
pub use conform::{conform, is_default};
pub use diagnostics::{Finding, Report, Span};
pub use facts::{CloudFacts, Question};
pub use files::{SavedFiles, read_text};
pub use json_schema::json_schema;
pub use node::{Node, Value};
pub use parameter_file::read_parameter_file;
pub use parameters::{Parameter, parameter_shape, parse_assignment};
pub use read::{Basket, Inputs, parse_environment, read};
pub use scalars::{complaint, parse_duration};

#[cfg(test)]
mod tests;
