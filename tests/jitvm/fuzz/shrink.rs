//! Makes a failing program as small as it can be while it still fails.

use std::collections::VecDeque;

use super::tree::{Sort, Tree, tree};

/// Tries large changes before small ones, until none is left. `fails` also turns down what does not compile.
pub fn shrink(mut program: Tree, mut fails: impl FnMut(&Tree) -> bool) -> Tree {
    loop {
        let size = program.text().len();
        let mut paths = VecDeque::from([Vec::new()]);
        while let Some(path) = paths.pop_front() {
            while let Some(smaller) = variants(&mut program, &path).into_iter().find(&mut fails) {
                program = smaller;
            }
            // Later lines go first, because they use what earlier ones declare.
            let children = program.at(&path).unwrap().children().count();
            paths.extend((0..children).rev().map(|child| [&path[..], &[child]].concat()));
        }
        if program.text().len() == size {
            return program;
        }
    }
}

/// The program with something shorter in place of the node at `path`.
fn variants(program: &mut Tree, path: &[usize]) -> Vec<Tree> {
    let node = program.at(path).unwrap().clone();
    let mut replacements = match node.sort {
        Sort::Fixed => return Vec::new(),
        Sort::Lines => vec![Tree::lines([])],
        Sort::Value(of) => vec![tree![node.sort; of.simplest()]],
    };
    // The lines of a mere sequence are dropped one by one instead.
    if node.children().count() < node.pieces.len() {
        nearest_of_sort(&node, node.sort, &mut replacements);
    }
    replacements.retain(|replacement| replacement.text().len() < node.text().len());
    let replace = |replacement| {
        let mut variant = program.clone();
        *variant.at(path).unwrap() = replacement;
        variant
    };
    replacements.into_iter().map(replace).filter(|variant| !has_lost_a_declaration(program, variant)).collect()
}

fn nearest_of_sort(node: &Tree, sort: Sort, found: &mut Vec<Tree>) {
    for child in node.children() {
        if child.sort == sort { found.push(child.clone()) } else { nearest_of_sort(child, sort, found) }
    }
}

/// Saves most of the calls of javac. A generated name ends in a number, and is declared where it follows a type.
fn has_lost_a_declaration(program: &Tree, variant: &Tree) -> bool {
    let (before, after) = (program.text(), variant.text());
    let is_generated = |word: &&str| word.starts_with(char::is_lowercase) && word.ends_with(char::is_numeric);
    let words = after.split(|letter: char| !letter.is_alphanumeric());
    words.filter(is_generated).any(|name| declares(&before, name) && !declares(&after, name))
}

fn declares(text: &str, name: &str) -> bool {
    text.match_indices(&format!(" {name}")).any(|(start, found)| {
        let before = &text[..start];
        !text[start + found.len()..].starts_with(char::is_alphanumeric)
            && (before.ends_with(char::is_alphabetic) && !before.ends_with("return") || before.ends_with("[]"))
    })
}

#[test]
fn keeps_only_what_fails_and_what_that_needs() {
    use super::types::Type::Int;
    let value = |text: &str| tree![Sort::Value(Int); text];
    let quotient = tree![Sort::Value(Int); "(", value("v1"), " / ", value("12345"), ")"];
    let sum = tree![Sort::Value(Int); "(", value("v2"), " + ", quotient, ")"];
    let program = Tree::lines([
        tree![Sort::Lines; "int v1 = ", value("67890"), ";\n"],
        tree![Sort::Lines; "int v2 = 2;\n"],
        tree![Sort::Lines; "if (v2 > 0) {\n", tree![Sort::Lines; "sum = ", sum, ";\n"], "}\n"],
    ]);
    assert_eq!(shrink(program, |program| program.text().contains("v1 /")).source(), "int v1 = 1;\nsum = v1 / 1;\n");
}
