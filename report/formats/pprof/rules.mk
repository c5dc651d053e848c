GENERATED += $(BUILD)/gen/pprof.pb-c.h
EXTRA_OBJECTS += $(BUILD)/obj/$(BUILD)/gen/pprof.pb-c.o
TEST_PACKAGES += golang-go

$(BUILD)/gen/%.pb-c.c $(BUILD)/gen/%.pb-c.h: report/formats/pprof/%.proto
	@mkdir -p $(@D)
	@protoc-c --proto_path=$(<D) --c_out=$(@D) $<
