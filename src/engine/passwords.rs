//! The generated passwords that parts refer to. They are held in memory, and never in a record.

use std::collections::BTreeMap;

use mudeck_model::outputs::PASSWORD;
use mudeck_model::{Address, Part, expr};

use crate::{Result, Session};

pub struct Passwords(BTreeMap<Address, String>);

impl Passwords {
    /// Those that have not been made yet are left out.
    pub async fn read(session: &Session, parts: &[&Part]) -> Result<Self> {
        let mut passwords = BTreeMap::new();
        let references: Vec<_> =
            parts.iter().flat_map(|part| expr::references(&part.want)).collect();
        for (address, output) in references {
            if output != PASSWORD.info.name || passwords.contains_key(&address) {
                continue;
            }
            let Some(secret) = session.stored().secrets().get(address.name()).await? else {
                continue;
            };
            let value = secret.value.exposed();
            let password = value.get("password").unwrap_or(&value).as_str();
            passwords.extend(password.map(|password| (address, password.to_owned())));
        }
        Ok(Self(passwords))
    }

    /// None unless this output is a password that was read.
    pub fn get(&self, address: &Address, output: &str) -> Option<String> {
        self.0.get(address).filter(|_| output == PASSWORD.info.name).cloned()
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.0.values().any(|password| text.contains(password))
    }

    pub fn masked(&self, text: &str) -> String {
        self.0.values().fold(text.to_owned(), |text, password| text.replace(password, "(secret)"))
    }
}
