#[cfg(feature = "api")]
mod native;

use super::{IndexedDb, platform};
use crate::store::Store;

pub fn browser_store(name: &str) -> Store {
    Store::new(IndexedDb::new(format!("threadkeep:store:{name}")), platform())
}
