//! A store for JS callers.

use std::rc::Rc;

use js_sys::Promise;
use wasm_bindgen::prelude::*;

use super::browser_store;
use crate::error::fail;
use crate::journal::MemoryStorage;
use crate::memory::LongTerm;
use crate::state::Json;
use crate::store::{Item, Namespaces, Store};
use crate::web::bridge::{list, promise};
use crate::web::platform;
use crate::web::saver::Adapter;

#[wasm_bindgen]
pub struct NativeStore(Store);

fn item(item: Item) -> JsValue {
    tuple![list(item.namespace, JsValue::from), item.key, item.value, item.created as f64, item.updated as f64]
}

#[wasm_bindgen]
impl NativeStore {
    /// Without a database name or a back end, items are kept in memory.
    #[wasm_bindgen(constructor)]
    pub fn new(database: Option<String>, backend: Option<Adapter>) -> Self {
        Self(match (database, backend) {
            (Some(name), _) => browser_store(&name),
            (_, Some(backend)) => Store::new(Rc::new(backend), platform()),
            _ => Store::new(Rc::new(MemoryStorage::default()), platform()),
        })
    }

    pub fn remember(&self, namespace: Vec<String>, note: String) -> Promise {
        let memory = LongTerm { store: self.0.clone(), namespace };
        promise(async move { memory.remember(&note).await.map(|()| JsValue::UNDEFINED) })
    }

    /// Resolves to the text of the latest notes, if there are any.
    pub fn recall(&self, namespace: Vec<String>) -> Promise {
        let memory = LongTerm { store: self.0.clone(), namespace };
        promise(async move { Ok(memory.recall().await?.map(|notes| notes.text().into_owned()).into()) })
    }

    pub fn get(&self, namespace: Vec<String>, key: String) -> Promise {
        let store = self.0.clone();
        promise(async move { Ok(store.get(&namespace, &key).await?.map(item).into()) })
    }

    /// Without a value, deletes the item.
    pub fn put(&self, namespace: Vec<String>, key: String, json: Option<String>) -> Promise {
        let store = self.0.clone();
        promise(async move {
            match json {
                Some(json) => store.put(&namespace, &key, &json).await?,
                None => store.delete(&namespace, &key).await?,
            }
            Ok(JsValue::UNDEFINED)
        })
    }

    pub fn search(&self, prefix: Vec<String>, filter: String, offset: usize, limit: usize) -> Promise {
        let store = self.0.clone();
        promise(async move {
            let filter =
                Json::parse(&filter).map_err(|cause| fail!(InvalidArgument, "The filter cannot be read: {cause}."))?;
            Ok(list(store.search(&prefix, &filter, offset..offset.saturating_add(limit)).await?, item))
        })
    }

    pub fn namespaces(&self, prefix: Vec<String>, suffix: Vec<String>, max_depth: Option<usize>) -> Promise {
        let (store, wanted) = (self.0.clone(), Namespaces { prefix, suffix, max_depth });
        promise(async move { Ok(list(store.namespaces(&wanted).await?, |namespace| list(namespace, JsValue::from))) })
    }
}
