//! The forms in which a `cloud_id` may name an object.

use mudeck_engine::{KindInfo, Ownership, identity};
use mudeck_model::Record;

use super::Object;

/// Without what ends a log group's ARN, or a domain.
fn trimmed(id: &str) -> &str {
    id.trim_end_matches(":*").trim_end_matches('.')
}

/// `handles` begin with the object's id.
fn names(cloud_id: &str, kind: &KindInfo, name: &str, handles: &[&str]) -> bool {
    let word = kind.folded(trimmed(cloud_id));
    let is_tail = |whole: &str, tail: &str| {
        whole.strip_suffix(tail).is_some_and(|start| start.ends_with('/'))
    };
    // A path may be written from any root. So may an id that no other object will ever have, but
    // not a name, which another account's ARN could end with.
    let is_unique = |handle: &str| kind.ownership == Ownership::Tagged && handles[0] == handle;
    let is_path = |text: &str| text.contains('/') && !text.starts_with('/');
    let is_it = |handle: &&str| {
        let own = kind.folded(trimmed(handle));
        own == word
            || is_tail(&word, &own) && (is_unique(handle) || is_path(&own) && word.contains("://"))
            || is_tail(&own, &word) && is_path(&word) && own.contains("://")
    };
    !word.is_empty() && (kind.folded(name) == word || handles.iter().any(is_it))
}

pub fn names_record(cloud_id: &str, kind: &KindInfo, record: &Record) -> bool {
    record.id().is_some() && names(cloud_id, kind, &record.name, &identity::handles(kind, record))
}

impl Object {
    pub fn is_named_by(&self, cloud_id: &str) -> bool {
        names(cloud_id, self.kind, &self.name, &Vec::from_iter(self.handles()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_a_name_and_an_arn_each_name_their_own_object_and_no_other() {
        let tagged = KindInfo::new("a.net", "net", Ownership::Tagged);
        let named = KindInfo::new("a.log", "log", Ownership::Named);
        let link = "https://example.com/v1/projects/p/networks/corp";
        let net = (&tagged, "example.com", &["Z12"][..]);
        let log = (&named, "web", &["web", "arn:a:logs:r:1:group:web"][..]);
        let path = (&named, "corp", &["projects/p/networks/corp", link][..]);
        for ((kind, name, handles), cloud_id, is_it) in [
            (net, "Z12", true),
            (net, "/hostedzone/Z12", true),
            (net, "example.com.", true),
            (net, "Z1", false),
            (net, "/hostedzone/AZ12", false),
            (log, "web", true),
            (log, "arn:a:logs:r:1:group:web:*", true),
            (log, "arn:a:logs:r:2:group:web", false),
            (log, "/app/web", false),
            (log, "WEB", false),
            (path, "https://other.example.com/v2/projects/p/networks/corp", true),
            (path, "networks/corp", true),
            (path, "projects/q/networks/corp", false),
            ((&tagged, "", &["Z12"][..]), ".", false),
        ] {
            assert_eq!(names(cloud_id, kind, name, handles), is_it, "{cloud_id}");
        }
    }
}
