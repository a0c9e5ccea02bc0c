//! Every number that was chosen by measurement. None of them affects the accuracy.

/// Rows of C in one tile of a product: 6 × 4 vectors fill 32 registers, and 6 × 2 fill 16.
pub const TILE_ROWS: usize = 6;
/// Terms that a tile sums at a time, so that its rows of A stay in the first-level cache.
pub const PRODUCT_DEPTH: usize = 384;
/// Bytes of packed B that stay in the second-level cache.
pub const PACKED_BYTES: usize = 576 << 10;
/// Operands of up to this many bytes are read where they lie.
pub const UNPACKED_BYTES: usize = 96 << 10;
/// Rows of A that are copied together when they are not contiguous.
pub const PACKED_ROWS: usize = 8 * TILE_ROWS;
/// Up to this many multiplications, a plain loop is done before a kernel has started.
pub const TINY_WORK: usize = 32;

/// Entries of a panel that stay in the first-level cache.
pub const PANEL_ENTRIES: usize = 3072;
/// The fewest rows in a panel: with fewer, adding up the lanes of each sum shows.
pub const PANEL_MIN_ROWS: usize = 256;
/// A pass that does little with each entry gains more from the second-level cache, and so takes
/// fewer rows to stay within this many entries.
pub const STREAMING_ENTRIES: usize = 32 << 10;
/// Rows at least this long are swept where they lie. Shorter ones waste more lanes than a copy costs.
pub const IN_PLACE_COLS: usize = 20;
/// The rows of a panel come in multiples of this.
pub const PANEL_GRAIN: usize = 64;
/// The most rows in a panel, which also bounds the terms in one doubled-precision sum.
pub const PANEL_MAX_ROWS: usize = 1024;
/// A matrix of up to this many entries is packed once, and kept for every pass.
pub const RESIDENT_ENTRIES: usize = 32 << 10;
/// Bytes of a column, so that the few that a Gram tile reuses stay in the first-level cache.
pub const GRAM_COLUMN_BYTES: usize = 4 << 10;
/// Bytes of a panel that a Gram matrix reuses from the second-level cache.
pub const GRAM_STRIP_BYTES: usize = 384 << 10;

/// A copy of this many scattered entries is likely to wait for memory.
pub const FETCHED_ENTRIES: usize = 1024;
/// Bytes ahead of a stream of single rows that hide the wait for memory.
pub const FETCH_DISTANCE: usize = 2 << 10;

/// The route for small problems takes fewer columns than this, and up to this many rows.
pub const SMALL_COLS: usize = 16;
pub const SMALL_ROWS: usize = 512;

/// From this many columns on, AᵀA in `f32` saves more than its extra steps cost.
pub const NARROW_GRAM_COLS: usize = 256;

/// The same for elimination in `f32`.
pub const NARROW_SQUARE_COLS: usize = 384;
/// With a right-hand side for every so many columns, one pass in doubled precision is quicker
/// than refining each.
pub const COLS_PER_RIGHT_HAND_SIDE: usize = 8;

/// A first look at the rows is worth its time if it reads at most one in this many.
pub const SAMPLE_SHARE: usize = 128;

/// Multiplications that repay waking a thread.
pub const THREAD_WORK: usize = 3 << 20;
/// What reading one entry of A costs a pass, counted in multiplications.
pub const READ_WORK: usize = 16;
/// The most pieces that a pass is split into. Each has buffers of its own to set up.
pub const MAX_PIECES: usize = 64;
