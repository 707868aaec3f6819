//! Dropping a function frees its code and its trace. Alone in its binary, to measure alone.
#![cfg(target_os = "linux")]

use rosenblatt::{Backend, Matrix, Shared, function};

/// Pages of executable memory that belong to no file.
fn generated_code_pages() -> usize {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let pages = maps.lines().filter_map(|line| {
        let [range, permissions, _, _, _] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        assert!(!permissions.contains("wx"), "writable code: {line}");
        let (start, end) = range.split_once('-')?;
        let [start, end] = [start, end].map(|hex| usize::from_str_radix(hex, 16).unwrap());
        permissions.contains('x').then_some((end - start) / 4096)
    });
    pages.sum()
}

fn resident_pages() -> usize {
    let statm = std::fs::read_to_string("/proc/self/statm").unwrap();
    statm.split(' ').nth(1).unwrap().parse().unwrap()
}

#[test]
fn dropped_functions_leave_nothing_behind() {
    let count = std::env::var("ROSENBLATT_FUNCTIONS").map_or(1500, |n| n.parse().unwrap());
    let build = |index: usize| {
        let w = Shared::new([[1.0], [2.0]]);
        let mut step = function(&Backend::native(), move |g, [x]| {
            let cost = x.matmul(g.get(&w)).sum();
            // Burn keeps the tape of a trace without a backward pass unless it is made to let go.
            if index > count / 2 {
                return cost * 2;
            }
            let [gradient] = g.grad(&cost, [&w]);
            g.update(&w, g.get(&w) - gradient);
            cost
        });
        step.call([&Matrix::zeros(1, 2)]).unwrap();
        step
    };

    let kept: Vec<_> = (0..10).map(build).collect();
    assert!(generated_code_pages() >= 10);
    drop(kept);
    assert_eq!(generated_code_pages(), 0);

    (0..100).for_each(|index| drop(build(index)));
    let before = resident_pages();
    (100..count).for_each(|index| drop(build(index)));
    assert_eq!(generated_code_pages(), 0);
    let grown = resident_pages().saturating_sub(before);
    assert!(grown < 128, "{count} functions left {grown} pages behind");
}
