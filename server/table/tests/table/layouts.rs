use askdf_table::NoteKind;
use serde_json::json;

use crate::{assert_grids, fixed, grid, notes, read, try_read};

const CLEAN: &str = "name|n / Ann|1 / Bo|2";

#[test]
fn dialects_give_the_clean_table() {
    assert_grids(
        &[
            "name,n\nAnn,1\nBo,2",
            "name;n\r\nAnn;1\r\nBo;2\r\n",
            "name\tn\rAnn\t1\rBo\t2\r",
            "name|n\nAnn|1\r\nBo|2\n\n\n",
            "name~n\nAnn~1\nBo~2\n",
            "sep=;\nname;n\nAnn;1\nBo;2\n",
            "\"sep=|\"\nname|n\nAnn|1\nBo|2\n",
            "\u{feff}\"name\",\"n\"\n\"Ann\",\"1\"\n\"Bo\",\"2\"\n",
            "'name','n'\n'Ann','1'\n'Bo','2'\n",
            " name , n \n \"Ann\" , 1\nBo\u{a0},2 \n\u{1a}",
            "name,n,\nAnn,1,\nBo,2,\n",
            "name,n\nAnn,1,\nBo,2,\n",
            ",name,n\n,Ann,1\n,Bo,2\n",
            "| name | n |\n|---|---:|\n| Ann | 1 |\n| Bo | 2 |\n",
        ]
        .map(|text| (text, CLEAN)),
    );
}

#[test]
fn lines_around_the_table_are_set_aside_and_reported() {
    let texts = [
        "Staff report\nname,n\nAnn,1\nBo,2\n",
        "Staff report,\n,\nname,n\nAnn,1\nBo,2\n",
        "Staff, by name\n\nname;n\nAnn;1\nBo;2\n",
        "Staff report, by name\nname,n\nAnn,1\nBo,2\n",
        "Account:,Main\nPeriod:,2024-01-01,2024-01-31\n\nname,n,\nAnn,1,\nBo,2,\n",
        "name,n\nAnn,1\nBo,2\nAll figures in thousands\n",
        "name,n\nAnn,1\nBo,2\nFigures exclude tax, fees and returns\n",
        "name,n\nAnn,1\nBo,2\n1 Includes overseas staff,\n2 Estimated,\n",
        "A\nB\nC\nD\nE\nF\nname;n\nAnn;1\nBo;2\n",
        "# Exported: 2020-01-01\n# By: HR\nname,n\nAnn,1\nBo,2\n",
        "Account:,Main\nOwner:,HR\n\nname,n\nAnn,1\nBo,2\n",
        "name,n\n,kg\nAnn,1\nBo,2\n",
        "name,n\nAnn,1\n\n,\n  \nBo,2\n",
        "name,n\nAnn,1\nname,n\nBo,2\n",
        "name,n\nAnn,1\nBo,2\nSource: HR, 2023\n",
        "name,n\nAnn,1\nBo,2\n\nFigures are provisional\nAsk HR\n",
        "name,n\nAnn,1\nBo,2\n* estimated,\n",
        "name,n\nAnn,1\nBo,2\n(2 rows)\n",
        "```csv\nname,n\nAnn,1\nBo,2\n```\n",
    ];
    assert_grids(&texts.map(|text| (text, CLEAN)));
    for text in texts {
        assert!(notes(&read(text), NoteKind::SetAside).iter().any(|note| note.line.is_some()), "{text:?}");
    }
}

#[test]
fn the_separator_is_not_fooled_by_the_cells() {
    assert_grids(&[
        ("a;b\n1,5;2,5\n3,5;4,5\n", "a|b / 1.5|2.5 / 3.5|4.5"),
        ("Sales, 2023\nitem;price;n\nx;1,5;2\ny;2,5;3\n", "item|price|n / x|1.5|2 / y|2.5|3"),
        ("id,tags\n1,a;b\n2,c;d\n", "id|tags / 1|a;b / 2|c;d"),
        ("name;n\nLee, Ann;1\nWu, Bo;2\n", "name|n / Lee, Ann|1 / Wu, Bo|2"),
        ("price\n1,5\n2,25\n3\n", "price / 1.5 / 2.25 / 3"),
        ("name\nLee, Ann\nWu, Bo\n", "name / Lee, Ann / Wu, Bo"),
        ("full name\nAnn Lee\n\"\"\nBo Wu\n", "full name / Ann Lee /  / Bo Wu"),
    ]);
}

#[test]
fn headers_are_found_completed_or_invented() {
    assert_grids(&[
        ("Ann,1\nBo,2\n", "column_1|column_2 / Ann|1 / Bo|2"),
        ("Ann,2000\nBo,3500\n", "column_1|column_2 / Ann|2000 / Bo|3500"),
        ("1,2,3\n4,5,6\n", "column_1|column_2|column_3 / 1|2|3 / 4|5|6"),
        ("Report\n\nAnn,1\nBo,2\n", "column_1|column_2 / Ann|1 / Bo|2"),
        ("land,2019,2020\nA,5,6\nB,7,8\n", "land|2019|2020 / A|5|6 / B|7|8"),
        ("team,1,2,3\nA,7,0,3\nB,0,0,7\n", "team|1|2|3 / A|7|0|3 / B|0|0|7"),
        (",n\nAnn,1\nBo,2\n", "column_1|n / Ann|1 / Bo|2"),
        ("a,a,a_2,,a\n1,2,3,4,5\n", "a|a_3|a_2|column_4|a_4 / 1|2|3|4|5"),
        ("\"Peak\nUS\",n\n1,2\n", "Peak US|n / 1|2"),
        ("# of cars,n\n1,2\n", "# of cars|n / 1|2"),
        (",Old,,New,\nname,x,y,x,y\nAnn,1,2,3,4\n", "name|Old x|Old y|New x|New y / Ann|1|2|3|4"),
        ("\"a\",\"b\"\n\"1\",5,6\n\"2\",7,8\n", "column_1|a|b / 1|5|6 / 2|7|8"),
        ("name,n\n", "name|n"),
    ]);
}

#[test]
fn sparse_rows_stay_rows() {
    assert_grids(&[
        ("name,n,x\nNorth,,\nAnn,1,2\nSouth,,\nBo,2,3\n", "name|n|x / North|| / Ann|1|2 / South|| / Bo|2|3"),
        ("name,n\nAnn,1\nUpdated plan,\n", "name|n / Ann|1 / Updated plan|"),
        ("name,n\nChad,1\nRepublic of the Congo,\n", "name|n / Chad|1 / Republic of the Congo|"),
        ("name,n\nAnn,1\n\nBo,absent\nCy,3\n", "name|n / Ann|1 / Bo|absent / Cy|3"),
        ("```,b\nc,d\n```,e\n", "```|b / c|d / ```|e"),
        ("name,n\nAnn,1\nBo Wu\n", "name|n / Ann|1 / Bo Wu|"),
        ("name,n\nAnn,TBA\nBo,2\nCy,3\n", "name|n / Ann|TBA / Bo|2 / Cy|3"),
        ("name,n\nAnn,1\nBo,2,checked\n", "name|n|column_3 / Ann|1| / Bo|2|checked"),
        ("name,n\nAnn,1,x\nBo,2,y\n", "name|n|column_3 / Ann|1|x / Bo|2|y"),
    ]);
}

#[test]
fn careless_quoting_loses_nothing() {
    assert_grids(&[
        ("a,n\n\"x\r\ny, \"\"z\"\"\",1\n", "a|n / x\ny, \"z\"|1"),
        ("a,n\n5\" pipe,1\n6\" pipe,2\n", "a|n / 5\" pipe|1 / 6\" pipe|2"),
        ("a,n\n\"Big\" Al,1\n", "a|n / \"Big\" Al|1"),
        ("a,n\n\"say \"hi\", twice\",1\n", "a|n / say \"hi\", twice|1"),
        ("a,n\n\"say \\\"hi\\\", twice\",1\n", "a|n / say \"hi\", twice|1"),
        ("a,n\n\"C:\\\",1\n", "a|n / C:\\|1"),
        ("a\tn\n\"open\t1\nb\t2\n", "a|n / \"open|1 / b|2"),
    ]);
}

#[test]
fn an_unclosed_quote_is_ambiguous_until_fixed() {
    for text in ["a,n\nx,1\n\"y,2\nz,3\n", "a,n\nx,1\n\"y,2\n\"z\",3\n"] {
        let table = read(text);
        let note = notes(&table, NoteKind::Ambiguous)[0];
        assert_eq!((note.line, &note.column), (Some(2), &None));
        let table = fixed(text, &table, note, 0);
        assert_eq!(grid(&table), "a|n / x|1 / \"y|2 / z|3");
        assert!(notes(&table, NoteKind::Ambiguous).is_empty());
    }
}

#[test]
fn a_separator_inside_a_value_is_ambiguous() {
    for text in ["a,n\nx,850\ny,18,200.00\nz,5\n", "a,n\nx,1\nLee, Ann,2\nz,3\nw,4\n"] {
        let table = read(text);
        let note = notes(&table, NoteKind::Ambiguous)[0];
        assert_eq!(note.line, Some(2));
        assert!(notes(&fixed(text, &table, note, 0), NoteKind::Ambiguous).is_empty());
    }
}

#[test]
fn options_override_the_layout() {
    let with = |text, keywords| grid(&try_read(text, keywords).unwrap());
    assert_eq!(with("Ann,1\nBo,2\n", json!({"header": 1})), "Ann|1 / Bo|2");
    assert_eq!(with("a,b\nc,d\n", json!({"header": false})), "column_1|column_2 / a|b / c|d");
    assert_eq!(with("x,y\na,b\nc,d\n", json!({"header": 2})), "a|b / c|d");
    assert_eq!(with("a,b;c\n1,2;3\n", json!({"separator": ","})), "a|b;c / 1|2;3");
    assert_eq!(with("a   b\n x  1 \n", json!({"separator": " "})), "a|b / x|1");
    assert_eq!(with("a,b\n\"x\",1\n", json!({"quote": ""})), "a|b / \"x\"|1");
    assert_eq!(with("a,b\nx,1\nSource: y\n", json!({"keep": ["Source: y"]})), "a|b / x|1 / Source: y|");
}

#[test]
fn wrong_options_are_errors_that_name_them() {
    for (keywords, expected) in [
        (json!({"header": 0}), "header=1"),
        (json!({"header": 99}), "Line 99"),
        (json!({"separator": "ab"}), "one ASCII character"),
        (json!({"encoding": "klingon"}), "not a known encoding"),
        (json!({"types": {"dya": "text"}}), "\"day\""),
        (json!({"dates": {"day": "%m/%d/%Y"}}), "\"27/03/2025\" on line 2"),
        (json!({"dates": {"n": "%Q"}}), "doesn't fit"),
    ] {
        let message = try_read("day,n\n27/03/2025,1\n", keywords).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn export_details_are_not_taken_for_the_header() {
    let clean = "name|day|n|m / Ann|2024-01-02|1|5 / Bo|2024-01-03|2|7";
    assert_grids(&[
        ("Report,,,\nRun on,2024-02-01,,\n,,,\nname,day,n,m\nAnn,2024-01-02,1,5\nBo,2024-01-03,2,7\n", clean),
        ("Report,,,\nRun on,2024-02-01,,\nname,day,n,m\nAnn,2024-01-02,1,5\nBo,2024-01-03,2,7\n", clean),
        ("Staff, March 2024\n\nname,role\nAnn,cook\nBo,pilot\n", "name|role / Ann|cook / Bo|pilot"),
    ]);
}

#[test]
fn lines_that_describe_the_columns_are_not_rows() {
    assert_grids(&[
        ("name,n\n----,-\nAnn,1\nBo,2\n", CLEAN),
        ("name,n\n,Persons\nAnn,1\nBo,2\n", CLEAN),
        ("name,n\nArea,Estimate!!Total\nAnn,1\nBo,2\n", CLEAN),
        (
            "name,n\nWho?,How many?\n\"{\"\"ImportId\"\":\"\"Q1\"\"}\",\"{\"\"ImportId\"\":\"\"Q2\"\"}\"\nAnn,1\nBo,2\n",
            CLEAN,
        ),
        (
            "id,Happy?,Uses,,Age\n,Response,Mail,Fax,Open-Ended Response\n7,Very,Mail,,34\n9,Not,,Fax,28\n",
            "id|Happy?|Mail|Fax|Age / 7|Very|Mail||34 / 9|Not||Fax|28",
        ),
        ("name,n\nWow!!,TBA\nBo,2\n", "name|n / Wow!!|TBA / Bo|2"),
    ]);
}

#[test]
fn trailers_with_values_are_not_rows() {
    let rows = "day,a,n,m\n2024-01-02,x,1,5\n2024-01-03,y,2,6\n2024-01-04,z,4,7\n";
    for trailer in [
        "\nOpening balance,,100,\nClosing balance,,107,\n",
        "TRL,3\n",
        "\nRecords:,3,,\nExported by:,Ann,,\n",
        "------------------\n",
        "__________\nSource: us\n",
        "\nFootnotes:\n1,Figures are final.\n",
    ] {
        let table = read(format!("{rows}{trailer}"));
        assert_eq!(grid(&table), grid(&read(rows)), "{trailer:?}");
        assert!(!notes(&table, NoteKind::SetAside).is_empty());
    }
    for row in ["Pending,w,9,9\n", "\nTotal:,,99,\n", "2024-01-05,Balance transfer,9,\n"] {
        assert_eq!(read(format!("{rows}{row}")).rows(), 4, "{row:?}");
    }
}

#[test]
fn a_second_table_is_ambiguous_until_one_is_chosen() {
    for title in ["", "By product,\n"] {
        let text = format!("name,n\nAnn,1\nBo,2\n\n{title}item,units\n{}", "desk,3\n".repeat(50));
        let table = read(&text);
        let note = notes(&table, NoteKind::Ambiguous)[0];
        let choices = [0, 1, 2].map(|fix| fixed(&text, &table, note, fix));
        assert_eq!(grid(&choices[0]), CLEAN);
        assert_eq!((choices[1].names().join("|").as_str(), choices[1].rows()), ("item|units", 50));
        assert!(choices[2].rows() > 52);
        assert!(choices.iter().all(|table| notes(table, NoteKind::Ambiguous).is_empty()));
    }
    assert_grids(&[("name,n\nAnn,1\nBo,2\n\nname,n\nCy,3\nDi,4\n", "name|n / Ann|1 / Bo|2 / Cy|3 / Di|4")]);
}

#[test]
fn row_names_do_not_shift_the_header_silently() {
    for text in ["a\tb\nAnn\t1\t5\nBo\t2\t7\n", "\"a\",\"b\"\n\"Ann\",1,5\n\"Bo\",2,7\n"] {
        let table = read(text);
        let table = fixed(text, &table, notes(&table, NoteKind::Ambiguous)[0], 1);
        assert_eq!(grid(&table), "column_1|a|b / Ann|1|5 / Bo|2|7");
        assert!(notes(&table, NoteKind::Ambiguous).is_empty());
    }
}
