//! An OpenAI-style server that plays a script, and keeps its own record of what it sent and when.
//! It shares no code with the product.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio_rustls::rustls::{self, ServerConfig, ServerConnection, StreamOwned};

/// What the mock's chat template adds to a prompt's words.
const TEMPLATE_TOKENS: usize = 7;
const IMAGE_TOKENS: usize = 300;

#[derive(Clone, Debug)]
pub struct Request {
    /// Counts the requests that reach the script, from 0.
    pub number: usize,
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
    pub received: Instant,
    /// When each token was written. Filled in the mock's record.
    pub tokens_sent: Vec<Instant>,
}

impl Request {
    pub fn prompt(&self) -> &str {
        self.body["prompt"].as_str().or(self.body["messages"][0]["content"].as_str()).unwrap()
    }

    /// A word is a token, and each message has its template.
    pub fn prompt_tokens(&self) -> usize {
        let count = |content: &Value| tokens_in(content) + TEMPLATE_TOKENS;
        match self.body["messages"].as_array().or(self.body["input"].as_array()) {
            Some(messages) => messages.iter().map(|message| count(&message["content"])).sum(),
            None => count(&self.body["prompt"]),
        }
    }

    pub fn max_tokens(&self) -> u64 {
        let names = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
        names.iter().find_map(|name| self.body[name].as_u64()).unwrap_or(0)
    }
}

fn tokens_in(content: &Value) -> usize {
    match content {
        Value::Array(parts) => parts.iter().map(tokens_in).sum(),
        Value::Object(part) => part.get("text").map_or(IMAGE_TOKENS, tokens_in),
        text => text.as_str().unwrap_or_default().split_whitespace().count(),
    }
}

type Script = Box<dyn Fn(&Request, &mut Reply) -> io::Result<()> + Send + Sync>;

pub struct Settings {
    /// Replies to GET requests, by path.
    pub routes: HashMap<&'static str, Value>,
    /// The same for text that changes.
    pub pages: HashMap<&'static str, Box<dyn Fn() -> String + Send + Sync>>,
    pub api_key: Option<&'static str>,
    pub uses_tls: bool,
    /// Whether the script also gets the one-token requests of the preflight.
    pub scripts_trials: bool,
}

struct Shared {
    settings: Settings,
    script: Script,
    scripted: AtomicUsize,
    is_stopped: AtomicBool,
    record: Mutex<Vec<Request>>,
    probes: Mutex<Vec<String>>,
}

pub struct Mock {
    pub url: String,
    /// The PEM certificate of an HTTPS mock.
    pub certificate: String,
    address: std::net::SocketAddr,
    shared: Arc<Shared>,
}

impl Mock {
    /// It passes for vLLM 0.24.0.
    pub fn start(
        script: impl Fn(&Request, &mut Reply) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self::start_with(|_| {}, script)
    }

    pub fn start_with(
        change: impl FnOnce(&mut Settings),
        script: impl Fn(&Request, &mut Reply) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        super::timing::share_the_machine();
        let models =
            json!({ "data": [{ "id": "org/model", "owned_by": "vllm", "max_model_len": 8192 }] });
        let routes =
            HashMap::from([("/v1/models", models), ("/version", json!({ "version": "0.24.0" }))]);
        let mut settings = Settings {
            routes,
            pages: HashMap::new(),
            api_key: None,
            uses_tls: false,
            scripts_trials: false,
        };
        change(&mut settings);
        let (certificate, tls) = settings.uses_tls.then(self_signed).unzip();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let url = format!("{}://{address}", if tls.is_some() { "https" } else { "http" });
        let shared = Arc::new(Shared {
            settings,
            script: Box::new(script),
            scripted: AtomicUsize::new(0),
            is_stopped: AtomicBool::new(false),
            record: Mutex::default(),
            probes: Mutex::default(),
        });
        let server = shared.clone();
        thread::spawn(move || {
            for stream in
                listener.incoming().flatten().take_while(|_| !server.is_stopped.load(SeqCst))
            {
                let (server, tls) = (server.clone(), tls.clone());
                stream.set_nodelay(true).unwrap();
                thread::spawn(move || match tls {
                    Some(tls) => server
                        .converse(StreamOwned::new(ServerConnection::new(tls).unwrap(), stream)),
                    None => server.converse(stream),
                });
            }
        });
        Self { url, certificate: certificate.unwrap_or_default(), address, shared }
    }

    /// The requests that reached the script, once it has finished with them all.
    pub fn record(&self) -> Vec<Request> {
        let record = || self.shared.record.lock().unwrap();
        super::wait_until("the mock is idle", || {
            record().len() == self.shared.scripted.load(SeqCst)
        });
        record().clone()
    }

    pub fn requests_begun(&self) -> usize {
        self.shared.scripted.load(SeqCst)
    }

    /// The paths of the GET requests.
    pub fn probes(&self) -> Vec<String> {
        self.shared.probes.lock().unwrap().clone()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.shared.is_stopped.store(true, SeqCst);
        // Wakes the thread that waits for a connection.
        drop(TcpStream::connect(self.address));
    }
}

fn self_signed() -> (String, Arc<ServerConfig>) {
    let pair = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = rustls::pki_types::PrivateKeyDer::Pkcs8(pair.signing_key.serialize_der().into());
    let config =
        ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .and_then(|config| {
                config.with_no_client_auth().with_single_cert(vec![pair.cert.der().clone()], key)
            });
    (pair.cert.pem(), Arc::new(config.unwrap()))
}

impl Shared {
    /// Ends, and closes the connection, at the first error.
    fn converse(&self, stream: impl Read + Write) -> io::Result<()> {
        let mut stream = BufReader::new(stream);
        loop {
            let mut request = read_request(&mut stream)?;
            let mut reply =
                Reply { out: stream.get_mut(), request: request.clone(), has_begun: false };
            let key = request
                .headers
                .get("authorization")
                .map_or("", |value| value.trim_start_matches("Bearer "));
            if self.settings.api_key.is_some_and(|wanted| wanted != key) {
                reply.refuse(401, &format!("incorrect API key {key}"))?;
            } else if request.body.is_null() {
                self.probes.lock().unwrap().push(request.path.clone());
                let Settings { routes, pages, .. } = &self.settings;
                match (routes.get(&*request.path), pages.get(&*request.path)) {
                    (Some(body), _) => reply.whole(200, body)?,
                    (_, Some(page)) => reply.whole(200, page())?,
                    _ => reply.refuse(404, "not found")?,
                }
            } else if request.max_tokens() == 1 && !self.settings.scripts_trials {
                reply.steady(0, 0)?;
            } else {
                request.number = self.scripted.fetch_add(1, SeqCst);
                let played = (self.script)(&request, &mut reply);
                request.tokens_sent = reply.request.tokens_sent;
                self.record.lock().unwrap().push(request);
                played?;
            }
        }
    }
}

fn read_request(stream: &mut impl BufRead) -> io::Result<Request> {
    let first = stream.lines().next().ok_or(io::ErrorKind::UnexpectedEof)??;
    let received = Instant::now();
    let lines = stream.lines().map_while(Result::ok);
    let headers: HashMap<String, String> = lines
        .map_while(|line| {
            line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        })
        .collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |len| len.parse().unwrap())];
    stream.read_exact(&mut body)?;
    let path = first.split(' ').nth(1).unwrap_or_default().to_owned();
    let body = serde_json::from_slice(&body).unwrap_or_default();
    Ok(Request { number: 0, path, headers, body, received, tokens_sent: Vec::new() })
}

pub struct Reply<'a> {
    out: &'a mut dyn Write,
    request: Request,
    has_begun: bool,
}

impl Reply<'_> {
    /// Waits until this long after the request came.
    pub fn at(&mut self, millis: u64) -> &mut Self {
        let due = self.request.received + Duration::from_millis(millis);
        thread::sleep(due.saturating_duration_since(Instant::now()));
        self
    }

    /// The whole answer asked for, at a steady pace, after a role chunk.
    pub fn steady(&mut self, ttft_ms: u64, itl_ms: u64) -> io::Result<()> {
        self.delta(json!({ "role": "assistant", "content": "" }))?;
        let tokens = self.request.max_tokens();
        (0..tokens).try_for_each(|token| self.at(ttft_ms + token * itl_ms).token())?;
        self.finish(tokens)
    }

    pub fn token(&mut self) -> io::Result<()> {
        self.request.tokens_sent.push(Instant::now());
        self.delta(json!({ "content": " word" }))
    }

    pub fn delta(&mut self, delta: Value) -> io::Result<()> {
        let is_chat = self.request.path.contains("chat");
        let choice =
            if is_chat { json!({ "delta": delta }) } else { json!({ "text": delta["content"] }) };
        self.event(json!({ "choices": [choice] }))
    }

    pub fn event(&mut self, data: Value) -> io::Result<()> {
        self.raw(&format!("data: {data}\n\n"))
    }

    /// A finish reason, usage if it was asked for, and the end.
    pub fn finish(&mut self, tokens: u64) -> io::Result<()> {
        self.event(json!({ "choices": [{ "finish_reason": "length" }] }))?;
        if self.request.body["stream_options"]["include_usage"] == true {
            let prompt_tokens = self.request.prompt_tokens();
            let usage = json!({ "prompt_tokens": prompt_tokens, "completion_tokens": tokens });
            self.event(json!({ "choices": [], "usage": usage }))?;
        }
        self.done()
    }

    pub fn done(&mut self) -> io::Result<()> {
        self.write("e\r\ndata: [DONE]\n\n\r\n0\r\n\r\n")
    }

    /// One chunk of the stream.
    pub fn raw(&mut self, text: &str) -> io::Result<()> {
        let head = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n";
        let head = if std::mem::replace(&mut self.has_begun, true) { "" } else { head };
        self.write(format!("{head}{:x}\r\n{text}\r\n", text.len()))
    }

    pub fn refuse(&mut self, status: u16, message: &str) -> io::Result<()> {
        self.whole(status, json!({ "error": { "message": message } }))
    }

    pub fn whole(&mut self, status: u16, body: impl ToString) -> io::Result<()> {
        let body = body.to_string();
        self.write(format!("HTTP/1.1 {status} X\r\nContent-Length: {}\r\n\r\n{body}", body.len()))
    }

    /// Closes the connection without a word.
    pub fn hang_up(&mut self) -> io::Result<()> {
        Err(io::ErrorKind::ConnectionAborted.into())
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        self.out.write_all(bytes.as_ref())?;
        self.out.flush()
    }
}
