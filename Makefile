# The everyday commands. CMake and Ninja do the work.
BUILD ?= build
PREFIX ?= /usr/local
CTEST = ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel $$(nproc)
# The SDK is looked for when a command runs, since an earlier command may have installed it.
WITH_SDK = DOTNET_ROOT="$$(tools/find-dotnet)"

.PHONY: all install packages demo test unit-test test-programs lint clean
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

test: test-programs
	$(WITH_SDK) $(CTEST)

# Only the unit tests and the textual tests of the compiler's passes.
unit-test: test-programs
	$(WITH_SDK) $(CTEST) --exclude-regex '^(programs|cli)/'

test-programs:
	tools/install-dependencies test
	$(WITH_SDK) cmake -S . -B $(BUILD) -G Ninja
	$(WITH_SDK) cmake --build $(BUILD) --target test-programs

lint: $(BUILD)/build.ninja
	tools/install-dependencies lint
	cmake -S . -B $(BUILD)
	tools/lint $(BUILD)

clean:
	rm -rf $(BUILD)
