//! The `main` of the program that the command line builds to put a question to a connector.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use crate::{Context, Options, Settings, scan::Surveyor};

/// Takes the options from standard input, where no one else sees them, and prints the answer or the error as text.
pub fn survey(surveyor: Surveyor) -> ExitCode {
    let Ok(question) = io::read_to_string(io::stdin()) else { return ExitCode::from(2) };
    let (answer, status) = match surveyor(&Context::new(Settings::default()), &Options::from_text(&question)) {
        Ok(survey) => (survey.to_text(), ExitCode::SUCCESS),
        Err(error) => (error.to_text(), ExitCode::FAILURE),
    };
    io::stdout().write_all(answer.as_bytes()).map_or(ExitCode::from(2), |()| status)
}
