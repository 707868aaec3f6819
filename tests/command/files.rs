//! No command loses a file.

use crate::{Folder, IRIS};

#[test]
fn no_output_may_overwrite_an_input_or_another_output() {
    let folder = Folder::new();
    folder.write("held.csv", IRIS);
    std::fs::hard_link(folder.path("iris.csv"), folder.path("link.csv")).unwrap();
    folder.run("train iris.csv --epochs 1 -o m.json").expect(0, &[]);
    let model = folder.read("m.json");
    for command in [
        "train iris.csv -o iris.csv",
        "train iris.csv --history ./iris.csv",
        "train iris.csv --report link.csv",
        "train iris.csv --validation held.csv --textbook --steps held.csv",
        "predict m.json iris.csv -o iris.csv",
        "predict m.json iris.csv -o m.json",
    ] {
        folder.run(command).expect(2, &["would overwrite an input"]);
    }
    folder.run("train iris.csv -o new --history ./new").expect(2, &["--history", "--output"]);
    #[cfg(unix)]
    folder
        .shell("rosenblatt train - -o iris.csv < iris.csv")
        .expect(2, &["would overwrite an input"]);
    assert_eq!(
        [folder.read("iris.csv"), folder.read("held.csv"), folder.read("m.json")],
        [IRIS, IRIS, &model]
    );
}

#[test]
fn an_unwritable_output_is_reported_before_the_table_is_read() {
    let folder = Folder::new();
    folder.write("empty.csv", "");
    for output in ["-o nowhere/m.json", "--report .", "--history nowhere/"] {
        folder.run(&format!("train empty.csv {output}")).expect(1, &["cannot write"]);
    }
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn a_failed_prediction_leaves_the_old_output() {
    let folder = Folder::new();
    folder.run("train iris.csv --epochs 1 -o m.json").expect(0, &[]);
    folder.write("out.csv", "old");
    folder
        .pipe(&format!("{IRIS}1,2,x,4,y\n"), "predict m.json - -o out.csv")
        .expect(1, &["line 152"]);
    assert_eq!(folder.read("out.csv"), "old");
}

#[test]
#[cfg(unix)]
fn a_closed_pipe_ends_prediction_quietly() {
    let folder = Folder::new();
    folder.write("many.csv", &"5,3,1.5,0.2\n".repeat(50_000));
    folder.run("train iris.csv --epochs 1 -o m.json").expect(0, &[]);
    let outcome =
        folder.shell("rosenblatt predict m.json many.csv | head -2").expect(0, &["setosa,0."]);
    assert_eq!(outcome.stderr, "");
}
