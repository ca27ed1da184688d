//! Where a resource or a part is within its deploy.

use crate::ids::{Token, text_type};

text_type! {
    /// `type/name` for a resource and for its main part, and `type/name/label` for its other parts.
    /// A label may hold more slashes.
    Address
}

impl Address {
    /// The address of a resource.
    pub fn new(type_name: &str, name: &str) -> Self {
        Self::from_stored(&format!("{type_name}/{name}"))
    }

    /// The address of a part, or a row, under this one.
    pub fn child(&self, label: &str) -> Self {
        Self::from_stored(&format!("{self}/{label}"))
    }

    /// The row of an object that no longer holds this address.
    pub fn superseded(&self, token: &Token) -> Self {
        Self::from_stored(&format!("{self} (old {})", token.short()))
    }

    /// The address of the resource that this belongs to.
    pub fn resource(&self) -> Self {
        match self.label() {
            Some(_) => Self::new(self.type_name(), self.name()),
            None => self.clone(),
        }
    }

    pub fn type_name(&self) -> &str {
        self.split('/').next().unwrap_or_default()
    }

    /// The resource's name.
    pub fn name(&self) -> &str {
        self.split('/').nth(1).unwrap_or_default()
    }

    /// What follows the resource's address. A resource's own address has none.
    pub fn label(&self) -> Option<&str> {
        self.splitn(3, '/').nth(2)
    }

    /// Whether the operator's `name` or `type/name` means this resource.
    pub fn matches(&self, selector: &str) -> bool {
        self == selector || self.split_once('/').is_some_and(|(_, name)| name == selector)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_keeps_its_slashes() {
        let resource = Address::new("shelf", "site");
        let part = resource.child("item/css/main.css");
        assert_eq!((part.type_name(), part.name()), ("shelf", "site"));
        assert_eq!((part.label(), resource.label()), (Some("item/css/main.css"), None));
        assert_eq!(part.resource(), resource);
    }

    #[test]
    fn a_selector_is_the_name_with_or_without_its_type() {
        let resource = Address::new("shelf", "site");
        assert!(resource.matches("site") && resource.matches("shelf/site"));
        assert!(!resource.matches("shelf") && !resource.matches("crate/site"));
    }
}
