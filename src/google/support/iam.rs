//! One member's role in a policy that others share: a project's, a bucket's or a function's service's.

use super::prelude::*;

pub struct Binding(&'static KindInfo);

pub const INFO: &KindInfo = &KindInfo {
    fixed: &["on", "role", "member"],
    ..KindInfo::new("google.binding", "role binding", Ownership::Entry)
};
pub static BINDING: Binding = Binding(INFO);

/// A grant to one of Google's own agents, which other deploys may need too.
pub const AGENT_INFO: &KindInfo = &KindInfo {
    fixed: INFO.fixed,
    ..KindInfo::new("google.agent_binding", "role binding", Ownership::Ensured)
};
pub static AGENT_BINDING: Binding = Binding(AGENT_INFO);

/// Version 3 shows conditional bindings, which an earlier one would drop when it is written back.
fn reading(on: &str) -> Request {
    match on {
        _ if on.starts_with("b/") => {
            Api::Storage.get(format!("{on}/iam")).with("optionsRequestedPolicyVersion", 3)
        }
        _ if on.contains("/services/") => {
            Api::Run.get(format!("{on}:getIamPolicy")).with("options.requestedPolicyVersion", 3)
        }
        _ => Api::Projects
            .post(format!("{on}:getIamPolicy"), json!({"options": {"requestedPolicyVersion": 3}})),
    }
}

fn writing(on: &str, policy: Json) -> Request {
    match on {
        _ if on.starts_with("b/") => Api::Storage.put(format!("{on}/iam"), policy),
        _ if on.contains("/services/") => {
            Api::Run.post(format!("{on}:setIamPolicy"), json!({"policy": policy}))
        }
        _ => Api::Projects.post(format!("{on}:setIamPolicy"), json!({"policy": policy})),
    }
}

fn grants_in(policy: &Json) -> impl Iterator<Item = (&str, &str)> {
    let plain = policy.items("bindings").iter().filter(|binding| binding["condition"].is_null());
    plain.flat_map(|binding| {
        binding.texts("members").into_iter().map(|member| (binding.text("role"), member))
    })
}

fn is_granted(policy: &Json, want: &Json) -> bool {
    grants_in(policy).any(|(role, member)| {
        role == want["role"] && member.eq_ignore_ascii_case(want.text("member"))
    })
}

async fn policy(google: &Google, on: &str) -> Result<std::sync::Arc<Json>> {
    google
        .cx
        .shared_read(&format!("policy of {on}"), async {
            Ok(google.find(reading(on)).await?.unwrap_or_default())
        })
        .await
}

/// The bindings of the members that are chosen.
pub async fn candidates(
    google: &Google,
    on: &str,
    is_chosen: impl Fn(&str) -> bool + Sync,
) -> Result<Vec<Candidate>> {
    let candidate =
        |(role, member)| Candidate::entry(INFO, json!({"on": on, "role": role, "member": member}));
    Ok(grants_in(&*policy(google, on).await?)
        .filter(|(_, member)| is_chosen(member))
        .map(candidate)
        .collect())
}

/// Changes our one entry, and sends the rest back as it was read, with its etag.
async fn set(cx: &Context, want: &Json, is_wanted: bool) -> Result<()> {
    let (google, on, member) = (Google::connect(cx).await?, want.text("on"), want.text("member"));
    let turns = cx.session.shared::<tokio::sync::Mutex<()>>(&format!("policy of {on}"));
    let _lock = cx.unless_stopped(turns.lock()).await?;
    let edit = |now: &Json| {
        let (mut policy, mut bindings) = (now.clone(), now.items("bindings").to_vec());
        let place = bindings
            .iter()
            .position(|binding| binding["role"] == want["role"] && binding["condition"].is_null());
        let place = place.unwrap_or_else(|| {
            bindings.push(json!({"role": want["role"]}));
            bindings.len() - 1
        });
        let others = bindings[place]
            .texts("members")
            .into_iter()
            .filter(|other| !other.eq_ignore_ascii_case(member));
        bindings[place]["members"] = others.chain(is_wanted.then_some(member)).collect();
        bindings.retain(|binding| !binding.items("members").is_empty());
        policy["bindings"] = bindings.into();
        (is_granted(now, want) != is_wanted).then(|| writing(on, policy))
    };
    google.revise(reading(on), edit).await
}

#[async_trait]
impl Kind for Binding {
    fn traits(&self) -> &'static KindInfo {
        self.0
    }

    async fn observe(&self, cx: &Context, target: &Target) -> Result<Vec<Observed>> {
        let (google, want) = (Google::connect(cx).await?, &target.spec);
        let is_there = is_granted(&*policy(&google, want.text("on")).await?, want);
        Ok(is_there.then(|| Observed::new(id(want), want.clone())).into_iter().collect())
    }

    async fn create(&self, cx: &Context, target: &Target) -> Result<String> {
        set(cx, &target.spec, true).await.map(|()| id(&target.spec))
    }

    async fn delete(&self, cx: &Context, _: &Target, seen: &Observed) -> Result<()> {
        set(cx, &seen.spec, false).await.found().map(drop)
    }
}

fn id(want: &Json) -> String {
    format!("{} for {}", want.text("role"), want.text("member"))
}
