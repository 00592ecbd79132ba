//! Markdown, the data viewer's text, gzip and JSON.

use std::io::Write;

use servescope_results::formats::import::Topic;

use crate::{attempt, caveats, read, rows, topics};

#[test]
fn a_document_gives_each_of_its_tables_and_errors_name_its_lines() {
    let table = |figure| format!("| Users | Output<br>tok/s |\n|--|--:|\n| 8 | **{figure}** |\n\n");
    let document = format!(
        "# FP8\n\n{}# FP4\n\n{}# Cost\n\n| a | b |\n|-|-|\n| 1 | 2 |\n",
        table("90"),
        table("120")
    );
    let found = attempt(&*document, &[]);
    assert!(topics(&found).contains(&Topic::OtherTables));
    assert_eq!(
        rows(&found.result.unwrap().table),
        ["90 other_settings=table=FP8", "120 other_settings=table=FP4"]
            .map(|rest| format!("concurrency=8 output_tok/sec={rest}"))
    );
    let error = attempt(document.replace("120", "lots"), &[]).result.unwrap_err().to_string();
    assert!(
        error.starts_with("line 11, column Output tok/s of \"FP4\": \"lots\" is not"),
        "{error}"
    );
}

#[test]
fn a_page_of_the_data_viewer_gives_its_rows_and_says_if_it_has_only_some() {
    let page = "Datasets:\nSplit (1)\nmodel stringclasses 2\nvalues | isl int64 0 8k | output_tok/sec float64 90 1.2k ⌀ |\n\
        |---|---|---|\na | 1,000 | 1,200 |\nb, c | 8,000 | null |\nEnd of preview. Expand\n";
    let found = attempt(page, &[]);
    assert!(found.warnings[0].to_string().contains("only a part"));
    assert_eq!(
        rows(&found.result.unwrap().table),
        ["model=a isl=1000 output_tok/sec=1200", "model=b, c isl=8000"]
    );
}

#[test]
fn gzip_and_json_give_what_the_plain_table_gives() {
    let plain = "Users;Median TTFT (s)\n8;0,25\n";
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(plain.as_bytes()).unwrap();
    let packed = packed.finish().unwrap();
    for file in
        [plain.into(), packed.clone(), br#"[{"Users": 8, "Median TTFT (s)": 0.25}]"#.to_vec()]
    {
        assert_eq!(
            rows(&attempt(file, &[]).result.unwrap().table),
            ["concurrency=8 ttft_median=250"]
        );
    }
    assert!(attempt(&packed[..20], &[]).result.unwrap_err().to_string().contains("gzip"));
}

#[test]
fn a_refusal_names_the_real_cause() {
    for (file, cause) in [
        (&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], "it is a .png file"),
        (b"PK\x03\x04\x14\0\0\0\0\0", "it is a .zip file, which is not read here. Unpack it"),
        (b"```json\n{\"completed\": 1}\n```\n", "line 1: \"```json\" is no JSON"),
        (
            br#"{"hw": "b200", "infmax_model_prefix": "m", "figures": {}}"#,
            "a layout that this servescope",
        ),
        (b"Input,Output tok/s\n1K,90\n", "\"1K\" could count in 1,000s or in 1,024s"),
    ] {
        let error = attempt(file, &[]).result.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn the_tables_of_one_document_are_joined_or_kept_apart() {
    let table =
        |title, heading, row| format!("## {title}\n|Users|{heading}|\n|--|--|\n|{row}|\n\n");
    let models = table("70B", "Output tok/s", "1|9") + &table("8B", "Output tok/s", "8|500");
    assert!(read(&models, &[])[1].contains("other_settings=table=8B"));
    assert!(read(&models, &["table=model"])[1].contains("model=8B"));
    let figures = table("Output", "Output tok/s", "1|9") + &table("Wait", "P99 TTFT (ms)", "1|80");
    assert_eq!(read(&figures, &[]), read("Users,Output tok/s,P99 TTFT (ms)\n1,9,80\n", &[]));
    let malformed = models + "|Users|Output tok/s|Note|\n|--|--|\n|1|2|3|\n";
    assert!(caveats(&attempt(malformed, &[])).contains("some of its tables were left out"));
}

#[test]
fn a_markdown_cell_is_not_read_as_another_number() {
    for (rows, cause) in [
        ("|1|455|\n|8|1.312|", "could be a decimal or a number of thousands"),
        ("|1|1500[3](#note)|", "is not a number"),
        ("|1|2|90|", "the header has 2 cells and this row 3"),
    ] {
        let file = format!("|Users|Output tok/s|\n|--|--|\n{rows}\n");
        let error = attempt(file, &[]).result.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_documents_tables_share_its_decimal_mark_and_keep_their_outer_titles() {
    let table = |model, row| {
        format!("## {model}\n### H100\n|Engine|Users|Output tok/s|\n|--|--|--|\n|{row}|\n\n")
    };
    let page =
        "# Results\n".to_owned() + &table("8B", "vllm[^1]|8|2,500") + &table("70B", "vllm|8|13.5");
    let rows = read(&page, &[]);
    for part in ["backend=vllm ", "table=8B-H100", "output_tok/sec=2500"] {
        assert!(rows[0].contains(part), "{rows:?}");
    }
}
