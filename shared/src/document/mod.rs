//! A file format to translatable units, and back.
