//! The HTTP side of `review`.
//!
//! The posts are private, and other users of the machine and any site in the browser can reach a
//! loopback port. So every request must have the token. It must also name this server as its host, which
//! stops a site whose name is made to resolve to 127.0.0.1, and must not come from another origin.

use std::io::{Cursor, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::atomic::{AtomicBool, Ordering};

use serde::de::DeserializeOwned;
use tiny_http::{Header, Method, Request};

use crate::error::Doing;
use crate::output::report;
use crate::review::Review;
use crate::terminal::say;
use crate::{Error, Result};

/// The longest body of a request.
const MOST_BYTES: u64 = 1 << 20;
const HTML: &str = "text/html; charset=utf-8";
const JSON: &str = "application/json";
const TEXT: &str = "text/plain; charset=utf-8";
const SAFE_HEADERS: [(&str, &str); 5] = [
    ("Cache-Control", "no-store"),
    ("Content-Security-Policy", "frame-ancestors 'none'"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
];

type Response = tiny_http::Response<Cursor<Vec<u8>>>;

pub struct Server {
    http: tiny_http::Server,
    port: u16,
    token: String,
    is_stopped: AtomicBool,
}

impl Server {
    /// Listens on loopback, at any free port if `port` is 0.
    pub fn listen(port: u16) -> Result<Server> {
        let place = format!("127.0.0.1:{port}");
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).doing("listen at", &place)?;
        let port = listener.local_addr().doing("listen at", &place)?.port();
        let http = tiny_http::Server::from_listener(listener, None)
            .map_err(|error| Error::Failed(format!("cannot listen at {place}: {error}")))?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret)
            .map_err(|error| Error::Failed(format!("cannot make a token: {error}")))?;
        let token = format!("{:032x}", u128::from_le_bytes(secret));
        Ok(Server { http, port, token, is_stopped: AtomicBool::new(false) })
    }

    /// The page's address, with the token.
    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    /// Answers requests until it is stopped. Each has a thread, so that an edit never waits for an update.
    pub fn serve(&self, review: &Review) -> Result<()> {
        std::thread::scope(|scope| {
            loop {
                let request = self.http.recv();
                if self.is_stopped.load(Ordering::SeqCst) {
                    return Ok(());
                }
                let request = request.doing("receive", "a request")?;
                let answer = move || self.answer(request, review);
                std::thread::Builder::new().spawn_scoped(scope, answer).doing("start", "a thread")?;
            }
        })
    }

    /// Has [`Server::serve`] return once the requests that it has are answered.
    #[cfg(feature = "python")]
    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        self.http.unblock();
    }

    fn answer(&self, mut request: Request, review: &Review) {
        let refusal = self.refusal(&request);
        let response = match refusal {
            Some(why) => response(403, TEXT, why),
            None => route(&mut request, review).unwrap_or_else(|error| {
                response(if matches!(error, Error::Usage(_)) { 400 } else { 500 }, TEXT, error.to_string())
            }),
        };
        // The page may have been closed by now, and its edits must still reach the results.
        let _ = request.respond(response);
        if refusal.is_none()
            && let Err(error) = review.catch_up()
        {
            say(error);
        }
    }

    /// Why a request may not be answered.
    fn refusal(&self, request: &Request) -> Option<&'static str> {
        let header = |name: &'static str| {
            request
                .headers()
                .iter()
                .find(|header| header.field.equiv(name))
                .map(|header| header.value.as_str())
        };
        let host = header("Host").unwrap_or_default();
        if !["127.0.0.1", "localhost"].iter().any(|name| host == format!("{name}:{}", self.port)) {
            return Some("this server answers only as 127.0.0.1 or localhost, at its own port");
        }
        if header("Origin").is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            return Some("requests from other sites are refused");
        }
        let token = request.url().split_once("?token=").map_or("", |(_, token)| token);
        // The time that this takes does not tell how much of the token was right.
        let difference = token.bytes().zip(self.token.bytes()).fold(0, |bits, (a, b)| bits | (a ^ b));
        if token.len() != self.token.len() || difference != 0 {
            return Some("the token is missing or old: open the address that `senseflow review` printed");
        }
        None
    }
}

fn route(request: &mut Request, review: &Review) -> Result<Response> {
    let path = request.url().split('?').next().unwrap_or_default().to_owned();
    Ok(match (request.method(), path.as_str()) {
        (Method::Get, "/") => response(200, HTML, report::live_page(&review.page_data())),
        (Method::Post, "/posts") => json(&review.results().search(&body(request)?)),
        (Method::Post, "/edit") => json(&review.edit(body(request)?)?),
        (Method::Post, "/undo") => json(&review.undo()?),
        (Method::Post, "/results") => review.catch_up().map(|()| json(&review.page_data()))?,
        (Method::Post, "/save") => review.save().map(|()| json(&review.page_data()))?,
        _ => response(404, TEXT, "there is no such page"),
    })
}

fn body<T: DeserializeOwned>(request: &mut Request) -> Result<T> {
    serde_json::from_reader(std::io::BufReader::new(request.as_reader().take(MOST_BYTES)))
        .map_err(|error| Error::Usage(format!("the request cannot be read: {error}")))
}

fn json(value: &impl serde::Serialize) -> Response {
    response(200, JSON, serde_json::to_vec(value).expect("plain data"))
}

fn response(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Response {
    let mut response = Response::from_data(body).with_status_code(status);
    for (name, value) in SAFE_HEADERS.into_iter().chain([("Content-Type", content_type)]) {
        response.add_header(Header::from_bytes(name, value).expect("they are ASCII"));
    }
    response
}
