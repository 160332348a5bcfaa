//! The look of each solver variant: a colour, a dash pattern and a marker.

use std::collections::BTreeMap;

use serde::Serialize;

/// Paul Tol's "muted" scheme, made to stay distinct under colour blindness, and black.
const COLOURS: [&str; 10] = [
    "#332288", "#88ccee", "#44aa99", "#117733", "#999933", "#ddcc77", "#cc6677", "#882255",
    "#aa4499", "#000000",
];

/// Methods whose place in [`COLOURS`] is the same in every report.
const FIXED_COLOURS: [(&str, usize); 13] = [
    ("newton", 0),
    ("fisher", 1),
    ("newton-cg", 2),
    ("lbfgs", 3),
    ("bfgs", 4),
    ("dfp", 5),
    ("gradient", 6),
    ("sgd", 7),
    ("minibatch", 8),
    ("auto", 9),
    ("gis", 8),
    ("iis", 1),
    ("perceptron", 2),
];

const DASHES: [&[f32]; 4] = [&[], &[7.0, 3.0], &[2.0, 2.5], &[8.0, 2.5, 2.0, 2.5]];

/// SVG paths around the origin. Their count is coprime to that of the dashes, so 28 variants of
/// one colour all differ.
const MARKERS: [&str; 7] = [
    "M-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0z",
    "M-2.9-2.9h5.8v5.8h-5.8z",
    "M0-4L3.7 2.8H-3.7z",
    "M0-4.1L3.6 0L0 4.1L-3.6 0z",
    "M0 4L3.7-2.8H-3.7z",
    "M4 0L-2.8 3.7V-3.7z",
    "M-4 0L2.8 3.7V-3.7z",
];

/// For each colour, so that those that start with one marker are far apart in lightness.
const FIRST_MARKERS: [usize; COLOURS.len()] = [0, 1, 2, 3, 4, 5, 6, 5, 4, 1];

/// How one variant is drawn, in every table and figure of a report.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Style {
    pub colour: &'static str,
    /// The marker's inside: the colour, or white for a hollow marker.
    pub fill: &'static str,
    pub dash: &'static [f32],
    pub marker: &'static str,
}

impl Style {
    /// The dash pattern as SVG writes it.
    pub fn dash_array(&self) -> String {
        match self.dash {
            [] => "none".into(),
            lengths => lengths.iter().map(f32::to_string).collect::<Vec<_>>().join(" "),
        }
    }
}

/// A style for each variant, given by the name of its method.
///
/// The variants of a method share its colour until the dash patterns run out, and then go on in
/// the colour that is least used.
pub fn assign(methods: &[&str]) -> Vec<Style> {
    let fixed = |method| FIXED_COLOURS.iter().find(|entry| entry.0 == method).map(|entry| entry.1);
    let mut order: Vec<usize> = (0..methods.len()).collect();
    order.sort_by_key(|&variant| fixed(methods[variant]).is_none());

    let mut uses = [0_usize; COLOURS.len()];
    let mut current: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
    let mut styles = vec![style(0, 0); methods.len()];
    for variant in order {
        let method = methods[variant];
        let least_used = least_used(&uses, method);
        let (colour, count) =
            current.entry(method).or_insert((fixed(method).unwrap_or(least_used), 0));
        if *count == DASHES.len() {
            (*colour, *count) = (least_used, 0);
        }
        styles[variant] = style(*colour, uses[*colour]);
        uses[*colour] += 1;
        *count += 1;
    }
    styles
}

/// Styles for lines that are not solvers: the darker colours first, and then again with other dashes.
pub fn in_turn() -> impl Iterator<Item = Style> {
    const ORDER: [usize; COLOURS.len()] = [0, 6, 3, 4, 2, 7, 8, 1, 5, 9];
    (0..).map(|place| style(ORDER[place % ORDER.len()], place / ORDER.len()))
}

/// The search starts at a place that the name gives, so a method tends to keep its colour.
fn least_used(uses: &[usize; COLOURS.len()], method: &str) -> usize {
    let start: usize = method.bytes().map(usize::from).sum();
    (start..start + uses.len())
        .map(|place| place % uses.len())
        .min_by_key(|&colour| uses[colour])
        .unwrap_or(0)
}

fn style(colour: usize, nth_of_colour: usize) -> Style {
    Style {
        colour: COLOURS[colour],
        fill: if nth_of_colour.is_multiple_of(2) { COLOURS[colour] } else { "#ffffff" },
        dash: DASHES[nth_of_colour % DASHES.len()],
        marker: MARKERS[(FIRST_MARKERS[colour] + nth_of_colour) % MARKERS.len()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thirty_variants_differ_without_their_markers_or_without_their_dashes() {
        let mixed: Vec<&str> = FIXED_COLOURS.iter().map(|entry| entry.0).cycle().take(30).collect();
        for style in assign(&["minibatch"; 30]).windows(2) {
            assert_ne!((style[0].colour, style[0].dash), (style[1].colour, style[1].dash));
        }
        for methods in [vec!["minibatch"; 30], mixed] {
            let styles = assign(&methods);
            for (index, style) in styles.iter().enumerate() {
                let alike =
                    |other: &Style| (other.colour, other.marker) == (style.colour, style.marker);
                assert!(!styles[..index].iter().any(alike), "{style:?}");
            }
        }
    }

    #[test]
    fn a_built_in_method_keeps_its_colour_and_a_new_one_takes_a_free_one() {
        let crowd = assign(&["mine", "sgd", "newton", "lbfgs"]);
        assert_eq!(crowd[2], assign(&["newton"])[0]);
        assert!(crowd[1..].iter().all(|other| other.colour != crowd[0].colour));
    }
}
