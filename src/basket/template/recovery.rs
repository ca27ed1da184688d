//! What to do in place of a tag that cannot be read, so that it is one mistake and the rest of the
//! file is still checked: its blocks are entered once, and its values are invalid.

use super::statement::{Expression, Loop, Statement};
use super::syntax;
use super::tokens::{self, is_name};
use crate::limits;

const OPENERS: [&str; 9] =
    ["if", "unless", "case", "while", "until", "begin", "def", "class", "module"];

pub fn stand_ins(tag: &str) -> Vec<Statement> {
    let tag = tag.trim_matches('-');
    if let Ok(statement) = syntax::parse(tag) {
        return vec![statement];
    }
    let (prints, code) = tag.strip_prefix('=').map_or((false, tag), |code| (true, code));
    let words = tokens::split(code).unwrap_or_else(|_| code.split_whitespace().collect());
    let first = words.iter().copied().find(|word| *word != "\n").unwrap_or_default();
    let mut statements = match first {
        _ if prints => vec![Statement::Print(Expression::Invalid)],
        "elsif" | "when" | "rescue" => vec![Statement::Elsif(Expression::Bool(true))],
        "else" => vec![Statement::Else],
        _ => Vec::new(),
    };
    let mut opened = Vec::new();
    // Whether the next word begins a statement, and whether a `do` would belong to a keyword.
    let (mut is_at_start, mut is_in_heading) = (true, false);
    for (index, &word) in words.iter().enumerate() {
        let rest = &words[index + 1..];
        match word {
            "for" if is_at_start => opened.push(once(rest)),
            "do" | "{" if !is_in_heading => {
                opened.push(once(rest.strip_prefix(&["|"]).unwrap_or(&[])))
            }
            // The first `when` is the arm that is entered.
            _ if is_at_start && OPENERS.contains(&word) => {
                opened.push(Statement::If(Expression::Bool(word != "case")));
            }
            "end" | "}" if !is_in_heading => {
                statements.extend(opened.pop().is_none().then_some(Statement::End))
            }
            _ if is_name(word) && matches!(rest.first(), Some(&"=" | &"||=" | &"+=")) => {
                statements.push(Statement::Assign(word.to_owned(), Expression::Invalid));
            }
            _ => {}
        }
        is_in_heading = match word {
            "for" | "while" | "until" => is_at_start,
            "\n" | ";" | "do" => false,
            _ => is_in_heading,
        };
        is_at_start = matches!(word, "\n" | ";" | "=");
    }
    statements.extend(opened);
    statements
}

/// A loop of one round, whose names are the first of these words.
fn once(words: &[&str]) -> Statement {
    let listed = words.iter().take(limits::NESTING).take_while(|word| !["|", "in"].contains(word));
    let names = listed.filter(|word| is_name(word)).map(|word| word.to_string()).collect();
    Statement::Loop(Loop {
        over: Expression::List(vec![Expression::Invalid]),
        names,
        first_index: 0,
    })
}
