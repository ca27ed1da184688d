//! Edits a deploy's stored basket, checking it as it is typed.

use crossterm::event::{KeyCode, KeyEvent};
use mudeck_app::queries::{GroomRequest, PlanRequest};
use mudeck_app::report::{Line, Tone};
use mudeck_basket::Report;
use mudeck_model::DeployId;
use mudeck_store::Revision;
use ratatui::layout::Rect;

use super::{Dialog, Preview, Verdict, split_bottom};
use crate::input::{Input, is_control};
use crate::messages::{Effect, Message, Outbox, TerminalEffect, Ticket};
use crate::paint::{Painter, hints, wrap_all};

const MISTAKE_ROWS: usize = 3;

pub struct Editor {
    deploy: DeployId,
    revision: Revision,
    is_sandbox: bool,
    input: Input,
    awaited: Ticket,
    report: Report,
    /// Shown in place of the findings until the next key.
    remark: Option<Line>,
    is_leaving: bool,
}

impl Editor {
    pub fn new(
        deploy: DeployId,
        revision: Revision,
        is_sandbox: bool,
        outbox: &mut Outbox,
    ) -> Self {
        let input =
            Input::page(revision.files.texts.get(&revision.files.main).map_or("", |text| text));
        let mut editor = Self {
            deploy,
            revision,
            is_sandbox,
            input,
            awaited: 0,
            report: Report::default(),
            remark: None,
            is_leaving: false,
        };
        editor.check(outbox);
        editor
    }

    fn edited(&self) -> Revision {
        let mut revision = self.revision.clone();
        revision.files.texts.insert(revision.files.main.clone(), self.input.text().into());
        revision
    }

    fn check(&mut self, outbox: &mut Outbox) {
        self.awaited = outbox.ask(|ticket| Effect::Check(ticket, Box::new(self.edited())));
    }

    fn findings(&self) -> Vec<Line> {
        let is_own = |file: &String| *file == self.revision.files.main;
        let position = |finding: &mudeck_basket::Finding| {
            format!(
                "{}{}:{}: ",
                if is_own(&finding.file) { String::new() } else { format!("{}:", finding.file) },
                finding.line,
                finding.column
            )
        };
        let mut lines: Vec<_> = self
            .report
            .errors()
            .map(|finding| {
                Line::new(Tone::Bad, position(finding)).and(Tone::Text, &finding.message)
            })
            .collect();
        if lines.is_empty() {
            lines.push(
                Line::new(Tone::Good, "No mistakes.")
                    .and(Tone::Muted, " This is the stored copy; your own file is not changed."),
            );
            lines.extend(self.report.findings.iter().map(|finding| {
                Line::new(Tone::Warning, position(finding)).and(Tone::Text, &finding.message)
            }));
        }
        lines
    }
}

impl Dialog for Editor {
    fn key(&mut self, key: KeyEvent, outbox: &mut Outbox) -> Verdict {
        let was_leaving = std::mem::take(&mut self.is_leaving);
        self.remark = None;
        match key.code {
            KeyCode::Esc if was_leaving || self.edited() == self.revision => return Verdict::Close,
            KeyCode::Esc => {
                (self.is_leaving, self.remark) = (
                    true,
                    Some(Line::new(Tone::Warning, "Press esc again to throw your changes away.")),
                )
            }
            _ if is_control(key, 's') => {
                let request = GroomRequest {
                    id: self.deploy.clone(),
                    files: Some(self.edited().files),
                    ..GroomRequest::default()
                };
                return Verdict::Open(Box::new(Preview::plan(
                    PlanRequest::Groom(request),
                    self.is_sandbox,
                    outbox,
                )));
            }
            _ if is_control(key, 'o') => {
                outbox.send(Effect::Terminal(TerminalEffect::Edit(self.input.text())))
            }
            _ if is_control(key, 'g') => self
                .report
                .errors()
                .take(1)
                .for_each(|first| self.input.jump_to(first.line, first.column)),
            _ if self.input.key(key) => self.check(outbox),
            _ => {}
        }
        Verdict::Stay
    }

    fn paste(&mut self, text: &str, outbox: &mut Outbox) {
        self.input.paste(text);
        self.check(outbox);
    }

    fn hear(&mut self, message: Message, outbox: &mut Outbox) -> Option<Message> {
        match message {
            Message::Checked(ticket, report) if ticket == self.awaited => self.report = report,
            Message::Edited(Ok(text)) => {
                self.input = Input::page(&text);
                self.check(outbox);
            }
            Message::Edited(Err(lines)) => self.remark = lines.into_iter().next(),
            other => return Some(other),
        }
        None
    }

    fn draw(&mut self, painter: &mut Painter, screen: Rect) {
        let title = format!("{} of {}", self.revision.files.main, self.deploy);
        let (text, bottom) = split_bottom(
            painter.popup(screen, screen.width, screen.height.into(), &title),
            MISTAKE_ROWS + 2,
        );
        self.input.draw(painter, text, true);
        painter.line(
            bottom,
            0,
            &Line::new(
                Tone::Border,
                painter.theme.frame().horizontal_top.repeat(bottom.width.into()),
            ),
        );
        let findings = self.remark.clone().map_or_else(|| self.findings(), |remark| vec![remark]);
        wrap_all(&findings, bottom.width.into())
            .iter()
            .take(MISTAKE_ROWS)
            .enumerate()
            .for_each(|(row, line)| painter.line(bottom, row + 1, line));
        painter.line(
            bottom,
            MISTAKE_ROWS + 1,
            &hints([
                ("^s", "preview the groom"),
                ("^g", "go to the mistake"),
                ("^o", "$EDITOR"),
                ("esc", "close"),
            ]),
        );
    }
}
