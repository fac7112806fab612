use std::cell::RefCell;
use std::rc::Rc;

use futures::channel::mpsc;
use futures::{FutureExt, Stream, StreamExt, stream};

use super::execution::Execution;
use super::scope::Scope;
use super::{Address, Config, Event, Input, Interrupt, Program, State};
use crate::Result;
use crate::error::fail;
use crate::graph::Shape;
use crate::journal::{Saver, Writer};
use crate::platform::Platform;
use crate::state::Name;
use crate::store::Store;

/// A graph that is ready to run. Clones are cheap.
#[derive(Clone)]
pub struct Graph {
    pub(super) shape: Rc<Shape>,
    pub(super) program: Rc<dyn Program>,
    platform: Rc<dyn Platform>,
    saver: Option<Saver>,
    store: Option<Store>,
}

/// Where a run stopped.
pub struct Finished {
    pub values: State,
    /// `Some` if the run paused. At a breakpoint the list is empty.
    pub interrupts: Option<Vec<Interrupt>>,
}

impl Graph {
    pub fn new(shape: Rc<Shape>, program: Rc<dyn Program>, platform: Rc<dyn Platform>) -> Self {
        Self { shape, program, platform, saver: None, store: None }
    }

    #[must_use]
    pub fn with_saver(self, saver: impl Into<Option<Saver>>) -> Self {
        Self { saver: saver.into(), ..self }
    }

    #[must_use]
    pub fn with_store(self, store: Store) -> Self {
        Self { store: Some(store), ..self }
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Runs until the graph ends, pauses or fails. Dropping the future stops the run and frees the thread.
    pub async fn invoke(&self, input: impl Into<Input>, config: Config) -> Result<Finished> {
        self.start(input.into(), config).await
    }

    /// Not generic, and boxed, so that there is one copy of the runtime however it is called.
    fn start(&self, input: Input, config: Config) -> futures::future::LocalBoxFuture<'_, Result<Finished>> {
        Box::pin(async move {
            if let Some(breakpoints) = &config.breakpoints {
                self.shape.check_breakpoints(breakpoints)?;
            }
            let run = async |writer: Option<Writer>| Execution::begin(self, &input, &config, writer).await?.run().await;
            if config.parent.is_some() || self.saver.is_none() {
                not_in_widget!();
                let inherited = config.parent.as_ref().and_then(|parent| parent.scope().writer.clone());
                return run(inherited.filter(|_| !config.unsaved)).await;
            }
            let saved = async |writer: Writer| {
                config.metadata.iter().for_each(|json| writer.set_metadata(json.clone()));
                run(Some(writer)).await
            };
            self.saver_for(&config.address)?.write(&config.address.thread, &config.access(), saved).await
        })
    }

    /// The run's events, ending with its error if it fails. Events wait for the reader without limit.
    pub fn stream(&self, input: Input, config: Config) -> impl Stream<Item = Result<Event>> + use<> {
        let (sender, receiver) = mpsc::unbounded();
        let (graph, events) = (self.clone(), sender.clone());
        let sink = Rc::new(move |namespace: &str, event: Event| {
            if namespace.is_empty() || matches!(event, Event::Custom(_) | Event::Token(_)) {
                let _ = events.unbounded_send(Ok(event));
            }
        });
        let run = async move {
            if let Err(error) = graph.invoke(input, Config { sink: Some(sink), ..config }).await {
                let _ = sender.unbounded_send(Err(error));
            }
            sender.close_channel();
        };
        // The run goes on by itself, and stops when the stream is dropped.
        let (run, handle) = run.remote_handle();
        self.platform.spawn(run.boxed_local());
        receiver.chain(stream::once(handle).filter_map(async |()| None))
    }

    pub(super) fn saver_for(&self, address: &Address) -> Result<&Saver> {
        let saver = self
            .saver
            .as_ref()
            .ok_or_else(|| fail!(MissingCheckpointer, "This graph keeps no state. Compile it with a checkpointer."))?;
        if address.thread.is_empty() {
            return Err(fail!(
                InvalidArgument,
                "This graph saves to a thread. Name one: {{ configurable: {{ thread_id }} }}."
            ));
        }
        Ok(saver)
    }

    pub(super) fn scope(&self, config: &Config, writer: Option<Writer>, namespace: Name) -> Scope {
        let parent = config.parent.as_ref().map(|parent| parent.scope());
        Scope {
            shape: self.shape.clone(),
            platform: self.platform.clone(),
            store: parent.and_then(|parent| parent.store.clone()).or_else(|| self.store.clone()),
            writer,
            durability: parent.map_or(config.durability, |parent| parent.durability),
            namespace,
            sink: config.sink.clone(),
            answers: parent.map(|parent| parent.answers.clone()).unwrap_or_default(),
            memos: RefCell::default(),
            replay: RefCell::default(),
        }
    }
}
