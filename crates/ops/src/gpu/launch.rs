//! How work is laid out over units, and how a team of them combines its values.

use cubecl::prelude::*;

/// The units in a cube. WebGPU promises no more.
pub const UNITS: usize = 256;
/// The team that shares a row of a layer's width. Its reads are then 64 bytes together.
pub const ROW_TEAM: usize = 16;
/// The rounds of a loop that are unrolled, so that their reads are on their way at the same time.
pub const READ_TOGETHER: usize = 8;
/// Below any value that a kernel meets. WGSL has no infinity.
pub const LOWEST: f32 = -3.0e38;
/// WebGPU promises 65,535 cubes along an axis.
const MAX_CUBES_ACROSS: usize = 1 << 15;

#[cfg(debug_assertions)]
thread_local! {
    /// The buffers that this thread has bound since its last launch.
    pub static BUFFERS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// A grid of at least `cubes` cubes, and perhaps many more.
pub fn grid(cubes: usize) -> CubeCount {
    let down = cubes.div_ceil(MAX_CUBES_ACROSS).max(1);
    CubeCount::Static(cubes.div_ceil(down).max(1) as u32, down as u32, 1)
}

/// Runs `$kernel` on at least `$units` units, on the device of the matrix `$beside`.
macro_rules! launch {
    ($kernel:ident, $beside:expr, $units:expr, [$($argument:expr),* $(,)?]) => {
        launch!($kernel, $beside, $units, in cubes of super::launch::UNITS, [$($argument),*])
    };
    ($kernel:ident, $beside:expr, $units:expr, in cubes of $size:expr, [$($argument:expr),* $(,)?]) => {{
        let client = &$beside.tensor.client;
        let cubes = super::launch::grid(usize::div_ceil($units, $size));
        #[allow(unsafe_code, clippy::macro_metavars_in_unsafe)]
        // SAFETY: each kernel turns surplus units away, and indexes by sizes that are taken from
        // its buffers, or by row numbers that the host has checked.
        unsafe {
            $kernel::launch_unchecked(client, cubes, CubeDim::new_1d($size as u32), $($argument),*)
        }
        // WebGPU promises eight, and the sizes take one.
        #[cfg(debug_assertions)]
        assert!(super::launch::BUFFERS.take() < 8, "{} binds too many buffers", stringify!($kernel));
    }};
}
pub(super) use launch;

/// The sum of `value` over a `team` of neighbouring units. Every unit of the cube must call it.
#[cube]
pub fn team_sum(value: f32, #[comptime] team: usize) -> f32 {
    combine(value, team, false)
}

/// The largest value in a team of units, found as [`team_sum`] finds their sum.
#[cube]
pub fn team_max(value: f32, #[comptime] team: usize) -> f32 {
    combine(value, team, true)
}

#[cube]
fn combine(value: f32, #[comptime] team: usize, #[comptime] takes_max: bool) -> f32 {
    let mut values = Shared::<[f32]>::new_slice(UNITS);
    let unit = UNIT_POS as usize;
    let member = unit % team;
    values[unit] = value;
    sync_cube();
    #[unroll]
    for round in 0..comptime![team.ilog2() as usize] {
        let half = comptime![team >> (round + 1)];
        if member < half {
            if takes_max {
                values[unit] = max(values[unit], values[unit + half]);
            } else {
                values[unit] += values[unit + half];
            }
        }
        sync_cube();
    }
    let result = values[unit - member];
    // A loop may come back here, and write before the slowest unit has read.
    sync_cube();
    result
}
