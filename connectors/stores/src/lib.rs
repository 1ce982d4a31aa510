//! S3, Google Cloud Storage, Azure and HTTPS for sparkql's queries.
//!
//! This crate makes requests, and hides that they are async. Globs, folders and formats are left to the
//! runtime. Credentials are looked for when a bucket is first used.

mod aws;
mod bucket;
mod failure;
mod survey;
mod tasks;
mod upload;
mod web;

use std::{io, iter, ops::Range, sync::Arc};

pub use failure::{causes, explain};
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::ObjectStore;
use sparkql_runtime::store::{self, Object, Pending, Service, Store, Upload, Url};
pub use survey::survey;
use tokio::sync::Semaphore;

use crate::bucket::Bucket;

/// A longer range is fetched by several requests at once.
const LONGEST_REQUEST: u64 = 8 << 20;
const MOST_READS: usize = 96;

static READS: Semaphore = Semaphore::const_new(MOST_READS);

/// Lets the queries of this process read and write URLs.
pub fn supply() {
    store::supply(&Stores);
}

/// The client for the bucket of `url`, for a library that makes its own requests. [`explain`] words its errors.
pub fn client(url: &Url) -> io::Result<Arc<dyn ObjectStore>> {
    Bucket::of(url).map(|bucket| bucket.client())
}

struct Stores;

impl Store for Stores {
    fn find(&self, url: &Url) -> io::Result<Option<Object>> {
        let url = url.clone();
        if url.service() == Service::Web {
            return tasks::run(web::find(url));
        }
        tasks::run(Bucket::of(&url)?.find(url))
    }

    fn list(&self, prefix: &Url) -> Box<dyn Iterator<Item = io::Result<Object>> + '_> {
        let (prefix, mut next) = (prefix.clone(), Some(None));
        // A page may be empty, and still not the last.
        let pages = iter::from_fn(move || {
            let token = next.take()?;
            let page = Bucket::of(&prefix).and_then(|bucket| tasks::run(bucket.page(prefix.clone(), token)));
            Some(page.map(|(objects, token)| {
                next = token.map(Some);
                objects
            }))
        });
        Box::new(pages.flat_map(|page| match page {
            Ok(objects) => objects.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        }))
    }

    fn read(&self, object: &Arc<Object>, range: Range<u64>) -> Pending<Vec<u8>> {
        match (object.url.service() != Service::Web).then(|| Bucket::of(&object.url)).transpose() {
            Ok(bucket) => tasks::start(read(bucket, object.clone(), range)),
            Err(error) => Box::new(|| Err(error)),
        }
    }

    fn create(&self, url: &Url) -> io::Result<Box<dyn Upload>> {
        Ok(Box::new(upload::Multipart::new(Bucket::of(url)?, url)?))
    }

    fn copy(&self, from: &Url, to: &Url) -> Pending<()> {
        match Bucket::of(from) {
            Ok(bucket) => tasks::start(bucket.copy(from.clone(), to.clone())),
            Err(error) => Box::new(|| Err(error)),
        }
    }

    fn delete(&self, urls: &[Url]) -> io::Result<()> {
        let Some(first) = urls.first() else { return Ok(()) };
        tasks::run(Bucket::of(first)?.delete(urls.to_vec()))
    }
}

/// `bucket` is `None` for the web.
async fn read(bucket: Option<Bucket>, object: Arc<Object>, range: Range<u64>) -> io::Result<Vec<u8>> {
    let request = |start: u64| {
        let (bucket, object, range) = (bucket.clone(), &object, start..range.end.min(start + LONGEST_REQUEST));
        async move {
            let (_turn, length) = (READS.acquire().await, range.end - range.start);
            let bytes = match bucket {
                Some(bucket) => bucket.read(object, range).await?,
                None => web::read(object, range).await?,
            };
            if bytes.len() as u64 == length { Ok(bytes) } else { Err(failure::failed("the reply is cut short")) }
        }
    };
    let mut parts = stream::iter(range.clone().step_by(LONGEST_REQUEST as usize)).map(request).buffered(8);
    let mut bytes = parts.try_next().await?.unwrap_or_default();
    bytes.reserve_exact((range.end - range.start) as usize - bytes.len());
    while let Some(part) = parts.try_next().await? {
        bytes.extend(part);
    }
    Ok(bytes)
}
