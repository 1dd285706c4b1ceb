# The everyday commands. CMake and Ninja do the work.
BUILD ?= build
PREFIX ?= /usr/local
CTEST_IN = ctest --test-dir $(1) --output-on-failure --no-tests=error --parallel $$(nproc)
CTEST = $(call CTEST_IN,$(BUILD))
SANITIZED = $(BUILD)-sanitized
ARM64 = $(BUILD)-arm64
FUZZ_SECONDS ?= 60
# The SDK is looked for when a command runs, since an earlier command may have installed it.
WITH_SDK = DOTNET_ROOT="$$(tools/find-dotnet)"

.PHONY: all install packages demo bench test unit-test test-programs sanitized-test fuzz sanitized-programs lint clean
.PHONY: arm64 test-arm64 test-arm64-short
.NOTPARALLEL:

all: $(BUILD)/build.ninja
	cmake --build $(BUILD)

# DESTDIR, if given, is put before every path.
install: all
	DESTDIR="$(DESTDIR)" cmake --install $(BUILD) --prefix "$(PREFIX)"

# A .deb and a tarball, in the build folder.
packages: all
	tools/install-dependencies package
	cd $(BUILD) && cpack

$(BUILD)/build.ninja:
	tools/install-dependencies build
	cmake -S . -B $(BUILD) -G Ninja

demo: all
	tools/install-dependencies run
	$(WITH_SDK) python3 tests/tools/sdk.py examples/mandelbrot.cs $(BUILD)/examples
	$(WITH_SDK) $(BUILD)/claret --stats $(BUILD)/examples/mandelbrot.dll

# BENCH holds the runner's arguments: a filter, --runs N, --write.
bench: all
	tools/install-dependencies bench
	$(WITH_SDK) benchmarks/run.py --build $(BUILD) $(BENCH)

test: test-programs
	$(WITH_SDK) $(CTEST)

# Only the unit tests and the textual tests of the compiler's passes.
unit-test: test-programs
	$(WITH_SDK) $(CTEST) --exclude-regex '^(programs|cli)/'

test-programs:
	tools/install-dependencies test
	$(WITH_SDK) cmake -S . -B $(BUILD) -G Ninja
	$(WITH_SDK) cmake --build $(BUILD) --target test-programs

# The unit tests, and the inputs that fuzzing has found, under AddressSanitizer and UndefinedBehaviorSanitizer.
sanitized-test: sanitized-programs
	$(WITH_SDK) ASAN_OPTIONS=detect_leaks=0 ctest --test-dir $(SANITIZED) --output-on-failure --no-tests=error \
		--parallel $$(nproc) --tests-regex '^(unit|fuzz)/'

# claret for arm64, cross-compiled, and the tests that can run under an emulator.
arm64:
	tools/install-dependencies arm64
	tools/install-arm64 $(ARM64)/root
	$(WITH_SDK) cmake -S . -B $(ARM64) -G Ninja -DCMAKE_TOOLCHAIN_FILE=$(CURDIR)/cmake/arm64.cmake \
		-DARM64_ROOT=$(abspath $(ARM64)/root) -DCMAKE_BUILD_TYPE=Emulated -DCMAKE_C_FLAGS=-O2
	$(WITH_SDK) cmake --build $(ARM64) --target claret

test-arm64: arm64
	$(WITH_SDK) cmake --build $(ARM64) --target test-programs
	$(WITH_SDK) $(call CTEST_IN,$(ARM64))

# What CI has time for: the instructions, the barriers, random code, and a few programs.
test-arm64-short: arm64
	$(WITH_SDK) cmake --build $(ARM64) --target irtool print_rows jit_differential_test
	$(WITH_SDK) $(call CTEST_IN,$(ARM64)) \
		--tests-regex '^(arm64/rows_test|jit/arm64/.*|unit/jit/differential_test|programs/(faults|native-calls))$$'

# Each of FUZZ_TARGETS, or all, for FUZZ_SECONDS. The test programs are the seeds.
fuzz: all sanitized-programs
	$(WITH_SDK) tests/tools/run_programs.py --build $(BUILD) --mode baseline
	$(WITH_SDK) tests/tools/fuzz.py --build $(SANITIZED) --programs $(BUILD)/programs --seconds $(FUZZ_SECONDS) \
		$(FUZZ_TARGETS)

sanitized-programs:
	tools/install-dependencies test
	$(WITH_SDK) cmake -S . -B $(SANITIZED) -G Ninja -DCMAKE_TOOLCHAIN_FILE=$(CURDIR)/tests/fuzz/sanitizers.cmake
	$(WITH_SDK) cmake --build $(SANITIZED) --target unit-programs fuzz

lint: $(BUILD)/build.ninja
	tools/install-dependencies lint
	cmake -S . -B $(BUILD)
	tools/lint $(BUILD)

clean:
	rm -rf $(BUILD) $(SANITIZED) $(ARM64)
