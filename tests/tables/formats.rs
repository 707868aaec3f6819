//! Headers and formats beyond plain CSV give the plain file's cells, or say what they are.

use rosenblatt::{ReadOptions, Table};

use crate::reading::cells;
use crate::{assert_names, csv, read};

#[test]
fn r_tables_and_arff_give_the_plain_files_cells() {
    let plain = cells(&read("size,kind\n1.5,red apple\n?,plum\n3,plum\n").unwrap());
    let from_r =
        read("\"size\" \"kind\"\n\"1\" 1.5 \"red apple\"\n\"2\" NA \"plum\"\n\"3\" 3 \"plum\"\n")
            .unwrap();
    assert_eq!(from_r.columns()[1..], ["size", "kind"]);
    assert_eq!(cells(&from_r)[1..], plain);

    let unquoted = read(csv("size,kind", 9, |row| format!("{},{row}.5,plum", row + 1))).unwrap();
    assert_eq!(unquoted.columns()[1..], ["size", "kind"]);

    let arff = "% Fruit\n@RELATION fruit\n\n@attribute size numeric\n@attribute 'kind' {'red apple',plum}\n\
                @data\n1.5,'red apple'\n?,plum\n3,plum\n";
    for text in [arff.to_owned(), format!("\u{feff}{}", arff.replace('\n', "\r\n"))] {
        let table = read(text).unwrap();
        assert_eq!(table.columns(), ["size", "kind"]);
        assert_eq!(cells(&table), plain);
    }
}

#[test]
fn a_header_may_be_numbers_or_take_two_rows() {
    let line = |row: usize| format!("0.{row}1,0.{row}3,0.{row}2,0.{row}7,{row}.5");
    let spectra = read(csv("850,852,854,856,fat", 30, line)).unwrap();
    assert_eq!((spectra.rows(), &spectra.columns()[1][..]), (30, "852"));
    let with_commas = read(csv("400;410;420;fat", 30, |row| {
        format!("1,{row:03};0,{row:03};0,1{row:02};{row},5")
    }))
    .unwrap();
    assert_eq!(with_commas.columns(), ["400", "410", "420", "fat"]);
    let with_units = read(csv("a,b,c,d,fat\nmm,mm,kg,s,%", 30, line)).unwrap();
    assert_eq!(cells(&with_units), cells(&spectra));
}

#[test]
fn quotes_in_a_tab_separated_file_swallow_no_rows() {
    let line = |row| match row {
        10 => "10\t\"an open quote\tyes".to_owned(),
        50 => "50\tit is 12\"\tno".to_owned(),
        _ => format!("{row}\tplain\tno"),
    };
    assert_eq!(read(csv("n\ttext\ty", 100, line)).unwrap().rows(), 100);
}

#[test]
fn another_encoding_must_be_named() {
    let bytes = b"caf\xe9,y\n1,a\n2,b\n";
    assert_names(read(bytes), &["line 1", "`encoding: windows-1252`"]);
    let options = ReadOptions { encoding: Some("windows-1252".into()), ..ReadOptions::default() };
    assert_eq!(Table::from_reader("t", &bytes[..], options).unwrap().columns(), ["café", "y"]);
}

#[test]
fn parquet_old_workbooks_and_huge_cells_are_refused_by_name() {
    assert_names(read(b"PAR1\x15\x04\x15\0\0\0\0"), &["Parquet"]);
    assert_names(read(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0"), &[".xls"]);
    assert_names(read(format!("a,b\n1,x\n2,{}\n", "x".repeat(2 << 20))), &["line 3", "limit"]);
}

/// Rows of 16 bytes, so that one of these lengths leaves the total alone in the last chunk.
#[test]
fn a_row_of_totals_is_found_wherever_a_chunk_ends() {
    for rows in [4096, 8192, 16_384, 32_768].into_iter().flat_map(|rows| rows - 2..=rows) {
        let text = csv("names,size,mass", rows, |row| format!("n{row:06},1.5,2.5"));
        assert_eq!(read(text + "Total,99999,99999\n").unwrap().rows(), rows);
    }
}
