use std::cell::RefCell;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use gloo_events::EventListener;
use gloo_timers::future::TimeoutFuture;
use wasm_bindgen::prelude::*;

use crate::platform::Platform;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = crypto, js_name = getRandomValues)]
    fn fill_randomly(bytes: &mut [u8]);
}

struct Web(RefCell<fastrand::Rng>);

thread_local! {
    static PLATFORM: Rc<Web> = {
        let mut seed = [0; 8];
        fill_randomly(&mut seed);
        Rc::new(Web(RefCell::new(fastrand::Rng::with_seed(u64::from_le_bytes(seed)))))
    };
}

/// The clock, timers and microtasks of a page, a worker or Node.
pub fn platform() -> Rc<dyn Platform> {
    PLATFORM.with(Rc::clone)
}

impl Platform for Web {
    fn now(&self) -> u64 {
        js_sys::Date::now() as u64
    }

    fn random(&self) -> u64 {
        self.0.borrow_mut().u64(..)
    }

    fn sleep(&self, ms: u32) -> LocalBoxFuture<'static, ()> {
        // A longer delay would overflow and fire at once.
        TimeoutFuture::new(ms.min(i32::MAX as u32)).boxed_local()
    }

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        wasm_bindgen_futures::spawn_local(task);
    }
}

/// Listens for an event on the page, if there is one.
pub fn on_page(event: &'static str, listener: impl Fn() + 'static) -> Option<EventListener> {
    let global = js_sys::global();
    Some(EventListener::new(global.dyn_ref()?, event, move |_| listener()))
}
