//! Reads the output of Chef's `doc` formatter.

use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

use crate::remote::groom_log::GroomLog;
use crate::remote::tasks::{Ending, Tasks};

const STATUS: &str = "mudeck-chef-status ";
/// A recipe's own resources are indented this far. Those within one are deeper.
const RESOURCE: &str = "  * ";

pub struct Progress<'a> {
    pub tasks: Tasks<'a>,
    /// The client's exit status, once it has ended.
    pub status: Option<i32>,
    log: &'a GroomLog,
    /// The line that is still being printed has its row already.
    has_begun_line: bool,
    has_failed_resource: bool,
    /// The last fatal message, which is the error itself.
    fatal: Option<String>,
}

/// `package[nginx] install`, from a line such as `  * package[nginx] action install (up to date)`.
fn resource_in(line: &str) -> Option<String> {
    let (resource, rest) = line.strip_prefix(RESOURCE)?.rsplit_once("] action ")?;
    // A log line may follow with no space between.
    let action = rest.split([' ', '[']).next().filter(|action| !action.is_empty())?;
    Some(format!("{resource}] {action}"))
}

impl<'a> Progress<'a> {
    pub fn new(tasks: Tasks<'a>, log: &'a GroomLog) -> Self {
        let (status, fatal) = (None, None);
        Self { tasks, status, log, has_begun_line: false, has_failed_resource: false, fatal }
    }

    pub async fn follow(&mut self, output: impl AsyncRead + Unpin) {
        let (mut output, mut line) = (BufReader::new(output), Vec::new());
        while let Ok(bytes @ [_, ..]) = output.fill_buf().await {
            let end = bytes.iter().position(|byte| *byte == b'\n');
            let (length, is_first_piece) =
                (end.map_or(bytes.len(), |end| end + 1), line.is_empty());
            line.extend(&bytes[..length]);
            output.consume(length);
            if end.is_some() {
                self.hear(&String::from_utf8_lossy(&std::mem::take(&mut line)));
            } else if is_first_piece || line.len() < 1000 {
                // Chef ends a resource's line only when it is done, which may take minutes.
                self.begin_row(&String::from_utf8_lossy(&line));
            }
        }
        self.hear(&String::from_utf8_lossy(&line));
    }

    fn begin_row(&mut self, line: &str) {
        if !self.has_begun_line
            && let Some(resource) = resource_in(&self.log.masked(line))
        {
            self.has_failed_resource = false;
            self.has_begun_line = true;
            self.tasks.begin(&resource);
        }
    }

    /// Takes a whole line.
    pub fn hear(&mut self, line: &str) {
        let line = line.trim_end();
        self.begin_row(line);
        self.has_begun_line = false;
        if let Some(status) = line.strip_prefix(STATUS) {
            self.status = status.parse().ok();
        } else if !line.is_empty() {
            let line = self.log.note(line);
            self.has_failed_resource |= line.trim_start().starts_with("Error executing action");
            if let Some((_, message)) = line.split_once("] FATAL: ") {
                self.fatal = Some(message.to_owned());
            }
        }
    }

    /// How a run ended that failed. A cookbook that does not compile is not tried again.
    pub fn failure(&mut self, complaint: &str) -> Ending {
        let reason = self.fatal.take().unwrap_or_else(|| complaint.to_owned());
        if self.has_failed_resource {
            self.tasks.fail(&reason);
        }
        self.tasks.finish();
        match self.tasks.failure.take() {
            Some(failure) => Ending::Failed(failure),
            None => Ending::Refused(format!("Chef failed: {reason}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::resource_in;

    #[test]
    fn only_a_recipes_own_resources_are_rows() {
        for (line, row) in [
            ("  * apt_package[nginx] action install", Some("apt_package[nginx] install")),
            ("  * file[/a b] action create (up to date)", Some("file[/a b] create")),
            ("  * log[x] action write[2027-01-01T00:00:00+00:00] WARN: x", Some("log[x] write")),
            ("    * file[/inner] action create", None),
            ("  * file[/not yet whole] action ", None),
            ("  - app (1.0.0)", None),
        ] {
            assert_eq!(resource_in(line).as_deref(), row, "{line}");
        }
    }
}
