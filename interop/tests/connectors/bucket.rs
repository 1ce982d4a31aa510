//! A bucket for a test.
//!
//! Credentials come from the environment, so each test runs again in a process of its own. That has static keys, an
//! endpoint on the loopback address, and no other variable.

use std::{
    env, fs, io,
    net::{SocketAddr, TcpListener},
    os::fd::{AsFd, OwnedFd},
    path::Path,
    process::Command,
    thread,
};

use s3_server::{ACCESS_KEY, SECRET_KEY, Server};
use sparkql_runtime::store::{self, Location, Store, Url};

/// The loopback address and port of a second server, with the same keys and a bucket named `bucket`.
const OTHER_SERVER: &str = "SPARKQL_TEST_S3";

/// Runs `test` against our own server, or against the second one if that is named.
pub fn on_any_server(variables: &[(&str, &str)], test: impl FnOnce()) {
    isolated(env::var(OTHER_SERVER).ok().map(|address| address.parse().unwrap()), variables, |_| test());
}

/// In `variables`, `{endpoint}` stands for the server's address. An empty value leaves its variable out.
pub fn on_our_server(variables: &[(&str, &str)], test: impl FnOnce(&Server)) {
    isolated(None, variables, test);
}

fn isolated(other: Option<SocketAddr>, variables: &[(&str, &str)], test: impl FnOnce(&Server)) {
    if let Some(folder) = env::var_os("SERVED_FOLDER") {
        let listener = TcpListener::from(io::stdin().as_fd().try_clone_to_owned().unwrap());
        sparkql_stores::supply();
        return test(&Server::start(Path::new(&folder), listener).unwrap());
    }
    let (home, listener) = (tempfile::tempdir().unwrap(), s3_server::listener().unwrap());
    fs::create_dir_all(home.path().join("served/bucket")).unwrap();
    let address = other.unwrap_or(listener.local_addr().unwrap());
    assert!(address.ip().is_loopback());
    let endpoint = format!("http://{address}");
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", thread::current().name().unwrap()]).stdin(OwnedFd::from(listener));
    child.env_clear().env("HOME", home.path()).env("SERVED_FOLDER", home.path().join("served"));
    child.envs([("AWS_ACCESS_KEY_ID", ACCESS_KEY), ("AWS_SECRET_ACCESS_KEY", SECRET_KEY), ("AWS_REGION", "us-east-1")]);
    child.env("AWS_ENDPOINT_URL", &endpoint).env("AWS_EC2_METADATA_DISABLED", "true");
    for &(name, value) in variables {
        match value {
            "" => child.env_remove(name),
            _ => child.env(name, value.replace("{endpoint}", &endpoint)),
        };
    }
    let ended = child.output().unwrap();
    let said = String::from_utf8_lossy(&ended.stdout);
    assert!(said.contains("ok. 1 passed"), "{said}{}", String::from_utf8_lossy(&ended.stderr));
}

fn at(key: &str) -> (&'static dyn Store, Url) {
    let Ok(Location::Remote(bucket)) = Location::of("s3://bucket") else { unreachable!() };
    (store::of(&bucket).unwrap(), bucket.with_key(key))
}

pub fn put_all<K: AsRef<str>, B: Into<Vec<u8>>>(objects: impl IntoIterator<Item = (K, B)>) {
    let start = |(key, bytes): (K, B)| {
        let (store, url) = at(key.as_ref());
        store.create(&url).unwrap().finish(bytes.into())
    };
    objects.into_iter().map(start).collect::<Vec<_>>().into_iter().for_each(|pending| pending().unwrap());
}

pub fn put(key: &str, bytes: impl Into<Vec<u8>>) {
    put_all([(key, bytes)]);
}

pub fn text_of(key: &str) -> String {
    let (store, url) = at(key);
    let object = store.find(&url).unwrap().unwrap();
    String::from_utf8(store.read(&object.clone().into(), 0..object.size)().unwrap()).unwrap()
}

/// The keys that start with `prefix`, in order.
pub fn keys(prefix: &str) -> Vec<String> {
    let (store, url) = at(prefix);
    let mut keys: Vec<_> = store.list(&url).map(|object| object.unwrap().url.key().to_owned()).collect();
    keys.sort();
    keys
}

/// A second server keeps what an earlier run wrote.
pub fn clear(prefix: &str) {
    let (store, url) = at(prefix);
    store.delete(&keys(prefix).into_iter().map(|key| url.with_key(key)).collect::<Vec<_>>()).unwrap();
}
