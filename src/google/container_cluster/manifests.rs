//! The step that applies `kubernetes_resources` with kubectl.

use std::io::Write;

use anyhow::Context as _;

use crate::support::declaring::{Scope, id_of};
use crate::support::prelude::*;
use mudeck_provider::remote::{Background, find_program};
use mudeck_model::text::{fingerprint, is_loopback};

pub struct Manifests;

impl Manifests {
    pub const INFO: &KindInfo = &KindInfo {
        fixed: &["cluster", "digest"],
        secret: &["items"],
        ..KindInfo::new("google.manifests", "manifests", Ownership::Entry)
    };
}

pub fn add(scope: &mut Scope, last_pool: Option<String>) {
    let (written, cluster) =
        (scope.spec.get("kubernetes_resources").clone(), scope.address.clone());
    if !written.is_given() {
        return;
    }
    if !scope.is_emulated() {
        scope.ask(&scope.site.clone(), "kubectl", &written, |_| async {
            Ok(find_program("kubectl").map(drop)?)
        });
    }
    let items = scope.typed_json(&written);
    let want = json!({"cluster": id_of(&cluster), "digest": fingerprint(items.to_string()), "items": items});
    scope
        .part(&scope.at("manifests"), Manifests::INFO, want)
        .within(&cluster)
        .preferably_after(last_pool)
        .late();
}

const SKIPPED: &str = "skipped: an emulator invented the cluster's address";

#[async_trait]
impl Kind for Manifests {
    fn traits(&self) -> &'static KindInfo {
        Self::INFO
    }

    async fn observe(&self, _: &Context, target: &Target) -> Result<Vec<Observed>> {
        let see = |step: Observed| {
            step.with(json!({"items": target.spec["items"]}))
                .output("note", (step.id == SKIPPED).then_some(SKIPPED))
        };
        Ok(target.as_step().into_iter().map(see).collect())
    }

    async fn create(&self, cx: &Context, target: &Target) -> Result<String> {
        let google = Google::connect(cx).await?;
        let cluster = google.read(Api::Container.get(target.spec.text("cluster"))).await?;
        let server = format!("https://{}", cluster.text("endpoint"));
        if google.endpoint().is_some_and(is_loopback) && !is_loopback(&server) {
            return Ok(SKIPPED.to_owned());
        }
        let headers = google.headers().await?;
        let token = headers
            .get(reqwest::header::AUTHORIZATION)
            .and_then(|header| header.to_str().ok()?.strip_prefix("Bearer "));
        let config = json!({
            "current-context": "mudeck",
            "contexts": [{"name": "mudeck", "context": {"cluster": "mudeck", "user": "mudeck"}}],
            "clusters": [{"name": "mudeck", "cluster": {"server": server, "certificate-authority-data": cluster["masterAuth"]["clusterCaCertificate"]}}],
            "users": [{"name": "mudeck", "user": {"token": token}}],
        });
        // Only its maker can read it, and it goes with this step.
        let mut file = tempfile::NamedTempFile::new().context("cannot write kubectl's config")?;
        write!(file, "{config}").context("cannot write kubectl's config")?;
        let mut command = tokio::process::Command::new(find_program("kubectl")?);
        command.args(["apply", "--filename", "-"]).env("KUBECONFIG", file.path());
        let list =
            json!({"apiVersion": "v1", "kind": "List", "items": target.spec["items"]}).to_string();
        let apply = async {
            let said = Background::start(&mut command)?.converse(&list).await?;
            if said.status == 0 {
                Ok("applied".to_owned())
            } else {
                Err(Fault::Failed(format!("kubectl apply: {}", said.errors.trim())))
            }
        };
        mudeck_engine::Call::new(cx, "kubectl:apply", Mode::Write).attempt(apply).await
    }

    async fn delete(&self, _: &Context, _: &Target, _: &Observed) -> Result<()> {
        Ok(())
    }
}
