//! Playing one script twice with a program: without its faults, and with them.
//!
//! Only one program runs at a time, as it may listen on a port of its own.

use std::cell::RefCell;

use super::compare::Failed;
use super::oracle::Settled;
use super::preconditions::Preconditions;
use super::run::{Line, Run, Script};
use super::trial::Trial;
use crate::error::{Error, Result};
use crate::scenario::expect::Expectation;
use crate::scenario::file::Step;
use crate::scenario::program::{Launcher, Patience, Program, Usage};
use crate::scenario::steps::Progress;
use crate::scenario::{Scenario, Simulation, Testbed, yaml};

#[derive(Clone)]
pub(crate) struct Trials<'a> {
    pub scenario: &'a Scenario,
    start: Simulation,
    launcher: &'a dyn Launcher,
    /// A run takes seconds, so none of these is made twice.
    baselines: RefCell<Vec<(Script, Patience, Baseline<'a>)>>,
}

/// A run without faults.
#[derive(Clone)]
pub(crate) struct Baseline<'a> {
    pub settled: Settled<'a>,
    /// How things stood before each line, and at the end.
    pub moments: Vec<Moment>,
}

#[derive(Clone)]
pub(crate) struct Moment {
    pub usage: Usage,
    /// How many events there had been.
    pub events: usize,
    objects: Option<Preconditions>,
}

impl<'a> Trials<'a> {
    pub fn new(scenario: &'a Scenario, start: Simulation, launcher: &'a dyn Launcher) -> Self {
        Self { scenario, start, launcher, baselines: RefCell::default() }
    }

    /// The run of `script` without its faults. Its cues get the `cues` patience, and its ending the `ending` one.
    pub fn baseline(&self, script: &[Line], cues: Patience, ending: Patience) -> Result<Baseline<'a>> {
        let script: Script = script.iter().filter(|line| !line.is_fault()).cloned().collect();
        let is_it = |(own, patience, _): &&(Script, Patience, Baseline<'a>)| *own == script && *patience == ending;
        if let Some((.., baseline)) = self.baselines.borrow().iter().find(is_it) {
            return Ok(baseline.clone());
        }
        let mut trial = Trial::begin(self.scenario, self.start.clone(), self.launcher, &script, cues)?;
        let moments = play_without_faults(&mut trial, &script, ending).map_err(|error| trial.program.explain(error))?;
        let baseline = Baseline { settled: Settled::at_end_of(trial.run), moments };
        self.baselines.borrow_mut().push((script, ending, baseline.clone()));
        Ok(baseline)
    }

    /// Plays `script` with its faults. The program's timers get `patience`, and those of the baseline `ending`.
    pub fn judge(&self, script: &[Line], patience: Patience, ending: Patience) -> Result<Result<Run<'a>, Failed<'a>>> {
        let mut baseline = self.baseline(script, patience, ending)?;
        let (mut trial, cue) = self.play(script, &baseline, patience)?;
        trial.run_out(cue.is_ok().then_some(&baseline.settled))?;
        let Trial { run, program, .. } = trial;
        let notes = program.explain(Error::new(""));
        drop(program);
        if cue.is_err() && run.violation.is_none() {
            let played: Script = run.played.iter().map(|(line, ..)| line.clone()).collect();
            baseline = self.baseline(&played, patience, ending)?;
        }
        Ok(match run.violation.clone().or_else(|| baseline.settled.verdict(&run)) {
            Some(mut violation) => {
                violation.error = violation.error.with_notes_of(&notes);
                Err(Failed { run, violation })
            }
            None => Ok(run),
        })
    }

    /// The step `recover`, at `index`: plays and judges the steps before it, and hands back what the rest go on with.
    pub(in crate::scenario) fn recover(
        &self,
        index: usize,
        simulation: &mut Simulation,
    ) -> Result<(Box<dyn Program + 'a>, Progress<'a>)> {
        let mut script = Script::new();
        for (index, step) in self.scenario.file.steps[..index].iter().enumerate() {
            match &step.value {
                Step::Snapshot(_) => {
                    let error = Error::new("with --controller, a snapshot has to come after `recover`");
                    return Err(error.at(yaml::place(&self.scenario.path, step.referenced)));
                }
                Step::Expect(Expectation::Refused(_)) => {}
                Step::Fault(fault) => script.push(Line::Fault(fault.clone())),
                _ => script.push(Line::Step(index)),
            }
        }
        let without_faults = |error: Error| error.note("this is in the run without faults");
        let baseline = |ending| self.baseline(&script, Patience::Full, ending).map_err(without_faults);
        let hurried = baseline(Patience::Brief)?;
        self.recover_to(&hurried, &script, simulation).or_else(|error| {
            // The run without faults may only have been ended before a slow timer.
            let patient = baseline(Patience::Full)?;
            let has_gone_on = patient.settled.verdict(&hurried.settled.run).is_some();
            if has_gone_on { self.recover_to(&patient, &script, simulation) } else { Err(error) }
        })
    }

    fn recover_to(
        &self,
        baseline: &Baseline<'a>,
        script: &[Line],
        simulation: &mut Simulation,
    ) -> Result<(Box<dyn Program + 'a>, Progress<'a>)> {
        let (mut trial, cue) = self.play(script, baseline, Patience::Full)?;
        trial.run_out(Some(&baseline.settled))?;
        simulation.clone_from(&trial.run.simulation);
        let wrong = trial.run.violation.clone().map(|violation| violation.error).or(cue.err());
        match wrong.or_else(|| baseline.settled.verdict(&trial.run).map(|violation| violation.error)) {
            Some(error) => Err(trial.program.explain(error)),
            None => Ok((trial.program, trial.run.progress)),
        }
    }

    /// The run ends early if a cue does not come, and the second result then says which.
    fn play(&self, script: &[Line], baseline: &Baseline<'a>, patience: Patience) -> Result<(Trial<'a>, Result<()>)> {
        let mut trial = Trial::begin(self.scenario, self.start.clone(), self.launcher, script, patience)?;
        let mut moments = baseline.moments.iter();
        for line in script {
            let objects = (!line.is_fault()).then(|| moments.next()?.objects.as_ref()).flatten();
            let cue = trial.play(line, objects)?;
            if cue.is_err() || trial.run.violation.is_some() {
                return Ok((trial, cue));
            }
        }
        Ok((trial, Ok(())))
    }
}

fn play_without_faults(trial: &mut Trial<'_>, script: &[Line], ending: Patience) -> Result<Vec<Moment>> {
    let moment = |trial: &Trial<'_>, line: Option<&Line>| Moment {
        usage: trial.program.usage().clone(),
        events: trial.run.simulation.events().len(),
        objects: line.map(|line| Preconditions::of(line, &trial.run)),
    };
    let sound = |trial: &Trial<'_>| trial.run.violation.clone().map_or(Ok(()), |violation| Err(violation.error));
    let mut moments = Vec::new();
    trial.settle().and_then(|()| sound(trial))?;
    for line in script {
        moments.push(moment(trial, Some(line)));
        let cue = trial.play(line, None)?;
        sound(trial).and(cue)?;
    }
    trial.patience = ending;
    trial.run_out(None).and_then(|()| sound(trial))?;
    trial.run.progress.finish()?;
    moments.push(moment(trial, None));
    Ok(moments)
}
