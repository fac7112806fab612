//! What every back end must do.

use std::rc::Rc;

use futures::future::join_all;
use threadkeep::journal::{Cursor, Head, Listing, Position, Storage, Write};

fn head(incarnation: u64, first: u32, row: u32, updated: u64) -> Head {
    Head { end: Position { incarnation, row }, first, updated, summary: [row as u8, 0, 255].into() }
}

fn append(log: &str, from: Option<&Head>, to: &Head) -> Rc<Write> {
    let rows = (from.map_or(0, |head| head.end.row)..to.end.row).map(|row| [row as u8; 3].into()).collect();
    let discard = from.map_or(0, |head| head.first)..to.first;
    Rc::new(Write { log: log.into(), expect: from.map(|head| head.end), discard, rows, head: Some(to.clone()) })
}

async fn rows(storage: &dyn Storage, log: &str, range: std::ops::Range<u32>) -> Vec<u8> {
    storage.read(log, range).await.unwrap().iter().map(|row| row[0]).collect()
}

async fn names(storage: &dyn Storage, listing: Listing) -> Vec<String> {
    storage.list(&listing).await.unwrap().into_iter().map(|(name, _)| name.to_string()).collect()
}

pub async fn check(storage: &dyn Storage) {
    assert_eq!(storage.head("a").await.unwrap(), None);
    let (one, two) = (head((1 << 53) - 1, 0, 2, 10), head((1 << 53) - 1, 0, 12, 20));
    assert!(storage.write(append("a", None, &one)).await.unwrap());
    assert!(storage.write(append("a", Some(&one), &two)).await.unwrap());
    assert_eq!(storage.head("a").await.unwrap(), Some(two.clone()));
    assert_eq!(rows(storage, "a", 8..99).await, [8, 9, 10, 11], "rows are ordered as numbers");

    // A refused write leaves nothing, and does not take its neighbours with it.
    let other_life = head(7, 0, 12, 20);
    let writes = [
        append("a", None, &one),
        append("a2", None, &head(2, 0, 1, 30)),
        append("a", Some(&one), &head(1, 0, 20, 40)),
        append("a", Some(&other_life), &head(7, 0, 13, 40)),
        append("gone", Some(&one), &two),
        append("b", None, &head(3, 0, 1, 30)),
    ];
    let applied: Vec<_> =
        join_all(writes.map(|write| storage.write(write))).await.into_iter().map(Result::unwrap).collect();
    assert_eq!(applied, [false, true, false, false, false, true]);
    assert_eq!(storage.head("a").await.unwrap(), Some(two.clone()));
    assert_eq!(rows(storage, "a", 11..99).await, [11]);
    assert_eq!(rows(storage, "gone", 0..99).await, [0; 0]);

    let recent = |before: Option<(u64, &str)>, limit| Listing::Recent {
        before: before.map(|(updated, name)| Cursor { updated, name: name.into() }),
        limit,
    };
    assert_eq!(names(storage, recent(None, 2)).await, ["b", "a2"]);
    assert_eq!(names(storage, recent(Some((30, "b")), 9)).await, ["a2", "a"]);
    assert!(names(storage, recent(None, 0)).await.is_empty());
    let mut prefixed = names(storage, Listing::Prefix("a".into())).await;
    prefixed.sort();
    assert_eq!(prefixed, ["a", "a2"]);
    assert_eq!(names(storage, Listing::Prefix(String::new())).await.len(), 3);

    let pruned = head((1 << 53) - 1, 12, 14, 50);
    assert!(storage.write(append("a", Some(&two), &pruned)).await.unwrap());
    assert_eq!(rows(storage, "a", 0..99).await, [12, 13]);

    let delete = |at: &Head| {
        Rc::new(Write { log: "a".into(), expect: Some(at.end), discard: 0..u32::MAX, rows: Vec::new(), head: None })
    };
    assert!(!storage.write(delete(&two)).await.unwrap());
    assert!(storage.write(delete(&pruned)).await.unwrap());
    assert_eq!(storage.head("a").await.unwrap(), None);
    assert_eq!(rows(storage, "a", 0..99).await, [0; 0]);
    assert_eq!(rows(storage, "a2", 0..99).await, [0]);
}

/// Random writes, stale ones too, through connections that share a storage. One of them is used for a while.
#[cfg(target_arch = "wasm32")]
pub async fn compare_with_memory(connections: &[Rc<dyn Storage>], seed: u64) {
    let (mut rng, memory) = (fastrand::Rng::with_seed(seed), threadkeep::journal::MemoryStorage::default());
    let logs: Vec<_> = (0..12).map(|number| format!("log {number}")).collect();
    let mut outdated = vec![None; logs.len()];
    let mut storage = &connections[0];
    for time in 0..700 {
        // The stretch without surprises fills whatever a back end buffers.
        let mut is_surprising = |odds| !(100..400).contains(&time) && rng.u8(..odds) == 0;
        let [moves, lists, is_stale, deletes, prunes] = [6, 30, 15, 25, 25].map(&mut is_surprising);
        if moves {
            storage = &connections[rng.usize(..connections.len())];
        }
        let mut writes = Vec::new();
        for place in (0..rng.usize(1..4)).map(|_| rng.usize(..logs.len())).collect::<Vec<_>>() {
            let present = memory.head(&logs[place]).await.unwrap();
            let from = if is_stale { std::mem::replace(&mut outdated[place], present) } else { present };
            let (incarnation, first, row) = from
                .as_ref()
                .map_or((rng.u64(..1 << 53), 0, 0), |from| (from.end.incarnation, from.first, from.end.row));
            let to = head(incarnation, if prunes { row } else { first }, row + rng.u32(1..3), time);
            let (log, expect) = (logs[place].clone(), from.as_ref().map(|from| from.end));
            let delete = Write { log: log.into(), expect, discard: 0..u32::MAX, rows: Vec::new(), head: None };
            writes.push(if deletes { Rc::new(delete) } else { append(&logs[place], from.as_ref(), &to) });
        }
        let [applied, wanted] =
            [&**storage, &memory].map(|to| join_all(writes.iter().map(|write| to.write(write.clone()))));
        assert_eq!(
            applied.await.into_iter().flatten().collect::<Vec<_>>(),
            wanted.await.into_iter().flatten().collect::<Vec<_>>()
        );

        let (reader, log) = (&connections[rng.usize(..connections.len())], &logs[rng.usize(..logs.len())]);
        let wanted = memory.head(log).await.unwrap();
        assert_eq!(reader.head(log).await.unwrap(), wanted, "seed {seed}, time {time}");
        let start = rng.u32(..=wanted.map_or(0, |head| head.end.row));
        let range = start..start + rng.u32(..40);
        assert_eq!(
            rows(&**reader, log, range.clone()).await,
            rows(&memory, log, range).await,
            "seed {seed}, time {time}"
        );
        if lists {
            let all = Listing::Recent { before: None, limit: 99 };
            assert_eq!(reader.list(&all).await.unwrap(), memory.list(&all).await.unwrap());
        }
    }
}

#[test]
#[cfg(not(target_arch = "wasm32"))]
fn memory_passes() {
    futures::executor::block_on(check(&threadkeep::journal::MemoryStorage::default()));
}
