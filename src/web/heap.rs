//! The wasm's memory.

use std::arch::wasm32::memory_size;
use std::cell::Cell;
use std::hint::black_box;

#[cfg(feature = "allocator")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

const PAGE_BYTES: usize = 1 << 16;

thread_local! {
    /// It starts at 16 MB, below which growing is cheap.
    static ROOMY_PAGES: Cell<usize> = const { Cell::new(256) };
}

/// The allocator grows the memory a page at a time, and once that is large, Node collects garbage
/// at each growth. So any growth is followed by one of a quarter, which costs nothing until it is used.
pub fn keep_room() {
    let pages = memory_size(0);
    if pages > ROOMY_PAGES.get() {
        let mut room = Vec::<u8>::new();
        let _ = room.try_reserve_exact(pages / 4 * PAGE_BYTES);
        black_box(room);
        ROOMY_PAGES.set(memory_size(0));
    }
}
