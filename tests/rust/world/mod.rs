//! Stand-ins for the browser: storage that fails, tabs that freeze, and a provider that is strict.

pub mod browser;
pub mod provider;
pub mod shop;
pub mod tab;

use threadkeep::run::{Graph, HistoryQuery, Snapshot};
use threadkeep::state::Json;

pub async fn history(graph: &Graph, thread: &str) -> threadkeep::Result<Vec<Snapshot>> {
    let (mut pages, mut all) = (graph.history(thread, HistoryQuery::default()).await?, Vec::new());
    loop {
        let page = pages.next_page().await?;
        if page.is_empty() {
            return Ok(all);
        }
        all.extend(page);
    }
}

pub fn concat(current: &Json, update: &Json) -> Json {
    current.items().iter().chain(update.items()).collect()
}
