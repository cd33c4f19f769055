//! Draws a table of ratios in SVG: a line for each row, and on it a mark for each column, on a logarithmic axis.

use super::table::{Row, Table};

const WIDTH: f64 = 860.0;
const MARGIN: f64 = 20.0;
const ROW_HEIGHT: f64 = 19.0;
/// The legend and the axis's labels lie above this.
const TOP: f64 = 62.0;
/// That of an average letter.
const LETTER_WIDTH: f64 = 7.2;

/// The columns differ in shape as well as in colour.
const MARKS: [(&str, &str); 6] = [
    ("#0072b2", "m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0"),
    ("#d55e00", "m-4.3-4.3h8.6v8.6h-8.6z"),
    ("#009e73", "m0-6l6 6l-6 6l-6-6z"),
    ("#cc79a7", "m0-6l5.5 10h-11z"),
    ("#e69f00", "m0 6l5.5-10h-11z"),
    ("#56b4e9", "m6 0l-10 5.5v-11z"),
];

/// It spans whole powers of two, and has 1 inside.
struct Axis {
    left: f64,
    lowest_power: i32,
    highest_power: i32,
}

impl Axis {
    fn for_table(table: &Table) -> Axis {
        let longest_name = table.rows.iter().map(|row| row.name.chars().count()).max().unwrap_or_default();
        Axis {
            left: 2.0 * MARGIN + LETTER_WIDTH * longest_name as f64,
            lowest_power: table.ratios().map(|ratio| ratio.log2().floor() as i32).fold(-1, i32::min),
            highest_power: table.ratios().map(|ratio| ratio.log2().ceil() as i32).fold(1, i32::max),
        }
    }

    fn x(&self, ratio: f64) -> f64 {
        let share = (ratio.log2() - f64::from(self.lowest_power)) / f64::from(self.highest_power - self.lowest_power);
        self.left + share * (WIDTH - MARGIN - self.left)
    }

    fn grid(&self, bottom: f64) -> impl Iterator<Item = String> {
        (self.lowest_power..=self.highest_power).map(move |power| {
            let ratio = 2f64.powi(power);
            let (x, colour) = (self.x(ratio), if power == 0 { "#24292f" } else { "#c8ccd0" });
            format!(r#"<path d="M{x:.1} {TOP}V{bottom}" stroke="{colour}"/>"#)
                + &text(x, TOP - 10.0, r#"text-anchor="middle""#, &format!("{ratio}×"))
        })
    }
}

pub fn draw(table: &Table) -> String {
    let (axis, bottom) = (Axis::for_table(table), TOP + ROW_HEIGHT * table.rows.len() as f64);
    let height = bottom + 2.0 * MARGIN;
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}">"#
        ),
        r##"<rect width="100%" height="100%" fill="#fff"/>"##.into(),
        r##"<g font-family="sans-serif" font-size="12" fill="#24292f">"##.into(),
        legend(&table.columns),
    ];
    lines.extend(axis.grid(bottom));
    lines.extend(table.rows.iter().enumerate().map(|(index, row)| line(row, index, &axis)));
    lines.push(text(axis.x(1.0) - 8.0, bottom + 16.0, r#"text-anchor="end""#, "← jitvm is behind"));
    lines.push(text(axis.x(1.0) + 8.0, bottom + 16.0, r#"text-anchor="start""#, "jitvm is ahead →"));
    lines.join("\n") + "\n</g>\n</svg>\n"
}

fn legend(columns: &[String]) -> String {
    let mut next = MARGIN;
    let entry = |(column, title): (usize, &String)| {
        let x = next;
        next += 2.0 * MARGIN + LETTER_WIDTH * title.chars().count() as f64;
        mark(column, x, MARGIN) + &text(x + 12.0, MARGIN, r#"text-anchor="start""#, title)
    };
    columns.iter().enumerate().map(entry).collect()
}

fn line(row: &Row, index: usize, axis: &Axis) -> String {
    let top = TOP + ROW_HEIGHT * index as f64;
    let (weight, shade) = if row.is_summary { ("bold", 0.1) } else { ("normal", 0.04 * (index % 2) as f64) };
    let (y, style) = (top + ROW_HEIGHT / 2.0, format!(r#"text-anchor="end" font-weight="{weight}""#));
    let marks = row.ratios.iter().enumerate().filter_map(|(column, &ratio)| Some(mark(column, axis.x(ratio?), y)));
    format!(r#"<rect y="{top}" width="100%" height="{ROW_HEIGHT}" opacity="{shade}"/>"#)
        + &text(axis.left - MARGIN, y, &style, &row.name)
        + &marks.collect::<String>()
}

fn mark(column: usize, x: f64, y: f64) -> String {
    let (colour, outline) = MARKS[column % MARKS.len()];
    format!(r#"<path d="M{x:.1} {y}{outline}" fill="{colour}" opacity="0.85"/>"#)
}

/// `y` is the middle of the letters.
fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    let content = content.replace('&', "&amp;").replace('<', "&lt;");
    format!(r#"<text x="{x:.1}" y="{}" {attributes}>{content}</text>"#, y + 4.0)
}
