use gridsched_tests::gridsched;

/// The verdicts are those of independent prototypes of the five models.
#[test]
fn all_five_papers_are_judged_and_drawn() {
    let folder = tempfile::tempdir().unwrap();
    let findings = gridsched!("reproduce", "--json", "--out", folder.path()).json();
    let claims = findings["claims"].as_array().unwrap();
    for (paper, words, verdict) in [
        ("load-sharing", "CRSS ignores the gap", "holds"),
        ("load-sharing", "A hierarchy beats central dispatch", "does not hold"),
        ("load-sharing", "A slow cluster lags", "holds in part"),
        ("load-sharing", "With few tasks", "does not hold"),
        ("load-sharing", "CRSS collapses", "does not hold"),
        ("rescheduling", "recovers from a fault", "holds"),
        ("replication", "N out of M agrees", "holds"),
        ("replication", "rescheduling wins if outages are frequent", "holds"),
        ("bricks", "response rises and cost falls", "holds"),
        ("bricks", "The table's response", "calibrated"),
        ("datagrid", "38.575", "holds"),
        ("datagrid", "best of the five", "does not hold"),
    ] {
        let claim = claims.iter().find(|it| it["claim"].as_str().unwrap().contains(words)).unwrap();
        assert!(claim["paper"] == paper && claim["verdict"] == verdict, "{claim}");
    }
    assert!(claims.iter().all(|claim| !claim["our_value"].as_str().unwrap().contains("NaN")));

    let figures = findings["figures"].as_array().unwrap();
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), figures.len());
    for figure in figures {
        let series = figure["chart"]["series"].as_array().unwrap();
        assert!(series.iter().any(|it| it["y"].as_array().unwrap().len() > 1), "{figure}");
    }
}

#[test]
fn an_unknown_paper_is_refused() {
    gridsched!("reproduce", "brics").assert_refused(&["did you mean `bricks`?"]);
}
