use gridsched_tests::gridsched;

/// The expected verdicts follow from independent prototypes of the five models, which ran the first
/// of each chosen value and both readings of the weak cluster.
#[test]
fn all_five_papers_are_judged_and_drawn() {
    let folder = tempfile::tempdir().unwrap();
    let findings = gridsched!("reproduce", "--json", "--out", folder.path()).json();
    let claims = findings["claims"].as_array().unwrap();
    let find =
        |words| claims.iter().find(|it| it["claim"].as_str().unwrap().contains(words)).unwrap();
    for (paper, words, verdict) in [
        ("load-sharing", "The gap does not affect CRSS", "holds"),
        ("load-sharing", "barely affects CRSS-SW", "depends on"),
        ("rescheduling", "recovers from a fault", "holds"),
        ("replication", "N out of M agrees", "holds"),
        ("bricks", "A smaller Opt costs more", "holds"),
        ("bricks", "The table's response", "calibrated"),
        ("bricks", "The table's failures", "does not hold"),
        ("datagrid", "38.575", "holds"),
        ("datagrid", "replication is effective", "holds"),
    ] {
        let claim = find(words);
        assert!(claim["paper"] == paper && claim["verdict"] == verdict, "{claim}");
    }
    for (words, setting, verdict) in [
        ("barely affects CRSS-SW", "slower nodes", "does not hold"),
        ("barely affects CRSS-SW", "fewer nodes", "holds"),
        ("AWFSS beats CRSS when", "slower nodes", "does not hold"),
        ("AWFSS beats CRSS when", "slower nodes, share = 1/256", "holds"),
        ("With few tasks, CRSS-SW", "fewer nodes", "does not hold"),
        ("often down, rescheduling beats", "fixed run times", "holds"),
    ] {
        let trials = find(words)["trials"].as_array().unwrap();
        let trial = trials.iter().find(|trial| trial["setting"] == setting).unwrap();
        assert_eq!(trial["verdict"], verdict, "{words}: {trial}");
    }
    for claim in claims {
        let source = claim["source"].as_str().unwrap();
        assert!(source.contains("section") || source.contains("slide"), "{claim}");
        assert!(!claim.to_string().contains("NaN"), "{claim}");
        if claim["verdict"] == "depends on" {
            assert!(claim["depends_on"][0].is_string() && claim["turns"][0].is_string(), "{claim}");
        } else {
            let trials = claim["trials"].as_array().unwrap();
            assert!(trials.iter().all(|trial| trial["verdict"] == claim["verdict"]), "{claim}");
        }
    }

    let figures = findings["figures"].as_array().unwrap();
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), figures.len());
    for figure in figures {
        let series = figure["chart"]["series"].as_array().unwrap();
        assert!(series.iter().any(|it| it["y"].as_array().unwrap().len() > 1), "{figure}");
    }
}

#[test]
fn the_terminal_gives_the_source_and_where_a_verdict_turns() {
    let folder = tempfile::tempdir().unwrap();
    let text = gridsched!("reproduce", "datagrid", "--out", folder.path()).stdout;
    for line in [
        "verdict  depends on centre's speed",
        "it holds, but does not hold if centre's speed = 1.5 T0 or 2 T0 or 3 T0",
        "source  slide \"Conclusions\"",
        "chosen  overload bound = 0.4, 0.25, 0.6;",
    ] {
        assert!(text.contains(line), "{line} is not in {text}");
    }
}

#[test]
fn an_unknown_paper_is_refused() {
    gridsched!("reproduce", "brics").assert_refused(&["did you mean `bricks`?"]);
}
