//! The tutorial's commands run, and print what it says.
#![cfg(unix)]

use crate::Folder;

/// Each `sh` block runs, and each line of a `text` block is in the output of the block before.
#[test]
fn the_tutorial_is_true() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("datasets")).unwrap();
    std::fs::rename(folder.path("iris.csv"), folder.path("datasets/iris.csv")).unwrap();
    let (mut printed, mut checked) = (String::new(), 0);
    for block in include_str!("../../docs/tutorial.md").split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", script) => printed = folder.shell(script).expect(0, &[]).stdout,
            ("text", lines) => {
                for line in lines.lines().map(|line| line.trim_end_matches('…').trim()) {
                    assert!(printed.contains(line), "{line:?} is not in\n{printed}");
                    checked += 1;
                }
            }
            _ => {}
        }
    }
    assert!(checked >= 10);
}
