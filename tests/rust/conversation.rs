//! The support graph behind a desk, with its tab killed at every storage operation.

use threadkeep::chat::{DeskOptions, mask_cards};
use threadkeep::sim::Simulation;
use threadkeep::state::Json;

use crate::world::browser::Browser;
use crate::world::shop::Shop;
use crate::world::tab::Fault;

pub const BOTH: [&str; 4] = ["Where is ORD-1?", "ORD-1 is being packed.", "Hello", "general_inquiry"];
pub const CANCEL: &str = "Cancel ORD-1";

/// Calls `check` with a browser that meets `fault` at each operation of its threads, then of its store.
fn at_every_operation(faults: &[Fault], check: impl Fn(&Browser, &Shop)) {
    for (fault, is_store) in faults.iter().flat_map(|fault| [(*fault, false), (*fault, true)]) {
        for at in 0.. {
            let (world, shop) = (Simulation::new(at as u64), Shop::new());
            let browser = Browser::new(&world, &shop);
            let origin = if is_store { &browser.store } else { &browser.threads };
            origin.faults.replace(vec![(at, fault)]);
            println!("{fault:?} at {at}, in the store: {is_store}");
            check(&browser, &shop);
            assert_eq!(*shop.provider.refusals.borrow(), [""; 0]);
            if origin.operations.get() < at {
                assert!(at > 10);
                break;
            }
        }
    }
}

fn heal(browser: &Browser) {
    browser.threads.faults.take();
    browser.store.faults.take();
}

#[test]
fn each_saved_question_gets_exactly_one_reply_wherever_the_page_dies() {
    at_every_operation(&[Fault::DieBefore, Fault::DieAfter], |browser, _| {
        let first = browser.open();
        let saved = [BOTH[0], BOTH[2]].into_iter().take_while(|text| first.send(text)).count();
        first.settled();
        first.die();
        heal(browser);
        let shown = browser.open().settled();
        assert!(shown == BOTH[..2 * saved] || shown == BOTH[..2 * saved + 2], "{shown:?}");
    });
}

#[test]
fn a_confirmed_change_ends_with_one_receipt_wherever_the_page_dies() {
    at_every_operation(&[Fault::DieBefore, Fault::DieAfter], |browser, shop| {
        let mut page = browser.open();
        let mut is_confirmed = false;
        for _ in 0..5 {
            match page.settled().last().map(String::as_str) {
                _ if page.tab.life.is_dead.get() => std::mem::replace(&mut page, browser.open()).die(),
                None => drop(page.send(CANCEL)),
                Some("(open)") => {
                    assert!(!is_confirmed && shop.confirmations.get() == 0);
                    is_confirmed = page.answer(true);
                }
                _ => {}
            }
        }
        heal(browser);
        assert_eq!(browser.open().settled(), [CANCEL, "(confirmed)", "R1"]);
    });
}

#[test]
fn a_full_disk_at_any_point_costs_no_message_and_is_made_up_for() {
    at_every_operation(&[Fault::Full], |browser, _| {
        let page = browser.open();
        assert!(page.send(BOTH[0]) && page.send(BOTH[2]));
        assert_eq!(page.settled(), BOTH);
        heal(browser);
        assert_eq!((page.settled(), page.desk.view()["unsaved"].clone()), (BOTH.map(String::from).into(), Json::Null));
        page.die();
        assert_eq!(browser.open().settled(), BOTH);
    });
}

#[test]
fn while_the_disk_stays_full_the_chat_goes_on_in_memory() {
    let (world, shop) = (Simulation::new(1), Shop::new());
    let browser = Browser::new(&world, &shop);
    let page = browser.open();
    page.send(BOTH[0]);
    page.settled();
    for origin in [&browser.threads, &browser.store] {
        origin.faults.replace((0..5000).map(|at| (at, Fault::Full)).collect());
    }
    page.send(BOTH[2]);
    assert_eq!(page.settled(), BOTH);
    assert_eq!(page.desk.view()["unsaved"].text(), "STORAGE_FULL");
    heal(&browser);
    page.settled();
    page.die();
    assert_eq!(browser.open().settled(), BOTH);
}

#[test]
fn two_tabs_show_one_conversation_and_two_names_stay_apart() {
    for seed in 0..40 {
        let (world, shop) = (Simulation::new(seed), Shop::new());
        let browser = Browser::new(&world, &shop);
        let (one, two) = (browser.open(), browser.open());
        let apart = browser.open_with(DeskOptions { name: "other".into(), ..DeskOptions::default() });
        one.wait(200);
        one.send(BOTH[0]);
        two.send(BOTH[2]);
        assert_eq!(one.settled(), BOTH, "{seed}");
        assert_eq!(two.settled(), BOTH, "{seed}");
        assert!(apart.settled().is_empty());
        assert_eq!(shop.provider.requests.borrow().len(), 5, "{seed}");
    }
}

#[test]
fn two_tabs_that_answer_one_card_count_once() {
    for seed in 0..40 {
        let (world, shop) = (Simulation::new(seed), Shop::new());
        let browser = Browser::new(&world, &shop);
        let (one, two) = (browser.open(), browser.open());
        one.wait(200);
        one.send(CANCEL);
        assert_eq!(two.settled(), [CANCEL, "(open)"]);
        let card = two.bubbles()[1]["id"].clone();
        let answers = [one.desk.answer(card.text(), true), two.desk.answer(card.text(), seed % 2 == 0)];
        world.run(futures::future::try_join_all(answers)).unwrap();
        let shown = one.settled();
        assert_eq!(shown, two.settled());
        let expected: &[&str] =
            if shop.confirmations.get() == 1 { &[CANCEL, "(confirmed)", "R1"] } else { &[CANCEL, "(declined)"] };
        assert_eq!(shown, expected, "{seed}");
    }
}

#[test]
fn typing_past_a_card_closes_it_and_a_late_click_does_nothing() {
    let (world, shop) = (Simulation::new(1), Shop::new());
    let page = Browser::new(&world, &shop).open();
    page.send(CANCEL);
    page.settled();
    let card = page.bubbles()[1]["id"].clone();
    page.send(BOTH[2]);
    page.act(page.desk.answer(card.text(), true));
    assert_eq!(page.settled(), [CANCEL, "(closed)", BOTH[2], BOTH[3]]);
    assert_eq!(shop.confirmations.get(), 0);
    assert!(shop.provider.requests.borrow().iter().all(|request| !request.body.contains("signed")));
}

#[test]
fn failures_are_counted_across_reloads_and_then_wait_for_the_shopper() {
    let (world, shop) = (Simulation::new(1), Shop::new());
    let browser = Browser::new(&world, &shop);
    shop.model_status.set(Some(500));
    let mut page = browser.open();
    page.send(BOTH[0]);
    for _ in 0..20 {
        page.wait(300);
        std::mem::replace(&mut page, browser.open()).die();
    }
    assert_eq!(page.settled(), BOTH[..1]);
    assert_eq!(
        (shop.provider.requests.borrow().len(), page.desk.view()["failure"]["code"].text()),
        (3, "MODEL_SERVER")
    );
    shop.model_status.set(None);
    page.desk.retry();
    assert_eq!(page.settled(), BOTH[..2]);
}

#[test]
fn a_message_waits_out_any_time_offline_and_any_number_of_reloads() {
    let (world, shop) = (Simulation::new(1), Shop::new());
    let browser = Browser::new(&world, &shop);
    shop.is_down.set(true);
    let mut page = browser.open();
    page.send(BOTH[0]);
    page.send(BOTH[2]);
    for _ in 0..5 {
        assert_eq!(page.settled(), ["Where is ORD-1?(unsent)", "Hello(unsent)"]);
        std::mem::replace(&mut page, browser.open()).die();
    }
    shop.is_down.set(false);
    assert_eq!(page.settled(), BOTH);
}

#[test]
fn a_stop_at_any_moment_from_either_tab_leaves_one_ending_and_a_usable_thread() {
    let mut stops = 0;
    for ms in (0..400).step_by(5) {
        let (world, shop) = (Simulation::new(ms.into()), Shop::new());
        let browser = Browser::new(&world, &shop);
        let pages = [browser.open(), browser.open()];
        pages[0].wait(200);
        pages[0].send(BOTH[0]);
        pages[0].wait(ms);
        let stopper = &pages[ms as usize % 2];
        stopper.act(stopper.desk.stop());
        pages.into_iter().for_each(|page| page.die());
        let page = browser.open();
        page.send(BOTH[2]);
        let mut shown = page.settled();
        if shown[1].ends_with("(stopped)") {
            (stops, shown[1]) = (stops + 1, BOTH[1].into());
        }
        assert_eq!(shown, BOTH, "{ms}");
        assert_eq!(*shop.provider.refusals.borrow(), [""; 0]);
    }
    assert!(stops > 20, "{stops}");
}

#[test]
fn a_new_conversation_knows_the_last_ten_outcomes_and_none_of_the_model_s_words() {
    let (world, shop) = (Simulation::new(1), Shop::new());
    let page = Browser::new(&world, &shop).open();
    for _ in 0..12 {
        page.send(BOTH[0]);
        page.settled();
        page.act(page.desk.switch(None));
    }
    page.send(CANCEL);
    page.settled();
    page.answer(true);
    page.settled();
    page.act(page.desk.switch(None));
    let told = || {
        page.send(BOTH[2]);
        page.settled();
        Json::parse(&shop.provider.requests.borrow().last().unwrap().body).unwrap()["messages"][0]["content"]
            .text()
            .to_owned()
    };
    let background = told();
    assert!(background.contains(r#"[{"request":"cancel","order":"ORD-1","outcome":"done","reference":"R1"},"#));
    assert_eq!((background.matches("ORD-1").count(), background.contains("packed")), (10, false));
    page.act(page.desk.delete(None));
    assert_eq!(told(), BOTH[2]);
}

#[test]
fn a_summary_and_pruning_leave_the_transcript_whole() {
    let (world, shop) = (Simulation::new(1), Shop::new());
    let browser = Browser::new(&world, &shop);
    let page = browser.open();
    (0..40).for_each(|_| assert!(page.send(BOTH[0])));
    page.settled();
    page.die();
    assert_eq!(browser.open().settled(), BOTH[..2].repeat(40));
    let last = shop.provider.requests.borrow().last().unwrap().body.clone();
    assert!(last.contains("A summary of the conversation") && last.matches(BOTH[0]).count() < 8);
}

#[test]
fn only_a_conversation_past_its_time_expires() {
    let (world, shop) = (Simulation::new(1), Shop::new());
    let browser = Browser::new(&world, &shop);
    let page = browser.open();
    for text in [BOTH[0], BOTH[2]] {
        page.act(page.desk.switch(None));
        page.send(text);
        page.wait(1_000_000);
    }
    page.die();
    for (expire_after_ms, kept) in [(None, 2), (Some(1_500_000), 1)] {
        let page = browser.open_with(DeskOptions { expire_after_ms, ..DeskOptions::default() });
        assert_eq!(page.settled(), BOTH[2..]);
        assert_eq!(page.desk.conversations().items().len(), kept);
    }
}

#[test]
fn card_numbers_are_masked_as_people_type_them() {
    for (typed, masked) in [
        ("It is 4242424242424242.", "It is ••••••••••••4242."),
        ("4242 4242 4242 4242 12/28 123", "•••• •••• •••• 4242 12/28 123"),
        ("order 12345 5555-5555-5555-4444", "order 12345 ••••-••••-••••-4444"),
        ("3782 822463 10005", "•••• •••••• •0005"),
        ("カードは４２４２　４２４２　４２４２　４２４２です", "カードは••••　••••　••••　４２４２です"),
    ] {
        assert_eq!(mask_cards(typed), masked);
    }
    for kept in ["ORD-12345", "4242424242424241", "112-1234567-1234567", "+81 90 1234 5678", "9400111899223197428490"] {
        assert_eq!(mask_cards(kept), kept);
    }
}

#[test]
fn a_change_confirmed_offline_is_made_though_another_conversation_is_current() {
    let (world, shop) = (Simulation::new(1), Shop::new());
    let browser = Browser::new(&world, &shop);
    let page = browser.open();
    page.send(CANCEL);
    page.settled();
    shop.is_down.set(true);
    page.answer(true);
    page.act(page.desk.switch(None));
    page.settled();
    assert!(page.desk.view()["isBusy"].is_true());
    page.die();
    shop.is_down.set(false);
    assert!(browser.open().settled().is_empty());
    assert_eq!(shop.confirmations.get(), 1);
}
