//! Turns Ansible's output into a row for each task.

use mudeck_engine::Context;
use mudeck_model::RowState;
use mudeck_model::text::fit;
use serde_json::Value as Json;

pub struct Tasks<'a> {
    cx: &'a Context,
    /// The row of the task under way, and what has come of it so far.
    current: Option<(String, RowState, String)>,
    count: usize,
    /// The row that failed last, and why.
    pub failure: Option<(String, String)>,
}

impl<'a> Tasks<'a> {
    pub fn new(cx: &'a Context) -> Self {
        Self { cx, current: None, count: 0, failure: None }
    }

    pub fn hear(&mut self, line: &str) {
        let heading = ["TASK [", "RUNNING HANDLER ["]
            .iter()
            .find_map(|lead| line.strip_prefix(lead)?.strip_suffix(']'));
        if let Some(name) = heading {
            self.finish();
            self.count += 1;
            let row = format!("{} {}", self.count, fit(name, 100));
            self.cx.report(name);
            self.cx.report_child(&row, "task", RowState::Working, String::new());
            self.current = Some((row, RowState::Working, String::new()));
            return;
        }
        let Some((row, state, message)) = &mut self.current else { return };
        match line.split_once(": [").map_or(line, |(word, _)| word) {
            "PLAY RECAP" => self.finish(),
            "fatal" | "failed" => {
                let result = line.split_once("=> ").map_or(line, |(_, result)| result);
                let fields: Json = serde_json::from_str(result).unwrap_or_default();
                let words: Vec<_> = ["msg", "stderr"]
                    .iter()
                    .filter_map(|key| fields[key].as_str())
                    .filter(|text| !text.is_empty())
                    .collect();
                (*state, *message) = (
                    RowState::Failed,
                    fit(&if words.is_empty() { result.to_owned() } else { words.join(": ") }, 300)
                        .into_owned(),
                );
                self.failure = Some((row.clone(), format!("task {row}: {message}")));
            }
            "...ignoring" => {
                (*state, *message, self.failure) =
                    (RowState::Ready, "failed, and ignored".into(), None)
            }
            "ok" | "changed" | "skipping" | "included" if *state == RowState::Working => {
                *state = RowState::Ready
            }
            _ => {}
        }
    }

    fn finish(&mut self) {
        if let Some((row, state, message)) = self.current.take() {
            self.cx.report_child(
                &row,
                "task",
                if state == RowState::Working { RowState::Ready } else { state },
                message,
            );
        }
    }

    /// The play has passed, so what failed was rescued, or belongs to an earlier attempt.
    pub fn forgive(&mut self) {
        self.finish();
        self.cx.settle_children();
    }
}

impl Drop for Tasks<'_> {
    fn drop(&mut self) {
        if let Some((row, RowState::Working, _)) = self.current.take() {
            self.cx.report_child(&row, "task", RowState::Waiting, String::new());
        }
    }
}
