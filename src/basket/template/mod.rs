//! Renders the ERB subset. Nothing is executed.

mod blocks;
mod operators;
mod output;
mod recovery;
mod statement;
mod syntax;
mod tokens;
mod values;

use blocks::{Block, Place};
pub use output::{Piece, Rendered, Slot};
use statement::{Expression, Statement};
pub use values::{Datum, Names};

use super::diagnostics::{Diagnostics, Span};
use super::files::{FileId, Files};
use super::node::Value;
use super::yaml::Weight;
use super::{limits, yaml};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Yaml,
    Json,
    /// Not parsed afterwards, so values are printed as they are.
    Script,
}

impl Format {
    pub fn of(text: &str) -> Self {
        if text.trim_start().starts_with(['{', '[']) { Self::Json } else { Self::Yaml }
    }
}

pub struct Renderer<'a> {
    files: &'a mut Files,
    names: Names,
    diagnostics: &'a mut Diagnostics,
    chain: Vec<FileId>,
    bytes: usize,
    includes: usize,
    /// What all the included files have expanded to. Each alone may be within the limit.
    included: Weight,
    skips_missing_files: bool,
}

fn over_budget() -> String {
    format!("the template's text passes the limit of {} MiB", limits::BYTES >> 20)
}

/// Rendering cannot go on, and the reason has been reported.
struct Halt;

impl<'a> Renderer<'a> {
    pub fn new(files: &'a mut Files, names: Names, diagnostics: &'a mut Diagnostics) -> Self {
        Self {
            files,
            names,
            diagnostics,
            chain: Vec::new(),
            bytes: 0,
            includes: 0,
            included: Weight::default(),
            skips_missing_files: false,
        }
    }

    pub fn skipping_missing_files(self) -> Self {
        Self { skips_missing_files: true, ..self }
    }

    pub fn render(&mut self, file: FileId, format: Format) -> Option<Rendered> {
        let mut out = Rendered::default();
        self.render_into(file, format, &mut out).ok().map(|()| out)
    }

    /// The bytes that it has read, made and printed.
    pub fn spent(&self) -> usize {
        self.bytes
    }

    fn halt(&mut self, span: Span, message: impl Into<String>) -> Halt {
        self.diagnostics.error(span, message);
        Halt
    }

    fn spend(&mut self, bytes: usize, span: Span) -> Result<(), Halt> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > limits::BYTES { Err(self.halt(span, over_budget())) } else { Ok(()) }
    }

    fn render_into(
        &mut self,
        file: FileId,
        format: Format,
        out: &mut Rendered,
    ) -> Result<(), Halt> {
        let text = self.files.text(file).clone();
        let at = |offset| Span { file, offset };
        self.spend(text.len(), at(0))?;
        if let Some(offset) = text.find(output::MARKS) {
            return Err(self.halt(at(offset), "the characters U+F8F0 and U+F8F1 are reserved"));
        }
        self.chain.push(file);
        let mut blocks: Vec<Block> = Vec::new();
        let mut cursor = 0;
        let mut line_began_with_tag = false;
        loop {
            let active = blocks.last().is_none_or(|block| block.is_active);
            let start = text[cursor..].find("<%").map_or(text.len(), |found| cursor + found);
            let escaped = text[start..].starts_with("<%%");
            let literal = &text[cursor..if escaped { start + 2 } else { start }];
            if active {
                out.copy(literal, at(cursor));
            }
            if start == text.len() {
                break;
            }
            if escaped {
                cursor = start + 3;
                continue;
            }
            line_began_with_tag = start == 0
                || text[..start].ends_with('\n')
                || line_began_with_tag && !literal.contains('\n');
            let Some(length) = text[start + 2..].find("%>") else {
                return Err(self.halt(at(start), "this `<%` is never closed with `%>`"));
            };
            let tag = &text[start + 2..start + 2 + length];
            let mut place = Place { tag: at(start), cursor: start + length + 4 };
            for statement in self.parse(tag, at(start)) {
                match statement {
                    Statement::Print(_) | Statement::Assign(..) | Statement::Guarded(..) => {
                        if active {
                            self.carry_out(statement, format, at(start), out)?;
                        }
                    }
                    _ => self.steer(statement, &mut blocks, &mut place)?,
                }
                // What follows the end of a loop waits for its last round.
                if place.cursor <= start {
                    break;
                }
            }
            if place.cursor <= start {
                // Another round begins as the first did, which depends on the loop's own tag.
                let opening = blocks.last().map_or(0, |block| block.span.offset);
                line_began_with_tag = opening == 0 || text[..opening].ends_with('\n');
            }
            cursor = place.cursor;
            let joins_two_lines = tag.starts_with('=') && !out.text.ends_with('\n');
            if line_began_with_tag && text[cursor..].starts_with('\n') && !joins_two_lines {
                cursor += 1;
            }
        }
        self.chain.pop();
        blocks.last().map_or(Ok(()), |open| {
            Err(self.halt(open.span, format!("this {} has no `<% end %>`", open.noun())))
        })
    }

    fn carry_out(
        &mut self,
        statement: Statement,
        format: Format,
        span: Span,
        out: &mut Rendered,
    ) -> Result<(), Halt> {
        match statement {
            Statement::Print(expression) => {
                let value = self.evaluate(&expression, span)?;
                self.print(value, format, span, out)?;
            }
            Statement::Assign(name, expression) => {
                let value = self.evaluate(&expression, span)?;
                self.names.values.insert(name, value);
            }
            Statement::Guarded(condition, inner) if self.evaluate(&condition, span)?.is_true() => {
                self.carry_out(*inner, format, span, out)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn parse(&mut self, tag: &str, span: Span) -> Vec<Statement> {
        syntax::parse(tag).map(|statement| vec![statement]).unwrap_or_else(|message| {
            // Its `case` has been reported.
            if !(tag.trim_start().starts_with("when ") && self.diagnostics.has_errors()) {
                self.diagnostics.unreadable_tag(span, message);
            }
            recovery::stand_ins(tag)
        })
    }

    /// None after a mistake, which has been reported.
    fn try_to_evaluate(
        &mut self,
        expression: &Expression,
        span: Span,
    ) -> Result<Option<Datum>, Halt> {
        let value = self.names.evaluate(expression, span);
        if self.names.lacked_cloud.take() {
            let message = "in a deploy of this age, `cloud` has no value until `--cloud` is passed";
            self.diagnostics.warn(span, message);
        }
        let work = self.names.work.take();
        self.spend(work, span)?;
        Ok(value.map_err(|message| self.diagnostics.error(span, message)).ok())
    }

    fn evaluate(&mut self, expression: &Expression, span: Span) -> Result<Datum, Halt> {
        Ok(self.try_to_evaluate(expression, span)?.unwrap_or(Datum::Invalid))
    }

    fn print(
        &mut self,
        value: Datum,
        format: Format,
        span: Span,
        out: &mut Rendered,
    ) -> Result<(), Halt> {
        let printed = match (value, format) {
            (Datum::Include(request), _) => return self.include(&request, format, span, out),
            (Datum::Nil, _) | (Datum::Invalid, Format::Script) => String::new(),
            // On a line of its own it may have stood for anything, where a value would not parse.
            (Datum::Invalid, _) if self.is_alone_on_its_line(span) => String::new(),
            (Datum::Invalid, _) => out.mark(Slot::Invalid),
            (Datum::Range(_), _) => {
                return Err(self.halt(span, "a range cannot be printed; loop over it with `each`"));
            }
            (Datum::Cloud, _) => "MU::Cloud::AWS".to_owned(),
            (Datum::Bool(flag), _) => flag.to_string(),
            (Datum::Int(number), _) => number.to_string(),
            (Datum::Literal(text), _) | (Datum::Text(text), Format::Script) => text.to_string(),
            (Datum::List(list), Format::Script) => list.node.to_json().to_string(),
            (Datum::Unknown(name), Format::Script) => {
                return Err(self.halt(span, format!("`{name}` has no value")));
            }
            (Datum::Text(text), _) => out.mark(Slot::Text(text)),
            (Datum::List(list), _) => out.mark(Slot::Whole(list)),
            (Datum::Unknown(name), _) => out.mark(Slot::Unknown(name)),
        };
        out.print(&printed, span);
        self.spend(printed.len(), span)
    }

    fn is_alone_on_its_line(&self, tag: Span) -> bool {
        let (before, after) = self.files.text(tag.file).split_at(tag.offset);
        let after = after.split_once("%>").map_or("", |(_, after)| after);
        let is_line_end = |next: Option<char>| matches!(next, None | Some('\n'));
        is_line_end(before.chars().rfind(|it| *it != ' '))
            && is_line_end(after.chars().find(|it| *it != ' '))
    }

    fn include(
        &mut self,
        request: &str,
        host: Format,
        span: Span,
        out: &mut Rendered,
    ) -> Result<(), Halt> {
        self.spend(request.len(), span)?;
        let file = match self.files.open(request) {
            Ok(file) => file,
            Err(_) if self.skips_missing_files => return Ok(()),
            Err(cause) => return Err(self.halt(span, cause)),
        };
        self.includes += 1;
        if self.chain.contains(&file) {
            return Err(self.halt(span, format!("`{request}` includes itself")));
        }
        if self.chain.len() > limits::INCLUDE_DEPTH || self.includes > limits::INCLUDES {
            let (depth, uses) = (limits::INCLUDE_DEPTH, limits::INCLUDES);
            return Err(self
                .halt(span, format!("includes pass the limit of {depth} deep or {uses} in all")));
        }
        let extension = request.rsplit('.').next().unwrap_or_default().to_lowercase();
        let is_parsed = match extension.as_str() {
            "yaml" | "yml" => host != Format::Script,
            "json" | "jsn" | "js" => host == Format::Yaml,
            _ => false,
        };
        if !is_parsed {
            return self.render_into(file, host, out);
        }
        let mut included = self.included;
        let rendered = self.render(file, Format::of(self.files.text(file))).ok_or(Halt)?;
        let tree = yaml::load(&rendered, self.diagnostics).ok_or(Halt)?;
        // The files that it includes in turn have been counted, and may be in its tree too.
        included.hold(tree.weight());
        self.included = self.included.max(included);
        self.included.check().map_err(|message| self.halt(span, message))?;
        if !tree.node.is_given() {
            return Ok(());
        }
        let is_block = host == Format::Yaml && out.at_line_start();
        let printed = match tree.node.value {
            Value::Map(_) if is_block => format!("{}:", out.mark(Slot::Spliced(tree))),
            Value::List(_) if is_block => format!("- {}", out.mark(Slot::Spliced(tree))),
            _ => out.mark(Slot::Whole(tree)),
        };
        out.print(&printed, span);
        Ok(())
    }
}
