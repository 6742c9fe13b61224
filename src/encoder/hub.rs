//! Finds a model's files in the Hugging Face cache, and downloads those that are missing.
//!
//! The cache is laid out as the Hub's own clients do it, so that they share their downloads with us:
//! `blobs/` holds files under their hashes, `snapshots/COMMIT/` links to them, and `refs/` has the commit
//! of each branch. A model that is there is used without asking the Hub. The crate hf-hub is not used, as
//! it brings an asynchronous runtime and a second cryptographic library.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY, SHA256};
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::model::{ADVICE, CONFIG};
use crate::error::Doing;
use crate::{Error, Result};

/// One model's folder in the cache, at one revision.
pub struct Repository {
    name: String,
    /// A branch, tag or commit, as it was asked for.
    revision: String,
    /// The commit, once the cache or the Hub has told it.
    commit: Option<String>,
    folder: PathBuf,
    shows_progress: bool,
}

impl Repository {
    /// The model `OWNER/NAME` or `OWNER/NAME@REVISION`; none if `model` is not of that form.
    pub fn named(model: &str, shows_progress: bool) -> Option<Repository> {
        let (name, revision) = model.split_once('@').unwrap_or((model, "main"));
        let is_plain = |part: &str| {
            part.starts_with(|letter: char| letter.is_ascii_alphanumeric())
                && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
        };
        if !name.splitn(2, '/').chain([revision]).all(is_plain) {
            return None;
        }
        let folder = cache().join(format!("models--{}", name.replace('/', "--")));
        let commit = fs::read_to_string(folder.join("refs").join(revision)).unwrap_or(revision.to_owned());
        Some(Repository {
            name: name.to_owned(),
            revision: revision.to_owned(),
            commit: is_hash(commit.trim(), 40).then(|| commit.trim().to_owned()),
            folder,
            shows_progress,
        })
    }

    /// `OWNER/NAME`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The commit that its files are from, once one has been fetched.
    pub fn commit(&self) -> Option<&str> {
        self.commit.as_deref()
    }

    /// Where one of its files lies, after downloading it if need be.
    pub fn fetch(&mut self, file: &str) -> Result<PathBuf> {
        if let Some(commit) = &self.commit {
            let path = self.folder.join("snapshots").join(commit).join(file);
            if path.exists() {
                return Ok(path);
            }
        }
        if is_switched_on("HF_HUB_OFFLINE") {
            return Err(self.failure(
                file,
                format!("it is not in {}, and HF_HUB_OFFLINE is set", cache().display()),
                "unset that, or give --encoder a folder that holds the model",
            ));
        }
        let revision = self.commit.as_ref().unwrap_or(&self.revision);
        let (commit, hash) = self.describe(file, revision)?;
        let blob = self.folder.join("blobs").join(&hash);
        if !blob.exists() {
            self.download(file, &commit, &hash, &blob)?;
        }

        let link = self.folder.join("snapshots").join(&commit).join(file);
        create_parent(&link)?;
        match std::os::unix::fs::symlink(Path::new("../../blobs").join(&hash), &link) {
            // Another process was quicker, or the link outlived its blob.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            // Some file systems have no links, and there the Hub's clients move the file too.
            Err(_) => fs::rename(&blob, &link).doing("write", &link)?,
            Ok(()) => {}
        }
        if self.commit.is_none() {
            let reference = self.folder.join("refs").join(&self.revision);
            write_whole(&reference, |out| out.write_all(commit.as_bytes()).doing("write", &reference))?;
        }
        self.commit = Some(commit);
        Ok(link)
    }

    /// Asks the Hub for the commit of `revision`, and for the hash of a file in it.
    fn describe(&self, file: &str, revision: &str) -> Result<(String, String)> {
        let mut path = format!("/{}/resolve/{revision}/{file}", self.name);
        // A model that was renamed redirects to its new name. A large file redirects to another host,
        // which knows neither answer.
        for _ in 0..5 {
            let response =
                self.request(file, agent().head(endpoint() + &path).config().max_redirects(0).build())?;
            let header = |name: &str| response.headers().get(name).and_then(|value| value.to_str().ok());
            let hash = header("x-linked-etag").or(header("etag")).unwrap_or("");
            let hash = hash.trim_start_matches("W/").trim_matches('"');
            match (header("x-repo-commit"), header("location")) {
                (Some(commit), _) if is_hash(commit, 40) && (is_hash(hash, 40) || is_hash(hash, 64)) => {
                    return Ok((commit.to_owned(), hash.to_owned()));
                }
                (_, Some(location)) if location.starts_with('/') => path = location.to_owned(),
                _ => break,
            }
        }
        let cause = format!("{} does not answer as the Hugging Face Hub does", endpoint());
        Err(self.failure(file, cause, "check HF_ENDPOINT and any proxy"))
    }

    fn download(&self, file: &str, commit: &str, hash: &str, blob: &Path) -> Result<()> {
        let response =
            self.request(file, agent().get(format!("{}/{}/resolve/{commit}/{file}", endpoint(), self.name)))?;
        let mut bar = ProgressBar::hidden();
        if self.shows_progress && !is_switched_on("HF_HUB_DISABLE_PROGRESS_BARS") {
            let style =
                ProgressStyle::with_template("{msg} [{wide_bar}] {bytes} of {total_bytes}, {eta} left");
            bar = ProgressBar::new(response.body().content_length().unwrap_or(0))
                .with_style(style.expect("a valid template").progress_chars("=> "))
                .with_message(format!("downloading {file}"))
                .with_finish(ProgressFinish::AndClear);
        }
        write_whole(blob, |out| {
            let copied = io::copy(&mut bar.wrap_read(response.into_body().into_reader()), out);
            copied.map_err(|error| self.failure(file, error, "try again"))?;
            if !has_hash(out.path(), hash).doing("read", out.path())? {
                return Err(self.failure(file, "it arrived damaged", "try again"));
            }
            Ok(())
        })
    }

    fn request(
        &self,
        file: &str,
        mut request: ureq::RequestBuilder<ureq::typestate::WithoutBody>,
    ) -> Result<Response<Body>> {
        if let Some(token) = token() {
            request = request.header("authorization", format!("Bearer {}", token.trim()));
        }
        request.call().map_err(|error| match error {
            ureq::Error::StatusCode(401 | 403 | 404) if file == CONFIG => Error::Failed(format!(
                "there is no folder {0}, and {1} has no model {0} at the revision {2}; check the name, \
                 and set HF_TOKEN if the model is private",
                self.name,
                endpoint(),
                self.revision
            )),
            ureq::Error::StatusCode(404) => self.failure(file, "the model has no such file", ADVICE),
            error => self.failure(
                file,
                format!("{}: {error}", endpoint()),
                "check the network and HF_ENDPOINT, or download the model elsewhere and give --encoder its folder",
            ),
        })
    }

    fn failure(&self, file: &str, cause: impl std::fmt::Display, cure: &str) -> Error {
        Error::Failed(format!("cannot download {file} of {}: {cause}; {cure}", self.name))
    }
}

/// The SHA-256 of a model's file. If it is a link into the cache, it must have the hash that its blob is named by.
pub fn checked_hash(path: &Path) -> Result<String> {
    let sha256 = hash_file(path, Context::new(&SHA256)).doing("read", path)?;
    let blob = fs::canonicalize(path).doing("read", path)?;
    let name = blob.file_name().and_then(|name| name.to_str()).unwrap_or("");
    let is_blob = blob.parent().is_some_and(|folder| folder.ends_with("blobs"))
        && (is_hash(name, 40) || is_hash(name, 64));
    if is_blob && name != sha256 && !has_hash(path, name).doing("read", path)? {
        return Err(Error::Failed(format!(
            "{} was cut short or changed after it was downloaded; delete {}, and it will be downloaded again",
            path.display(),
            blob.display()
        )));
    }
    Ok(sha256)
}

/// The Hub names a large file by its SHA-256, and a small one as Git does.
fn has_hash(path: &Path, hash: &str) -> io::Result<bool> {
    let mut context = Context::new(&SHA256);
    if hash.len() == 40 {
        context = Context::new(&SHA1_FOR_LEGACY_USE_ONLY);
        context.update(format!("blob {}\0", fs::metadata(path)?.len()).as_bytes());
    }
    Ok(hash_file(path, context)? == hash)
}

fn hash_file(path: &Path, mut context: Context) -> io::Result<String> {
    let (mut file, mut buffer) = (File::open(path)?, vec![0; 1 << 17]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(context.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect()),
            length => context.update(&buffer[..length]),
        }
    }
}

fn is_hash(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Writes a file under another name first, so that no process ever sees a part of it.
fn write_whole(path: &Path, write: impl FnOnce(&mut tempfile::NamedTempFile) -> Result<()>) -> Result<()> {
    let mut builder = tempfile::Builder::new();
    builder.suffix(".incomplete").permissions(fs::Permissions::from_mode(0o666));
    let mut file = builder.tempfile_in(create_parent(path)?).doing("write", path)?;
    write(&mut file)?;
    file.as_file().sync_all().doing("write", path)?;
    file.persist(path).map(drop).doing("write", path)
}

fn create_parent(path: &Path) -> Result<&Path> {
    let folder = path.parent().expect("the path is inside the cache");
    let created = fs::create_dir_all(folder).doing("create", folder);
    created.map_err(|error| error.and("set HF_HUB_CACHE to a folder that you may write"))?;
    Ok(folder)
}

fn agent() -> Agent {
    let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse::<u32>().ok());
    let timeout = Some(Duration::from_secs(seconds.unwrap_or(30).into()));
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but clusters already need it built")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider);
    Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("senseflow/", env!("CARGO_PKG_VERSION")))
        .redirect_auth_headers(ureq::config::RedirectAuthHeaders::SameHost)
        .timeout_resolve(timeout)
        .timeout_connect(timeout)
        .timeout_per_read(timeout)
        .build()
        .into()
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_switched_on(name: &str) -> bool {
    variable(name).is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()))
}

/// A path in a variable, where `~` is the home folder, as in the Hub's own clients.
fn path_in(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(variable(name)?);
    Some(
        path.strip_prefix("~")
            .map_or(path.clone(), |rest| std::env::home_dir().unwrap_or_default().join(rest)),
    )
}

fn home() -> PathBuf {
    let caches = path_in("XDG_CACHE_HOME").unwrap_or(std::env::home_dir().unwrap_or_default().join(".cache"));
    path_in("HF_HOME").unwrap_or(caches.join("huggingface"))
}

fn cache() -> PathBuf {
    path_in("HF_HUB_CACHE").or(path_in("HUGGINGFACE_HUB_CACHE")).unwrap_or(home().join("hub"))
}

fn endpoint() -> String {
    variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into()).trim_end_matches('/').to_owned()
}

fn token() -> Option<String> {
    if is_switched_on("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
        return None;
    }
    variable("HF_TOKEN")
        .or_else(|| fs::read_to_string(path_in("HF_TOKEN_PATH").unwrap_or(home().join("token"))).ok())
}
