use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::channel::mpsc;
use futures::future::RemoteHandle;
use futures::{FutureExt, StreamExt};

use super::outbox::Outbox;
use super::{Bubble, Change, Status, View};
use crate::error::fail;
use crate::graph::START;
use crate::journal::{Saver, Watch};
use crate::platform::Platform;
use crate::run::{Config, Event, Graph, Input, Token};
use crate::state::{Message, Name};
use crate::store::Store;
use crate::{Code, Result, object};

const MAX_MESSAGE_CHARS: usize = 4000;

/// Keeps one thread moving: it finishes what was cut off, sends what waits, and follows other tabs.
/// Dropping it stops it, and loses nothing.
pub struct Conversation {
    inner: Rc<Inner>,
    wake: mpsc::UnboundedSender<Wake>,
    _watch: Watch,
    _worker: RemoteHandle<()>,
}

#[derive(PartialEq)]
enum Wake {
    /// The thread may have changed.
    Look,
    /// The shopper has asked for something, which ends any failure.
    Act,
}

struct Inner {
    graph: Graph,
    saver: Saver,
    thread: Name,
    outbox: Outbox,
    platform: Rc<dyn Platform>,
    sent: Cell<u32>,
    shown: RefCell<Shown>,
    listener: Box<dyn Fn(Change)>,
}

#[derive(Default)]
struct Shown {
    transcript: Vec<Bubble>,
    draft: Option<Bubble>,
    waiting: Vec<Message>,
    status: Status,
}

impl Conversation {
    /// `graph` keeps its transcript in the channel `messages`.
    pub fn open(
        graph: Graph,
        saver: Saver,
        store: Store,
        thread: &str,
        platform: Rc<dyn Platform>,
        listener: impl Fn(Change) + 'static,
    ) -> Self {
        let (wake, woken) = mpsc::unbounded();
        let inner = Rc::new(Inner {
            graph: graph.with_saver(saver.clone()),
            saver,
            thread: thread.into(),
            outbox: Outbox::new(store, thread),
            platform,
            sent: Cell::new(0),
            shown: RefCell::default(),
            listener: Box::new(listener),
        });
        let (watched, look) = (inner.thread.clone(), wake.clone());
        let watch = inner.saver.watch(move |thread| {
            if thread.is_empty() || *thread == *watched {
                let _ = look.unbounded_send(Wake::Look);
            }
        });
        let (work, worker) = inner.clone().work(woken).remote_handle();
        inner.platform.spawn(work.boxed_local());
        Self { inner, wake, _watch: watch, _worker: worker }
    }

    /// Resolves once the message is saved. It is answered when its turn comes.
    pub fn send(&self, text: &str) -> impl Future<Output = Result<()>> + use<> {
        let (inner, wake, text) = (self.inner.clone(), self.wake.clone(), text.trim().to_owned());
        let order = inner.sent.replace(inner.sent.get() + 1);
        async move {
            if text.is_empty() || text.chars().count() > MAX_MESSAGE_CHARS {
                return Err(fail!(
                    InvalidArgument,
                    "A message must have between 1 and {MAX_MESSAGE_CHARS} characters."
                ));
            }
            inner.outbox.add(&text, order, &*inner.platform).await?;
            let _ = wake.unbounded_send(Wake::Act);
            if let Ok(waiting) = inner.outbox.messages().await {
                inner.show(|shown| shown.waiting = waiting);
            }
            Ok(())
        }
    }

    pub fn retry(&self) {
        let _ = self.wake.unbounded_send(Wake::Act);
    }
}

impl Inner {
    async fn work(self: Rc<Self>, woken: mpsc::UnboundedReceiver<Wake>) {
        let mut woken = woken.ready_chunks(usize::from(u8::MAX));
        let mut is_asked = false;
        // A failure that the thread does not record, such as a full disk, waits here for the shopper.
        let mut trouble = None;
        loop {
            if trouble.is_none() {
                trouble = self.catch_up(is_asked).await.err();
            }
            if let Some(error) = &trouble {
                self.show(|shown| (shown.draft, shown.status) = (None, Status::Failed(error.code().as_str().into())));
            }
            let Some(wakes) = woken.next().await else { return };
            is_asked = wakes.contains(&Wake::Act);
            if is_asked && trouble.take().is_some_and(|error| error.code() == Code::Damaged) {
                trouble = self.saver.recover_thread(&self.thread).await.err();
            }
        }
    }

    /// Runs the graph until nothing is due. A step that failed is run again only if `may_retry`.
    async fn catch_up(self: &Rc<Self>, mut may_retry: bool) -> Result<()> {
        let mut run_error = None;
        loop {
            // The outbox is read first: a message that has left it is in the thread by then.
            let mut waiting = self.outbox.messages().await?;
            let present = self.graph.state(&*self.thread).await?;
            let transcript = present
                .as_ref()
                .map(|present| Bubble::transcript(&present.values.json()["messages"]))
                .unwrap_or_default();
            for delivered in waiting
                .extract_if(.., |message| transcript.iter().any(|bubble| *bubble.id == *message.id()))
                .collect::<Vec<_>>()
            {
                self.outbox.remove(&delivered).await?;
            }
            let tasks = present.map(|present| present.tasks).unwrap_or_default();
            let failure = tasks.iter().find_map(|task| task.error.as_ref()).map(|failure| failure.name.clone());
            let is_recorded = |error: &crate::Error| {
                failure.as_deref() == Some(error.name()) && tasks.iter().all(|task| &*task.node != START)
            };
            if let Some(error) = run_error.take().filter(|error| !is_recorded(error)) {
                return Err(error);
            }
            let input = match waiting.first() {
                _ if !tasks.is_empty() && failure.is_none() => Some(Input::Continue),
                Some(message) => Some(object! { "messages": [message.clone()] }.into()),
                None => (failure.is_some() && may_retry).then_some(Input::Continue),
            };
            let status = if input.is_some() { Status::Working } else { failure.map_or(Status::Idle, Status::Failed) };
            self.show(|shown| *shown = Shown { transcript, draft: None, waiting, status });
            let Some(input) = input else { return Ok(()) };
            may_retry = false;
            let this = self.clone();
            let sink = Rc::new(move |_: &str, event| this.hear(event));
            let config = Config { sink: Some(sink), is_outside_tasks: true, ..Config::thread(&*self.thread) };
            // A tab that took the thread over is carrying on with it.
            run_error = self.graph.invoke(input, config).await.err().filter(|error| error.code() != Code::ThreadLost);
        }
    }

    fn hear(&self, event: Event) {
        match event {
            Event::Values(state) => self
                .show(|shown| (shown.transcript, shown.draft) = (Bubble::transcript(&state.json()["messages"]), None)),
            Event::Token(token) if self.extend_draft(&token) => (self.listener)(Change::Appended(&token)),
            Event::Token(Token { message, text, .. }) => {
                self.show(|shown| {
                    shown.draft = Some(Bubble { id: message, is_shopper: false, text, is_pending: true })
                });
            }
            _ => {}
        }
    }

    fn extend_draft(&self, token: &Token) -> bool {
        let mut shown = self.shown.borrow_mut();
        shown.draft.as_mut().filter(|draft| draft.id == token.message).map(|draft| draft.text += &token.text).is_some()
    }

    fn show(&self, change: impl FnOnce(&mut Shown)) {
        change(&mut self.shown.borrow_mut());
        let view = self.shown.borrow().view();
        (self.listener)(Change::View(&view));
    }
}

impl Shown {
    fn view(&self) -> View {
        let is_delivered = |message: &&Message| self.transcript.iter().rev().any(|bubble| *bubble.id == *message.id());
        let waiting =
            self.waiting.iter().filter(|message| !is_delivered(message)).map(|message| Bubble::of(message, true));
        View {
            bubbles: self.transcript.iter().chain(&self.draft).cloned().chain(waiting).collect(),
            status: self.status.clone(),
        }
    }
}
