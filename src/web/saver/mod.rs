#[cfg(feature = "api")]
mod adapter;
#[cfg(feature = "api")]
mod native;

#[cfg(feature = "api")]
pub(super) use self::{adapter::Adapter, native::NativeSaver};
use super::{IndexedDb, Tabs, platform};
use crate::journal::{Saver, SaverOptions};

/// A saver on the IndexedDB database for `name`, in touch with the other tabs that use it.
pub fn browser_saver(name: &str, options: SaverOptions) -> Saver {
    let database = format!("threadkeep:threads:{name}");
    let peers = IndexedDb::exists().then(|| Tabs::join(&database) as _);
    Saver::with_options(IndexedDb::new(database), platform(), SaverOptions { peers, ..options })
}
