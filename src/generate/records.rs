//! Posts as JSON lines. The words need no escaping, so records are put together from pieces.

use std::io::Write;

use jiff::Timestamp;

use super::{Archive, Format, Plan};

/// Ids have 19 digits, as tweets' have.
const FIRST_ID: u64 = 1_500_000_000_000_000_000;
const USERS: u64 = 1_000_003;
/// The stream cuts a longer text short, and gives it whole under `extended_tweet`.
const SHORT_TEXT: usize = 140;
const ENTITIES: &str = r#""entities":{"hashtags":[],"urls":[],"user_mentions":[],"symbols":[]}"#;

/// A run of records, with the gold labels of its posts.
#[derive(Default)]
pub(super) struct Block {
    pub records: Vec<u8>,
    pub gold: Vec<u8>,
    /// The last day that was written, and its text. Formatting a date is slow next to the rest of a
    /// record.
    day: Option<(i64, String)>,
}

/// Appends to a vector, which cannot fail.
macro_rules! append {
    ($bytes:expr, $($format:tt)*) => { write!($bytes, $($format)*).expect("a vector takes any bytes") };
}

impl Block {
    /// Adds post `number`, and the deletion that follows it, if any.
    pub fn add(&mut self, archive: &Archive, number: u64, with_gold: bool) {
        let original = archive.original(number);
        let plan = archive.plan(original);
        match archive.options.format {
            Format::Plain => self.plain(archive, number, &plan),
            Format::Full => self.tweet(archive, number, &plan),
        }
        self.records.push(b'\n');
        if let Some(gone) = archive.deletion_after(number) {
            let (id, user) = (FIRST_ID + gone, user_of(gone));
            append!(
                self.records,
                r#"{{"delete":{{"status":{{"id":{id},"id_str":"{id}","user_id":{user},"user_id_str":"{user}"}}}}}}"#
            );
            self.records.push(b'\n');
        }
        // A plain retweet does not name its original, so deleting the original leaves it in place.
        let linked = if archive.options.format == Format::Full { original } else { number };
        if let Some((target, sense)) = plan.planted
            && with_gold
            && !archive.is_deleted(number)
            && !archive.is_deleted(linked)
        {
            let (id, target) = (FIRST_ID + number, &archive.targets[target]);
            append!(self.gold, r#"{{"id":"{id}","target":"{target}","sense":"{sense}","text":""#);
            archive.write_text(&plan, &mut self.gold);
            self.gold.extend(b"\"}\n");
        }
    }

    fn plain(&mut self, archive: &Archive, number: u64, plan: &Plan) {
        let line = &mut self.records;
        line.extend(br#"{"id":""#);
        line.extend(itoa::Buffer::new().format(FIRST_ID + number).as_bytes());
        line.extend(br#"","text":""#);
        write_as_shown(archive, number, plan, line);
        line.extend(br#"","created_at":""#);
        let time = archive.time(number);
        let (day, second) = (time / 86_400, time % 86_400);
        self.day.take_if(|(known, _)| *known != day);
        line.extend(self.day.get_or_insert_with(|| (day, spell(time, "%Y-%m-%dT"))).1.as_bytes());
        for (value, after) in [(second / 3600, b':'), (second / 60 % 60, b':'), (second % 60, b'Z')] {
            line.extend([b'0' + (value / 10) as u8, b'0' + (value % 10) as u8, after]);
        }
        line.extend(br#""}"#);
    }

    fn tweet(&mut self, archive: &Archive, number: u64, plan: &Plan) {
        let mut shown = Vec::new();
        write_as_shown(archive, number, plan, &mut shown);
        let whole = String::from_utf8(shown).expect("whole words");
        let letters = whole.chars().count();
        let cut = || whole.chars().take(SHORT_TEXT - 1).chain(['…']).collect();
        let text: String = if letters > SHORT_TEXT { cut() } else { whole.clone() };
        let truncated = letters > SHORT_TEXT && plan.number == number;
        let (id, time, language) =
            (FIRST_ID + number, archive.time(number), archive.lexicon.speller.language);
        append!(
            self.records,
            concat!(
                r#"{{"created_at":"{created}","id":{id},"id_str":"{id}","text":"{text}","source":"#,
                r#""\u003ca href=\"https:\/\/example.com\/download\/phone\" rel=\"nofollow\"\u003eApp for phones"#,
                r#"\u003c\/a\u003e","truncated":{truncated},"in_reply_to_status_id":null,"#,
                r#""in_reply_to_status_id_str":null,"in_reply_to_user_id":null,"in_reply_to_user_id_str":null,"#,
                r#""in_reply_to_screen_name":null,"user":"#,
            ),
            created = spell(time, "%a %b %d %H:%M:%S +0000 %Y"),
            id = id,
            text = text,
            truncated = truncated,
        );
        self.user(archive, user_of(number));
        self.records.extend(br#","geo":null,"coordinates":null,"place":null,"contributors":null,"#);
        if plan.number != number {
            self.records.extend(br#""retweeted_status":"#);
            self.tweet(archive, plan.number, plan);
            self.records.push(b',');
        } else if truncated {
            append!(
                self.records,
                r#""extended_tweet":{{"full_text":"{whole}","display_text_range":[0,{letters}],{ENTITIES}}},"#
            );
        }
        append!(
            self.records,
            concat!(
                r#""is_quote_status":false,"quote_count":0,"reply_count":0,"retweet_count":0,"favorite_count":0,"#,
                r#"{},"favorited":false,"retweeted":false,"filter_level":"low","lang":"{}","timestamp_ms":"{}"}}"#,
            ),
            ENTITIES,
            language,
            time * 1000,
        );
    }

    /// A profile, whose description is words that a reader must not take for the post's.
    fn user(&mut self, archive: &Archive, user: u64) {
        append!(
            self.records,
            concat!(
                r#"{{"id":{0},"id_str":"{0}","name":"User {0}","screen_name":"user{0}","location":null,"#,
                r#""url":"https:\/\/example.com\/user{0}","description":""#,
            ),
            user,
        );
        archive.lexicon.write(20, 0, &mut fastrand::Rng::with_seed(user), &mut self.records);
        append!(
            self.records,
            concat!(
                r#"","translator_type":"none","protected":false,"verified":false,"followers_count":{1},"#,
                r#""friends_count":{2},"listed_count":0,"favourites_count":{1},"statuses_count":{2},"#,
                r#""created_at":"Mon Jan 02 09:00:00 +0000 2012","utc_offset":null,"time_zone":null,"#,
                r#""geo_enabled":false,"lang":null,"contributors_enabled":false,"is_translator":false,"#,
                r#""profile_background_color":"C0DEED","#,
                r#""profile_background_image_url":"http:\/\/example.com\/images\/themes\/theme1\/bg.png","#,
                r#""profile_background_image_url_https":"https:\/\/example.com\/images\/themes\/theme1\/bg.png","#,
                r#""profile_background_tile":false,"profile_link_color":"1DA1F2","#,
                r#""profile_sidebar_border_color":"C0DEED","profile_sidebar_fill_color":"DDEEF6","#,
                r#""profile_text_color":"333333","profile_use_background_image":true,"#,
                r#""profile_image_url":"http:\/\/example.com\/profile_images\/{0}\/photo_normal.jpg","#,
                r#""profile_image_url_https":"https:\/\/example.com\/profile_images\/{0}\/photo_normal.jpg","#,
                r#""profile_banner_url":"https:\/\/example.com\/profile_banners\/{0}\/1325494800","#,
                r#""default_profile":true,"default_profile_image":false,"following":null,"#,
                r#""follow_request_sent":null,"notifications":null,"withheld_in_countries":[]}}"#,
            ),
            user,
            user % 4999,
            user % 997,
        );
    }
}

/// Appends the text of post `number`, which is the planned post or a retweet of it.
fn write_as_shown(archive: &Archive, number: u64, plan: &Plan, text: &mut Vec<u8>) {
    if plan.number != number {
        append!(text, "RT @user{}: ", user_of(plan.number));
    }
    archive.write_text(plan, text);
}

fn user_of(number: u64) -> u64 {
    1 + number * 7919 % USERS
}

fn spell(time: i64, format: &str) -> String {
    Timestamp::from_second(time).expect("the options are checked").strftime(format).to_string()
}
