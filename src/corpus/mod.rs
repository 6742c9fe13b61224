//! Tokenised posts in flat segments, and which of them are live.
