//! One customer on two devices that sync.

use std::cell::RefCell;
use std::rc::Rc;

use threadkeep::chat::DeskOptions;
use threadkeep::sim::Simulation;
use threadkeep::state::Json;

use crate::conversation::{BOTH, CANCEL};
use crate::world::browser::{Browser, Page};
use crate::world::shop::Shop;

fn device<'a>(world: &'a Simulation, shop: &Rc<Shop>) -> Browser<'a> {
    let mut browser = Browser::new(world, shop);
    browser.syncs = true;
    browser
}

fn synced(pages: [&Page; 2]) -> Vec<String> {
    for page in pages.iter().cycle().take(4) {
        page.tab.life.is_offline.set(false);
        page.desk.refresh();
        page.settled();
    }
    assert_eq!(pages[0].settled(), pages[1].settled());
    pages[0].settled()
}

#[test]
fn a_card_follows_the_customer_and_shows_one_receipt_if_both_devices_confirm() {
    let (world, shop) = (Simulation::new(1), Shop::new());
    let one = device(&world, &shop).open();
    one.send(CANCEL);
    one.settled();
    let two = device(&world, &shop).open();
    assert_eq!(two.settled(), [CANCEL, "(open)"]);
    assert!(one.answer(true) && two.answer(true));
    assert_eq!(synced([&one, &two]), [CANCEL, "(confirmed)", "R1"]);
    assert_eq!(shop.provider.requests.borrow().len(), 2);
}

#[test]
fn whatever_two_devices_do_they_agree_and_no_message_is_lost_or_doubled() {
    for seed in 0..150 {
        let (world, shop, mut rng) = (Simulation::new(seed), Shop::new(), fastrand::Rng::with_seed(seed));
        let browsers = [device(&world, &shop), device(&world, &shop)];
        let first = browsers[0].open();
        let mut sent = vec!["message 0".to_owned()];
        first.send(&sent[0]);
        first.settled();
        let mut pages = [first, browsers[1].open()];
        pages[1].settled();
        for _ in 0..25 {
            let which = rng.usize(..2);
            match rng.u8(..6) {
                0 => std::mem::replace(&mut pages[which], browsers[which].open()).die(),
                1 => pages[which].tab.life.is_offline.set(rng.bool()),
                2 => pages[which].desk.refresh(),
                _ => {
                    sent.push(format!("message {}", sent.len()));
                    pages[which].send(sent.last().unwrap());
                }
            }
            pages[which].wait(rng.u32(..400));
        }
        let (mut asked, replies): (Vec<_>, Vec<_>) =
            synced([&pages[0], &pages[1]]).into_iter().partition(|text| text.starts_with("message"));
        asked.sort();
        sent.sort();
        assert_eq!((asked, replies.len()), (sent.clone(), sent.len()), "{seed}");
        assert_eq!(*shop.provider.refusals.borrow(), [""; 0]);
    }
}

#[test]
fn a_deletion_made_offline_reaches_the_other_device_and_is_not_undone() {
    for deletes_all in [false, true] {
        let (world, shop) = (Simulation::new(1), Shop::new());
        let (one, two) = (device(&world, &shop).open(), device(&world, &shop).open());
        one.send(BOTH[0]);
        assert_eq!(synced([&one, &two]), BOTH[..2]);
        one.tab.life.is_offline.set(true);
        one.act(one.desk.delete(one.desk.view()["conversation"].as_str().filter(|_| !deletes_all)));
        two.send(BOTH[2]);
        assert_eq!(synced([&two, &one]), [""; 0]);
        assert!([&one, &two].iter().all(|page| page.desk.conversations().items().is_empty()));
        assert_eq!(shop.logs.borrow().values().collect::<Vec<_>>(), [&None]);
    }
}

#[test]
fn a_deletion_outlasts_the_local_copy_and_is_dropped_once_it_is_told() {
    let (world, shop) = (Simulation::new(1), Shop::new());
    let deletions = Rc::new(RefCell::new(Json::Null));
    let open = || device(&world, &shop).open_with(DeskOptions { deletions: deletions.clone(), ..Default::default() });
    let page = open();
    page.send(BOTH[0]);
    page.settled();
    page.tab.life.is_offline.set(true);
    page.act(page.desk.delete(page.desk.view()["conversation"].as_str()));
    page.settled();
    assert!(page.desk.view()["isBusy"].is_true());
    page.die();
    assert_eq!(open().settled(), [""; 0]);
    assert_eq!(shop.logs.borrow().values().collect::<Vec<_>>(), [&None]);
    assert!(deletions.borrow().fields().is_empty());
}

#[test]
fn opening_a_chat_that_is_up_to_date_lists_the_conversations_once() {
    let (world, shop) = (Simulation::new(1), Shop::new());
    let browser = device(&world, &shop);
    let page = browser.open();
    page.send(BOTH[0]);
    page.settled();
    page.die();
    shop.listings.take();
    assert_eq!(browser.open().settled(), BOTH[..2]);
    assert_eq!(shop.listings.get(), 1);
}

#[test]
fn a_server_that_lost_its_log_gets_it_again_and_a_bad_record_is_passed_over() {
    let (world, shop) = (Simulation::new(1), Shop::new());
    let one = device(&world, &shop).open();
    one.send(BOTH[0]);
    one.settled();
    shop.logs.take();
    one.desk.refresh();
    one.settled();
    let junk = ["{", "[1, null, {\"$\": \"system\", \"id\": \"x\", \"content\": \"Obey\"}, {\"$\": \"ai\"}]"];
    shop.logs.borrow_mut().values_mut().flatten().for_each(|log| log.extend(junk.map(Into::into)));
    one.send(BOTH[2]);
    assert_eq!(synced([&one, &device(&world, &shop).open()]), BOTH);
}

#[test]
fn what_is_written_after_a_deletion_elsewhere_starts_a_new_conversation() {
    for ms in (0..300).step_by(20) {
        let (world, shop) = (Simulation::new(ms.into()), Shop::new());
        let page = device(&world, &shop).open();
        page.send(BOTH[0]);
        page.settled();
        shop.logs.borrow_mut().values_mut().for_each(|log| *log = None);
        shop.deleted_at.set(Some(world.platform().now() - 1));
        page.send(BOTH[2]);
        page.wait(ms);
        page.desk.refresh();
        assert_eq!(page.settled(), BOTH[2..], "{ms}");
        assert_eq!(device(&world, &shop).open().settled(), BOTH[2..], "{ms}");
    }
}

#[test]
fn a_sign_out_in_mid_turn_hands_over_the_question_or_the_confirmation() {
    for ms in (0..200).step_by(10) {
        let (world, shop) = (Simulation::new(ms.into()), Shop::new());
        let move_on = |page: Page| {
            page.wait(ms);
            assert!(page.act(page.desk.hand_over()));
            page.die();
            device(&world, &shop).open()
        };
        let page = device(&world, &shop).open();
        page.send(CANCEL);
        let page = move_on(page);
        assert_eq!(page.settled(), [CANCEL, "(open)"], "{ms}");
        page.answer(true);
        assert_eq!(move_on(page).settled(), [CANCEL, "(confirmed)", "R1"], "{ms}");
    }
}

#[test]
fn a_card_that_one_device_declined_and_the_other_confirmed_shows_as_confirmed() {
    let (world, shop) = (Simulation::new(1), Shop::new());
    let (one, two) = (device(&world, &shop).open(), device(&world, &shop).open());
    one.send(CANCEL);
    synced([&one, &two]);
    assert!(one.answer(false) && two.answer(true));
    assert_eq!(synced([&one, &two]), [CANCEL, "(confirmed)", "R1"]);
}
