//! Encryption of what is stored. A sealed file is a salt, a nonce, and ChaCha20-Poly1305's output.

use std::num::NonZeroU32;

use anyhow::{Context, Result, anyhow};
use aws_lc_rs::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use aws_lc_rs::pbkdf2;
use rand::Rng;
use rand::rngs::OsRng;

use super::disk::Disk;
use super::lock::Lock;
use super::settings::config_folder;

const SALT_LEN: usize = 16;
const VARIABLE: &str = "MUDECK_SECRETS_KEY";
const SHORTEST_KEY: usize = 32;

pub struct Seal {
    secret: String,
    /// Stretching is for what a person chose.
    rounds: NonZeroU32,
    /// What to say when it does not fit.
    mismatch: String,
}

impl Seal {
    pub fn with_passphrase(passphrase: String) -> Self {
        let rounds = NonZeroU32::MIN.saturating_add(599_999);
        Self {
            secret: passphrase,
            rounds,
            mismatch: "the passphrase is wrong, or the file is damaged".into(),
        }
    }

    /// The operator's own key. It is kept outside the home folder, so that a copy of that reveals nothing.
    pub fn of_operator() -> Result<Self> {
        let (secret, source) = match std::env::var(VARIABLE).ok().filter(|key| !key.is_empty()) {
            Some(key) => (key, VARIABLE.to_owned()),
            None => own_key()
                .with_context(|| format!("cannot keep a key for secrets; set {VARIABLE}"))?,
        };
        anyhow::ensure!(
            secret.trim().len() >= SHORTEST_KEY,
            "{source} must hold {SHORTEST_KEY} random characters or more"
        );
        let mismatch =
            format!("it was encrypted with another key than {source}; only its maker can read it");
        Ok(Self { secret: secret.trim().to_owned(), rounds: NonZeroU32::MIN, mismatch })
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

    pub fn close(&self, mut content: Vec<u8>) -> Result<Vec<u8>> {
        let (salt, nonce): ([u8; SALT_LEN], [u8; NONCE_LEN]) = OsRng.r#gen();
        self.key(&salt)?.seal_in_place_append_tag(
            Nonce::assume_unique_for_key(nonce),
            Aad::empty(),
            &mut content,
        )?;
        Ok([&salt[..], &nonce, &content].concat())
    }

    pub fn open(&self, sealed: &[u8]) -> Result<Vec<u8>> {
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

/// The key, and the file that it is in.
fn own_key() -> Result<(String, String)> {
    let path = config_folder().context("there is no config folder")?.join("secrets.key");
    if !path.exists() {
        let _turn = Lock::wait(Disk::PRIVATE.open_to_append(&path.with_extension("lock"))?)?;
        if !path.exists() {
            Disk::PRIVATE
                .write(&path, format!("{}\n", hex::encode(OsRng.r#gen::<[u8; 32]>())).as_bytes())?;
        }
    }
    Ok((std::fs::read_to_string(&path)?, path.display().to_string()))
}
