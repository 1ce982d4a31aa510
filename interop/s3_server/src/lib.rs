//! An S3 server for tests. It serves a folder, whose subfolders are the buckets, on the loopback address and with
//! static keys. It notes each request, and answers some wrongly when it is told to.

use std::{
    convert::Infallible,
    io,
    net::{Ipv4Addr, TcpListener},
    path::Path,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, StreamBody};
use hyper::{
    Request, Response,
    body::{Frame, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use s3s::{
    Body,
    auth::SimpleAuth,
    service::{S3Service, S3ServiceBuilder},
};
use tokio::runtime::{Builder, Runtime};

pub const ACCESS_KEY: &str = "test-access-key";
pub const SECRET_KEY: &str = "test-secret-key";

/// What the server does in place of its plain answer.
#[derive(Clone)]
pub enum Fault {
    /// Gives this status and body.
    Reply(u16, &'static str),
    /// Sends half of the body, and closes the connection.
    Cut,
    /// Answers after this long.
    Delay(Duration),
    /// Calls this, and then answers.
    Before(Arc<dyn Fn() + Send + Sync>),
}

impl Fault {
    pub const BUSY: Fault = Fault::Reply(503, "<Error><Code>SlowDown</Code></Error>");
    pub const DENIED: Fault = Fault::Reply(403, "<Error><Code>AccessDenied</Code></Error>");
}

/// Is given each request, as [`Server::take_requests`] spells it.
type Rule = Box<dyn FnMut(&str) -> Option<Fault> + Send>;

#[derive(Default)]
struct State {
    requests: Vec<String>,
    rule: Option<Rule>,
    running: usize,
    most_running: usize,
}

/// It stops when it is dropped.
pub struct Server {
    endpoint: String,
    state: Arc<Mutex<State>>,
    _runtime: Runtime,
}

/// A free port of the loopback address.
pub fn listener() -> io::Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
}

impl Server {
    pub fn start(folder: &Path, listener: TcpListener) -> io::Result<Server> {
        let files = s3s_fs::FileSystem::new(folder).map_err(|error| io::Error::other(format!("{error:?}")))?;
        let mut service = S3ServiceBuilder::new(files);
        service.set_auth(SimpleAuth::from_single(ACCESS_KEY, SECRET_KEY));
        let runtime = Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        let (endpoint, state) = (format!("http://{}", listener.local_addr()?), Arc::default());
        listener.set_nonblocking(true)?;
        runtime.spawn(serve(listener, service.build(), Arc::clone(&state)));
        Ok(Server { endpoint, state, _runtime: runtime })
    }

    /// The value for `AWS_ENDPOINT_URL`.
    pub fn endpoint(&self) -> &str {
        &self.endpoint
    }

    /// Lets `rule` choose a fault for each request from now on.
    pub fn inject(&self, rule: impl FnMut(&str) -> Option<Fault> + Send + 'static) {
        locked(&self.state).rule = Some(Box::new(rule));
    }

    /// The requests since the last call, in order: `GET /bucket/key?query bytes=0-9`.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut locked(&self.state).requests)
    }

    /// The most requests that were being answered at once, since the last call.
    pub fn take_most_at_once(&self) -> usize {
        std::mem::take(&mut locked(&self.state).most_running)
    }
}

fn locked(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

async fn serve(listener: TcpListener, service: S3Service, state: Arc<Mutex<State>>) -> io::Result<Infallible> {
    let listener = tokio::net::TcpListener::from_std(listener)?;
    loop {
        let (socket, _) = listener.accept().await?;
        socket.set_nodelay(true)?;
        let (service, state) = (service.clone(), state.clone());
        let answer = service_fn(move |request| answer(request, service.clone(), state.clone()));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), answer));
    }
}

/// Counts a request for as long as it is being answered.
struct Running(Arc<Mutex<State>>);

impl Drop for Running {
    fn drop(&mut self) {
        locked(&self.0).running -= 1;
    }
}

async fn answer(
    request: Request<Incoming>,
    service: S3Service,
    state: Arc<Mutex<State>>,
) -> io::Result<Response<Body>> {
    let range = request.headers().get("range").and_then(|range| range.to_str().ok()).unwrap_or_default();
    let line = format!("{} {} {range}", request.method(), request.uri()).trim_end().to_owned();
    let fault = {
        let state = &mut *locked(&state);
        state.running += 1;
        state.most_running = state.most_running.max(state.running);
        state.requests.push(line.clone());
        state.rule.as_mut().and_then(|rule| rule(&line))
    };
    let _running = Running(state);
    match &fault {
        Some(Fault::Reply(status, body)) => {
            request.into_body().collect().await.map_err(io::Error::other)?;
            return Response::builder().status(*status).body(body.to_string().into()).map_err(io::Error::other);
        }
        Some(Fault::Delay(time)) => tokio::time::sleep(*time).await,
        Some(Fault::Before(action)) => action(),
        Some(Fault::Cut) | None => {}
    }
    let reply = service.call(request.map(Body::from)).await.map_err(|error| io::Error::other(format!("{error:?}")))?;
    if matches!(fault, Some(Fault::Cut)) { cut(reply).await } else { Ok(reply) }
}

async fn cut(reply: Response<Body>) -> io::Result<Response<Body>> {
    let (head, body) = reply.into_parts();
    let mut bytes = BodyExt::collect(body).await.map_err(io::Error::other)?.to_bytes();
    bytes.truncate(bytes.len() / 2);
    let end = stream::once(async {
        // What is still in the connection's buffer at the error is never sent.
        tokio::time::sleep(Duration::from_millis(20)).await;
        Err(io::Error::other("cut"))
    });
    let frames = stream::iter([Ok(Frame::data(bytes))]).chain(end);
    Ok(Response::from_parts(head, Body::http_body_unsync(StreamBody::new(frames))))
}
