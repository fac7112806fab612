//! An agent against strict providers, cut, stopped, declined, trimmed and summarised at every point.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use fastrand::Rng;
use threadkeep::agent::{Agent, Tool, Tools};
use threadkeep::journal::{MemoryStorage, Retention, Saver};
use threadkeep::llm::{ChatModel, Protocol, Settings, Totals};
use threadkeep::memory::SummaryPolicy;
use threadkeep::platform::Abort;
use threadkeep::run::{Config, Finished, Graph, Input, Resume};
use threadkeep::sim::Simulation;
use threadkeep::state::{Json, Message, Name, Role};
use threadkeep::{Code, Error, Result, object};

use crate::world::provider::{Provider, Reply, Turn};
use crate::world::tab::{Fault, Origin, Tab};

/// A tool's name, key and arguments.
type Run = (&'static str, String, Json);

struct Desk {
    world: Simulation,
    provider: Rc<Provider>,
    protocol: Protocol,

    runs: Rc<RefCell<Vec<Run>>>,
}

fn is_summary_request(turns: &[Turn]) -> bool {
    turns.last().unwrap().text.starts_with("Summarise")
}

fn calling(calls: &[(&'static str, &str)]) -> Reply {
    Reply { calls: calls.iter().map(|(name, args)| (*name, (*args).into())).collect(), ..Reply::default() }
}

fn answer(id: &Name, answer: Json) -> Input {
    Input::Command { resume: Some(Resume::ById(vec![(id.clone(), answer.into())])), update: None }
}

fn say(text: &str) -> Input {
    object! { "messages": [Message::human(text)] }.into()
}

impl Desk {
    fn new(seed: u64, protocol: Protocol, script: impl Fn(&[Turn], &Json) -> Reply + 'static) -> Self {
        Self {
            world: Simulation::new(seed),
            provider: Rc::new(Provider::new(protocol, script)),
            protocol,
            runs: Rc::default(),
        }
    }

    fn agent(&self, saver: Saver, tab: Option<&Tab>) -> Graph {
        let tool = |name: &'static str, ms: u32| {
            let (runs, platform, tab) = (self.runs.clone(), self.world.platform(), tab.cloned());
            Tool::new(name, "", object! { "type": "object" }, async move |args, context| {
                runs.borrow_mut().push((name, context.key, args));
                platform.sleep(ms).await;
                if let Some(tab) = &tab {
                    tab.breathe().await;
                }
                Ok(format!("{name} done"))
            })
        };
        let tools = Tools(vec![tool("look", 5).repeatable(), tool("pay", 30), tool("refund", 10).needing_approval()]);
        let model = ChatModel::new(
            Settings { max_retries: 1, ..Settings::new(self.protocol, "http://model/v1", "m") },
            self.provider.clone(),
            self.world.platform(),
        );
        let mut agent = Agent::new(model, tools);
        agent.thinker.system_prompt = Some("Be brief.".into());
        agent.thinker.summary = Some(SummaryPolicy { after_messages: 7, keep: 3, ..SummaryPolicy::default() });
        agent.thinker.max_rounds = 3;
        agent.compile(self.world.platform()).unwrap().with_saver(saver)
    }

    fn simple_agent(&self) -> Graph {
        self.agent(Saver::new(MemoryStorage::default(), self.world.platform()), None)
    }

    fn run(&self, graph: &Graph, input: Input) -> Result<Finished> {
        self.world.run(graph.invoke(input, Config::thread("t")))
    }

    fn stop_after(&self, graph: &Graph, input: Input, ms: u32) -> Result<Finished> {
        let timer = self.world.platform().sleep(ms);
        let abort = Abort::when(async {
            timer.await;
            Error::new(Code::Aborted, "stopped")
        });
        self.world.run(graph.invoke(input, Config { abort, ..Config::thread("t") }))
    }

    fn last_request(&self) -> String {
        self.provider.requests.borrow().last().unwrap().body.clone()
    }
}

fn messages(finished: &Finished) -> Vec<Message> {
    Message::list(&finished.values.json()["messages"])
}

/// Calls on the user's word, and otherwise answers in words.
fn obedient(calls: &'static [(&'static str, &'static str)]) -> impl Fn(&[Turn], &Json) -> Reply {
    move |turns, _| if turns.last().unwrap().text == "go" { calling(calls) } else { "Done.".into() }
}

fn misbehave(rng: &mut Rng, turns: &[Turn]) -> Reply {
    let call = |rng: &mut Rng| {
        (
            ["look", "pay", "refund", "no such.tool"][rng.usize(..4)],
            ["{}", r#"{"order":"ORD-12"}"#, r#"{"order": "ORD-12"#][rng.usize(..3)],
        )
    };
    let mut reply = match rng.u8(..10) {
        0 => "".into(),
        1..=5 if !is_summary_request(turns) => calling(&(0..rng.usize(1..4)).map(|_| call(rng)).collect::<Vec<_>>()),
        _ => "Some words of reply.".into(),
    };
    match rng.u8(..12) {
        0 => reply.status = Some([500, 429, 401][rng.usize(..3)]),
        1 | 2 => reply.cut_at = Some(rng.f64() * 0.9),
        _ => {}
    }
    reply
}

fn rough_conversation(seed: u64, protocol: Protocol) -> usize {
    let (model_rng, is_calm) = (RefCell::new(Rng::with_seed(seed)), Rc::new(Cell::new(false)));
    let calm = is_calm.clone();
    let desk = Desk::new(seed, protocol, move |turns, _| {
        if calm.get() { "All well.".into() } else { misbehave(&mut model_rng.borrow_mut(), turns) }
    });
    let (origin, mut rng) = (Origin::new(desk.world.platform(), true), Rng::with_seed(!seed));
    desk.provider.max_chars.set([usize::MAX, 900][rng.usize(..2)]);
    for number in 0..12 {
        let tab = origin.open_tab();
        let graph = desk.agent(tab.saver(Retention::default()), Some(&tab));
        let present = desk.world.run(graph.state("t")).unwrap();
        let tasks = present.as_ref().map_or(&[][..], |present| &present.tasks);
        let verdict = [
            object! { "type": "approve" },
            object! { "type": "decline" },
            object! { "type": "edit", "args": object! { "n": 1 } },
        ][rng.usize(..3)]
        .clone();
        let input = match tasks.iter().flat_map(|task| &task.interrupts).next() {
            Some(asked) if rng.u8(..4) > 0 => answer(&asked.id, verdict),
            None if !tasks.is_empty() && rng.bool() => Input::Continue,
            // Trimming the transcript at any point parts calls from their results.
            _ if number > 2 && rng.u8(..6) == 0 => {
                let all = Message::list(&present.unwrap().values.json()["messages"]);
                let removals = all[..rng.usize(..=all.len())].iter().map(|message| Message::remove(message.id()));
                object! { "messages": removals.chain([Message::human("Trimmed.")]).collect::<Json>() }.into()
            }
            _ => say(&format!("Question {number}.")),
        };
        origin.faults.replace(vec![(
            origin.operations.get() + rng.usize(2..25),
            [Fault::DieBefore, Fault::DieAfter][rng.usize(..2)],
        )]);
        let timer = desk.world.platform().sleep([rng.u32(..80), 100_000][rng.usize(..2)]);
        let abort = Abort::when(async {
            timer.await;
            Error::new(Code::Aborted, "stopped")
        });
        desk.world
            .run(desk.world.platform().within(20_000, graph.invoke(input, Config { abort, ..Config::thread("t") })));
        tab.life.is_dead.set(true);
        origin.faults.take();
    }
    is_calm.set(true);
    let finished = desk.run(&desk.agent(origin.open_tab().saver(Retention::default()), None), say("Still there?"));
    assert_eq!(*desk.provider.refusals.borrow(), [""; 0], "seed {seed}");
    assert_eq!(messages(&finished.unwrap()).last().unwrap().text(), "All well.", "seed {seed}");
    let mut unsafe_keys: Vec<_> =
        desk.runs.take().into_iter().filter(|(name, ..)| *name != "look").map(|(_, key, _)| key).collect();
    unsafe_keys.sort();
    assert!(unsafe_keys.windows(2).all(|pair| pair[0] != pair[1]), "seed {seed}: an unsafe tool ran twice");
    unsafe_keys.len()
}

#[test]
fn every_request_is_accepted_and_no_unsafe_tool_runs_twice() {
    let runs: usize = (0..400)
        .flat_map(|seed| [Protocol::OpenAi, Protocol::Anthropic].map(|protocol| rough_conversation(seed, protocol)))
        .sum();
    assert!(runs > 500, "unsafe tools ran {runs} times");
}

#[test]
fn a_call_that_was_cut_off_is_repeated_only_if_that_is_safe() {
    for (ms, looks) in [(2, 2), (15, 1)] {
        let desk = Desk::new(0, Protocol::OpenAi, obedient(&[("look", "{}"), ("pay", "{}")]));
        let graph = desk.simple_agent();
        assert_eq!(desk.stop_after(&graph, say("go"), ms).err().unwrap().code(), Code::Aborted);
        let results = messages(&desk.run(&graph, Input::Continue).unwrap());
        assert_eq!(results[2].text(), "look done");
        assert!(results[3].text().contains("outcome is unknown"));
        let runs = desk.runs.take();
        let keys: Vec<_> = runs.iter().filter(|(name, ..)| *name == "look").map(|(_, key, _)| key).collect();
        assert_eq!((keys.clone(), runs.len()), (vec![keys[0]; looks], looks + 1));
    }
}

#[test]
fn a_new_turn_after_a_stop_says_what_is_known_of_the_call() {
    let desk = Desk::new(0, Protocol::Anthropic, obedient(&[("pay", "{}")]));
    let graph = desk.simple_agent();
    desk.stop_after(&graph, say("go"), 10).err().unwrap();
    desk.run(&graph, say("Well?")).unwrap();
    assert!(desk.last_request().contains("may or may not have taken effect"));
}

#[test]
fn a_stream_cut_inside_the_arguments_runs_no_tool() {
    let desk = Desk::new(0, Protocol::OpenAi, |_, _| Reply {
        cut_at: Some(0.55),
        ..calling(&[("pay", r#"{"order": "ORD-12345"}"#)])
    });
    assert_eq!(desk.run(&desk.simple_agent(), say("go")).err().unwrap().code(), Code::ModelTruncated);
    assert_eq!((desk.runs.borrow().len(), desk.provider.requests.borrow().len()), (0, 2));
}

#[test]
fn an_approval_counts_once_and_only_for_its_own_call() {
    let desk = Desk::new(0, Protocol::OpenAi, obedient(&[("refund", r#"{"cents":900}"#)]));
    let graph = desk.simple_agent();
    let first = desk.run(&graph, say("go")).unwrap().interrupts.unwrap().remove(0);
    assert_eq!(first.value.json()["args"], object! { "cents": 900 });
    let edit = object! { "type": "edit", "args": object! { "cents": 450 } };
    assert!(messages(&desk.run(&graph, answer(&first.id, edit.clone())).unwrap())[2].text().contains("450"));
    assert_eq!(desk.run(&graph, answer(&first.id, edit.clone())).err().unwrap().code(), Code::StaleAnswer);

    let second = desk.run(&graph, say("go")).unwrap().interrupts.unwrap().remove(0);
    assert_eq!(desk.run(&graph, answer(&first.id, edit)).err().unwrap().code(), Code::StaleAnswer);
    assert_eq!(desk.run(&graph, Input::resume(true)).err().unwrap().code(), Code::InvalidArgument);
    desk.run(&graph, answer(&second.id, object! { "type": "decline", "reason": "Too much." })).unwrap();
    assert!(desk.last_request().contains("Too much."));
    assert_eq!(desk.runs.take().into_iter().map(|(_, _, args)| args).collect::<Vec<_>>(), [object! { "cents": 450 }]);
}

#[test]
fn the_loop_has_a_bound_and_a_summary_keeps_calls_with_their_results() {
    let desk = Desk::new(0, Protocol::OpenAi, |turns, _| {
        if is_summary_request(turns) { "The gist.".into() } else { calling(&[("look", "{}"); 3]) }
    });
    let finished = desk.run(&desk.simple_agent(), say("go")).unwrap();
    assert_eq!((desk.runs.borrow().len(), messages(&finished).len()), (9, 14));
    assert!(messages(&finished)[13].text().contains("limit"));
    let roles: Vec<_> = Json::parse(&desk.last_request()).unwrap()["messages"]
        .items()
        .iter()
        .map(|message| message["role"].text().to_owned())
        .collect();
    assert_eq!(roles, ["system", "user", "user", "assistant", "tool", "tool", "tool"]);

    let (usage, requests) = (&finished.values.json()["usage"], desk.provider.requests.borrow().len() as f64);
    assert_eq!(
        Totals::of(usage, &object! {}),
        Totals { input_tokens: 10.0 * requests, output_tokens: 5.0 * requests, cost: None }
    );
    assert_eq!(
        Totals::of(usage, &object! { "m": object! { "input": 1e6, "output": 4e6 } }).cost,
        Some(30.0 * requests)
    );
}

#[test]
fn a_failed_summary_drops_nothing() {
    let desk = Desk::new(0, Protocol::OpenAi, |turns, _| Reply {
        status: is_summary_request(turns).then_some(500),
        .."Fine.".into()
    });
    let graph = desk.simple_agent();
    let finished = (0..6).map(|turn| desk.run(&graph, say(&format!("Question {turn}."))).unwrap()).last().unwrap();
    assert!(finished.values.json()["summary"].is_null() && desk.last_request().contains("Question 0."));
    assert_eq!(messages(&finished).iter().filter(|message| message.role() == Role::Human).count(), 6);
}
