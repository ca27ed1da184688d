//! Comparing, counting and indexing in a template. Where Ruby would guess, these refuse.

use mudeck_model::text::fit;

use super::statement::Operator;
use super::values::Datum;
use crate::{Span, limits};

fn number(value: &Datum) -> Result<i64, String> {
    match value {
        Datum::Int(number) => Ok(*number),
        Datum::Unknown(name) => Err(format!("`{name}` has no value")),
        _ => Err("this needs a number; a parameter is text until `.to_i` follows it".into()),
    }
}

/// The operators that need both their sides.
pub fn apply(operator: Operator, left: Datum, right: Datum, span: Span) -> Result<Datum, String> {
    match (operator, left.as_text().zip(right.as_text())) {
        (Operator::Equal, _) => Ok(Datum::Bool(left.equals(&right))),
        (Operator::Unequal, _) => Ok(Datum::Bool(!left.equals(&right))),
        (Operator::Add, Some((first, second))) => {
            Ok(Datum::Text(format!("{first}{second}").into()))
        }
        (Operator::Split, Some((text, separator))) => {
            let items = text.split(&**separator).filter(|item| !item.is_empty());
            if items.clone().nth(limits::VALUES).is_some() {
                return Err(format!("this list passes the limit of {} values", limits::VALUES));
            }
            Ok(Datum::list_of(items.map(|item| Datum::Text(item.into())), span))
        }
        (Operator::Split, None) => Err("`split` needs text, and the value is not text".into()),
        _ => on_numbers(operator, number(&left)?, number(&right)?)
            .ok_or_else(|| "this divides by zero, or its result is too large".to_owned()),
    }
}

fn on_numbers(operator: Operator, left: i64, right: i64) -> Option<Datum> {
    // Ruby rounds a quotient down, where Rust rounds it towards zero.
    let quotient = || {
        let is_rounded_up = left.checked_rem(right)? != 0 && (left < 0) != (right < 0);
        Some(left / right - i64::from(is_rounded_up))
    };
    Some(match operator {
        Operator::Less => Datum::Bool(left < right),
        Operator::AtMost => Datum::Bool(left <= right),
        Operator::Greater => Datum::Bool(left > right),
        Operator::AtLeast => Datum::Bool(left >= right),
        Operator::Through => Datum::Range(left..right.checked_add(1)?),
        Operator::UpTo => Datum::Range(left..right),
        Operator::Add => Datum::Int(left.checked_add(right)?),
        Operator::Subtract => Datum::Int(left.checked_sub(right)?),
        Operator::Multiply => Datum::Int(left.checked_mul(right)?),
        Operator::Divide => Datum::Int(quotient()?),
        Operator::Remainder => Datum::Int(left.checked_sub(quotient()?.checked_mul(right)?)?),
        _ => return None,
    })
}

/// An item of a list, counted from its end if negative, or a key of a map.
pub fn index(of: Datum, index: Datum) -> Result<Datum, String> {
    match (&of, of.count(), index.as_text()) {
        (_, Some(count), _) => {
            let index = number(&index)?;
            let distance = usize::try_from(index.unsigned_abs()).ok();
            let place =
                if index < 0 { distance.and_then(|it| count.checked_sub(it)) } else { distance };
            Ok(place.map_or(Datum::Nil, |place| of.item(place)))
        }
        (Datum::List(map), None, Some(key)) => {
            Ok(map.node.find(key).map_or(Datum::Nil, Datum::of_item))
        }
        _ => Err("`[…]` needs a list and a number, or a map and a key".into()),
    }
}

pub fn size(of: &Datum) -> Result<Datum, String> {
    let size = of.count().or(of.as_text().map(|text| text.chars().count()));
    let size = size.ok_or("`size` needs a list, a range or text")?;
    Ok(Datum::Int(size.try_into().unwrap_or(i64::MAX)))
}

/// Ruby takes `three` for 0, which would drop every resource of a loop.
pub fn to_integer(value: &Datum) -> Result<Datum, String> {
    match (value, value.as_text()) {
        (Datum::Nil, _) => Ok(Datum::Int(0)),
        (_, Some(text)) => {
            let complaint = |_| format!("`{}` is not a whole number", fit(text, 80));
            text.trim().parse().map(Datum::Int).map_err(complaint)
        }
        _ => number(value).map(Datum::Int),
    }
}
