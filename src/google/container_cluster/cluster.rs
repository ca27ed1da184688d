use super::{pool, version};
use mudeck_model::CautionKind;
use crate::support::prelude::*;
use crate::support::values::{given, region_of};

pub struct Cluster;

impl Cluster {
    pub const INFO: &KindInfo = &KindInfo {
        fixed: &[
            "location",
            "network",
            "subnetwork",
            "allocation",
            "max_pods",
            "private_nodes",
            "master_block",
            "alpha",
        ],
        data: Some("its workloads"),
        slow: Some("5 to 15 minutes"),
        timeout: minutes(90),
        ..KindInfo::new("google.cluster", "cluster", Ownership::Named)
    };
}

const ADDONS: [&str; 3] = ["networkPolicyConfig", "horizontalPodAutoscaling", "httpLoadBalancing"];
const ENDPOINTS: &str = "controlPlaneEndpointsConfig/ipEndpointsConfig";

fn collection(google: &Google, spec: &Json) -> String {
    format!("{}/locations/{}/clusters", google.project(), spec.text("location"))
}

fn endpoints(want: &Json) -> Json {
    let blocks: Json = want
        .map("admitted")
        .iter()
        .map(|(block, label)| given(json!({"cidrBlock": block, "displayName": label})))
        .collect();
    let is_limited = want.flag("private_master") || blocks != json!([]);
    json!({"ipEndpointsConfig": {"enabled": true, "enablePublicEndpoint": !want.flag("private_master"), "authorizedNetworksConfig": {"enabled": is_limited, "cidrBlocks": blocks}}})
}

fn addons(want: &Json) -> Json {
    ADDONS
        .into_iter()
        .map(|addon| (addon, json!({"disabled": !want["addons"].flag(addon)})))
        .collect()
}

fn service(want: &Json, name: &str) -> String {
    if want.flag("logging") {
        format!("{name}.googleapis.com/kubernetes")
    } else {
        "none".to_owned()
    }
}

fn maintenance(want: &Json) -> Json {
    if want["window"] == "" {
        json!({})
    } else {
        json!({"window": {"dailyMaintenanceWindow": {"startTime": want["window"]}}})
    }
}

fn is_pinned(cluster: &Json) -> bool {
    ["", "UNSPECIFIED"].contains(&cluster.text("releaseChannel/channel"))
}

fn see(cx: &Context, target: &Target, link: &str, cluster: &Json) -> Observed {
    let (want, location, name) = (&target.spec, cluster.text("location"), cluster.text("name"));
    let admitted = cluster.at(ENDPOINTS).items("authorizedNetworksConfig/cidrBlocks").iter();
    // Google fills in the blocks that were left to it, so `allocation` is what the journal says.
    let spec = json!({
        "location": location,
        "zones": cluster.texts("locations"),
        "network": cluster.text("networkConfig/network"),
        "subnetwork": cluster.text("networkConfig/subnetwork"),
        "private_nodes": cluster.flag("networkConfig/defaultEnablePrivateNodes") || cluster.flag("privateClusterConfig/enablePrivateNodes"),
        "private_master": cluster.at(ENDPOINTS).is_object() && !cluster.at(ENDPOINTS).flag("enablePublicEndpoint"),
        "admitted": admitted.map(|each| (each.text("cidrBlock"), each.text("displayName"))).collect::<Json>(),
        "alpha": cluster.flag("enableKubernetesAlpha"),
        "version": version::observed(cluster.text("currentMasterVersion"), &want["version"]),
        "addons": ADDONS.into_iter().map(|addon| (addon, cluster["addonsConfig"].get(addon).map_or(addon != ADDONS[0], |addon| !addon.flag("disabled")))).collect::<Json>(),
        "logging": cluster["loggingService"] != "none",
        "window": cluster.text("maintenancePolicy/window/dailyMaintenanceWindow/startTime"),
        "is_pinned": want.flag("is_pinned") && is_pinned(cluster),
        "first_pool": want["first_pool"],
    });
    let (status, trouble) = (cluster.text("status"), cluster.text("conditions/0/message"));
    let phase = match status {
        "PROVISIONING" | "RECONCILING" => {
            Phase::Pending(format!("Google is {} it", status.to_lowercase()))
        }
        "STOPPING" => Phase::Deleting("Google is deleting it".into()),
        "ERROR" if cluster.number("currentNodeCount") == 0 => {
            Phase::Broken(format!("Google could not make it: {trouble}"))
        }
        _ => Phase::Ready,
    };
    let command = [
        "gcloud",
        "container",
        "clusters",
        "get-credentials",
        name,
        "--location",
        location,
        "--project",
        &cx.site.project,
    ];
    let seen = Observed::new(link, spec)
        .in_phase(phase)
        .output("name", name)
        .output(
            "kubectl",
            &*format!("{} && kubectl get nodes", shlex::try_join(command).unwrap_or_default()),
        )
        .output("master_ip", cluster.text("endpoint"))
        .output("version", cluster.text("currentMasterVersion"))
        .output("note", trouble)
        .output("_region", region_of(location));
    labels::labelled(cx, target, seen, &cluster["resourceLabels"])
}

#[async_trait]
impl Kind for Cluster {
    fn traits(&self) -> &'static KindInfo {
        Self::INFO
    }

    fn effect(&self, field: &str, _: &Json, _: &Json) -> Result<Effect> {
        Ok(match field {
            "version" => Effect::Careful(vec![
                CautionKind::Slow.says("an upgrade takes 10 minutes or more, and cannot be undone"),
            ]),
            _ => Effect::InPlace,
        })
    }

    fn collides(&self, old: &Json, new: &Json) -> bool {
        let blocks = [
            "master_block",
            "allocation/clusterIpv4CidrBlock",
            "allocation/servicesIpv4CidrBlock",
            "allocation/nodeIpv4CidrBlock",
            "allocation/subnetworkName",
        ];
        old["network"] == new["network"]
            && blocks
                .into_iter()
                .any(|block| old.at(block) == new.at(block) && !old.at(block).is_null())
    }

    async fn observe(&self, cx: &Context, target: &Target) -> Result<Vec<Observed>> {
        let google = Google::connect(cx).await?;
        let link = format!("{}/{}", collection(&google, &target.last_want), target.name);
        Ok(google
            .find(Api::Container.get(&link))
            .await?
            .iter()
            .map(|cluster| see(cx, target, &link, cluster))
            .collect())
    }

    async fn create(&self, cx: &Context, target: &Target) -> Result<String> {
        let (google, want) = (Google::connect(cx).await?, &target.spec);
        let mut cluster = given(json!({
            "name": target.name,
            "locations": want["zones"],
            "network": want["network"],
            "subnetwork": want["subnetwork"],
            "ipAllocationPolicy": want["allocation"],
            "defaultMaxPodsConstraint": want["max_pods"].as_i64().map(|most| json!({"maxPodsPerNode": most.to_string()})),
            "networkConfig": {"defaultEnablePrivateNodes": want["private_nodes"]},
            "privateClusterConfig": want["master_block"].as_str().map(|block| json!({"masterIpv4CidrBlock": block})),
            "controlPlaneEndpointsConfig": endpoints(want),
            "enableKubernetesAlpha": want["alpha"],
            "initialClusterVersion": want["version"],
            "releaseChannel": want.flag("is_pinned").then(|| json!({"channel": "UNSPECIFIED"})),
            "addonsConfig": addons(want),
            "loggingService": service(want, "logging"),
            "monitoringService": service(want, "monitoring"),
            "maintenancePolicy": maintenance(want),
            "nodePools": [pool::body(cx, &want["first_pool"]).await?],
        }));
        cluster["resourceLabels"] = labels::of(&target.tags).into();
        google
            .operate(
                Mode::Create,
                Api::Container.post(collection(&google, want), json!({"cluster": cluster})),
            )
            .await?;
        Ok(format!("{}/{}", collection(&google, want), target.name))
    }

    async fn update(&self, cx: &Context, target: &Target, seen: &Observed) -> Result<()> {
        let (google, want, link) = (Google::connect(cx).await?, &target.spec, &seen.id);
        let differs = |fields: &[&str]| {
            fields.iter().any(|field| !want[field].is_null() && want[field] != seen.spec[field])
        };
        // Google takes one change at a time.
        let updates: [(&[&str], Json); 6] = [
            (
                &["admitted", "private_master"],
                json!({"desiredControlPlaneEndpointsConfig": endpoints(want)}),
            ),
            (&["addons"], json!({"desiredAddonsConfig": addons(want)})),
            (
                &["logging"],
                json!({"desiredLoggingService": service(want, "logging"), "desiredMonitoringService": service(want, "monitoring")}),
            ),
            (&["is_pinned"], json!({"desiredReleaseChannel": {"channel": "UNSPECIFIED"}})),
            (&["zones"], json!({"desiredLocations": want["zones"]})),
            (&["version"], json!({"desiredMasterVersion": want["version"]})),
        ];
        for (fields, update) in updates {
            if differs(fields) {
                google
                    .operate(Mode::Write, Api::Container.put(link, json!({"update": update})))
                    .await?;
            }
        }
        let edit =
            |now: &Json| {
                let mut policy = maintenance(want);
                policy["resourceVersion"] = now.text("maintenancePolicy/resourceVersion").into();
                Some(Api::Container.post(
                    format!("{link}:setMaintenancePolicy"),
                    json!({"maintenancePolicy": policy}),
                ))
            };
        if differs(&["window"]) {
            google.revise(Api::Container.get(link), edit).await
        } else {
            Ok(())
        }
    }

    async fn retag(&self, cx: &Context, seen: &Observed, set: &Tags, unset: &[String]) -> Result<()> {
        let edit = |now: &Json| {
            let body = json!({"resourceLabels": labels::changed(cx, seen, &now["resourceLabels"], set, unset), "labelFingerprint": now["labelFingerprint"]});
            Some(Api::Container.post(format!("{}:setResourceLabels", seen.id), body))
        };
        Google::connect(cx).await?.revise(Api::Container.get(&seen.id), edit).await
    }

    async fn delete(&self, cx: &Context, _: &Target, seen: &Observed) -> Result<()> {
        Google::connect(cx).await?.delete(Api::Container.delete(&seen.id)).await
    }
}
