//! A bucket of S3, Google Cloud Storage or Azure. Its client tries a failed request again, and resumes a broken reply.

use std::{
    collections::HashMap,
    io::{self, ErrorKind},
    ops::Range,
    sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError},
};

use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::{
    ClientConfigKey, GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt,
    aws::AmazonS3ConfigKey,
    azure::{AzureConfigKey, MicrosoftAzureBuilder},
    gcp::{GoogleCloudStorageBuilder, GoogleConfigKey},
    list::{PaginatedListOptions, PaginatedListStore},
    multipart::MultipartStore,
    path::Path,
};
use sparkql_runtime::store::{Object, Service, Url};

use crate::{
    aws, explain,
    failure::{check_version, failed},
    tasks,
};

/// The client's own limit of 30 s for all of a request is too short for a part on a slow line.
const TIMEOUTS: [(ClientConfigKey, &str); 2] =
    [(ClientConfigKey::Timeout, "15m"), (ClientConfigKey::ReadTimeout, "60s")];

static BUCKETS: LazyLock<Mutex<HashMap<(Service, String), Bucket>>> = LazyLock::new(Mutex::default);

pub trait Client: ObjectStore + PaginatedListStore + MultipartStore {}

impl<T: ObjectStore + PaginatedListStore + MultipartStore> Client for T {}

#[derive(Clone)]
pub struct Bucket(pub Arc<dyn Client>);

impl Bucket {
    pub fn of(url: &Url) -> io::Result<Bucket> {
        let mut buckets = BUCKETS.lock().unwrap_or_else(PoisonError::into_inner);
        let name = (url.service(), url.bucket().to_owned());
        if let Some(known) = buckets.get(&name) {
            return Ok(known.clone());
        }
        let bucket = tasks::run(connect(name.0, name.1.clone()))?;
        Ok(buckets.entry(name).or_insert(bucket).clone())
    }

    pub fn client(self) -> Arc<dyn ObjectStore> {
        self.0
    }

    pub async fn find(self, url: Url) -> io::Result<Option<Object>> {
        match self.0.head(&path_of(&url)?).await.map_err(|error| explain(&error)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            found => Ok(Some(object(url, found?))),
        }
    }

    /// One page of a listing, and the token for the next.
    pub async fn page(self, prefix: Url, page_token: Option<String>) -> io::Result<(Vec<Object>, Option<String>)> {
        let options = PaginatedListOptions { page_token, ..PaginatedListOptions::default() };
        let page = self.0.list_paginated(Some(prefix.key()).filter(|key| !key.is_empty()), options).await;
        let page = page.map_err(|error| explain(&error))?;
        let objects = page.result.objects.into_iter().map(|meta| object(prefix.with_key(meta.location.as_ref()), meta));
        Ok((objects.collect(), page.page_token.filter(|token| !token.is_empty())))
    }

    pub async fn read(self, object: &Object, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity((range.end - range.start) as usize);
        let options = GetOptions::new().with_range(Some(range)).with_if_match(object.version.get());
        let reply = self.0.get_opts(&path_of(&object.url)?, options).await.map_err(|error| explain(&error))?;
        // Not every server heeds the condition.
        check_version(object, reply.meta.size, reply.meta.e_tag.as_deref())?;
        let mut body = reply.into_stream();
        while let Some(more) = body.try_next().await.map_err(|error| explain(&error))? {
            bytes.extend_from_slice(&more);
        }
        Ok(bytes)
    }

    pub async fn copy(self, from: Url, to: Url) -> io::Result<()> {
        self.0.copy(&path_of(&from)?, &path_of(&to)?).await.map_err(|error| explain(&error))
    }

    pub async fn delete(self, urls: Vec<Url>) -> io::Result<()> {
        let paths = urls.iter().map(path_of).collect::<io::Result<Vec<_>>>()?;
        let mut outcomes = self.0.delete_stream(stream::iter(paths).map(Ok).boxed());
        while let Some(outcome) = outcomes.next().await {
            match outcome.map_err(|error| explain(&error)) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }
}

async fn connect(service: Service, name: String) -> io::Result<Bucket> {
    fn wrap(client: object_store::Result<impl Client>) -> io::Result<Bucket> {
        Ok(Bucket(Arc::new(client.map_err(|error| explain(&error))?)))
    }
    let timeouts = TIMEOUTS.into_iter();
    match service {
        Service::S3 => {
            let builder = aws::builder(&name).await?;
            wrap(timeouts.fold(builder, |it, (key, time)| it.with_config(AmazonS3ConfigKey::Client(key), time)).build())
        }
        Service::Google => {
            let builder = GoogleCloudStorageBuilder::from_env().with_bucket_name(name);
            wrap(timeouts.fold(builder, |it, (key, time)| it.with_config(GoogleConfigKey::Client(key), time)).build())
        }
        Service::Azure => {
            let builder = MicrosoftAzureBuilder::from_env().with_url(format!("abfss://{name}"));
            wrap(timeouts.fold(builder, |it, (key, time)| it.with_config(AzureConfigKey::Client(key), time)).build())
        }
        Service::Web => Err(failed("a web address can be read as one file, and no more")),
    }
}

/// The key as it is, with nothing escaped.
pub fn path_of(url: &Url) -> io::Result<Path> {
    Path::parse(url.key()).map_err(|_| failed("its key has a control character, or a folder with no name"))
}

fn object(url: Url, meta: ObjectMeta) -> Object {
    let version = meta.e_tag.filter(|tag| !tag.trim_matches('"').is_empty()).map_or_else(OnceLock::new, OnceLock::from);
    Object { url, size: meta.size, modified: meta.last_modified.timestamp_micros(), version, copy: None }
}
