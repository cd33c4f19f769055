//! The class of a program: its fields, methods and nested classes.

use super::statements::{DEPTH, Statement};
use super::{Access, Body, DYNAMIC_CALL_STEPS, Generator, Method, ROUNDS, Variable};
use crate::fuzz::tree::{Sort, Tree, tree};
use crate::fuzz::types::LETTERS;
use crate::fuzz::types::Type::{self, *};

/// The steps of one round.
const ROUND_STEPS: usize = 4000;
/// A recursive method calls itself twice at most, to a depth of three.
const RECURSIVE_CALLS: usize = 15;

/// Members that a program gets if it mentions their name. One may mention those below it.
const HELPERS: [(&str, &str); 6] = [
    (
        "kindOf",
        "static int kindOf(RuntimeException e) {\n\
         return e instanceof Failure failure ? failure.code : e.getClass().getName().length();\n}\n",
    ),
    (
        "Failure",
        "static class Failure extends RuntimeException {\nstatic final Failure SHARED = new Failure(5);\n\
         final int code;\nFailure(int code) { super(null, null, false, false); this.code = code; }\n}\n",
    ),
    (
        "atomic",
        "static final java.util.concurrent.atomic.AtomicInteger atomic = new java.util.concurrent.atomic.AtomicInteger();\n",
    ),
    ("litter", "static long[] litter;\n"),
    ("escaped", "static Object escaped;\n"),
    ("Op", "interface Op {\nint apply(int x);\ndefault int twice(int x) { return apply(apply(x)); }\n}\n"),
];

fn line(text: impl Into<String>) -> Tree {
    tree![Sort::Lines; text.into()]
}

impl Generator {
    pub(super) fn class(mut self, name: &str) -> Tree {
        if self.types.contains(&Shape) {
            self.shape_classes();
        }
        for _ in 0..self.random.usize(..3) {
            let (statements, steps) = (self.random.usize(1..=3), self.pick(&[40, 400]));
            self.method(statements, steps);
        }
        let driver = if self.one_in(4) { self.one_long_call() } else { self.many_calls() };
        let digests = Tree::lines(self.statics.iter().map(|Variable { text, of, .. }| match of {
            Array(element) => line(format!("for ({element} e : {text}) hash = hash * 31 + {};\n", element.digest("e"))),
            _ => line(format!("hash = hash * 31 + {};\n", of.digest(text))),
        }));
        let run = tree![Sort::Fixed; "public static long run() {\n", driver, digests, "return hash;\n}\n"];
        self.members.push(run);
        self.add_helpers();
        tree![Sort::Fixed;
            format!("public class {name} {{\nstatic long hash;\nstatic int round;\n"),
            Tree::lines(self.members),
            "public static void main(String[] args) {\nSystem.out.println(run());\n}\n}\n",
        ]
    }

    fn mentions(&self, name: &str) -> bool {
        self.members.iter().any(|member| member.text().contains(name))
    }

    fn add_helpers(&mut self) {
        if self.mentions("digestOf") {
            let known = [Node, Shape, Text, Array(&Int)].into_iter().filter(|of| self.types.contains(of));
            let cases = known.map(|of| line(format!("if (o instanceof {of} it) return {};\n", of.digest("it"))));
            self.members.push(tree![Sort::Lines;
                "static long digestOf(Object o) {\n",
                Tree::lines(cases),
                "return o instanceof Number number ? number.longValue() : o == null ? 1 : 2;\n}\n",
            ]);
        }
        if self.mentions("Shape") && !self.types.contains(&Shape) {
            let classes =
                (0..self.shapes).map(|index| line(format!("abstract static class Shape{index} implements Op {{}}\n")));
            self.members.extend(classes);
        }
        if self.mentions("Node") {
            let class = self.node_class();
            self.members.push(class);
        }
        for (name, text) in HELPERS {
            if self.mentions(name) {
                self.members.push(line(text));
            }
        }
    }

    fn node_class(&mut self) -> Tree {
        let (mut fields, mut digests) = (Vec::new(), Vec::new());
        for (_, of) in LETTERS {
            if of.is_primitive() && self.mentions(&format!("{of}Field")) {
                fields.push(line(format!("{}{of} {of}Field;\n", if self.one_in(8) { "volatile " } else { "" })));
                digests.push(line(format!("sum = sum * 31 + {};\n", of.digest(&format!("{of}Field")))));
            }
        }
        let methods = [
            (".link(", "Node link(Node next) { this.next = next; return this; }\n"),
            (
                ".copy(",
                "Node copy() {\ntry { return (Node) clone(); } catch (CloneNotSupportedException e) { return this; }\n}\n",
            ),
        ];
        tree![Sort::Lines;
            "static final class Node implements Cloneable {\nfinal int key;\nNode(int key) { this.key = key; }\n",
            Tree::lines(["Node next;\n", "Object any;\n"].map(line).into_iter().chain(fields)),
            Tree::lines(methods.iter().filter(|(call, _)| self.mentions(call)).map(|&(_, text)| line(text))),
            tree![Sort::Lines;
                "long digest() {\nlong sum = key;\n",
                line("if (next != null) sum += next.key;\n"),
                Tree::lines(digests),
                "return sum;\n}\n",
            ],
            "}\n",
        ]
    }

    /// `Late` is loaded only when `make` is first called, which overturns what was assumed of the hierarchy.
    fn shape_classes(&mut self) {
        let methods = Tree::lines([self.virtual_method(Int), self.virtual_method(Long)]);
        let root = "abstract static class Shape implements Op {\nint size;\nShape(int size) { this.size = size; }\n";
        self.members.push(tree![Sort::Lines; root, methods, "}\n"]);
        for index in 0..=self.shapes {
            let is_late = index == self.shapes;
            let name = if is_late { "Late".into() } else { format!("Shape{index}") };
            let parent =
                if index > 0 && self.one_in(2) { self.random.usize(..index).to_string() } else { String::new() };
            let overridden: Vec<Type> = [Int, Long].into_iter().filter(|_| is_late || self.one_in(2)).collect();
            let mut members: Vec<Tree> = overridden.into_iter().map(|of| self.virtual_method(of)).collect();
            if is_late {
                members.push(line("static { hash = hash * 31 + round; }\n"));
                members.push(line("static Shape make(int size) { return new Late(size); }\n"));
            }
            let head = format!("static class {name} extends Shape{parent} {{\n{name}(int size) {{ super(size); }}\n");
            self.members.push(tree![Sort::Lines; head, Tree::lines(members), "}\n"]);
        }
        let cases = (1..self.shapes)
            .map(|index| line(format!("if (kind % {} == {index}) return new Shape{index}(kind);\n", self.shapes)));
        self.members.push(
            tree![Sort::Lines; "static Shape shape(int kind) {\n", Tree::lines(cases), "return new Shape0(kind);\n}\n"],
        );
    }

    fn virtual_method(&mut self, of: Type) -> Tree {
        let name = if of == Int { "apply" } else { "weigh" };
        let modifier = if self.one_in(6) { "synchronized " } else { "" };
        let (method, _) = self.within(Body { most_steps: DYNAMIC_CALL_STEPS - 1, ..Body::default() }, |this| {
            this.body.declare("size", Int, Access::Assignable);
            this.body.declare("x", of, Access::Final);
            this.fill(Sort::Lines, of, &format!("public {modifier}`T {name}(`T x) {{\nreturn x $o $T;\n}}\n"), 1)
        });
        method
    }

    pub(super) fn static_field(&mut self, of: Type, is_assigned: bool) -> String {
        if let Array(&element) = of
            && !is_assigned
            && self.one_in(2)
        {
            return self.long_array(element);
        }
        let modifier = self.pick(&["", "", "", "", "volatile ", if is_assigned { "" } else { "final " }]);
        let access = if modifier == "final " { Access::Final } else { Access::Assignable };
        let (text, value) = (self.name("s"), self.constant(of));
        // With an initializer of its own, a final field would be a constant to javac already.
        let (middle, end) =
            if access == Access::Final { (format!(";\nstatic {{ {text} = "), "; }\n") } else { (" = ".into(), ";\n") };
        self.members.push(tree![Sort::Lines; format!("static {modifier}{of} {text}{middle}"), value, end]);
        self.statics.push(Variable { text: text.clone(), of, access });
        text
    }

    pub(super) fn long_array(&mut self, element: Type) -> String {
        let of = element.array().unwrap();
        let known: Vec<Variable> = self.long_arrays.iter().filter(|array| array.of == of).cloned().collect();
        if known.len() > self.random.usize(..2) {
            return self.pick(&known).text;
        }
        let (text, modifier, length) = (self.name("s"), self.pick(&["", "final "]), self.long_array_length);
        let creation = of.to_string().replacen("[]", &format!("[{length}]"), 1);
        let value = if element.is_numeric() { "(`T) (i % 3 == 0 ? $k : i * $k + i)" } else { "i % 3 == 0 ? $k : $k" };
        let template = format!(
            "static {modifier}`A {text} = new {creation};\nstatic {{ for (int i = 0; i < {length}; i++) {text}[i] = {value}; }}\n"
        );
        let (member, _) = self.within(Body::default(), |this| this.fill(Sort::Lines, element, &template, 0));
        self.members.push(member);
        let variable = Variable { text: text.clone(), of, access: Access::Final };
        self.statics.push(variable.clone());
        self.long_arrays.push(variable);
        text
    }

    /// Adds a static method, which may call those before it.
    fn method(&mut self, statements: usize, most_steps: usize) -> Method {
        let is_recursive = most_steps < 100 && self.one_in(3);
        self.define(is_recursive, Body { statements, most_steps, ..Body::default() }, |this, method| {
            let mut lines = Vec::new();
            for _ in 0..if is_recursive { this.random.usize(1..=2) } else { 0 } {
                lines.push(this.local_from_call(method, "depth - 1"));
            }
            lines.extend([this.locals(statements / 3), this.statements(statements), this.missing_call()]);
            Tree::lines(lines)
        })
    }

    /// Calls the previous method if nothing does yet.
    fn missing_call(&mut self) -> Tree {
        let uncalled = self.methods.last().filter(|method| !method.is_called).cloned();
        Tree::lines(uncalled.map(|method| self.local_from_call(&method, "($I & 3)")))
    }

    fn locals(&mut self, count: usize) -> Tree {
        let nodes = if self.favourite == Statement::Objects { 2 } else { 0 };
        Tree::lines((0..nodes + count).map(|index| {
            let of = if index < nodes { Node } else { self.any_type() };
            let value = if index < nodes { self.constant(of) } else { self.expression(of, DEPTH) };
            self.local_holding(of, value)
        }))
    }

    fn define(&mut self, is_recursive: bool, body: Body, lines: impl FnOnce(&mut Self, &Method) -> Tree) -> Method {
        // Now and then there are more arguments than registers.
        let count = self.pick(&[1, 1, 2, 2, 2, 3, 3, 4, 4, 11]);
        let parameters = (0..count).map(|_| self.any_type()).collect();
        let method = Method {
            name: self.name("method"),
            parameters,
            result: self.any_type(),
            is_recursive,
            is_called: false,
            steps: 0,
        };
        let modifier = if self.one_in(10) { "synchronized " } else { "" };
        let (definition, steps) = self.within(Body { result: Some(method.result), ..body }, |this| {
            let mut parameters = Vec::from_iter(is_recursive.then(|| "int depth".to_owned()));
            for &of in &method.parameters {
                let (name, access) = (this.name("p"), this.pick(&[Access::Assignable, Access::Final]));
                this.body.declare(&name, of, access);
                parameters.push(format!("{of} {name}"));
            }
            let base = if is_recursive { "if (depth <= 0) return $T;\n" } else { "" };
            let head = format!("static {modifier}`T {}({}) {{\n{base}long sum = 0;\n", method.name, parameters.join(", "));
            let (head, lines) = (this.fill(Sort::Fixed, method.result, &head, 0), lines(this, &method));
            let result = this.expression(method.result, DEPTH);
            tree![Sort::Lines; head, lines, this.close_scope(0), line("hash = hash * 31 + sum;\n"), "return ", result, ";\n}\n"]
        });
        self.members.push(definition);
        self.methods.push(Method { steps: steps * if is_recursive { RECURSIVE_CALLS } else { 1 }, ..method });
        self.methods.last().unwrap().clone()
    }

    /// Calls a method once in each round, so that it is compiled as a whole.
    fn many_calls(&mut self) -> Tree {
        // A large method has more live values than there are registers.
        let statements = if self.one_in(32) { 30 } else { self.random.usize(4..=10) };
        let method = self.method(statements, ROUND_STEPS);
        tree![Sort::Lines; format!("for (round = 0; round < {ROUNDS}; round++) {{\n"), self.call_from_run(&method), "}\n"]
    }

    /// Calls a method that goes through the rounds itself, so that its loop is entered by on-stack replacement.
    fn one_long_call(&mut self) -> Tree {
        let body = Body { statements: self.random.usize(3..=8), most_steps: ROUNDS * ROUND_STEPS, ..Body::default() };
        let method = self.define(false, body, |this, _| {
            let locals = this.locals(3);
            let lock = this.pick(&["", "", "synchronized (new Object()) ", "synchronized (new int[] {$I}) "]);
            let lock = if this.types.contains(&Node) && this.one_in(3) { "synchronized (@N) " } else { lock };
            let head = this.fill(Sort::Fixed, Int, &format!("{lock}{{\n"), 0);
            // Leaving early would leave it uncompiled.
            this.body.result = None;
            let rounds = this.long_loop(12, |this| {
                let (outer, labels) = (this.body.variables.len(), std::mem::take(&mut this.body.labels));
                let lines = Tree::lines([this.statements(4), this.missing_call(), this.close_scope(outer)]);
                this.body.labels = labels;
                tree![Sort::Lines; "try {\n", lines, "} catch (RuntimeException e) {\nsum += kindOf(e);\n}\n"]
            });
            Tree::lines([locals, tree![Sort::Lines; head, rounds, "}\n"]])
        });
        self.call_from_run(&method)
    }

    fn call_from_run(&mut self, method: &Method) -> Tree {
        let (arguments, _) = self.within(Body::default(), |this| {
            let argument = |&of: &Type| {
                let template = match this.random.u8(..4) {
                    0 | 1 if of.is_primitive() => "(new `A {$k, $k, $k, $k, $k})[round % 5]",
                    2 if of.is_numeric() => "((`T) (round - 9))",
                    2 if of == Shape => "shape(round)",
                    _ => "$T",
                };
                this.fill(Sort::Value(of), of, template, 1)
            };
            Tree::separated_by_commas(method.parameters.iter().map(argument).collect::<Vec<_>>())
        });
        let call = tree![Sort::Lines;
            format!("{} result = {}(", method.result, method.name), arguments, ");\n",
            line(format!("hash = hash * 31 + {};\n", method.result.digest("result"))),
        ];
        tree![Sort::Lines; "try {\n", call, "} catch (RuntimeException e) {\n", line("hash += kindOf(e);\n"), "}\n"]
    }
}
