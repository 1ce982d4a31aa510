//! What a path names: a file of this machine, or a key on a store.

use std::{borrow::Cow, fmt, ops::Range, path::PathBuf, sync::Arc};

use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    Local(PathBuf),
    Remote(Url),
}

impl Location {
    /// Takes a path, a `file:` URL or a store's URL. No message shows more of a URL than its scheme.
    pub fn of(path: &str) -> Result<Location> {
        if let Some(rest) = path.strip_prefix("file:") {
            let path = rest.strip_prefix("//localhost").or_else(|| rest.strip_prefix("//")).unwrap_or(rest);
            return Ok(Location::Local(path.into()));
        }
        match (split_scheme(path), Service::of(path)) {
            (Some((scheme, rest)), Some(service)) => Url::new(service, scheme, rest).map(Location::Remote),
            (Some((scheme, _)), None) => Err(Error::unsupported(format_args!("paths that start with {scheme}://"))),
            (None, _) => Ok(Location::Local(path.into())),
        }
    }

    /// What messages call it.
    pub fn shown(&self) -> PathBuf {
        match self {
            Location::Local(path) => path.clone(),
            Location::Remote(url) => url.to_string().into(),
        }
    }
}

fn split_scheme(path: &str) -> Option<(&str, &str)> {
    path.split_once("://").filter(|(scheme, _)| scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c)))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Service {
    S3,
    Google,
    Azure,
    /// A server that gives single files, and can be neither listed nor written to.
    Web,
}

impl Service {
    /// The service whose scheme `path` starts with.
    pub fn of(path: &str) -> Option<Service> {
        Some(match split_scheme(path)?.0.to_ascii_lowercase().as_str() {
            "s3" | "s3a" => Service::S3,
            "gs" => Service::Google,
            "abfss" => Service::Azure,
            "https" | "http" => Service::Web,
            _ => return None,
        })
    }
}

/// A key in a bucket. It is shown without the login and the query string that a web address may have.
#[derive(Clone, PartialEq, Eq)]
pub struct Url {
    origin: Arc<Origin>,
    key: String,
}

#[derive(PartialEq, Eq)]
struct Origin {
    service: Service,
    scheme: String,
    bucket: String,
    /// All of a web address.
    address: String,
}

impl Url {
    fn new(service: Service, scheme: &str, rest: &str) -> Result<Url> {
        let scheme = scheme.to_ascii_lowercase();
        let invalid = |why: &str| Error::new("INVALID_URL", format!("a path that starts with {scheme}:// {why}"));
        let is_web = service == Service::Web;
        if !is_web && !secrets(service, rest).is_empty() {
            let help = "give it in the environment, or in a profile";
            return Err(invalid("may not hold a credential").with_help(help));
        }
        let path = if is_web { rest.split(['?', '#']).next().unwrap_or(rest) } else { rest };
        let (authority, key) = path.split_once('/').unwrap_or((path, ""));
        let bucket = if is_web { authority.rsplit('@').next().unwrap_or(authority) } else { authority };
        let is_name = |name: &str| {
            !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
        };
        let (is_valid, wanted) = match service {
            Service::S3 | Service::Google => (is_name(bucket), "must go on with the name of a bucket"),
            Service::Azure => (
                bucket.split_once('@').is_some_and(|(container, host)| is_name(container) && is_name(host)),
                "must go on with CONTAINER@ACCOUNT.dfs.core.windows.net",
            ),
            Service::Web => (is_host(bucket), "must go on with a host, after a login in which / ? and # are escaped"),
        };
        if !is_valid {
            return Err(invalid(wanted));
        }
        let (key, address) =
            if is_web { (key.to_owned(), format!("{scheme}://{rest}")) } else { (tidy(key), "".into()) };
        if !is_web && key.split('/').any(|part| part == "..") {
            return Err(invalid("may not hold the folder .."));
        }
        Ok(Url { origin: Arc::new(Origin { service, scheme, bucket: bucket.to_owned(), address }), key })
    }

    pub fn service(&self) -> Service {
        self.origin.service
    }

    /// For Azure this is `container@host`, and for the web a host with any port.
    pub fn bucket(&self) -> &str {
        &self.origin.bucket
    }

    /// It has no `/` at its start. Only that of a web address has escapes.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// A web address with its login and query string, which nothing may show.
    pub fn secret_address(&self) -> &str {
        &self.origin.address
    }

    /// Another key in the same bucket.
    #[must_use]
    pub fn with_key(&self, key: impl Into<String>) -> Url {
        Url { origin: self.origin.clone(), key: key.into() }
    }

    /// What lies at `relative` in this folder. With an empty one, this is the prefix of all that the folder holds.
    #[must_use]
    pub fn join(&self, relative: &str) -> Url {
        let slash = if self.key.is_empty() || self.key.ends_with('/') { "" } else { "/" };
        self.with_key([&self.key, slash, relative].concat())
    }

    /// Whether `other` is this object, or lies in this folder.
    pub fn holds(&self, other: &Url) -> bool {
        (self.service(), self.bucket()) == (other.service(), other.bucket())
            && other.join("").key.starts_with(&self.join("").key)
    }
}

/// As in a path, `a//b` and `a/./b` are `a/b`.
fn tidy(key: &str) -> String {
    let parts: Vec<_> = key.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    parts.join("/") + if key.ends_with('/') && !parts.is_empty() { "/" } else { "" }
}

fn is_host(host: &str) -> bool {
    let port = host.rsplit(']').next().and_then(|rest| rest.split_once(':'));
    !host.is_empty() && port.is_none_or(|(_, port)| port.parse::<u16>().is_ok())
}

impl fmt::Display for Url {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}://{}/{}", self.origin.scheme, self.origin.bucket, self.key)
    }
}

impl fmt::Debug for Url {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// Where the login and a signed query string are in what follows a URL's `://`.
fn secrets(service: Service, rest: &str) -> Vec<Range<usize>> {
    const SIGNS: [&str; 8] = ["sig", "token", "key", "secret", "pass", "credential", "auth", "code"];
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    let login_end = match authority.rfind('@') {
        Some(at) => (service != Service::Azure || authority[..at].contains(':')).then_some(at),
        // A password may hold a `/`.
        None if authority.contains(':') && !(service == Service::Web && is_host(authority)) => rest.rfind('@'),
        None => None,
    };
    // On a store `?` is a wildcard, and `key=` a likely folder.
    let signs = if service == Service::Web { &SIGNS[..] } else { &SIGNS[..2] };
    let is_signed = |pair: &str| {
        let name = pair.split_once('=').filter(|(_, value)| !value.is_empty()).unwrap_or_default().0.to_lowercase();
        !name.contains('/') && signs.iter().any(|sign| name.contains(sign))
    };
    let query = rest.split_once('?').filter(|(_, query)| query.split('&').any(is_signed));
    login_end.map(|end| 0..end).into_iter().chain(query.map(|(path, _)| path.len() + 1..rest.len())).collect()
}

/// `text` with a `*` for each byte of the credentials in its URLs. It is borrowed if there are none.
pub fn masked(text: &str) -> Cow<'_, str> {
    let mut shown = Cow::Borrowed(text);
    let mut done = 0;
    for (mark, _) in text.match_indices("://") {
        if mark < done {
            continue;
        }
        let scheme = text[..mark].trim_end_matches(|c: char| c.is_ascii_alphanumeric()).len();
        let start = mark + "://".len();
        let rest = text[start..].split(|c: char| c.is_whitespace() || "'\"`".contains(c)).next().unwrap_or_default();
        let service = Service::of(&text[scheme..start]).unwrap_or(Service::Web);
        for secret in secrets(service, rest) {
            shown.to_mut().replace_range(start + secret.start..start + secret.end, &"*".repeat(secret.len()));
        }
        done = start + rest.len();
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(path: &str) -> String {
        Location::of(path).map_or_else(|error| error.to_string(), |location| location.shown().display().to_string())
    }

    #[test]
    fn keys_are_taken_as_they_are_written() {
        assert_eq!(shown("S3://logs//a b/./50%+é?.json"), "s3://logs/a b/50%+é?.json");
        assert_eq!(shown("abfss://raw@shop.dfs.core.windows.net/a/"), "abfss://raw@shop.dfs.core.windows.net/a/");
        assert_eq!(shown("gs://logs/day=?/key=1"), "gs://logs/day=?/key=1");
        assert_eq!(shown("file:///tmp/a"), "/tmp/a");
    }

    #[test]
    fn credentials_are_never_shown() {
        for path in [
            "https://me:hush@host:8443/a.csv",
            "https://hush@host/a.csv",
            "https://me:hush/hush@host/a.csv",
            "https://host/a.csv?X-Amz-Date=1&X-Amz-Signature=hush",
            "s3a://AKIA:hush/hush@logs/a.csv",
            "s3://logs/a.csv?X-Amz-Signature=hush",
            "abfss://raw@shop.dfs.core.windows.net/a.csv?sv=1&sig=hush",
            "ftp://me:hush@host/a.csv",
        ] {
            assert!(!shown(path).contains("hush"), "{}", shown(path));
            let sql = format!("SELECT 'é' FROM csv.`{path}` LIMIT 1");
            let hidden = masked(&sql);
            assert!(!hidden.contains("hush") && hidden.len() == sql.len() && hidden.ends_with("` LIMIT 1"), "{hidden}");
        }
        let harmless = "'abfss://raw@shop.dfs.core.windows.net/a', 'https://host:80/a@b.csv?format=csv'";
        assert_eq!(masked(harmless), harmless);
    }

    #[test]
    fn a_folder_holds_only_what_is_below_it() {
        let url = |path| match Location::of(path) {
            Ok(Location::Remote(url)) => url,
            other => panic!("{other:?}"),
        };
        assert!(url("s3://b/out").holds(&url("s3a://b/out/day=1/x")) && url("s3://b").holds(&url("s3://b/out")));
        assert!(!url("s3://b/out").holds(&url("s3://b/outer")) && !url("s3://b/out").holds(&url("gs://b/out")));
    }
}
