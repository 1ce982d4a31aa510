//! The region, endpoint and credentials for S3, found where AWS's own tools look.

use std::{
    io,
    sync::Arc,
    time::{Duration, SystemTime},
};

use async_trait::async_trait;
use aws_config::{
    SdkConfig, environment::EnvironmentVariableRegionProvider, meta::region::RegionProviderChain,
    profile::ProfileFileRegionProvider,
};
use aws_credential_types::{
    Credentials,
    provider::{ProvideCredentials, SharedCredentialsProvider, error::CredentialsError},
};
use object_store::{
    ClientConfigKey, ClientOptions, CredentialProvider,
    aws::{AmazonS3Builder, AmazonS3ConfigKey as Key, AwsCredential, resolve_bucket_region},
};
use tokio::sync::{Mutex, OnceCell};

use crate::failure::failed;

/// Credentials are fetched again when they have less than this left.
const RENEWAL: Duration = Duration::from_mins(5);

static CONFIG: OnceCell<SdkConfig> = OnceCell::const_new();

pub async fn builder(bucket: &str) -> io::Result<AmazonS3Builder> {
    let config = CONFIG.get_or_init(|| {
        // The default chain ends in the machine's own region, which is slow to ask for and need not be the bucket's.
        let region = RegionProviderChain::first_try(EnvironmentVariableRegionProvider::new());
        aws_config::from_env().region(region.or_else(ProfileFileRegionProvider::new())).load()
    });
    let (config, mut builder) = (config.await, AmazonS3Builder::from_env().with_bucket_name(bucket));
    let endpoint = builder.get_config_value(&Key::S3Endpoint).or_else(|| builder.get_config_value(&Key::Endpoint));
    let endpoint = endpoint.or_else(|| config.endpoint_url().map(str::to_owned));
    let region = match (config.region(), &endpoint) {
        (Some(region), _) => Some(region.to_string()),
        (None, None) => resolve_bucket_region(bucket, &ClientOptions::new()).await.ok(),
        (None, Some(_)) => None,
    };
    if let Some(region) = region {
        if !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
            return Err(failed("AWS_REGION, or the profile's region, is not the name of a region"));
        }
        builder = builder.with_region(region);
    }
    if let Some(endpoint) = endpoint {
        let url = url::Url::parse(&endpoint).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url =
            url.ok_or_else(|| failed("AWS_ENDPOINT_URL must be an address that starts with https:// or http://"))?;
        builder = builder.with_config(Key::Client(ClientConfigKey::AllowHttp), (url.scheme() == "http").to_string());
        builder = builder.with_config(Key::S3Endpoint, url.as_str().trim_end_matches('/'));
    }
    Ok(builder.with_credentials(Arc::new(Renewed { source: config.credentials_provider(), held: Mutex::default() })))
}

#[derive(Debug)]
struct Renewed {
    source: Option<SharedCredentialsProvider>,
    held: Mutex<Option<Credentials>>,
}

#[async_trait]
impl CredentialProvider for Renewed {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let mut held = self.held.lock().await;
        let is_fresh = |held: &Credentials| held.expiry().is_none_or(|end| end > SystemTime::now() + RENEWAL);
        let credentials = match held.take().filter(is_fresh) {
            Some(fresh) => fresh,
            None => {
                self.load().await.map_err(|why| object_store::Error::Generic { store: "S3", source: why.into() })?
            }
        };
        let credentials = held.insert(credentials);
        Ok(Arc::new(AwsCredential {
            key_id: credentials.access_key_id().to_owned(),
            secret_key: credentials.secret_access_key().to_owned(),
            token: credentials.session_token().map(str::to_owned),
        }))
    }
}

impl Renewed {
    /// The cause of an error is left out, since it can quote a credentials file, or what a helper program printed.
    async fn load(&self) -> Result<Credentials, &'static str> {
        const NONE: &str = "no credentials were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, \
                            or AWS_SKIP_SIGNATURE=true for a public bucket";
        let credentials =
            self.source.as_ref().ok_or(NONE)?.provide_credentials().await.map_err(|error| match error {
                CredentialsError::CredentialsNotLoaded(_) => NONE,
                CredentialsError::InvalidConfiguration(_) => "the AWS profile is missing, or is not valid",
                _ => "the credentials could not be fetched; a login may have expired",
            })?;
        let headers = [credentials.access_key_id(), credentials.session_token().unwrap_or_default()];
        let are_valid = headers.iter().all(|text| text.bytes().all(|byte| byte.is_ascii_graphic()));
        if are_valid { Ok(credentials) } else { Err("the access key or the session token has a stray character") }
    }
}

#[cfg(test)]
mod tests {
    use aws_credential_types::credential_fn::provide_credentials_fn;

    use super::*;
    use crate::{explain, tasks};

    fn key_from(source: impl ProvideCredentials + 'static, calls: usize) -> io::Result<String> {
        let renewed = Renewed { source: Some(SharedCredentialsProvider::new(source)), held: Mutex::default() };
        tasks::run(async move {
            let mut keys = String::new();
            for _ in 0..calls {
                keys += &renewed.get_credential().await.map_err(|error| explain(&error))?.key_id;
            }
            Ok(keys)
        })
    }

    #[test]
    fn a_lack_of_credentials_says_what_to_set() {
        let nothing = provide_credentials_fn(|| async { Err(CredentialsError::not_loaded("hush")) });
        let message = key_from(nothing, 1).unwrap_err().to_string();
        assert!(message.starts_with("no credentials were found; set AWS_ACCESS_KEY_ID"), "{message}");
    }

    #[test]
    fn credentials_are_kept_until_they_near_their_end() {
        let count = std::sync::atomic::AtomicU32::new(0);
        let source = provide_credentials_fn(move || {
            let number = count.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            let end = SystemTime::now() + RENEWAL * 2 * number;
            async move { Ok(Credentials::new(number.to_string(), "secret", None, Some(end), "test")) }
        });
        assert_eq!(key_from(source, 3).unwrap(), "011");
    }
}
