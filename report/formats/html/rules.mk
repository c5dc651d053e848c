# The page's modules become one script, in this order, and go into the program with its styles.
PAGE := report/formats/html/page
PAGE_MODULES := $(patsubst %,$(PAGE)/%.js,data dom table layout sharing flame time advice fields main)
GENERATED += $(BUILD)/gen/page_script.inc $(BUILD)/gen/page_style.inc
TEST_PACKAGES += chromium chromium-driver python3-selenium
AS_BYTES := od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'

$(BUILD)/gen/page_script.inc: $(PAGE_MODULES)
	@mkdir -p $(@D)
	@sed -e '/^import /d' -e 's/^export //' $^ | $(AS_BYTES) >$@

$(BUILD)/gen/page_style.inc: $(PAGE)/style.css
	@mkdir -p $(@D)
	@cat $< | $(AS_BYTES) >$@

# They lie in a system folder of the compiler's, which its dependency files leave out.
$(BUILD)/obj/report/formats/html/html.o: $(BUILD)/gen/page_script.inc $(BUILD)/gen/page_style.inc

.PHONY: lint-page
lint: lint-page
lint-page:
	NODE_PATH=/usr/share/nodejs eslint --format unix --max-warnings 0 $(PAGE)
	tsc -p $(PAGE)
