//! A deploy's SSH keys. They are made here, and a cloud gets only their public halves.

use anyhow::Context as _;
use ssh_key::private::{KeypairData, RsaKeypair};
use ssh_key::rand_core::OsRng;
use ssh_key::{Algorithm, LineEnding, PrivateKey};

use crate::engine::{Context, Result};
use crate::store::DeployFolder;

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
    let (folder, _turn) = (cx.session.folder(), cx.exclusive("keys").await?);
    let make = move || {
        if !folder.key_path(deploy_key_file(is_rsa)).exists() {
            let key = match is_rsa {
                true => {
                    PrivateKey::new(KeypairData::Rsa(RsaKeypair::random(&mut OsRng, 2048)?), "")?
                }
                false => PrivateKey::random(&mut OsRng, Algorithm::Ed25519)?,
            };
            folder.save_key(deploy_key_file(is_rsa), key.to_openssh(LineEnding::LF)?.as_bytes())?;
        }
        anyhow::Ok(read(&folder, is_rsa)?.public_key().to_openssh()?)
    };
    Ok(tokio::task::spawn_blocking(make).await.map_err(anyhow::Error::from)??)
}

/// The key that a Windows server's password is encrypted for.
pub fn rsa_key(folder: &DeployFolder) -> anyhow::Result<rsa::RsaPrivateKey> {
    let key = read(folder, true)?;
    let RsaKeypair { public, private } =
        key.key_data().rsa().context("the deploy's id_rsa is not an RSA key")?;
    let [modulus, exponent, secret, first, second] =
        [&public.n, &public.e, &private.d, &private.p, &private.q]
            .map(|number| rsa::BigUint::from_bytes_be(number.as_bytes()));
    Ok(rsa::RsaPrivateKey::from_components(modulus, exponent, secret, vec![first, second])?)
}
