//! Files on web servers. These are less alike than stores are: a signed address allows nothing but `GET`, and a reply
//! may come whole where a range was asked for, or with no length.

use std::{
    io::{self, ErrorKind, Write},
    ops::Range,
    sync::{Arc, LazyLock, OnceLock},
    time::{Duration, SystemTime},
};

use reqwest::{Client, Response, StatusCode, header};
use sparkql_runtime::store::{Object, Url};

use crate::failure::{causes, changed, check_version, failed, unreachable_because};

const RETRIES: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(100);

static CLIENT: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| {
    let client = Client::builder().user_agent(concat!("sparkql/", env!("CARGO_PKG_VERSION")));
    // A referrer would pass a signed address on to the next server.
    client.referer(false).connect_timeout(Duration::from_secs(10)).read_timeout(Duration::from_secs(60)).build()
});

enum Failure {
    /// Another try may succeed.
    Passing(io::Error),
    Final(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::Final(error)
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Failure {
        let error = error.without_url();
        let told = unreachable_because(&causes(&error).last().unwrap_or(&error).to_string());
        if error.is_builder() || error.is_redirect() { Failure::Final(told) } else { Failure::Passing(told) }
    }
}

async fn retried<T, F: Future<Output = Result<T, Failure>>>(attempt: impl Fn() -> F) -> io::Result<T> {
    let mut pauses = (0..RETRIES).map(|retry| FIRST_PAUSE * (1 << retry));
    loop {
        match (attempt().await, pauses.next()) {
            (Ok(done), _) => return Ok(done),
            (Err(Failure::Passing(_)), Some(pause)) => tokio::time::sleep(pause).await,
            (Err(Failure::Passing(error) | Failure::Final(error)), _) => return Err(error),
        }
    }
}

async fn get(url: &Url, range: Option<&Range<u64>>) -> Result<Response, Failure> {
    let client = CLIENT.as_ref().map_err(|error| unreachable_because(&error.to_string()))?;
    let mut request = client.get(url.secret_address()).header(header::ACCEPT_ENCODING, "identity");
    if let Some(Range { start, end }) = range {
        request = request.header(header::RANGE, format!("bytes={start}-{}", end - 1));
    }
    let reply = request.send().await?;
    let told = |kind| io::Error::new(kind, format!("the server answered {}", reply.status()));
    match reply.status().as_u16() {
        200 | 206 | 416 => Ok(reply),
        404 | 410 => Err(told(ErrorKind::NotFound).into()),
        401 | 403 => Err(told(ErrorKind::PermissionDenied).into()),
        408 | 429 | 500.. => Err(Failure::Passing(told(sparkql_runtime::store::FAILED))),
        _ => Err(told(sparkql_runtime::store::FAILED).into()),
    }
}

fn header_of(reply: &Response, name: header::HeaderName) -> Option<&str> {
    reply.headers().get(name)?.to_str().ok()
}

fn version_of(reply: &Response) -> Option<&str> {
    header_of(reply, header::ETAG).or_else(|| header_of(reply, header::LAST_MODIFIED))
}

/// Where a partial reply starts, and the size of the whole.
fn extent_of(reply: &Response) -> Option<(u64, u64)> {
    let range = header_of(reply, header::CONTENT_RANGE).filter(|_| reply.status() == StatusCode::PARTIAL_CONTENT)?;
    let (start, rest) = range.strip_prefix("bytes ")?.split_once('-')?;
    Some((start.parse().ok()?, rest.split_once('/')?.1.parse().ok()?))
}

pub async fn find(url: Url) -> io::Result<Option<Object>> {
    match retried(|| look_at(&url)).await {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        found => found.map(Some),
    }
}

/// Asks for the first byte. A server that gives no ranges has its whole reply saved.
async fn look_at(url: &Url) -> Result<Object, Failure> {
    let mut reply = get(url, Some(&(0..1))).await?;
    let modified = header_of(&reply, header::LAST_MODIFIED).and_then(|date| httpdate::parse_http_date(date).ok());
    let modified = modified.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok()).unwrap_or_default();
    let version = version_of(&reply).map_or_else(OnceLock::new, |version| version.to_owned().into());
    let mut object = Object { url: url.clone(), size: 0, modified: modified.as_micros() as i64, version, copy: None };
    if let Some((_, size)) = extent_of(&reply) {
        return Ok(Object { size, ..object });
    }
    if reply.status() != StatusCode::OK {
        reply = get(url, None).await?.error_for_status()?;
    }
    let not_saved = |error| failed(format!("it could not be saved in the temporary folder: {error}"));
    let mut copy = tempfile::tempfile().map_err(not_saved)?;
    while let Some(bytes) = reply.chunk().await? {
        copy.write_all(&bytes).map_err(not_saved)?;
        object.size += bytes.len() as u64;
    }
    Ok(Object { copy: Some(Arc::new(copy)), ..object })
}

pub async fn read(object: &Object, range: Range<u64>) -> io::Result<Vec<u8>> {
    retried(|| async {
        let reply = get(&object.url, Some(&range)).await?;
        let (_, size) = extent_of(&reply).filter(|&(start, _)| start == range.start).ok_or_else(changed)?;
        check_version(object, size, version_of(&reply))?;
        Ok(reply.bytes().await?.into())
    })
    .await
}
