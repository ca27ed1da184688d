//! Renders the ERB subset. Nothing is executed.

mod output;
mod syntax;
mod values;

pub use output::{Piece, Rendered, Slot};
use syntax::{Expression, Statement};
pub use values::{CloudFacts, Datum, Names};

use super::diagnostics::{Diagnostics, Span};
use super::files::{FileId, Files};
use super::node::Value;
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
    skips_missing_files: bool,
}

/// An `if` that is still open.
struct Branch {
    span: Span,
    active: bool,
    /// No later arm can be chosen: one was already, or the whole `if` is switched off.
    decided: bool,
    in_else: bool,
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

    fn halt(&mut self, span: Span, message: impl Into<String>) -> Halt {
        self.diagnostics.error(span, message);
        Halt
    }

    fn spend(&mut self, bytes: usize, span: Span) -> Result<(), Halt> {
        self.bytes += bytes;
        if self.bytes > limits::BYTES {
            let limit = limits::BYTES >> 20;
            return Err(
                self.halt(span, format!("the template's text passes the limit of {limit} MiB"))
            );
        }
        Ok(())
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
        let mut branches: Vec<Branch> = Vec::new();
        let mut cursor = 0;
        let mut line_began_with_tag = false;
        loop {
            let active = branches.last().is_none_or(|branch| branch.active);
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
            cursor = start + length + 4;
            match self.parse(tag, at(start)) {
                Statement::Print(expression) if active => {
                    let value = self.evaluate(&expression, at(start));
                    self.print(value, format, at(start), out)?;
                }
                Statement::Assign(name, expression) if active => {
                    let value = self.evaluate(&expression, at(start));
                    self.names.values.insert(name, value);
                }
                statement => self.branch(statement, &mut branches, at(start))?,
            }
            let joins_two_lines = tag.starts_with('=') && !out.text.ends_with('\n');
            if line_began_with_tag && text[cursor..].starts_with('\n') && !joins_two_lines {
                cursor += 1;
            }
        }
        self.chain.pop();
        branches
            .last()
            .map_or(Ok(()), |open| Err(self.halt(open.span, "this `if` has no `<% end %>`")))
    }

    fn parse(&mut self, tag: &str, span: Span) -> Statement {
        syntax::parse(tag).unwrap_or_else(|message| {
            self.diagnostics.error(span, message);
            // Its `end` should not be reported as well.
            let opens = |word| matches!(word, "if" | "unless" | "do" | "for" | "case");
            if tag.split_whitespace().any(opens) {
                Statement::If(Expression::Nil)
            } else {
                Statement::Nothing
            }
        })
    }

    fn evaluate(&mut self, expression: &Expression, span: Span) -> Datum {
        self.names.evaluate(expression).unwrap_or_else(|message| {
            self.diagnostics.error(span, message);
            Datum::Nil
        })
    }

    fn branch(
        &mut self,
        statement: Statement,
        branches: &mut Vec<Branch>,
        span: Span,
    ) -> Result<(), Halt> {
        let condition = match statement {
            Statement::If(_) if branches.len() >= limits::NESTING => {
                return Err(self.halt(
                    span,
                    format!("conditions nest past the limit of {} levels", limits::NESTING),
                ));
            }
            Statement::If(condition) => {
                let decided = branches.last().is_some_and(|outer| !outer.active);
                branches.push(Branch { span, active: false, decided, in_else: false });
                Some(condition)
            }
            Statement::Elsif(condition) => Some(condition),
            Statement::Else => None,
            Statement::End => {
                return branches
                    .pop()
                    .map(drop)
                    .ok_or_else(|| self.halt(span, "this `end` has no `if`"));
            }
            _ => return Ok(()),
        };
        let Some(branch) = branches.last_mut().filter(|branch| !branch.in_else) else {
            return Err(self.halt(span, "this branch does not follow an `if` or an `elsif`"));
        };
        branch.in_else = condition.is_none();
        branch.active =
            !branch.decided && condition.is_none_or(|test| self.evaluate(&test, span).is_true());
        branch.decided |= branch.active;
        Ok(())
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
            (Datum::Nil, _) => String::new(),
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

    fn include(
        &mut self,
        request: &str,
        host: Format,
        span: Span,
        out: &mut Rendered,
    ) -> Result<(), Halt> {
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
        let rendered = self.render(file, Format::of(self.files.text(file))).ok_or(Halt)?;
        let tree = yaml::load(&rendered, self.diagnostics).ok_or(Halt)?;
        let is_block = host == Format::Yaml && out.at_line_start();
        let printed = match tree.node.value {
            Value::Null => String::new(),
            Value::Map(_) if is_block => format!("{}:", out.mark(Slot::Spliced(tree))),
            Value::List(_) if is_block => format!("- {}", out.mark(Slot::Spliced(tree))),
            _ => out.mark(Slot::Whole(tree)),
        };
        out.print(&printed, span);
        Ok(())
    }
}
