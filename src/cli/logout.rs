//! Some systems end all of a user's processes at logout, and a detached run with them.

use mudeck_model::System;

use super::system::RealSystem;

pub fn logout_warning() -> Option<String> {
    let drop_ins = std::fs::read_dir("/etc/systemd/logind.conf.d")
        .into_iter()
        .flatten()
        .filter_map(|entry| Some(entry.ok()?.path()));
    let files: std::collections::BTreeSet<_> = drop_ins.collect();
    let settings: Vec<_> = std::iter::once("/etc/systemd/logind.conf".into())
        .chain(files)
        .filter_map(|path| std::fs::read_to_string(path).ok())
        .collect();
    let user = RealSystem.user();
    let lingers = std::path::Path::new("/var/lib/systemd/linger").join(&user).exists();
    (kills_at_logout(&settings.join("\n")) && user != "root").then(|| {
        let remedy = if lingers { "" } else { "run `loginctl enable-linger` once, and " };
        format!(
            "this system ends your processes at logout, and the run with them; {remedy}start \
             mudeck under `systemd-run --user --scope`"
        )
    })
}

fn kills_at_logout(logind_settings: &str) -> bool {
    let last = logind_settings
        .lines()
        .filter_map(|line| line.split_once('='))
        .rfind(|(key, _)| key.trim() == "KillUserProcesses");
    last.is_some_and(|(_, value)| matches!(value.trim(), "yes" | "true" | "on" | "1"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_last_setting_that_is_not_a_comment_decides_whether_logout_kills() {
        assert!(super::kills_at_logout("[Login]\nKillUserProcesses=no\nKillUserProcesses = yes"));
        assert!(!super::kills_at_logout("[Login]\n#KillUserProcesses=yes"));
    }
}
