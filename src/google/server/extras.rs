//! What a server may have besides its instance: a reserved address, routes, and an image.

use crate::support::compute::Plain;
use crate::support::prelude::*;
use crate::support::values::given;

pub static ADDRESS: Plain = Plain {
    is_regional: true,
    outputs: &[("_address", "address")],
    ..Plain::new(&KindInfo::new("google.address", "address", Ownership::Named), "addresses", |_| {
        json!({})
    })
};

pub static ROUTE: Plain = Plain {
    // Ahead of the network's own default route.
    extra: || json!({"priority": 900}),
    ..Plain::new(
        &KindInfo {
            fixed: &["network", "destRange", "nextHopGateway", "nextHopInstance", "tags"],
            ..KindInfo::new("google.route", "route", Ownership::Named)
        },
        "routes",
        |route| {
            let mut spec = Json::from_iter(
                ["network", "nextHopGateway", "nextHopInstance", "destRange"]
                    .map(|field| (field, relative(route.text(field)))),
            );
            spec["tags"] = route.texts("tags").into();
            spec
        },
    )
};

pub struct MachineImage;

impl MachineImage {
    pub const INFO: &KindInfo = &KindInfo {
        outlives_dependencies: true,
        data: Some("the image's contents"),
        slow: Some("some minutes"),
        timeout: minutes(60),
        ..KindInfo::new("google.image", "image", Ownership::Named)
    };
}

#[async_trait]
impl Kind for MachineImage {
    fn traits(&self) -> &'static KindInfo {
        Self::INFO
    }

    async fn observe(&self, cx: &Context, target: &Target) -> Result<Vec<Observed>> {
        let google = Google::connect(cx).await?;
        let see = |image: Json| {
            let phase = match image.text("status") {
                "READY" => Phase::Ready,
                "FAILED" => Phase::Broken("Google could not make the image".into()),
                "DELETING" => Phase::Deleting("Google is deleting it".into()),
                _ => Phase::Pending("Google is copying the disk".into()),
            };
            // It is made once, whatever becomes of the disk.
            let (link, spec) = (
                relative(image.text("selfLink")),
                json!({"disk": target.spec["disk"], "family": image.text("family")}),
            );
            labels::labelled(
                cx,
                target,
                Observed::new(link, spec).in_phase(phase).output("_link", link),
                &image["labels"],
            )
        };
        Ok(compute::find(&google, target, &compute::global(&google), "images")
            .await?
            .map(see)
            .into_iter()
            .collect())
    }

    async fn create(&self, cx: &Context, target: &Target) -> Result<String> {
        let google = Google::connect(cx).await?;
        let mut body = given(
            json!({"name": target.name, "sourceDisk": target.spec["disk"], "family": target.spec["family"]}),
        );
        body["labels"] = labels::of(&target.tags).into();
        let collection = format!("{}/images", compute::global(&google));
        compute::insert(
            &google,
            target,
            Api::Compute.post(&collection, body).with("forceCreate", true),
        )
        .await?;
        Ok(format!("{collection}/{}", target.name))
    }

    async fn update(&self, cx: &Context, target: &Target, seen: &Observed) -> Result<()> {
        let request = Api::Compute.patch(&seen.id, json!({"family": target.spec["family"]}));
        Google::connect(cx).await?.operate(Mode::Write, request).await.map(drop)
    }

    async fn retag(&self, cx: &Context, seen: &Observed, set: &Tags, unset: &[String]) -> Result<()> {
        compute::relabel(cx, seen, set, unset).await
    }

    async fn delete(&self, cx: &Context, _: &Target, seen: &Observed) -> Result<()> {
        compute::delete(cx, seen).await
    }
}
