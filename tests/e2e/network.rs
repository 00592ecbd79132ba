//! What lies between `servescope run` and a server: TCP, proxies, redirects, compression,
//! certificates, and the time before the server is ready.

#[allow(dead_code)]
mod stand_in;
#[cfg(target_os = "linux")]
mod tcp;

/// The arguments of a short run.
fn run(url: &str) -> String {
    format!(
        "run --url {url} --isl 20 --osl 4 --concurrency 1 --requests 8 --warmup 0s --out run.arrow \
         --overwrite"
    )
}
