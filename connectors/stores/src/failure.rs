//! Says why a request failed, in words of our own. A store's reply can quote keys, tokens and signed addresses.

use std::{
    error::Error,
    io::{self, ErrorKind},
    iter,
};

use object_store::client::HttpError;
use sparkql_runtime::store::{FAILED, Object, masked};

pub(crate) fn failed(why: impl Into<String>) -> io::Error {
    io::Error::new(FAILED, why.into())
}

pub(crate) fn changed() -> io::Error {
    failed("it was replaced while it was being read")
}

/// Fails unless a reply with this size and entity tag is from the version of `object` that all others were.
pub(crate) fn check_version(object: &Object, size: u64, tag: Option<&str>) -> io::Result<()> {
    // Azure quotes a tag in a header, and not in a listing.
    let is_same = |tag: &str| object.version.get_or_init(|| tag.to_owned()).trim_matches('"') == tag.trim_matches('"');
    if size == object.size && tag.is_none_or(is_same) { Ok(()) } else { Err(changed()) }
}

/// The error, and then each that led to it.
pub fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    iter::successors(Some(error), |&error| error.source())
}

/// The failure of a request, with no credential in it.
pub fn explain(error: &object_store::Error) -> io::Error {
    // The client's type for a reply is private, so only its text tells.
    let cause = causes(error).last().unwrap_or(error).to_string();
    let code = element(&cause, "Code");
    let reply = cause.strip_prefix("Server returned ");
    let status = reply.and_then(|reply| reply.strip_prefix("non-2xx status code: ")?.split(':').next());
    let coded = |why: &str| code.map_or_else(|| why.to_owned(), |code| format!("{why} ({code})"));
    let denied = |why: &str| io::Error::new(ErrorKind::PermissionDenied, coded(why));
    match (code.unwrap_or_default(), status.and_then(|status| status.get(..3))) {
        ("NoSuchBucket" | "ContainerNotFound", _) => failed("its bucket does not exist"),
        ("InvalidAccessKeyId", _) => denied("access is denied, since the store does not know the access key"),
        ("SignatureDoesNotMatch", _) => denied("access is denied, since the secret key is not that of the access key"),
        ("ExpiredToken" | "InvalidToken", _) => denied("access is denied, since the session token is not valid now"),
        (code, _) if code == "AuthorizationHeaderMalformed" || cause.contains("redirect without LOCATION") => {
            let region = element(&cause, "Region").unwrap_or("the bucket's");
            failed(format!("its bucket is in another region; set AWS_REGION to {region}"))
        }
        (_, Some("401" | "403")) => denied("access is denied to these credentials"),
        (_, Some("412" | "416")) => changed(),
        _ if matches!(error, object_store::Error::NotFound { .. }) => {
            io::Error::new(ErrorKind::NotFound, "it does not exist")
        }
        _ if causes(error).any(|cause| cause.is::<HttpError>()) => unreachable_because(&cause),
        _ if reply.is_some() => failed(coded(&format!("the store answered {}", status.unwrap_or("with an error")))),
        _ => failed(masked(&cause)),
    }
}

pub(crate) fn unreachable_because(cause: &str) -> io::Error {
    failed(format!("the connection to the server failed: {}", masked(cause)))
}

/// The text of an element of an XML reply, if it is one word.
fn element<'a>(reply: &'a str, name: &str) -> Option<&'a str> {
    let text = reply.split_once(&format!("<{name}>"))?.1.split_once('<')?.0;
    text.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c)).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn told(cause: &str) -> String {
        explain(&object_store::Error::Generic { store: "S3", source: cause.into() }).to_string()
    }

    #[test]
    fn a_reply_is_never_quoted() {
        let reply = "Server returned non-2xx status code: 400 Bad Request: <Error><Code>InvalidArgument</Code>\
                     <ArgumentValue>AWS4-HMAC-SHA256 Credential=AKIAHUSH</ArgumentValue></Error>";
        assert_eq!(told(reply), "the store answered 400 Bad Request (InvalidArgument)");
        assert_eq!(told("Server returned error response: <Token>hush</Token>"), "the store answered with an error");
    }
}
