//! Compiles a script against the files that are there now, and runs it: in stages, if it needs them.

use std::{
    ffi::OsString,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::{Command, ExitCode, Stdio},
};

use sparkql_compiler::{Diagnostic, Host, Source, expand::Macros, optimise, plan};
use sparkql_runtime::{
    Error, Options, Settings,
    program::{Failure, Format, match_up},
    scan::STANDARD_INPUT,
    store::Service,
};
use tempfile::NamedTempFile;

use crate::{
    arguments::Given,
    cache::{Build, Cache, trim},
    pipes::{Pipes, is_standard_input},
    submit::Spark,
};

/// Up to this many rows, a program that is not optimised ends before rustc would have optimised it.
const SMALL_WORK: f64 = 3e5;
const MOST_SCHEMA_BYTES: u64 = 16 << 20;

pub struct Runner<'a> {
    source: &'a Source,
    cache: Cache,
    parameters: Vec<(String, String)>,
    /// The run flags, if the script is to be run and not only looked at.
    flags: Option<Vec<Given>>,
    settings: Settings,
    /// The parameters of the stages that have run.
    used: Vec<String>,
    pipes: Pipes,
    /// What a stage said as it failed.
    stage_failure: Option<Failure>,
    /// Set if the script runs on a cluster.
    spark: Option<Spark>,
}

impl<'a> Runner<'a> {
    /// A runner that writes no output.
    pub fn looking(source: &'a Source, parameters: Vec<(String, String)>) -> Result<Self, Failure> {
        let (flags, settings, used, pipes, stage_failure, spark) = Default::default();
        Ok(Runner { source, cache: Cache::open()?, parameters, flags, settings, used, pipes, stage_failure, spark })
    }

    pub fn running(self, flags: Vec<Given>, settings: Settings) -> Self {
        Runner { flags: Some(flags), settings, ..self }
    }

    pub fn on(self, spark: Spark) -> Self {
        Runner { spark: Some(spark), ..self }
    }

    /// What `stage` makes of the script, with this runner as its host.
    pub fn compile<T>(&mut self, stage: impl FnOnce(&mut dyn Host) -> Result<T, Diagnostic>) -> Result<T, Failure> {
        stage(self).map_err(|mistake| self.stage_failure.take().unwrap_or_else(|| failure(self.source)(mistake)))
    }

    pub fn plan(&mut self) -> Result<plan::Script, Failure> {
        let source = self.source;
        self.compile(|host| sparkql_compiler::planned(source, &Macros::default(), host))
    }

    /// Runs the script for a result in `format`, in place of this process where the system allows.
    pub fn run_last(mut self, format: Option<Format>) -> Result<ExitCode, Failure> {
        let mut script = self.plan()?;
        script.with.extend(format.and_then(Format::connector).and_then(|name| name.parse::<plan::Connector>().ok()));
        let output = self.flags.iter().flatten().filter(|(name, _)| name == "output");
        let mut outputs = output.filter_map(|(_, path)| Service::of(path.to_str()?));
        script.with.extend(outputs.next().map(|_| plan::Connector::Stores));
        let names = script.parameters.iter().map(|parameter| &parameter.name).chain(&self.used);
        match_up(&names.map(String::as_str).collect::<Vec<_>>(), &self.parameters).map_err(Failure::Call)?;
        let mut command = self.command(&mut script, |_| true)?;
        // The program has the spooled copy open, so its name can go.
        drop(self);
        #[cfg(unix)]
        let outcome = Err::<std::process::ExitStatus, _>(std::os::unix::process::CommandExt::exec(&mut command));
        #[cfg(not(unix))]
        let outcome = command.status();
        Ok(ExitCode::from(outcome.map_err(not_started)?.code().map_or(1, |code| code as u8)))
    }

    /// The call of the program for `script`, with its own parameters and the flags that `wanted` picks.
    fn command(&mut self, script: &mut plan::Script, wanted: impl Fn(&str) -> bool) -> Result<Command, Failure> {
        self.pipes.hand_over(self.paths_read(script))?;
        script.with.extend(script.names_a_store(&|name| self.parameter(name)).then_some(plan::Connector::Stores));
        let optimised = optimise::work(script) > SMALL_WORK;
        self.spark.iter().for_each(|spark| spark.distribute(script));
        let rust = sparkql_compiler::program_source(script, self.source).map_err(failure(self.source))?;
        let build = Build { optimised, target: None, connectors: &script.connectors() };
        let mut command = Command::new(self.cache.program(&rust, build)?);
        let own = self.parameters.iter().filter(|(name, _)| script.parameters.iter().any(|each| each.name == *name));
        command.args(own.map(|(name, value)| format!("--param={name}={value}")));
        let flags = self.flags.iter().flatten().filter(|(name, _)| name != "param" && wanted(name));
        command
            .args(flags.map(|(name, value)| OsString::from_iter([format!("--{name}=").as_ref(), value.as_os_str()])));
        if let Some(spark) = &mut self.spark {
            if let Some(target) = spark.flags.target.as_deref() {
                command
                    .env("SPARKQL_TASK_PROGRAM", self.cache.program(&rust, Build { target: Some(target), ..build })?);
            }
            command.stdin(spark.link()?);
        } else if let Some(copy) = self.pipes.copy().map_err(not_started)? {
            command.stdin(copy);
        }
        Ok(command)
    }

    /// What `connector` says about some files, through a program that is the same for every query.
    fn ask(&self, connector: plan::Connector, options: &Options) -> Result<Result<String, Error>, Failure> {
        let stores = options.get("path").and_then(Service::of).map(|_| plan::Connector::Stores);
        let connectors = &stores.into_iter().chain([connector]).collect();
        let rust = sparkql_compiler::surveyor_source(connector, connectors);
        let mut command =
            Command::new(self.cache.program(&rust, Build { optimised: false, target: None, connectors })?);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(not_started)?;
        let asked = child.stdin.take().map(|mut input| input.write_all(options.to_text().as_bytes()));
        let ended = asked.transpose().and(child.wait_with_output()).map_err(not_started)?;
        let answer = String::from_utf8_lossy(&ended.stdout);
        if ended.status.success() {
            return Ok(Ok(answer.into_owned()));
        }
        let error = Error::from_text(&answer);
        error.map(Err).ok_or_else(|| Failure::Run(format!("the connector {connector} ended with {}", ended.status)))
    }

    /// The paths that the script scans, where they are literals or parameters, but for the pipe that is saved.
    fn paths_read(&self, script: &plan::Script) -> Vec<PathBuf> {
        let value_of = |path: &plan::Expr| match path.op {
            plan::Op::Parameter(at) => self.parameter(&script.parameters[at].name).map(PathBuf::from),
            _ => path.as_str().map(PathBuf::from),
        };
        let mut paths = Vec::new();
        for statement in &script.statements {
            statement.query.plan.visit(&mut |plan| {
                if let plan::Plan::Scan(scan) = plan
                    && !scan.source.is_saved
                {
                    paths.extend(plan::path_among(&scan.source.options).and_then(value_of));
                }
            });
        }
        paths
    }

    fn run_stage(&mut self, stage: plan::Script) -> Result<Vec<Vec<Option<String>>>, Failure> {
        let mut stage = optimise::script(stage).map_err(failure(self.source))?;
        // A later stage may read the same input.
        if self.paths_read(&stage).iter().any(|path| is_standard_input(path)) {
            self.spool(Path::new(STANDARD_INPUT)).transpose().map_err(not_started)?;
        }
        self.used.extend(stage.parameters.iter().map(|parameter| parameter.name.clone()));
        let mut command =
            self.command(&mut stage, |flag| matches!(flag, "threads" | "memory-limit" | "temp-dir" | "max-malformed"))?;
        let ended = command.arg("--format=json").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let ended = ended.and_then(|child| child.wait_with_output()).map_err(not_started)?;
        let said = String::from_utf8_lossy(&ended.stderr);
        if !ended.status.success() {
            return Err(Failure::Told {
                said: said.into_owned(),
                status: ended.status.code().map_or(1, |code| code as u8),
            });
        }
        // The records behind a pivot's values are read again, and reported then.
        if stage.statements.iter().any(|statement| matches!(statement.target, plan::Target::Files(_))) {
            eprint!("{said}");
        }
        let rows = serde_json::Deserializer::from_slice(&ended.stdout).into_iter::<serde_json::Map<_, _>>();
        let rows = rows.map(|row| Ok(row?.values().map(|cell| cell.as_str().map(str::to_owned)).collect()));
        rows.collect::<io::Result<_>>().map_err(not_started)
    }
}

impl Host for Runner<'_> {
    fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.iter().rfind(|(given, _)| given == name).map(|(_, value)| value.as_str())
    }

    fn settings(&self) -> Settings {
        self.settings.clone()
    }

    fn remembered_schema(&mut self, key: &str) -> Option<String> {
        fs::read_to_string(self.cache.schema(key).ok()?).ok()
    }

    fn remember_schema(&mut self, key: &str, schema: &str) {
        // A schema that cannot be kept is only inferred again.
        if let Ok(path) = self.cache.schema(key)
            && let Some(folder) = path.parent()
            && let Ok(file) = NamedTempFile::new_in(folder)
            && fs::write(&file, schema).is_ok()
            && file.persist(&path).is_ok()
        {
            trim(folder, MOST_SCHEMA_BYTES);
        }
    }

    fn spool(&mut self, pipe: &Path) -> Option<io::Result<PathBuf>> {
        self.pipes.save(pipe, &self.settings.temp_folder())
    }

    fn survey(&mut self, connector: plan::Connector, options: &Options) -> Option<sparkql_runtime::Result<String>> {
        Some(self.ask(connector, options).unwrap_or_else(|failure| {
            self.stage_failure = Some(failure);
            Err(Error::cancelled())
        }))
    }

    fn may_write(&self) -> bool {
        self.flags.is_some()
    }

    fn run(&mut self, stage: plan::Script) -> Option<sparkql_runtime::Result<Vec<Vec<Option<String>>>>> {
        Some(self.run_stage(stage).map_err(|failure| {
            self.stage_failure = Some(failure);
            Error::cancelled()
        }))
    }
}

pub fn failure(source: &Source) -> impl Fn(Diagnostic) -> Failure {
    move |mistake| Failure::Run(mistake.render(source))
}

fn not_started(error: io::Error) -> Failure {
    Failure::Run(format!("the query's program could not be run: {error}"))
}
