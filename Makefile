# make demo    build, run java-samples/Demo.java with the compilation log, and draw its graphs
# make test    every test and every linter
# make bench   speed and memory against `java`; ONLY=Name picks programs
# make fuzz    generated programs against `java`; PROGRAMS=20000 of them, from SEED=0
#
# Each installs the Debian packages that it lacks.

.PHONY: demo test lint bench fuzz jdk rust graphviz shellcheck chromium
.NOTPARALLEL:

# The JDK in JAVA_HOME or on PATH if it is version 17, else Debian's.
CANDIDATES := $(JAVA_HOME) $(patsubst %/bin/javac,%,$(realpath $(shell command -v javac)))
is_jdk_17 = $(and $(wildcard $1/bin/javac),$(shell grep -s '^JAVA_VERSION="17[."]' $1/release))
export JAVA_HOME := $(firstword $(foreach home,$(CANDIDATES),$(if $(call is_jdk_17,$(home)),$(home))) \
	/usr/lib/jvm/java-17-openjdk-amd64)
JAVAC := $(JAVA_HOME)/bin/javac

PAGE_TOOLS := tests/page/node_modules

APT := $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get -qq
# $(call need,COMMAND,PACKAGES)
need = @command -v $1 >/dev/null || { echo "$1 is missing: installing $2"; \
	$(APT) update && $(APT) install -y --no-install-recommends $2; }

demo: rust jdk graphviz
	cargo build --release
	$(JAVAC) -d target/demo java-samples/Demo.java
	@rm -rf graphs/[0-9]*-Demo.workload
	@echo "Demo loops for ever, so it gets Ctrl-C after two seconds."
	timeout --foreground --signal=INT 2 target/release/jitvm -XX:+PrintCompilation -XX:CompileOnly=Demo::workload \
		-XX:CompileCommand=quiet --dump-graphs=Demo::workload target/demo/Demo.class; test $$? = 124
	dot -Tsvg -O graphs/[0-9]*-Demo.workload/*.dot
	@echo "The graph after each phase:"; ls graphs/[0-9]*-Demo.workload/*.svg

test: lint graphviz chromium
	cargo test

# The test programs fall through switches on purpose, and none is ever read back by another version.
lint: rust jdk shellcheck $(PAGE_TOOLS)
	@{ cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1 || \
		{ echo "rustfmt or clippy is missing: installing both"; rustup component add rustfmt clippy; }
	cargo fmt --check
	cargo clippy --all-targets -- -D warnings
	for folder in java-samples docs/examples tests/phases benches/programs benches/features tests/programs/*; do \
		$(JAVAC) -Xlint:all,-fallthrough,-serial -Werror -XDignore.symbol.file -encoding UTF-8 \
			-d target/lint $$folder/*.java || exit; \
	done
	shellcheck .ci/run
	npm run --prefix tests/page --silent lint

bench: rust jdk
	cargo bench --bench compare -- $(ONLY)

fuzz: rust jdk
	FUZZ_SEED=$(or $(SEED),0) FUZZ_PROGRAMS=$(or $(PROGRAMS),20000) \
		cargo test --release --test jitvm fuzz::generated -- --nocapture

jdk:
	$(call need,$(JAVAC),openjdk-17-jdk-headless)

rust:
	@command -v cargo >/dev/null || { echo "cargo is missing: install Rust with rustup"; exit 1; }
	$(call need,cc,gcc libc6-dev)

graphviz:
	$(call need,dot,graphviz)

shellcheck:
	$(call need,shellcheck,shellcheck)

chromium:
	$(call need,chromium,chromium)

$(PAGE_TOOLS): tests/page/package-lock.json
	@command -v npm >/dev/null || { echo "npm is missing: install Node.js 26"; exit 1; }
	npm ci --prefix tests/page --no-audit --no-fund
