//! Proxies, redirects, compression, certificates and servers that are still loading.
