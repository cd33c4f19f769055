# make demo    build, run java-samples/Demo.java with the compilation log, and draw its graphs
# make test    every test and linter on JDK 17, and what depends on the release on NEWER_JDK=25 too
# make bench   speed and memory against `java`; ONLY=Name picks programs
# make graphs  draw the pictures of java-samples in graphs/ again
# make fuzz    generated programs against `java`; PROGRAMS=20000 of them, from SEED=0
# make fuzz-classes   libFuzzer on the class file parser and the verifier, for DURATION=1800 seconds each
# make soak    load and drop classes under both kinds of stress, and check that memory stays flat; DURATION=600 seconds
#
# Each installs the Debian packages that it lacks. A JDK that Debian does not have comes from conda-forge.

.PHONY: demo graphs test lint bench fuzz fuzz-classes soak rust graphviz shellcheck chromium applications
.NOTPARALLEL:

NEWER_JDK := 25
# Each runs a command on a JDK, and prefers the one in JAVA_HOME or on PATH.
ON_ANY_JDK := .ci/with-jdk "17 21 25"
ON_JDK_17 := .ci/with-jdk 17
ON_NEWER_JDK := .ci/with-jdk $(NEWER_JDK)

RELEASE_TESTS := newer_jdks:: applications:: jni:: ::mixed _no_method_handles \
	snapshot::a_new_process snapshot::the_cache_changes_nothing

# The test programs fall through switches on purpose, and none is ever read back by another version.
LINT_JAVA := javac -Xlint:all,-fallthrough,-serial -Werror -XDignore.symbol.file -encoding UTF-8 -d target/lint
BENCHMARKS := benches/programs benches/unseen benches/features benches/heap
NEWER_PROGRAMS := tests/programs/jdk21
OLDER_PROGRAMS := $(filter-out $(NEWER_PROGRAMS),$(wildcard tests/programs/*))

PAGE_TOOLS := tests/page/node_modules

APT := $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get -qq
# $(call need,COMMAND_OR_FILE,PACKAGES)
need = @command -v $1 >/dev/null || test -f $1 || { echo "$1 is missing: installing $2"; \
	$(APT) update && $(APT) install -y --no-install-recommends $2; }

demo: rust graphviz
	cargo build --release
	$(ON_ANY_JDK) javac -d target/demo java-samples/Demo.java
	@rm -rf graphs/[0-9]*-Demo.workload
	@echo "Demo loops for ever, so it gets Ctrl-C after two seconds."
	$(ON_ANY_JDK) timeout --foreground --signal=INT 2 target/release/jitvm -XX:+PrintCompilation \
		-XX:CompileOnly=Demo::workload -XX:CompileCommand=quiet --dump-graphs=Demo::workload \
		target/demo/Demo.class; test $$? = 124
	dot -Tsvg -O graphs/[0-9]*-Demo.workload/*.dot
	@echo "The graph after each phase:"; ls graphs/[0-9]*-Demo.workload/*.svg

graphs: rust graphviz
	cargo build --release
	$(ON_ANY_JDK) javac -d target/samples java-samples/*.java
	$(ON_ANY_JDK) graphs/draw target/release/jitvm target/samples

test: lint graphviz chromium applications
	$(ON_JDK_17) cargo test
	$(ON_NEWER_JDK) cargo test --test jitvm -- --include-ignored $(RELEASE_TESTS)

lint: rust shellcheck $(PAGE_TOOLS)
	@{ cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1 || \
		{ echo "rustfmt or clippy is missing: installing both"; rustup component add rustfmt clippy; }
	cargo fmt --check
	cargo fmt --check --manifest-path .fuzz/Cargo.toml
	cargo clippy --all-targets -- -D warnings
	cargo clippy --manifest-path .fuzz/Cargo.toml --target-dir target --no-default-features -- -D warnings
	for folder in java-samples docs/examples tests/phases $(BENCHMARKS) $(OLDER_PROGRAMS); do \
		$(ON_JDK_17) $(LINT_JAVA) $$folder/*.java || exit; \
	done
	$(ON_NEWER_JDK) $(LINT_JAVA) $(NEWER_PROGRAMS)/*.java
	shellcheck .ci/run .ci/with-jdk graphs/draw
	npm run --prefix tests/page --silent lint

bench: rust
	$(ON_ANY_JDK) cargo bench --bench compare -- $(ONLY)

fuzz: rust
	FUZZ_SEED=$(or $(SEED),0) FUZZ_PROGRAMS=$(or $(PROGRAMS),20000) \
		$(ON_ANY_JDK) cargo test --release --test jitvm fuzz::generated -- --nocapture

# The code is safe Rust, so it needs no sanitizer, and so no nightly compiler.
fuzz-classes: rust
	$(call need,c++,g++)
	@cargo fuzz --version >/dev/null 2>&1 || { echo "cargo-fuzz is missing: installing it"; cargo install cargo-fuzz; }
	$(ON_JDK_17) javac -g -encoding UTF-8 -d .fuzz/corpus/seeds tests/programs/core/*.java tests/programs/bytecode/*.java
	for target in parser verifier; do mkdir -p .fuzz/corpus/$$target && \
		cargo fuzz run --fuzz-dir .fuzz --sanitizer=none --debug-assertions --codegen-units=16 $$target .fuzz/corpus/$$target \
			.fuzz/corpus/seeds -- -max_total_time=$(or $(DURATION),1800) -timeout=5 -rss_limit_mb=512 || exit; \
	done

soak: rust
	cargo build --release
	$(ON_ANY_JDK) javac -d target/soak tests/programs/exhaustion/*.java
	$(ON_ANY_JDK) target/release/jitvm --stress=gc,deopt -XX:CompileThreshold=100 -cp target/soak \
		Soak $(or $(DURATION),600)s

rust:
	@command -v cargo >/dev/null || { echo "cargo is missing: install Rust with rustup"; exit 1; }
	$(call need,cc,gcc libc6-dev)

graphviz:
	$(call need,dot,graphviz)

shellcheck:
	$(call need,shellcheck,shellcheck)

chromium:
	$(call need,chromium,chromium)

applications:
	$(call need,/usr/share/java/h2.jar,libh2-java)
	$(call need,/usr/share/java/js.jar,librhino-java)
	$(call need,/usr/share/java/junit4.jar,junit4)

$(PAGE_TOOLS): tests/page/package-lock.json
	@command -v npm >/dev/null || { echo "npm is missing: install Node.js 26"; exit 1; }
	npm ci --prefix tests/page --no-audit --no-fund
