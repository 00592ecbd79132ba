//! A server whose every byte is the test's choice. Unlike the mock, it leaves Nagle's algorithm on.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

pub const STREAM_HEAD: &str = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub target: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

pub struct StandIn {
    pub address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
    is_stopped: Arc<AtomicBool>,
}

impl StandIn {
    pub fn start(
        answer: impl Fn(&Request, &mut TcpStream) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self::start_on(0, answer)
    }

    pub fn start_on(
        port: u16,
        answer: impl Fn(&Request, &mut TcpStream) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind(("127.0.0.1", port)).unwrap();
        let server = Self {
            address: listener.local_addr().unwrap(),
            requests: Arc::default(),
            is_stopped: Arc::default(),
        };
        let (requests, is_stopped) = (server.requests.clone(), server.is_stopped.clone());
        let converse = Arc::new(move |stream| -> io::Result<()> {
            let mut stream = BufReader::new(stream);
            loop {
                let request = read_request(&mut stream)?;
                requests.lock().unwrap().push(request.clone());
                answer(&request, stream.get_mut())?;
            }
        });
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !is_stopped.load(SeqCst)) {
                let converse = converse.clone();
                thread::spawn(move || converse(stream));
            }
        });
        server
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.is_stopped.store(true, SeqCst);
        // Wakes the thread that waits for a connection.
        drop(TcpStream::connect(self.address));
    }
}

pub fn read_request(stream: &mut impl BufRead) -> io::Result<Request> {
    let first = stream.lines().next().ok_or(io::ErrorKind::UnexpectedEof)??;
    let header = |line: String| {
        line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()))
    };
    let headers: HashMap<_, _> = stream.lines().map_while(Result::ok).map_while(header).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |len| len.parse().unwrap())];
    stream.read_exact(&mut body)?;
    let [method, target] = [0, 1].map(|word| first.split(' ').nth(word).unwrap_or("").to_owned());
    Ok(Request { method, target, headers, body: serde_json::from_slice(&body).unwrap_or_default() })
}

/// Writes a whole reply. `head` is its status, and any header lines after that.
pub fn reply(out: &mut impl Write, head: &str, body: impl AsRef<[u8]>) -> io::Result<()> {
    let body = body.as_ref();
    let head = format!("HTTP/1.1 {head}\r\nContent-Length: {}\r\n\r\n", body.len());
    out.write_all(&[head.as_bytes(), body].concat())
}

pub fn chunk(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let bytes = bytes.as_ref();
    [format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat()
}

pub fn model_list() -> String {
    json!({ "data": [{ "id": "m", "max_model_len": 1_000_000 }] }).to_string()
}

/// An event for each token that was asked for, and then the stream's end.
pub fn events(request: &Request) -> Vec<String> {
    let tokens = request.body["max_tokens"].as_u64().unwrap() as usize;
    let token = json!({ "choices": [{ "delta": { "content": " word" } }] });
    let mut events = vec![format!("data: {token}\n\n"); tokens];
    events.push("data: [DONE]\n\n".to_owned());
    events
}

/// Answers at once, as a server with one model would, under any root.
pub fn serve(request: &Request, out: &mut impl Write) -> io::Result<()> {
    match &*request.method {
        "POST" => reply(out, "200 OK", events(request).concat()),
        _ if request.target.contains("/models") => reply(out, "200 OK", model_list()),
        _ => reply(out, "404 Not Found", ""),
    }
}
