export PATH := $(PATH):$(CURDIR)/.peers/redis/bin:$(CURDIR)/.peers/tools/bin:$(CURDIR)/.peers/linters/bin

.PHONY: test test-peers test-python test-explorer test-deploy test-install binary lint proto redis peers

test: redis
	cargo test --workspace --locked

test-peers: redis peers
	cargo test --workspace --locked --test peers

test-python: binary
	clients/python/test.sh target/debug/hexmatrix

test-explorer: binary
	tests/explorer/test.sh target/debug/hexmatrix

test-deploy: binary redis peers
	deploy/check.sh target/debug/hexmatrix

test-install:
	tests/install.sh

# With the tests' features, so that nothing is compiled twice.
binary:
	cargo test --workspace --locked --no-run --test service

lint: peers fuzz/Cargo.lock
	cargo fmt --all --check
	cargo clippy --workspace --locked --all-targets --test peers -- -D warnings
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --manifest-path fuzz/Cargo.toml --config 'build.rustflags=["--cfg=fuzzing"]' -- -D warnings
	buf lint
	buf breaking --against proto/released.binpb
	cargo-deny --log-level error check licenses sources
	shellcheck .ci/run $$(git ls-files '*.sh')

proto:
	UPDATE_PROTO=1 cargo test --workspace --test generated

redis:
	tests/install-redis.sh

peers:
	tests/peers/install.sh
	tests/peers/install-nominatim.sh

.PHONY: bench chaos demo fuzz

demo: redis
	cargo bench --workspace --locked --quiet --bench bench -- demo

# ONLY="shapes dispatch" chooses benchmarks, and BENCH_MAP the map.
bench: redis peers
	cargo bench --workspace --locked --bench bench -- $(ONLY)

chaos: redis peers
	CHAOS_SECONDS=600 cargo test --workspace --locked --test peers -- --nocapture chaos

FUZZ_SECONDS ?= 600
fuzz: fuzz/Cargo.lock
	command -v cargo-fuzz >/dev/null || cargo install --locked cargo-fuzz
	for target in cache_value engine_reply prepared_map; do \
		mkdir -p fuzz/corpus/$$target && \
		cargo fuzz run --sanitizer none $$target fuzz/corpus/$$target fuzz/seeds -- -max_total_time=$(FUZZ_SECONDS) || exit; \
	done

# The fuzz targets are a workspace of their own, with the same versions.
fuzz/Cargo.lock: Cargo.lock
	cp $< $@
