//! The readers, on real files and on small ones with one feature each.

use gridsched::{Source, Workflow};
use gridsched_tests::{assert_close, data};

fn read(text: &str) -> Result<Workflow, String> {
    Workflow::read(&Source::new("w", text)).map_err(|fault| fault.to_string())
}

/// Such as `a=1 b=2 a>b:10`.
fn outline(text: &str) -> String {
    let workflow = read(text).unwrap();
    let id = |task: u32| &workflow.ids()[task as usize];
    let tasks = workflow.ids().iter().zip(workflow.work()).map(|(id, work)| format!("{id}={work}"));
    let edges = workflow.edges().iter().map(|e| format!("{}>{}:{}", id(e.from), id(e.to), e.bytes));
    tasks.chain(edges).collect::<Vec<_>>().join(" ")
}

#[test]
#[ignore = "needs GRIDSCHED_DATA"]
fn real_files_give_their_published_counts() {
    for (name, tasks, edges, totals) in [
        ("1000genome-chameleon-4ch-100k-001.json", 104, 152, Some((8609.878, 40566065_u64))),
        ("blast-chameleon-small-001.json", 43, 120, Some((382.913, 794))),
        ("bwa-chameleon-small-001.json", 104, 400, Some((379.989, 17612492))),
        ("cycles-chameleon-1l-1c-9p-001.json", 67, 97, Some((862.699, 1716598))),
        ("epigenomics-chameleon-hep-2seq-100k-001.json", 119, 144, Some((2898.667, 1116815601))),
        ("montage-chameleon-2mass-01d-001.json", 103, 231, Some((362.633, 1238267911))),
        ("rnaseq-dirt02-001.json", 197, 451, Some((2580.360, 681250099))),
        ("seismology-chameleon-100p-001.json", 101, 100, Some((71.893, 605920))),
        ("soykb-chameleon-10fastq-10ch-001.json", 96, 194, Some((11814.517, 22288969))),
        ("srasearch-chameleon-30a-001.json", 64, 92, Some((50375.156, 41225091715))),
        ("taxprofiler-dirt02-001.json", 127, 246, Some((3398.646, 2579254622))),
        (
            "epigenomics-chameleon-ilmn-2seq-50k-001.v1.3.json",
            515,
            639,
            Some((8790.647, 2862704002)),
        ),
        ("cybershake-100.xml", 100, 192, Some((2236.61, 27390103012))),
        ("inspiral-100.xml", 100, 119, Some((21023.96, 38729634))),
        ("daggen-100-0.25-0.9-0.3-2.dot", 102, 130, None),
        ("daggen-100-0.5-0.9-0.10-2.dot", 102, 142, None),
        ("robot.stg", 90, 135, Some((2483.0, 0))),
        ("sparse.stg", 98, 177, Some((1936.0, 0))),
    ] {
        let workflow =
            read(&std::fs::read_to_string(data("workflows").join(name)).unwrap()).unwrap();
        assert_eq!((workflow.ids().len(), workflow.edges().len()), (tasks, edges), "{name}");
        assert_eq!(workflow.warnings().next(), None);
        if let Some((work, bytes)) = totals {
            assert_close(workflow.work().iter().sum(), work, 2e-6);
            assert_eq!(workflow.edges().iter().map(|edge| edge.bytes as u64).sum::<u64>(), bytes);
        }
    }
}

const VERSION_1_5: &str = r#"{"workflow": {
    "specification": {
        "tasks": [{"id": "A", "name": "same", "children": ["B"], "outputFiles": ["x", "y"]},
                  {"id": "B", "name": "same", "parents": ["A"], "inputFiles": ["x", "z", "x"]}],
        "files": [{"id": "x", "sizeInBytes": 10000000}, {"id": "y", "sizeInBytes": 5000000},
                  {"id": "z", "sizeInBytes": 7}]},
    "execution": {"tasks": [{"id": "B", "runtimeInSeconds": 2}, {"id": "A", "runtimeInSeconds": 1}]}}}"#;

const VERSION_1_0: &str = r#"{"workflow": {"jobs": [
    {"name": "A", "id": "1", "runtime": 1, "parents": [], "files": [
        {"name": "x", "size": 10000000, "link": "output"}, {"name": "y", "size": 5000000, "link": "output"}]},
    {"name": "B", "id": "2", "runtime": 2, "cores": 1.0, "parents": ["A"], "files": [
        {"name": "x", "size": 10000000, "link": "input"}, {"name": "z", "size": 7, "link": "input"}]}]}}"#;

const DAX_2: &str = r#"<adag xmlns="http://pegasus.isi.edu/schema/DAX">
    <job id="A" runtime="1"><uses file="x" link="output" size="10000000"/><uses file="y" link="output" size="5000000"/></job>
    <job id="B" runtime="2"><uses file="x" link="input" size="99"/><uses file="z" link="input" size="7"/></job>
    <child ref="B"><parent ref="A"/><parent ref="A"/></child></adag>"#;

#[test]
fn an_edge_carries_what_the_parent_writes_and_the_child_reads() {
    let version_1_3 = VERSION_1_0.replace("jobs", "tasks");
    let version_1_4 =
        version_1_3.replace("runtime", "runtimeInSeconds").replace("size", "sizeInBytes");
    let dax_3 = DAX_2
        .replace("file=", "name=")
        .replace(r#" runtime="2">"#, r#"><profile key="runtime">2</profile>"#);
    for text in [VERSION_1_5, VERSION_1_0, &version_1_3, &version_1_4, DAX_2, &dax_3] {
        assert_eq!(outline(text), "A=1 B=2 A>B:10000000", "{text}");
        assert_eq!(outline(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), outline(text));
    }
    assert_eq!(outline(&VERSION_1_0.replace(r#"["A"]"#, r#"["1"]"#)), "1=1 2=2 1>2:10000000");
    let elsewhere =
        version_1_4.replace(r#""link": "input""#, r#""path": "/other/", "link": "input""#);
    assert_eq!(outline(&elsewhere), "A=1 B=2 A>B:0");
}

#[test]
fn dot_is_read_as_graphviz_reads_it() {
    for (text, want) in [
        ("digraph { a [size=1]; b [size=2]; a -> b }", "a=1 b=2 a>b:0"),
        (
            "// daggen\ndigraph G {\n 1 -> 2 [size =\"5\"]\n 1 [size=\"2.5e+1\", alpha=\"0.1\"]\n 2 [size=1e-1]\n}",
            "1=25 2=0.1 1>2:5",
        ),
        (
            "digraph { node [size=3] edge [size=4] a->b->c; b [Weight=5] }",
            "a=3 b=5 c=3 a>b:4 b>c:4",
        ),
        (
            "strict digraph \"g\" { rankdir=LR /* x */ a -> { b c } [size=2]; subgraph s { b:n -> \"d e\" } }",
            "a=1 b=1 c=1 d e=1 a>b:2 a>c:2 b>d e:0",
        ),
        (
            "digraph { a [label=<<b>x</b>>, size=1] b [label=\"\\\"]\" size=1] a->b [size=1] a->b [size=2] }",
            "a=1 b=1 a>b:3",
        ),
        ("strict digraph { a -> b [size=100]; a -> b [size=100] }", "a=1 b=1 a>b:100"),
        ("strict digraph { a -> b [size=5]; edge [size=7]; a -> b }", "a=1 b=1 a>b:5"),
        (
            "digraph { a -> b [key=k size=5]; a -> b [key=k size=6]; a -> b [size=1] }",
            "a=1 b=1 a>b:7",
        ),
        (r#"digraph { "a" + "\"b" [size="1" + "000"] }"#, "a\"b=1000"),
        ("digraph { subgraph s { a; b } c -> subgraph s {} }", "a=1 b=1 c=1 c>a:0 c>b:0"),
        ("digraph { subgraph s { node [size=2] } a [size=1] subgraph s { b } }", "a=1 b=2"),
        (
            "digraph { { { a } b } -> c; subgraph s { d } { c -> subgraph s {} } }",
            "a=1 b=1 c=1 d=1 a>c:0 b>c:0",
        ),
        ("digraph { edge [size=500]; a -> b [weight=2] }", "a=1 b=1 a>b:500"),
        ("digraph { \"ab\\\ncd\" [size=4]; x [size=1]; \"abcd\" -> x }", "abcd=4 x=1 abcd>x:0"),
        (r#"digraph { a -> b [size="-1"] }"#, "a=1 b=1 a>b:0"),
        (r#"digraph { node [label="\N", size=3] a [size=""] a -> b }"#, "a=0 b=3 a>b:0"),
        ("digraph { a [size=2]; b [size=3]; a [size=5] }", "a=5 b=3"),
    ] {
        assert_eq!(outline(text), want);
    }
}

#[test]
fn a_file_with_one_producer_implies_an_edge() {
    let undeclared = DAX_2.split("<child").next().unwrap().to_owned() + "</adag>";
    let version_1_4 = VERSION_1_0.replace("jobs", "tasks").replace(r#"["A"]"#, "[]");
    let version_1_6 = VERSION_1_5.replace(r#"["A"]"#, "[]").replace(r#"["B"]"#, "[]");
    let version_1_6 = version_1_6.replace(r#""files""#, r#""metrics": {"numTasks": 2}, "files""#);
    for text in [&undeclared, &version_1_4, &version_1_6] {
        assert_eq!(outline(text), "A=1 B=2 A>B:10000000", "{text}");
    }
    let job = |id, link| format!(r#"<job id="{id}"><uses name="f" {link} size="9"/></job>"#);
    let [a, b, c] = [job("a", "link='output'"), job("b", ""), job("c", "link='input'")];
    let chain = "<child ref='b'><parent ref='a'/></child><child ref='c'><parent ref='b'/></child>";
    assert_eq!(outline(&format!("<adag>{a}{b}{c}{chain}</adag>")), "a=1 b=1 c=1 a>b:0 a>c:9 b>c:0");

    let backwards = format!("<adag>{a}{c}<child ref='a'><parent ref='c'/></child></adag>");
    let two_writers = format!("<adag>{a}{}{c}</adag>", job("b", "link='output'"));
    for (text, want, warning) in [
        (backwards, "a=1 c=1 c>a:0", "a cycle"),
        (two_writers, "a=1 b=1 c=1", "several tasks write"),
    ] {
        assert_eq!(outline(&text), want);
        assert!(read(&text).unwrap().warnings().any(|it| it.contains(warning)), "{text}");
    }
}

#[test]
fn stg_comes_with_and_without_transfer_costs() {
    assert_eq!(outline("1\n0 0 0\n1 7 1 0\n2 0 1 1\n# CP Length : 7"), "0=0 1=7 2=0 0>1:0 1>2:0");
    assert_eq!(outline("3\n0 0 0\n1 7 1\n0 4\n2 0 2\n0 5\n1 6\n"), "0=0 1=7 2=0 0>1:4 0>2:5 1>2:6");
}

#[test]
fn what_is_assumed_is_said() {
    let warnings = |text: &str| read(text).unwrap().warnings().collect::<Vec<_>>().join("\n");
    let negative = DAX_2.replace(r#"runtime="1""#, r#"runtime="-1""#).replace("10000000", "-5");
    assert_eq!(outline(&negative), "A=0 B=2 A>B:0");
    assert_eq!(
        warnings(&negative),
        "w: negative run times count as 0: `A`\nw: negative sizes count as 0: `x`"
    );
    assert_eq!(
        warnings("digraph { a -> b }"),
        "w: tasks with no run time count as 1: `a` and 1 more"
    );
    assert_eq!(
        warnings("digraph { a [size=3] a -> b }"),
        "w: tasks with no run time count as 0: `b`"
    );
    assert!(warnings("digraph { a -> b [label=100] }").contains("no edge has a `size`"));
    assert_eq!(warnings("digraph { node [size=1] a -> b [penwidth=2] }"), "");
    assert!(
        warnings(&VERSION_1_5.replace(r#""id": "x""#, r#""id": "w""#))
            .contains("files with no size")
    );
}

#[test]
fn faults_are_named_with_their_place() {
    let deep = format!("digraph {}", "{".repeat(100_000));
    for (text, start) in [
        (
            "digraph { s -> a -> b -> c -> a; c -> e }",
            "w:1:16: the tasks form a cycle: a -> b -> c -> a",
        ),
        ("digraph { a -> a }", "w:1:11: the tasks form a cycle: a -> a"),
        ("pegasus: '5.0'\njobs: []", "w:1:1: this is Pegasus 5 YAML"),
        ("digraph { a [size=-1] }", "w:1:11: task `a`: an amount of work cannot be negative"),
        ("digraph { a [size=\"1,5\"] }", "w:1:20: `1,5` is not a number"),
        ("digraph { a -> b", "w:1:17: expected a name, found the end of the file"),
        ("graph { a -- b }", "w:1:1: expected `digraph`"),
        (&deep, "w:1:74: subgraphs nest more than 64 deep"),
        (&VERSION_1_5.replace(r#"["A"]"#, r#"["Q"]"#), "w:4:60: unknown parent `Q`"),
        (
            &VERSION_1_5.replace(r#""id": "B", "name""#, r#""id": "A", "name""#),
            "w:4:27: the task id `A` is repeated",
        ),
        (&VERSION_1_5[..50], "w:3:"),
        (r#"{"workflow": {}}"#, "w:1:1: `workflow` has no `specification`"),
        (&DAX_2.replace(r#"ref="A""#, r#"ref="C""#), "w:4:33: unknown parent `C`"),
        ("<platform/>", "w:1:1: the root is <platform>"),
        ("5\n0 0 0\n1 1 1 0", "w:1:1: the file declares 5 tasks but has 2 rows"),
        ("2\n0 0 0\n1 1 2 0", "w:3:1: task `1` has 2 parents but lists 1"),
        ("", "w:1:1: this is not a workflow file"),
    ] {
        let message = read(text).unwrap_err();
        assert!(message.starts_with(start), "{message}\nshould start {start}");
    }
}

#[test]
fn a_file_cut_short_anywhere_is_refused() {
    for text in [VERSION_1_5, DAX_2, "digraph { \"é\" -> { b } [size=1e+3, label=<é>] /* é */ }"]
    {
        for (end, _) in text.char_indices() {
            assert!(read(&text[..end]).is_err(), "{}", &text[..end]);
        }
    }
}
