//! Mistakes and warnings, gathered so that all are reported in one go.

use std::collections::BTreeSet;
use std::fmt;

use mudeck_model::text::{count, fit, inert};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::files::{FileId, Files};
use super::limits;

/// A place in a file as its author wrote it, before any template ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub offset: usize,
}

impl Span {
    pub const START: Self = Self { file: Files::MAIN, offset: 0 };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// A set, because an anchor or an include repeats its mistakes wherever it is used.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    found: BTreeSet<(Span, Severity, String)>,
    errors: usize,
    /// Where the text could not be read as Ruby or as YAML.
    unreadable: BTreeSet<Span>,
    has_broken_yaml: bool,
}

impl Diagnostics {
    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        if !self.is_full() && self.found.insert((span, Severity::Error, message.into())) {
            self.errors += 1;
        }
    }

    pub(super) fn unreadable_tag(&mut self, span: Span, message: String) {
        self.unreadable.insert(span);
        self.error(span, message);
    }

    pub(super) fn broken_yaml(&mut self, span: Span, message: String) {
        self.has_broken_yaml = true;
        self.unreadable.insert(span);
        self.error(span, message);
    }

    /// A file that does not parse may hide its parameters, so whatever else was found is in doubt.
    pub(super) fn drop_consequences_of_broken_yaml(&mut self) {
        let is_cause = |(span, severity, _): &(Span, Severity, String)| {
            *severity == Severity::Error && self.unreadable.contains(span)
        };
        if self.has_broken_yaml && self.found.iter().any(is_cause) {
            self.found = self.found.iter().filter(|found| is_cause(found)).cloned().collect();
            self.errors = self.found.len();
        }
    }

    pub fn warn(&mut self, span: Span, message: impl Into<String>) {
        if self.found.len() < limits::DIAGNOSTICS {
            self.found.insert((span, Severity::Warning, message.into()));
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn is_full(&self) -> bool {
        self.errors >= limits::DIAGNOSTICS
    }

    pub fn report(&self, files: &Files) -> Report {
        let locate = |(span, severity, message): &(Span, Severity, String)| {
            let text = files.text(span.file);
            let (before, after) = text.split_at(text.floor_char_boundary(span.offset));
            let lead = before.rsplit('\n').next().unwrap_or_default();
            let shown_lead = &lead[lead.floor_char_boundary(lead.len().saturating_sub(70))..];
            let rest = after.split('\n').next().unwrap_or_default();
            Finding {
                severity: *severity,
                message: message.clone(),
                file: files.name(span.file).to_owned(),
                line: before.matches('\n').count() + 1,
                column: lead.chars().count() + 1,
                lead: inert(shown_lead).into_owned(),
                rest: inert(&fit(rest, 70)).into_owned(),
            }
        };
        Report { findings: self.found.iter().map(locate).collect() }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub message: String,
    pub file: String,
    pub line: usize,
    pub column: usize,
    #[serde(skip)]
    lead: String,
    #[serde(skip)]
    rest: String,
}

#[derive(Clone, Debug, Default, Serialize, thiserror::Error)]
pub struct Report {
    #[serde(rename = "diagnostics")]
    pub findings: Vec<Finding>,
}

impl Report {
    /// For a file whose lines may hold passwords.
    pub(super) fn without_source(mut self) -> Self {
        for finding in &mut self.findings {
            (finding.lead, finding.rest) = (String::new(), "(not shown)".into());
        }
        self
    }

    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity == Severity::Error)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Finding { severity, message, file, line, column, lead, rest } in &self.findings {
            let label = if *severity == Severity::Error { "error" } else { "warning" };
            writeln!(
                out,
                "{}:{line}:{column}: {label}: {}",
                inert(file),
                inert(&fit(message, 600))
            )?;
            writeln!(out, "{line:>5} | {lead}{rest}")?;
            writeln!(out, "      | {}^", " ".repeat(lead.width()))?;
        }
        match self.errors().count() {
            0 => Ok(()),
            limits::DIAGNOSTICS => writeln!(out, "Stopped after {} mistakes.", limits::DIAGNOSTICS),
            errors => writeln!(out, "The basket has {}.", count(errors, "mistake")),
        }
    }
}
