use logitlab_results::{Run, Status};

use crate::made_up::{Written, failure, results, run};

const NAME: &str = "=1+1 <b>&*|[x](y)_$%#\\input{z}\u{1b}[2J\n λ";

fn report() -> Written {
    let runs = [run(NAME, 6, 1.0), failure("other", Status::Crashed, NAME)];
    let mut results = results(runs.map(|run| Run { problem: NAME.into(), ..run }));
    results.title = NAME.into();
    results.machine.id = NAME.into();
    Written::of(&[results])
}

#[test]
fn names_stay_text_in_every_format() {
    let report = report();
    let svg = report.file("figures/01-1-1-b-x-y-input-z-2j-gap.svg");
    assert!(svg.contains("=1+1 &#60;b&#62;&#38;*|"));
    report.assert_says(r"| 1 | =1+1 \<b\>\&\*\|\[x\](y)\_\$%\#\\input{z}�\[2J  λ | 3 |");
    let latex = report.file("tables.tex");
    assert!(latex.contains(r"\&{*}\textbar{}{[}x{]}(y)\_\$\%\#\textbackslash{}input\{z\}"));
    assert!(latex.contains("U+03BB"));

    let [page, markdown] = ["report.html", "report.md"].map(|name| report.file(name));
    for text in [&svg, &page, &markdown, &latex] {
        assert!(!text.contains("<b>&") && !text.contains('\u{1b}'));
    }
    assert!(!report.terminal.contains('\u{1b}'));
}

#[test]
fn no_field_of_a_spreadsheet_is_a_formula() {
    let report = report();
    for (name, rows) in [("targets.csv", 4), ("traces.csv", 3)] {
        let text = report.file(name);
        let records: Vec<_> =
            csv::Reader::from_reader(text.as_bytes()).into_records().flatten().collect();
        assert_eq!(records.len(), rows);
        assert!(records[0][4].starts_with("'=1+1 <b>"));
        assert!(records.iter().flatten().all(|field| !field.starts_with('=')));
    }
}
