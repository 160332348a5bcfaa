//! Poisson sampling: each event is kept independently, and weighted by 1 over its chance.

use logitlab_core::kernels::parallel;

/// A uniform number in [0, 1) that depends on the seed and the event alone (SplitMix64's mixer).
/// Samples are then nested, and the same on any number of threads.
#[inline(always)]
pub(crate) fn uniform(seed: u64, event: usize) -> f64 {
    let mut bits = seed.wrapping_add((event as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    (bits >> 33) as i32 as f64 / (1u64 << 31) as f64
}

/// An event of a sample.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Member {
    pub(crate) event: u32,
    /// 1 over its chance.
    pub(crate) factor: f64,
}

/// Keeps each event with the given chance, capped at 1.
pub(crate) fn draw(
    n_events: usize,
    seed: u64,
    chance: impl Fn(usize) -> f64 + Sync,
) -> Vec<Member> {
    const BATCH: usize = 256;
    let parts = parallel::map_ranges(n_events, 4 * n_events, |events| {
        let (mut members, mut kept) = (Vec::new(), [Member::default(); BATCH]);
        for first in events.clone().step_by(BATCH) {
            // Without a branch, which would be mispredicted for every member.
            let mut n_kept = 0;
            for event in first..events.end.min(first + BATCH) {
                let chance = chance(event);
                kept[n_kept] = Member { event: event as u32, factor: chance };
                n_kept += usize::from(uniform(seed, event) < chance);
            }
            members.extend(
                kept[..n_kept]
                    .iter()
                    .map(|own| Member { factor: (1.0 / own.factor).max(1.0), ..*own }),
            );
        }
        members
    });
    parts.concat()
}

/// Draws about `size` events with chances in proportion to `importance`, or fewer if the rest matter little.
pub(crate) fn draw_by_importance(
    n_events: usize,
    size: f64,
    seed: u64,
    importance: impl Fn(usize) -> f64 + Sync,
) -> Vec<Member> {
    const PROBES: usize = 1024;
    /// How far the chances may be raised to make up for those that are capped.
    const MOST_RAISE: f64 = 8.0;
    const UNIFORM_SHARE: f64 = 0.1;
    let n_probes = PROBES.min(n_events);
    let probes: Vec<f64> =
        (0..n_probes).map(|at| importance(parallel::chunk(n_events, n_probes, at).start)).collect();
    let wanted = size * n_probes as f64 / n_events as f64;
    // No one probe may count for more than a full chance, so start from a trimmed sum.
    let mut sorted = probes.clone();
    let cap = *sorted
        .select_nth_unstable_by(
            n_probes - 1 - (wanted as usize / 4).min(n_probes - 1),
            f64::total_cmp,
        )
        .1;
    let least = wanted / probes.iter().map(|probe| probe.min(cap)).sum::<f64>();
    let mut rate = least;
    for _ in 0..4 {
        let expected: f64 = probes.iter().map(|probe| (rate * probe).min(1.0)).sum();
        rate = (rate * wanted / expected).min(MOST_RAISE * least);
    }
    let rate = if rate.is_finite() { rate } else { f64::MAX };
    // A member that stood for very many events would make the certificate loose.
    let least_chance = UNIFORM_SHARE * size / n_events as f64;
    draw(n_events, seed, |event| rate * importance(event) + least_chance)
}
