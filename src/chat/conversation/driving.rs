//! Working out what is due, and running the graph for it.

use std::pin::pin;
use std::rc::Rc;

use futures::StreamExt;
use futures::channel::mpsc;
use futures::future::{Either, select};

use super::{Inner, Part, Signal, Wake};
use crate::chat::screen::{Status, contains};
use crate::chat::shelf::is_storage_fault;
use crate::graph::START;
use crate::run::{Config, Input, Resume, TaskInfo};
use crate::state::Json;
use crate::support::{APPLY, CONFIRM, Index, flag, last_question, note_of, pending_card};
use crate::{Code, Error, Result, object};

impl Inner {
    pub(super) async fn work(self: Rc<Self>, mut woken: mpsc::UnboundedReceiver<Wake>) {
        let mut may_retry = false;
        loop {
            let trouble = self.catch_up(may_retry, &mut woken).await.err();
            match &trouble {
                Some(error) if is_storage_fault(error) => self.signal(Signal::StorageFailed(error.clone())),
                Some(error) => {
                    self.set_status(Status::Failed { code: error.name().into(), message: error.message().into() })
                }
                None => {}
            }
            // A failure that the thread does not record waits here for the shopper.
            loop {
                let Some(wake) = woken.next().await else { return };
                may_retry = wake == Wake::Retry || trouble.is_some();
                if trouble.is_none() || wake != Wake::Thread {
                    break;
                }
            }
            if trouble.is_some_and(|error| error.code() == Code::Damaged) {
                // If this fails, the next look says so.
                let _ = self.shelf.saver.recover_thread(&self.id).await;
            }
        }
    }

    /// Runs the graph until nothing is due. A step that failed is run again only if `may_retry`.
    async fn catch_up(self: &Rc<Self>, mut may_retry: bool, woken: &mut mpsc::UnboundedReceiver<Wake>) -> Result<()> {
        let mut run_error: Option<Error> = None;
        loop {
            while let Ok(wake) = woken.try_recv() {
                may_retry |= wake == Wake::Retry;
            }
            let tasks = self.look().await?;
            let task = tasks.first();
            let failure = task.and_then(|task| task.error.as_ref());
            let is_recorded = |error: &Error| {
                failure.is_some_and(|failure| *failure.name == *error.name())
                    && task.is_some_and(|task| &*task.node != START)
            };
            if let Some(error) = run_error.take().filter(|error| is_storage_fault(error) || !is_recorded(error)) {
                return Err(error);
            }
            let Some(input) = self.next_input(task, std::mem::take(&mut may_retry)) else {
                self.set_status(failure.map_or(Status::Idle, |failure| Status::Failed {
                    code: failure.name.clone(),
                    message: failure.message.clone(),
                }));
                return Ok(());
            };
            // Another tab has taken the thread over, or has given the same answer.
            let is_overtaken = |error: &Error| matches!(error.code(), Code::ThreadLost | Code::StaleAnswer);
            run_error = self.run(input, woken).await.err().filter(|error| !is_overtaken(error));
            self.part.set(Part::Unknown);
        }
    }

    /// Shows the thread and the outbox, which it rids of what is delivered or too late. Gives the tasks that are due.
    async fn look(&self) -> Result<Vec<TaskInfo>> {
        let outbox = self.shelf.outbox(&self.id);
        // The outbox is read first: a message that has left it is in the thread by then.
        let posted = Json::from(outbox.messages().await?);
        let (transcript, tasks) = match self.shelf.graph.state(&*self.id).await? {
            Some(present) => (present.values.json()["messages"].clone(), present.tasks),
            None => Default::default(),
        };
        let is_replying = tasks.first().is_some_and(|task| ![CONFIRM, APPLY].contains(&&*task.node));
        let mut waiting = Vec::new();
        for message in posted.items() {
            let is_wanted = match (&note_of(message)["answers"], flag(message, "stops")) {
                (Json::Null, Json::Null) => true,
                (Json::Null, turn) if contains(&transcript, turn.text()) => {
                    is_replying && *turn == last_question(&transcript)["id"]
                }
                (Json::Null, turn) => contains(&posted, turn.text()),
                (card, _) => pending_card(&transcript).is_some_and(|pending| pending["id"] == *card),
            };
            if is_wanted && !contains(&transcript, message["id"].text()) {
                waiting.push(message.clone());
            } else {
                outbox.remove(message).await?;
            }
        }
        self.show(|screen| {
            screen.set_transcript(&transcript);
            screen.set_waiting(waiting);
        });
        let entry = Index::entry(&self.id, &transcript);
        if self.filed.replace(entry.clone()) != entry
            && let Some(entry) = entry
        {
            self.shelf.index().put(&entry).await?;
            self.signal(Signal::Filed);
        }
        Ok(tasks)
    }

    /// The message that stops the reply in hand, if the shopper has posted one.
    fn stopper(&self) -> Option<Json> {
        let screen = self.screen.borrow();
        let turn = &last_question(screen.transcript())["id"];
        screen.waiting().iter().find(|message| !turn.is_null() && flag(message, "stops") == turn).cloned()
    }

    fn next_input(&self, task: Option<&TaskInfo>, may_retry: bool) -> Option<Input> {
        let say = |messages: Vec<Json>| Some(object! { "messages": messages }.into());
        if let Some(stopper) = self.stopper() {
            return say(vec![stopper]);
        }
        let screen = self.screen.borrow();
        let next = screen.waiting().iter().find(|message| flag(message, "stops").is_null());
        let answer = next.and_then(|message| note_of(message).get("isConfirmed"));
        match (task, task.and_then(|task| task.interrupts.first()).zip(answer)) {
            (_, Some((question, answer))) => {
                let answers = vec![(question.id.clone(), answer.clone().into())];
                Some(Input::Command { resume: Some(Resume::ById(answers)), update: None })
            }
            // Only the same step has the same keys, with which a reply is rejoined.
            (Some(task), _) if task.error.is_none() && task.interrupts.is_empty() && !may_retry => {
                Some(Input::Continue)
            }
            (Some(task), _) if may_retry && (next.is_none() || task.error.is_none()) => say(Vec::new()),
            _ => say(vec![next?.clone()]),
        }
    }

    /// Ends early if the shopper stops the reply.
    async fn run(self: &Rc<Self>, input: Input, woken: &mut mpsc::UnboundedReceiver<Wake>) -> Result<()> {
        let is_stopping = self.stopper().is_some();
        self.screen.borrow_mut().draft.take_if(|_| !is_stopping);
        self.set_status(Status::Working("thinking".into()));
        self.gossip(object! { "asks": true });
        let this = self.clone();
        let sink = Rc::new(move |_: &str, event| this.hear(event));
        let config = Config { sink: Some(sink), is_outside_tasks: true, ..Config::thread(&*self.id) };
        let mut run = pin!(self.shelf.graph.invoke(input, config));
        loop {
            match select(&mut run, woken.next()).await {
                Either::Left((finished, _)) => return finished.map(drop),
                Either::Right((None, _)) => return Ok(()),
                Either::Right(_) if self.part.get() == Part::Following => drop(self.look().await?),
                Either::Right((Some(Wake::Outbox), _)) => {
                    let waiting = self.shelf.outbox(&self.id).messages().await?;
                    self.show(|screen| screen.set_waiting(waiting));
                }
                Either::Right(_) => {}
            }
            if !is_stopping && self.stopper().is_some() {
                return Ok(());
            }
        }
    }
}
