//! Patches between two JSON values. A patch is a list of operations, applied in order:
//!
//! | Operation | Effect at `path` |
//! | --- | --- |
//! | `["=", path, value]` | sets it |
//! | `["-", path]` | removes the key |
//! | `["+", path, text]` | appends to the string |
//! | `["~", path, start, removed, items]` | splices the list |

use std::rc::Rc;
use std::slice::from_ref;

use super::{Json, Name};

/// A shorter string is cheaper to write again than to extend.
const MIN_EXTENDED_TEXT: usize = 64;
/// A list that has shrunk by more is cheaper to write again than to search.
const MAX_EDITED_SHRINKAGE: usize = 16;

pub fn diff(before: Option<&Json>, after: &Json) -> Json {
    let mut differ = Differ::default();
    match before {
        Some(before) => differ.value(before, after),
        None => differ.emit("=", from_ref(after)),
    }
    differ.operations.into()
}

#[derive(Default)]
struct Differ {
    path: Vec<Json>,
    operations: Vec<Json>,
}

impl Differ {
    fn emit(&mut self, kind: &str, operands: &[Json]) {
        self.operations.push([kind.into(), self.path.clone().into()].iter().chain(operands).collect::<Json>());
    }

    fn under(&mut self, step: Json, work: impl FnOnce(&mut Self)) {
        self.path.push(step);
        work(self);
        self.path.pop();
    }

    fn value(&mut self, before: &Json, after: &Json) {
        let mark = self.operations.len();
        let edited = match (before, after) {
            _ if before == after => true,
            (Json::List(before), Json::List(after)) => self.list(before, after),
            (Json::Object(before), Json::Object(after)) => self.object(before, after),
            (Json::Text(before), Json::Text(after)) if before.len() >= MIN_EXTENDED_TEXT => {
                after.strip_prefix(&**before).map(|rest| self.emit("+", &[rest.into()])).is_some()
            }
            _ => false,
        };
        if !edited {
            self.operations.truncate(mark);
            self.emit("=", from_ref(after));
        }
    }

    /// Returns whether editing is better than replacing.
    fn object(&mut self, before: &[(Name, Json)], after: &[(Name, Json)]) -> bool {
        let mut kept = 0;
        for (key, old) in before {
            match after.get(kept) {
                Some((name, new)) if name == key => {
                    self.under(key.into(), |differ| differ.value(old, new));
                    kept += 1;
                }
                // A key that has moved is removed here and set again below, in its new place.
                _ => self.under(key.into(), |differ| differ.emit("-", &[])),
            }
        }
        for (key, new) in &after[kept..] {
            self.under(key.into(), |differ| differ.emit("=", from_ref(new)));
        }
        kept * 2 >= before.len()
    }

    /// Returns whether editing is better than replacing.
    fn list(&mut self, before: &[Json], after: &[Json]) -> bool {
        if after.len() * MAX_EDITED_SHRINKAGE < before.len() {
            return false;
        }
        let (mut old, mut new, mut kept) = (0, 0, 0);
        // Keeps the search for matching items linear.
        let mut budget = 2 * (before.len() + after.len());
        while old < before.len() && new < after.len() {
            if before[old] == after[new] {
                (old, new, kept) = (old + 1, new + 1, kept + 1);
            } else if let Some((removed, added)) = realign(&before[old..], &after[new..], &mut budget) {
                self.splice(new, removed, &after[new..new + added]);
                (old, new) = (old + removed, new + added);
            } else {
                self.under(new.into(), |differ| differ.value(&before[old], &after[new]));
                (old, new) = (old + 1, new + 1);
            }
        }
        if old < before.len() || new < after.len() {
            self.splice(new, before.len() - old, &after[new..]);
        }
        kept > 0 || after.len() * 2 >= before.len()
    }

    fn splice(&mut self, start: usize, removed: usize, items: &[Json]) {
        self.emit("~", &[start.into(), removed.into(), items.to_vec().into()]);
    }
}

/// How many items were removed or added at the front. `None` if the first item was edited.
fn realign(before: &[Json], after: &[Json], budget: &mut usize) -> Option<(usize, usize)> {
    let matches = |old: usize, new: usize| before.get(old).is_some_and(|item| after.get(new) == Some(item));
    for distance in 1..before.len().max(after.len()) {
        *budget = budget.checked_sub(1)?;
        if matches(distance, distance) {
            return None;
        } else if matches(distance, 0) {
            return Some((distance, 0));
        } else if matches(0, distance) {
            return Some((0, distance));
        }
    }
    None
}

/// `None` if the patch does not fit the value.
pub fn apply(json: &mut Json, patch: &Json) -> Option<()> {
    let Json::List(operations) = patch else { return None };
    operations.iter().try_for_each(|operation| operate(json, operation.items()))
}

fn operate(root: &mut Json, operation: &[Json]) -> Option<()> {
    let [kind, Json::List(path), operands @ ..] = operation else { return None };
    match (kind.as_str()?, path.split_last(), operands) {
        ("=", Some((Json::Text(key), parents)), [value]) => {
            let parent = find(root, parents).filter(|parent| parent.is_object())?;
            parent.set(key, value);
        }
        ("=", _, [value]) => *find(root, path)? = value.clone(),
        ("-", Some((Json::Text(key), parents)), []) => {
            let Json::Object(fields) = find(root, parents)? else { return None };
            Rc::make_mut(fields).retain(|(name, _)| name != key);
        }
        ("+", _, [Json::Text(rest)]) => {
            let text = find(root, path)?;
            *text = [text.as_str()?, rest].concat().into();
        }
        ("~", _, [start, removed, Json::List(added)]) => {
            let Json::List(items) = find(root, path)? else { return None };
            let start = start.as_count()?;
            let end = start.checked_add(removed.as_count()?).filter(|end| *end <= items.len())?;
            Rc::make_mut(items).splice(start..end, added.iter().cloned());
        }
        _ => return None,
    }
    Some(())
}

fn find<'a>(root: &'a mut Json, path: &[Json]) -> Option<&'a mut Json> {
    path.iter().try_fold(root, |json, step| match (json, step) {
        (Json::List(items), _) => Rc::make_mut(items).get_mut(step.as_count()?),
        (Json::Object(fields), Json::Text(key)) => {
            Rc::make_mut(fields).iter_mut().find(|(name, _)| name == key).map(|(_, value)| value)
        }
        _ => None,
    })
}
