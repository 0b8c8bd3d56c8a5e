//! CSV and TSV.

use yodomi_formats::{Document, Error, ReadOptions};

use crate::clean::assert_cleans;
use crate::read::summary;
use crate::{cleaned, refusal, sample};

fn cleaned_csv(text: &str, columns: &[&str]) -> Result<String, Error> {
    let columns = columns.iter().map(|&name| name.into()).collect();
    let options = ReadOptions { columns, ..ReadOptions::default() };
    let document = Document::from_bytes(text.as_bytes(), "a.csv", &options)?;
    Ok(String::from_utf8(cleaned(document)).unwrap())
}

#[test]
fn speakers_and_times_come_from_their_columns() {
    assert_eq!(summary(sample("table.csv")), ["Ana ? um", "Bo ? we went there um"]);
    assert_eq!(summary(sample("whisper.tsv"))[1], "? 2.0-4.0 Uh, we we left.");
    assert_eq!(
        summary(
            "Interview 3;;;\n;;;\nSpeaker Name;Start Time (s);End Time (s);TEXT\nAna;0,5;00:02.0;\"a \"\"b\"\"\"\n;;;\n"
        ),
        ["Ana 0.5-2.0 a \"b\""]
    );
    assert_eq!(
        summary("word,start,duration\nwe,0,0.5\ngo,0.5,0.5\non,3,1\n"),
        ["? 0.0-1.0 we go", "? 3.0-4.0 on"]
    );
    assert_eq!(summary("0.5\t2.0\tum so\n"), ["? 0.5-2.0 um so"]);
}

#[test]
fn only_the_speech_is_cleaned() {
    assert_cleans(
        "speaker,text,code\nAna,um,1\nBo,\"Um, we we\nwent\",um\n",
        "speaker,text,code\nAna,,1\nBo,\"We\nwent\",um\n",
    );
    assert_cleans(
        "start\tend\ttext\n0\t900\t\"Um, go\n900\t1900\tgo on,\" he said\n",
        "start\tend\ttext\n0\t900\t\n900\t1900\t\"Go on,\" he said\n",
    );
    // Rows without times are independent.
    assert_cleans("id,text\n1,we go\n2,go on\n", "id,text\n1,we go\n2,go on\n");
}

#[test]
fn a_cell_stays_one_cell_and_text() {
    assert_cleans(
        "start,end,text\n0,1,if it rains\n1,2,\"um, we stay\"\n5,6,um \"so\" on\n9,10,um =1+2\n",
        "start,end,text\n0,1,\"if it rains,\"\n1,2,\"we stay\"\n5,6,\"\"\"so\"\" on\"\n9,10,'=1+2\n",
    );
    assert_eq!(cleaned_csv("text\num\nUm, yes\n", &[]).unwrap(), "text\n\"\"\nYes\n");
}

#[test]
fn the_column_is_found_or_chosen() {
    for (before, after) in [
        ("id,answer\n1,um we went there\n", "id,answer\n1,we went there\n"),
        ("Um,um we went there\nBo,uh yes\n", "Um,we went there\nBo,yes\n"),
        ("utterance,said\n1,um yes\n", "utterance,said\n1,yes\n"),
    ] {
        assert_eq!(cleaned_csv(before, &[]).unwrap(), after);
    }
    let two = "first,second\num we go,uh we stay\n";
    let message = cleaned_csv(two, &[]).unwrap_err().to_string();
    assert!(message.ends_with("give --column with one of \"first\", \"second\""), "{message}");
    assert_eq!(cleaned_csv(two, &["Second"]).unwrap(), "first,second\num we go,we stay\n");
    assert_eq!(cleaned_csv(two, &["2", "first"]).unwrap(), "first,second\nwe go,we stay\n");
    assert!(cleaned_csv(two, &["third"]).unwrap_err().to_string().contains("no column \"third\""));
}

#[test]
fn an_unclear_row_is_refused() {
    for (text, cause) in [
        (
            "speaker,text\nAna,yes\nBo,Um, no\n",
            "line 3: this row has 3 cells, and the table 2 columns",
        ),
        ("speaker,text\nAna,\"yes\nBo,no\n", "line 2: a cell begins with a quote"),
    ] {
        assert!(refusal("a.csv", text).contains(cause), "{}", refusal("a.csv", text));
    }
}
