/* The findings as JSON. Within one version, fields are only ever added. */
#include "base/gaps.h"
#include "common/quote.h"
#include "report/record.h"

#include <inttypes.h>

/* What is not known is null. */
static void write_field(const char *name, const char *text, FILE *out)
{
    fprintf(out, ", \"%s\": ", name);
    if (text != NULL && *text != '\0')
        oriel_write_quoted(text, out);
    else
        fputs("null", out);
}

static void end_with_place(const oriel_place_t *place, FILE *out)
{
    const oriel_site_t *site = &place->site;
    write_field("routine", place->routine, out);
    write_field("function", site->function, out);
    write_field("file", site->file, out);
    fprintf(out, site->line > 0 ? ", \"line\": %" PRIu32 : ", \"line\": null", site->line);
    write_field("object", site->object, out);
    fprintf(out, ", \"offset\": %" PRIu64 "}", site->offset);
}

static void write_record(const oriel_record_t *record, FILE *out)
{
    const oriel_finding_t *finding = &record->finding;
    fprintf(out, "\n    {\"kind\": \"%s\"",
            oriel_fault_is_race(finding->fault)         ? "race"
            : finding->fault == ORIEL_FAULT_NEVER_FREED ? "never-freed"
                                                        : "false-assertion");
    write_field("assertion", oriel_record_assertion(record), out);
    fprintf(out, ", \"rank\": %d, \"bytes\": ", record->owner);
    if (finding->low < finding->high)
        fprintf(out, "{\"first\": %" PRId64 ", \"count\": %" PRId64 ", \"are_addresses\": %s}",
                finding->low, finding->high - finding->low, record->has_offsets ? "false" : "true");
    else
        fputs("null", out);
    fprintf(out, ",\n     \"window\": {\"holds_the_bytes\": %s",
            record->is_in_window ? "true" : "false");
    write_field("name", record->window.name, out);
    end_with_place(&record->window.made_at, out);
    fputs(",\n     \"accesses\": [", out);
    for (int side = 0; side < oriel_record_sides(record); side++) {
        const oriel_touch_t *touch = &finding->touches[side];
        fprintf(out, "%s\n       {\"rank\": %d, \"writes\": %s", side > 0 ? "," : "", touch->rank,
                touch->writes ? "true" : "false");
        end_with_place(&record->places[side], out);
    }
    fputc(']', out);
    write_field("remedy", oriel_record_remedy(record), out);
    fputc('}', out);
}

void oriel_summary_write_json(const oriel_totals_t *totals, const oriel_record_t *records,
                              int count, FILE *out)
{
    fprintf(out,
            "{\n  \"format\": \"oriel-check\",\n  \"version\": 1,\n  \"ranks\": %d,\n"
            "  \"races\": %" PRIu64 ",\n  \"false_assertions\": %" PRIu64 ",\n  \"unchecked\": [",
            oriel_clocks.ranks, totals->races, totals->assertions);
    const char *separator = "";
    for (oriel_gap_t gap = 0; gap < ORIEL_GAP_COUNT; gap++) {
        if (totals->gaps >> gap & 1) {
            fprintf(out, "%s\"%s\"", separator, oriel_gap_name(gap));
            separator = ", ";
        }
    }
    fputs("],\n  \"findings\": [", out);
    for (int i = 0; i < count; i++) {
        fputs(i > 0 ? "," : "", out);
        write_record(&records[i], out);
    }
    fputs("]\n}\n", out);
}
