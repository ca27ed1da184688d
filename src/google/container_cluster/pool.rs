//! A cluster's node pool.

use std::collections::BTreeMap;

use super::version;
use crate::server::{SSH_KEYS, ssh_keys};
use crate::support::prelude::*;
use crate::support::values::{blank_as_default, differs, is_unset};

/// Google asks for this key wherever a pool's metadata is given.
pub const LEGACY_ENDPOINTS: &str = "disable-legacy-endpoints";

/// A pool of nodes that are alike.
#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct Pool<T: Text = String> {
    /// The cluster's link. It is left out of a cluster's own `first_pool`.
    #[serde(skip_serializing_if = "is_unset")]
    #[effect(replaces)]
    pub cluster: T,
    #[effect(replaces)]
    pub name: T,
    /// It is observed as wanted: its digest is in `name`, so a change to it replaces the pool.
    #[serde(deserialize_with = "blank_as_default")]
    #[effect(in_place, unobserved)]
    pub nodes: Option<Nodes<T>>,
    #[effect(by = replaces_nodes)]
    pub size: Option<T>,
    /// Nodes in each zone.
    #[effect(in_place)]
    pub count: Option<i64>,
    /// The least and the most nodes in each zone, or empty if it does not scale by itself.
    #[effect(in_place)]
    pub autoscaling: Option<Vec<i64>>,
    #[effect(by = replaces_nodes)]
    pub disk_gb: Option<i64>,
    #[effect(by = replaces_nodes)]
    pub image_type: Option<T>,
    #[effect(by = replaces_nodes)]
    pub version: Option<T>,
    #[effect(in_place)]
    pub auto_upgrade: bool,
    #[effect(in_place)]
    pub auto_repair: bool,
}

/// What a pool cannot change about its nodes. Its JSON is digested for the pool's name.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Nodes<T: Text = String> {
    pub preemptible: bool,
    pub local_ssds: i64,
    pub cpu_platform: T,
    pub service_account: T,
    pub scopes: Vec<T>,
    pub metadata: BTreeMap<String, T>,
    pub ssh_user: T,
}

fn replaces_nodes(_: &Pool, _: &Pool) -> Effect {
    Effect::interrupts("its nodes are replaced, one at a time")
}

impl Pool {
    /// Empty if it does not scale by itself.
    pub fn limits(&self) -> &[i64] {
        self.autoscaling.as_deref().unwrap_or_default()
    }

    fn autoscaling_body(&self) -> Json {
        match self.limits() {
            [least, most] => json!({"enabled": true, "minNodeCount": least, "maxNodeCount": most}),
            _ => json!({"enabled": false}),
        }
    }

    fn management_body(&self) -> Json {
        json!({"autoUpgrade": self.auto_upgrade, "autoRepair": self.auto_repair})
    }

    /// The pool as a request to make it, or its cluster, has it.
    pub async fn body(&self, cx: &Context) -> Result<Json> {
        let mut nodes = self.nodes.clone().unwrap_or_default();
        let keys = ssh_keys(cx, &nodes.ssh_user, &[]).await?;
        nodes.metadata.insert(SSH_KEYS.into(), keys.join("\n"));
        nodes.metadata.entry(LEGACY_ENDPOINTS.into()).or_insert("true".into());
        Ok(without_blanks(json!({
            "name": self.name,
            "initialNodeCount": self.count,
            "version": self.version,
            "autoscaling": self.autoscaling_body(),
            "management": self.management_body(),
            "config": {
                "machineType": self.size,
                "diskSizeGb": self.disk_gb,
                "imageType": self.image_type,
                "preemptible": nodes.preemptible,
                "localSsdCount": nodes.local_ssds,
                "minCpuPlatform": nodes.cpu_platform,
                "serviceAccount": nodes.service_account,
                "oauthScopes": nodes.scopes,
                "metadata": nodes.metadata,
            },
        })))
    }

    /// The body of the request that replaces its nodes, if they differ. Google asks for the version
    /// and the image type even where those stay as `now` has them.
    fn node_changes(&self, have: &Self, now: &Json) -> Option<Json> {
        let changed = |want: &Option<String>, have| want.clone().filter(|_| want != have);
        let version = changed(&self.version, &have.version);
        let image_type = changed(&self.image_type, &have.image_type);
        let size = changed(&self.size, &have.size);
        let disk_gb = self.disk_gb.filter(|_| self.disk_gb != have.disk_gb);
        if version.is_none() && image_type.is_none() && size.is_none() && disk_gb.is_none() {
            return None;
        }
        Some(without_blanks(json!({
            "nodeVersion": version.or(now.optional("version")),
            "imageType": image_type.or(now.optional("config/imageType")),
            "machineType": size,
            "diskSizeGb": disk_gb.map(|size| size.to_string()),
        })))
    }
}

/// A pool shows only the size that it began with; its instance groups have the present one.
async fn node_count(google: &Google, pool: &Json) -> Result<i64> {
    let Some(group) = pool.texts("instanceGroupUrls").into_iter().next() else {
        return Ok(pool.number("initialNodeCount"));
    };
    let group = google.find(Api::Compute.get(relative(group))).await?;
    Ok(group.unwrap_or_default().number("targetSize"))
}

fn phase(pool: &Json) -> Phase {
    let (status, trouble) = (pool.text("status"), pool.text("conditions/0/message"));
    match status {
        "PROVISIONING" | "RECONCILING" => {
            Phase::Pending(format!("Google is {} it", status.to_lowercase()))
        }
        "STOPPING" => Phase::Deleting("Google is deleting it".into()),
        "ERROR" => Phase::Broken(format!("Google could not make its nodes: {trouble}")),
        _ => Phase::Ready,
    }
}

#[async_trait]
impl Kind for Pool {
    type Client = Google;

    const INFO: &KindInfo = &KindInfo {
        outputs: &[NOTE.info],
        slow: Some("some minutes"),
        timeout: minutes(120),
        ..KindInfo::new("google.node_pool", "node pool", Ownership::Entry)
    };

    async fn observe(google: &Google, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let want = &target.spec;
        let link = match &target.id {
            Some(id) => id.clone(),
            None if want.cluster.is_empty() => return Ok(Vec::new()),
            None => format!("{}/nodePools/{}", want.cluster, want.name),
        };
        let Some(pool) = google.find(Api::Container.get(&link)).await? else {
            return Ok(Vec::new());
        };
        let is_scaled = pool.flag("autoscaling/enabled");
        let limits =
            ["minNodeCount", "maxNodeCount"].map(|field| pool["autoscaling"].number(field));
        // While it scales by itself and is to go on doing so, any count will do.
        let stays_scaled = is_scaled && want.autoscaling != Some(Vec::new());
        let count = if stays_scaled || target.existence_only {
            want.count
        } else {
            Some(node_count(google, &pool).await?)
        };
        let spec = Self {
            cluster: link.split("/nodePools/").next().unwrap_or_default().into(),
            name: pool.string("name"),
            nodes: want.nodes.clone(),
            size: pool.optional("config/machineType"),
            count,
            autoscaling: Some(if is_scaled { limits.into() } else { Vec::new() }),
            disk_gb: pool.at("config/diskSizeGb").as_i64(),
            image_type: pool.optional("config/imageType"),
            version: Some(version::observed(pool.text("version"), want.version.as_deref())),
            auto_upgrade: pool.flag("management/autoUpgrade"),
            auto_repair: pool.flag("management/autoRepair"),
        };
        let observed = Observed::new(link, spec).in_phase(phase(&pool));
        Ok(vec![observed.output(NOTE, pool.text("conditions/0/message"))])
    }

    async fn create(google: &Google, target: &Target<Self>) -> Result<String> {
        let collection = format!("{}/nodePools", target.spec.cluster);
        let body = json!({"nodePool": target.spec.body(&google.cx).await?});
        google.write_and_wait(Mode::Create, Api::Container.post(&collection, body)).await?;
        Ok(format!("{collection}/{}", target.spec.name))
    }

    async fn update(
        google: &Google,
        target: &Target<Self>,
        observed: &Observed<Self>,
    ) -> Result<()> {
        let (want, have, link) = (&target.spec, &observed.spec, &observed.id);
        let now = google.read(Api::Container.get(link)).await?;
        let post = |verb: &str, body| Api::Container.post(format!("{link}:{verb}"), body);
        let mut requests = Vec::new();
        if differs(&want.autoscaling, &have.autoscaling) {
            requests.push(post("setAutoscaling", json!({"autoscaling": want.autoscaling_body()})));
        }
        if want.auto_upgrade != have.auto_upgrade || want.auto_repair != have.auto_repair {
            requests.push(post("setManagement", json!({"management": want.management_body()})));
        }
        requests.extend(want.node_changes(have, &now).map(|body| Api::Container.put(link, body)));
        if differs(&want.count, &have.count) {
            requests.push(post("setSize", json!({"nodeCount": want.count})));
        }
        for request in requests {
            google.write_and_wait(Mode::Write, request).await?;
        }
        Ok(())
    }

    async fn delete(google: &Google, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        google.delete(Api::Container.delete(&observed.id)).await
    }
}
