//! A file as people save it gives the clean file's cells, or an error that names the cause.

use std::io::{Read, Write};

use flate2::{Compression, write::GzEncoder};
use rosenblatt::{Cell, Decimal, Random, ReadOptions, Role, Table, Values, fit};

use crate::{assert_names, assert_notice, briefly, csv, read};

pub(crate) const CLEAN: &str = "size,count,colour,kind\n1.5,1200,dark red,a\n-0.25,7,blue,b\n3,NA,blue,a\n10.125,40,dark red,b\n";

/// Column by column.
pub(crate) fn cells(table: &Table) -> Vec<Vec<String>> {
    let column = |index| {
        let mut cells = Vec::new();
        table.each_cell(index, |cell| {
            cells.push(match cell {
                Cell::Missing => "missing".to_owned(),
                Cell::Number(value) => value.to_string(),
                Cell::Word(word) => format!("'{word}'"),
            })
        });
        cells
    };
    (0..table.columns().len()).map(column).collect()
}

pub(crate) fn clean_cells() -> [[&'static str; 4]; 4] {
    [
        ["1.5", "-0.25", "3", "10.125"],
        ["1200", "7", "missing", "40"],
        ["'dark red'", "'blue'", "'blue'", "'dark red'"],
        ["'a'", "'b'", "'a'", "'b'"],
    ]
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn rewritten(separator: &str, cell: impl Fn(&str) -> String) -> String {
    CLEAN
        .lines()
        .map(|line| line.split(',').map(&cell).collect::<Vec<_>>().join(separator) + "\n")
        .collect()
}

#[test]
fn every_way_of_saving_a_table_gives_the_same_cells() {
    let quoted = |cell: &str| format!("\"{cell}\"");
    let (header, body) = CLEAN.split_once('\n').unwrap();
    let texts = [
        CLEAN.to_owned(),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        CLEAN.replace(',', ", "),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n,,,\n \n"),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', "\t").replace('.', ",").replace("1200", "1.200"),
        CLEAN.replace("1200", "\"$1,200\"").replace("NA", "?"),
        rewritten(",", quoted),
        rewritten(" , ", quoted),
        rewritten(",", |cell| quoted(&cell.replace('.', ","))),
        rewritten("", |cell| format!("{:>12}", quoted(cell))),
        format!("\u{feff}{CLEAN}"),
        format!("{CLEAN}\nTotal,1247,,b\n,,,\n"),
        format!("Harvest, autumn 2020\n\n{CLEAN}"),
        format!("Harvest,,,\nSource: a \"farm,,,\n,,,\n{CLEAN}"),
        format!("sep=;\n{}", CLEAN.replace(',', ";")),
        format!("# made by hand, twice\n# {CLEAN}# the end\n"),
        format!("{header}\n{}", body.replacen("3,NA", &format!("{header}\n3,NA"), 1)),
    ];
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16, gzip(CLEAN.as_bytes())]) {
        let shown = String::from_utf8_lossy(&bytes).into_owned();
        let table = read(bytes).unwrap_or_else(|error| panic!("{error} in\n{shown}"));
        assert_eq!(table.columns(), ["size", "count", "colour", "kind"], "{shown}");
        assert_eq!(cells(&table), clean_cells(), "{shown}");
    }
}

#[test]
fn a_file_without_a_header_loses_no_row() {
    let body = CLEAN.split_once('\n').unwrap().1;
    for text in
        [body.to_owned(), format!("|1x3 junk\n{body}"), body.replace(',', ";").replace('.', ",")]
    {
        let table = read(&text).unwrap();
        assert_eq!(cells(&table), clean_cells(), "{text}");
        assert_notice(table.notices(), &["no header", "`header: yes`"]);
    }
    for numbers in ["1 2\n2 4\n3 6\n", "1,2,3\n4,5,6\n7,8,9\n", "0,1\n0.5,1.6\n1.5,4.5\n"] {
        assert_eq!(read(numbers).unwrap().rows(), 3, "{numbers}");
    }
    assert_eq!(read("x,p\nx,e\nb,p\nx,e\nb,e\n").unwrap().rows(), 5);
}

#[test]
fn odd_headers_are_found() {
    let names = |text: &str| read(text).unwrap().columns().to_vec();
    assert_eq!(names("0,1,2\n0.5,1.5,a\n0.25,2.5,b\n0.75,3.5,a\n"), ["0", "1", "2"]);
    assert_eq!(names("\"x\" \"y\"\n\"1\" 0.5 \"a\"\n\"2\" 0.7 \"b\"\n"), ["column 1", "x", "y"]);
    assert_eq!(names("x,x,\n1,2,3\n4,5,6\n"), ["x", "x (column 2)", "column 3"]);
}

#[test]
fn quotes_hold_separators_quotes_and_line_breaks() {
    let table = read("n,text\r\n1,\"a, b\"\r\n2,\"say \"\"hi\"\"\"\r\n3,\"two\r\nlines\"\r\n4,5'10\"\r\n5,\"\"\r\n6,ʤ\r\n").unwrap();
    assert_eq!(
        cells(&table)[1],
        ["'a, b'", "'say \"hi\"'", "'two\r\nlines'", "'5'10\"'", "missing", "'ʤ'"]
    );
}

/// Large enough for several chunks, so that rows, quotes and CRLFs meet their edges.
#[test]
fn a_large_file_keeps_its_order_and_its_line_numbers() {
    for (note, lines_per_row) in [("plain", 1), ("\"two\r\nlines\"", 2)] {
        let text = csv("n,note,y\r", 40_000, |row| format!("{row}.5,{note},{}\r", row % 2));
        let table = read(&text).unwrap();
        assert!(cells(&table)[0].iter().enumerate().all(|(row, cell)| *cell == format!("{row}.5")));
        assert_eq!(table.rows(), 40_000);
        let line = format!("line {}", 2 + 39_000 * lines_per_row);
        assert_names(
            fit(&read(text.replace("39000.5", "3oops")).unwrap(), &briefly()),
            &[&line, "\"n\"", "\"3oops\""],
        );
        assert_names(read(text.replace("39000.5,", "")), &[&line, "2 cells"]);
    }
}

#[test]
fn bad_files_get_an_error_with_the_place_and_the_cause() {
    assert_names(read(""), &["t.csv", "empty"]);
    assert_names(read(" \n,,\n"), &["t.csv", "empty"]);
    assert_names(read("a,b\n"), &["t.csv", "no row of data"]);
    assert_names(read("a,b,y\n1,2,0\n3,4\n5,6,1\n"), &["t.csv, line 3", "2 cells", "\"3,4\""]);
    assert_names(read("a,b,y\n1,2,0\n3,4,5,6\n5,6,1\n"), &["line 3", "4 cells"]);
    assert_names(read("a,y\n1,5,x\n2,5,y\n3,5,x\n"), &["line 2", "3 cells", "header has 2"]);
    assert_names(read("a,y\n1,x\n2,\"cut sh"), &["line 3", "cut short"]);
    assert_names(read("a,y\n1,\"x\n2,y\n3,\"x\n4,y\n"), &["line 2", "quote"]);
    assert_names(read(b"a,y\n1,x\n2,caf\xe9\n"), &["line 3", "UTF-8"]);
    assert_names(read(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"), &["binary"]);
    assert_names(read(b"\xd0\xcf\x11\xe0\xa1\xb1"), &["Excel"]);
    assert_names(read(&gzip(CLEAN.as_bytes())[..40]), &["t.csv", "cut short"]);
    assert_names(Table::read("no-such-file.csv"), &["no-such-file.csv"]);
    assert_names(
        fit(&read("a,y\n1,yes\n2,no\n3,yes\n4,ye").unwrap(), &briefly()),
        &["line 5", "\"ye\"", "cut short"],
    );
    assert_names(
        fit(&read("a,y\n1,x\n2,X\n").unwrap(), &briefly()),
        &["column \"y\"", "same class"],
    );
    assert_names(fit(&read("y\n1\n2\n").unwrap(), &briefly()), &["only one column"]);
}

#[test]
fn a_point_that_may_mark_thousands_is_asked_about() {
    let text = "a;y\n950;x\n1.250;y\n";
    assert_names(read(text), &["line 3", "the point in \"1.250\"", "`decimal: comma`"]);
    for (text, expected) in [
        ("a;y\n950;x\n1.250;y\n1.000.000;x\n", "1250"),
        ("a;y\n950;x\n1.250;y\n0.5;x\n", "1.25"),
        ("a;y\n9.500;x\n1.250;y\n", "1.25"),
        ("a,y\n950,x\n1.250,y\n", "1.25"),
    ] {
        assert_eq!(cells(&read(text).unwrap())[0][1], expected, "{text}");
    }
}

#[test]
fn an_ambiguous_comma_is_asked_about() {
    let text = "a;y\n1,234;x\n2,500;y\n";
    assert_names(read(text), &["line 2", "\"1,234\"", "`decimal: comma`"]);
    for (decimal, expected) in [(Decimal::Comma, "1.234"), (Decimal::Point, "1234")] {
        let options = ReadOptions { decimal: Some(decimal), ..ReadOptions::default() };
        assert_eq!(
            cells(&Table::from_reader("t", text.as_bytes(), options).unwrap())[0][0],
            expected
        );
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let endless = |start: &'static str, byte| {
        Table::from_reader(
            "t",
            start.as_bytes().chain(std::io::repeat(byte)),
            ReadOptions::default(),
        )
    };
    assert_names(endless("", b'1'), &["line 1", "16 MiB"]);
    assert_names(endless("a,b\n1,2\n3,\"", b'\n'), &["line 3", "16 MiB"]);
    assert_names(read("1,".repeat(100_001) + "\n"), &["100000 columns"]);
    let classes = csv("x,y", 1001, |row| format!("{},c{row}", row % 7));
    assert_names(fit(&read(classes).unwrap(), &briefly()), &["1000 classes"]);
    let member = gzip(format!("1,{}\n", "x".repeat(1 << 20)).as_bytes());
    assert_names(read(member.repeat(400)), &["limit for compressed input"]);
}

#[test]
fn arbitrary_bytes_never_panic() {
    const PIECES: [&[u8]; 22] = [
        b",",
        b",",
        b";",
        b"\t",
        b" ",
        b"|",
        b"\n",
        b"\n",
        b"\r",
        b"\"",
        b"1",
        b"0",
        b".",
        b"-",
        b"e9",
        b"a",
        b"#",
        b"NA",
        b"2020-01-02",
        b":",
        b"\xef\xbb\xbf",
        b"\xc3\xa9",
    ];
    let mut random = Random::new(1);
    let mut trained = 0;
    for round in 0..std::env::var("ROSENBLATT_FILES").map_or(1500, |n| n.parse().unwrap()) {
        let mut bytes = if round % 2 == 0 { CLEAN.into() } else { Vec::new() };
        for _ in 0..random.below(if round % 2 == 0 { 8 } else { 60 }) {
            let (at, piece) = (random.below(bytes.len() + 1), PIECES[random.below(PIECES.len())]);
            let noise = [random.below(256) as u8];
            let end = bytes.len().min(at + random.below(2));
            bytes.splice(
                at..end,
                if random.below(40) == 0 { &noise } else { piece }.iter().copied(),
            );
        }
        let attempt = std::panic::catch_unwind(|| {
            let table = read(&bytes).ok().filter(|_| round % 10 < 2)?;
            let fit = fit(&table, &briefly()).ok()?;
            Some(fit.model().ok()?.predict(&table).ok()?.len() == table.rows())
        });
        let outcome =
            attempt.unwrap_or_else(|_| panic!("on {:?}", String::from_utf8_lossy(&bytes)));
        assert_ne!(outcome, Some(false));
        trained += usize::from(outcome.is_some());
    }
    assert!(trained > 20, "only {trained} of the files reached training");
}

#[test]
fn skipping_lines_overrules_the_search_for_titles() {
    let skipping = |text: &str, skip| {
        Table::from_reader(
            "t",
            text.as_bytes(),
            ReadOptions { skip: Some(skip), ..ReadOptions::default() },
        )
    };
    let titled = format!("Report, part one, by me, today\r\n\"\n{CLEAN}");
    assert_eq!(cells(&skipping(&titled, 2).unwrap()), clean_cells());
    assert_names(skipping(&format!("{titled}1,2\n"), 2), &["line 8"]);
    assert_names(skipping(&titled, 20), &["`skip: 20`"]);
    assert_eq!(skipping("red,,\nblue,1,a\nred,2,b\n", 0).unwrap().rows(), 3);
}

#[test]
fn total_is_data_where_other_rows_have_it_too() {
    assert_eq!(read("sex,n\nmale,1\nTotal,3\nmale,2\nTotal,5\n").unwrap().rows(), 4);
    assert_notice(
        read("sex,n\nmale,1\nfemale,2\nTotal,3\n").unwrap().notices(),
        &["row of totals"],
    );
}

#[test]
fn typed_columns_give_the_same_cells_and_their_text_stays_text() {
    let columns = [
        ("size", Values::numbers([1.5, -0.25, 3.0, 10.125])),
        ("count", Values::numbers([1200.0, 7.0, f64::NAN, 40.0])),
        ("colour", Values::text(["dark red", "blue", " blue", "dark red"].map(Some))),
        ("kind", Values::text(["a", "b", "a", "b"].map(Some))),
    ];
    assert_eq!(cells(&Table::from_columns(columns).unwrap()), clean_cells());

    // Long enough for several blocks.
    let codes = Values::text((0..40_000).map(|row| (row > 0).then(|| (row % 15).to_string())));
    let table = Table::from_columns([
        ("code", codes),
        ("y", Values::numbers((0..40_000).map(|row| row % 3))),
    ])
    .unwrap();
    assert_eq!(
        [0, 12, 39_999].map(|row| cells(&table)[0][row].clone()),
        ["missing", "'12'", "'9'"]
    );
    assert_eq!(fit(&table, &briefly()).unwrap().columns[0].role, Role::Categorical);

    let ragged = [("a", Values::numbers([1, 2])), ("b", Values::numbers([1]))];
    assert_names(Table::from_columns(ragged), &["column \"b\"", "1 rows", "has 2"]);
    let infinite = [("a", Values::numbers([1.0, f64::INFINITY]))];
    assert_names(Table::from_columns(infinite), &["row 2", "column \"a\"", "inf"]);
    for (entries, cause) in
        [([(1, 1.0), (1, 2.0)], "do not rise"), ([(0, 1.0), (1, f64::NAN)], "NaN")]
    {
        let sparse = [("x", Values::sparse(1, move |_| entries.into_iter()))];
        assert_names(Table::from_columns(sparse), &["row 1", cause]);
    }
}
