//! Tabs and workers as peers: a BroadcastChannel for notices, and a Web Lock for each busy saver.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{LocalBoxFuture, Shared, select};
use gloo_events::EventListener;
use js_sys::{Array, Function, Promise};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, future_to_promise};
use web_sys::{BroadcastChannel, MessageEvent};

use super::platform::{on_page, platform};
use crate::journal::{Listener, Notice, Peers};

#[wasm_bindgen]
extern "C" {
    /// Throws where there are no Web Locks, as on a page that is not served over HTTPS.
    #[wasm_bindgen(catch, js_namespace = ["navigator", "locks"], js_name = request)]
    fn request_lock(name: &str, options: &JsValue, granted: &Function) -> Result<Promise, JsValue>;
}

/// A message costs a tenth of a commit, so the steps within this time share one.
const PROGRESS_DELAY_MS: u32 = 25;
/// Taking the lock costs half a commit, so the runs within this time share one.
const LOCK_KEPT_MS: u32 = 10_000;

pub struct Tabs {
    name: String,
    this: Weak<Self>,
    /// The thread whose progress is still to be posted. An empty name stands for several.
    progressed: Cell<Option<String>>,
    line: RefCell<Option<Line>>,
    listener: OnceCell<Box<Listener>>,
    attendance: RefCell<Weak<Attendance>>,
    kept_attendance: Cell<Option<Rc<Attendance>>>,
    _page_events: [Option<EventListener>; 2],
}

struct Line {
    channel: BroadcastChannel,
    _messages: EventListener,
}

impl Drop for Line {
    fn drop(&mut self) {
        self.channel.close();
    }
}

/// Holds the saver's lock. Runs that overlap share it.
struct Attendance {
    settled: Shared<LocalBoxFuture<'static, ()>>,
    _release: oneshot::Sender<()>,
}

impl Tabs {
    pub fn join(name: &str) -> Rc<Self> {
        let tabs = Rc::new_cyclic(|weak: &Weak<Self>| {
            let (hidden, shown) = (weak.clone(), weak.clone());
            // A lock would keep the page out of the back/forward cache, and a message would evict it.
            let on_hide = on_page("pagehide", move || hidden.upgrade().iter().for_each(|tabs| tabs.disconnect()));
            let on_show = on_page("pageshow", move || shown.upgrade().iter().for_each(Self::catch_up));
            Self {
                name: name.into(),
                this: weak.clone(),
                progressed: Cell::default(),
                line: RefCell::default(),
                listener: OnceCell::new(),
                attendance: RefCell::default(),
                kept_attendance: Cell::default(),
                _page_events: [on_hide, on_show],
            }
        });
        tabs.connect();
        tabs
    }

    fn connect(self: &Rc<Self>) {
        let Ok(channel) = BroadcastChannel::new(&self.name) else { return };
        let weak = Rc::downgrade(self);
        let messages = EventListener::new(&channel, "message", move |event| {
            if let Some((tabs, (thread, notice))) =
                weak.upgrade().zip(decode(&event.unchecked_ref::<MessageEvent>().data()))
            {
                tabs.deliver(&thread, notice);
            }
        });
        self.line.replace(Some(Line { channel, _messages: messages }));
    }

    fn disconnect(&self) {
        self.flush_progress();
        self.line.take();
        self.kept_attendance.take();
    }

    fn after(&self, ms: u32, then: fn(&Self)) {
        let (this, delay) = (self.this.clone(), platform().sleep(ms));
        platform().spawn(delay.map(move |()| this.upgrade().iter().for_each(|tabs| then(tabs))).boxed_local());
    }

    fn flush_progress(&self) {
        self.progressed.take().iter().for_each(|thread| self.post(thread, Notice::Changed));
    }

    fn catch_up(self: &Rc<Self>) {
        if self.line.borrow().is_none() {
            self.connect();
            self.deliver("", Notice::Changed);
        }
    }

    fn deliver(&self, thread: &str, notice: Notice) {
        self.listener.get().iter().for_each(|listener| listener(thread, notice));
    }

    fn lock_name(saver: u64) -> String {
        format!("threadkeep:{saver:x}")
    }

    fn take_lock(saver: u64) -> Attendance {
        let (grant, granted) = oneshot::channel();
        let (release, released) = oneshot::channel::<()>();
        let hold = Closure::once_into_js(move |_: JsValue| {
            let _ = grant.send(());
            future_to_promise(released.map(|_| Ok(JsValue::UNDEFINED)))
        });
        let settled = match request_lock(&Self::lock_name(saver), &js_sys::Object::new(), hold.unchecked_ref()) {
            // The request ends early only if it is refused.
            Ok(request) => select(granted, JsFuture::from(request)).map(drop).boxed_local(),
            Err(_) => async {}.boxed_local(),
        };
        Attendance { settled: settled.shared(), _release: release }
    }
}

fn decode(data: &JsValue) -> Option<(String, Notice)> {
    let parts: &Array = data.dyn_ref()?;
    let saver = || u64::try_from(parts.get(2)).ok();
    let notice = match parts.get(1).as_f64()? as u8 {
        0 => Notice::Changed,
        1 => Notice::Ping(saver()?),
        2 => Notice::Writing(saver()?),
        3 => Notice::NotWriting(saver()?),
        _ => return None,
    };
    Some((parts.get(0).as_string()?, notice))
}

impl Peers for Tabs {
    fn post(&self, thread: &str, notice: Notice) {
        let message = match notice {
            Notice::Changed => tuple![thread, 0],
            Notice::Ping(saver) => tuple![thread, 1, saver],
            Notice::Writing(saver) => tuple![thread, 2, saver],
            Notice::NotWriting(saver) => tuple![thread, 3, saver],
        };
        if let Some(line) = &*self.line.borrow() {
            let _ = line.channel.post_message(&message);
        }
    }

    fn post_progress(&self, thread: &str) {
        let waiting = self.progressed.take();
        if waiting.is_none() {
            self.after(PROGRESS_DELAY_MS, Self::flush_progress);
        }
        self.progressed.set(Some(if waiting.is_none_or(|other| other == thread) { thread } else { "" }.into()));
    }

    fn listen(&self, listener: Box<Listener>) {
        let _ = self.listener.set(listener);
    }

    fn attend(&self, saver: u64) -> LocalBoxFuture<'_, Rc<dyn Any>> {
        let held = self.attendance.borrow().upgrade();
        let attendance = held.unwrap_or_else(|| {
            let taken = Rc::new(Self::take_lock(saver));
            self.attendance.replace(Rc::downgrade(&taken));
            self.kept_attendance.set(Some(taken.clone()));
            self.after(LOCK_KEPT_MS, |tabs| drop(tabs.kept_attendance.take()));
            taken
        });
        attendance.settled.clone().map(|()| attendance as Rc<dyn Any>).boxed_local()
    }

    fn has_left(&self, saver: u64) -> LocalBoxFuture<'_, bool> {
        Box::pin(async move {
            let probe = js_sys::JSON::parse(r#"{"mode":"shared","ifAvailable":true}"#).unwrap_or_default();
            let is_free = Closure::once_into_js(|lock: JsValue| !lock.is_null());
            let Ok(request) = request_lock(&Self::lock_name(saver), &probe, is_free.unchecked_ref()) else {
                return false;
            };
            JsFuture::from(request).await.is_ok_and(|is_free| is_free.is_truthy())
        })
    }
}
