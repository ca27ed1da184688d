//! The subset of Ruby that may stand inside a tag.

use std::collections::VecDeque;

use mudeck_model::text::fit;

use super::statement::{Expression, Fact, Function, Loop, Operator, Statement};
use super::tokens::{self, is_name};
use crate::limits;

/// From the loosest binding to the tightest.
const OPERATORS: [&[(&str, Operator)]; 7] = [
    &[("..", Operator::Through), ("...", Operator::UpTo)],
    &[("||", Operator::Or), ("or", Operator::Or)],
    &[("&&", Operator::And), ("and", Operator::And)],
    &[("==", Operator::Equal), ("!=", Operator::Unequal)],
    &[
        ("<", Operator::Less),
        ("<=", Operator::AtMost),
        (">", Operator::Greater),
        (">=", Operator::AtLeast),
    ],
    &[("+", Operator::Add), ("-", Operator::Subtract)],
    &[("*", Operator::Multiply), ("/", Operator::Divide), ("%", Operator::Remainder)],
];

const LOOP_METHODS: [&str; 4] = ["each", "each_with_index", "times", "upto"];

type Parsed<T> = Result<T, String>;

struct Tokens<'a> {
    rest: VecDeque<&'a str>,
    /// Bounds the size, and so the depth, of an expression.
    operations: usize,
}

/// Parses what stands between `<%` and `%>`.
pub fn parse(tag: &str) -> Parsed<Statement> {
    if tag.starts_with('#') {
        return Ok(Statement::Nothing);
    }
    if tag.starts_with('-') || tag.ends_with('-') {
        return Err("`<%-` and `-%>` are not supported; drop the `-`".into());
    }
    let (prints, code) = tag.strip_prefix('=').map_or((false, tag), |code| (true, code));
    let mut words = tokens::split(code)?;
    words.retain(|word| *word != "\n");
    let assigns = matches!(words.get(1), Some(&"=" | &"||=" | &"+=")) && is_name(words[0]);
    let mut tokens = Tokens { rest: words.into(), operations: 0 };
    let statement =
        if prints { Statement::Print(tokens.expression()?) } else { tokens.statement(assigns)? };
    let statement = tokens.with_trailing_condition(statement)?;
    tokens.rest.pop_front().map_or(Ok(statement), |extra| Err(unsupported(extra)))
}

impl Tokens<'_> {
    fn statement(&mut self, assigns: bool) -> Parsed<Statement> {
        let Some(first) = self.rest.pop_front() else { return Ok(Statement::Nothing) };
        let statement = match first {
            "if" => Statement::If(self.expression()?),
            "unless" => Statement::If(Expression::Not(Box::new(self.expression()?))),
            "elsif" => Statement::Elsif(self.expression()?),
            "else" => Statement::Else,
            "end" | "}" => Statement::End,
            "for" => Statement::Loop(self.for_loop()?),
            name if assigns => self.assignment(name)?,
            _ if self.rest.iter().any(|word| LOOP_METHODS.contains(word)) => {
                self.rest.push_front(first);
                Statement::Loop(self.block_loop()?)
            }
            other => return Err(unsupported(other)),
        };
        self.take("then");
        Ok(statement)
    }

    fn assignment(&mut self, name: &str) -> Parsed<Statement> {
        let (sign, own) = (self.rest.pop_front(), Expression::Name(name.to_owned()));
        let value = match sign {
            Some("||=") => binary(Operator::Or, own, self.expression()?),
            Some("+=") => binary(Operator::Add, own, self.expression()?),
            _ => self.expression()?,
        };
        Ok(Statement::Assign(name.to_owned(), value))
    }

    fn with_trailing_condition(&mut self, statement: Statement) -> Parsed<Statement> {
        let may_have_one = matches!(statement, Statement::Print(_) | Statement::Assign(..));
        let condition = if may_have_one && self.take("if") {
            self.expression()?
        } else if may_have_one && self.take("unless") {
            Expression::Not(Box::new(self.expression()?))
        } else {
            return Ok(statement);
        };
        Ok(Statement::Guarded(condition, Box::new(statement)))
    }

    /// `for name in list`, after its first word.
    fn for_loop(&mut self) -> Parsed<Loop> {
        let names = vec![self.name()?];
        self.require("in")?;
        let over = self.expression()?;
        self.take("do");
        Ok(Loop { over, names, first_index: 0 })
    }

    /// `list.each do |name|` and its like.
    fn block_loop(&mut self) -> Parsed<Loop> {
        let receiver = self.unary()?;
        self.require(".")?;
        let method = self.rest.pop_front().unwrap_or_default();
        let over = match method {
            "times" => binary(Operator::UpTo, Expression::Int(0), receiver),
            "upto" => binary(Operator::Through, receiver, self.argument()?),
            _ => receiver,
        };
        let (mut has_index, mut first_index) = (method == "each_with_index", 0);
        if self.take(".") {
            self.require("with_index")?;
            has_index = true;
            if self.rest.front() == Some(&"(") {
                let Expression::Int(first) = self.argument()? else {
                    return Err("`with_index` takes a number".into());
                };
                first_index = first;
            }
        }
        if !self.take("{") {
            self.require("do")?;
        }
        let mut names = Vec::new();
        if self.take("|") {
            names.push(self.name()?);
            if self.take(",") {
                names.push(self.name()?);
            }
            self.require("|")?;
        }
        if names.len() > 1 && !has_index {
            return Err("this loop gives one value; `each_with_index` gives the index too".into());
        }
        Ok(Loop { over, names, first_index })
    }

    fn name(&mut self) -> Parsed<String> {
        let word = self.rest.pop_front().ok_or("the tag ends where a name should be")?;
        if is_name(word) { Ok(word.to_owned()) } else { Err(unsupported(word)) }
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.pop_front_if(|next| *next == token).is_some()
    }

    fn require(&mut self, token: &str) -> Parsed<()> {
        match self.rest.pop_front() {
            Some(found) if found == token => Ok(()),
            Some(found) => Err(unsupported(found)),
            None => Err(format!("the tag ends where `{token}` should be")),
        }
    }

    fn count_operation(&mut self) -> Parsed<()> {
        self.operations += 1;
        if self.operations > limits::NESTING {
            return Err(format!("the tag passes the limit of {} operations", limits::NESTING));
        }
        Ok(())
    }

    fn expression(&mut self) -> Parsed<Expression> {
        self.count_operation()?;
        let condition = self.binary(0)?;
        if !self.take("?") {
            return Ok(condition);
        }
        let then = self.expression()?;
        self.require(":")?;
        Ok(Expression::Choice(Box::new([condition, then, self.expression()?])))
    }

    fn binary(&mut self, level: usize) -> Parsed<Expression> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some((_, operator)) = operators.iter().find(|(token, _)| self.take(token)) {
            self.count_operation()?;
            left = binary(*operator, left, self.binary(level + 1)?);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Expression> {
        if self.take("!") {
            self.count_operation()?;
            return Ok(Expression::Not(Box::new(self.unary()?)));
        }
        if self.take("-") {
            self.count_operation()?;
            return Ok(binary(Operator::Subtract, Expression::Int(0), self.unary()?));
        }
        let mut value = self.primary()?;
        loop {
            let begins_loop = self.rest.get(1).is_some_and(|word| LOOP_METHODS.contains(word));
            value = if !begins_loop && self.take(".") {
                self.method(value)?
            } else if self.take("[") {
                let index = self.expression()?;
                self.require("]")?;
                binary(Operator::Index, value, index)
            } else {
                return Ok(value);
            };
        }
    }

    fn method(&mut self, receiver: Expression) -> Parsed<Expression> {
        self.count_operation()?;
        let method = match self.rest.pop_front().unwrap_or_default() {
            "nil?" => Function::IsNil,
            "upcase" => Function::Upcase,
            "downcase" => Function::Downcase,
            "first" => Function::First,
            "last" => Function::Last,
            "size" | "length" | "count" => Function::Size,
            "to_i" => Function::ToInteger,
            "to_s" => Function::ToText,
            "account_number" => Function::AccountNumber,
            "listRegions" => self.regions()?,
            "listAZs" => return Ok(binary(Operator::Zones, receiver, self.region()?)),
            "split" => return Ok(binary(Operator::Split, receiver, self.argument()?)),
            name @ ("muID" | "muUser" | "deploySSHKey") if is_deploy(&receiver) => {
                return Ok(Expression::Name(format!("mu.{name}")));
            }
            other => return Err(unsupported(&format!(".{other}"))),
        };
        Ok(Expression::Call(method, Box::new(receiver)))
    }

    fn argument(&mut self) -> Parsed<Expression> {
        self.require("(")?;
        self.until_parenthesis()
    }

    /// `[a, b]`, after its first bracket.
    fn list(&mut self) -> Parsed<Expression> {
        self.count_operation()?;
        let mut items = Vec::new();
        while !self.take("]") {
            // An item that is one word is no operation, so a list may be long.
            let is_one_word = matches!(self.rest.get(1), Some(&"," | &"]"));
            items.push(if is_one_word { self.primary()? } else { self.expression()? });
            if !self.take(",") {
                self.require("]")?;
                break;
            }
        }
        Ok(Expression::List(items))
    }

    fn regions(&mut self) -> Parsed<Function> {
        if !self.take("(") {
            return Ok(Function::Regions { us_only: false });
        }
        let us_only = self.take("true");
        self.take("false");
        self.require(")").map(|()| Function::Regions { us_only })
    }

    /// What may follow `listAZs`: nothing, `(region)` or `(region: region)`.
    fn region(&mut self) -> Parsed<Expression> {
        if !self.take("(") || self.take(")") {
            return Ok(Expression::Ask(Fact::Region));
        }
        if self.rest.get(1) == Some(&":") {
            ["region", ":"].into_iter().try_for_each(|token| self.require(token))?;
        }
        self.until_parenthesis()
    }

    /// `MU.myVPC` and its like, after the dot.
    fn fact(&mut self) -> Parsed<Expression> {
        Ok(Expression::Ask(match self.rest.pop_front().unwrap_or_default() {
            "curRegion" => Fact::Region,
            "myCloud" => Fact::HostCloud,
            "myVPC" => Fact::HostNetwork,
            other => return Err(unsupported(&format!("MU.{other}"))),
        }))
    }

    /// `MU::Cloud::AWS`, `MU::Cloud.const_get(name)` or `MU::Cloud.availableClouds`, after `MU::`.
    fn cloud(&mut self) -> Parsed<Expression> {
        self.require("Cloud")?;
        let name = if self.take("::") {
            self.require("AWS").map(|()| Expression::Text("AWS".into()))?
        } else if self.rest.get(1) == Some(&"availableClouds") && self.take(".") {
            return self.require("availableClouds").map(|()| Expression::Ask(Fact::Clouds));
        } else {
            [".", "const_get", "("].into_iter().try_for_each(|token| self.require(token))?;
            self.until_parenthesis()?
        };
        Ok(Expression::Call(Function::CloudNamed, Box::new(name)))
    }

    fn primary(&mut self) -> Parsed<Expression> {
        let token = self.rest.pop_front().ok_or("the tag ends where a value should be")?;
        Ok(match token {
            "nil" => Expression::Nil,
            "true" | "false" => Expression::Bool(token == "true"),
            "(" => self.until_parenthesis()?,
            "[" => self.list()?,
            _ if token.starts_with("%w") => {
                let words = token[3..token.len() - 1].split_whitespace();
                Expression::List(words.map(|word| Expression::Text(word.into())).collect())
            }
            "MU" if self.take("::") => self.cloud()?,
            "MU" if self.take(".") => self.fact()?,
            "include" | "parameter?" => {
                let function =
                    if token == "include" { Function::Include } else { Function::WasPassed };
                Expression::Call(function, Box::new(self.argument()?))
            }
            _ if token.len() > 1 && token.starts_with(['"', '\'']) => {
                Expression::Text(unquote(token)?.into())
            }
            _ if is_name(token) && !matches!(self.rest.front(), Some(&"(" | &"::")) => {
                Expression::Name(token.to_owned())
            }
            _ => Expression::Int(token.parse().map_err(|_| unsupported(token))?),
        })
    }

    fn until_parenthesis(&mut self) -> Parsed<Expression> {
        let inner = self.expression()?;
        self.require(")")?;
        Ok(inner)
    }
}

fn binary(operator: Operator, left: Expression, right: Expression) -> Expression {
    Expression::Binary(operator, Box::new([left, right]))
}

/// `$mu`, which a boot script asks about its deploy.
fn is_deploy(receiver: &Expression) -> bool {
    matches!(receiver, Expression::Name(name) if name == "$mu")
}

fn unquote(token: &str) -> Parsed<String> {
    let double = token.starts_with('"');
    let mut characters = token[1..token.len() - 1].chars().peekable();
    let mut text = String::new();
    while let Some(character) = characters.next() {
        match character {
            '#' if double && characters.peek() == Some(&'{') => return Err(unsupported("#{…}")),
            '\\' => match characters.next() {
                Some('n') if double => text.push('\n'),
                Some('t') if double => text.push('\t'),
                Some(escaped) if double || matches!(escaped, '\'' | '\\') => text.push(escaped),
                other => text.extend(std::iter::once('\\').chain(other)),
            },
            _ => text.push(character),
        }
    }
    Ok(text)
}

fn unsupported(token: &str) -> String {
    let token = fit(token, 80);
    format!(
        "mudeck runs no Ruby, and cannot read `{token}` here; a tag may print, assign, compare, \
         count, branch, loop, change case or include"
    )
}
