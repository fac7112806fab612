//! What the runtime is told about the world.

use std::pin::pin;

use futures::FutureExt;
use futures::future::{Either, LocalBoxFuture, Shared, select};

use crate::{Error, Result};

pub trait Platform {
    /// Milliseconds since the Unix epoch. Nothing is ordered by it within a thread.
    fn now(&self) -> u64;
    fn random(&self) -> u64;
    /// Dropping the future cancels the timer.
    fn sleep(&self, ms: u32) -> LocalBoxFuture<'static, ()>;
    fn spawn(&self, task: LocalBoxFuture<'static, ()>);
}

impl dyn Platform {
    /// The result of `work`, or `None` if it takes longer than `ms`.
    pub async fn within<T>(&self, ms: u32, work: impl Future<Output = T>) -> Option<T> {
        // The timer is made only if the work has to wait.
        match select(pin!(work), pin!(async { self.sleep(ms).await })).await {
            Either::Left((result, _)) => Some(result),
            Either::Right(_) => None,
        }
    }

    /// A number in `0.0..1.0`.
    pub fn fraction(&self) -> f64 {
        (self.random() >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn unique_id(&self) -> String {
        format!("{:016x}", self.random())
    }
}

/// A request to stop, with the error to stop with. The default never comes.
#[derive(Clone, Default)]
pub struct Abort(Option<Shared<LocalBoxFuture<'static, Error>>>);

impl Abort {
    pub fn when(reason: impl Future<Output = Error> + 'static) -> Self {
        Self(Some(reason.boxed_local().shared()))
    }

    pub fn check(&self) -> Result<()> {
        let Some(reason) = &self.0 else { return Ok(()) };
        not_in_widget!();
        reason.clone().now_or_never().map_or(Ok(()), Err)
    }

    /// Runs `work` unless the request comes first.
    pub async fn guard<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let Some(reason) = self.0.clone() else { return work.await };
        not_in_widget!();
        match select(reason, pin!(work)).await {
            Either::Left((reason, _)) => Err(reason),
            Either::Right((result, _)) => result,
        }
    }
}
