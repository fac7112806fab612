//! Tabs that share one storage, and that can freeze, die or meet a fault at any operation.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, pending};
use threadkeep::journal::{
    Head, Listener, Listing, MemoryStorage, Notice, Peers, Retention, Saver, SaverOptions, Storage, Write,
};
use threadkeep::platform::Platform;
use threadkeep::state::Name;
use threadkeep::{Code, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    DieBefore,
    DieAfter,
    /// The operation fails, and is not applied.
    Lost,
    /// The operation is applied, but reports a failure.
    Unclear,
    Full,
    Freeze,
}

impl Fault {
    pub const ALL: [Self; 6] = [Self::DieBefore, Self::DieAfter, Self::Lost, Self::Unclear, Self::Full, Self::Freeze];
}

type Damage = dyn Fn(&str, u32, &mut Vec<u8>);

const FREEZE_MS: u32 = 30_000;

pub struct Origin {
    pub storage: MemoryStorage,
    pub platform: Rc<dyn Platform>,
    pub has_locks: bool,
    pub operations: Cell<usize>,
    pub bytes_written: Cell<usize>,
    pub rows_read: Cell<usize>,
    /// By the number of the operation that meets it.
    pub faults: RefCell<Vec<(usize, Fault)>>,
    /// Changes a row on its way out of storage.
    pub damage: RefCell<Option<Box<Damage>>>,
    tabs: RefCell<Vec<Rc<Life>>>,
}

#[derive(Default)]
pub struct Life {
    pub is_dead: Cell<bool>,
    pub is_frozen: Cell<bool>,
    pub is_offline: Cell<bool>,
    saver: Cell<u64>,
    listener: RefCell<Option<Box<Listener>>>,
}

#[derive(Clone)]
pub struct Tab {
    origin: Rc<Origin>,
    pub life: Rc<Life>,
}

impl Origin {
    pub fn new(platform: Rc<dyn Platform>, has_locks: bool) -> Rc<Self> {
        let (storage, operations, bytes_written, rows_read, faults, damage, tabs) = Default::default();
        Rc::new(Self { storage, platform, has_locks, operations, bytes_written, rows_read, faults, damage, tabs })
    }

    pub fn open_tab(self: &Rc<Self>) -> Tab {
        let life = Rc::new(Life::default());
        self.tabs.borrow_mut().push(life.clone());
        Tab { origin: self.clone(), life }
    }
}

impl Tab {
    /// The same tab's way to another database.
    pub fn on(&self, origin: &Rc<Origin>) -> Self {
        Self { origin: origin.clone(), life: self.life.clone() }
    }

    pub fn saver(&self, retention: Retention) -> Saver {
        let options = SaverOptions { peers: Some(Rc::new(self.clone())), retention, ..SaverOptions::default() };
        Saver::with_options(Rc::new(self.clone()), self.origin.platform.clone(), options)
    }

    /// A dead tab goes no further, and a frozen one waits.
    pub async fn breathe(&self) {
        while self.life.is_frozen.get() {
            self.origin.platform.sleep(500).await;
        }
        if self.life.is_dead.get() {
            pending::<()>().await;
        }
    }

    async fn operate<'a, T>(
        &self,
        is_write: bool,
        operation: impl FnOnce() -> LocalBoxFuture<'a, Result<T>>,
    ) -> Result<T> {
        let origin = &self.origin;
        origin.platform.sleep(origin.platform.random() as u32 % 4).await;
        self.breathe().await;
        let number = origin.operations.replace(origin.operations.get() + 1);
        let fault = origin.faults.borrow().iter().find(|(at, _)| *at == number).map(|(_, fault)| *fault);
        match fault {
            Some(Fault::DieBefore) => self.life.is_dead.set(true),
            Some(Fault::Lost) => return Err(Error::new(Code::StorageUnavailable, "lost")),
            Some(Fault::Full) if is_write => return Err(Error::new(Code::StorageFull, "full")),
            Some(Fault::Freeze) => {
                self.life.is_frozen.set(true);
                origin.platform.sleep(FREEZE_MS).await;
                self.life.is_frozen.set(false);
            }
            _ => {}
        }
        self.breathe().await;
        let result = operation().await;
        if fault == Some(Fault::DieAfter) {
            self.life.is_dead.set(true);
        }
        self.breathe().await;
        if fault == Some(Fault::Unclear) { Err(Error::new(Code::StorageUnavailable, "unclear")) } else { result }
    }
}

impl Storage for Tab {
    fn head<'a>(&'a self, log: &'a str) -> LocalBoxFuture<'a, Result<Option<Head>>> {
        self.operate(false, || self.origin.storage.head(log)).boxed_local()
    }

    fn read<'a>(&'a self, log: &'a str, range: Range<u32>) -> LocalBoxFuture<'a, Result<Vec<Vec<u8>>>> {
        Box::pin(async move {
            let mut rows = self.operate(false, || self.origin.storage.read(log, range.clone())).await?;
            self.origin.rows_read.set(self.origin.rows_read.get() + rows.len());
            if let Some(damage) = &*self.origin.damage.borrow() {
                range.zip(&mut rows).for_each(|(number, row)| damage(log, number, row));
            }
            Ok(rows)
        })
    }

    fn write(&self, write: Rc<Write>) -> LocalBoxFuture<'_, Result<bool>> {
        self.origin
            .bytes_written
            .set(self.origin.bytes_written.get() + write.rows.iter().map(|row| row.len()).sum::<usize>());
        self.operate(true, || self.origin.storage.write(write)).boxed_local()
    }

    fn list<'a>(&'a self, listing: &'a Listing) -> LocalBoxFuture<'a, Result<Vec<(Name, Head)>>> {
        self.operate(false, || self.origin.storage.list(listing)).boxed_local()
    }
}

impl Peers for Tab {
    fn post(&self, thread: &str, notice: Notice) {
        for life in self.origin.tabs.borrow().iter().filter(|life| !Rc::ptr_eq(life, &self.life) && !life.is_dead.get())
        {
            let (other, thread) = (Tab { origin: self.origin.clone(), life: life.clone() }, thread.to_owned());
            self.origin.platform.spawn(Box::pin(async move {
                other.origin.platform.sleep(1).await;
                other.breathe().await;
                other.life.listener.borrow().iter().for_each(|listener| listener(&thread, notice));
            }));
        }
    }

    fn listen(&self, listener: Box<Listener>) {
        self.life.listener.replace(Some(listener));
    }

    fn attend(&self, saver: u64) -> LocalBoxFuture<'_, Rc<dyn Any>> {
        self.life.saver.set(saver);
        async { Rc::new(()) as Rc<dyn Any> }.boxed_local()
    }

    fn has_left(&self, saver: u64) -> LocalBoxFuture<'_, bool> {
        let is_dead = self.origin.tabs.borrow().iter().any(|life| life.saver.get() == saver && life.is_dead.get());
        async move { is_dead && self.origin.has_locks }.boxed_local()
    }
}
