//! The sums of an int8 tile in a browser that has relaxed SIMD, which multiplies bytes as they are.
//!
//! A browser without it refuses any module that holds one of its instructions. So this kernel is a
//! small module of its own, which is written at run time and works in the engine's memory.

mod code;

use std::cell::RefCell;
use std::sync::OnceLock;

use fearless_simd::{WasmSimd128, i32x4, prelude::*};
use js_sys::{Object, Reflect, Uint8Array, WebAssembly};
use wasm_bindgen::prelude::*;

use super::TILE_ROWS;
use super::activations::NonZeroWord;
use code::{Dot, TermsShape};

/// The vectors of four outputs in a panel. They are many, to repay a call through JavaScript.
const VECTORS: u32 = 8;
pub const PANEL_WIDTH: usize = 4 * VECTORS as usize;
/// The bytes of a panel for each group of four inputs.
const GROUP_BYTES: u32 = 16 * VECTORS;

type Sums = [i32x4<WasmSimd128>; VECTORS as usize];

#[wasm_bindgen]
extern "C" {
    type Export;

    #[wasm_bindgen(method)]
    fn call(
        this: &Export,
        receiver: u32,
        sums: *mut i32,
        panel: *const i8,
        terms: *const u8,
        count: usize,
    );
}

thread_local! {
    /// Once it has been chosen. An engine has only one thread.
    static KERNEL: RefCell<Option<WasmModule>> = const { RefCell::new(None) };
}

struct WasmModule {
    /// The function for a sparse row, and then one for each number of dense rows.
    exports: Vec<Export>,
    /// Where they write. It is kept, as clearing memory is slow in a browser.
    sums: [Sums; TILE_ROWS],
}

impl WasmModule {
    fn new(simd: WasmSimd128, dot: Dot) -> Result<Self, JsValue> {
        let dense = (1..=TILE_ROWS as u32).map(TermsShape::Dense);
        let shapes = Vec::from_iter([TermsShape::Sparse].into_iter().chain(dense));
        let bytes = Uint8Array::from(&code::module(dot, &shapes)[..]);
        let [imports, host] = [Object::new(), Object::new()];
        Reflect::set(&host, &"memory".into(), &wasm_bindgen::memory())?;
        Reflect::set(&imports, &"host".into(), &host)?;
        let instance = WebAssembly::Instance::new(&WebAssembly::Module::new(&bytes)?, &imports)?;
        let exports = Object::values(&instance.exports());
        Ok(Self {
            exports: exports.iter().map(JsCast::unchecked_into).collect(),
            sums: [[i32x4::splat(simd, 0); _]; _],
        })
    }

    #[inline(always)]
    fn sums<const ROWS: usize>(&mut self, terms: TileWords<ROWS>, panel: &[i8]) -> &[Sums; ROWS] {
        let sums = self
            .sums
            .first_chunk_mut()
            .expect("a tile has no more rows");
        let (output, panel) = (sums.as_mut_ptr().cast(), panel.as_ptr());
        match terms {
            TileWords::Sparse(words) => {
                self.exports[0].call(0, output, panel, words.as_ptr().cast(), words.len())
            }
            TileWords::Dense(rows) => {
                let starts = rows.map(<[i32]>::as_ptr);
                self.exports[ROWS].call(0, output, panel, starts.as_ptr().cast(), rows[0].len());
            }
        }
        sums
    }
}

/// The specification lets a browser read a second factor above 127 as signed or as unsigned, if it
/// always does the same. One product shows which, and whether the processor has such an instruction.
fn choose(simd: WasmSimd128) -> Option<RelaxedDot> {
    const SIGNED: i32 = -4 * 127;
    const UNSIGNED: i32 = 4 * 127 * 255;
    const SATURATED: i32 = 2 * i16::MAX as i32;

    let mut fused = WasmModule::new(simd, Dot::Fused).ok()?;
    let word = i32::from_le_bytes([127; 4]);
    let [sums] = fused.sums(TileWords::Dense([&[word]]), &[-1; GROUP_BYTES as usize]);
    let (dot, module) = match sums[0][0] {
        SIGNED => (RelaxedDot::Signed, fused),
        UNSIGNED => (RelaxedDot::Unsigned, fused),
        SATURATED => (
            RelaxedDot::InPairs,
            WasmModule::new(simd, Dot::InPairs).ok()?,
        ),
        _ => return None,
    };
    KERNEL.set(Some(module));
    Some(dot)
}

/// The activations of a tile, as the module reads them.
pub enum TileWords<'a, const ROWS: usize> {
    Sparse(&'a [NonZeroWord]),
    Dense([&'a [i32]; ROWS]),
}

/// What relaxed SIMD's dot product is like here.
#[derive(Clone, Copy, Debug)]
pub enum RelaxedDot {
    /// One instruction, which reads the weights as signed.
    Signed,
    /// One instruction, which reads them as unsigned.
    Unsigned,
    /// x86 without VNNI. The browser's own sequence is slower than its parts, which read the
    /// weights as unsigned.
    InPairs,
}

impl RelaxedDot {
    pub fn detect(simd: WasmSimd128) -> Option<Self> {
        static CHOICE: OnceLock<Option<RelaxedDot>> = OnceLock::new();
        *CHOICE.get_or_init(|| choose(simd))
    }

    /// Gives `finish` the sums of a panel.
    #[inline(always)]
    pub fn with_sums<const ROWS: usize>(
        self,
        words: TileWords<ROWS>,
        panel: &[i8],
        finish: impl FnOnce(&[Sums; ROWS]),
    ) {
        KERNEL.with_borrow_mut(|module| {
            let module = module.as_mut().expect("`detect` has built it");
            finish(module.sums(words, panel));
        });
    }
}
