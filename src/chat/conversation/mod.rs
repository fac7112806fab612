use std::cell::{Cell, Ref, RefCell};
use std::pin::pin;
use std::rc::Rc;

use futures::channel::mpsc;
use futures::future::{Either, RemoteHandle, select};
use futures::{FutureExt, StreamExt};

use super::Shelf;
use super::screen::{Draft, Screen, Status, contains};
use super::shelf::is_storage_fault;
use crate::graph::START;
use crate::journal::Watch;
use crate::platform::Platform;
use crate::run::{Config, Event, Input, Resume, TaskInfo};
use crate::state::{Json, Name};
use crate::support::{APPLY, CONFIRM, Index, flag, last_question, note_of, pending_card};
use crate::{Code, Error, Result, object};

/// Keeps one thread moving: it finishes what was cut off, sends what waits, and follows other tabs.
/// Dropping it stops it, and loses nothing.
pub struct Conversation {
    inner: Rc<Inner>,
    _watch: Watch,
    _worker: RemoteHandle<()>,
}

pub enum Signal<'a> {
    Changed,
    /// More text for the draft.
    Appended(&'a str),
    /// For the same conversation in other tabs.
    Gossip(Json),
    /// Its entry in the index has changed, or it has come to rest.
    Filed,
    StorageFailed(Error),
}

pub type Listener = Rc<dyn Fn(&str, Signal)>;

#[derive(PartialEq)]
enum Wake {
    Thread,
    Outbox,
    /// The shopper has asked for something, which ends any failure.
    Retry,
}

struct Inner {
    id: Name,
    shelf: Shelf,
    screen: RefCell<Screen>,
    wake: mpsc::UnboundedSender<Wake>,
    listener: Listener,
    part: Cell<Part>,
    filed: RefCell<Option<Json>>,
}

/// Every tab starts the run, and one of them gets the thread.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Unknown,
    Writing,
    Following,
}

impl Conversation {
    /// `entry` is what the index has for it.
    pub fn open(id: &str, entry: Option<Json>, shelf: Shelf, platform: &dyn Platform, listener: Listener) -> Self {
        let (wake, woken) = mpsc::unbounded();
        let (screen, filed) = (RefCell::default(), entry.into());
        let inner = Rc::new(Inner { id: id.into(), shelf, screen, wake, listener, part: Part::Unknown.into(), filed });
        let (watched, wake) = (inner.id.clone(), inner.wake.clone());
        let watch = inner.shelf.saver.watch(move |thread| {
            if thread.is_empty() || *thread == *watched {
                let _ = wake.unbounded_send(Wake::Thread);
            }
        });
        let (work, worker) = inner.clone().work(woken).remote_handle();
        platform.spawn(work.boxed_local());
        Self { inner, _watch: watch, _worker: worker }
    }

    pub fn id(&self) -> &Name {
        &self.inner.id
    }

    pub fn screen(&self) -> Ref<'_, Screen> {
        self.inner.screen.borrow()
    }

    pub fn is_busy(&self) -> bool {
        let screen = self.screen();
        match screen.status {
            Status::Working(_) | Status::Opening => true,
            Status::Idle => !screen.waiting().is_empty(),
            Status::Failed { .. } => false,
        }
    }

    /// Resolves once the message is saved. It goes into the thread when its turn comes.
    pub async fn post(&self, message: &Json) -> Result<()> {
        let inner = &self.inner;
        inner.shelf.outbox(&inner.id).add(message).await?;
        inner.show(|screen| {
            let others = screen.waiting().iter().filter(|other| other["id"] != message["id"]);
            screen.set_waiting(others.chain([message]).cloned().collect());
        });
        inner.wake(Wake::Outbox);
        inner.gossip(object! { "posted": true });
        Ok(())
    }

    pub fn retry(&self) {
        self.inner.wake(Wake::Retry);
    }

    /// Takes in another tab's [`Signal::Gossip`].
    pub fn overhear(&self, gossip: &Json) {
        let inner = &self.inner;
        let is_writing = inner.part.get() == Part::Writing;
        if gossip["posted"].is_true() {
            inner.wake(Wake::Outbox);
        } else if gossip["asks"].is_true() && is_writing {
            inner.tell_progress();
        } else if !gossip["asks"].is_true() && !is_writing && self.is_busy() {
            if inner.part.replace(Part::Following) != Part::Following {
                inner.wake(Wake::Thread);
            }
            if let Some(activity) = gossip["activity"].as_str() {
                inner.show(|screen| screen.status = Status::Working(activity.into()));
            }
            if let Some(at) = gossip["at"].as_count()
                && !inner.write_draft(gossip["draft"].text(), at, gossip["text"].text())
            {
                inner.gossip(object! { "asks": true });
            }
        }
    }
}

impl Inner {
    async fn work(self: Rc<Self>, mut woken: mpsc::UnboundedReceiver<Wake>) {
        let mut may_retry = false;
        loop {
            let trouble = self.catch_up(may_retry, &mut woken).await.err();
            match &trouble {
                Some(error) if is_storage_fault(error) => {
                    (self.listener)(&self.id, Signal::StorageFailed(error.clone()))
                }
                Some(error) => self.rest(Status::Failed { code: error.name().into(), message: error.message().into() }),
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
                self.rest(failure.map_or(Status::Idle, |failure| Status::Failed {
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
            (self.listener)(&self.id, Signal::Filed);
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
        self.show(|screen| {
            screen.draft.take_if(|_| !is_stopping);
            screen.status = Status::Working("thinking".into());
        });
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

    fn hear(&self, event: Event) {
        self.part.set(Part::Writing);
        match event {
            Event::Values(state) => self.show(|screen| {
                screen.set_transcript(&state.json()["messages"]);
                screen.draft = None;
            }),
            Event::Custom(activity) => {
                self.show(|screen| screen.status = Status::Working(activity.json().text().into()));
                self.tell_progress();
            }
            Event::Token(token) => {
                let so_far = |draft: &Draft| if draft.id == token.message { draft.text.len() } else { 0 };
                let at = self.screen.borrow().draft.as_ref().map_or(0, so_far);
                self.write_draft(&token.message, at, &token.text);
                self.gossip(object! { "draft": &token.message, "at": at, "text": token.text });
            }
            _ => {}
        }
    }

    /// False if `text` does not follow on from what is there.
    fn write_draft(&self, id: &str, at: usize, text: &str) -> bool {
        let mut screen = self.screen.borrow_mut();
        if at == 0 {
            screen.draft =
                Some(Draft { id: id.into(), text: text.into() }).filter(|_| !contains(screen.transcript(), id));
            drop(screen);
            (self.listener)(&self.id, Signal::Changed);
            return true;
        }
        let Some(draft) = screen.draft.as_mut().filter(|draft| *draft.id == *id && draft.text.len() == at) else {
            return false;
        };
        draft.text += text;
        drop(screen);
        (self.listener)(&self.id, Signal::Appended(text));
        true
    }

    fn tell_progress(&self) {
        let screen = self.screen.borrow();
        let Status::Working(activity) = &screen.status else { return };
        let progress = screen.draft.iter().fold(object! { "activity": activity }, |progress, draft| {
            progress.with("draft", &draft.id).with("at", 0).with("text", &draft.text)
        });
        drop(screen);
        self.gossip(progress);
    }

    fn rest(&self, status: Status) {
        let was = self.screen.borrow().status.clone();
        self.show(|screen| (screen.draft, screen.status) = (None, status));
        if matches!(was, Status::Working(_) | Status::Opening) {
            (self.listener)(&self.id, Signal::Filed);
        }
    }

    fn show(&self, change: impl FnOnce(&mut Screen)) {
        change(&mut self.screen.borrow_mut());
        (self.listener)(&self.id, Signal::Changed);
    }

    fn gossip(&self, gossip: Json) {
        (self.listener)(&self.id, Signal::Gossip(gossip));
    }

    fn wake(&self, wake: Wake) {
        let _ = self.wake.unbounded_send(wake);
    }
}
