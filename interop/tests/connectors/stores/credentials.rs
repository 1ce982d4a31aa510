use std::{env, fs};

use s3_server::{ACCESS_KEY, Fault, SECRET_KEY};

use super::{assert_fails, lines, numbers};
use crate::bucket::{on_any_server, on_our_server, put};

#[test]
fn a_wrong_secret_key_is_told_and_not_shown() {
    on_any_server(&[("AWS_SECRET_ACCESS_KEY", "hush-hush")], || {
        for path in ["s3://bucket/logs/*", "s3://bucket/a.json"] {
            let message =
                assert_fails(numbers(path), "FAILED_READ_FILE", "the secret key is not that of the access key");
            assert!(!message.contains("hush") && !message.contains(ACCESS_KEY), "{message}");
        }
    });
}

#[test]
fn an_unknown_access_key_is_told_and_not_shown() {
    on_any_server(&[("AWS_ACCESS_KEY_ID", "hush-hush")], || {
        let message = assert_fails(numbers("s3://bucket/logs/*"), "FAILED_READ_FILE", "access is denied");
        assert!(!message.contains("hush"), "{message}");
    });
}

#[test]
fn a_profile_gives_keys() {
    on_our_server(&[("AWS_ACCESS_KEY_ID", ""), ("AWS_SECRET_ACCESS_KEY", ""), ("AWS_PROFILE", "lake")], |_| {
        let folder = env::home_dir().unwrap().join(".aws");
        let profile =
            |name, secret| format!("[{name}]\naws_access_key_id={ACCESS_KEY}\naws_secret_access_key={secret}\n");
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("credentials"), profile("default", "wrong") + &profile("lake", SECRET_KEY)).unwrap();
        put("a.json", lines([1]));
        assert_eq!(numbers("s3://bucket/a.json").unwrap(), [1]);
    });
}

#[test]
fn keys_that_may_not_list_read_an_object_that_is_named() {
    on_our_server(&[], |server| {
        put("a.json", lines([1]));
        server.inject(|request| request.contains("list-type").then_some(Fault::DENIED));
        assert_eq!(numbers("s3://bucket/a.json").unwrap(), [1]);
        assert_fails(numbers("s3://bucket/logs"), "FAILED_READ_FILE", "denied to these credentials (AccessDenied)");
    });
}

#[test]
fn a_wrong_region_is_told() {
    on_our_server(&[], |server| {
        let malformed = "<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-1</Region></Error>";
        for (status, reply, region) in [(400, malformed, "eu-west-1"), (301, "", "the bucket's")] {
            server.inject(move |_| Some(Fault::Reply(status, reply)));
            let words = format!("its bucket is in another region; set AWS_REGION to {region}");
            assert_fails(numbers("s3://bucket/logs"), "FAILED_READ_FILE", &words);
        }
    });
}

#[test]
fn an_endpoint_that_is_no_address_is_refused() {
    on_our_server(&[("AWS_ENDPOINT_URL", "127.0.0.1")], |_| {
        assert_fails(numbers("s3://bucket/logs"), "FAILED_READ_FILE", "AWS_ENDPOINT_URL must be an address");
    });
}

#[test]
fn a_credential_in_a_store_s_url_is_refused_and_not_shown() {
    on_our_server(&[], |server| {
        let message = assert_fails(numbers("s3://key:hush/hush@bucket/a"), "INVALID_URL", "may not hold a credential");
        assert!(!message.contains("hush") && server.take_requests().is_empty(), "{message}");
    });
}
