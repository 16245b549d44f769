//! Times of day. How a time is written is language, so a model may respell one: `7 pm` becomes
//! `19 Uhr`. What it writes is only checked to be the same time.

use super::quantity::Quantity;
use crate::locale::Locale;
use crate::pretokenize::{Piece, PieceKind};

const HALF_DAY: u32 = 12 * 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time {
    /// The minutes since midnight or noon.
    minutes: u32,
    /// `None` if the text does not say which half of the day it is in.
    is_after_noon: Option<bool>,
}

impl Time {
    /// The time that a quantity can be read as, or the two of a range such as `9–5 pm`. Empty if it
    /// is no time.
    pub fn read(text: &str, locale: &Locale) -> Vec<Self> {
        let Some(quantity) = Quantity::find(text, None, locale) else {
            return Vec::new();
        };
        let unit = quantity.value(text).unit;
        if !unit.is_empty() && !locale.clock_marks.contains(&&*unit) {
            return Vec::new();
        }
        let times = text[quantity.number].split(['-', '–']).map(Self::of_digits);
        let mut times = times.collect::<Option<Vec<_>>>().unwrap_or_default();
        if let Some(last) = times.last_mut().filter(|_| !unit.is_empty()) {
            last.is_after_noon = Some(unit.starts_with(['p', 'P']));
        }
        times
    }

    fn of_digits(digits: &str) -> Option<Self> {
        let (hour, minute) = digits.split_once([':', '.']).unwrap_or((digits, "00"));
        let hour = hour.parse::<u32>().ok().filter(|&it| it <= 24)?;
        let minute = minute
            .parse::<u32>()
            .ok()
            .filter(|&it| it < 60 && minute.len() == 2)?;
        Some(Self {
            minutes: (60 * hour + minute) % HALF_DAY,
            is_after_noon: (!(1..=12).contains(&hour)).then_some(hour % 24 > 12),
        })
    }

    pub fn agrees_with(self, other: Self) -> bool {
        let halves = self.is_after_noon.zip(other.is_after_noon);
        self.minutes == other.minutes && halves.is_none_or(|(one, other)| one == other)
    }
}

/// The times that each piece is. A number is a time if a mark of the clock follows it, or if it
/// starts a range that ends with one, as in "von 14 bis 16 Uhr".
pub fn times(pieces: &[Piece], locale: &Locale) -> Vec<Vec<Time>> {
    let mut times = vec![Vec::new(); pieces.len()];
    for (at, piece) in pieces.iter().enumerate().rev() {
        let is_marked = piece.text.ends_with(|c: char| !c.is_numeric())
            || pieces
                .get(at + 1)
                .is_some_and(|it| Some(&*it.text) == locale.clock_word);
        let starts_range = || {
            let is_joined = pieces
                .get(at + 1)
                .is_some_and(|it| locale.joins_range(&it.text));
            is_joined
                && times
                    .get(at + 2)
                    .is_some_and(|it: &Vec<Time>| !it.is_empty())
        };
        if piece.kind == PieceKind::Number && (is_marked || starts_range()) {
            times[at] = Time::read(&piece.text, locale);
        }
    }
    times
}
