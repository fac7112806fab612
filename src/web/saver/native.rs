//! A saver for JS callers.

use std::num::NonZeroU32;
use std::rc::Rc;

use js_sys::{Function, Promise};
use wasm_bindgen::prelude::*;

use super::{Adapter, browser_saver};
use crate::journal::{Cursor, MemoryStorage, Retention, Saver, SaverOptions, ThreadInfo, Watch};
use crate::web::bridge::{list, promise};
use crate::web::codec::JsCodec;
use crate::web::platform;

fn options(keep_checkpoints: u32, expire_after_ms: Option<f64>) -> SaverOptions {
    let retention = Retention {
        keep_checkpoints: NonZeroU32::new(keep_checkpoints),
        expire_after_ms: expire_after_ms.map(|ms| ms as u64),
    };
    SaverOptions { codec: Rc::new(JsCodec), retention, peers: None }
}

#[wasm_bindgen]
pub struct NativeSaver(Saver);

#[wasm_bindgen]
pub struct NativeWatch {
    _watch: Watch,
}

#[wasm_bindgen]
impl NativeSaver {
    /// Without a database name, threads are kept in memory.
    #[wasm_bindgen(constructor)]
    pub fn new(database: Option<String>, keep_checkpoints: u32, expire_after_ms: Option<f64>) -> Self {
        let options = options(keep_checkpoints, expire_after_ms);
        Self(match database {
            Some(name) => browser_saver(&name, options),
            None => Saver::with_options(Rc::new(MemoryStorage::default()), platform(), options),
        })
    }

    /// Apart from the constructor, so that the core can do without it.
    #[wasm_bindgen(js_name = onBackend)]
    pub fn on_backend(backend: Adapter, keep_checkpoints: u32, expire_after_ms: Option<f64>) -> Self {
        Self(Saver::with_options(Rc::new(backend), platform(), options(keep_checkpoints, expire_after_ms)))
    }

    pub(in crate::web) fn saver(&self) -> Saver {
        self.0.clone()
    }

    pub fn list(&self, before_time: f64, before_name: Option<String>, limit: u32) -> Promise {
        let (saver, before) = (self.saver(), before_name.map(|name| Cursor { updated: before_time as u64, name }));
        let describe = |ThreadInfo { cursor, created, status, metadata }| {
            tuple![
                cursor.name,
                created as f64,
                cursor.updated as f64,
                status.map_or("damaged", |status| status.as_str()),
                metadata.as_deref()
            ]
        };
        promise(async move { Ok(list(saver.list_threads(before, limit).await?, describe)) })
    }

    pub fn delete(&self, thread: String) -> Promise {
        let saver = self.saver();
        promise(async move { saver.delete_thread(&thread).await.map(|()| JsValue::UNDEFINED) })
    }

    #[wasm_bindgen(js_name = exportThread)]
    pub fn export_thread(&self, thread: String) -> Promise {
        let saver = self.saver();
        promise(async move { Ok(saver.export_thread(&thread).await?.into()) })
    }

    #[wasm_bindgen(js_name = importThread)]
    pub fn import_thread(&self, text: String, thread: Option<String>) -> Promise {
        let saver = self.saver();
        promise(async move { Ok(saver.import_thread(&text, thread.as_deref()).await?.into()) })
    }

    pub fn recover(&self, thread: String) -> Promise {
        let saver = self.saver();
        promise(async move { Ok(saver.recover_thread(&thread).await?.map(|id| id.to_string()).into()) })
    }

    pub fn prune(&self, thread: String, keep: u32) -> Promise {
        let (saver, keep) = (self.saver(), NonZeroU32::new(keep).unwrap_or(NonZeroU32::MIN));
        promise(async move { saver.prune_thread(&thread, keep).await.map(|()| JsValue::UNDEFINED) })
    }

    pub fn expire(&self, idle_ms: f64) -> Promise {
        let saver = self.saver();
        promise(async move { Ok(list(saver.expire_threads(idle_ms as u64).await?, JsValue::from)) })
    }

    /// `changed` must not throw.
    pub fn watch(&self, changed: Function) -> NativeWatch {
        NativeWatch { _watch: self.0.watch(move |thread| drop(changed.call1(&JsValue::UNDEFINED, &thread.into()))) }
    }
}
