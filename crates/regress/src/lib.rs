//! The regression gate: one build against another, and against a committed baseline.
//!
//! Wrong answers and lost statuses always fail ([`answers`]). Work counts are held to the baseline
//! ([`work`]). Time is judged from interleaved runs beside a control ([`time`]). Both builds are driven
//! through `logitlab bench` alone, so any released revision can be the base.

mod answers;
mod baseline;
mod checkout;
mod config;
mod error;
mod finding;
mod render;
mod side;
mod time;
mod work;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use logitlab_results::Results;

use baseline::Baseline;
use config::{Config, Race};
pub use error::GateError;
use error::Result;
pub use finding::Verdicts;
use side::Side;

/// A gate's config, with the `logitlab` that stands for the new build.
pub struct Gate {
    config: Config,
    /// The words that start it.
    program: Vec<OsString>,
    /// Holds the base's checkout and all that the races write.
    scratch: PathBuf,
    /// Two gates in one folder would check out over each other.
    _lock: std::fs::File,
}

impl Gate {
    /// Reads a config; `docs/regression.md` lists its keys. `scratch` is made if need be.
    pub fn open(config: &Path, program: Vec<OsString>, scratch: &Path) -> Result<Self> {
        let config = Config::read(config)?;
        let prepare = || {
            std::fs::create_dir_all(scratch)?;
            std::fs::write(scratch.join(".gitignore"), "*\n")?;
            let lock = std::fs::File::create(scratch.join("lock"))?;
            lock.lock()?;
            std::io::Result::Ok((scratch.canonicalize()?, lock))
        };
        let (scratch, _lock) = prepare().map_err(GateError::file(scratch))?;
        Ok(Self { config, program, scratch, _lock })
    }

    fn build_new(&self) -> Result<Side<'_>> {
        checkout::build(&self.config.build, &self.config.folder, None)?;
        Side::new("new", &self.config, self.program.clone(), &self.config.folder, &self.scratch)
    }

    /// The base and its control, which is a copy: where a program lies in memory can change its speed.
    fn build_base(&self, commit: &str) -> Result<[Side<'_>; 2]> {
        let (tree, folder) = checkout::export(&self.config.folder, commit, &self.scratch)?;
        checkout::build(&self.config.build, &folder, Some(&tree.join("target")))?;
        let (mut program, mut copy) = (self.program.clone(), self.program.clone());
        if let Some(built) = self.config.base_program.as_ref().map(|own| folder.join(own)) {
            let control = self.scratch.join("logitlab-control");
            std::fs::copy(&built, &control).map_err(GateError::file(&built))?;
            (program, copy) = (vec![built.into()], vec![control.into()]);
        }
        Ok([
            Side::new("base", &self.config, program, &folder, &self.scratch)?.lenient(),
            Side::new("control", &self.config, copy, &folder, &self.scratch)?.lenient(),
        ])
    }

    /// Judges the working tree against the baseline and, if given, the revision `base`. Writes
    /// `regression.md`, `junit.xml` and the page of the counted runs into `out`.
    pub fn judge(
        &self,
        base: Option<&str>,
        out: &Path,
        say: &mut dyn FnMut(&str),
    ) -> Result<Verdicts> {
        let commit = base.map(|base| checkout::commit(&self.config.folder, base)).transpose()?;
        let baseline = self.config.baseline.as_deref().map(Baseline::read).transpose()?.flatten();
        if commit.is_none() && baseline.is_none() {
            return Err(self.config.fault("there is no baseline yet, so bless one or give --base"));
        }
        // The verdicts of an earlier run must not outlive one that fails.
        render::remove(out)?;
        let new = self.build_new()?;
        let old = commit.as_deref().map(|commit| self.build_base(commit)).transpose()?;
        let (mut verdicts, mut pairs) = (Verdicts::against(commit), Vec::new());
        for race in &self.config.races {
            say(&format!("Running `{}`", race.name));
            let before = old.as_ref().map(|[base, _]| base.run(race)).transpose()?;
            pairs.push((race, before, new.run(race)?));
        }
        let counted = || pairs.iter().filter(|pair| pair.0.is_counted());
        let now = self.counts(counted().map(|pair| &pair.2))?;
        let then = self.counts(counted().filter_map(|pair| pair.1.as_ref()))?;
        verdicts.extend(work::judge(baseline.as_ref(), &then, &now, counted().map(|pair| &pair.2)));
        for (race, before, after) in &pairs {
            let (Some(before), Some([base, control])) = (before, &old) else { continue };
            verdicts.extend(answers::judge(before, after));
            if race.is_timed() {
                say("Timing");
                verdicts.extend(time::judge(race, [base, control, &new], before, after)?);
            }
        }
        let solvers = |results: &Results| {
            results.runs.iter().map(|run| run.solver.clone()).collect::<Vec<_>>()
        };
        let known = match old {
            Some(_) => pairs.iter().filter_map(|pair| pair.1.as_ref()).flat_map(solvers).collect(),
            None => baseline.iter().flat_map(Baseline::solvers).collect(),
        };
        let compared = pairs.iter().filter(|pair| old.is_some() || pair.0.is_counted());
        verdicts.list_changes(known, compared.flat_map(|pair| solvers(&pair.2)).collect());
        verdicts.absent = self.config.races.iter().flat_map(|race| new.absent(race)).collect();
        render::write(&verdicts, out)?;
        if let Some((_, before, after)) = counted().find(|pair| !pair.2.runs.is_empty()) {
            let before = before.iter().filter(|before| !before.runs.is_empty());
            let both: Vec<Results> = before.chain([after]).cloned().collect();
            logitlab_report::Report::new(&both)?.write_page(&out.join("regression.html"))?;
        }
        Ok(verdicts)
    }

    /// Writes the working tree's counts to the baseline. Returns its path, and what changed.
    pub fn bless(&self) -> Result<(&Path, Vec<String>)> {
        let path = self.config.baseline.as_deref();
        let path =
            path.ok_or_else(|| self.config.fault("`baseline` must name the file to write"))?;
        let (before, new) = (Baseline::read(path)?.unwrap_or_default(), self.build_new()?);
        let races = self.config.races.iter().filter(|race| race.is_counted());
        let results = races.map(|race: &Race| new.run(race)).collect::<Result<Vec<_>>>()?;
        let after = self.counts(results.iter())?;
        after.write(path)?;
        Ok((path, before.differences(&after)))
    }

    fn counts<'r>(&self, results: impl Iterator<Item = &'r Results>) -> Result<Baseline> {
        Baseline::of(results)
            .map_err(|name| self.config.fault(&format!("two problems are named `{name}`")))
    }
}
