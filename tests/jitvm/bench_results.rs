//! The table and the plot that `make bench` writes.

#[path = "../../benches/compare/plot.rs"]
mod plot;
#[path = "../../benches/compare/table.rs"]
mod table;

use table::{Row, Table};

const PAGE: &str = "
| Ratio | Compares |
|---|---|
| wall | time |

| Program | C2 | Graal |
|---|---:|---:|
| `Even` | 1.00 | - |
| List<T> | 4 | 0.5 |
";

#[test]
fn a_table_is_read_back_as_it_was_written() {
    let mut table = Table::first_in(PAGE).unwrap();
    table.rows.extend(Row::summaries("both", &table.rows));
    let ratios: Vec<_> = table.rows.iter().map(|row| (&*row.name, &*row.ratios)).collect();
    let expected: [(&str, &[_]); 4] = [
        ("Even", &[Some(1.0), None]),
        ("List<T>", &[Some(4.0), Some(0.5)]),
        ("Worst of both", &[Some(1.0), Some(0.5)]),
        ("Mean of both", &[Some(2.0), Some(0.5)]),
    ];
    assert_eq!(ratios, expected);
    assert_eq!(Table::first_in(&table.to_string()), Some(table));
    assert_eq!(Table::first_in(&PAGE.replace("0.5", "0")), None);
}

#[test]
fn a_mark_lies_on_the_grid_line_of_its_ratio() {
    let drawing = plot::draw(&Table::first_in(PAGE).unwrap());
    let xs_in_line_with = |label: &str| -> Vec<&str> {
        let line = drawing.lines().find(|line| line.contains(&format!(">{label}<"))).unwrap();
        line.split("d=\"M").skip(1).map(|path| path.split_once(' ').unwrap().0).collect()
    };
    assert_eq!(xs_in_line_with("Even"), xs_in_line_with("1×"));
    assert_eq!(xs_in_line_with("List&lt;T>"), [xs_in_line_with("4×"), xs_in_line_with("0.5×")].concat());
}
