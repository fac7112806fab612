//! A seeded world whose clock jumps to the next deadline, for tests that never sleep.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use futures::FutureExt;
use futures::channel::oneshot;
use futures::executor::{LocalPool, LocalSpawner};
use futures::future::LocalBoxFuture;
use futures::task::LocalSpawnExt;

use crate::platform::Platform;

pub struct Simulation {
    pool: RefCell<LocalPool>,
    world: Rc<World>,
}

struct World {
    /// Drives timers. The wall clock is this plus `skew`.
    elapsed: Cell<u64>,
    skew: Cell<i64>,
    rng: RefCell<fastrand::Rng>,
    timers: RefCell<BTreeMap<u64, Vec<oneshot::Sender<()>>>>,
    spawner: LocalSpawner,
}

const EPOCH: u64 = 1_800_000_000_000;

impl Simulation {
    pub fn new(seed: u64) -> Self {
        let pool = LocalPool::new();
        let world = World {
            elapsed: Cell::new(0),
            skew: Cell::new(0),
            rng: RefCell::new(fastrand::Rng::with_seed(seed)),
            timers: RefCell::default(),
            spawner: pool.spawner(),
        };
        Self { pool: RefCell::new(pool), world: Rc::new(world) }
    }

    pub fn platform(&self) -> Rc<dyn Platform> {
        self.world.clone()
    }

    /// Moves the wall clock without firing timers.
    pub fn shift_clock(&self, ms: i64) {
        self.world.skew.set(self.world.skew.get() + ms);
    }

    /// Runs `work`, and whatever it spawns, until `work` ends.
    ///
    /// # Panics
    /// If nothing is left that could let it end.
    pub fn run<T>(&self, work: impl Future<Output = T>) -> T {
        let woken = Arc::new(Flag(true.into()));
        let waker = Waker::from(woken.clone());
        let mut work = pin!(work);
        loop {
            if woken.0.swap(false, Ordering::Relaxed)
                && let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(&waker))
            {
                return result;
            }
            self.pool.borrow_mut().run_until_stalled();
            if !woken.0.load(Ordering::Relaxed) {
                self.fire_next_timers();
            }
        }
    }

    fn fire_next_timers(&self) {
        let (deadline, timers) =
            self.world.timers.borrow_mut().pop_first().expect("deadlock: no task can run and no timer is set");
        for timer in timers {
            if timer.send(()).is_ok() {
                self.world.elapsed.set(deadline);
            }
        }
    }
}

struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Platform for World {
    fn now(&self) -> u64 {
        (EPOCH + self.elapsed.get()).saturating_add_signed(self.skew.get())
    }

    fn random(&self) -> u64 {
        self.rng.borrow_mut().u64(..)
    }

    fn sleep(&self, ms: u32) -> LocalBoxFuture<'static, ()> {
        let (fire, fired) = oneshot::channel();
        self.timers.borrow_mut().entry(self.elapsed.get() + u64::from(ms)).or_default().push(fire);
        fired.map(drop).boxed_local()
    }

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        // This fails only while the simulation is being dropped, when nothing would run the task.
        let _ = self.spawner.spawn_local(task);
    }
}
