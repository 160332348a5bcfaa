//! Where a benchmark runs.

use std::path::Path;
use std::process::Command;

use logitlab_core::{memory, pulp};
use logitlab_results::Machine;
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use crate::digest;

pub fn n_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn describe() -> Machine {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
    let simd = match format!("{:?}", pulp::Arch::new()).split('(').next() {
        Some("V4") => "AVX-512",
        Some("V3") => "AVX2",
        Some("Neon") => "NEON",
        _ => "none",
    };
    Machine {
        cpu: system.cpus().first().map_or("unknown", |cpu| cpu.brand().trim()).into(),
        cores: n_cores(),
        simd: simd.into(),
        memory_bytes: memory::total_bytes(),
        system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        id: digest::of_value(&System::host_name())[..12].into(),
    }
}

/// The commit checked out in `folder`, if it is in a Git repository.
pub fn commit(folder: &Path) -> Option<String> {
    let describe = ["describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"];
    let output = Command::new("git").args(describe).current_dir(folder).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}
