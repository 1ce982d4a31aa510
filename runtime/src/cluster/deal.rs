//! Deals a scan's files out to tasks, in order. A task has some whole files, or a part of one.

use super::message::Assignment;
use crate::{
    Error, Result,
    scan::share::{Divisible, Listed, Part},
};

/// Starting a task takes about as long as reading this much.
const SMALLEST_SHARE: u64 = 16 << 20;
/// And opening a file, on a store, as this much.
const OPENING: u64 = 256 << 10;

pub fn deal(scan: &Divisible, task_size: u64, cores: u32) -> Result<Vec<Assignment>> {
    if let Some(stream) = scan.files.iter().find(|file| file.is_stream()) {
        let error = Error::unsupported(format_args!("reading {} on a cluster", stream.name));
        return Err(error.with_help("save it to a file that every executor can read"));
    }
    if !scan.can_be_listed() {
        return Ok(vec![Assignment::default()]);
    }
    let opening = OPENING.min(task_size / 16);
    let total: u64 = scan.files.iter().map(|file| scan.work(file) + opening).sum();
    // No core should idle while the last tasks run.
    let tasks = total.div_ceil(task_size.max(1)).max(1).next_multiple_of(cores.into());
    let share = total.div_ceil(tasks).max(SMALLEST_SHARE.min(task_size)).max(1);

    let (mut dealt, mut room) = (Vec::<(Vec<Listed>, Option<Part>)>::new(), 0);
    for file in scan.files {
        let (work, size) = (scan.work(file) + opening, file.size.unwrap_or(0));
        if size > share && scan.can_split(file) {
            let length = size.div_ceil(size.div_ceil(share));
            let parts =
                (0..size.div_ceil(length)).map(|at| Part { from: at * length, to: (at + 1) * length, start: None });
            dealt.extend(parts.map(|part| (vec![Listed::of(file)], Some(part))));
            room = 0;
            continue;
        }
        match dealt.last_mut() {
            Some((files, _)) if work <= 2 * room && room > 0 => files.push(Listed::of(file)),
            _ => {
                dealt.push((vec![Listed::of(file)], None));
                room = share;
            }
        }
        room = room.saturating_sub(work);
    }
    Ok((0..).zip(dealt).map(|(task, (files, part))| Assignment { task, files: Some(files), part }).collect())
}
