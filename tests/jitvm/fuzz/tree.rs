//! Java source as a tree whose nodes know their sort, so that one can stand in for another.

use super::types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Value(Type),
    /// Any number of statements or members. They may be left out.
    Lines,
    /// Syntax that must stay, such as the target of an assignment.
    Fixed,
}

#[derive(Clone, Debug)]
pub struct Tree {
    pub sort: Sort,
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Debug)]
pub enum Piece {
    Text(String),
    Child(Tree),
}

/// `tree![sort; "text", child, ...]`
macro_rules! tree {
    ($sort:expr; $($piece:expr),* $(,)?) => {
        $crate::fuzz::tree::Tree { sort: $sort, pieces: vec![$($piece.into()),*] }
    };
}
pub(super) use tree;

impl From<Tree> for Piece {
    fn from(child: Tree) -> Piece {
        Piece::Child(child)
    }
}

impl From<String> for Piece {
    fn from(text: String) -> Piece {
        Piece::Text(text)
    }
}

impl From<&str> for Piece {
    fn from(text: &str) -> Piece {
        Piece::Text(text.into())
    }
}

impl Tree {
    pub fn lines(lines: impl IntoIterator<Item = Tree>) -> Tree {
        Tree { sort: Sort::Lines, pieces: lines.into_iter().map(Piece::Child).collect() }
    }

    pub fn separated_by_commas(items: impl IntoIterator<Item = Tree>) -> Tree {
        let pieces = items.into_iter().flat_map(|item| [", ".into(), item.into()]).skip(1);
        Tree { sort: Sort::Fixed, pieces: pieces.collect() }
    }

    pub fn children(&self) -> impl Iterator<Item = &Tree> {
        self.pieces.iter().filter_map(|piece| if let Piece::Child(child) = piece { Some(child) } else { None })
    }

    /// The descendant at `path`, which counts children from the root down.
    pub fn at(&mut self, path: &[usize]) -> Option<&mut Tree> {
        let Some((&first, rest)) = path.split_first() else { return Some(self) };
        let mut children =
            self.pieces.iter_mut().filter_map(|piece| if let Piece::Child(child) = piece { Some(child) } else { None });
        children.nth(first)?.at(rest)
    }

    /// The text as it was generated, with every parenthesis.
    pub fn text(&self) -> String {
        fn write(tree: &Tree, out: &mut String) {
            for piece in &tree.pieces {
                match piece {
                    Piece::Text(text) => out.push_str(text),
                    Piece::Child(child) => write(child, out),
                }
            }
        }
        let mut text = String::new();
        write(self, &mut text);
        text
    }

    /// The text for people: indented, and with fewer parentheses.
    pub fn source(&self) -> String {
        let mut depth = 0;
        let indent = |line: &str| {
            depth -= usize::from(line.starts_with('}'));
            let line = format!("{}{}\n", "    ".repeat(depth), without_needless_parentheses(line));
            depth += usize::from(line.ends_with("{\n"));
            line
        };
        self.text().lines().map(indent).collect()
    }
}

/// Drops those around a plain number, and around a whole argument, index or right-hand side.
fn without_needless_parentheses(line: &str) -> String {
    let (mut kept, mut open) = (String::new(), Vec::new());
    for (index, letter) in line.char_indices() {
        if letter == '(' {
            open.push(kept.len());
        } else if let Some(start) = (letter == ')').then(|| open.pop()).flatten() {
            let (before, inside, after) = (&kept[..start], &kept[start + 1..], &line[index + 1..]);
            let starts_value = ["(", "[", "{", ", ", " = ", "return "].iter().any(|&text| before.ends_with(text));
            let is_number = inside.starts_with(|first: char| first.is_ascii_digit()) && !inside.contains(' ');
            let is_syntax = before.ends_with(char::is_alphanumeric)
                || ["if ", "switch "].iter().any(|&word| before.ends_with(word));
            if starts_value && after.starts_with([')', ']', '}', ',', ';']) || is_number && !is_syntax {
                kept.remove(start);
                continue;
            }
        }
        kept.push(letter);
    }
    kept
}
