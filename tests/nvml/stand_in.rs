//! Stands in for `libnvidia-ml.so.1`: four H200s, with NVML's own signatures and units. GPU `n`
//! draws 100 W times `n + 1`. The file that `GPU_USERS` names has a line `GPU PID` for each process.

#![allow(unsafe_code, non_snake_case, reason = "it implements a C interface")]

use std::ffi::c_char;
use std::time::SystemTime;

const SUCCESS: u32 = 0;
const INSUFFICIENT_SIZE: u32 = 7;
const GIB: u64 = 1 << 30;

/// A handle is the GPU's index plus one.
type Device = usize;

#[repr(C)]
struct Memory {
    version: u32,
    total: u64,
    reserved: u64,
    free: u64,
    used: u64,
}

#[repr(C)]
struct ProcessInfo {
    pid: u32,
    memory: u64,
    instances: [u32; 2],
}

fn give<T>(out: &mut T, value: T) -> u32 {
    *out = value;
    SUCCESS
}

/// # Safety
/// `out` must have room for the text and its end.
unsafe fn give_text(out: *mut c_char, text: &str) -> u32 {
    unsafe { out.copy_from(format!("{text}\0").as_ptr().cast(), text.len() + 1) };
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn nvmlInit_v2() -> u32 {
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvmlSystemGetDriverVersion(out: *mut c_char, _room: u32) -> u32 {
    unsafe { give_text(out, "580.65.06") }
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetCount_v2(out: &mut u32) -> u32 {
    give(out, 4)
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetHandleByIndex_v2(index: u32, out: &mut Device) -> u32 {
    give(out, index as usize + 1)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvmlDeviceGetName(_: Device, out: *mut c_char, _room: u32) -> u32 {
    unsafe { give_text(out, "NVIDIA H200") }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvmlDeviceGetUUID(device: Device, out: *mut c_char, _room: u32) -> u32 {
    unsafe { give_text(out, &format!("GPU-{:08}-0000", device - 1)) }
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetUtilizationRates(device: Device, out: &mut [u32; 2]) -> u32 {
    give(out, [20 * device as u32, 5])
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetMemoryInfo_v2(_: Device, out: &mut Memory) -> u32 {
    let version = out.version;
    give(out, Memory { version, total: 140 * GIB, reserved: GIB, free: 9 * GIB, used: 130 * GIB })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetPowerUsage(device: Device, milliwatts: &mut u32) -> u32 {
    give(milliwatts, 100_000 * device as u32)
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetTotalEnergyConsumption(device: Device, millijoules: &mut u64) -> u32 {
    let milliseconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
    give(millijoules, 100 * device as u64 * milliseconds)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvmlDeviceGetComputeRunningProcesses_v3(
    device: Device,
    count: &mut u32,
    out: *mut ProcessInfo,
) -> u32 {
    let users = std::fs::read_to_string(std::env::var_os("GPU_USERS").unwrap_or_default())
        .unwrap_or_default();
    let prefix = format!("{} ", device - 1);
    let pids: Vec<u32> =
        users.lines().filter_map(|line| line.strip_prefix(&prefix)?.parse().ok()).collect();
    if std::mem::replace(count, pids.len() as u32) < pids.len() as u32 {
        return INSUFFICIENT_SIZE;
    }
    for (at, pid) in pids.into_iter().enumerate() {
        unsafe {
            out.add(at).write(ProcessInfo { pid, memory: 130 * GIB, instances: [u32::MAX; 2] })
        };
    }
    SUCCESS
}
