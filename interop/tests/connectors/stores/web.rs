use std::{
    io::{BufRead, BufReader, Write},
    net::SocketAddr,
    thread,
};

use sparkql::sparkql;

use super::{assert_fails, lines, numbers, numbers_of, query};
use crate::bucket::on_our_server;

/// A web server on the loopback address. `answer` is given the head of each request, in lower case.
fn serve(mut answer: impl FnMut(&str) -> String + Send + 'static) -> SocketAddr {
    let listener = s3_server::listener().unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for mut connection in listener.incoming().flatten() {
            let head = BufReader::new(&connection).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            let reply = answer(&head.collect::<Vec<_>>().join("\n").to_lowercase());
            // The client may have lost interest.
            let _ = connection.write_all(reply.as_bytes());
        }
    });
    address
}

fn part_of(text: &str, head: &str, tag: usize) -> String {
    let (first, last) = head.split_once("range: bytes=").unwrap().1.lines().next().unwrap().split_once('-').unwrap();
    let part = &text[first.parse().unwrap()..=last.parse().unwrap()];
    format!(
        "HTTP/1.1 206 Partial\r\nconnection: close\r\netag: \"{tag}\"\r\ncontent-range: bytes {first}-{last}/{}\r\n\
         content-length: {}\r\n\r\n{part}",
        text.len(),
        part.len()
    )
}

#[test]
fn a_signed_address_is_sent_whole_and_never_shown() {
    on_our_server(&[], |_| {
        let text = lines([1]) + "oops\n";
        let address = serve(move |head| {
            match head.starts_with("get /a%20b.json?x=*&sig=hush ")
                && head.contains("authorization: basic bwu6ahvzaa==")
            {
                true => part_of(&text, head, 0),
                false => "HTTP/1.1 403 Forbidden\r\n\r\nhush".to_owned(),
            }
        });
        let path = format!("http://me:hush@{address}/a%20b.json?x=*&sig=hush");
        let named = sparkql!(
            "SELECT input_file_name() AS url FROM read_files(:path, format => 'json', schema => 'n INT')",
            path = &path
        );
        assert_eq!(named.collect().unwrap()[0].url, format!("http://{address}/a%20b.json"));
        let report = query(&path).execute().unwrap();
        assert!(report.malformed() == 1 && !report.to_json().contains("hush"));
        let message = assert_fails(numbers(&(path + "2")), "FAILED_READ_FILE", "the server answered 403 Forbidden");
        assert!(!message.contains("hush"), "{message}");
    });
}

#[test]
fn ranges_are_tried_again_and_pinned_to_one_version() {
    on_our_server(&[], |_| {
        let (text, mut count) = (lines(0..8000), 0);
        let address = serve(move |head| {
            count += 1;
            let reply = part_of(&text, head, if head.contains("changing") { count } else { 0 });
            match count {
                2 => "HTTP/1.1 503 Busy\r\n\r\n".to_owned(),
                3 => reply[..reply.len() / 2].to_owned(),
                _ => reply,
            }
        });
        let found = numbers_of(query(&format!("http://{address}/a.json")).memory_limit(4 << 20));
        assert!(found.unwrap().into_iter().eq(0..8000));
        assert_fails(numbers(&format!("http://{address}/changing.json")), "FAILED_READ_FILE", "it was replaced");
    });
}

#[test]
fn a_server_need_give_neither_ranges_nor_a_length() {
    on_our_server(&[], |_| {
        let address = serve(|head| match head.contains("a.json") {
            true => format!("HTTP/1.0 200 OK\r\n\r\n{}", lines(0..3)),
            false => "HTTP/1.0 404 Not Found\r\n\r\n".to_owned(),
        });
        assert_eq!(numbers(&format!("http://{address}/a.json")).unwrap(), [0, 1, 2]);
        assert_fails(numbers(&format!("http://{address}/b.json")), "PATH_NOT_FOUND", "b.json");
    });
}
