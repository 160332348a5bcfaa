//! Files of many blocks, compressed files, and damaged ones.

use std::fmt::Write as _;
use std::io::Write;

use logitlab_core::Random;
use logitlab_data::{Loaded, limits};
use rand::{RngExt, SeedableRng};

use crate::{assert_refused, cells, read, try_read};

const N_ROWS: usize = 30_000;

fn read_on(n_threads: usize, name: &str, text: &str) -> Loaded {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().unwrap();
    pool.install(|| read(name, text, ""))
}

/// The same rows in each format. Every value is 1 in the first half, and the last names come late.
fn large_files() -> ([(&'static str, String); 3], Vec<Vec<f64>>) {
    let (mut csv, mut svm, mut events) =
        ("a,b,note,y\r\n".to_owned(), String::new(), String::new());
    let mut expected = Vec::new();
    for row in 0..N_ROWS {
        let (a, level) = (if row < N_ROWS / 2 { 1.0 } else { row as f64 / 8.0 }, row * 4 / N_ROWS);
        let (b, y, padding) = (u8::from(row % 3 == 0), row % 2, " ".repeat(12));
        let note = ["\"a\r\n\"\"b,\"", "b 5'10\"", "\"c\n\n\"\"\"", "d"][level];
        write!(csv, "{a},{b},{padding}{note},{y}\r\n").unwrap();
        let (index, name) = (
            (level > 0).then(|| format!("{}:1", (level as u64) << 32)),
            (level > 0).then(|| format!("n{level}")),
        );
        writeln!(svm, "{y} 1:{a} 2:{b} {}{padding}", index.unwrap_or_default()).unwrap();
        writeln!(events, "{y} {} a:{a} b:{b}{padding}", name.unwrap_or_default()).unwrap();
        let indicators = (1..4).map(|other| f64::from(u8::from(other == level)));
        expected.push([a, b.into()].into_iter().chain(indicators).collect());
    }
    ([("a.csv", csv), ("a.svm", svm), ("a.events", events)], expected)
}

#[test]
fn blocks_and_threads_change_nothing() {
    let (files, expected) = large_files();
    for (name, text) in files {
        let (one, three) = (read_on(1, name, &text), read_on(3, name, &text));
        assert!(cells(&three) == expected, "{name}");
        assert!(one.dataset == three.dataset && one.schema == three.schema, "{name}");
        assert!(three.dataset.labels().chunks(2).all(|pair| pair == [0, 1]));
        // Of two faults, the earlier is named, with a line that counts the breaks inside quotes.
        let line = format!("line {}:", text.lines().count() + 1);
        assert_refused(name, format!("{text}1 1:nan\n{text}1 1:nan\n"), "", &line);
    }
}

#[test]
fn compressed_files_are_read_and_truncated_ones_refused() {
    let text = (0..2000).fold(String::new(), |text, row| format!("{text}{} 1:{row}\n", row % 2));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    let mut bzip = bzip2::write::BzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(text.as_bytes()).unwrap();
    bzip.write_all(text.as_bytes()).unwrap();
    let twice = read("a.svm", text.repeat(2), "").dataset;
    for (name, packed) in [
        ("a.svm.gz", gzip.finish().unwrap()),
        ("a.svm.bz2", bzip.finish().unwrap()),
        ("a.svm.xz", liblzma::encode_all(text.as_bytes(), 1).unwrap()),
        ("a.svm.zst", zstd::encode_all(text.as_bytes(), 1).unwrap()),
    ] {
        assert!(read(name, packed.repeat(2), "").dataset == twice, "{name}");
        assert_refused(name, &packed[..packed.len() - 9], "", "damaged or cut short");
    }
}

#[test]
fn a_line_past_the_limit_is_refused() {
    let megabyte = zstd::encode_all(&vec![b'7'; 1 << 20][..], 1).unwrap();
    assert_refused(
        "a.svm.zst",
        megabyte.repeat((limits::LINE_BYTES >> 20) + 2),
        "",
        "line 1: this line",
    );
}

/// Set `LOGITLAB_FUZZ_ROUNDS` for a longer search.
#[test]
fn damaged_files_never_panic() {
    let rounds =
        std::env::var("LOGITLAB_FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    let table = "Title\nx;\"a b\";g;n;y\n1,5;\"u\nv\";1;1;0\n0;w;1;1;1\n2;w;2;0;0\n3;u;2;0;1\n";
    let seeds = [
        ("a.csv", table, ""),
        ("a.csv", table, r#""group": "g", "weights": "n", "missing": "drop""#),
        ("a.csv", "0,0,0,1.5,a\n0,2,0,0,b\n", r#""header": false, "missing": "drop""#),
        ("a", "1 qid:1 1:0.5 3:1e2 # c\n0 qid:1 9999999999:1\n", ""),
        ("a.svm", "1 qid:1 1:0.5 3:0\n0 qid:1 2:1\n", r#""group": "qid""#),
        ("a.events", "a x y:2 x\nb é:-1\n", ""),
    ];
    let (alphabet, mut random) =
        (b"\"\",,;\t\n\n\r :#.-e0019a\0\xff\xc3", Random::seed_from_u64(0));
    let mut n_read = 0;
    for (name, text, settings) in seeds.into_iter().cycle().take(rounds) {
        let mut text = text.as_bytes().to_vec();
        for _ in 0..random.random_range(1..5) {
            let at = random.random_range(0..=text.len());
            let end = text.len().min(at + [0, 1, 1, 12][random.random_range(0..4)]);
            let new = (0..random.random_range(0..3))
                .map(|_| alphabet[random.random_range(0..alphabet.len())]);
            text.splice(at..end, new.collect::<Vec<_>>());
        }
        let outcome = std::panic::catch_unwind(|| try_read(name, &text, settings).is_ok());
        n_read += usize::from(outcome.unwrap_or_else(|_| panic!("{}", text.escape_ascii())));
    }
    assert!(n_read > rounds / 20 && n_read < rounds);
}
