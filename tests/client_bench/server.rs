//! A server with fixed timing that passes for vLLM, and keeps its own record of every request.
//! It shares no code with the product.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, IoSliceMut, Write};
use std::os::fd::AsRawFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use mio::net::{TcpListener, TcpStream};
use mio::{Events, Interest, Poll, Token};
use nix::sys::socket::{self, Backlog, ControlMessageOwned, MsgFlags, sockopt};
use nix::sys::time::TimeSpec;
use nix::unistd::Pid;
use serde_json::{Value, json};

pub const MODEL: &str = "bench";
const TTFT: Duration = Duration::from_millis(100);
const LISTENER: Token = Token(usize::MAX);
const STREAM_HEAD: &str =
    "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n";

/// Times count from the Unix epoch, as the kernel's stamps do.
#[derive(Clone, Default)]
pub struct Served {
    /// When the kernel got the request's last byte, however late this server read it.
    pub received: Duration,
    pub first_token: Duration,
    pub last_token: Duration,
    pub tokens: u64,
    /// The client's CPU time when the request was read, and when its last token had gone.
    pub client_cpu: [Duration; 2],
    asked: u64,
    prompt_tokens: usize,
    has_running_usage: bool,
}

pub struct Server {
    pub url: String,
    shared: Arc<Shared>,
    thread: JoinHandle<Vec<Served>>,
}

#[derive(Default)]
struct Shared {
    client: AtomicI32,
    is_stopped: AtomicBool,
}

impl Server {
    pub fn start(token_gap: Duration) -> Self {
        let listener = TcpListener::bind(([127, 0, 0, 1], 0).into()).unwrap();
        socket::listen(&listener, Backlog::MAXCONN).unwrap();
        socket::setsockopt(&listener, sockopt::ReceiveTimestampns, &true).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let shared = Arc::<Shared>::default();
        let state = State {
            shared: shared.clone(),
            token_gap,
            connections: Vec::new(),
            due: BinaryHeap::new(),
            served: Vec::new(),
        };
        Self { url, shared, thread: std::thread::spawn(move || state.serve(listener)) }
    }

    pub fn watch_cpu_of(&self, process: u32) {
        self.shared.client.store(process as i32, SeqCst);
    }

    /// The requests that it answered in full, in the order of their arrival.
    pub fn stop(self) -> Vec<Served> {
        self.shared.is_stopped.store(true, SeqCst);
        let mut served = self.thread.join().unwrap();
        served.sort_by_key(|request| request.received);
        served
    }
}

struct Connection {
    stream: TcpStream,
    inbox: Vec<u8>,
    request: Served,
}

struct State {
    shared: Arc<Shared>,
    token_gap: Duration,
    connections: Vec<Option<Connection>>,
    due: BinaryHeap<Reverse<(Duration, usize)>>,
    served: Vec<Served>,
}

fn now() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap()
}

impl State {
    fn serve(mut self, mut listener: TcpListener) -> Vec<Served> {
        let (mut poll, mut events) = (Poll::new().unwrap(), Events::with_capacity(256));
        poll.registry().register(&mut listener, LISTENER, Interest::READABLE).unwrap();
        let mut space = vec![0; 64 << 10];
        while !self.shared.is_stopped.load(SeqCst) {
            let wait = self.due.peek().map_or(TTFT, |Reverse((at, _))| at.saturating_sub(now()));
            poll.poll(&mut events, Some(wait)).unwrap_or_else(|_| events.clear());
            for token in events.iter().map(mio::event::Event::token) {
                if token == LISTENER {
                    while let Ok((mut stream, _)) = listener.accept() {
                        stream.set_nodelay(true).unwrap();
                        poll.registry()
                            .register(
                                &mut stream,
                                Token(self.connections.len()),
                                Interest::READABLE,
                            )
                            .unwrap();
                        self.connections.push(Some(Connection {
                            stream,
                            inbox: Vec::new(),
                            request: Served::default(),
                        }));
                    }
                } else {
                    self.work_on(token.0, |state, connection| {
                        state.read(token.0, connection, &mut space)
                    });
                }
            }
            let round = now();
            while let Some(&Reverse((at, id))) = self.due.peek().filter(|due| due.0.0 <= round) {
                self.due.pop();
                self.work_on(id, |state, connection| state.send_token(id, connection, at));
            }
        }
        self.served
    }

    /// An error closes the connection.
    fn work_on(
        &mut self,
        id: usize,
        work: impl FnOnce(&mut Self, &mut Connection) -> io::Result<()>,
    ) {
        if let Some(mut connection) = self.connections[id].take()
            && work(self, &mut connection).is_ok()
        {
            self.connections[id] = Some(connection);
        }
    }

    fn client_cpu(&self) -> Duration {
        let clock = nix::time::clock_getcpuclockid(Pid::from_raw(self.shared.client.load(SeqCst)));
        clock.and_then(|clock| clock.now()).map_or(Duration::ZERO, Duration::from)
    }

    fn read(&mut self, id: usize, connection: &mut Connection, space: &mut [u8]) -> io::Result<()> {
        loop {
            let (mut control, mut slices) = (nix::cmsg_space!(TimeSpec), [IoSliceMut::new(space)]);
            let fd = connection.stream.as_raw_fd();
            let message =
                match socket::recvmsg::<()>(fd, &mut slices, Some(&mut control), MsgFlags::empty())
                {
                    Err(nix::Error::EAGAIN) => return Ok(()),
                    message => message?,
                };
            let (len, stamp) = (message.bytes, message.cmsgs()?.next());
            if len == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            let Some(ControlMessageOwned::ScmTimestampns(received)) = stamp else {
                panic!("the kernel did not date a request");
            };
            connection.inbox.extend_from_slice(&space[..len]);
            if let Some((path, body)) = whole_request(&connection.inbox) {
                connection.inbox = Vec::new();
                self.answer(id, connection, &path, &body, received.into())?;
            }
        }
    }

    fn answer(
        &mut self,
        id: usize,
        connection: &mut Connection,
        path: &str,
        body: &Value,
        received: Duration,
    ) -> io::Result<()> {
        if path != "/v1/completions" {
            let model = json!({ "id": MODEL, "owned_by": "vllm", "max_model_len": 131_072 });
            let reply = json!({ "data": [model], "version": "0" }).to_string();
            let head = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", reply.len());
            return connection.stream.write_all((head + &reply).as_bytes());
        }
        let prompt = &body["prompt"];
        let words = prompt.as_str().map(|text| text.matches(' ').count());
        connection.request = Served {
            received,
            client_cpu: [self.client_cpu(); 2],
            asked: body["max_tokens"].as_u64().unwrap(),
            prompt_tokens: words.or(prompt.as_array().map(Vec::len)).unwrap(),
            has_running_usage: body["stream_options"]["continuous_usage_stats"] == true,
            ..Served::default()
        };
        self.due.push(Reverse((received + TTFT, id)));
        connection.stream.write_all(STREAM_HEAD.as_bytes())
    }

    fn send_token(
        &mut self,
        id: usize,
        connection: &mut Connection,
        due: Duration,
    ) -> io::Result<()> {
        let request = &mut connection.request;
        request.tokens += 1;
        let is_last = request.tokens == request.asked;
        let finish_reason = if is_last { r#""length""# } else { "null" };
        let choice = format!(
            r#"{{"index":0,"text":" word","logprobs":null,"finish_reason":{finish_reason},"stop_reason":null}}"#
        );
        let bytes = event(&choice, request.has_running_usage.then_some(request));
        request.last_token = now();
        connection.stream.write_all(bytes.as_bytes())?;
        if request.tokens == 1 {
            request.first_token = request.last_token;
        }
        if !is_last {
            self.due.push(Reverse((due + self.token_gap, id)));
            return Ok(());
        }
        request.client_cpu[1] = self.client_cpu();
        self.served.push(request.clone());
        let ending = event("", Some(request)) + "e\r\ndata: [DONE]\n\n\r\n0\r\n\r\n";
        connection.stream.write_all(ending.as_bytes())
    }
}

/// One HTTP chunk, with the fields that vLLM sends.
fn event(choice: &str, usage: Option<&Served>) -> String {
    let usage = usage.map_or("null".to_owned(), |Served { prompt_tokens, tokens, .. }| {
        let total = *prompt_tokens as u64 + tokens;
        format!(r#"{{"prompt_tokens":{prompt_tokens},"total_tokens":{total},"completion_tokens":{tokens}}}"#)
    });
    let envelope = r#""id":"cmpl-8f3a1c0e5b7d4a29","object":"text_completion","created":1767225600,"model":"bench""#;
    let data = format!("data: {{{envelope},\"choices\":[{choice}],\"usage\":{usage}}}\n\n");
    format!("{:x}\r\n{data}\r\n", data.len())
}

/// Its path and body, once all of it is there.
fn whole_request(bytes: &[u8]) -> Option<(String, Value)> {
    let mut headers = [httparse::EMPTY_HEADER; 32];
    let mut request = httparse::Request::new(&mut headers);
    let httparse::Status::Complete(head_len) = request.parse(bytes).unwrap() else { return None };
    let length =
        request.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"));
    let length: usize =
        length.map_or(0, |header| str::from_utf8(header.value).unwrap().parse().unwrap());
    let body = bytes.get(head_len..head_len + length)?;
    Some((request.path?.to_owned(), serde_json::from_slice(body).unwrap_or_default()))
}
