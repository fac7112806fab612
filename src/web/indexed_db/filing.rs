//! The commit that can do anything. It empties the inbox into the logs, and then checks and applies each write.

use fnv::FnvHashMap;
use js_sys::Uint8Array;
use web_sys::{IdbDatabase, IdbObjectStore, IdbRequest, IdbTransaction, IdbTransactionMode};

use super::append::Appender;
use super::inbox::{Inbox, InboxRequests};
use super::layout::{HEADS, INBOX, ROWS, found_head, row_key, row_keys, write_head, write_run};
use super::request::{Attempt, answer, completion};
use crate::journal::{Head, Write};
use crate::state::Name;
use crate::web::bridge::list;

/// How many logs stay on the roster though nothing has been added to them.
const MAX_IDLE_LOGS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Manner {
    Usual,
    /// No log joins the roster, so connections that take turns do not void each other's entries.
    Crowded,
    /// The disk is full and the write is a deletion, which must work without storing a byte.
    Frugal,
}

pub struct Filed {
    /// For each write.
    pub applied: Vec<bool>,
    pub appender: Option<Appender>,
}

pub async fn file(database: &IdbDatabase, writes: &[&Write], manner: Manner) -> Attempt<Filed> {
    let transaction =
        database.transaction_with_str_sequence_and_mode(&tuple![HEADS, ROWS, INBOX], IdbTransactionMode::Readwrite)?;
    let mut filing = Filing {
        heads: transaction.object_store(HEADS)?,
        rows: transaction.object_store(ROWS)?,
        inbox: transaction.object_store(INBOX)?,
        logs: FnvHashMap::default(),
    };
    // Without the abort, the requests sent so far would be committed.
    let (applied, roster) = filing.send(&transaction, writes, manner).await.inspect_err(|_| _ = transaction.abort())?;
    // There is no `commit()` here: Firefox would then keep a head though its row had failed to fit.
    completion(&transaction).await?;
    let appender = roster.and_then(|(added, logs)| {
        let ends = logs.into_iter().filter_map(|name| Some((name.clone(), filing.head(&name)?.end)));
        Some(Appender::after(added.result().ok()?.as_f64()?, ends.collect()))
    });
    Ok(Filed { applied, appender })
}

struct Filing {
    heads: IdbObjectStore,
    rows: IdbObjectStore,
    inbox: IdbObjectStore,
    logs: FnvHashMap<Name, Log>,
}

#[derive(Default)]
struct Log {
    head: Option<Head>,
    is_changed: bool,
    is_growing: bool,
}

/// The request that adds a new roster, and the names on it.
type Roster = (IdbRequest, Vec<Name>);

impl Filing {
    async fn send(
        &mut self,
        transaction: &IdbTransaction,
        writes: &[&Write],
        manner: Manner,
    ) -> Attempt<(Vec<bool>, Option<Roster>)> {
        let requests = InboxRequests::within(transaction)?;
        self.load(&writes.iter().map(|write| write.log.clone()).collect::<Vec<_>>()).await?;
        let inbox = requests.inbox().await?;
        self.load(&inbox.roster).await?;

        inbox.roster.iter().try_for_each(|name| self.take_over(name, &inbox, manner))?;
        let applied = writes.iter().map(|write| self.apply(write)).collect::<Attempt<_>>()?;
        for (name, Log { head, .. }) in self.logs.iter().filter(|(_, log)| log.is_changed) {
            match head {
                Some(head) => self.heads.put_with_key(&write_head(name, head), &(**name).into())?,
                None => self.heads.delete(&(**name).into())?,
            };
        }
        let roster = match manner {
            Manner::Frugal => self.drop_void_entries(&inbox).map(|()| None)?,
            _ => self.renew_roster(&inbox, manner)?,
        };
        Ok((applied, roster))
    }

    async fn load(&mut self, names: &[Name]) -> Attempt<()> {
        let mut asked = Vec::new();
        for name in names.iter().filter(|name| !self.logs.contains_key(*name)) {
            asked.push((name, self.heads.get(&(**name).into())?));
        }
        for (name, request) in asked.iter().rev() {
            self.logs.insert((*name).clone(), Log { head: found_head(&answer(request).await?), ..Log::default() });
        }
        Ok(())
    }

    fn head(&self, name: &str) -> Option<&Head> {
        self.logs.get(name)?.head.as_ref()
    }

    fn take_over(&mut self, name: &str, inbox: &Inbox, manner: Manner) -> Attempt<()> {
        let Some((log, unfiled)) = self.logs.get_mut(name).zip(inbox.unfiled(name)) else { return Ok(()) };
        let Some(filed) = log.head.take() else { return Ok(()) };
        let first = unfiled.first_row(&filed);
        let is_filed = manner != Manner::Frugal;
        *log = Log { head: Some(unfiled.head(filed)), is_changed: is_filed, is_growing: true };
        if let Some(more) = (unfiled.rows.len() as u32).checked_sub(1).filter(|_| is_filed) {
            self.rows.put_with_key(&write_run(first, &unfiled.rows), &row_key(name, first.saturating_add(more)))?;
        }
        Ok(())
    }

    fn apply(&mut self, write: &Write) -> Attempt<bool> {
        let is_as_expected = |log: &&mut Log| log.head.as_ref().map(|head| head.end) == write.expect;
        let Some(log) = self.logs.get_mut(&*write.log).filter(is_as_expected) else { return Ok(false) };
        if !write.discard.is_empty() {
            self.rows.delete(&row_keys(&write.log, &write.discard)?)?;
        }
        for (number, row) in write.numbered_rows() {
            self.rows.put_with_key(&Uint8Array::from(row), &row_key(&write.log, number))?;
        }
        *log = Log { head: write.head.clone(), is_changed: true, is_growing: !write.rows.is_empty() };
        Ok(true)
    }

    /// A new roster also voids what any other connection appends next, so it is made only for a reason.
    fn renew_roster(&self, inbox: &Inbox, manner: Manner) -> Attempt<Option<Roster>> {
        let growing = self.logs.iter().filter(|(_, log)| log.is_growing && manner == Manner::Usual);
        let mut names: Vec<_> = growing.map(|(name, _)| name.clone()).collect();
        let is_as_enrolled = |name: &Name| self.logs.get(name).is_some_and(|log| log.head.is_some() && !log.is_changed);
        if names.is_empty() && !inbox.needs_filing() && inbox.roster.iter().all(is_as_enrolled) {
            return Ok(None);
        }
        names.extend(inbox.roster.iter().filter(|name| is_as_enrolled(name)).take(MAX_IDLE_LOGS).cloned());
        self.inbox.clear()?;
        let added = self.inbox.put(&list(&names, |name| (**name).into()))?;
        // An empty roster has done its job by using up a number.
        if names.is_empty() {
            self.inbox.clear()?;
        }
        Ok(Some((added, names)))
    }

    fn drop_void_entries(&self, inbox: &Inbox) -> Attempt<()> {
        let is_void = |names: &[Name]| !names.is_empty() && names.iter().all(|name| self.head(name).is_none());
        let mut void = inbox.entries.iter().filter(|(_, names)| is_void(names));
        void.try_for_each(|(number, _)| self.inbox.delete(number).map(drop))
    }
}
