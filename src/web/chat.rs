use std::num::NonZeroU32;
use std::rc::Rc;

use js_sys::{Function, Promise};
use wasm_bindgen::prelude::*;

use super::bridge::{list, promise};
use super::fetch::Fetch;
use super::model::protocol;
use super::platform;
use super::saver::browser_saver;
use super::store::browser_store;
use crate::Result;
use crate::chat::{Change, Conversation, Status, View};
use crate::journal::{Retention, SaverOptions};
use crate::support::{Server, support_graph};

const KEPT_CHECKPOINTS: Option<NonZeroU32> = NonZeroU32::new(50);

#[wasm_bindgen]
pub struct NativeChat(Conversation);

#[wasm_bindgen]
impl NativeChat {
    /// `listener` gets the `ChatChange` of `www/widget/session.ts`, and must not throw.
    #[wasm_bindgen(constructor)]
    pub fn new(
        endpoint: String,
        visitor: String,
        protocol_name: &str,
        thread: &str,
        listener: Function,
    ) -> Result<NativeChat> {
        // Each visitor has databases of their own, so one cannot come across another's chat.
        let database = format!("chat:{endpoint}:{visitor}");
        let retention = Retention { keep_checkpoints: KEPT_CHECKPOINTS, expire_after_ms: None };
        let saver = browser_saver(&database, SaverOptions { retention, ..SaverOptions::default() });
        let server = Server {
            endpoint,
            visitor,
            protocol: protocol(protocol_name),
            http: Rc::new(Fetch(None)),
            platform: platform(),
        };
        let tell = move |change: Change| drop(listener.call1(&JsValue::UNDEFINED, &describe(change)));
        Ok(Self(Conversation::open(support_graph(&server)?, saver, browser_store(&database), thread, platform(), tell)))
    }

    pub fn send(&self, text: &str) -> Promise {
        let saved = self.0.send(text);
        promise(async { saved.await.map(|()| JsValue::UNDEFINED) })
    }

    pub fn retry(&self) {
        self.0.retry();
    }
}

fn describe(change: Change) -> JsValue {
    match change {
        Change::Appended(token) => tuple!["appended", &*token.message, &token.text],
        Change::View(View { bubbles, status }) => {
            let bubbles =
                list(bubbles, |bubble| tuple![&*bubble.id, bubble.is_shopper, &bubble.text, bubble.is_pending]);
            let failure = if let Status::Failed(code) = status { Some(&**code) } else { None };
            tuple!["view", bubbles, *status == Status::Working, failure]
        }
    }
}
