//! Text as outlines, which look the same in every PDF reader and need no font there.

use std::fmt::Write;
use std::sync::LazyLock;

use ttf_parser::{Face, GlyphId, OutlineBuilder};

/// DejaVu Sans is wider than the Helvetica that figures are laid out for. This is its condensed cut.
const CONDENSED: f32 = 0.9;

static FACE: LazyLock<Face<'static>> =
    LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the built-in font is sound"));

/// Writes SVG path data from left to right.
#[derive(Default)]
struct Pen {
    path: String,
    at: (f32, f32),
    scale: f32,
}

impl Pen {
    fn command(&mut self, letter: char, points: &[(f32, f32)]) {
        self.path.push(letter);
        for (x, y) in points {
            let (x, y) = (self.at.0 + CONDENSED * self.scale * x, self.at.1 - self.scale * y);
            // Writing to a string cannot fail.
            let _ = write!(self.path, "{x:.2} {y:.2} ");
        }
    }

    fn write(&mut self, text: &str, size: f32) {
        self.scale = size / f32::from(FACE.units_per_em());
        for glyph in text.chars().map(|letter| FACE.glyph_index(letter).unwrap_or(GlyphId(0))) {
            FACE.outline_glyph(glyph, self);
            self.at.0 +=
                CONDENSED * self.scale * f32::from(FACE.glyph_hor_advance(glyph).unwrap_or(0));
        }
    }
}

impl OutlineBuilder for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.command('M', &[(x, y)]);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.command('L', &[(x, y)]);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.command('Q', &[(x1, y1), (x, y)]);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.command('C', &[(x1, y1), (x2, y2), (x, y)]);
    }

    fn close(&mut self) {
        self.command('Z', &[]);
    }
}

/// The path data of `text` and its exponent, and the shift that puts their `anchor` at the origin.
pub fn outline(text: &str, exponent: &str, size: u8, anchor: &str) -> (String, f32) {
    let mut pen = Pen::default();
    pen.write(text, size.into());
    pen.at.1 = -5.0;
    pen.write(exponent, 9.0);
    let share = match anchor {
        "middle" => 0.5,
        "end" => 1.0,
        _ => 0.0,
    };
    (pen.path, -share * pen.at.0)
}
