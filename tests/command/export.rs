//! `rosenblatt export`. The Python tests run what it writes in ONNX Runtime.

use crate::Folder;

#[test]
fn a_column_that_onnx_cannot_read_is_refused_by_name() {
    type Case = (&'static str, fn(usize) -> String, &'static str);
    let cases: [Case; 4] = [
        (
            "review",
            |row| format!("film {row} was rather {}", ["good", "bad"][row % 2]),
            "it is text",
        ),
        ("date", |row| (20_240_101 + row % 28).to_string(), "its dates are numbers"),
        ("clock", |row| format!("{}:30", row % 23), "times of day"),
        ("prediction", |row| (row % 7).to_string(), "an output has that name"),
    ];
    let folder = Folder::new();
    for (name, cell, cause) in cases {
        let rows = (0..60).map(|row| format!("{},{}\n", cell(row), ["a", "b"][row % 2]));
        folder.write("t.csv", &format!("{name},y\n{}", String::from_iter(rows)));
        folder.run("train t.csv --model linear -o m.json").expect(0, &[]);
        folder.run("export m.json -o m.onnx").expect(2, &[&format!("\"{name}\""), cause]);
        assert!(!folder.path("m.onnx").exists());
    }
    folder.run("export m.json -o m.json").expect(2, &["would overwrite an input"]);
}
