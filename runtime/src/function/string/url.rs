//! URLs, as Java's `URI`, `URLEncoder` and `URLDecoder` take them.

use std::net::Ipv4Addr;

use super::{encode::write_hex, parts};
use crate::{Arena, Error, Result, error::quoted, function::functions};

#[derive(Default)]
struct Url<'a> {
    scheme: Option<&'a str>,
    authority: Option<&'a str>,
    /// The path with the query.
    file: Option<&'a str>,
    fragment: Option<&'a str>,
}

/// The text before `mark`, and the text after it if it is there.
fn split(text: &str, mark: char) -> (&str, Option<&str>) {
    text.split_once(mark).map_or((text, None), |(before, after)| (before, Some(after)))
}

fn escaped_byte(after_percent: &str) -> Option<u8> {
    u8::from_str_radix(after_percent.get(..2).filter(|digits| !digits.starts_with('+'))?, 16).ok()
}

impl<'a> Url<'a> {
    fn parse(text: &'a str) -> Option<Url<'a>> {
        let illegal = |char: char| char.is_control() || char.is_whitespace() || "\"<>\\^`{|}".contains(char);
        let (mut rest, fragment) = split(text, '#');
        let escapes_are_whole = parts(text, "%").skip(1).all(|after| escaped_byte(after).is_some());
        if text.contains(illegal) || !escapes_are_whole || fragment.is_some_and(|fragment| fragment.contains('#')) {
            return None;
        }
        let mut url = Url { fragment, ..Url::default() };
        if let Some((scheme, after)) = rest.split_once(':').filter(|(scheme, _)| !scheme.contains(['/', '?'])) {
            let is_name = scheme.starts_with(|first: char| first.is_ascii_alphabetic())
                && scheme.chars().all(|char| char.is_ascii_alphanumeric() || "+-.".contains(char));
            (url.scheme, rest) = (is_name && !after.is_empty()).then_some((Some(scheme), after))?;
            if !rest.starts_with('/') {
                return Some(url);
            }
        }
        if let Some(after) = rest.strip_prefix("//") {
            let authority;
            (authority, rest) = after.split_at(after.find(['/', '?']).unwrap_or(after.len()));
            url.authority = Some(authority).filter(|authority| !authority.is_empty());
            if after.is_empty() && fragment.is_none() || authority.contains(['[', ']']) && url.server().is_none() {
                return None;
            }
        }
        (!split(rest, '?').0.contains(['[', ']'])).then_some(Url { file: Some(rest), ..url })
    }

    /// The user and the host, if the authority is that of a server.
    fn server(&self) -> Option<(Option<&'a str>, &'a str)> {
        let authority = self.authority?;
        let (user, address) = authority.split_once('@').map_or((None, authority), |(user, rest)| (Some(user), rest));
        let end = if address.starts_with('[') { address.find(']')? + 1 } else { split(address, ':').0.len() };
        let (host, port) = address.split_at(end);
        let is_port = port.is_empty() || port.strip_prefix(':')?.bytes().all(|byte| byte.is_ascii_digit());
        (is_port && is_host(host)).then_some((user, host))
    }

    fn query(&self) -> Option<&'a str> {
        split(self.file?, '?').1
    }

    fn part(&self, name: &str) -> Option<&'a str> {
        match name {
            "PROTOCOL" => self.scheme,
            "AUTHORITY" => self.authority,
            "USERINFO" => self.server()?.0,
            "HOST" => Some(self.server()?.1),
            "FILE" => self.file,
            "PATH" => Some(split(self.file?, '?').0),
            "QUERY" => self.query(),
            "REF" => self.fragment,
            _ => None,
        }
    }

    fn value(&self, part: &str, key: &str) -> Option<&'a str> {
        parts(self.query().filter(|_| part == "QUERY")?, "&").find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
    }
}

fn is_host(host: &str) -> bool {
    if let Some(address) = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        return split(address, '%').0.parse::<std::net::Ipv6Addr>().is_ok();
    }
    let name = host.strip_suffix('.').unwrap_or(host);
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let ends_in_word = name.rsplit_once('.').is_none_or(|(_, last)| last.starts_with(char::is_alphabetic));
    ends_in_word && name.split('.').all(is_label) || host.parse::<Ipv4Addr>().is_ok()
}

fn parsed(text: &str) -> Result<Url<'_>> {
    Url::parse(text).ok_or_else(|| {
        Error::new("INVALID_URL", format!("{} is not a URL", quoted(text)))
            .with_help("try_parse_url gives NULL instead")
    })
}

functions!(
    /// A part of a URL: `PROTOCOL`, `AUTHORITY`, `USERINFO`, `HOST`, `FILE`, `PATH`, `QUERY` or `REF`.
    #[sql("parse_url(STRICT STRING, STRICT STRING) -> STRING")]
    #[example("parse_url('https://example.org/a?b=1', 'HOST')", "example.org")]
    pub fn parse_url<'a>(url: &'a str, part: &str) -> Result<Option<&'a str>> {
        Ok(parsed(url)?.part(part))
    }

    /// The value of a key in a URL's `QUERY`.
    #[sql("parse_url(STRICT STRING, STRICT STRING, STRICT STRING) -> STRING")]
    #[example("parse_url('https://example.org/a?b=1', 'QUERY', 'b')", "1")]
    pub fn query_value<'a>(url: &'a str, part: &str, key: &str) -> Result<Option<&'a str>> {
        Ok(parsed(url)?.value(part, key))
    }

    /// As `parse_url`, but null if the text is not a URL.
    #[sql("try_parse_url(STRICT STRING, STRICT STRING) -> STRING")]
    #[example("try_parse_url('not a URL', 'HOST')", "NULL")]
    pub fn try_parse_url<'a>(url: &'a str, part: &str) -> Option<&'a str> {
        Url::parse(url)?.part(part)
    }

    #[sql("try_parse_url(STRICT STRING, STRICT STRING, STRICT STRING) -> STRING")]
    pub fn try_query_value<'a>(url: &'a str, part: &str, key: &str) -> Option<&'a str> {
        Url::parse(url)?.value(part, key)
    }

    /// The text, escaped as a form's value.
    #[sql("url_encode(STRING) -> STRING")]
    #[example("url_encode('a b&é')", "a+b%26%C3%A9")]
    pub fn url_encode<'a>(text: &str, arena: &'a Arena) -> &'a str {
        arena.text(|out| {
            for byte in text.bytes() {
                match byte {
                    b' ' => out.push('+'),
                    _ if byte.is_ascii_alphanumeric() || b".-*_".contains(&byte) => out.push(byte.into()),
                    _ => {
                        out.push('%');
                        write_hex(out, &[byte], b"0123456789ABCDEF");
                    }
                }
            }
        })
    }

    /// The text that a form's value escapes.
    #[sql("url_decode(STRING) -> STRING")]
    #[example("url_decode('a+b%26%C3%A9')", "a b&é")]
    pub fn url_decode<'a>(text: &str, arena: &'a Arena) -> Result<&'a str> {
        try_url_decode(text, arena).ok_or_else(|| {
            Error::new("CANNOT_DECODE_URL", format!("{} has a % without two hexadecimal digits", quoted(text)))
                .with_help("try_url_decode gives NULL instead")
        })
    }

    /// As `url_decode`, but null if an escape is broken.
    #[sql("try_url_decode(STRING) -> STRING")]
    #[example("try_url_decode('100%')", "NULL")]
    pub fn try_url_decode<'a>(text: &str, arena: &'a Arena) -> Option<&'a str> {
        let mut bytes = arena.vec(text.len());
        for (at, part) in parts(text, "%").enumerate() {
            if at > 0 {
                bytes.push(escaped_byte(part)?);
            }
            bytes.extend(
                part.bytes().skip(if at > 0 { 2 } else { 0 }).map(|byte| if byte == b'+' { b' ' } else { byte }),
            );
        }
        Some(super::encode::make_valid_utf8(bytes.into_bump_slice(), arena))
    }
);
