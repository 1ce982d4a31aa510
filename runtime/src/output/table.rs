//! The layout of Spark's `show`.

use std::{fmt::Write, io};

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::{Column, Value, cast, csv, datetime::Zone, error::Printable};

/// The rows that decide the widths, and all that a terminal is shown.
const FIRST_ROWS: usize = 1000;
const NARROWEST: usize = 3;
/// A terminal too narrow for this much of each column wraps the lines.
const NARROWEST_CUT: usize = 12;
/// Ends a cell between [`Table::encode`] and the layout. No cell holds it, as control characters are escaped.
const CELL_END: char = '\x1f';

/// Where a table is shown.
#[derive(Clone, Copy)]
pub enum Screen {
    /// Nothing is cut.
    File,
    Terminal {
        width: usize,
    },
}

impl Screen {
    pub fn of_stdout() -> Screen {
        match terminal_size::terminal_size_of(io::stdout()) {
            Some((width, _)) => Screen::Terminal { width: width.0.into() },
            None => Screen::File,
        }
    }
}

/// Takes whole rows as [`Table::encode`] spells them, and gives them back in columns.
#[derive(Clone)]
pub struct Table {
    screen: Screen,
    /// The header and the first rows, until there are enough to measure.
    held: String,
    widths: Option<Vec<usize>>,
    rows: usize,
    cut_cells: bool,
}

impl Table {
    pub fn new(screen: Screen, columns: &[Column]) -> Self {
        let held = columns.iter().map(|column| format!("{}{CELL_END}", Printable(column.name))).collect::<String>();
        Table { screen, held: held + "\n", widths: None, rows: 0, cut_cells: false }
    }

    /// Ends the table, and says what was cut from it.
    pub fn finish(mut self) -> String {
        let mut text = self.start();
        text += &self.rule();
        if matches!(self.screen, Screen::Terminal { .. }) {
            if self.rows > FIRST_ROWS {
                text += &format!("only showing the first {FIRST_ROWS} of {} rows\n", self.rows);
            }
            if self.cut_cells {
                text += "values that end in ... were cut to fit\n";
            }
            if self.rows > FIRST_ROWS || self.cut_cells {
                text += "a pipe or a file gets the whole table\n";
            }
        }
        text
    }

    /// Fixes the widths, and gives the text of what was held back for them.
    fn start(&mut self) -> String {
        if self.widths.is_some() {
            return String::new();
        }
        let held = std::mem::take(&mut self.held);
        let mut widths = Vec::new();
        for line in held.lines().take(FIRST_ROWS + 1) {
            for (at, cell) in line.split_terminator(CELL_END).enumerate() {
                widths.resize(widths.len().max(at + 1), NARROWEST);
                widths[at] = widths[at].max(cell.width());
            }
        }
        if let Screen::Terminal { width } = self.screen {
            let fits = |most: usize| widths.iter().map(|&each| each.min(most) + 1).sum::<usize>() < width;
            let most = (NARROWEST_CUT..width).rev().find(|&most| fits(most)).unwrap_or(NARROWEST_CUT);
            widths.iter_mut().for_each(|each| *each = most.min(*each));
        }
        self.widths = Some(widths);
        let (header, rows) = held.split_at(held.find('\n').map_or(0, |end| end + 1));
        [self.rule(), self.lay_out(header), self.rule(), self.lay_out(rows)].concat()
    }

    fn rule(&self) -> String {
        self.widths.iter().flatten().map(|&width| format!("+{}", "-".repeat(width))).collect::<String>() + "+\n"
    }

    fn lay_out(&mut self, lines: &str) -> String {
        let mut text = String::with_capacity(lines.len() * 2);
        for line in lines.lines() {
            for (mut cell, &width) in line.split_terminator(CELL_END).zip(self.widths.iter().flatten()) {
                let cut;
                if matches!(self.screen, Screen::Terminal { .. }) && cell.width() > width {
                    cut = shortened(cell, width);
                    (cell, self.cut_cells) = (&cut, true);
                }
                let taken = if cell.is_ascii() { cell.len() } else { cell.width() };
                text.push('|');
                text.extend(std::iter::repeat_n(' ', width.saturating_sub(taken)));
                text += cell;
            }
            text += "|\n";
        }
        text
    }

    pub fn encode(text: &mut String, row: &[Value], columns: &[Column], zone: &Zone) {
        for (&value, column) in row.iter().zip(columns) {
            let start = text.len();
            match value {
                Value::Null => text.push_str("NULL"),
                Value::Bytes(bytes) => csv::write_bytes(text, bytes),
                _ => cast::write_text(text, value, column.ty, zone),
            }
            if !text.as_bytes()[start..].iter().all(|byte| (b' '..=b'~').contains(byte)) {
                let cell = text.split_off(start);
                let _ = write!(text, "{}", Printable(&cell));
            }
            text.push(CELL_END);
        }
        text.push('\n');
    }

    /// The text that can be shown now that these rows have come.
    pub fn take(&mut self, all: &str) -> String {
        let mut lines = all;
        if let Screen::Terminal { .. } = self.screen {
            let shown = all.split_inclusive('\n').take(FIRST_ROWS.saturating_sub(self.rows));
            lines = &all[..shown.map(str::len).sum()];
        }
        self.rows += memchr::memchr_iter(b'\n', all.as_bytes()).count();
        if self.widths.is_some() {
            return self.lay_out(lines);
        }
        self.held += lines;
        if self.rows < FIRST_ROWS { String::new() } else { self.start() }
    }
}

fn shortened(cell: &str, width: usize) -> String {
    let mut taken = "...".len();
    let fits = |c: &char| {
        taken += c.width().unwrap_or(0);
        taken <= width
    };
    cell.chars().take_while(fits).collect::<String>() + "..."
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Type;

    fn shown(screen: Screen, rows: &[[Value; 2]]) -> String {
        let columns = [Column::new("n", Type::Int, true), Column::new("note", Type::String, true)];
        let (mut text, mut table) = (String::new(), Table::new(screen, &columns));
        rows.iter().for_each(|row| Table::encode(&mut text, row, &columns, Zone::UTC));
        table.take(&text) + &table.finish()
    }

    #[test]
    fn cells_line_up_and_stay_text() {
        let rows = [[Value::I32(1), Value::Str("天気")], [Value::Null, Value::Str("\x1b[2J\n")]];
        let lines = ["+----+-----------+", "|   n|       note|", "|   1|       天気|", r"|NULL|\u{1b}[2J\n|"];
        assert_eq!(shown(Screen::File, &rows), [0, 1, 0, 2, 3, 0].map(|at| format!("{}\n", lines[at])).concat());
    }

    #[test]
    fn only_a_terminal_cuts_and_says_so() {
        let long = "x".repeat(100);
        let rows = vec![[Value::I32(1), Value::Str(&long)]; 1500];
        assert_eq!(shown(Screen::File, &rows).matches(&long).count(), 1500);
        let cut = shown(Screen::Terminal { width: 40 }, &rows);
        assert_eq!(cut.lines().nth(3), Some(format!("|  1|{}...|", "x".repeat(31)).as_str()));
        assert!(cut.contains("the first 1000 of 1500 rows") && cut.contains("cut to fit"), "{cut}");
    }
}
