//! A chat in the `result.json` that Telegram Desktop exports. Only public channels and groups hold posts.

use super::fields::{Fields, Key};
use super::json::Context;
use super::named;
use crate::input::account::Cause;
use crate::input::emit::{Draft, Emitter, When};
use crate::input::json::Value;
use crate::input::time;

const PUBLIC: [&str; 2] = ["public_channel", "public_supergroup"];

pub fn read(chat: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    let messages = chat.get(Key::Messages);
    let is_chat =
        chat.has(Key::Type) && messages.items().next().is_some_and(|first| first.get("date").is_string());
    if !is_chat {
        return false;
    }
    let is_public = PUBLIC.contains(&chat.get(Key::Type).raw);
    for message in messages.items() {
        out.item += 1;
        if !is_public {
            out.note(Cause::Private);
        } else if message.get("type").raw == "service" {
            out.note(Cause::Event);
        } else {
            post(number(chat.get(Key::Id)), message, context, out);
        }
    }
    true
}

/// A whole number, which a tool that rewrote the file may have made a float.
fn number(value: Value<'_>) -> &str {
    value.raw.trim_end_matches(".0")
}

fn post(chat: &str, message: Value<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) {
    // A text with links or styles is a list of strings and of objects that hold one.
    let text: String =
        message.get("text").items().map(|piece| piece.get("text").or_else(|| piece).text()).collect();
    let draft = Draft {
        // Each chat numbers its messages from 1.
        id: &format!("telegram:{chat}/{}", number(message.get("id"))),
        text: &text,
        // `date` and `edited` are in the zone of whoever exported the chat. Old exports have nothing else.
        time: When::Spelled(message.get("date_unixtime").or_else(|| message.get("date")).raw),
        revision: time::revision(message.get("edited_unixtime").or_else(|| message.get("edited")).raw),
        // The name is null if the original's account is gone.
        retweet: message.entries().any(|(name, _)| name == "forwarded_from"),
        ..Draft::default()
    };
    context.named.post(&draft, message, named::as_it_is, out);
}
