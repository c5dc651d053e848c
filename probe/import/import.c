#include "probe/import/import.h"

#include "core/base/list.h"
#include "core/profile/command_line.h"
#include "probe/import/converter.h"
#include "probe/import/features.h"

#include <inttypes.h>

struct timed_record {
    uint64_t time;
    struct perf_bytes bytes;
};

/* What a first pass over the records finds. */
struct survey {
    GArray *timeline; /* struct timed_record */
    uint64_t first_sample_time;
    uint64_t lost_by_ring, lost_by_event;
    uint64_t malformed;
};

static void survey_record(struct survey *survey, const struct perf_item *item,
                          struct perf_bytes bytes) {
    switch (item->type) {
    case PERF_RECORD_SAMPLE:
        survey->first_sample_time = MIN(survey->first_sample_time, item->time);
        G_GNUC_FALLTHROUGH;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
        g_array_append_val(survey->timeline, ((struct timed_record){item->time, bytes}));
        break;
    case PERF_RECORD_LOST:
        survey->lost_by_ring += item->lost;
        break;
    case PERF_RECORD_LOST_SAMPLES:
        survey->lost_by_event += item->lost;
        break;
    default:
        break;
    }
}

static int compare_times(const void *a, const void *b) {
    return COMPARE(((const struct timed_record *)a)->time, ((const struct timed_record *)b)->time);
}

static struct survey survey_file(const struct perf_file *file, GArray *timeline) {
    struct survey survey = {.timeline = timeline, .first_sample_time = UINT64_MAX};
    ARRAY_EACH(const struct cursor, run, file->runs) {
        struct perf_bytes bytes;
        for (struct cursor records = *run; perf_file_next(&records, &bytes);) {
            struct perf_item item;
            if (perf_file_parse(file, bytes, &item))
                survey_record(&survey, &item, bytes);
            else
                survey.malformed++;
        }
    }
    g_array_sort(timeline, compare_times);
    return survey;
}

static void add_records(struct converter *converter, const struct perf_file *file,
                        const struct survey *survey) {
    struct perf_item item;
    ARRAY_EACH(struct timed_record, record, survey->timeline) {
        const struct perf_file_event *event = perf_file_parse(file, record->bytes, &item);
        if (event && item.type == PERF_RECORD_SAMPLE)
            converter_add_sample(converter, &event->attr, event->name, &item);
        else if (event)
            converter_add_sideband(converter, &item);
    }
    /* Since 6.1, perf closes a file with each event's total, which repeats the rings' counts. */
    item = (struct perf_item){.type = PERF_RECORD_LOST,
                              .lost = MAX(survey->lost_by_ring, survey->lost_by_event)};
    if (item.lost)
        converter_add_sideband(converter, &item);
}

static void note_damage(struct converter *converter, const struct perf_file *file,
                        const struct survey *survey) {
    if (file->cut_short)
        converter_note(converter, BLIND_TO_PART,
                       "%s is cut short, as when perf is killed; what it holds was read, but "
                       "without build ids; let perf end by itself, or with Ctrl-C",
                       file->path);
    else if (file->damaged_bytes)
        converter_note(converter, BLIND_TO_PART,
                       "%s is damaged, and its last %zu bytes of records were left out; copy or "
                       "record it again",
                       file->path, file->damaged_bytes);
    if (survey->malformed)
        converter_note(converter, BLIND_TO_PART,
                       "%" PRIu64 " malformed records of %s were left out; copy or record it again",
                       survey->malformed, file->path);
}

/* The name that the first exec gave its process, or NULL. */
static char *first_program(const struct perf_file *file, const struct survey *survey) {
    struct perf_item item;
    ARRAY_EACH(struct timed_record, record, survey->timeline) {
        if (perf_file_parse(file, record->bytes, &item) && item.type == PERF_RECORD_COMM &&
            item.misc & PERF_RECORD_MISC_COMM_EXEC)
            return g_strdup(item.name);
    }
    return NULL;
}

/* perf's own words and the program's are in one list. If perf ran none, it stands for itself. */
static char *brief_command(char **words, const char *program) {
    enum { PROCESS_NAME_MAX = 15 };
    guint count = g_strv_length(words);
    for (guint i = 1; program && i < count; i++) {
        g_autofree char *name = g_path_get_basename(words[i]);
        if (strncmp(name, program, PROCESS_NAME_MAX) == 0)
            return command_line_brief(name, count - i - 1);
    }
    return command_line_brief(words[0], count - 1);
}

struct recording *perf_import(const char *path, const char *const *debug_dirs, bool keep_arguments,
                              GError **error) {
    SCOPED(perf_file) file = perf_file_open(path, error);
    if (!file)
        return NULL;
    g_autoptr(GArray) timeline = g_array_new(false, false, sizeof(struct timed_record));
    struct survey survey = survey_file(file, timeline);
    if (file->damaged_bytes && !file->cut_short && survey.first_sample_time == UINT64_MAX) {
        (void)fail(error, "%s is damaged before its first sample; copy or record it again", path);
        return NULL;
    }
    g_autoptr(GHashTable) build_ids = perf_features_build_ids(file);
    SCOPED(converter)
    converter = converter_new(&(struct converter_options){.origin = survey.first_sample_time,
                                                          .debug_dirs = debug_dirs,
                                                          .build_ids = build_ids,
                                                          .written_at = file->modified_at});
    add_records(converter, file, &survey);
    note_damage(converter, file, &survey);

    g_auto(GStrv) words = perf_features_command(file);
    g_autofree char *program = first_program(file, &survey);
    g_autofree char *command =
        keep_arguments ? g_strjoinv(" ", words) : brief_command(words, program);
    struct run run = {
        .geometry = geometry_of_this_machine(), .command = command, .command_is_public = true};
    if (!perf_features_caches(file, &run.geometry))
        converter_note(converter, 0,
                       "%s does not describe its machine's caches, so this machine's are assumed",
                       path);
    return converter_finish(converter, run, path, error);
}
