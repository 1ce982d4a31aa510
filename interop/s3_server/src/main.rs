//! `s3-server FOLDER [MILLISECONDS]` serves a folder until its standard input closes, and delays each answer by so long.
//!
//! It prints one line of the variables that a client needs, as `NAME=VALUE` with spaces between.

use std::{env, error::Error, io, time::Duration};

use s3_server::{ACCESS_KEY, Fault, SECRET_KEY, Server, listener};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let folder = arguments.next().ok_or("usage: s3-server FOLDER [MILLISECONDS]")?;
    let delay = arguments.next().map(|time| time.parse()).transpose()?.map(Duration::from_millis);
    let server = Server::start(folder.as_ref(), listener()?)?;
    server.inject(move |_| delay.map(Fault::Delay));
    println!(
        "AWS_ENDPOINT_URL={} AWS_ACCESS_KEY_ID={ACCESS_KEY} AWS_SECRET_ACCESS_KEY={SECRET_KEY} AWS_REGION=us-east-1 \
         AWS_EC2_METADATA_DISABLED=true",
        server.endpoint()
    );
    io::copy(&mut io::stdin(), &mut io::sink())?;
    Ok(())
}
