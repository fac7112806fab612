//! How long a step keeps trying.

use futures::future::LocalBoxFuture;

use super::Server;
use crate::llm::Failure;
use crate::run::{Event, Memo, Runtime};
use crate::state::Json;
use crate::{Code, Result};

const MAX_FAILURES: usize = 3;
const FIRST_WAIT_MS: u32 = 500;
const LONGEST_WAIT_MS: u32 = 8000;
/// The activity of a step that is waiting for the network.
const OFFLINE: &str = "offline";

/// Tells the widget what the agent is doing.
pub fn announce(runtime: &Runtime, activity: &str) {
    runtime.emit(Event::Custom(Json::from(activity).into()));
}

/// Waits for the network without limit. Other failures are counted across reloads, and the third is final.
pub async fn persist<'a>(
    server: &Server,
    runtime: &Runtime,
    activity: &str,
    work: &dyn Fn() -> LocalBoxFuture<'a, Result<Json>>,
) -> Result<Json> {
    let tally = runtime.branch(&format!("failures {}", runtime.idempotency_key()));
    let mut failures = match tally.memo_as_json()? {
        Some(Memo::Done(count)) => count.json().as_count().unwrap_or(0),
        _ => 0,
    };
    let mut wait = FIRST_WAIT_MS;
    announce(runtime, activity);
    loop {
        let error = match work().await {
            Ok(done) => return Ok(done),
            Err(error) => error,
        };
        let asked = error.detail::<Failure>().and_then(|failure| failure.retry_after_ms).unwrap_or(0);
        let can_pass = asked <= LONGEST_WAIT_MS
            && matches!(
                error.code(),
                Code::ModelServer
                    | Code::ModelOverloaded
                    | Code::ModelRateLimit
                    | Code::ModelTruncated
                    | Code::ModelInvalidOutput
            );
        if error.code() == Code::ModelUnreachable {
            announce(runtime, OFFLINE);
            server.wait_for_network(wait).await;
        } else {
            // Leaving the page cuts the reply too. Only a page that is still there afterwards counts it.
            let is_cut = error.code() == Code::ModelTruncated;
            if is_cut {
                server.platform().sleep(wait).await;
            }
            failures = if can_pass { (failures + 1) % MAX_FAILURES } else { 0 };
            tally.note(&Memo::Done(Json::from(failures).into())).await?;
            if failures == 0 {
                return Err(error);
            }
            announce(runtime, activity);
            server.platform().sleep(if is_cut { 0 } else { wait.max(asked) }).await;
        }
        wait = LONGEST_WAIT_MS.min(wait * 2);
    }
}
