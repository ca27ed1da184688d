//! Follows a journal, from its start or from a checkpoint.

use std::ops::ControlFlow;

use anyhow::{Context, Result};
use mudeck_model::{Entry, FORMAT};

use crate::checkpoint::Position;
use crate::contract::{Cursor, Line};
use crate::deploy::StoredDeploy;

/// Why a journal cannot be acted on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Damage {
    /// The number of the first line that cannot be read.
    Line(u64),
    NewerFormat(u32),
}

pub struct JournalReader {
    pub deploy: StoredDeploy,
    position: Position,
    pub damage: Option<Damage>,
}

impl JournalReader {
    pub fn new(deploy: StoredDeploy) -> Self {
        Self::resume(deploy, Position::default())
    }

    pub fn resume(deploy: StoredDeploy, position: Position) -> Self {
        Self { deploy, position, damage: None }
    }

    /// Reads only the entries with a higher number.
    pub fn after(deploy: StoredDeploy, seq: u64) -> Self {
        Self::resume(deploy, Position { end: Cursor::after(seq), ..Position::default() })
    }

    pub fn position(&self) -> Position {
        self.position
    }

    /// Takes the entries that were finished since the last call.
    pub async fn read(&mut self, take: impl FnMut(Entry) + Send) -> Result<()> {
        self.read_up_to(u64::MAX, take).await
    }

    /// The same, stopping before any entry with a higher number than `last`.
    pub async fn read_up_to(
        &mut self,
        last: u64,
        mut take: impl FnMut(Entry) + Send,
    ) -> Result<()> {
        let Self { deploy, position, damage } = self;
        let from = position.end;
        let mut visit = |line, end: Cursor| {
            let format = match &line {
                Line::Entry(entry) if entry.seq > last => return ControlFlow::Break(()),
                Line::Entry(entry) => Some(entry.v),
                Line::Unreadable { format } => *format,
            };
            if let Some(format) = format.filter(|format| *format > FORMAT) {
                *damage = Some(Damage::NewerFormat(format));
            }
            match line {
                Line::Entry(entry) => {
                    *position = Position { before_last: position.end, end, last_at: entry.at };
                    take(entry);
                }
                Line::Unreadable { .. } => {
                    damage.get_or_insert(Damage::Line(end.line));
                    position.end = end;
                }
            }
            ControlFlow::Continue(())
        };
        let read = deploy.store.read_journal(&deploy.id, from, &mut visit).await;
        read.with_context(|| format!("cannot read {}", deploy.journal_location()))
    }
}
