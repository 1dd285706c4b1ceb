# The everyday commands. CMake and Ninja do the work.
BUILD ?= build

.PHONY: all unit-test clean

all: $(BUILD)/build.ninja
	cmake --build $(BUILD) --target claret

$(BUILD)/build.ninja:
	cmake -S . -B $(BUILD) -G Ninja

# The unit tests and the textual tests of the compiler's passes.
unit-test: $(BUILD)/build.ninja
	cmake --build $(BUILD) --target test-programs
	ctest --test-dir $(BUILD) --output-on-failure --parallel $$(nproc)

clean:
	rm -rf $(BUILD)
