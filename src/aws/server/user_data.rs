//! An instance's user data: the basket's script, with what mudeck needs in order to log in.

use base64::prelude::{BASE64_STANDARD, Engine};
use mudeck_basket::verbatim;
use mudeck_provider::grooming::{self, boot_script};

use super::images::Image;
use crate::support::declaring::*;

const MOST_BYTES: usize = 16 * 1024;
/// It names the administrator, and starts an SSH server that admits the instance's key pair.
const WINDOWS_SETUP: &str = include_str!("windows-setup.ps1");
const POWERSHELL_TAG: &str = "<powershell>";
const LONGEST_WINDOWS_NAME: usize = 20;

/// The basket's script for a part, checked with what will be sent beside it.
pub fn script(
    scope: &mut Scope,
    part: &Address,
    image: &Image,
    admin_keys: &[String],
    windows_admin: Option<&str>,
) -> Expr {
    let script = boot_script::read(scope, part, image.is_windows);
    let path = scope.spec.get("userdata_script").get("path").clone();
    let length = compose(&script.sample, admin_keys, windows_admin).len();
    if length > MOST_BYTES {
        let ours = length.saturating_sub(verbatim::bytes_of(&script.sample).len());
        let share = if ours > 0 { format!(", of which mudeck adds {ours}") } else { String::new() };
        let message = format!("AWS takes {MOST_BYTES} bytes of user data, and this is {length}");
        scope.error(&path, message + &share);
    }
    if windows_admin.is_some() && !script.sample.is_empty() && form(&script.sample).is_none() {
        scope.error(
            &path,
            "Windows would not run this script; put it between `<powershell>` and \
             `</powershell>`, or write it as EC2Launch's `tasks`, and do not compress it",
        );
    }
    script.content
}

/// The administrator's name, if the first boot is to set up Windows for SSH. A part that an earlier
/// release made without that stays as it is until it has to be groomed.
pub fn windows_admin(scope: &mut Scope, part: &Address, image: &Image) -> Option<String> {
    let is_from_before = scope.record(part).is_some_and(|it| it.want["windows_admin"].is_null());
    if !image.is_windows || is_from_before && !grooming::is_groomed(&scope.spec) {
        return None;
    }
    let written = scope.spec.get("windows_admin_username").clone();
    let name = written.as_text()?;
    let is_plain = name.chars().all(|it| it.is_ascii_alphanumeric() || "_.-".contains(it));
    if !is_plain
        || !(1..=LONGEST_WINDOWS_NAME).contains(&name.len())
        || name.starts_with(['.', '-'])
    {
        let message = format!(
            "`windows_admin_username` must be at most {LONGEST_WINDOWS_NAME} letters, digits, `_`, \
             `.` and `-`, and not begin with the last two"
        );
        scope.error(&written, message);
    }
    Some(name.to_owned())
}

/// What is sent, before it is encoded.
pub fn compose(script: &str, admin_keys: &[String], windows_admin: Option<&str>) -> Vec<u8> {
    match windows_admin {
        Some(name) => with_windows_setup(script, name).into_bytes(),
        None if admin_keys.is_empty() => verbatim::bytes_of(script).into_owned(),
        None => with_admin_keys(script, admin_keys).into_bytes(),
    }
}

/// The forms of user data that Windows' launch agent runs.
enum Form {
    /// With the offset just after the tag.
    PowerShell(usize),
    Batch,
    Tasks(serde_yaml::Value),
}

fn form(script: &str) -> Option<Form> {
    let tasks = serde_yaml::from_str::<serde_yaml::Value>(script).ok();
    let lowercase = script.to_ascii_lowercase();
    match (tasks.filter(|it| it["tasks"].is_sequence()), lowercase.find(POWERSHELL_TAG)) {
        (Some(tasks), _) => Some(Form::Tasks(tasks)),
        (None, Some(start)) => Some(Form::PowerShell(start + POWERSHELL_TAG.len())),
        (None, None) => lowercase.contains("<script>").then_some(Form::Batch),
    }
}

/// The agent runs only one block of PowerShell, so ours goes at the start of the basket's. It has a
/// scope of its own, and its failure does not stop the rest.
fn with_windows_setup(script: &str, name: &str) -> String {
    let setup = format!(
        "\ntry {{ Invoke-Command -ScriptBlock {{\n$name = '{name}'\n{WINDOWS_SETUP}}} }} catch \
         {{ Write-Output \"mudeck could not set up SSH: $_\" }}\n"
    );
    match form(script) {
        Some(Form::PowerShell(start)) => [&script[..start], &setup, &script[start..]].concat(),
        Some(Form::Tasks(mut document)) => {
            let input = json!({
                "frequency": "once",
                "type": "powershell",
                "runAs": "localSystem",
                "content": setup,
            });
            let task = serde_yaml::to_value(json!({"task": "executeScript", "inputs": [input]}));
            if let (Some(tasks), Ok(task)) = (document["tasks"].as_sequence_mut(), task) {
                tasks.insert(0, task);
            }
            serde_yaml::to_string(&document).unwrap_or_default()
        }
        Some(Form::Batch) | None => format!("{script}{POWERSHELL_TAG}{setup}</powershell>\n"),
    }
}

/// The script, and beside it what cloud-init needs to install the admins' keys.
fn with_admin_keys(script: &str, admin_keys: &[String]) -> String {
    let merging = "list(append)+dict(no_replace,recurse_list)+str()";
    let keys = serde_json::json!({"merge_how": merging, "ssh_authorized_keys": admin_keys});
    // A key's comment may hold any letter, and YAML can escape it.
    let escaped = |letter: char| match letter.is_ascii() {
        true => letter.to_string(),
        false => format!("\\U{:08x}", u32::from(letter)),
    };
    let keys =
        format!("#cloud-config\n{}\n", keys.to_string().chars().map(escaped).collect::<String>());
    if script.is_empty() {
        return keys;
    }
    let boundary = mudeck_model::text::fingerprint(script);
    // cloud-init tells what a plain part is by its first line. A script may be a whole message
    // itself.
    let is_message = script.starts_with("Content-Type:") || script.starts_with("MIME-Version:");
    let (header, script) = if is_message {
        ("", script.to_owned())
    } else if verbatim::is_binary(script) {
        // The one form of script that is not text.
        let header = "Content-Type: application/x-gzip\nContent-Transfer-Encoding: base64\n\n";
        (header, BASE64_STANDARD.encode(verbatim::bytes_of(script)))
    } else if script.is_ascii() {
        ("Content-Type: text/plain; charset=utf-8\n\n", script.to_owned())
    } else {
        // cloud-init mangles any other text in a part that is not encoded.
        let header =
            "Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: base64\n\n";
        (header, BASE64_STANDARD.encode(script))
    };
    format!(
        "Content-Type: multipart/mixed; boundary=\"{boundary}\"\nMIME-Version: \
         1.0\n\n--{boundary}\n{header}{script}\n--{boundary}\nContent-Type: \
         text/cloud-config\n\n{keys}\n--{boundary}--\n"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_is_set_up_once_beside_each_form_of_script() {
        let own = "<PowerShell>\nown\n</PowerShell>\n<persist>true</persist>";
        let merged = with_windows_setup(own, "boss");
        assert!(merged.starts_with("<PowerShell>\ntry {") && merged.ends_with(&own[12..]));
        let batch = with_windows_setup("<script>own</script>", "boss");
        assert!(batch.starts_with("<script>own</script><powershell>\ntry {"));
        // The agent may read it as XML.
        assert!(!WINDOWS_SETUP.contains(['<', '&']));

        let tasks = with_windows_setup("version: 1.0\ntasks:\n- task: startSsm\n", "boss");
        assert!(tasks.starts_with("version: 1.0\n"));
        let tasks: Json = serde_yaml::from_str(&tasks).unwrap();
        assert!(tasks["tasks"][0]["inputs"][0]["content"].as_str().unwrap().contains("'boss'"));
        assert_eq!(tasks["tasks"][1], json!({"task": "startSsm"}));
    }
}
