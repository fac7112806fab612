//! Where a thread's earlier checkpoints are, as far as they have been read. Each segment hands this
//! on to the next, so that going back a second time skips what lies between.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use super::record::CheckpointId;
use super::segment::Segment;

#[derive(Default)]
pub struct Directory {
    places: RefCell<Vec<Place>>,
    /// The earlier segment that was read last.
    recent: RefCell<Option<Rc<Segment>>>,
}

struct Place {
    ordinals: Range<u32>,
    rows: Range<u32>,
}

impl Directory {
    pub fn add(&self, segment: &Rc<Segment>) {
        if let Some(first) = segment.entries.first().map(|entry| entry.id()).filter(|id| self.rows_of(*id).is_none()) {
            let place = Place { ordinals: first.ordinal()..segment.next_ordinal, rows: segment.rows.clone() };
            self.places.borrow_mut().push(place);
        }
        self.recent.replace(Some(segment.clone()));
    }

    pub fn rows_of(&self, id: CheckpointId) -> Option<Range<u32>> {
        self.places.borrow().iter().find(|place| place.ordinals.contains(&id.ordinal())).map(|place| place.rows.clone())
    }

    pub fn loaded(&self, rows: &Range<u32>) -> Option<Rc<Segment>> {
        self.recent.borrow().clone().filter(|segment| segment.rows == *rows)
    }
}
