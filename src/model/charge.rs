//! What a cloud bills an object for, before any price is known.

use std::collections::BTreeMap;
use std::fmt;

/// One line of a price list, by the terms that its cloud finds it with.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Product(pub BTreeMap<&'static str, String>);

#[derive(Clone, Debug, PartialEq)]
pub enum Charge {
    /// It is billed whether or not the object is used.
    Fixed {
        /// In words, with the quantity.
        what: String,
        product: Product,
        quantity: f64,
        /// It is not billed while the object is stopped.
        ends_on_stop: bool,
    },
    /// It depends on use, so it is named and not guessed.
    ByUse(&'static str),
    /// It is billed, and mudeck cannot tell how much.
    Unknown(String),
}

impl Product {
    pub fn with(mut self, term: &'static str, value: impl Into<String>) -> Self {
        self.0.insert(term, value.into());
        self
    }

    pub fn times(self, quantity: impl Into<f64>, what: impl Into<String>) -> Charge {
        let (what, quantity) = (what.into(), quantity.into());
        Charge::Fixed { what, product: self, quantity, ends_on_stop: false }
    }
}

impl Charge {
    pub fn while_running(mut self) -> Self {
        if let Self::Fixed { ends_on_stop, .. } = &mut self {
            *ends_on_stop = true;
        }
        self
    }
}

/// Prices are cached under this text.
impl fmt::Display for Product {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(term, value)| write!(out, "{term}={value};"))
    }
}
