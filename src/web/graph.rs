//! A compiled JS graph.

use std::cell::Cell;
use std::rc::Rc;

use js_sys::{Array, Promise};
use wasm_bindgen::prelude::*;

use super::blueprint::{blueprint, breakpoints};
use super::bridge::{list, promise};
use super::codec::wrap;
use super::given::Given;
use super::platform;
use super::program::{Host, interrupts, runtime_of, slots, writes};
use super::saver::NativeSaver;
use super::stopper::Stopper;
use crate::error::fail;
use crate::graph::Shape;
use crate::journal::{CheckpointId, Saver, Source};

use crate::Result;
use crate::run::{Address, Config, Durability, Graph, History, HistoryQuery, Input, Resume, Sink, Snapshot, TaskInfo};

#[wasm_bindgen]
pub struct NativeGraph {
    shape: Rc<Shape>,
    saver: Option<Saver>,
}

/// Reads a thread, a namespace and a checkpoint.
fn address(place: &Given) -> Result<Address> {
    let (thread, namespace) = (place.at(0).name()?, place.at(1).name()?);
    Ok(Address { thread, namespace, checkpoint: place.at(2).optional(checkpoint)? })
}

fn checkpoint(id: &Given) -> Result<CheckpointId> {
    id.name()?.parse()
}

/// Reads what `nativeOptions` in `www/api/graph/run.ts` gives.
fn config(options: JsValue, host: &Host, stopper: &Stopper) -> Result<Config> {
    let (options, host) = (Given(options, "options"), host.clone());
    let durabilities = [Durability::Sync, Durability::Async, Durability::Exit];
    let is_heard = options.field("isHeard").flag()?;
    Ok(Config {
        address: address(&options.field("configurable"))?,
        durability: options.field("durability").one_of(&["sync", "async", "exit"], &durabilities)?,
        recursion_limit: options.field("recursionLimit").number()? as u32,
        max_concurrency: options.field("maxConcurrency").number()? as usize,
        breakpoints: options.field("breakpoints").optional(breakpoints)?,
        metadata: options.field("metadata").optional(Given::name)?,
        abort: stopper.abort(),
        is_outside_tasks: options.field("isOutsideTasks").flag()?,
        parent: options.field("parent").optional(|ticket| runtime_of(ticket.number()? as u32))?,
        unsaved: options.field("unsaved").flag()?,
        sink: is_heard.then(|| Rc::new(move |namespace: &str, event| host.report(namespace, event)) as Sink),
    })
}

fn history_query(query: &Given) -> Result<HistoryQuery> {
    let source = |source: &Given| {
        let sources = [Source::Input, Source::Loop, Source::Update, Source::Fork];
        source.one_of(&sources.map(Source::as_str), &sources)
    };
    Ok(HistoryQuery {
        limit: query.field("limit").optional(Given::number)?.map(|limit| limit as usize),
        before: query.field("before").optional(checkpoint)?,
        source: query.field("source").optional(source)?,
        step: query.field("step").optional(Given::number)?.map(|step| step as i32),
    })
}

/// Reads the `NativeInput` of `www/api/native.ts`.
fn read_input(input: &Array) -> Input {
    let optional = |index| Some(input.get(index)).filter(|value| !value.is_undefined()).map(wrap);
    let command = |resume| Input::Command { resume, update: optional(2) };
    match input.get(0).as_string().as_deref() {
        Some("values") => Input::Values(wrap(input.get(1))),
        Some("command") => command(optional(1).map(Resume::All)),
        Some("answers") => {
            let answer = |pair: JsValue| {
                let pair: Array = pair.unchecked_into();
                (pair.get(0).as_string().unwrap_or_default().into(), wrap(pair.get(1)))
            };
            command(Some(Resume::ById(input.get(1).unchecked_into::<Array>().iter().map(answer).collect())))
        }
        _ => Input::Continue,
    }
}

#[wasm_bindgen]
impl NativeGraph {
    #[wasm_bindgen(constructor)]
    pub fn new(given: JsValue) -> Result<NativeGraph> {
        Ok(Self { shape: Rc::new(Shape::new(blueprint(&Given(given, "graph"))?)?), saver: None })
    }

    #[wasm_bindgen(js_name = withSaver)]
    pub fn with_saver(&self, saver: &NativeSaver) -> Self {
        Self { shape: self.shape.clone(), saver: Some(saver.saver()) }
    }

    fn bind(&self, host: Host) -> Graph {
        Graph::new(self.shape.clone(), Rc::new(host), platform()).with_saver(self.saver.clone())
    }

    pub fn invoke(&self, host: Host, input: &Array, run: JsValue, stopper: &Stopper) -> Result<Promise> {
        let config = config(run, &host, stopper)?;
        let (graph, input) = (self.bind(host), read_input(input));
        Ok(promise(async move {
            let finished = graph.invoke(input, config).await?;
            Ok(tuple![slots(finished.values.slots()), finished.interrupts.as_deref().map(interrupts)])
        }))
    }

    #[wasm_bindgen(js_name = updateState)]
    pub fn update_state(
        &self,
        host: Host,
        update: JsValue,
        as_node: Option<String>,
        run: JsValue,
        stopper: &Stopper,
    ) -> Result<Promise> {
        let config = config(run, &host, stopper)?;
        let (graph, update) = (self.bind(host), (!update.is_undefined()).then(|| wrap(update)));
        Ok(promise(async move {
            let address = graph.update_state(config, update, as_node.as_deref()).await?;
            Ok(address.checkpoint.map(|id| id.to_string()).into())
        }))
    }

    pub fn state(&self, host: Host, place: JsValue) -> Result<Promise> {
        let (graph, address) = (self.bind(host), address(&Given(place, "configurable"))?);
        Ok(promise(async move { Ok(graph.state(address).await?.as_ref().map(snapshot).into()) }))
    }

    pub fn history(&self, host: Host, place: JsValue, query: JsValue) -> Result<Promise> {
        let query = history_query(&Given(query, "options"))?;
        let (graph, address) = (self.bind(host), address(&Given(place, "configurable"))?);
        Ok(promise(
            async move { Ok(NativeHistory(Rc::new(Cell::new(Some(graph.history(address, query).await?)))).into()) },
        ))
    }

    pub fn draw(&self) -> JsValue {
        let drawing = self.shape.draw();
        let edges =
            list(&drawing.edges, |edge| tuple![&*edge.source, &*edge.target, edge.conditional, edge.label.as_deref()]);
        tuple![list(&drawing.nodes, |name| (&**name).into()), edges, drawing.mermaid()]
    }
}

#[wasm_bindgen]
pub struct NativeHistory(Rc<Cell<Option<History>>>);

#[wasm_bindgen]
impl NativeHistory {
    #[wasm_bindgen(js_name = nextPage)]
    pub fn next_page(&self) -> Promise {
        let place = self.0.clone();
        promise(async move {
            let mut history = place.take().ok_or_else(|| fail!(InvalidArgument, "Read one page at a time."))?;
            let page = history.next_page().await;
            place.set(Some(history));
            Ok(list(&page?, snapshot))
        })
    }
}

fn snapshot(snapshot: &Snapshot) -> JsValue {
    let Snapshot { values, address, parent, step, source, time, tasks } = snapshot;
    let [id, parent] = [address.checkpoint, *parent].map(|id| id.map(|id| id.to_string()));
    tuple![
        slots(values.slots()),
        &*address.namespace,
        id,
        parent,
        *step,
        source.as_str(),
        *time as f64,
        list(tasks, task)
    ]
}

fn task(task: &TaskInfo) -> JsValue {
    let TaskInfo { id, node, is_due, send, namespace, result, error, interrupts: asked } = task;
    let error = error.as_ref().map(|error| tuple![&*error.name, &*error.message]);
    tuple![id, &**node, *is_due, *send, &**namespace, result.as_deref().map(writes), error, interrupts(asked)]
}
