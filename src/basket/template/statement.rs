//! What a tag says, once it has been parsed.

use std::sync::Arc;

#[derive(Debug)]
pub enum Statement {
    If(Expression),
    Elsif(Expression),
    Else,
    End,
    Assign(String, Expression),
    Print(Expression),
    Loop(Loop),
    /// A print or an assignment with a trailing `if` or `unless`.
    Guarded(Expression, Box<Statement>),
    Nothing,
}

#[derive(Debug)]
pub struct Loop {
    pub over: Expression,
    /// What the body calls the item, and then its index.
    pub names: Vec<String>,
    pub first_index: i64,
}

#[derive(Debug)]
pub enum Expression {
    Nil,
    /// It stands for Ruby that could not be read.
    Invalid,
    Ask(Fact),
    Bool(bool),
    Int(i64),
    Text(Arc<str>),
    Name(String),
    Not(Box<Expression>),
    Binary(Operator, Box<[Expression; 2]>),
    Choice(Box<[Expression; 3]>),
    Call(Function, Box<Expression>),
    List(Vec<Expression>),
}

/// What a method of `MU` itself gives.
#[derive(Clone, Copy, Debug)]
pub enum Fact {
    Region,
    HostCloud,
    HostNetwork,
    Clouds,
}

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    Or,
    And,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    /// `..`
    Through,
    /// `...`
    UpTo,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Index,
    Split,
    /// `listAZs`, of a cloud and a region.
    Zones,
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
    Size,
    ToInteger,
    ToText,
}
