//! Encryption of what is stored. A sealed file is a salt, a nonce, and ChaCha20-Poly1305's output.

use std::num::NonZeroU32;

use anyhow::{Result, anyhow, ensure};
use aws_lc_rs::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use aws_lc_rs::pbkdf2;

const SALT_LEN: usize = 16;

const SHORTEST_KEY: usize = 32;

/// The variable that may hold the operator's key for secrets.
pub const KEY_VARIABLE: &str = "MUDECK_SECRETS_KEY";

#[derive(Clone)]
pub struct Cipher {
    secret: String,
    /// A passphrase is stretched, since a person chose it. A random key needs one round.
    rounds: NonZeroU32,
    /// What to say when decryption fails.
    mismatch: String,
}

impl Cipher {
    pub fn with_passphrase(passphrase: String) -> Self {
        let rounds = NonZeroU32::MIN.saturating_add(599_999);
        Self {
            secret: passphrase,
            rounds,
            mismatch: "the passphrase is wrong, or the file is damaged".into(),
        }
    }

    /// `source` says where the key came from, for messages.
    pub fn with_key(key: &str, source: &str) -> Result<Self> {
        let secret = key.trim().to_owned();
        ensure!(
            secret.len() >= SHORTEST_KEY,
            "{source} must hold {SHORTEST_KEY} random characters or more"
        );
        let mismatch =
            format!("it was encrypted with another key than {source}; only its maker can read it");
        Ok(Self { secret, rounds: NonZeroU32::MIN, mismatch })
    }

    /// None if the variable is not set.
    pub fn of_variable() -> Result<Option<Self>> {
        let key = std::env::var(KEY_VARIABLE).ok().filter(|key| !key.is_empty());
        key.map(|key| Self::with_key(&key, KEY_VARIABLE)).transpose()
    }

    fn key(&self, salt: &[u8]) -> Result<LessSafeKey> {
        let mut key = [0; 32];
        pbkdf2::derive(
            pbkdf2::PBKDF2_HMAC_SHA256,
            self.rounds,
            salt,
            self.secret.as_bytes(),
            &mut key,
        );
        Ok(LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, &key)?))
    }

    pub fn encrypt(&self, mut content: Vec<u8>) -> Result<Vec<u8>> {
        let (salt, nonce) = (random_bytes::<SALT_LEN>()?, random_bytes::<NONCE_LEN>()?);
        self.key(&salt)?.seal_in_place_append_tag(
            Nonce::assume_unique_for_key(nonce),
            Aad::empty(),
            &mut content,
        )?;
        Ok([&salt[..], &nonce, &content].concat())
    }

    pub fn decrypt(&self, sealed: &[u8]) -> Result<Vec<u8>> {
        let open = || {
            let (salt, rest) = sealed.split_first_chunk::<SALT_LEN>()?;
            let (nonce, rest) = rest.split_first_chunk::<NONCE_LEN>()?;
            let (key, mut content) = (self.key(salt).ok()?, rest.to_vec());
            Some(
                key.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), &mut content)
                    .ok()?
                    .to_vec(),
            )
        };
        open().ok_or_else(|| anyhow!("{}", self.mismatch))
    }
}

/// Keys, salts and nonces always come from the operating system. They decide nothing about a run.
pub(crate) fn random_bytes<const LENGTH: usize>() -> Result<[u8; LENGTH]> {
    let mut bytes = [0; LENGTH];
    aws_lc_rs::rand::fill(&mut bytes)?;
    Ok(bytes)
}
