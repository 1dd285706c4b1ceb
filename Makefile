# The everyday commands. CMake and Ninja do the work.
BUILD ?= build
PREFIX ?= /usr/local
CTEST = ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel $$(nproc)
SANITIZED = $(BUILD)-sanitized
FUZZ_SECONDS ?= 60
# The SDK is looked for when a command runs, since an earlier command may have installed it.
WITH_SDK = DOTNET_ROOT="$$(tools/find-dotnet)"

.PHONY: all install packages demo bench test unit-test test-programs sanitized-test fuzz sanitized-programs lint clean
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
	rm -rf $(BUILD) $(SANITIZED)
