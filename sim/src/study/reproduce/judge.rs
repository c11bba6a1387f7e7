//! Tests a statement under each setting of the values that we chose, and gives the verdict.

use super::choice::Setting;
use super::{Chosen, Claim, Trial, Verdict};

/// A claim that is not yet judged.
pub(super) struct Statement {
    claim: String,
    source: &'static str,
    paper_value: String,
    note: &'static str,
    cases: Cases,
}

/// What the checks of one trial range over.
#[derive(Clone, Copy)]
enum Cases {
    /// Cases that the claim covers, such as the points of a figure.
    Claimed,
    /// Numbers that the model was fitted to.
    Fitted,
    /// Random stand-ins for one input that the paper does not give, with that input's name.
    Samples(&'static str),
}

/// The result of a test under one setting.
pub(super) struct Evidence {
    our_value: String,
    checks: Vec<bool>,
}

impl Evidence {
    pub(super) fn new(our_value: String, checks: impl IntoIterator<Item = bool>) -> Self {
        Self { our_value, checks: checks.into_iter().collect() }
    }
}

/// A choice at one of its values.
#[derive(Clone, Copy)]
struct Change {
    name: &'static str,
    position: usize,
    label: &'static str,
}

/// The trials under one reading of the text.
struct Series {
    /// Its label is empty if the text has only one reading.
    reading: Change,
    /// Each trial, with the parameters that are not at their first value. The first has none.
    trials: Vec<(Vec<Change>, Trial)>,
}

impl Statement {
    pub(super) fn new(
        claim: impl Into<String>,
        source: &'static str,
        paper_value: impl Into<String>,
    ) -> Self {
        let (claim, paper_value) = (claim.into(), paper_value.into());
        Self { claim, source, paper_value, note: "", cases: Cases::Claimed }
    }

    pub(super) fn note(self, note: &'static str) -> Self {
        Self { note, ..self }
    }

    /// The model was fitted to these numbers, so the claim can fail but never hold.
    pub(super) fn fitted(self) -> Self {
        Self { cases: Cases::Fitted, ..self }
    }

    /// Each check is on a random stand-in for `input`. If they disagree, the claim depends on it.
    pub(super) fn sampling(self, input: &'static str) -> Self {
        Self { cases: Cases::Samples(input), ..self }
    }

    /// Runs `test` over the range of each choice that it reads. It must read the same choices
    /// each time, and at most one of them may be a reading of the text.
    pub(super) fn judge(self, criterion: &str, test: impl Fn(&Setting) -> Evidence) -> Claim {
        self.judge_dyn(criterion, &test)
    }

    /// Not generic, so that it is compiled once and not for each claim.
    fn judge_dyn(self, criterion: &str, test: &dyn Fn(&Setting) -> Evidence) -> Claim {
        let probe = Setting::default();
        test(&probe);
        let chosen = probe.into_chosen();
        let readings = chosen.iter().find(|choice| choice.is_reading);
        let only_reading = Change { name: "", position: 0, label: "" };
        let readings = readings.map_or(vec![only_reading], |choice| changes(choice).collect());
        let mut series: Vec<_> =
            readings.into_iter().map(|reading| Series { reading, trials: vec![] }).collect();
        let parameters: Vec<_> = chosen.iter().filter(|choice| !choice.is_reading).collect();
        for count in 0..=parameters.len() {
            // Vary one parameter at a time, then pairs and so on, until the verdict changes.
            if count > 1 && !self.deciding(&chosen, &series).is_empty() {
                break;
            }
            for Series { reading, trials } in &mut series {
                for changes in combinations(&parameters, count) {
                    let trial = self.trial(*reading, &changes, test);
                    trials.push((changes, trial));
                }
            }
        }
        let depends_on = self.deciding(&chosen, &series);
        let (verdict, turns) = match depends_on[..] {
            [] => (series[0].first().verdict, vec![]),
            _ => (Verdict::DependsOn, series.iter().map(|it| self.turn(it)).collect()),
        };
        let values =
            series.iter().map(|it| joined([it.reading.label, &it.first().our_value], ": "));
        let trials: Vec<_> = series.iter().flat_map(Series::trials).cloned().collect();
        Claim {
            claim: self.claim,
            source: self.source,
            paper_value: self.paper_value,
            our_value: values.collect::<Vec<_>>().join("; "),
            criterion: criterion.to_owned(),
            checks: trials.iter().map(|trial| trial.checks).sum(),
            passed: trials.iter().map(|trial| trial.passed).sum(),
            verdict,
            chosen,
            depends_on,
            turns,
            note: self.note,
            trials,
        }
    }

    fn trial(
        &self,
        reading: Change,
        changes: &[Change],
        test: &dyn Fn(&Setting) -> Evidence,
    ) -> Trial {
        let positions = changes.iter().chain([&reading]).map(|it| (it.name, it.position));
        let Evidence { our_value, checks } = test(&Setting::new(positions.collect()));
        let mut setting = joined([reading.label, &condition(changes)], ", ");
        if setting.is_empty() {
            setting = "the first choices".into();
        }
        let (passed, checks) = (checks.iter().filter(|&&passed| passed).count(), checks.len());
        let verdict = match self.cases {
            _ if passed == 0 => Verdict::DoesNotHold,
            Cases::Samples(_) if passed < checks => Verdict::DependsOn,
            _ if 2 * passed < checks => Verdict::DoesNotHold,
            Cases::Fitted => Verdict::Calibrated,
            _ if passed < checks => Verdict::HoldsInPart,
            _ => Verdict::Holds,
        };
        Trial { setting, our_value, checks, passed, verdict }
    }

    /// The names of all that changes the verdict.
    fn deciding(&self, chosen: &[Chosen], series: &[Series]) -> Vec<&'static str> {
        let verdicts = |series: &Series| series.trials().map(|it| it.verdict).collect::<Vec<_>>();
        let decides = |choice: &&Chosen| {
            series.iter().any(|it| match choice.is_reading {
                true => verdicts(it) != verdicts(&series[0]),
                false => it.exceptions().flat_map(|it| &it.0).any(|it| it.name == choice.name),
            })
        };
        let is_split = series.iter().flat_map(verdicts).any(|it| it == Verdict::DependsOn);
        let input = match self.cases {
            Cases::Samples(input) if is_split => Some(input),
            _ => None,
        };
        input.into_iter().chain(chosen.iter().filter(decides).map(|choice| choice.name)).collect()
    }

    /// Such as "with fewer nodes it holds, but does not hold if ramp = 0.25 or 1".
    fn turn(&self, series: &Series) -> String {
        let outcome = |trial: &Trial| match (trial.verdict, self.cases) {
            (Verdict::DependsOn, Cases::Samples(input)) => {
                format!("holds on {} of {} {input}s", trial.passed, trial.checks)
            }
            (verdict, _) => verdict.to_string(),
        };
        let mut others: Vec<_> = series.exceptions().collect();
        others.sort_by_key(|(_, trial)| trial.verdict as u8);
        let clauses = others.chunk_by(|a, b| outcome(&a.1) == outcome(&b.1)).map(|alike| {
            let of_one_choice =
                |a: &[Change], b: &[Change]| matches!((a, b), ([a], [b]) if a.name == b.name);
            let conditions = alike.chunk_by(|a, b| of_one_choice(&a.0, &b.0)).map(|values| {
                let further = values[1..].iter().map(|(changes, _)| changes[0].label);
                further.fold(condition(&values[0].0), |text, label| text + " or " + label)
            });
            format!("{} if {}", outcome(&alike[0].1), conditions.collect::<Vec<_>>().join(", or "))
        });
        let first = series.first();
        let exceptions = clauses.collect::<Vec<_>>().join("; and ");
        joined([&format!("with {} it {}", first.setting, outcome(first)), &exceptions], ", but ")
    }
}

impl Series {
    fn trials(&self) -> impl Iterator<Item = &Trial> {
        self.trials.iter().map(|(_, trial)| trial)
    }

    fn first(&self) -> &Trial {
        &self.trials[0].1
    }

    /// The trials whose verdict is not that of the first.
    fn exceptions(&self) -> impl Iterator<Item = &(Vec<Change>, Trial)> {
        self.trials.iter().filter(|(_, trial)| trial.verdict != self.first().verdict)
    }
}

fn changes(choice: &Chosen) -> impl Iterator<Item = Change> {
    let values = choice.values.iter().enumerate();
    values.map(|(position, label)| Change { name: choice.name, position, label })
}

/// All ways to move exactly `count` of the `parameters` off their first value.
fn combinations(parameters: &[&Chosen], count: usize) -> Vec<Vec<Change>> {
    if count == 0 {
        return vec![vec![]];
    }
    let mut all = vec![];
    for (at, parameter) in parameters.iter().enumerate() {
        let rests = combinations(&parameters[at + 1..], count - 1);
        for change in changes(parameter).skip(1) {
            all.extend(rests.iter().map(|rest| [&[change], &rest[..]].concat()));
        }
    }
    all
}

/// Such as "ramp = 1 and task time = 10 s".
fn condition(changes: &[Change]) -> String {
    let each = changes.iter().map(|Change { name, label, .. }| format!("{name} = {label}"));
    each.collect::<Vec<_>>().join(" and ")
}

/// The parts that are not empty, with `separator` between them.
fn joined(parts: [&str; 2], separator: &str) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

#[cfg(test)]
mod tests {
    use super::super::choice::Choice;
    use super::*;

    const SIDE: Choice<u32> = Choice::readings("side", &[("left", 0), ("right", 10)]);
    const SIZE: Choice<u32> = Choice::range("size", &[("2", 2), ("1", 1), ("3", 3), ("4", 4)]);
    const COLOUR: Choice<bool> = Choice::range("colour", &[("red", true), ("blue", false)]);

    fn statement() -> Statement {
        Statement::new("", "", "")
    }

    fn judged(statement: Statement, checks: &[bool]) -> Claim {
        statement.judge("", |_| Evidence::new(String::new(), checks.to_vec()))
    }

    /// Whether side plus size is at least `least`. The colour is read, but changes nothing.
    fn sum_reaches(least: u32) -> Claim {
        statement().judge("", |setting| {
            let sum = setting.get(&SIDE) + setting.get(&SIZE);
            setting.get(&COLOUR);
            Evidence::new(sum.to_string(), [sum >= least])
        })
    }

    #[test]
    fn the_verdict_follows_from_the_checks() {
        let verdict = |checks: &[bool]| judged(statement(), checks).verdict;
        assert_eq!(verdict(&[true, true]), Verdict::Holds);
        assert_eq!(verdict(&[false, true]), Verdict::HoldsInPart);
        assert_eq!(verdict(&[false, true, false]), Verdict::DoesNotHold);
        assert_eq!(verdict(&[]), Verdict::DoesNotHold);
    }

    #[test]
    fn a_calibration_can_fail_but_not_hold() {
        let verdict = |check| judged(statement().fitted(), &[check]).verdict;
        assert_eq!([true, false].map(verdict), [Verdict::Calibrated, Verdict::DoesNotHold]);
    }

    #[test]
    fn trials_that_agree_give_their_verdict() {
        for (least, verdict) in [(1, Verdict::Holds), (15, Verdict::DoesNotHold)] {
            let claim = sum_reaches(least);
            let (trials, turns) = (claim.trials.len(), claim.turns.len());
            assert_eq!((claim.verdict, trials, turns), (verdict, 2 * 4 * 2, 0));
            assert_eq!((claim.chosen.len(), &*claim.our_value), (3, "left: 2; right: 12"));
        }
    }

    #[test]
    fn readings_that_disagree_are_not_pooled() {
        let claim = sum_reaches(5);
        assert_eq!((claim.verdict, &claim.depends_on[..]), (Verdict::DependsOn, &["side"][..]));
        assert_eq!(claim.turns, ["with left it does not hold", "with right it holds"]);
    }

    #[test]
    fn a_verdict_says_where_it_turns() {
        let claim = sum_reaches(3);
        assert_eq!(claim.depends_on, ["side", "size"]);
        assert_eq!(claim.turns[0], "with left it does not hold, but holds if size = 3 or 4");
    }

    #[test]
    fn a_claim_that_needs_two_changes_at_once_does_not_fail() {
        let claim = statement().judge("", |setting| {
            let (size, is_red) = (setting.get(&SIZE), setting.get(&COLOUR));
            Evidence::new(String::new(), [size == 4 && !is_red])
        });
        let turn =
            "with the first choices it does not hold, but holds if size = 4 and colour = blue";
        assert_eq!(claim.depends_on, ["size", "colour"]);
        assert_eq!(claim.turns, [turn]);
    }

    #[test]
    fn samples_that_disagree_depend_on_the_input() {
        let claim = judged(statement().sampling("graph"), &[true, false, false]);
        assert_eq!(claim.depends_on, ["graph"]);
        assert_eq!(claim.turns, ["with the first choices it holds on 1 of 3 graphs"]);
    }
}
