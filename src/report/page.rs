//! Writes the page: one file with its styles, scripts and data.

use std::io::{self, BufWriter, Write};

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;

macro_rules! embed {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("web/", $name)))),*] };
}

const STYLES: &[(&str, &str)] = &embed!["page.css" "run.css" "compilation.css" "graph.css"];
const MODULES: &[(&str, &str)] = &embed![
    "assembly-pane.js" "block-diagram.js" "bytecode-pane.js" "compilation-view.js" "compilation.js" "data.js"
    "decisions-pane.js" "deoptimizations.js" "dom.js" "drawing.js" "format.js" "graph-canvas.js" "graph-pane.js"
    "history.js" "inspector.js" "layout.js" "main.js" "method-table.js" "missed.js" "node-diagram.js" "rows.js"
    "run-view.js" "source-pane.js" "table.js" "timeline.js" "viewport.js"
];
const WORKER: &str = concat!(
    "/*\n",
    include_str!("web/vendor/dagre.LICENSE"),
    "*/\n",
    include_str!("web/vendor/dagre.min.js"),
    include_str!("web/layout-worker.js")
);

/// Nothing of the user's can end its element: contents are in base64, and names go through [`script_string`].
pub fn write(file: impl Write, chunks: &[(String, Vec<u8>)]) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, file);
    out.write_all(include_bytes!("web/page.html"))?;
    STYLES.iter().try_for_each(|(_, rules)| writeln!(out, "<style>\n{rules}</style>"))?;

    write!(out, r#"<script type="application/json" id="chunks">"#)?;
    write_table(&mut out, "", chunks.iter().map(|(name, bytes)| (name.clone(), &bytes[..])))?;
    writeln!(out, "</script>\n<script type=\"application/json\" id=\"worker\">{}</script>", script_string(WORKER))?;

    write!(out, r#"<script type="importmap">{{"imports":"#)?;
    let modules = MODULES.iter().map(|(name, source)| (format!("report/{name}"), source.as_bytes()));
    write_table(&mut out, "data:text/javascript;base64,", modules)?;
    writeln!(out, "}}</script>\n<script type=\"module\">import \"report/main.js\";</script>\n</html>")?;
    out.flush()
}

/// A JSON object whose values are `prefix` and then the bytes in base64.
fn write_table<'a>(
    out: &mut impl Write,
    prefix: &str,
    rows: impl Iterator<Item = (String, &'a [u8])>,
) -> io::Result<()> {
    write!(out, "{{")?;
    for (index, (name, bytes)) in rows.enumerate() {
        let comma = if index > 0 { "," } else { "" };
        write!(out, "{comma}\n{}:\"{prefix}{}\"", script_string(&name), Base64Display::new(bytes, &STANDARD))?;
    }
    write!(out, "}}")
}

/// A JSON string that is safe inside a `script` element.
fn script_string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('<', "\\u003c")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chunks_name_cannot_end_its_element() {
        let [plain, hostile] = ["a", "</script><!--<script>\"\n"].map(|name| {
            let mut page = Vec::new();
            write(&mut page, &[(name.into(), name.into())]).unwrap();
            page.iter().filter(|byte| b"<\n".contains(byte)).count()
        });
        assert_eq!(plain, hostile);
    }
}
