//! The subset of Ruby that may stand inside a tag.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::limits;

#[derive(Debug)]
pub enum Statement {
    If(Expression),
    Elsif(Expression),
    Else,
    End,
    Assign(String, Expression),
    Print(Expression),
    Nothing,
}

#[derive(Debug)]
pub enum Expression {
    Nil,
    Bool(bool),
    Int(i64),
    Text(Arc<str>),
    Name(String),
    Not(Box<Expression>),
    Binary(Operator, Box<[Expression; 2]>),
    Choice(Box<[Expression; 3]>),
    Call(Function, Box<Expression>),
}

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    Or,
    And,
    Equal,
    Unequal,
}

#[derive(Clone, Copy, Debug)]
pub enum Function {
    IsNil,
    Upcase,
    Downcase,
    Include,
    WasPassed,
    /// `MU::Cloud.const_get`.
    CloudNamed,
    AccountNumber,
    Regions {
        us_only: bool,
    },
    First,
    Last,
}

/// From the loosest binding to the tightest.
const OPERATORS: [&[(&str, Operator)]; 3] = [
    &[("||", Operator::Or), ("or", Operator::Or)],
    &[("&&", Operator::And), ("and", Operator::And)],
    &[("==", Operator::Equal), ("!=", Operator::Unequal)],
];

#[expect(clippy::expect_used, reason = "the pattern is a constant")]
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let strings = r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"#;
    let comments = r"#[^\n]*";
    let words = r"nil\?|parameter\?|-?[0-9]+(?:\.[0-9]+)?|\$?[A-Za-z0-9_]+";
    let operators = r"==|!=|&&|\|\||::|\S";
    Regex::new(&format!("(?s){strings}|{comments}|{words}|{operators}")).expect("a valid pattern")
});

type Parsed<T> = Result<T, String>;

struct Tokens<'a> {
    rest: std::iter::Peekable<std::vec::IntoIter<&'a str>>,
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
    let words: Vec<_> = TOKEN
        .find_iter(code)
        .map(|token| token.as_str())
        .filter(|word| !word.starts_with('#'))
        .collect();
    let assigns = words.get(1) == Some(&"=") && is_name(words[0]);
    let mut tokens = Tokens { rest: words.into_iter().peekable(), operations: 0 };
    let statement =
        if prints { Statement::Print(tokens.expression()?) } else { tokens.statement(assigns)? };
    tokens.rest.next().map_or(Ok(statement), |extra| Err(unsupported(extra)))
}

impl Tokens<'_> {
    fn statement(&mut self, assigns: bool) -> Parsed<Statement> {
        let Some(first) = self.rest.next() else { return Ok(Statement::Nothing) };
        let statement = match first {
            "if" => Statement::If(self.expression()?),
            "unless" => Statement::If(Expression::Not(Box::new(self.expression()?))),
            "elsif" => Statement::Elsif(self.expression()?),
            "else" => Statement::Else,
            "end" => Statement::End,
            name if assigns && self.take("=") => {
                Statement::Assign(name.to_owned(), self.expression()?)
            }
            other => return Err(unsupported(other)),
        };
        self.take("then");
        Ok(statement)
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.next_if_eq(&token).is_some()
    }

    fn require(&mut self, token: &str) -> Parsed<()> {
        match self.rest.next() {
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
            left = Expression::Binary(*operator, Box::new([left, self.binary(level + 1)?]));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Expression> {
        if self.take("!") {
            self.count_operation()?;
            return Ok(Expression::Not(Box::new(self.unary()?)));
        }
        let mut value = self.primary()?;
        while self.take(".") {
            self.count_operation()?;
            let method = match self.rest.next().unwrap_or_default() {
                "nil?" => Function::IsNil,
                "upcase" => Function::Upcase,
                "downcase" => Function::Downcase,
                "first" => Function::First,
                "last" => Function::Last,
                "account_number" => Function::AccountNumber,
                "listRegions" => self.regions()?,
                other => return Err(unsupported(&format!(".{other}"))),
            };
            value = Expression::Call(method, Box::new(value));
        }
        Ok(value)
    }

    fn regions(&mut self) -> Parsed<Function> {
        if !self.take("(") {
            return Ok(Function::Regions { us_only: false });
        }
        let us_only = self.take("true");
        self.take("false");
        self.require(")").map(|()| Function::Regions { us_only })
    }

    /// `MU::Cloud::AWS` or `MU::Cloud.const_get(name)`, after its first word.
    fn cloud(&mut self) -> Parsed<Expression> {
        self.require("Cloud")?;
        let name = if self.take("::") {
            self.require("AWS").map(|()| Expression::Text("AWS".into()))?
        } else {
            [".", "const_get", "("].into_iter().try_for_each(|token| self.require(token))?;
            self.until_parenthesis()?
        };
        Ok(Expression::Call(Function::CloudNamed, Box::new(name)))
    }

    fn primary(&mut self) -> Parsed<Expression> {
        let token = self.rest.next().ok_or("the tag ends where a value should be")?;
        Ok(match token {
            "nil" => Expression::Nil,
            "true" | "false" => Expression::Bool(token == "true"),
            "(" => self.until_parenthesis()?,
            "MU" if self.take("::") => self.cloud()?,
            "include" | "parameter?" => {
                let function =
                    if token == "include" { Function::Include } else { Function::WasPassed };
                self.require("(")?;
                Expression::Call(function, Box::new(self.until_parenthesis()?))
            }
            _ if token.len() > 1 && token.starts_with(['"', '\'']) => {
                Expression::Text(unquote(token)?.into())
            }
            _ if is_name(token) && !matches!(self.rest.peek(), Some(&"(" | &"::")) => {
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

fn is_name(token: &str) -> bool {
    token
        .trim_start_matches('$')
        .starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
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
    format!(
        "mudeck runs no Ruby, and cannot read `{token}` here; a tag may print, assign, compare, \
         branch, change case or include"
    )
}
