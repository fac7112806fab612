//! Writing. The check of each head travels with its write, and a mismatch aborts the transaction.

use std::rc::Rc;

use futures::channel::oneshot;
use futures::future::select;
use gloo_events::EventListener;
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use web_sys::{EventTarget, IdbDatabase, IdbKeyRange, IdbRequest, IdbTransaction, IdbTransactionMode};

use super::IndexedDb;
use super::connection::from_exception;
use super::layout::{HEADS, ROWS, read_head, row_key, write_head};
use crate::journal::Write;
use crate::{Code, Result};

/// Keeps a transaction short enough to show that the database is alive.
const MAX_BATCH: usize = 500;

pub struct Request {
    pub write: Rc<Write>,
    pub done: oneshot::Sender<Result<bool>>,
}

impl IndexedDb {
    fn next_batch(&self) -> Option<Vec<Request>> {
        let mut batch = self.waiting.take();
        self.waiting.replace(batch.split_off(batch.len().min(MAX_BATCH)));
        (!batch.is_empty()).then_some(batch)
    }

    /// Writes that are ready together share a transaction.
    pub(super) async fn commit_waiting(self: Rc<Self>) {
        let mut batches = Vec::new();
        while let Some(mut batch) = batches.pop().or_else(|| self.next_batch()) {
            let connection = self.connection();
            let opened = connection.writer().await;
            // A write whose caller has been told of a failure must not land long afterwards.
            batch.retain(|request| !request.done.is_canceled());
            let result = async { transact(&opened?.database, &batch).await }.await;
            self.review(&connection, &result);
            match result {
                // A write that does not fit must not fail the others.
                Err(error) if error.code() == Code::StorageFull && batch.len() > 1 => {
                    batches.extend(batch.into_iter().rev().map(|request| vec![request]))
                }
                Err(error) => batch.into_iter().for_each(|request| drop(request.done.send(Err(error.clone())))),
                Ok(matches) => {
                    let (committed, mut again) = (!matches.contains(&false), Vec::new());
                    for (request, matched) in batch.into_iter().zip(matches) {
                        if committed || !matched { drop(request.done.send(Ok(committed))) } else { again.push(request) }
                    }
                    batches.extend(Some(again).filter(|again| !again.is_empty()));
                }
            }
        }
        self.is_committing.set(false);
    }
}

/// Whether each head was as expected. Nothing is written unless all were.
async fn transact(database: &IdbDatabase, batch: &[Request]) -> Result<Vec<bool>> {
    let transaction = database
        .transaction_with_str_sequence_and_mode(&tuple![HEADS, ROWS], IdbTransactionMode::Readwrite)
        .map_err(from_exception)?;
    // Without the abort, the requests sent so far would be committed.
    let abandon = |exception| {
        let _ = transaction.abort();
        from_exception(exception)
    };
    let checks = batch
        .iter()
        .map(|request| send(&transaction, &request.write))
        .collect::<Result<Vec<_>, _>>()
        .map_err(abandon)?;

    let (_on_abort, mut aborted) = once(&transaction, "abort", || {});
    let (_on_complete, completed) = once(&transaction, "complete", || {});
    let Some(last) = checks.last().cloned() else { return Ok(Vec::new()) };
    let expected: Vec<_> = batch.iter().map(|request| request.write.expect).collect();
    let deciding = transaction.clone();
    // Deciding inside the event keeps the transaction active, whatever the executor does.
    let (_on_checked, mut checked) = once(&last, "success", move || {
        let found = |check: &IdbRequest| {
            check.result().ok().filter(|head| !head.is_undefined()).map(|head| read_head(&head).1.end)
        };
        let matches: Vec<_> = checks.iter().zip(expected).map(|(check, expected)| found(check) == expected).collect();
        // There is no `commit()` here: Firefox would then keep the head though a row had failed to fit.
        if matches.contains(&false) {
            let _ = deciding.abort();
        }
        matches
    });

    let is_complete = matches!(select(completed, &mut aborted).await, futures::future::Either::Left(_));
    match checked.try_recv() {
        Ok(Some(matches)) if is_complete || matches.contains(&false) => Ok(matches),
        _ => Err(from_exception(transaction.error().into())),
    }
}

/// Returns the request that reads the head as it was.
fn send(transaction: &IdbTransaction, write: &Write) -> Result<IdbRequest, JsValue> {
    let (heads, rows) = (transaction.object_store(HEADS)?, transaction.object_store(ROWS)?);
    let log = JsValue::from(&write.log);
    let check = heads.get(&log)?;
    if !write.discard.is_empty() {
        let [start, end] = [write.discard.start, write.discard.end].map(|row| row_key(&log, row));
        rows.delete(&IdbKeyRange::bound_with_lower_open_and_upper_open(&start, &end, false, true)?.into())?;
    }
    for (number, row) in write.numbered_rows() {
        rows.put_with_key(&Uint8Array::from(row), &row_key(&log, number))?;
    }
    match &write.head {
        Some(head) => heads.put_with_key(&write_head(&log, head), &log)?,
        None => heads.delete(&log)?,
    };
    Ok(check)
}

fn once<T: 'static>(
    target: &EventTarget,
    event: &'static str,
    then: impl FnOnce() -> T + 'static,
) -> (EventListener, oneshot::Receiver<T>) {
    let (sender, receiver) = oneshot::channel();
    (EventListener::once(target, event, move |_| drop(sender.send(then()))), receiver)
}
