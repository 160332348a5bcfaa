//! Resident memory, as Linux reports it. Elsewhere every figure is `None`.

use std::fs;

/// The sizes on the named lines of a process's status, in bytes.
fn status<const N: usize>(process: u32, names: [&str; N]) -> Option<[u64; N]> {
    let text = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let mut sizes = [0; N];
    for (size, name) in sizes.iter_mut().zip(names) {
        let rest = text.lines().find_map(|line| line.strip_prefix(name))?;
        *size = 1024 * rest.split_whitespace().next()?.parse::<u64>().ok()?;
    }
    Some(sizes)
}

/// What a process holds now, without code and mapped data.
pub fn private(process: u32) -> Option<u64> {
    status(process, ["RssAnon:"]).map(|[bytes]| bytes)
}

/// The most that a process has held, without code and mapped data.
pub fn private_peak(process: u32) -> Option<u64> {
    let [peak, files, shared] = status(process, ["VmHWM:", "RssFile:", "RssShmem:"])?;
    Some(peak.saturating_sub(files + shared))
}

/// The sum of `measure` over a process and its descendants.
pub fn of_tree(process: u32, measure: fn(u32) -> Option<u64>) -> Option<u64> {
    let (mut total, mut waiting) = (measure(process)?, children(process));
    while let Some(next) = waiting.pop() {
        total += measure(next).unwrap_or(0);
        waiting.extend(children(next));
    }
    Some(total)
}

fn children(process: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let lists =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    lists.collect::<String>().split_whitespace().filter_map(|id| id.parse().ok()).collect()
}
