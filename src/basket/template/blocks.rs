//! The conditions and loops that are open at a place in a template.

use super::statement::{Expression, Loop, Statement};
use super::{Datum, Halt, Renderer};
use crate::{Span, limits};

/// Where rendering is in a file's text.
pub struct Place {
    /// The tag that has just been read.
    pub tag: Span,
    /// The offset to go on from. The end of a loop moves it back.
    pub cursor: usize,
}

pub struct Block {
    pub span: Span,
    pub is_active: bool,
    state: State,
}

enum State {
    Branch {
        /// No later arm can be chosen: one was already, or the whole `if` is switched off.
        is_decided: bool,
        is_in_else: bool,
    },
    Loop(Round),
}

struct Round {
    items: Datum,
    number: usize,
    first_index: i64,
    /// The offset of the body.
    start: usize,
    /// Each of the loop's names, with what it meant outside.
    shadowed: Vec<(String, Option<Datum>)>,
}

impl Block {
    pub fn noun(&self) -> &'static str {
        if matches!(self.state, State::Loop(_)) { "loop" } else { "`if`" }
    }
}

impl Renderer<'_> {
    /// Follows a statement that opens, divides or closes a block. Any other does nothing.
    pub(super) fn steer(
        &mut self,
        statement: Statement,
        blocks: &mut Vec<Block>,
        place: &mut Place,
    ) -> Result<(), Halt> {
        let (span, is_active) = (place.tag, blocks.last().is_none_or(|outer| outer.is_active));
        match statement {
            Statement::If(_) | Statement::Loop(_) if blocks.len() >= limits::NESTING => {
                let limit = limits::NESTING;
                Err(self.halt(
                    span,
                    format!("conditions and loops nest past the limit of {limit} levels"),
                ))
            }
            Statement::If(condition) => {
                let state = State::Branch { is_decided: !is_active, is_in_else: false };
                blocks.push(Block { span, is_active: false, state });
                self.enter_arm(Some(condition), blocks, span)
            }
            Statement::Elsif(condition) => self.enter_arm(Some(condition), blocks, span),
            Statement::Else => self.enter_arm(None, blocks, span),
            Statement::Loop(written) => {
                blocks.push(self.open_loop(written, is_active, place)?);
                Ok(())
            }
            Statement::End => self.close(blocks, place),
            _ => Ok(()),
        }
    }

    fn enter_arm(
        &mut self,
        condition: Option<Expression>,
        blocks: &mut [Block],
        span: Span,
    ) -> Result<(), Halt> {
        let Some(Block {
            is_active,
            state: State::Branch { is_decided, is_in_else: is_in_else @ false },
            ..
        }) = blocks.last_mut()
        else {
            return Err(self.halt(span, "this branch does not follow an `if` or an `elsif`"));
        };
        *is_in_else = condition.is_none();
        *is_active = match condition {
            _ if *is_decided => false,
            Some(condition) => self.evaluate(&condition, span)?.is_true(),
            None => true,
        };
        *is_decided |= *is_active;
        Ok(())
    }

    fn open_loop(&mut self, written: Loop, is_active: bool, place: &Place) -> Result<Block, Halt> {
        let (Loop { over, names, first_index }, span) = (written, place.tag);
        let items = if is_active { self.try_to_evaluate(&over, span)? } else { None };
        match &items {
            Some(Datum::Invalid) => {}
            Some(Datum::Unknown(name)) => {
                self.diagnostics.error(span, format!("`{name}` has no value to loop over"));
            }
            Some(items) if items.count().is_none() => self.diagnostics.error(
                span,
                "a loop needs a list or a range; a parameter is a list if it has `list: true`",
            ),
            _ => {}
        }
        let outside = |name: String| (name.clone(), self.names.values.get(&name).cloned());
        let round = Round {
            items: items.unwrap_or(Datum::Nil),
            number: 0,
            first_index,
            start: place.cursor,
            shadowed: names.into_iter().map(outside).collect(),
        };
        self.bind(&round, span)?;
        let is_active = round.items.count().is_some_and(|count| count > 0);
        Ok(Block { span, is_active, state: State::Loop(round) })
    }

    fn bind(&mut self, round: &Round, span: Span) -> Result<(), Halt> {
        let index = Datum::Int(round.first_index.saturating_add_unsigned(round.number as u64));
        let item = round.items.item(round.number);
        // Text is shared, but a list is weighed afresh.
        if matches!(item, Datum::List(_)) {
            self.spend(item.cost(), span)?;
        }
        // Only a loop that could not be read has more than two names.
        let values = [item, index].into_iter().chain(std::iter::repeat(Datum::Invalid));
        for ((name, _), value) in round.shadowed.iter().zip(values) {
            self.names.values.insert(name.clone(), value);
        }
        Ok(())
    }

    fn close(&mut self, blocks: &mut Vec<Block>, place: &mut Place) -> Result<(), Halt> {
        let Some(mut block) = blocks.pop() else {
            return Err(self.halt(place.tag, "this `end` has no `if` or loop"));
        };
        let State::Loop(round) = &mut block.state else { return Ok(()) };
        round.number += 1;
        let left = round.items.count().unwrap_or(0).saturating_sub(round.number);
        if left == 0 {
            for (name, outside) in round.shadowed.drain(..) {
                match outside {
                    Some(value) => self.names.values.insert(name, value),
                    None => self.names.values.remove(&name),
                };
            }
            return Ok(());
        }
        // All the rounds are paid for after the first, so that too many are refused at once.
        if round.number == 1 {
            let names: usize = round.shadowed.iter().map(|(name, _)| name.len()).sum();
            // Each round copies its names, and short ones cost no more than the `end` does.
            let each = (place.cursor - round.start).max(names);
            self.spend(left.saturating_mul(each), block.span)?;
        }
        self.bind(round, block.span)?;
        place.cursor = round.start;
        blocks.push(block);
        Ok(())
    }
}
