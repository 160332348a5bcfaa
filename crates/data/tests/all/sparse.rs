//! LIBSVM and event files.

use logitlab_core::kernels::Storage;
use logitlab_data::Family;

use crate::{assert_refused, cells, read};

#[test]
fn libsvm_takes_any_order_and_any_size_of_index() {
    let text = "# made up\n+1 qid:3 18446744073709551615:4 0:1 5000000000:3 # 9:9\n\n-1.0\n1\t7:0  2:.5e1 \r\n";
    let loaded = read("no-ending", text, "");
    assert_eq!(
        loaded.schema.feature_names().iter().collect::<Vec<_>>(),
        ["0", "2", "7", "5000000000", "18446744073709551615"]
    );
    assert_eq!(cells(&loaded), [[1.0, 0.0, 0.0, 3.0, 4.0], [0.0; 5], [0.0, 5.0, 0.0, 0.0, 0.0]]);
    assert_eq!(loaded.schema.classes, ["-1", "1"]);
    assert_eq!(loaded.dataset.labels(), [1, 0, 1]);
}

#[test]
fn libsvm_faults_name_their_line() {
    for (line, mention) in [
        ("1 2:1 2:0", "duplicate index: 2"),
        ("1 2:nan", "the value of `2:nan`"),
        ("1 2:1e999", "the value of `2:1e999`"),
        ("1 2:1,5", "the value of `2:1,5`"),
        ("1 2:", "the value of `2:`"),
        ("1 -2:1", "the index of `-2:1`"),
        ("1 18446744073709551617:1", "the index of"),
        ("1 2", "`2` is not `index:value`"),
        ("2:1 3:1", "the line does not start with a label"),
        ("1,2 3:1", "`1,2` is not one label"),
    ] {
        assert_refused("a.svm", format!("0 1:1\n\n{line}\n"), "", &format!("line 3: {mention}"));
    }
    assert_refused("a.svm", "0 1:1\n1 1:2\n", r#""weights": "w""#, "--weights names a CSV column");
}

#[test]
fn query_ids_make_groups() {
    let loaded =
        read("a.svm", "0 qid:1 1:1\n1 qid:1 1:2\n1 qid:2 1:3\n0 qid:2\n", r#""group": "qid""#);
    assert_eq!((&loaded.schema.family, loaded.dataset.labels()), (&Family::Grouped, &[1, 0][..]));
}

#[test]
fn any_word_can_be_a_label_or_a_predicate() {
    let loaded = read("a.events", "# 猫 w=: 猫\n: w=::-2.5 http://a\nA\na 猫:0\n", "");
    assert_eq!(loaded.schema.classes, ["#", ":", "A", "a"]);
    assert_eq!(loaded.schema.feature_names().iter().collect::<Vec<_>>(), ["猫", "w=:", "http://a"]);
    assert_eq!(cells(&loaded), [[2.0, 1.0, 0.0], [0.0, -2.5, 1.0], [0.0; 3], [0.0; 3]]);
    assert_eq!(
        loaded.schema.family,
        Family::Pairs { starts: vec![0, 1, 3, 4], classes: vec![0, 0, 1, 1] }
    );
    assert_refused("a.events", "a x\nb x:NaN\n", "", "line 2");
    assert_refused("a.txt", "a x|y\nb x|z u,v\n", "", "--format");
}

#[test]
fn the_features_option_makes_any_file_a_maximum_entropy_model() {
    let n_parameters =
        |settings| read("a.svm", "0 1:1\n1 1:1 2:1\n", settings).dataset.design().n_parameters();
    assert_eq!([r#""features": "seen""#, r#""features": "all""#].map(n_parameters), [3, 4]);
}

#[test]
fn storage_follows_the_data_and_not_the_format() {
    let storage = |name, text| read(name, text, "").dataset.design().features().storage().clone();
    assert!(matches!(storage("a.svm", "0 1:1 2:3\n1 2:1\n"), Storage::Dense(_)));
    let indicators = storage("a.csv", "a,b,c,d,y\n1,0,0,0,0\n0,0,0,1,1\n");
    assert!(matches!(indicators, Storage::Sparse { values: None, .. }));
}
