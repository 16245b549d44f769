//! A scalar model of the bf16 instructions, through which any machine tests the bf16 product.

use std::array::from_fn;

use burn::tensor::bf16;

use super::bf16::Bf16Registers;
use super::registers::Registers;

#[derive(Clone, Copy)]
pub struct Bf16Model;

fn word(low: f32, high: f32) -> f32 {
    let [low, high] = [low, high].map(|value| u32::from(bf16::from_f32(value).to_bits()));
    f32::from_bits(high << 16 | low)
}

fn low_half(word: f32) -> f32 {
    f32::from_bits(word.to_bits() << 16)
}

fn high_half(word: f32) -> f32 {
    f32::from_bits(word.to_bits() & 0xffff_0000)
}

impl Registers for Bf16Model {
    type Vector = [f32; 16];
    const LANES: usize = 16;

    fn splat(self, value: f32) -> Self::Vector {
        [value; 16]
    }

    fn load(self, values: &[f32]) -> Self::Vector {
        from_fn(|lane| values[lane])
    }

    fn store(self, vector: Self::Vector, values: &mut [f32]) {
        values[..16].copy_from_slice(&vector);
    }

    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        from_fn(|lane| a[lane] + b[lane])
    }

    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector {
        from_fn(|lane| {
            let high = high_half(a[lane]) * high_half(b[lane]);
            c[lane] + high + low_half(a[lane]) * low_half(b[lane])
        })
    }
}

impl Bf16Registers for Bf16Model {
    fn pair_neighbours(self, first: Self::Vector, second: Self::Vector) -> Self::Vector {
        let both = [first, second];
        let values = both.as_flattened();
        from_fn(|lane| word(values[2 * lane], values[2 * lane + 1]))
    }

    fn pair_lanes(self, first: Self::Vector, second: Self::Vector) -> Self::Vector {
        from_fn(|lane| word(first[lane], second[lane]))
    }
}
