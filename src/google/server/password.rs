//! The step that has a Windows server make a password, and stores it as a secret.
//! We offer a public key in the metadata, and its agent answers on serial port 4.

use anyhow::Context as _;
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeySize, OAEP_SHA1_MGF1SHA1, OaepPrivateDecryptingKey, PrivateDecryptingKey};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rsa::pkcs8::DecodePublicKey;
use rsa::traits::PublicKeyParts;

use super::metadata::{self, WINDOWS_KEYS};
use crate::support::machine::serial_port;
use crate::support::prelude::*;
use mudeck_provider::remote::secret_command;

pub struct Password;

impl Password {
    pub const INFO: &KindInfo = &KindInfo {
        fixed: &["instance_id", "username"],
        timeout: minutes(30),
        ..KindInfo::new("google.windows_password", "password", Ownership::Entry)
    };
}

/// Stands where an offer has its maker's email.
const OFFERED_BY: &str = "mudeck";

/// The key is never stored: a run that is cut short offers another, and the password is set again.
fn offer(username: &str) -> anyhow::Result<(PrivateDecryptingKey, Json)> {
    let key = PrivateDecryptingKey::generate(KeySize::Rsa2048)?;
    let public = rsa::RsaPublicKey::from_public_key_der(key.public_key().as_der()?.as_ref())?;
    let [modulus, exponent] =
        [public.n(), public.e()].map(|number| BASE64_STANDARD.encode(number.to_bytes_be()));
    let expires = (chrono::Utc::now() + Password::INFO.timeout)
        .to_rfc3339_opts(chrono::SecondsFormat::Secs, true);
    Ok((
        key,
        json!({"userName": username, "modulus": modulus, "exponent": exponent, "email": OFFERED_BY, "expireOn": expires}),
    ))
}

fn decrypt(key: PrivateDecryptingKey, answer: &Json) -> anyhow::Result<String> {
    let (key, encrypted) = (
        OaepPrivateDecryptingKey::new(key)?,
        BASE64_STANDARD.decode(answer.text("encryptedPassword"))?,
    );
    let mut room = vec![0; key.min_output_size()];
    Ok(String::from_utf8(key.decrypt(&OAEP_SHA1_MGF1SHA1, &encrypted, &mut room, None)?.to_vec())?)
}

#[async_trait]
impl Kind for Password {
    fn traits(&self) -> &'static KindInfo {
        Self::INFO
    }

    async fn observe(&self, cx: &Context, target: &Target) -> Result<Vec<Observed>> {
        let (want, command) = (&target.spec, secret_command(cx, target.spec.text("item")));
        let see = |step: Observed| {
            step.with(json!({"item": want["item"], "instance": want["instance"]}))
                .output("resource.password", &*command)
        };
        Ok(target.as_step().into_iter().map(see).collect())
    }

    async fn create(&self, cx: &Context, target: &Target) -> Result<String> {
        let (google, want) = (Google::connect(cx).await?, &target.spec);
        let (instance, (key, offer)) =
            (want.text("instance"), mudeck_model::clock::blocking(|| offer(want.text("username")))?);
        let parsed = |line: &str| serde_json::from_str::<Json>(line).unwrap_or_default();
        metadata::revise(&google, instance, |mut all| {
            let others = metadata::lines(&all, WINDOWS_KEYS)
                .filter(|line| parsed(line)["email"] != OFFERED_BY);
            let offers =
                others.map(str::to_owned).chain([offer.to_string()]).collect::<Vec<_>>().join("\n");
            all.insert(WINDOWS_KEYS.into(), offers);
            all
        })
        .await?;
        let answer = loop {
            match serial_port(&google, instance, 4).await?.lines().map(parsed).rfind(|answer| answer["modulus"] == offer["modulus"]) {
                Some(answer) => break answer,
                None => cx.wait("Windows has not answered with a password yet (an image with no agent needs `use_cloud_provider_windows_password: false`)").await?,
            }
        };
        if !answer.text("errorMessage").is_empty() {
            return Err(Fault::Failed(format!(
                "Windows made no password: {}; `mudeck retry` asks again",
                answer.text("errorMessage")
            )));
        }
        let password = decrypt(key, &answer)
            .ok()
            .context("its answer cannot be decrypted; `mudeck retry` asks again")?;
        cx.session
            .folder()
            .secrets()
            .set(want.text("item"), json!({"username": want["username"], "password": password}))?;
        Ok(want.text("item").to_owned())
    }

    async fn delete(&self, _: &Context, _: &Target, _: &Observed) -> Result<()> {
        Ok(())
    }
}
