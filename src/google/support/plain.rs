//! What the simplest of Compute Engine's kinds share: those with no labels and no states.

use mudeck_model::OutputInfo;

use super::prelude::*;

/// The outputs that `observe` gives every plain kind.
pub const OUTPUTS: &[OutputInfo] = &[NAME.info, REGION.info, LINK.info];

/// A kind whose settings, but for `region`, are stored under the names of Google's own fields, and
/// so are the body of its requests.
pub trait Plain: Kind {
    /// The segment of its path that comes before its name.
    const COLLECTION: &'static str;

    /// Whether it is in a region. Such a kind implements `region`.
    const IS_REGIONAL: bool = false;

    /// The settings of one of Google's objects.
    fn read(object: &Json) -> Self;

    /// The region that these settings put it in.
    fn region(&self) -> &str {
        ""
    }

    /// Adds to a create's body what a new one is given besides its settings.
    fn add_initial_fields(_body: &mut Json) {}

    /// Adds the outputs that it has besides `OUTPUTS`.
    fn add_outputs(observed: Observed<Self>, _object: &Json) -> Observed<Self> {
        observed
    }
}

/// The name of the region that one of Google's objects is in. Empty if it is global.
pub fn region_in(object: &Json) -> String {
    last_segment(object.text("region")).to_owned()
}

fn location<K: Plain>(google: &Google, settings: &K) -> String {
    if K::IS_REGIONAL {
        format!("{}/regions/{}", google.project(), settings.region())
    } else {
        compute::global(google)
    }
}

fn body<K: Plain>(settings: &K) -> Json {
    let mut body = without_blanks(json!(settings));
    if let Some(fields) = body.as_object_mut() {
        fields.remove("region");
    }
    body
}

/// Every object of the kind in the project.
pub async fn list<K: Plain>(google: &Google) -> Result<Vec<Json>> {
    if K::IS_REGIONAL {
        compute::list_everywhere(google, K::COLLECTION).await
    } else {
        compute::list_global(google, K::COLLECTION).await
    }
}

/// One of the objects that `list` gave, for an adopter.
pub fn candidate<K: Plain>(object: &Json) -> Candidate {
    let candidate = Candidate::part(K::INFO, object.text("name")).found_by(K::read(object));
    Candidate { extra: object.clone(), ..candidate }
}

pub async fn observe<K: Plain>(google: &Google, target: &Target<K>) -> Result<Vec<Observed<K>>> {
    // A new region makes a new object, and this one is where it was.
    let location = location(google, &target.last_want);
    let Some(object) = compute::find(google, target, &location, K::COLLECTION).await? else {
        return Ok(Vec::new());
    };
    let link = format!("{location}/{}/{}", K::COLLECTION, target.name);
    let observed = labels::observe_marked(&google.cx, target, &link, &object, K::read(&object))
        .output(NAME, object.text("name"))
        .output(REGION, &*region_in(&object));
    Ok(vec![K::add_outputs(observed, &object)])
}

pub async fn create<K: Plain>(google: &Google, target: &Target<K>) -> Result<String> {
    let mut body = body(&target.spec);
    K::add_initial_fields(&mut body);
    body["name"] = json!(target.name);
    body["description"] = labels::description(&target.tags).into();
    let collection = format!("{}/{}", location(google, &target.spec), K::COLLECTION);
    compute::insert(google, target, Api::Compute.post(&collection, body)).await?;
    Ok(format!("{collection}/{}", target.name))
}

pub async fn update<K: Plain>(
    google: &Google,
    target: &Target<K>,
    observed: &Observed<K>,
) -> Result<()> {
    let request = Api::Compute.patch(observed.get(LINK), body(&target.spec));
    google.write_and_wait(Mode::Write, request).await.map(drop)
}
