//! A deploy's identity, fixed when it is first approved.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::DeployId;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Deploy {
    pub id: DeployId,
    pub appname: String,
    pub environment: String,
    /// The id of the store that made it.
    pub owner: String,
    pub created_by: String,
    pub host: String,
}

/// Whether an environment's name says that it is production.
pub fn is_production(environment: &str) -> bool {
    let mut words = environment.split(['-', '_']).map(str::to_lowercase);
    words.any(|word| matches!(&*word, "prod" | "production" | "prd" | "live"))
}

impl Deploy {
    /// What must be typed to approve a plan that destroys something. It differs in production, so
    /// that a habit from another environment does not go through.
    pub fn confirming_word(&self) -> String {
        if is_production(&self.environment) {
            format!("{}-{}", self.appname, self.environment)
        } else {
            self.appname.clone()
        }
    }

    /// The id's last two letters, or two drawn from it if the operator chose the id.
    pub fn seed(&self) -> String {
        match self.id.rsplit_once('-') {
            Some((_, seed)) if seed.len() == 2 => seed.to_owned(),
            _ => Sha256::digest(self.id.as_bytes())[..2]
                .iter()
                .map(|byte| char::from(b'A' + byte % 26))
                .collect(),
        }
    }

    /// A name to say aloud: the seed in the radio alphabet.
    pub fn handle(&self) -> String {
        const WORDS: &str = "Alfa Bravo Charlie Delta Echo Foxtrot Golf Hotel India Juliett Kilo \
                             Lima Mike November Oscar Papa Quebec Romeo Sierra Tango Uniform \
                             Victor Whiskey Xray Yankee Zulu";
        let spoken = |letter| {
            WORDS
                .split(' ')
                .find(|word| word.starts_with(letter))
                .map_or_else(|| String::from(letter), str::to_owned)
        };
        self.seed().chars().map(spoken).collect::<Vec<_>>().join(" ")
    }
}
