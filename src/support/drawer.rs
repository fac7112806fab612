use std::rc::Rc;

use futures::future::LocalBoxFuture;

use crate::Result;
use crate::state::Json;
use crate::store::{Item, Store};

/// Work that borrows nothing.
pub type Pending<T = ()> = LocalBoxFuture<'static, Result<T>>;

/// JSON values by key, under one namespace of a store.
#[derive(Clone)]
pub struct Drawer {
    store: Store,
    namespace: Rc<Vec<String>>,
}

/// One that cannot be read counts as null.
pub fn value_of(item: &Item) -> Json {
    Json::parse(&item.value).unwrap_or_default()
}

impl Drawer {
    pub fn new(store: &Store, labels: &[&str]) -> Self {
        Self { store: store.clone(), namespace: Rc::new(labels.iter().map(|label| label.to_string()).collect()) }
    }

    /// The drawer that holds `item`.
    pub fn of(store: &Store, item: &Item) -> Self {
        Self { store: store.clone(), namespace: Rc::new(item.namespace.clone()) }
    }

    /// Null if there is none.
    pub fn get(&self, key: &str) -> Pending<Json> {
        let (Self { store, namespace }, key) = (self.clone(), key.to_owned());
        Box::pin(async move { Ok(store.get(&namespace, &key).await?.as_ref().map(value_of).unwrap_or_default()) })
    }

    /// Null deletes it.
    pub fn set(&self, key: &str, value: &Json) -> Pending {
        let (Self { store, namespace }, key) = (self.clone(), key.to_owned());
        let text = (!value.is_null()).then(|| value.to_string());
        Box::pin(async move {
            match &text {
                Some(text) => store.put(&namespace, &key, text).await,
                None => store.delete(&namespace, &key).await,
            }
        })
    }

    /// With those of the drawers within it, oldest first.
    pub fn items(&self) -> Pending<Vec<Item>> {
        let Self { store, namespace } = self.clone();
        Box::pin(async move { store.search(&namespace, &Json::Null, 0..usize::MAX).await })
    }
}
