//! Who may read a post. If a record names its audience, it is read only when that audience is known
//! to be everybody.

use crate::input::json::{Kind, Value};

/// The visibilities of Mastodon, of the servers that share its API and of Misskey, and the types of subreddit,
/// under which anybody may read a post.
const PUBLIC: [&str; 9] = [
    "public",
    "unlisted",
    "public_unlisted",
    "unlocked",
    "home",
    "everyone",
    "restricted",
    "user",
    "archived",
];

/// Whether a post with this visibility is open to all. A record that gives none is not held back.
#[inline]
pub fn is_public(visibility: &str) -> bool {
    let visibility = visibility.trim_ascii();
    visibility.is_empty() || PUBLIC.iter().any(|public| public.eq_ignore_ascii_case(visibility))
}

/// Whether a Twitter user shows their tweets to approved followers only.
pub fn is_protected(user: Value<'_>) -> bool {
    // A user is most of a tweet's bytes, so it is parsed only if a search finds the field and it is not false.
    static FIELD: std::sync::LazyLock<memchr::memmem::Finder<'_>> =
        std::sync::LazyLock::new(|| memchr::memmem::Finder::new("\"protected\""));
    let Some(at) = FIELD.find(user.raw.as_bytes()) else { return false };
    let value = user.raw[at + FIELD.needle().len()..].trim_start_matches([':', ' ']);
    !value.starts_with("false") && user.get("protected").kind == Kind::True
}
