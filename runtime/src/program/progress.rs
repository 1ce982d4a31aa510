//! A progress bar on a terminal's standard error.

use std::{
    io::{self, IsTerminal},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use indicatif::{ProgressBar, ProgressStyle};

use crate::Context;

/// A run that ends sooner shows no bar.
const TICK: Duration = Duration::from_millis(200);

/// Runs `work`, showing how much of its input has been read. `work` may hide the bar, to print.
pub fn watching<T>(context: &Context, work: impl FnOnce(&ProgressBar) -> T) -> T {
    if !io::stderr().is_terminal() {
        return work(&ProgressBar::hidden());
    }
    let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}");
    let bar = &ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    thread::scope(|scope| {
        let (running, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) && !bar.is_finished() {
                let (done, total) = context.inputs().progress();
                if done > 0 {
                    bar.set_length(total.max(done));
                    bar.set_position(done);
                }
            }
            bar.finish_and_clear();
        });
        let _running = running;
        work(bar)
    })
}
