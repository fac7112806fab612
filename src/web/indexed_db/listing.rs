//! Listing logs by their filed heads.

use futures::future::join;
use rexie::{Direction, KeyRange, Rexie, Store, TransactionMode};
use wasm_bindgen::prelude::*;

use super::job::Answer;
use super::layout::{BY_UPDATE, HEADS, INBOX, log_of, read_head};
use crate::journal::Listing;

pub async fn list(database: &Rexie, listing: &Listing) -> rexie::Result<Answer> {
    let transaction = database.transaction(&[HEADS, INBOX], TransactionMode::ReadOnly)?;
    let (heads, inbox) = (transaction.store(HEADS)?, transaction.store(INBOX)?);
    let (heads, inbox) = join(stored_heads(&heads, listing), inbox.get_all(None, Some(2))).await;
    let listed = heads?.iter().map(|head| (log_of(head).unwrap_or_default(), read_head(head))).collect();
    // The first record is the roster.
    Ok(Answer { listed, needs_filing: inbox?.len() > 1, ..Answer::default() })
}

async fn stored_heads(heads: &Store, listing: &Listing) -> rexie::Result<Vec<JsValue>> {
    match listing {
        Listing::Recent { limit: 0, .. } => Ok(Vec::new()),
        Listing::Recent { before, limit } => {
            let before = before.as_ref().map(|before| tuple![before.updated as f64, &before.name]);
            let range = before.map(|key| KeyRange::upper_bound(&key, Some(true))).transpose()?;
            let found = heads.index(BY_UPDATE)?.scan(range, Some(*limit), None, Some(Direction::Prev)).await?;
            Ok(found.into_iter().map(|(_, head)| head).collect())
        }
        Listing::Prefix(prefix) => {
            // An array sorts after every string.
            let end = after_prefix(prefix).map_or_else(|| tuple![], JsValue::from);
            heads.get_all(Some(KeyRange::bound(&prefix.into(), &end, None, Some(true))?), None).await
        }
    }
}

/// The first string that sorts after all that start with `prefix`.
fn after_prefix(prefix: &str) -> Option<String> {
    let mut bound = prefix.to_owned();
    let last = bound.pop()?;
    bound.push(char::from_u32(u32::from(last) + 1)?);
    Some(bound)
}
