//! Codecs for what a frame carries.
