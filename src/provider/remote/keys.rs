//! A deploy's SSH keys. They are made here, and a cloud gets only their public halves.

use anyhow::Context as _;
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeySize, Pkcs1PrivateDecryptingKey, PrivateDecryptingKey};
use mudeck_engine::{Context, Result};
use mudeck_model::clock::blocking;
use mudeck_store::DeployFolder;
use num_bigint::BigUint;
use pkcs1::UintRef;
use pkcs1::der::Encode;
use pkcs8::PrivateKeyInfo;
use ssh_key::private::{KeypairData, RsaKeypair, RsaPrivateKey};
use ssh_key::public::RsaPublicKey;
use ssh_key::rand_core::OsRng;
use ssh_key::{Algorithm, LineEnding, Mpint, PrivateKey};

pub fn deploy_key_file(is_rsa: bool) -> &'static str {
    if is_rsa { "id_rsa" } else { "id_ed25519" }
}

fn read(folder: &DeployFolder, is_rsa: bool) -> anyhow::Result<PrivateKey> {
    let path = folder.key_path(deploy_key_file(is_rsa));
    PrivateKey::read_openssh_file(&path)
        .with_context(|| format!("cannot read {}, which only its maker may", path.display()))
}

/// The key is on disk before a cloud hears of it, and is the same in every region.
pub async fn public_key(cx: &Context, is_rsa: bool) -> Result<String> {
    let (stored, folder, name) =
        (cx.session.stored(), cx.session.folder(), deploy_key_file(is_rsa));
    // Only the deploy's own worker makes its keys.
    let making = cx.session.shared::<tokio::sync::Mutex<()>>(name);
    let _lock = making.lock().await;
    if !stored.fetch_key(&folder, name).await? {
        let key = blocking(|| generate(is_rsa))?;
        stored.save_key(&folder, name, key.as_bytes()).await?;
    }
    Ok(read(&folder, is_rsa)?.public_key().to_openssh().map_err(anyhow::Error::from)?)
}

fn generate(is_rsa: bool) -> anyhow::Result<String> {
    let key = match is_rsa {
        true => PrivateKey::new(KeypairData::Rsa(generate_rsa()?), "")?,
        false => PrivateKey::random(&mut OsRng, Algorithm::Ed25519)?,
    };
    Ok(key.to_openssh(LineEnding::LF)?.to_string())
}

/// Decrypts what a Windows server encrypted for the deploy's RSA key.
pub async fn decrypt_with_deploy_key(cx: &Context, encrypted: &[u8]) -> anyhow::Result<Vec<u8>> {
    let folder = cx.session.folder();
    cx.session.stored().fetch_key(&folder, deploy_key_file(true)).await?;
    let key = read(&folder, true)?;
    let pair = key.key_data().rsa().context("the deploy's id_rsa is not an RSA key")?;
    decrypt(pair, encrypted).ok().context("its password was not encrypted for the deploy's key")
}

fn decrypt(pair: &RsaKeypair, encrypted: &[u8]) -> anyhow::Result<Vec<u8>> {
    let key = Pkcs1PrivateDecryptingKey::new(decrypting_key(pair)?)?;
    let mut room = vec![0; key.min_output_size()];
    Ok(key.decrypt(encrypted, &mut room)?.to_vec())
}

fn generate_rsa() -> anyhow::Result<RsaKeypair> {
    let der = PrivateDecryptingKey::generate(KeySize::Rsa2048)?.as_der()?;
    let key = pkcs1::RsaPrivateKey::try_from(PrivateKeyInfo::try_from(der.as_ref())?.private_key)?;
    let number = |value: UintRef| Mpint::from_positive_bytes(value.as_bytes());
    Ok(RsaKeypair {
        public: RsaPublicKey { e: number(key.public_exponent)?, n: number(key.modulus)? },
        private: RsaPrivateKey {
            d: number(key.private_exponent)?,
            iqmp: number(key.coefficient)?,
            p: number(key.prime1)?,
            q: number(key.prime2)?,
        },
    })
}

fn decrypting_key(pair: &RsaKeypair) -> anyhow::Result<PrivateDecryptingKey> {
    let RsaKeypair { public, private } = pair;
    // PKCS #1 has two exponents that OpenSSH's format leaves out.
    let exponent = |prime: &Mpint| {
        let [d, prime] =
            [&private.d, prime].map(|number| BigUint::from_bytes_be(number.as_bytes()));
        anyhow::ensure!(prime.bits() > 1, "a prime of the key is too small");
        Ok((d % (prime - 1_u8)).to_bytes_be())
    };
    let (first, second) = (exponent(&private.p)?, exponent(&private.q)?);
    let key = pkcs1::RsaPrivateKey {
        modulus: UintRef::new(public.n.as_bytes())?,
        public_exponent: UintRef::new(public.e.as_bytes())?,
        private_exponent: UintRef::new(private.d.as_bytes())?,
        prime1: UintRef::new(private.p.as_bytes())?,
        prime2: UintRef::new(private.q.as_bytes())?,
        exponent1: UintRef::new(&first)?,
        exponent2: UintRef::new(&second)?,
        coefficient: UintRef::new(private.iqmp.as_bytes())?,
        other_prime_infos: None,
    };
    let der = PrivateKeyInfo::new(pkcs1::ALGORITHM_ID, &key.to_der()?).to_der()?;
    Ok(PrivateDecryptingKey::from_pkcs8(&der)?)
}

#[cfg(test)]
mod tests {
    use aws_lc_rs::rsa::Pkcs1PublicEncryptingKey;

    use super::*;

    #[test]
    fn an_rsa_key_decrypts_after_it_is_saved_in_opensshs_format() {
        let pair = generate_rsa().unwrap();
        let public = Pkcs1PublicEncryptingKey::new(decrypting_key(&pair).unwrap().public_key());
        let mut room = [0; 256];
        let encrypted = public.unwrap().encrypt(b"hunter2", &mut room).unwrap();
        let saved = PrivateKey::new(KeypairData::Rsa(pair), "").unwrap().to_openssh(LineEnding::LF);
        let read_back = PrivateKey::from_openssh(saved.unwrap()).unwrap();
        assert_eq!(decrypt(read_back.key_data().rsa().unwrap(), encrypted).unwrap(), b"hunter2");
    }
}
