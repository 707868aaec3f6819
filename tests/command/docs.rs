//! The manual's commands run, and print what it says.
#![cfg(unix)]

use crate::Folder;

#[test]
fn the_tutorial_is_true() {
    assert!(checked_lines(include_str!("../../docs/tutorial.md")) >= 10);
}

#[test]
fn the_page_on_forecasts_is_true() {
    assert!(checked_lines(include_str!("../../docs/forecasts.md")) >= 10);
}

/// Each `sh` block of a `page` runs, and each line of a `text` block is in the output of the block before.
fn checked_lines(page: &str) -> usize {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("datasets")).unwrap();
    std::fs::rename(folder.path("iris.csv"), folder.path("datasets/iris.csv")).unwrap();
    let (mut printed, mut checked) = (String::new(), 0);
    for block in page.split("```").skip(1).step_by(2) {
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
    checked
}
