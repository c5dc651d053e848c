# The program that the probe's tests sample. It is built as a user's would be, with no sanitizer.
unit-tests: $(BUILD)/tests/probe/subject

$(BUILD)/tests/probe/subject: tests/probe/programs/subject.c tests/probe/programs/subject.h
	@mkdir -p $(@D)
	@$(CC) -O2 -g -pthread -D_GNU_SOURCE -I. -Wall -Wextra $(if $(WERROR),-Werror) $< -ldl -o $@
