//! Only Linux tells of its processes, so on other systems none is found.

pub fn descendants(_roots: &[u32]) -> Vec<u32> {
    Vec::new()
}

#[cfg(unix)]
pub fn identity(_id: u32) -> Option<String> {
    None
}

pub fn listening_on(_port: u16) -> Vec<u32> {
    Vec::new()
}
