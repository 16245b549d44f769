//! Which training pairs are dropped, and why.

use serde::{Deserialize, Serialize};

/// Why a pair is not trained on. Of several, the first is the one that is reported.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum DropReason {
    #[value(skip)]
    HeldOut,
    #[value(skip)]
    ExtraCells,
    #[value(skip)]
    Empty,
    #[value(skip)]
    TooLong,
    Untranslated,
    Unequal,
    Overlap,
    Duplicate,
}

impl DropReason {
    pub const ALL: [Self; 8] = [
        Self::HeldOut,
        Self::ExtraCells,
        Self::Empty,
        Self::TooLong,
        Self::Untranslated,
        Self::Unequal,
        Self::Overlap,
        Self::Duplicate,
    ];

    /// Whether a model could learn from such a pair all the same.
    pub fn can_be_kept(self) -> bool {
        self >= Self::Untranslated
    }

    /// What such pairs are, as in "12 pairs are …".
    pub fn description(self) -> &'static str {
        match self {
            Self::HeldOut => "held out for validation",
            Self::ExtraCells => "with extra cells",
            Self::Empty => "empty on one side",
            Self::TooLong => "too long",
            Self::Untranslated => "untranslated",
            Self::Unequal => "wildly unequal in length",
            Self::Overlap => "overlapping the validation or test set",
            Self::Duplicate => "duplicate",
        }
    }

    fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// The reasons that there are to drop each pair, and which of them are acted on.
#[derive(Default)]
pub struct Filter {
    /// For each pair, a bit for each reason that applies to it.
    marks: Vec<u8>,
    /// A bit for each reason for which pairs are dropped.
    enforced: u8,
}

impl Filter {
    /// How many pairs it knows.
    pub fn len(&self) -> usize {
        self.marks.len()
    }

    /// Adds a pair to which these reasons apply.
    pub fn push(&mut self, reasons: impl Iterator<Item = DropReason>) {
        self.marks.push(reasons.map(DropReason::bit).sum());
    }

    pub fn mark(&mut self, index: usize, reason: DropReason) {
        self.marks[index] |= reason.bit();
    }

    pub fn is_marked(&self, index: usize, reason: DropReason) -> bool {
        self.marks[index] & reason.bit() != 0
    }

    /// The pairs to which `reason` applies, whether or not they are dropped for it.
    pub fn marked(&self, reason: DropReason) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(move |&index| self.is_marked(index, reason))
    }

    /// Why the pair at `index` is dropped, if it is.
    pub fn reason(&self, index: usize) -> Option<DropReason> {
        let first = (self.marks[index] & self.enforced).trailing_zeros();
        DropReason::ALL.get(first as usize).copied()
    }

    /// How many pairs are not dropped.
    pub fn kept(&self) -> usize {
        (0..self.len())
            .filter(|&index| self.reason(index).is_none())
            .count()
    }

    pub fn enforces(&self, reason: DropReason) -> bool {
        self.enforced & reason.bit() != 0
    }

    /// Acts on every reason but those `allowed`. One that applies to most pairs is taken to be meant.
    pub fn enforce_all_but(&mut self, allowed: &[DropReason]) {
        let is_allowed = |reason: &DropReason| {
            reason.can_be_kept()
                && (allowed.contains(reason) || 2 * self.marked(*reason).count() > self.len())
        };
        let enforced = DropReason::ALL
            .into_iter()
            .filter(|reason| !is_allowed(reason));
        self.enforced = enforced.map(DropReason::bit).sum();
    }
}
