//! A table of ratios, which is written as Markdown and read back from it.

use std::fmt;

const NAME_WIDTH: usize = 36;
const NO_RATIO: &str = "-";

#[derive(Debug, PartialEq)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
}

#[derive(Debug, PartialEq)]
pub struct Row {
    pub name: String,
    /// A summary is in bold.
    pub is_summary: bool,
    pub ratios: Vec<Option<f64>>,
}

impl Table {
    /// The first table of a page in which every column but the first holds ratios.
    pub fn first_in(page: &str) -> Option<Table> {
        let lines: Vec<&str> = page.lines().map(str::trim).collect();
        lines.split(|line| !line.starts_with('|')).find_map(|lines| {
            let [header, _rule, rows @ ..] = lines else { return None };
            let columns: Vec<String> = cells(header).skip(1).map(plain).collect();
            let row = |line: &&str| Row::parse(line).filter(|row| row.ratios.len() == columns.len());
            let rows: Vec<Row> = rows.iter().map(row).collect::<Option<_>>()?;
            Some(Table { columns, rows }).filter(|table| table.ratios().next().is_some())
        })
    }

    pub fn ratios(&self) -> impl Iterator<Item = f64> {
        self.rows.iter().flat_map(|row| &row.ratios).flatten().copied()
    }
}

impl Row {
    /// The lowest ratio and the geometric mean of each column, if there are several rows.
    pub fn summaries(subject: &str, rows: &[Row]) -> Vec<Row> {
        let [first, _, ..] = rows else { return Vec::new() };
        let summary = |title: &str, summarize: fn(Vec<f64>) -> Option<f64>| {
            let column = |index: usize| summarize(rows.iter().filter_map(|row| row.ratios[index]).collect());
            let ratios = (0..first.ratios.len()).map(column).collect();
            Row { name: format!("{title} of {subject}"), is_summary: true, ratios }
        };
        vec![summary("Worst", |ratios| ratios.into_iter().reduce(f64::min)), summary("Mean", geometric_mean)]
    }

    fn parse(line: &str) -> Option<Row> {
        let mut cells = cells(line);
        let name = cells.next()?;
        let ratio = |cell| match &*plain(cell) {
            "" | NO_RATIO => Some(None),
            number => number.parse().ok().filter(|ratio: &f64| ratio.is_finite() && *ratio > 0.0).map(Some),
        };
        Some(Row {
            name: plain(name),
            is_summary: name.starts_with("**"),
            ratios: cells.map(ratio).collect::<Option<_>>()?,
        })
    }
}

fn geometric_mean(values: Vec<f64>) -> Option<f64> {
    (!values.is_empty()).then(|| (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp())
}

fn cells(line: &str) -> impl Iterator<Item = &str> {
    line.trim_matches('|').split('|').map(str::trim)
}

fn plain(cell: &str) -> String {
    cell.replace(['*', '`'], "")
}

/// The cells are padded, so that the table can be read in a terminal.
fn write_line(out: &mut fmt::Formatter, name: &str, cells: impl IntoIterator<Item: fmt::Display>) -> fmt::Result {
    write!(out, "| {name:NAME_WIDTH$} |")?;
    cells.into_iter().try_for_each(|cell| write!(out, " {cell:>9} |"))
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write_line(out, "Program", &self.columns)?;
        writeln!(out)?;
        write_line(out, &"-".repeat(NAME_WIDTH), self.columns.iter().map(|_| "--------:"))?;
        writeln!(out)?;
        self.rows.iter().try_for_each(|row| writeln!(out, "{row}"))
    }
}

impl fmt::Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mark = if self.is_summary { "**" } else { "" };
        // A ratio that would be rounded to zero could not be read back.
        let number = |ratio: f64| format!("{mark}{ratio:.*}{mark}", if ratio < 0.01 { 4 } else { 2 });
        let cells = self.ratios.iter().map(|ratio| ratio.map_or(NO_RATIO.into(), number));
        write_line(out, &format!("{mark}{}{mark}", self.name), cells)
    }
}
