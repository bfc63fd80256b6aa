#include "refusal.h"

int oriel_refuse(int class, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    oriel_fail_va(format, arguments);
    va_end(arguments);
    return class;
}

int oriel_refuse_null(const char *argument)
{
    return oriel_refuse(MPI_ERR_ARG, "%s is NULL", argument);
}

int oriel_refuse_memory(void)
{
    return oriel_refuse(MPI_ERR_NO_MEM, "out of memory");
}

int oriel_status_class(oriel_status_t status)
{
    static const int classes[] = {
        [ORIEL_OK] = MPI_SUCCESS,
        [ORIEL_DECLINED] = MPI_ERR_INTERN,
        [ORIEL_ERR_ARG] = MPI_ERR_ARG,
        [ORIEL_ERR_BASE] = MPI_ERR_BASE,
        [ORIEL_ERR_DISP] = MPI_ERR_DISP,
        [ORIEL_ERR_INFO_VALUE] = MPI_ERR_INFO_VALUE,
        [ORIEL_ERR_INTERN] = MPI_ERR_INTERN,
        [ORIEL_ERR_NO_MEM] = MPI_ERR_NO_MEM,
        [ORIEL_ERR_OP] = MPI_ERR_OP,
        [ORIEL_ERR_OTHER] = MPI_ERR_OTHER,
        [ORIEL_ERR_RMA_ATTACH] = MPI_ERR_RMA_ATTACH,
        [ORIEL_ERR_RMA_RANGE] = MPI_ERR_RMA_RANGE,
        [ORIEL_ERR_RMA_SHARED] = MPI_ERR_RMA_SHARED,
        [ORIEL_ERR_RMA_SYNC] = MPI_ERR_RMA_SYNC,
        [ORIEL_ERR_SIZE] = MPI_ERR_SIZE,
        [ORIEL_ERR_UNSUPPORTED_OPERATION] = MPI_ERR_UNSUPPORTED_OPERATION,
        [ORIEL_ERR_RMA_NOTIFICATION] = ORIEL_CLASS_NOTIFICATION,
    };
    return (size_t)status < ORIEL_LENGTH(classes) ? classes[status] : MPI_ERR_UNKNOWN;
}

const char *oriel_class_name(int class)
{
#define NAMED(suffix) [MPI_ERR_##suffix] = "MPI_ERR_" #suffix
    static const char *const names[] = {
        NAMED(ARG),        NAMED(ASSERT),    NAMED(BASE),
        NAMED(BUFFER),     NAMED(COMM),      NAMED(COUNT),
        NAMED(DISP),       NAMED(GROUP),     NAMED(INFO),
        NAMED(INFO_VALUE), NAMED(INTERN),    NAMED(KEYVAL),
        NAMED(LOCKTYPE),   NAMED(NO_MEM),    NAMED(OP),
        NAMED(OTHER),      NAMED(RANK),      NAMED(RMA_ATTACH),
        NAMED(RMA_FLAVOR), NAMED(RMA_RANGE), NAMED(RMA_SHARED),
        NAMED(RMA_SYNC),   NAMED(SIZE),      NAMED(TRUNCATE),
        NAMED(TYPE),       NAMED(WIN),       NAMED(UNSUPPORTED_OPERATION)};
#undef NAMED
    if (class == ORIEL_CLASS_NOTIFICATION)
        return "MPIX_ERR_RMA_NOTIFICATION";
    return (size_t) class < ORIEL_LENGTH(names) && names[class] != NULL ? names[class]
                                                                        : "MPI error";
}
