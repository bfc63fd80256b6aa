/* Findings and the summary, for a person to read. */
#include "base/gaps.h"
#include "common/quote.h"
#include "report/record.h"

#include <inttypes.h>

static void write_site(const oriel_site_t *site, FILE *out)
{
    if (site->line > 0) {
        oriel_write_escaped(site->file, out);
        fprintf(out, ":%" PRIu32, site->line);
    } else if (site->object[0] != '\0') {
        oriel_write_escaped(site->object, out);
        fprintf(out, "+0x%" PRIx64, site->offset);
    } else {
        fputs("an unknown place", out);
    }
    if (site->function[0] != '\0') {
        fputs(" in ", out);
        oriel_write_escaped(site->function, out);
    }
}

static void write_window(const oriel_record_t *record, FILE *out)
{
    if (record->window.name[0] != '\0') {
        fputs("window ", out);
        oriel_write_quoted(record->window.name, out);
    } else {
        fputs("a window", out);
    }
}

static void write_bytes(const oriel_record_t *record, FILE *out)
{
    const oriel_finding_t *finding = &record->finding;
    fprintf(out,
            record->has_offsets ? "bytes %" PRId64 " to %" PRId64
                                : "bytes 0x%" PRIx64 " to 0x%" PRIx64,
            finding->low, finding->high - 1);
    fputs(record->is_in_window ? " of " : ", in the buffer of an operation on ", out);
}

static const char *deed_of(const oriel_record_t *record, int side)
{
    const oriel_touch_t *touch = &record->finding.touches[side];
    oriel_fault_t fault = record->finding.fault;
    if (fault == ORIEL_FAULT_NOCHECK)
        return touch->is_nocheck ? "asserts that no lock conflicts" : "takes a lock that conflicts";
    if (!oriel_fault_is_race(fault) && side == 0)
        return "asserts it";
    if (fault == ORIEL_FAULT_NOPRECEDE)
        return "is still pending";
    if (touch->role == ORIEL_ROLE_BUFFER || touch->role == ORIEL_ROLE_MESSAGE)
        return touch->writes ? "writes them, as its buffer" : "reads them, as its buffer";
    if (touch->type != ORIEL_TYPE_COUNT)
        return touch->writes ? "updates them" : "fetches them";
    return touch->writes ? "writes them" : "reads them";
}

static const char *elements_of(oriel_type_t type)
{
    return type <= ORIEL_TYPE_INT128             ? "signed integers"
           : type <= ORIEL_TYPE_UINT64           ? "unsigned integers"
           : type <= ORIEL_TYPE_FLOAT128         ? "reals"
           : type <= ORIEL_TYPE_FLOAT128_COMPLEX ? "complex numbers"
                                                 : "pairs";
}

static void write_side(const oriel_record_t *record, int side, FILE *out)
{
    const oriel_touch_t *touch = &record->finding.touches[side];
    const oriel_place_t *place = &record->places[side];
    fprintf(out, "    rank %d: %s%s %s", touch->rank,
            touch->role == ORIEL_ROLE_INSTRUCTION ? "a " : "",
            place->routine[0] != '\0' ? place->routine : "a call", deed_of(record, side));
    if (touch->type != ORIEL_TYPE_COUNT && oriel_fault_is_race(record->finding.fault))
        fprintf(out, " as %d-byte %s", oriel_type_sizes[touch->type], elements_of(touch->type));
    fputs(", at ", out);
    write_site(&place->site, out);
    fputc('\n', out);
}

void oriel_record_write_text(const oriel_record_t *record, FILE *out)
{
    const oriel_finding_t *finding = &record->finding;
    bool is_race = oriel_fault_is_race(finding->fault);
    if (finding->fault == ORIEL_FAULT_NEVER_FREED) {
        fputs("never freed: ", out);
        write_window(record, out);
    } else {
        if (is_race)
            fputs("data race on ", out);
        else
            fprintf(out, "false assertion %s on ", oriel_record_assertion(record));
        if (finding->low < finding->high)
            write_bytes(record, out);
        write_window(record, out);
        fprintf(out, ", at rank %d", record->owner);
    }
    fputc('\n', out);
    for (int side = 0; side < oriel_record_sides(record); side++)
        write_side(record, side, out);
    if (finding->fault == ORIEL_FAULT_CHANGED_BUFFER)
        fprintf(out, "    rank %d: something changed them before it was complete\n", record->owner);
    if (record->window.made_at.routine[0] != '\0') {
        fprintf(out, "    the window is from %s, at ", record->window.made_at.routine);
        write_site(&record->window.made_at.site, out);
        fputc('\n', out);
    }
    fprintf(out, "    to %s: %s\n", is_race ? "order them" : "mend it",
            oriel_record_remedy(record));
}

static void write_count(uint64_t count, const char *noun, const char *rest, const char **separator,
                        FILE *out)
{
    if (count == 0)
        return;
    fprintf(out, "%s%" PRIu64 " %s%s%s", *separator, count, noun, count > 1 ? "s" : "", rest);
    *separator = ", ";
}

void oriel_summary_write_text(const oriel_totals_t *totals, int unfreed, FILE *out)
{
    const char *separator = "";
    fputs("oriel --check found ", out);
    write_count(totals->races, "race", "", &separator, out);
    write_count(totals->assertions, "false assertion", "", &separator, out);
    write_count((uint64_t)unfreed, "place", " where a window is made and never freed", &separator,
                out);
    fprintf(out, "%s in %d rank%s.\n", *separator == '\0' ? "nothing wrong" : "",
            oriel_clocks.ranks, oriel_clocks.ranks > 1 ? "s" : "");
    for (oriel_gap_t gap = 0; gap < ORIEL_GAP_COUNT; gap++) {
        if (totals->gaps >> gap & 1)
            fprintf(out, "    not checked in full: %s.\n", oriel_gap_text(gap));
    }
}
