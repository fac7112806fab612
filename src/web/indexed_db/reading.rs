//! Reading logs, with what waits for them in the inbox. It stores nothing, so it works on a full disk.

use js_sys::Array;
use wasm_bindgen::prelude::*;
use web_sys::{IdbDatabase, IdbRequest, IdbTransaction};

use super::inbox::{Inbox, InboxRequests};
use super::job::{Answer, Read};
use super::layout::{HEADS, INBOX, ROWS, found_head, read_bytes, read_run, row_keys};
use super::request::Attempt;

/// Also says whether the inbox needs filing.
pub async fn read(database: &IdbDatabase, reads: &[&Read]) -> Attempt<(Vec<Answer>, bool)> {
    let transaction = database.transaction_with_str_sequence(&tuple![HEADS, ROWS, INBOX])?;
    let sent = reads.iter().map(|read| read.send(&transaction)).collect::<Attempt<Vec<_>>>()?;
    let inbox = InboxRequests::within(&transaction)?.inbox().await?;
    let found = reads.iter().zip(sent).map(|(read, sent)| read.gather(sent, &inbox)).collect::<Attempt<_>>()?;
    Ok((found, inbox.needs_filing()))
}

struct Sent {
    head: IdbRequest,
    /// The records that end within the rows, and the next, which may be a run that starts there.
    records: Option<(IdbRequest, IdbRequest)>,
}

impl Read {
    fn send(&self, transaction: &IdbTransaction) -> Attempt<Sent> {
        let mut sent = Sent { head: transaction.object_store(HEADS)?.get(&(*self.log).into())?, records: None };
        if !self.rows.is_empty() {
            let (rows, beyond) = (transaction.object_store(ROWS)?, self.rows.end.min(u32::MAX - 1)..u32::MAX);
            let within = rows.get_all_with_key(&row_keys(&self.log, &self.rows)?)?;
            sent.records = Some((within, rows.get(&row_keys(&self.log, &beyond)?)?));
        }
        Ok(sent)
    }

    fn gather(&self, sent: Sent, inbox: &Inbox) -> Attempt<Answer> {
        let mut found = Answer { head: found_head(&sent.head.result()?), ..Answer::default() };
        if let Some((within, next)) = sent.records {
            for record in within.result()?.unchecked_into::<Array>() {
                match read_run(&record) {
                    Some((first, run)) => self.pick(first, &run, &mut found.rows),
                    None => found.rows.push(read_bytes(&record)),
                }
            }
            read_run(&next.result()?).iter().for_each(|(first, run)| self.pick(*first, run, &mut found.rows));
        }
        if let Some(unfiled) = inbox.unfiled(&self.log)
            && let Some(filed) = found.head.take()
        {
            self.pick(unfiled.first_row(&filed), &unfiled.rows, &mut found.rows);
            found.head = Some(unfiled.head(filed));
        }
        Ok(found)
    }

    fn pick(&self, first: u32, run: &[JsValue], picked: &mut Vec<Vec<u8>>) {
        let wanted = (first..u32::MAX).zip(run).filter(|(number, _)| self.rows.contains(number));
        picked.extend(wanted.map(|(_, row)| read_bytes(row)));
    }
}
