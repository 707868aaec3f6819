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
        .pipe(&format!("{IRIS}1,2,3x,4,y\n"), "predict m.json - -o out.csv")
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

#[test]
#[cfg(unix)]
fn one_closed_pipe_costs_no_other_output() {
    let folder = Folder::new();
    folder
        .shell("rosenblatt train iris.csv --epochs 2000 --history /dev/stdout -o m.json --report r.html | head -1")
        .expect(0, &["rate,l2"]);
    folder.run("inspect m.json").expect(0, &["petal_length"]);
    assert!(folder.read("r.html").ends_with("</html>"));
}

#[test]
#[cfg(target_os = "linux")]
fn outputs_replace_files_in_memory_follow_links_and_keep_standard_output_pure() {
    let (folder, memory) = (Folder::new(), tempfile::tempdir_in("/dev/shm").unwrap());
    let path = memory.path().join("m.json");
    for _ in 0..2 {
        folder.run(&format!("train iris.csv --epochs 1 -o {}", path.display())).expect(0, &[]);
    }
    let model = std::fs::read_to_string(path).unwrap();
    assert_eq!(model.matches("rosenblatt-model").count(), 1);

    std::os::unix::fs::symlink("target.json", folder.path("link.json")).unwrap();
    folder.run("train iris.csv --epochs 1 -o link.json").expect(0, &[]);
    assert!(folder.path("link.json").is_symlink());
    assert_eq!(folder.read("target.json"), model);

    assert_eq!(folder.run("train iris.csv --epochs 1 -o /dev/stdout").expect(0, &[]).stdout, model);
}

#[test]
#[cfg(unix)]
fn rows_on_a_pipe_are_answered_as_they_arrive() {
    let folder = Folder::new();
    folder.run("train iris.csv --epochs 20 -o m.json").expect(0, &[]);
    // Each row is sent only once the one before has been answered.
    let script = "coproc rosenblatt predict m.json -
        echo sepal_length,sepal_width,petal_length,petal_width >&${COPROC[1]}
        echo 5,3.5,1.4,0.2 >&${COPROC[1]}
        read -t 60 header <&${COPROC[0]}; read -t 60 first <&${COPROC[0]}
        echo 7.7,3,6.7,2.3 >&${COPROC[1]}
        read -t 60 second <&${COPROC[0]}; echo ${first%%,*} ${second%%,*}";
    folder.shell(script).expect(0, &["setosa virginica"]);
}

#[test]
#[cfg(unix)]
fn an_interrupt_leaves_no_temporary_file() {
    let folder = Folder::new();
    folder.run("train iris.csv --epochs 1 -o m.json").expect(0, &[]);
    // A job in the background inherits an ignored SIGINT, which Perl can restore and a shell cannot.
    let script = "mkfifo rows; mkdir out
        perl -e '$SIG{INT} = q(DEFAULT); exec @ARGV' rosenblatt predict m.json rows -o out/p.csv &
        exec 3>rows; cat iris.csv >&3
        for i in $(seq 600); do [ -n \"$(ls -A out)\" ] && break; sleep 0.1; done
        echo before $(ls -A out | wc -l); kill -INT $!; wait $! || echo status $?
        echo after $(ls -A out | wc -l)";
    folder.shell(script).expect(0, &["before 1", "status 130", "after 0"]);
}
