//! Writes the wasm module of the relaxed SIMD kernel.

use wasm_encoder::{
    BlockType, CodeSection, ExportKind, ExportSection, Function, FunctionSection, ImportSection,
    InstructionSink, MemArg, MemArgTarget, MemoryType, Module, TypeSection, ValType,
};

use super::{GROUP_BYTES, VECTORS};

/// How four bytes are multiplied by four, and added to a sum.
#[derive(Clone, Copy)]
pub enum Dot {
    /// `i32x4.relaxed_dot_i8x16_i7x16_add_s`
    Fused,
    /// `i16x8.relaxed_dot_i8x16_i7x16_s`, and then a sum of its pairs.
    InPairs,
}

/// The terms that a function takes.
#[derive(Clone, Copy)]
pub enum TermsShape {
    /// A list of `NonZeroWord`.
    Sparse,
    /// A pointer to the words of each of this many rows.
    Dense(u32),
}

// A function's parameters: where its sums go, the panel, its terms, and how many groups they have.
const SUMS: u32 = 0;
const PANEL: u32 = 1;
const TERMS: u32 = 2;
const COUNT: u32 = 3;
// Its first locals: the bytes of terms done so far, and the present group's weights.
const DONE: u32 = 4;
const WEIGHTS: u32 = 5;
const FIRST_ROW: u32 = 6;

/// A module that imports `host.memory`, and exports a function for each shape under its number.
pub fn module(dot: Dot, shapes: &[TermsShape]) -> Vec<u8> {
    let mut types = TypeSection::new();
    types.ty().function([ValType::I32; 4], []);
    let memory = MemoryType {
        minimum: 0,
        maximum: None,
        memory64: false,
        shared: false,
        page_size_log2: None,
    };
    let mut imports = ImportSection::new();
    imports.import("host", "memory", memory);

    let mut functions = FunctionSection::new();
    let mut exports = ExportSection::new();
    let mut code = CodeSection::new();
    for (number, &shape) in (0..).zip(shapes) {
        functions.function(0);
        exports.export(&number.to_string(), ExportKind::Func, number);
        code.function(&function(dot, shape));
    }
    let mut module = Module::new();
    module.section(&types).section(&imports).section(&functions);
    module.section(&exports).section(&code);
    module.finish()
}

fn at(offset: u32) -> MemArg {
    MemArg {
        offset: offset.into(),
        align: 0,
        target: MemArgTarget::Memory(0),
        ordering: None,
    }
}

fn advance(code: &mut InstructionSink, local: u32, step: u32) {
    code.local_get(local)
        .i32_const(step as i32)
        .i32_add()
        .local_set(local);
}

/// Goes over the terms once for each few vectors of the panel: as many as the registers hold.
fn function(dot: Dot, shape: TermsShape) -> Function {
    let (rows, term_bytes, word_offset) = match shape {
        TermsShape::Sparse => (1, 8, 4),
        TermsShape::Dense(rows) => (rows, 4, 0),
    };
    let held = if rows == 1 { VECTORS } else { 2 };
    let [ones, word, first_weight] = [0, 1, 2].map(|local| FIRST_ROW + rows + local);
    let sum = |row, vector| first_weight + (1 + row) * held + vector;
    let tile = || (0..rows).flat_map(|row| (0..held).map(move |vector| (row, vector)));

    let mut function = Function::new([
        (2 + rows, ValType::I32),
        (2 + (1 + rows) * held, ValType::V128),
    ]);
    let code = &mut function.instructions();
    for row in 0..rows {
        code.local_get(TERMS);
        if let TermsShape::Dense(_) = shape {
            code.i32_load(at(4 * row));
        }
        code.local_set(FIRST_ROW + row);
    }
    // A browser would make a constant anew at each use. This is 1 whenever it is used.
    code.local_get(COUNT)
        .i32_const(0)
        .i32_ne()
        .i16x8_splat()
        .local_set(ones);
    code.local_get(COUNT)
        .i32_const(term_bytes as i32)
        .i32_mul()
        .local_set(COUNT);

    for first in (0..VECTORS).step_by(held as usize) {
        for (row, vector) in tile() {
            code.v128_const(0).local_set(sum(row, vector));
        }
        code.i32_const(0).local_set(DONE);
        code.local_get(PANEL).local_set(WEIGHTS);
        code.local_get(COUNT)
            .if_(BlockType::Empty)
            .loop_(BlockType::Empty);
        if let TermsShape::Sparse = shape {
            code.local_get(TERMS)
                .local_get(DONE)
                .i32_add()
                .i32_load(at(0));
            code.i32_const(GROUP_BYTES as i32).i32_mul();
            code.local_get(PANEL).i32_add().local_set(WEIGHTS);
        }
        for vector in 0..held {
            code.local_get(WEIGHTS).v128_load(at(16 * (first + vector)));
            code.local_set(first_weight + vector);
        }
        for (row, vector) in tile() {
            if vector == 0 {
                code.local_get(FIRST_ROW + row).local_get(DONE).i32_add();
                code.v128_load32_splat(at(word_offset)).local_set(word);
            }
            code.local_get(word).local_get(first_weight + vector);
            match dot {
                Dot::Fused => {
                    code.local_get(sum(row, vector));
                    code.i32x4_relaxed_dot_i8x16_i7x16_add_s();
                }
                Dot::InPairs => {
                    code.i16x8_relaxed_dot_i8x16_i7x16_s();
                    code.local_get(ones).i32x4_dot_i16x8_s();
                    code.local_get(sum(row, vector)).i32x4_add();
                }
            }
            code.local_set(sum(row, vector));
        }
        advance(code, WEIGHTS, GROUP_BYTES);
        advance(code, DONE, term_bytes);
        code.local_get(DONE)
            .local_get(COUNT)
            .i32_ne()
            .br_if(0)
            .end()
            .end();
        for (row, vector) in tile() {
            code.local_get(SUMS).local_get(sum(row, vector));
            code.v128_store(at(16 * (row * VECTORS + first + vector)));
        }
    }
    code.end();
    function
}
