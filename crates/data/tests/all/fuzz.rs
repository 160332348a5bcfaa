//! Mutated files must be read or refused, and never cause a panic. `LOGITLAB_FUZZ=N` tries N of each kind.

use logitlab_core::Random;
use logitlab_data::{Model, Training, load};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::{file, options};

const PIECES: &[&[u8]] = &[
    b"\"",
    b"\"\"",
    b",",
    b";",
    b"\t",
    b" ",
    b"\n",
    b"\r",
    b"\r\n",
    b":",
    b"#",
    b"=",
    b"-",
    b"+",
    b".",
    b"e",
    b"0",
    b"1",
    b"NA",
    b"qid:",
    b"1e308",
    b"1e-320",
    b"1e999",
    b"4294967295",
    b"18446744073709551615",
    b"2147483648",
    b"\xef\xbb\xbf",
    b"\xff\xfe",
    b"\0",
    b"\xc3",
    b"\xc2\xa0",
    b"sep=",
    b"Total",
    b"y",
    b"null",
    b"[]",
    b"{}",
];

const DATA: &[(&str, &str, &str)] = &[
    (
        "a.csv",
        "Title\n\nid,x,\"t,u\",w,y\n1,0.5,a,1,no\n2,1.5,\"b\nc\",2,yes\n3,,a,0,no\n4,2,a,1,yes\n",
        r#""missing": "drop", "weights": "w""#,
    ),
    (
        "a.csv",
        ";x;g;o;y\n1;1.234,5;p;0;1\n2;2,5;p;1;0\n3;1;q;0;0\n4;3;q;0;1\n",
        r#""group": "g", "offset": "o""#,
    ),
    ("a", "1 2 a\n0 0 b\n0 7 a\n", r#""header": false, "format": "csv", "features": "seen""#),
    (
        "a.svm",
        "+1 qid:1 3:0.5 1:-2 # note\n-1 qid:1 0:1e3\n1 qid:2\n-1 qid:2 5000000000:1\n",
        r#""group": "qid""#,
    ),
    ("a", "1 1:1 2:1\n2 2:3\n3\n", ""),
    ("a.events", "# a b:2 a\n: λ c:d:-1\n#\n", ""),
];

fn mutated(original: &[u8], random: &mut Random) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.random_range(1..5) {
        let mut span = || {
            let start = random.random_range(0..=bytes.len());
            start..bytes.len().min(start + [0, 0, 1, 1, 4, 30][random.random_range(0..6)])
        };
        let (target, copied) = (span(), bytes[span()].to_vec());
        let piece = match random.random_range(0..6) {
            0 => copied,
            1 => Vec::new(),
            2 => target.clone().map(|_| random.random()).collect(),
            _ => PIECES.choose(random).unwrap().to_vec(),
        };
        bytes.splice(target, piece);
    }
    bytes
}

/// Calls `try_it` on mutations of `original`, and returns how many it accepted.
fn fuzz(original: &[u8], try_it: impl Fn(&[u8]) -> bool + std::panic::RefUnwindSafe) -> usize {
    let n_tries = std::env::var("LOGITLAB_FUZZ").map_or(300, |count| count.parse().unwrap());
    let accepts = |&seed: &u64| {
        let bytes = mutated(original, &mut Random::seed_from_u64(seed));
        std::panic::catch_unwind(|| try_it(&bytes))
            .unwrap_or_else(|_| panic!("seed {seed}: b\"{}\"", bytes.escape_ascii()))
    };
    (0..n_tries).filter(accepts).count()
}

#[test]
fn data_files_are_read_or_refused_for_training_and_prediction() {
    for &(name, text, settings) in DATA {
        let (loaded, options) = (crate::read(name, text, settings), options(settings));
        let model = Model::new(
            loaded.schema,
            vec![0.5; loaded.dataset.design().n_parameters()],
            Training::default(),
        )
        .unwrap();
        let n_read = fuzz(text.as_bytes(), |bytes| {
            let (_folder, source) = file(name, bytes);
            let _ =
                model.predict(&source, &crate::options(r#""missing": "drop""#), std::io::sink());
            let _ = logitlab_data::load_held_out(&source, &crate::options(""), model.schema());
            load(&source, &options).is_ok()
        });
        assert!(n_read > 0, "{text}");
    }
}

#[test]
fn model_files_are_read_or_refused_and_those_that_are_read_predict() {
    let models = [
        (include_str!("../models/version-1.json"), "dose,site\n1,north\n"),
        (include_str!("../models/version-2.json"), "1:1 3:2\n"),
        (include_str!("../models/liblinear-three.txt"), "1:1 3:2\n"),
    ];
    for (text, rows) in models {
        let n_read = fuzz(text.as_bytes(), |bytes| {
            let ((folder, _), (_other, rows)) = (file("m", bytes), file("rows", rows));
            Model::open(folder.path().join("m"))
                .map(|model| model.predict(&rows, &options(""), std::io::sink()))
                .is_ok()
        });
        assert!(n_read > 0, "{text}");
    }
}
