//! Scoring, as the page and its scoring worker share it.
