use super::version;
use mudeck_model::CautionKind;
use crate::server::{SSH_KEYS, ssh_keys};
use crate::support::prelude::*;
use crate::support::values::given;

pub struct Pool;

impl Pool {
    pub const INFO: &KindInfo = &KindInfo {
        fixed: &["cluster", "name"],
        slow: Some("some minutes"),
        timeout: minutes(120),
        ..KindInfo::new("google.node_pool", "node pool", Ownership::Entry)
    };
}

fn autoscaling(want: &Json) -> Json {
    given(
        json!({"enabled": want["autoscaling"] != json!([]), "minNodeCount": want["autoscaling"][0], "maxNodeCount": want["autoscaling"][1]}),
    )
}

fn management(want: &Json) -> Json {
    json!({"autoUpgrade": want["auto_upgrade"], "autoRepair": want["auto_repair"]})
}

pub async fn body(cx: &Context, want: &Json) -> Result<Json> {
    let (nodes, mut metadata) = (&want["nodes"], want.map("nodes/metadata"));
    metadata.insert(SSH_KEYS.into(), ssh_keys(cx, nodes).await?.join("\n").into());
    // Google asks for this wherever a pool's metadata is given.
    metadata.entry("disable-legacy-endpoints").or_insert("true".into());
    Ok(given(json!({
        "name": want["name"],
        "initialNodeCount": want["count"],
        "version": want["version"],
        "autoscaling": autoscaling(want),
        "management": management(want),
        "config": {
            "machineType": want["size"],
            "diskSizeGb": want["disk_gb"],
            "imageType": want["image_type"],
            "preemptible": nodes["preemptible"],
            "localSsdCount": nodes["local_ssds"],
            "minCpuPlatform": nodes["cpu_platform"],
            "serviceAccount": nodes["service_account"],
            "oauthScopes": nodes["scopes"],
            "metadata": metadata,
        },
    })))
}

/// A pool shows only the size that it began with; its instance groups have the present one.
async fn count(google: &Google, pool: &Json) -> Result<i64> {
    let Some(group) = pool.texts("instanceGroupUrls").into_iter().next() else {
        return Ok(pool.number("initialNodeCount"));
    };
    Ok(google
        .find(Api::Compute.get(relative(group)))
        .await?
        .unwrap_or_default()
        .number("targetSize"))
}

#[async_trait]
impl Kind for Pool {
    fn traits(&self) -> &'static KindInfo {
        Self::INFO
    }

    fn effect(&self, field: &str, _: &Json, _: &Json) -> Result<Effect> {
        Ok(match field {
            "size" | "disk_gb" | "image_type" | "version" => Effect::Careful(vec![
                CautionKind::Slow.says("its nodes are replaced, one at a time"),
            ]),
            _ => Effect::InPlace,
        })
    }

    async fn observe(&self, cx: &Context, target: &Target) -> Result<Vec<Observed>> {
        let (google, want) = (Google::connect(cx).await?, &target.spec);
        let link = target
            .id
            .clone()
            .unwrap_or_else(|| format!("{}/nodePools/{}", want.text("cluster"), want.text("name")));
        let Some(pool) = google.find(Api::Container.get(&link)).await? else {
            return Ok(Vec::new());
        };
        let (limits, status) = (&pool["autoscaling"], pool.text("status"));
        let is_scaled = limits.flag("enabled") && want["autoscaling"] != json!([]);
        let spec = json!({
            "cluster": link.split("/nodePools/").next(),
            "name": pool["name"],
            "nodes": want["nodes"],
            "size": pool["config"]["machineType"],
            "count": if is_scaled || target.existence_only { want["count"].clone() } else { count(&google, &pool).await?.into() },
            "autoscaling": if limits.flag("enabled") { json!([limits.number("minNodeCount"), limits.number("maxNodeCount")]) } else { json!([]) },
            "disk_gb": pool["config"]["diskSizeGb"],
            "image_type": pool["config"]["imageType"],
            "version": version::observed(pool.text("version"), &want["version"]),
            "auto_upgrade": pool.flag("management/autoUpgrade"),
            "auto_repair": pool.flag("management/autoRepair"),
        });
        let trouble = pool.text("conditions/0/message");
        let phase = match status {
            "PROVISIONING" | "RECONCILING" => {
                Phase::Pending(format!("Google is {} it", status.to_lowercase()))
            }
            "STOPPING" => Phase::Deleting("Google is deleting it".into()),
            "ERROR" => Phase::Broken(format!("Google could not make its nodes: {trouble}")),
            _ => Phase::Ready,
        };
        Ok(vec![Observed::new(link, spec).in_phase(phase).output("note", trouble)])
    }

    async fn create(&self, cx: &Context, target: &Target) -> Result<String> {
        let (collection, pool) =
            (format!("{}/nodePools", target.spec.text("cluster")), body(cx, &target.spec).await?);
        Google::connect(cx)
            .await?
            .operate(Mode::Create, Api::Container.post(&collection, json!({"nodePool": pool})))
            .await?;
        Ok(format!("{collection}/{}", target.spec.text("name")))
    }

    async fn update(&self, cx: &Context, target: &Target, seen: &Observed) -> Result<()> {
        let (google, want, link) = (Google::connect(cx).await?, &target.spec, &seen.id);
        let differs = |field: &&str| !want[field].is_null() && want[field] != seen.spec[field];
        let changed = |field| Some(&want[field]).filter(|_| differs(&field));
        let now = google.read(Api::Container.get(link)).await?;
        let nodes = given(json!({
            "nodeVersion": changed("version").unwrap_or(&now["version"]),
            "imageType": changed("image_type").unwrap_or(now.at("config/imageType")),
            "machineType": changed("size"),
            "diskSizeGb": changed("disk_gb").map(Json::to_string),
        }));
        let requests: [(&[&str], Request); 4] = [
            (
                &["autoscaling"],
                Api::Container.post(
                    format!("{link}:setAutoscaling"),
                    json!({"autoscaling": autoscaling(want)}),
                ),
            ),
            (
                &["auto_upgrade", "auto_repair"],
                Api::Container
                    .post(format!("{link}:setManagement"), json!({"management": management(want)})),
            ),
            (&["size", "disk_gb", "image_type", "version"], Api::Container.put(link, nodes)),
            (
                &["count"],
                Api::Container.post(format!("{link}:setSize"), json!({"nodeCount": want["count"]})),
            ),
        ];
        for (fields, request) in requests {
            if fields.iter().any(differs) {
                google.operate(Mode::Write, request).await?;
            }
        }
        Ok(())
    }

    async fn delete(&self, cx: &Context, _: &Target, seen: &Observed) -> Result<()> {
        Google::connect(cx).await?.delete(Api::Container.delete(&seen.id)).await
    }
}
