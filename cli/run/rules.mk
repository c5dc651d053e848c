# It defines malloc, so it stays out of the library that the perf plugin and the tests link.
STANDALONE += cli/run/out_of_memory.c
$(BUILD)/dodprof: $(BUILD)/obj/cli/run/out_of_memory.o
$(BUILD)/obj/cli/run/out_of_memory.o: FILE_FLAGS = $(if $(SANITIZERS),-DIS_SANITIZED=1)
