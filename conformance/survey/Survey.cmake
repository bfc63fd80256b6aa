oriel_mpi_program(survey_site SOURCES survey/site.c)
if(mpich4 IN_LIST ORIEL_HOSTS)
    oriel_mpi_binary(survey_site mpich4 unused) # so that it is linted; the survey builds its own
    # The survey's timeout must not include a wait for another job's turn.
    add_test(NAME survey.mpich4 COMMAND "${CMAKE_CURRENT_LIST_DIR}/check" mpicc.mpich
             "${ORIEL_LAUNCHER}" "${CMAKE_CURRENT_BINARY_DIR}/survey"
             "${ORIEL_MPIHOST}" run mpich4 --no-lock -n 2)
    set_tests_properties(survey.mpich4 PROPERTIES TIMEOUT 180 LABELS "mpi;mpich4;survey"
                         RESOURCE_LOCK mpihost)
endif()
