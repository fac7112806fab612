//! A JS program behind the [`Program`] trait.
//!
//! Each call to user code has a ticket. JS reports the output through the `task*` exports, which
//! is several times cheaper than awaiting a promise and reading the result from Rust.

use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use fnv::FnvHashMap;
use futures::future::LocalBoxFuture;
use futures::{FutureExt, TryFutureExt};
use js_sys::Array;
use wasm_bindgen::prelude::*;

use super::bridge::{caught, list};
use super::codec::{unwrap, wrap};
use super::heap::keep_room;
use crate::error::fail;
use crate::graph::{ChannelId, Due, NodeId};
use crate::run::{Event, Interrupt, Output, Program, Runtime, TaskInput, Write};
use crate::state::Value;
use crate::{Error, Result};

#[wasm_bindgen]
extern "C" {
    /// One call's view of the user's code. See `www/api/graph/host.ts`.
    #[derive(Clone)]
    pub type Host;

    #[wasm_bindgen(method, catch, js_name = initial)]
    fn js_initial(this: &Host, channel: usize) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = reduce)]
    fn js_reduce(this: &Host, channel: usize, current: &JsValue, update: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = duplicate)]
    fn js_duplicate(this: &Host, value: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = shouldRetry)]
    fn js_should_retry(this: &Host, node: usize, error: JsValue) -> Result<bool, JsValue>;
    #[wasm_bindgen(method, catch, js_name = accept)]
    fn js_accept(this: &Host, ticket: u32, update: &JsValue) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = call)]
    fn js_call(
        this: &Host,
        ticket: u32,
        node: usize,
        step: i32,
        high: u32,
        low: u32,
        slot: u32,
        input: &JsValue,
        is_sent: bool,
    ) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = route)]
    fn js_route(
        this: &Host,
        ticket: u32,
        router: usize,
        step: i32,
        high: u32,
        low: u32,
        slot: u32,
        state: &JsValue,
    ) -> Result<(), JsValue>;
    #[wasm_bindgen(method, js_name = cancel)]
    fn js_cancel(this: &Host);
    #[wasm_bindgen(method)]
    fn hear(this: &Host, namespace: &str, event: JsValue);
}

#[derive(Default)]
struct Slot {
    runtime: Option<Runtime>,
    output: Output,
    outcome: Option<Result<()>>,
    waker: Option<Waker>,
}

thread_local! {
    static SLOTS: RefCell<FnvHashMap<u32, Slot>> = RefCell::default();
    static LAST_TICKET: Cell<u32> = const { Cell::new(0) };
}

/// `None` once the call has ended or been abandoned.
fn with_slot<T>(ticket: u32, work: impl FnOnce(&mut Slot) -> T) -> Option<T> {
    SLOTS.with_borrow_mut(|slots| slots.get_mut(&ticket).map(work))
}

pub fn runtime_of(ticket: u32) -> Result<Runtime> {
    with_slot(ticket, |slot| slot.runtime.clone())
        .flatten()
        .ok_or_else(|| fail!(Aborted, "The task that this runtime belongs to has ended."))
}

/// Resolves when JS settles the ticket.
pub struct Call(u32);

impl Call {
    pub fn start(runtime: Option<&Runtime>, begin: impl FnOnce(u32) -> Result<(), JsValue>) -> Self {
        keep_room();
        let ticket = LAST_TICKET.get().wrapping_add(1);
        LAST_TICKET.set(ticket);
        SLOTS.with_borrow_mut(|slots| slots.insert(ticket, Slot { runtime: runtime.cloned(), ..Slot::default() }));
        if let Err(thrown) = begin(ticket) {
            task_end(ticket, true, thrown);
        }
        Self(ticket)
    }
}

impl Future for Call {
    type Output = Result<Output>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let poll = |slot: &mut Slot| match slot.outcome.take() {
            Some(outcome) => Poll::Ready(outcome.map(|()| std::mem::take(&mut slot.output))),
            None => {
                slot.waker = Some(context.waker().clone());
                Poll::Pending
            }
        };
        with_slot(self.0, poll).unwrap_or(Poll::Pending)
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        drop(SLOTS.with_borrow_mut(|slots| slots.remove(&self.0)));
    }
}

#[wasm_bindgen(js_name = taskWrite)]
pub fn task_write(ticket: u32, channel: usize, value: JsValue, overwrite: bool) {
    with_slot(ticket, |slot| slot.output.writes.push(Write { channel, value: wrap(value), overwrite }));
}

#[wasm_bindgen(js_name = taskGoto)]
pub fn task_goto(ticket: u32, node: usize, argument: JsValue, is_sent: bool) {
    with_slot(ticket, |slot| slot.output.next.push(Due::new(node, is_sent.then(|| wrap(argument)))));
}

#[wasm_bindgen(js_name = taskEnd)]
pub fn task_end(ticket: u32, failed: bool, thrown: JsValue) {
    let outcome = if failed { Err(caught(thrown)) } else { Ok(()) };
    let waker = with_slot(ticket, |slot| {
        slot.outcome = Some(outcome);
        slot.waker.take()
    });
    waker.flatten().into_iter().for_each(Waker::wake);
}

#[wasm_bindgen(js_name = taskInterrupt)]
pub fn task_interrupt(ticket: u32, question: JsValue) -> Result<JsValue> {
    Ok(unwrap(&runtime_of(ticket)?.interrupt(wrap(question))?).clone())
}

#[wasm_bindgen(js_name = taskEmit)]
pub fn task_emit(ticket: u32, chunk: JsValue) {
    if let Ok(runtime) = runtime_of(ticket) {
        runtime.emit(Event::Custom(wrap(chunk)));
    }
}

impl Program for Host {
    fn initial(&self, channel: ChannelId) -> Result<Option<Value>> {
        let value = self.js_initial(channel).map_err(caught)?;
        Ok((!value.is_undefined()).then(|| wrap(value)))
    }

    fn reduce(&self, channel: ChannelId, current: Value, update: Value) -> Result<Value> {
        self.js_reduce(channel, unwrap(&current), unwrap(&update)).map(wrap).map_err(caught)
    }

    fn duplicate(&self, value: &Value) -> Result<Value> {
        self.js_duplicate(unwrap(value)).map(wrap).map_err(caught)
    }

    fn accept(&self, update: &Value) -> LocalBoxFuture<'_, Result<Output>> {
        Call::start(None, |ticket| self.js_accept(ticket, unwrap(update))).boxed_local()
    }

    fn call(&self, node: NodeId, input: TaskInput<'_>, runtime: &Runtime) -> LocalBoxFuture<'_, Result<Output>> {
        let (input, is_sent) = match input {
            TaskInput::State(state) => (slots(state), false),
            TaskInput::Sent(argument) => (unwrap(argument).clone(), true),
        };
        let (high, low, slot) = key_of(runtime);
        Call::start(Some(runtime), |ticket| {
            self.js_call(ticket, node, runtime.step(), high, low, slot, &input, is_sent)
        })
        .boxed_local()
    }

    fn route(&self, router: usize, state: &[Option<Value>], runtime: &Runtime) -> LocalBoxFuture<'_, Result<Vec<Due>>> {
        let (high, low, slot) = key_of(runtime);
        let call = Call::start(Some(runtime), |ticket| {
            self.js_route(ticket, router, runtime.step(), high, low, slot, &slots(state))
        });
        call.map_ok(|output| output.next).boxed_local()
    }

    fn should_retry(&self, node: NodeId, error: &Error) -> Result<bool> {
        self.js_should_retry(node, error.clone().into()).map_err(caught)
    }

    fn cancel(&self) {
        self.js_cancel();
    }
}

impl Host {
    pub fn report(&self, namespace: &str, event: Event) {
        let event = match event {
            Event::Values(state) => tuple!["values", slots(state.slots())],
            Event::Update { node, writes: list, cached } => tuple!["update", node, writes(&list), cached],
            Event::Paused(list) => tuple!["paused", interrupts(&list)],
            Event::Custom(chunk) => tuple!["emitted", unwrap(&chunk)],
            // A JS model call reports its tokens itself, as message chunks.
            Event::Token(_) => return,
        };
        self.hear(namespace, event);
    }
}

fn key_of(runtime: &Runtime) -> (u32, u32, u32) {
    let (random, slot) = runtime.key_parts();
    ((random >> 32) as u32, random as u32, slot)
}

/// An array with a hole for each empty channel.
pub fn slots(state: &[Option<Value>]) -> JsValue {
    let array = Array::new();
    for (channel, value) in (0..).zip(state) {
        value.iter().for_each(|value| array.set(channel, unwrap(value).clone()));
    }
    array.into()
}

pub fn writes(writes: &[Write]) -> JsValue {
    list(writes, |write| tuple![write.channel, unwrap(&write.value), write.overwrite])
}

pub fn interrupts(interrupts: &[Interrupt]) -> JsValue {
    list(interrupts, |interrupt| tuple![&*interrupt.id, unwrap(&interrupt.value)])
}
