//! A deploy's identity, fixed when it is first approved.

use rand::Rng;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Deploy {
    pub id: String,
    pub appname: String,
    pub environment: String,
    /// The id of the home folder that made it.
    pub owner: String,
    pub created_by: String,
    pub host: String,
}

impl Deploy {
    /// `APP-ENV-YYYYMMDDHH-XX`.
    pub fn draw_id(appname: &str, environment: &str) -> String {
        let letter = || rand::thread_rng().gen_range('A'..='Z');
        let seed = std::iter::repeat_with(|| format!("{}{}", letter(), letter()))
            .find(|seed| seed != "MU");
        let hour = chrono::Local::now().format("%Y%m%d%H");
        format!("{appname}-{environment}-{hour}-{}", seed.unwrap_or_default()).to_uppercase()
    }

    /// The id's last two letters, or two drawn from it if the operator chose the id.
    pub fn seed(&self) -> String {
        match self.id.rsplit_once('-') {
            Some((_, seed)) if seed.len() == 2 => seed.to_owned(),
            _ => Sha256::digest(&self.id)[..2]
                .iter()
                .map(|byte| char::from(b'A' + byte % 26))
                .collect(),
        }
    }

    /// A name to say aloud: the seed in the radio alphabet.
    pub fn handle(&self) -> String {
        const WORDS: &str = "Alfa Bravo Charlie Delta Echo Foxtrot Golf Hotel India Juliett Kilo Lima Mike \
            November Oscar Papa Quebec Romeo Sierra Tango Uniform Victor Whiskey Xray Yankee Zulu";
        let spoken = |letter| {
            WORDS
                .split(' ')
                .find(|word| word.starts_with(letter))
                .map_or_else(|| String::from(letter), str::to_owned)
        };
        self.seed().chars().map(spoken).collect::<Vec<_>>().join(" ")
    }
}

/// An id names a folder and begins the names of cloud objects, so its characters are few.
pub fn parse_deploy_id(text: &str) -> Result<String, String> {
    let allowed = |letter: char| letter.is_ascii_alphanumeric() || letter == '-' || letter == '_';
    let is_valid = (3..=100).contains(&text.len())
        && text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.chars().all(allowed);
    is_valid
        .then(|| text.to_uppercase())
        .ok_or_else(|| "a deploy id is 3 to 100 letters, digits, `-` and `_`".to_owned())
}
