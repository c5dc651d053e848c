# It defines malloc, so it stays out of the library that the perf plugin and the tests link.
STANDALONE += cli/out_of_memory.c
$(BUILD)/dodprof: $(BUILD)/obj/cli/out_of_memory.o
$(BUILD)/obj/cli/out_of_memory.o: FILE_FLAGS = $(if $(SANITIZERS),-DSANITIZED)
