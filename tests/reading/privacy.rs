//! Only what is known to be public is a post.

use super::*;

#[test]
fn private_messages_are_never_posts() {
    let outcome = read_json(&[
        status(1, "direct"),
        json!({"uri": "b", "account": {}, "content": "", "reblog": status(1, "private")}),
        json!({"event": "update", "payload": status(1, "direct").to_string()}),
        json!({"id_str": "1", "text": "secret", "recipient_id": 5}),
        json!({"direct_message": {"id_str": "1", "text": "secret"}}),
        json!({"data": [{"id": "1", "text": "secret", "event_type": "MessageCreate"}]}),
        json!({"data": [{"id": "1", "text": "secret", "dm_conversation_id": "1-2"}], "meta": {}}),
        json!({"id": "1", "text": "secret", "recipientId": "5"}),
        json!({"id": "a", "body": "secret", "created_utc": 1_700_000_000, "was_comment": false}),
    ]);
    assert_eq!((outcome.records.len(), outcome.count("skipped", "private")), (0, 9));
}

#[test]
fn tables_of_private_messages_give_no_posts() {
    for names in ["recipient_id,a,b", "thread_id,to,subject", "channel_url,conversation_type,a"] {
        let outcome = read_as("messages.csv", format!("{names},body\n1,2,3,secret\n"));
        assert_eq!((outcome.records.len(), outcome.count("skipped", "private")), (0, 1), "{names}");
    }
    assert_eq!(read_as("posts.csv", "to,text\na,a reply\n").texts(), ["a reply"]);
}

#[test]
fn inboxes_and_drafts_are_private() {
    for table in [
        "id,dest,body,was_comment\n1,b,secret,False\n",
        "id,event_type,text,sender_id\n1,MessageCreate,secret,7\n",
        "id,body,send_replies,is_public_link\nd1,secret,True,False\n",
    ] {
        assert_eq!(read_as("table.csv", table).texts(), [""; 0], "{table}");
    }
    assert_eq!(read_as("channel.csv", "id,text,sender_id\n1,public,7\n").texts(), ["public"]);
}

fn with(mut record: Value, field: &str, value: Value) -> Value {
    record[field] = value;
    record
}

#[test]
fn a_status_needs_a_visibility_that_is_known_to_be_public() {
    for (visibility, posts) in [("public", 1), ("unlisted", 1), ("local", 0), ("login", 0), ("new_kind", 0)] {
        assert_eq!(read_json(&[status(1, visibility)]).records.len(), posts, "{visibility}");
        let table = format!("uri,content,visibility\nu,a kiwi,{visibility}\n");
        assert_eq!(read_as("posts.csv", table).records.len(), posts, "{visibility}");
    }
    assert_eq!(read_as("posts.csv", "text,visibility\na score,37\n").texts(), ["a score"]);
}

#[test]
fn posts_for_one_server_followers_or_members_are_private() {
    let protected = json!({"screen_name": "a", "protected": true});
    let graphql = json!({"rest_id": "1", "legacy": {"full_text": "secret"}});
    let records = [
        with(status(1, "public"), "local_only", json!(true)),
        json!({"id": "1", "text": "secret", "visibility": "public", "localOnly": true}),
        json!({"id_str": "1", "text": "secret", "user": protected}),
        json!({"id": "1", "text": "secret", "author_id": "5", "author": protected}),
        json!({"data": [{"id": "1", "text": "secret", "author_id": "5"}], "includes": {"users": [{"id": "5", "protected": true}]}}),
        with(graphql.clone(), "core", json!({"user_results": {"result": {"privacy": protected}}})),
        with(graphql, "trusted_friends_info_result", json!({})),
        json!({"id": "a", "subreddit": "r", "body": "secret", "subreddit_type": "private"}),
    ];
    let outcome = read_json(&records);
    assert_eq!((outcome.texts(), outcome.count("skipped", "private")), (vec![], records.len() as u64));
    let open =
        json!({"id_str": "1", "text": "open", "user": {"name": "\"protected\": true", "protected": false}});
    assert_eq!(read_json(&[open]).texts(), ["open"]);
    assert_eq!(read_as("posts.csv", "text,user.protected\nsecret,True\nopen,False\n").texts(), ["open"]);
}

#[test]
fn blueskys_chats_are_private_however_they_were_saved() {
    let bare =
        json!({"id": "3k", "rev": "2", "text": "secret", "sender": {"did": "d"}, "sentAt": "2024-09-09"});
    let records = [
        json!({"$type": "chat.bsky.convo.defs#messageView", "id": "3k", "text": "secret"}),
        json!({"py_type": "chat.bsky.convo.defs#messageView", "id": "3k", "text": "secret"}),
        json!({"$type": "app.bsky.draft.defs#draftPost", "text": "secret"}),
        json!({"convoId": "c", "text": "secret"}),
        json!({"messages": [bare]}),
        json!({"data": [bare]}),
        bare,
    ];
    let named = ReadOptions {
        text_column: Some("text".into()),
        time_column: Some("sentAt".into()),
        ..ReadOptions::default()
    };
    for options in [ReadOptions::default(), named] {
        let outcome = read_json_with(&records, &options);
        assert_eq!((outcome.texts(), outcome.count("skipped", "private")), (vec![], records.len() as u64));
    }
    assert_eq!(read_as("chat.csv", "id,text,sender.did,sentAt\n1,secret,d,2024-09-09\n").texts(), [""; 0]);
}
