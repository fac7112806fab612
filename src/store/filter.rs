use std::cmp::Ordering;

use crate::Result;
use crate::error::fail;
use crate::state::Json;

pub fn passes(item: &str, filter: &Json) -> Result<bool> {
    if filter.fields().is_empty() {
        return Ok(true);
    }
    not_in_widget!();
    let item = Json::parse_lossy(item).unwrap_or_default();
    for (key, condition) in filter.fields() {
        if !holds(item.get(key), condition)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn holds(value: Option<&Json>, condition: &Json) -> Result<bool> {
    // The bare key `$` is a type's tag, not an operator.
    if !condition.fields().iter().any(|(key, _)| key.starts_with('$') && key.len() > 1) {
        return Ok(value == Some(condition));
    }
    condition.fields().iter().try_fold(true, |so_far, (operator, operand)| {
        let order = value.and_then(|value| compare(value, operand));
        let is_listed = || value.is_some_and(|value| operand.items().contains(value));
        Ok(so_far
            & match &**operator {
                "$eq" => value == Some(operand),
                "$ne" => value != Some(operand),
                "$gt" => order.is_some_and(Ordering::is_gt),
                "$gte" => order.is_some_and(Ordering::is_ge),
                "$lt" => order.is_some_and(Ordering::is_lt),
                "$lte" => order.is_some_and(Ordering::is_le),
                "$in" => is_listed(),
                "$nin" => !is_listed(),
                _ => {
                    return Err(fail!(
                        InvalidArgument,
                        "A filter has no operator {operator}. Use $eq, $ne, $gt, $gte, $lt, $lte, $in or $nin."
                    ));
                }
            })
    })
}

fn compare(a: &Json, b: &Json) -> Option<Ordering> {
    match (a, b) {
        (Json::Number(a), Json::Number(b)) => a.partial_cmp(b),
        (Json::Text(a), Json::Text(b)) => Some(a.cmp(b)),
        _ if a["$"].text() == "Date" && b["$"].text() == "Date" => compare(&a["v"], &b["v"]),
        _ => None,
    }
}
