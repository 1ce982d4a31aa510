//! Starts Spark for `sparkql submit`. A query's program talks to it through a socket, which is its standard input.
//! Spark ends when the last program has closed that.

mod flags;

use std::{
    collections::BTreeSet,
    env, fs, io,
    os::{
        fd::OwnedFd,
        unix::{
            fs::PermissionsExt,
            net::{UnixListener, UnixStream},
        },
    },
    path::PathBuf,
    process::{Command, Stdio},
    sync::mpsc,
    thread,
};

pub use flags::{ClusterFlags, TaskSize};
use sparkql_compiler::{distribute, plan::Script};
use sparkql_runtime::{error::Printable, program::Failure};

const DRIVER: &str = include_str!("driver.py");
/// The lines of Spark's output that are shown if it does not start.
const LINES_SHOWN: usize = 8;

/// One Spark application, which starts when it is first wanted.
pub struct Spark {
    pub flags: ClusterFlags,
    launcher: PathBuf,
    name: String,
    link: Option<UnixStream>,
}

impl Spark {
    /// `script` is what the application is called after.
    pub fn find(flags: ClusterFlags, script: &str) -> Result<Spark, Failure> {
        let home = env::var_os("SPARK_HOME").map(|home| PathBuf::from(home).join("bin"));
        let path = env::var_os("PATH").unwrap_or_default();
        let mut candidates = home.into_iter().chain(env::split_paths(&path)).map(|folder| folder.join("spark-submit"));
        let launcher = candidates.find(|file| file.is_file()).ok_or_else(|| {
            Failure::Run(
                "submit needs Spark, and spark-submit is neither on PATH nor under SPARK_HOME\n  \
                 = help: `pip install pyspark==4.3.0 pyarrow` installs it; Spark needs Java 17 or later"
                    .into(),
            )
        })?;
        Ok(Spark { flags, launcher, name: format!("sparkql {script}"), link: None })
    }

    /// Cuts the script into stages, and tells of the steps that will not gain by the cluster.
    pub fn distribute(&self, script: &mut Script) {
        distribute::script(script, self.flags.task_size.bytes);
        for step in script.bottlenecks().collect::<BTreeSet<_>>() {
            eprintln!("note: {step} cannot be spread, and runs on one task; `sparkql explain --stages` shows it");
        }
    }

    /// The standard input for a program.
    pub fn link(&mut self) -> Result<Stdio, Failure> {
        let link = self.link.take().map_or_else(|| self.start(), Ok)?;
        Ok(OwnedFd::from(self.link.insert(link).try_clone().map_err(not_started)?).into())
    }

    fn start(&self) -> Result<UnixStream, Failure> {
        // Whoever reaches the socket is given the query's parameters.
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("sparkql-").permissions(private).tempdir().map_err(not_started)?;
        let [driver, socket, log] = ["sparkql_driver.py", "link", "log"].map(|name| folder.path().join(name));
        let listener = fs::write(&driver, DRIVER).and_then(|()| UnixListener::bind(&socket)).map_err(not_started)?;
        let log_file = fs::File::create(&log).map_err(not_started)?;
        let output = || match self.flags.verbose {
            true => Ok(Stdio::from(io::stderr())),
            false => log_file.try_clone().map(Stdio::from).map_err(not_started),
        };

        let mut command = Command::new(&self.launcher);
        command.args(["--name", &self.name]).args(self.flags.for_spark());
        // Spark's driver must be here, beside the program that prints the result.
        command.args(["--deploy-mode", "client"]).arg(driver).arg(&socket);
        let mut child =
            command.stdin(Stdio::null()).stdout(output()?).stderr(output()?).spawn().map_err(not_started)?;
        let (tell, ended) = mpsc::channel();
        thread::spawn(move || {
            // This ends the wait for a Spark that has given up.
            let _ = (tell.send(child.wait()), UnixStream::connect(socket));
        });
        let (link, _) = listener.accept().map_err(not_started)?;
        if ended.try_recv().is_ok() {
            return Err(gave_up(&String::from_utf8_lossy(&fs::read(log).unwrap_or_default())));
        }
        Ok(link)
    }
}

/// What Spark said last, without the frames of its traces or its routine news.
fn gave_up(log: &str) -> Failure {
    let tells = |line: &&str| line.starts_with(|c: char| !c.is_whitespace()) && !line.contains(" INFO ");
    let mut lines: Vec<_> = log.lines().filter(tells).map(|line| format!("\n  = note: {}", Printable(line))).collect();
    lines.drain(..lines.len().saturating_sub(LINES_SHOWN));
    Failure::Run(format!("Spark did not start{}\n  = help: --verbose shows all of its output", lines.concat()))
}

fn not_started(error: io::Error) -> Failure {
    Failure::Run(format!("Spark could not be started: {error}"))
}
