//! Proxies from the environment. Only the proxies here know the host `llm.test`.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::stand_in::{StandIn, read_request, reply, serve};
use super::{assert_all_succeeded, measure, refusal, run};
use crate::support::{Workspace, assert_contains, free_port};

const CREDENTIALS: &str = "me:hush%40word";
/// Those credentials, decoded and then in Base64.
const BASIC: &str = "Basic bWU6aHVzaEB3b3Jk";

/// A self-signed certificate as `openssl req -x509` makes them, and a server's settings for it.
fn certificate(host: &str) -> (String, Arc<ServerConfig>) {
    let (mut params, key) =
        (CertificateParams::new([host.to_owned()]).unwrap(), KeyPair::generate().unwrap());
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let certificate = params.self_signed(&key).unwrap();
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .and_then(|config| {
            config.with_no_client_auth().with_single_cert(vec![certificate.der().clone()], key)
        });
    (certificate.pem(), Arc::new(config.unwrap()))
}

/// Plays the server at the far end of a tunnel.
fn serve_in_tunnel(stream: impl Read + Write) -> io::Result<()> {
    let mut stream = io::BufReader::new(stream);
    loop {
        let request = read_request(&mut stream)?;
        if request.headers.contains_key("proxy-authorization") || !request.target.starts_with('/') {
            reply(stream.get_mut(), "400 Bad Request", "this was meant for the proxy")?;
        } else {
            serve(&request, stream.get_mut())?;
        }
    }
}

/// An HTTP proxy that wants [`CREDENTIALS`], and answers in the server's place.
fn proxy(tls: Arc<ServerConfig>) -> StandIn {
    StandIn::start(move |request, out| {
        let authorization = request.headers.get("proxy-authorization").map_or("", String::as_str);
        if authorization != BASIC {
            reply(out, "407 Proxy Authentication Required", authorization)
        } else if request.method == "CONNECT" {
            out.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")?;
            serve_in_tunnel(StreamOwned::new(
                ServerConnection::new(tls.clone()).unwrap(),
                out.try_clone()?,
            ))
        } else if request.target.ends_with("/metrics") {
            reply(out, "200 OK", "vllm:num_requests_running 1\nvllm:num_requests_waiting 0\n")
        } else {
            serve(request, out)
        }
    })
}

#[test]
fn requests_probes_and_metrics_go_through_the_proxy_and_its_password_is_never_shown() {
    let (proxy, here) = (proxy(certificate("llm.test").1), Workspace::new());
    let address = format!("http://{CREDENTIALS}@{}", proxy.address);
    let arguments = run("http://llm.test:8000") + " --metrics-url gauges.test:9000";
    let terminal = measure(&here, &arguments, &[("http_proxy", &address)]);
    assert_all_succeeded(&here);
    assert_contains(&terminal, &format!("through the proxy {} (http_proxy)", proxy.url()));
    assert!(!(terminal + &String::from_utf8_lossy(&here.read("run.arrow"))).contains("hush"));
    let targets = Vec::from_iter(proxy.requests().into_iter().map(|request| request.target));
    for target in
        ["llm.test:8000/v1/models", "llm.test:8000/v1/chat/completions", "gauges.test:9000/metrics"]
    {
        assert!(targets.contains(&format!("http://{target}")), "{targets:?}");
    }
}

#[test]
fn https_is_tunnelled_to_a_server_with_a_self_signed_certificate() {
    let ((pem, tls), here) = (certificate("llm.test"), Workspace::new());
    let proxy = proxy(tls);
    here.write("server.pem", pem);
    let address = format!("{CREDENTIALS}@{}", proxy.address);
    let variables = [("HTTPS_PROXY", &*address), ("SERVESCOPE_API_KEY", "sk-secret")];
    assert_contains(&refusal(&here, &run("https://llm.test"), &variables), "--ca-cert");

    measure(&here, &(run("https://llm.test") + " --ca-cert server.pem"), &variables);
    assert_all_succeeded(&here);
    for request in proxy.requests() {
        assert_eq!((&*request.method, &*request.target), ("CONNECT", "llm.test:443"));
        assert!(!request.headers.contains_key("authorization"));
    }
}

#[test]
fn a_socks_proxy_is_given_the_servers_name() {
    fn converse(mut stream: TcpStream) -> io::Result<()> {
        // The bytes of RFC 1928: no authentication, and then a connection to llm.test, port 80.
        let steps: [(&[u8], &[u8]); 2] = [
            (b"\x05\x01\x00", b"\x05\x00"),
            (b"\x05\x01\x00\x03\x08llm.test\x00\x50", b"\x05\x00\x00\x01\0\0\0\0\0\0"),
        ];
        for (expected, answer) in steps {
            let mut sent = vec![0; expected.len()];
            stream.read_exact(&mut sent)?;
            if sent != expected {
                return stream.shutdown(Shutdown::Both);
            }
            stream.write_all(answer)?;
        }
        serve_in_tunnel(stream)
    }
    let (listener, here) = (TcpListener::bind("127.0.0.1:0").unwrap(), Workspace::new());
    let address = format!("socks5h://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            thread::spawn(move || converse(stream));
        }
    });
    measure(&here, &run("llm.test"), &[("ALL_PROXY", &address)]);
    assert_all_succeeded(&here);
}

#[test]
fn a_proxy_that_is_down_or_refuses_the_password_is_named_as_the_cause() {
    let (proxy, here) = (proxy(certificate("llm.test").1), Workspace::new());
    for url in ["http://llm.test", "https://llm.test"] {
        for (place, message) in [
            (proxy.address.to_string(), "another user and password (HTTP 407)"),
            (format!("127.0.0.1:{}", free_port()), "cannot connect to the proxy"),
        ] {
            let terminal = refusal(&here, &run(url), &[("all_proxy", &format!("me:hush@{place}"))]);
            assert_contains(&terminal, message);
            assert!(terminal.contains("all_proxy") && !terminal.contains("hush"), "{terminal}");
        }
    }
}

#[test]
fn a_proxy_that_answers_401_as_tinyproxy_does_is_named_beside_the_api_key() {
    let proxy = StandIn::start(|_, out| reply(out, "401 Unauthorized", ""));
    for (credentials, is_suspect) in [("me:hush@", true), ("", false)] {
        let address = format!("{credentials}{}", proxy.address);
        let terminal = refusal(&Workspace::new(), &run("llm.test"), &[("http_proxy", &address)]);
        assert_eq!(terminal.contains("may come from the proxy"), is_suspect, "{terminal}");
    }
}

#[test]
fn a_server_on_this_machine_is_measured_without_the_proxy() {
    let (proxy, server, here) = (StandIn::start(serve), StandIn::start(serve), Workspace::new());
    for host in ["127.0.0.1", "localhost"] {
        let url = format!("{host}:{}", server.address.port());
        let terminal = measure(&here, &run(&url), &[("HTTP_PROXY", &proxy.url())]);
        assert!(!terminal.contains("the proxy"), "{terminal}");
    }
    assert!(proxy.requests().is_empty());
}
