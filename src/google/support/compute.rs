//! Compute Engine's objects: finding, making and listing them, and the kind for those that need no more.

use super::prelude::*;
use super::values::given;

pub fn global(google: &Google) -> String {
    format!("{}/global", google.project())
}

/// Waits for any operation on it first.
pub async fn find(
    google: &Google,
    target: &Target,
    scope: &str,
    collection: &str,
) -> Result<Option<Json>> {
    let link = format!("{scope}/{collection}/{}", target.name);
    if target.is_claimed {
        google.settle(scope, |other| other == link).await?;
    }
    google.find(Api::Compute.get(link)).await
}

/// The record's token is the request's id. Returns the finished operation.
pub async fn insert(google: &Google, target: &Target, request: Request) -> Result<Json> {
    google
        .operate_as(
            target.token.parse().unwrap_or_else(|_| uuid::Uuid::new_v4()),
            Mode::Create,
            request,
        )
        .await
}

pub async fn delete(cx: &Context, seen: &Observed) -> Result<()> {
    Google::connect(cx).await?.delete(Api::Compute.delete(seen.get("_link"))).await
}

pub async fn relabel(cx: &Context, seen: &Observed, set: &Tags, unset: &[String]) -> Result<()> {
    let link = seen.get("_link");
    let edit = |now: &Json| {
        let body = json!({"labels": labels::changed(cx, seen, &now["labels"], set, unset), "labelFingerprint": now["labelFingerprint"]});
        Some(Api::Compute.post(format!("{link}/setLabels"), body))
    };
    Google::connect(cx).await?.revise(Api::Compute.get(link), edit).await
}

/// In every region and zone.
pub async fn everywhere(google: &Google, collection: &str) -> Result<Vec<Json>> {
    google
        .list(Api::Compute.get(format!("{}/aggregated/{collection}", google.project())), collection)
        .await
}

/// A kind with no labels and no states, whose settings are fields of Google's own object.
pub struct Plain {
    pub traits: &'static KindInfo,
    pub collection: &'static str,
    /// Its settings have a `region`.
    pub is_regional: bool,
    pub settings: fn(&Json) -> Json,
    /// What a new one is given besides its settings.
    pub extra: fn() -> Json,
    pub outputs: &'static [(&'static str, &'static str)],
    pub collides: fn(&Json, &Json) -> bool,
}

impl Plain {
    pub const fn new(
        traits: &'static KindInfo,
        collection: &'static str,
        settings: fn(&Json) -> Json,
    ) -> Self {
        Self {
            traits,
            collection,
            settings,
            is_regional: false,
            extra: || json!({}),
            outputs: &[],
            collides: |_, _| false,
        }
    }

    fn scope(&self, google: &Google, spec: &Json) -> String {
        if self.is_regional {
            format!("{}/regions/{}", google.project(), spec.text("region"))
        } else {
            global(google)
        }
    }

    pub async fn all(&self, google: &Google) -> Result<Vec<Json>> {
        match self.is_regional {
            true => everywhere(google, self.collection).await,
            false => {
                google
                    .list(
                        Api::Compute.get(format!("{}/{}", global(google), self.collection)),
                        "items",
                    )
                    .await
            }
        }
    }

    pub fn candidate(&self, object: &Json) -> Candidate {
        Candidate {
            spec: json!({"region": last_word(object.text("region"))}),
            extra: object.clone(),
            ..Candidate::part(self.traits, object.text("name"))
        }
    }

    fn body(target: &Target) -> Json {
        let mut body = given(target.spec.clone());
        body.as_object_mut().map(|fields| fields.remove("region"));
        body
    }
}

#[async_trait]
impl Kind for Plain {
    fn traits(&self) -> &'static KindInfo {
        self.traits
    }

    fn collides(&self, old: &Json, new: &Json) -> bool {
        (self.collides)(old, new)
    }

    async fn observe(&self, cx: &Context, target: &Target) -> Result<Vec<Observed>> {
        let google = Google::connect(cx).await?;
        // A new region makes a new object, and this one is where it was.
        let scope = self.scope(&google, &target.last_want);
        let see = |object: Json| {
            let (mut spec, region) = ((self.settings)(&object), last_word(object.text("region")));
            if self.is_regional {
                spec["region"] = region.into();
            }
            let link = format!("{scope}/{}/{}", self.collection, target.name);
            let seen = labels::described(cx, target, &link, &object, spec)
                .output("name", object.text("name"))
                .output("_region", region);
            self.outputs
                .iter()
                .fold(seen, |seen, (name, field)| seen.output(name, object.text(field)))
        };
        Ok(find(&google, target, &scope, self.collection).await?.map(see).into_iter().collect())
    }

    async fn create(&self, cx: &Context, target: &Target) -> Result<String> {
        let (google, mut body) = (Google::connect(cx).await?, Self::body(target));
        (self.extra)()
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(field, value)| body[field] = value.clone());
        (body["name"], body["description"]) =
            (json!(target.name), labels::description(&target.tags).into());
        let collection = format!("{}/{}", self.scope(&google, &target.spec), self.collection);
        insert(&google, target, Api::Compute.post(&collection, body)).await?;
        Ok(format!("{collection}/{}", target.name))
    }

    async fn update(&self, cx: &Context, target: &Target, seen: &Observed) -> Result<()> {
        let request = Api::Compute.patch(seen.get("_link"), Self::body(target));
        Google::connect(cx).await?.operate(Mode::Write, request).await.map(drop)
    }

    async fn delete(&self, cx: &Context, _: &Target, seen: &Observed) -> Result<()> {
        delete(cx, seen).await
    }
}
