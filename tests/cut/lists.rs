//! Cut lists, as programs and people write them.

use crate::Folder;

const CUTS: [[f64; 2]; 2] = [[1.5, 2.0], [4.0, 6.5]];
const LIST: &str = "a.wav --cuts list";

#[test]
fn every_way_to_write_a_list_gives_the_same_cuts() {
    let folder = Folder::saying(&[]);
    let lists = [
        "1.500000\t2.000000\tum, uh\r\n\\\t100.0\t900.0\r\n3.0\t3.0\tpoint\r\n4.000000\t6.500000\t7\r\n",
        "1,500000\t2,000000\t\r4,000000\t6,500000\t\r",
        "\u{feff}sep=;\nEpisode 12;;\n;;\nNote;End (s);Start (s)\n\"a;b\";2;1,5\n;;\nx;6,5;4\n",
        "#,start_ms,duration_ms\n1,1500,500\n2,\"4,000.0\",2500\n",
        "\"1,5\",\"2,0\"\n4,6.5,cough\n",
        "My cuts, 2nd try\n\n- 0:04 to 0:06.5 cough\n# done\n1.5s-2 s: um\n",
        "00:00:01,500 --> 00:00:02,000\n00:00:04,000 --> 00:00:06,500\n",
        "| Start | End |\n|---|---|\n| 1.5 | 2 |\n| 4 | 6.5 |\n",
        "```\n１．５～２秒\n０：０４　６．５\n```\n",
        "note,start,end\r\n\"um,\nthen \"\"uh\"\"\n\nagain\",1.5,2\r\nx,4,6.5\r\n",
        "1.5\t2\t\"so I\n4\t6.5\tsaid\"\n",
        "5 6.5 0\n1.5 2 0\n4 5.5 0\n4.2 4.4 0\n",
    ];
    for list in lists {
        folder.write("list", list);
        assert_eq!(folder.listed(LIST), CUTS, "{list}");
    }
    let utf16 = "\u{feff}1.5\t2\n4\t6.5\n".encode_utf16().flat_map(u16::to_le_bytes);
    folder.write("list", utf16.collect::<Vec<_>>());
    assert_eq!(folder.listed(LIST), CUTS);
}

#[test]
fn a_doubtful_line_is_named_and_nothing_is_cut() {
    let folder = Folder::saying(&[]);
    let lists = [
        ("1 2\n4 soon\n", "line 2: \"4 soon\" has no start and end"),
        ("1.5 two\n4 5\n", "line 1"),
        ("#N/A\t2.5\n4\t5\n", "line 1"),
        ("no times at all\n", "line 1"),
        ("3 2\n", "not a stretch of time"),
        ("-1 2\n", "not a stretch of time"),
        ("1 NaN\n", "line 1"),
        ("1 2\n\n8 20\n", "line 3: 8 to 20 s runs past the end"),
        ("1\t4.5\t5.5\n", "three numbers"),
        ("1,5,2,5\n", "three numbers"),
        ("0.5\t0.7\n1,200\t1,300\n", "thousands"),
        ("0 10\n", "leave nothing"),
    ];
    for (list, cause) in lists {
        folder.write("list", list);
        folder.assert_refused(&format!("{LIST} -o b.wav"), cause);
    }
}

#[test]
fn each_list_that_is_written_can_be_applied() {
    let folder = Folder::saying(&[]);
    folder.write("list", "1.5 2 =SUM(A1)\n4 6.5\n");
    for name in ["b.txt", "b.csv", "b.edl"] {
        for options in ["", " --mute", " --fps 50"] {
            folder.cut(&format!("{LIST} -o {name}{options}"));
            assert_eq!(folder.listed(&format!("a.wav --cuts {name}")), CUTS, "{name}{options}");
        }
    }
    assert!(folder.text("b.csv").starts_with("start,end,label\n1.500000,2.000000,\"'=SUM(A1)\"\n"));
    let second = "002  AX       AA    C        00:00:02:00 00:00:04:00 00:00:01:25 00:00:03:25\n";
    assert!(folder.text("b.edl").contains(second));
}

#[test]
fn an_edl_rounds_each_cut_inwards() {
    let folder = Folder::saying(&[]);
    folder.write("list", "1.01 1.99\n3.01 3.05\n");
    folder.cut(&format!("{LIST} --fps 25 -o b.edl"));
    assert_eq!(folder.listed("a.wav --cuts b.edl"), [[1.04, 1.96]]);
}

#[test]
fn a_dry_run_gives_the_time_saved_and_writes_nothing() {
    let folder = Folder::saying(&[]);
    folder.write("list", "1.5 2 um\n");
    let (before, out) = (folder.file_count(), folder.cut(&format!("{LIST} --dry-run -o b.wav")));
    assert_eq!(out, "1.500000\t2.000000\tum\n# 1 cut, 0.50 s saved of 10.00 s\n");
    assert_eq!(folder.file_count(), before);
}

#[test]
fn an_edl_s_summary_counts_only_whole_frames() {
    let folder = Folder::saying(&[]);
    folder.write("cuts.txt", "1.01 1.19\n2.05 2.45");
    let list = folder.cut("a.wav --cuts cuts.txt --to edl --fps 10 --dry-run");
    assert!(list.contains("at 1.01 s: it fills no whole frame"), "{list}");
    assert!(list.ends_with("# 1 cut, 0.30 s saved of 10.00 s\n"), "{list}");
    assert!(list.contains("00:00:02:04 00:00:10:00 00:00:02:01 00:00:09:07"), "{list}");
}
