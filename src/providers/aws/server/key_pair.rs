//! The deploy's SSH key. It is made here, and AWS gets only its public half.

use anyhow::Context as _;
use aws_smithy_types::Blob;
use ssh_key::private::{KeypairData, RsaKeypair};
use ssh_key::rand_core::OsRng;
use ssh_key::{Algorithm, LineEnding, PrivateKey};

use crate::providers::aws::support::ec2::{self, Filter, Listed, ResourceType};
use crate::providers::aws::support::prelude::*;
use crate::store::DeployFolder;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct KeyPair {
    algorithm: Option<String>,
}

/// The key is on disk before AWS hears of it, and is the same in every region.
fn public_key(folder: &DeployFolder, algorithm: &str) -> anyhow::Result<String> {
    let file = format!("id_{algorithm}");
    let path = folder.key_path(&file);
    if !path.exists() {
        let key = match algorithm {
            "rsa" => PrivateKey::new(KeypairData::Rsa(RsaKeypair::random(&mut OsRng, 2048)?), "")?,
            _ => PrivateKey::random(&mut OsRng, Algorithm::Ed25519)?,
        };
        folder.save_key(&file, key.to_openssh(LineEnding::LF)?.as_bytes())?;
    }
    let key = PrivateKey::read_openssh_file(&path)
        .with_context(|| format!("cannot read {}, which only its maker may", path.display()))?;
    Ok(key.public_key().to_openssh()?)
}

#[async_trait]
impl Listed for KeyPair {
    const ID_FILTER: &str = "key-pair-id";

    async fn list(aws: &Aws<'_>, filter: Filter) -> Result<Vec<Seen<Self>>> {
        let listed = read!(aws, aws.ec2().describe_key_pairs().filters(filter))?;
        let see = |key: &aws_sdk_ec2::types::KeyPairInfo| {
            ec2::seen(aws, "key-pair", key.key_pair_id(), key.tags(), Self::default()).output("name", key.key_name())
        };
        Ok(listed.key_pairs().iter().map(see).collect())
    }
}

#[async_trait]
impl AwsKind for KeyPair {
    const TRAITS: &Traits = &Traits {
        fixed: &["algorithm"],
        permissions: "ec2:DescribeKeyPairs ec2:ImportKeyPair ec2:DeleteKeyPair",
        ..Traits::new("aws.key_pair", "key pair", Ownership::Tagged)
    };

    async fn observe(aws: &Aws<'_>, target: &Target<Self>) -> Result<Vec<Seen<Self>>> {
        ec2::find(aws, target).await
    }

    async fn create(aws: &Aws<'_>, target: &Target<Self>) -> Result<String> {
        let (folder, algorithm) = (aws.cx.session.folder(), target.spec.algorithm.clone().unwrap_or_default());
        let turn = aws.cx.exclusive("keys").await?;
        let public = tokio::task::spawn_blocking(move || public_key(&folder, &algorithm))
            .await
            .map_err(anyhow::Error::from)??;
        drop(turn);
        let request = aws.ec2().import_key_pair().key_name(&target.name).public_key_material(Blob::new(public));
        ec2::made(
            create!(aws, request.tag_specifications(ec2::tagged(ResourceType::KeyPair, &target.tags)))?.key_pair_id,
        )
    }

    async fn delete(aws: &Aws<'_>, _: &Target<Self>, seen: &Seen<Self>) -> Result<()> {
        delete!(aws, aws.ec2().delete_key_pair().key_name(seen.get("name")))
    }
}
