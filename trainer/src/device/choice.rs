//! What `--device` and a recipe's `device` may say.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum DeviceChoice {
    /// A real GPU if it agrees with the CPU and, in training, is faster; otherwise the CPU.
    #[default]
    Auto,
    Cpu,
    /// These cards, however slow, if they agree with the CPU. With none named: the fastest kind of
    /// card, or else a software adapter.
    Gpu(Cards),
}

/// A set of cards' numbers, with a bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cards(u64);

impl Cards {
    pub fn numbers(self) -> Vec<usize> {
        (0..64).filter(|number| self.0 >> number & 1 == 1).collect()
    }
}

impl FromStr for DeviceChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let with_card =
            |bits: u64, number: &str| Some(bits | 1u64.checked_shl(number.parse().ok()?)?);
        let cards = || text.strip_prefix("gpu:")?.split(',').try_fold(0, with_card);
        match text {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "gpu" => Ok(Self::Gpu(Cards::default())),
            _ => cards().map(|bits| Self::Gpu(Cards(bits))).ok_or_else(|| {
                format!("{text:?} is not auto, cpu, gpu, or gpu with cards' numbers as in gpu:0,1")
            }),
        }
    }
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Cpu => f.write_str("cpu"),
            Self::Gpu(Cards(0)) => f.write_str("gpu"),
            Self::Gpu(cards) => {
                let numbers = Vec::from_iter(cards.numbers().iter().map(usize::to_string));
                write!(f, "gpu:{}", numbers.join(","))
            }
        }
    }
}

impl TryFrom<String> for DeviceChoice {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<DeviceChoice> for String {
    fn from(choice: DeviceChoice) -> Self {
        choice.to_string()
    }
}

#[test]
fn a_choice_is_written_as_it_is_read() {
    for text in ["auto", "cpu", "gpu", "gpu:0", "gpu:1,3,63"] {
        assert_eq!(text.parse::<DeviceChoice>().unwrap().to_string(), text);
    }
    for text in ["", "GPU", "gpu:", "gpu:1,", "gpu:-1", "gpu:64", "cpu:0"] {
        assert!(text.parse::<DeviceChoice>().is_err(), "{text}");
    }
}
