//! CSV as people save it.

use logitlab_data::{Family, load_held_out};

use crate::{assert_refused, cells, file, options, read, try_read};

const CLEAN: &str = "dose,site,y\n1.5,west,no\n-2,east,yes\n0,île,yes\n1200.25,east,no\n";

#[test]
fn a_clean_table_gives_its_numbers_and_indicators() {
    let loaded = read("a.csv", CLEAN, "");
    assert_eq!(
        loaded.schema.feature_names().iter().collect::<Vec<_>>(),
        ["dose", "site=west", "site=île"]
    );
    assert_eq!(
        cells(&loaded),
        [[1.5, 1.0, 0.0], [-2.0, 0.0, 0.0], [0.0, 0.0, 1.0], [1200.25, 0.0, 0.0]]
    );
    assert_eq!(loaded.schema.classes, ["no", "yes"]);
    assert_eq!(loaded.dataset.labels(), [0, 1, 1, 0]);
    assert!(loaded.notes.is_empty());
}

#[test]
fn untidy_forms_give_the_same_data() {
    let each_line = |change: &dyn Fn(usize, &str) -> String| -> String {
        CLEAN.lines().enumerate().map(|(at, line)| change(at, line) + "\n").collect()
    };
    let european = CLEAN.replace(',', ";").replace('.', ",");
    let number = |at: usize| if at == 0 { String::new() } else { at.to_string() };
    let forms = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().into(),
        CLEAN.replace('\n', "\n\n , ,\n"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', "   "),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace("1200.25", "\"1,200.25\"").replace("-2", "−2.0e0"),
        CLEAN.replace("1.5", "\"1,5\"").replace("1200.25", "\"1200,25\""),
        CLEAN.replace("0,île,yes", "0,i\u{302}le, YES").replace("25,east", "25,East."),
        format!("# {CLEAN}"),
        format!("Trial 7, spring\n\nExported:,today\n{CLEAN}"),
        format!("sep=;\n{european}"),
        format!("Trial;;\n{};;\n", european.replace("1200", "1.200")),
        european,
        each_line(&|_, line| format!("\"{}\"", line.replace(',', "\", \""))),
        each_line(&|at, line| format!("{},{line}", number(at))),
        each_line(&|at, line| if at == 0 { line.into() } else { format!("\"r{at}\",{line}") }),
    ];
    let clean = read("a.csv", CLEAN, "");
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for form in forms.map(String::into_bytes).into_iter().chain([utf16]) {
        let shown = String::from_utf8_lossy(&form);
        for settings in ["", r#""target": "Y""#] {
            let loaded =
                try_read("a.CSV", &form, settings).unwrap_or_else(|e| panic!("{e}\n{shown}"));
            assert_eq!(
                (&loaded.dataset, &loaded.schema),
                (&clean.dataset, &clean.schema),
                "{shown}"
            );
        }
    }
}

#[test]
fn faults_are_refused_with_their_place_and_cause() {
    let rows = |cell: &dyn Fn(usize) -> String| {
        (0..40).fold("x,y\n".to_owned(), |text, row| format!("{text}{},{}\n", cell(row), row % 2))
    };
    let one = |odd: &'static str| rows(&|row| if row == 5 { odd.into() } else { row.to_string() });
    for (text, mention) in [
        (one("oops"), "line 7: column `x`: `oops` is not a number"),
        (one(""), "line 7: column `x`: the value is missing"),
        (one("n/a"), "line 7: column `x`: the value is missing"),
        (one("inf"), "line 7: column `x`: `inf` is not a finite number"),
        (one("1,5"), "line 7: field 3 has a value"),
        (one("\"5"), "line 7: a quote is opened"),
        (one("x"), "line 7: column `x`: `x` repeats the header"),
        (one("5").replace("\n5,1", "\n5"), "line 7: the row has 1 field"),
        (one("5").replace("\n5,1", "\n5,dunno"), "line 7: the label `dunno` is not a number"),
        (rows(&|row| format!("{row},5")), "line 2: field 3 has a value"),
        (rows(&|row| format!("P-{row}")), "identifier"),
        (rows(&|row| format!("{} kg", row % 15)), "remove the units"),
        (
            rows(&|row| if row % 3 == 0 { row.to_string() } else { "low".into() }),
            "`low` is not a number",
        ),
        (
            rows(&|row| ["a", "b", "Total"][row % 2 + row / 39].into()),
            "line 41: column `x`: `Total` marks",
        ),
        (one("5").replace("x,y\n", "3,1\n"), "--no-header"),
        (one("5").replace("x,y\n", "y,x\n"), "different labels"),
        (
            "x;y\n1,234;0\n5;1\n".into(),
            "line 2: column `x`: `1,234` may have a decimal or a thousands mark",
        ),
        ("x,x,y\n1,2,0\n3,4,1\n".into(), "columns 1 and 2 are both named `x`"),
        ("x,y\n1,Yes\n2,yes\n".into(), "only one class"),
        ("x,,y\n1,2,0\n2,1,1\n3,1,0\n".into(), "line 2: field 2 has a value"),
        ("x,z,y\nkg,m,\n1,2,0\n2,1,1\n3,1,0\n".into(), "line 2: this row has words"),
        ("x,y\n".into(), "no rows"),
        (one("5") + "780,20\n", "line 42: the label `20` is the sum"),
        (" \n".into(), "empty"),
        ("PK\x03\x04".into(), "workbook"),
    ] {
        assert_refused("a.csv", text, "", mention);
    }
    assert_refused("a.csv", b"x,y\ncaf\xe9,0\ntea,1\n", "", "line 2: `caf\u{fffd}` is not UTF-8");
    assert_refused("a.csv", CLEAN, r#""target": "sight""#, "the nearest is `site`");
    assert_refused("a.csv", CLEAN, r#""target": "y", "weights": "y""#, "--weights too");
}

#[test]
fn options_settle_what_is_ambiguous() {
    assert_eq!(
        cells(&read("a.csv", "x;y\n1,234;0\n5;1\n", r#""decimal": "comma""#)),
        [[1.234], [5.0]]
    );
    assert_eq!(
        read("a.csv", "3,1\n4,0\n", r#""header": false"#)
            .schema
            .feature_names()
            .iter()
            .collect::<Vec<_>>(),
        ["1"]
    );
    assert_eq!(
        read("a.csv", "x,y\n1,a\n2,A\n", r#""exact_text": true"#).schema.classes,
        ["A", "a"]
    );
    let loaded =
        read("a.csv", "c,x,y\nNA,1,0\nEU,-99,1\nEU,2,1\n", r#""na": ["-99"], "missing": "drop""#);
    assert_eq!(cells(&loaded), [[1.0, 1.0], [0.0, 2.0]]);
    let text = "id,n,rank,y\na,1,10,0\nb,2,9,1\nc,3,2,1\nd,4,9.0,0\n";
    let loaded = read("a.csv", text, r#""ignore": ["id,n"], "categorical": ["rank"]"#);
    assert_eq!(loaded.schema.feature_names().iter().collect::<Vec<_>>(), ["rank=9", "rank=10"]);
    assert_eq!(cells(&loaded), [[0.0, 1.0], [1.0, 0.0], [0.0, 0.0], [1.0, 0.0]]);
}

#[test]
fn dropped_and_weightless_rows_bring_no_class_and_no_level() {
    let text = "c,n,o,y\nb,2,0.5,1\na,0,1,2\nz,1,1,\nc,3,-1,0\n";
    let loaded = read("a.csv", text, r#""weights": "n", "offset": "o", "missing": "drop""#);
    assert_eq!(
        (loaded.schema.feature_names().iter().collect::<Vec<_>>(), &loaded.schema.family),
        (vec!["c=c".into()], &Family::Logistic)
    );
    assert_eq!(loaded.dataset.weights(), Some(&[2.0, 3.0][..]));
    assert_eq!(loaded.dataset.design().offsets(), Some(&[0.5, -1.0][..]));
    assert!(loaded.notes[0].contains("dropped 1 of 4 rows") && loaded.notes[0].contains("line 4"));
}

#[test]
fn groups_may_be_spread_over_the_file() {
    let (text, grouped) =
        ("g,x,y\na,1,0\nb,2,1\na,3,1\nb,4,0\nc,,1\nc,6,0\n", r#""group": "g", "missing": "drop""#);
    let loaded = read("a.csv", text, grouped);
    assert_eq!(cells(&loaded), [[1.0], [3.0], [2.0], [4.0]]);
    assert_eq!(loaded.dataset.labels(), [1, 0]);
    assert_refused(
        "a.csv",
        text.replace("b,4,0", "b,4,1"),
        grouped,
        "line 5: group `b` has more than one row",
    );
    assert_refused(
        "a.csv",
        text.replace("a,3,1", "a,3,0"),
        grouped,
        "line 2: group `a` has no row",
    );
}

#[test]
fn held_out_rows_follow_the_training_schema() {
    let schema = read("a.csv", CLEAN, "").schema;
    let (_folder, source) =
        file("b.csv", "Y;extra;SITE;dose\nyes;x;West;2,5\nmaybe;x;east;1\nno;x;moon;3\n");
    let loaded = load_held_out(&source, &options(""), &schema).unwrap();
    assert_eq!(cells(&loaded), [[2.5, 1.0, 0.0], [3.0, 0.0, 0.0]]);
    assert_eq!(loaded.dataset.labels(), [1, 0]);
    assert!(loaded.notes[0].contains("label unseen") && loaded.notes[1].contains("`moon`"));
}
