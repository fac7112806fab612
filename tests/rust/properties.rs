//! Seeded properties of patches, of rewriting a log, and of decoding.

use std::num::NonZeroU32;
use std::rc::Rc;

use fastrand::Rng;
use threadkeep::graph::START;
use threadkeep::journal::{MemoryStorage, Retention, Saver, Storage};
use threadkeep::object;
use threadkeep::run::{Config, Graph, Input, StateGraph, Update};
use threadkeep::sim::Simulation;
use threadkeep::state::{Codec, Frozen, Json, JsonCodec, add_messages};

use crate::world::history;
use crate::world::tab::Origin;

fn value(rng: &mut Rng, depth: u32) -> Json {
    match rng.u8(..if depth == 0 { 4 } else { 8 }) {
        0 => [Json::Null, true.into(), (-0.0).into()][rng.usize(..3)].clone(),
        1 => rng.i32(..).into(),
        2 => (rng.f64() * 10f64.powi(rng.i32(-300..300))).into(),
        3 => ["", "東京 🧳", "\"\\\n"][rng.usize(..3)].repeat(rng.usize(..30)).into(),
        4 | 5 => (0..rng.usize(..8)).map(|_| value(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..6))
            .fold(object! {}, |fields, _| fields.with(&rng.lowercase().to_string(), value(rng, depth - 1))),
    }
}

fn edited(rng: &mut Rng, json: &Json) -> Json {
    match json {
        _ if rng.u8(..12) == 0 => value(rng, 2),
        Json::Text(text) => format!("{text}é").into(),
        Json::List(items) => {
            let mut items: Vec<_> =
                items.iter().map(|item| if rng.u8(..4) == 0 { edited(rng, item) } else { item.clone() }).collect();
            items.retain(|_| rng.u8(..6) > 0);
            (0..rng.usize(..3)).for_each(|_| items.insert(rng.usize(..=items.len()), value(rng, 1)));
            items.into()
        }
        Json::Object(fields) => {
            let mut fields: Vec<_> = fields
                .iter()
                .map(|(key, field)| (key.clone(), if rng.bool() { edited(rng, field) } else { field.clone() }))
                .collect();
            fields.retain(|_| rng.u8(..6) > 0);
            if rng.u8(..5) == 0 {
                rng.shuffle(&mut fields);
            }
            Json::Object(Rc::new(fields)).with(&rng.lowercase().to_string(), value(rng, 1))
        }
        other => other.clone(),
    }
}

fn patch(before: &Json, after: &Json) -> String {
    let captured = JsonCodec.capture(&after.clone().into(), Some(&Frozen(before.clone().into()))).ok().unwrap();
    captured.map_or("[]".into(), |(_, patch)| patch)
}

#[test]
fn applying_a_patch_gives_the_new_value() {
    for seed in 0..5000 {
        let mut rng = Rng::with_seed(seed);
        let before = value(&mut rng, 3);
        let after = edited(&mut rng, &before);
        let replayed = JsonCodec.replay(Some(&Frozen(before.clone().into())), &[&patch(&before, &after)]).unwrap();
        assert_eq!(*replayed.0.json(), after, "seed {seed}");
    }
}

/// The JS side is held to the same file.
#[test]
fn patches_and_merges_match_the_shared_fixtures() {
    let fixtures = Json::parse(include_str!("../fixtures/stored-form.json")).unwrap();
    for case in fixtures["patches"].items() {
        assert_eq!(patch(&case["before"], &case["after"]), case["patch"].to_string(), "{}", case["name"]);
    }
    for case in fixtures["merges"].items() {
        assert_eq!(
            add_messages(&case["current"], &case["update"], &|| unreachable!()).ok(),
            case.get("merged").cloned(),
            "{}",
            case["name"]
        );
    }
}

/// Copies `doc` to `seen`, and pauses first if `asks` is set.
fn editor(world: &Simulation, saver: &Saver) -> Graph {
    let graph =
        StateGraph::new().channel("doc").channel("seen").channel("asks").node("edit", async |state, runtime| {
            if state["asks"].is_true() {
                runtime.interrupt(state["doc"].clone())?;
            }
            Ok(Update::new().set("seen", &state["doc"]))
        });
    graph.edge(START, "edit").compile(world.platform()).unwrap().with_saver(saver.clone())
}

fn described(world: &Simulation, graph: &Graph, thread: &str) -> Vec<String> {
    let task = |task: &threadkeep::run::TaskInfo| format!("{} {:?} {:?}", task.id, task.result, task.interrupts);
    let describe = |at: &threadkeep::run::Snapshot| {
        format!(
            "{:?} {:?} {} {} {} {:?}",
            at.address.checkpoint,
            at.parent,
            at.step,
            at.time,
            at.values.json(),
            at.tasks.iter().map(task).collect::<Vec<_>>()
        )
    };
    world.run(history(graph, thread)).unwrap().iter().map(describe).collect()
}

/// Turns, pauses and forks. Returns what each run ended with, by checkpoint.
fn grow(
    world: &Simulation,
    graph: &Graph,
    rng: &mut Rng,
    turns: usize,
    bulk: usize,
) -> Vec<(threadkeep::run::Address, Json)> {
    let (mut doc, mut ends) = (value(rng, 3), Vec::<(threadkeep::run::Address, Json)>::new());
    for _ in 0..turns {
        doc = edited(rng, &doc);
        let filler: String = (0..rng.usize(..=bulk)).map(|_| rng.alphanumeric()).collect();
        let from =
            if ends.is_empty() || rng.u8(..4) > 0 { "t".into() } else { ends[rng.usize(..ends.len())].0.clone() };
        let input = object! { "doc": [doc.clone(), filler.into()], "asks": rng.u8(..4) == 0 };
        let mut finished = world.run(graph.invoke(input, Config::thread(from))).unwrap();
        if finished.interrupts.is_some() && rng.bool() {
            finished = world.run(graph.invoke(Input::resume(true), Config::thread("t"))).unwrap();
        }
        ends.push((world.run(graph.state("t")).unwrap().unwrap().address, finished.values.json()));
    }
    ends
}

#[test]
fn snapshots_export_and_pruning_change_no_surviving_checkpoint() {
    for seed in 0..25 {
        let (world, mut rng, storage) = (Simulation::new(seed), Rng::with_seed(seed), MemoryStorage::default());
        let fresh = || editor(&world, &Saver::new(storage.clone(), world.platform()));
        let saver = Saver::new(storage.clone(), world.platform());
        for (address, values) in grow(&world, &editor(&world, &saver), &mut rng, 40, 4000) {
            assert_eq!(world.run(fresh().state(address)).unwrap().unwrap().values.json(), values, "seed {seed}");
        }
        let whole = described(&world, &fresh(), "t");
        let archive = world.run(saver.export_thread("t")).unwrap();
        assert!(archive.contains(r#"{"segment":"#), "seed {seed} made no snapshot");
        world.run(saver.import_thread(&archive, Some("copy"))).unwrap();
        assert_eq!(described(&world, &fresh(), "copy"), whole, "seed {seed}");
        for keep in [rng.usize(40..100), rng.usize(1..40)] {
            world.run(saver.prune_thread("t", NonZeroU32::new(keep as u32).unwrap())).unwrap();
            assert_eq!(described(&world, &fresh(), "t"), whole[..keep.min(whole.len())], "seed {seed}");
        }
    }
}

fn mutate(rng: &mut Rng, bytes: &mut Vec<u8>) {
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..=bytes.len());
        match rng.u8(..4) {
            0 => bytes.truncate(at),
            1 => bytes.insert(at, rng.u8(..)),
            _ => bytes
                .get_mut(at)
                .into_iter()
                .for_each(|byte| *byte = [rng.u8(..), 0, 1, 255, b'9', b'['][rng.usize(..6)]),
        }
    }
}

/// Everything that reads a thread. Errors are fine here; panics and hangs are not.
fn exercise(world: &Simulation, saver: &Saver) -> bool {
    let graph = editor(world, saver);
    let is_readable = world.run(history(&graph, "t")).is_ok();
    let _ = world.run(saver.export_thread("t"));
    let _ = world.run(graph.invoke(Input::resume(true), Config::thread("t")));
    let _ = world.run(saver.recover_thread("t"));
    let _ = world.run(saver.prune_thread("t", NonZeroU32::MIN));
    is_readable
}

#[test]
fn arbitrary_rows_never_panic_even_with_a_right_checksum() {
    let mut outcomes = [0, 0];
    for seed in 0..3000 {
        let (world, mut rng) = (Simulation::new(seed), Rng::with_seed(seed));
        let origin = Origin::new(world.platform(), true);
        grow(&world, &editor(&world, &origin.open_tab().saver(Retention::default())), &mut rng, 2, 0);
        let end = world.run(origin.storage.head("t")).unwrap().unwrap().end;
        let bad = rng.u32(..end.row);
        origin.damage.replace(Some(Box::new(move |_, number, row| {
            if number == bad {
                let mut body = row.split_off(4);
                mutate(&mut Rng::with_seed(seed), &mut body);
                let sum = crc32fast::hash(&[&end.incarnation.to_le_bytes()[..], &number.to_le_bytes(), &body].concat());
                *row = [&sum.to_le_bytes()[..], &body].concat();
            }
        })));
        outcomes[usize::from(exercise(&world, &origin.open_tab().saver(Retention::default())))] += 1;
    }
    assert!(outcomes.iter().all(|count| *count > 100), "both refused and accepted rows were met: {outcomes:?}");
}

#[test]
fn arbitrary_archives_import_whole_or_not_at_all() {
    let mut imported = 0;
    for seed in 0..3000 {
        let (world, mut rng) = (Simulation::new(seed), Rng::with_seed(seed));
        let [source, target] = [(); 2].map(|()| Saver::new(MemoryStorage::default(), world.platform()));
        grow(&world, &editor(&world, &source), &mut rng, 2, 0);
        let archive = world.run(source.export_thread("t")).unwrap();
        let mut bytes = archive.trim_end().rsplit_once('\n').unwrap().0.as_bytes().to_vec();
        mutate(&mut rng, &mut bytes);
        let text = String::from_utf8_lossy(&bytes);
        let sum = crc32fast::hash(text.lines().map(str::trim).collect::<String>().as_bytes());
        let result = world.run(target.import_thread(&format!("{text}\n{{\"checksum\":{sum}}}"), Some("t")));
        assert!(result.is_ok() || world.run(target.list_threads(None, 9)).unwrap().is_empty(), "seed {seed}");
        assert!(exercise(&world, &target), "seed {seed}: what was imported can be read");
        imported += usize::from(result.is_ok());
    }
    assert!((100..2900).contains(&imported), "{imported} were imported");
}
