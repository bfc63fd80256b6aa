# With more arguments, the test must report FAULT for a copy of FILE in which BEFORE has become AFTER.
# The sanitizers cannot follow the scheduler's stacks.
function(add_lock_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "FILE;BEFORE;AFTER;FAULT" "")
    set(sources acquire.c global_lock.c global_switch.c target_lock.c)
    list(REMOVE_ITEM sources "${arg_FILE}")
    list(TRANSFORM sources PREPEND ../)
    if(arg_FILE)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../${arg_FILE})
        file(READ ../${arg_FILE} text)
        string(REPLACE "${arg_BEFORE}" "${arg_AFTER}" text "${text}")
        file(CONFIGURE OUTPUT ${name}.c CONTENT "${text}" @ONLY)
        list(APPEND sources "${CMAKE_CURRENT_BINARY_DIR}/${name}.c")
    endif()
    add_executable(${name} interleavings.c ../../progress/tests/scheduler.c ${sources})
    target_include_directories(${name} PRIVATE ../..)
    target_link_libraries(${name} PRIVATE oriel_headers)
    target_compile_options(${name} PRIVATE
        -O1 -fno-sanitize=all
        -include "${CMAKE_CURRENT_SOURCE_DIR}/../../progress/tests/atomic_steps.h")
    target_link_options(${name} PRIVATE -fno-sanitize=all)
    add_test(NAME unit.${name} COMMAND ${name})
    set_tests_properties(unit.${name} PROPERTIES LABELS unit TIMEOUT 120)
    if(arg_FILE)
        set_tests_properties(unit.${name} PROPERTIES
            PASS_REGULAR_EXPRESSION "^seed [0-9]+: .*${arg_FAULT}")
    endif()
endfunction()

add_lock_test(lock_interleavings)
add_lock_test(lock_that_ignores_a_busy_node FILE global_switch.c FAULT "held beside another"
    BEFORE "&& value == 0" AFTER "&& false")
add_lock_test(lock_that_never_closes FILE target_lock.c FAULT "starved"
    BEFORE "oriel_fairness_may_close(fairness)" AFTER "false")
add_lock_test(lock_that_never_reopens FILE target_lock.c FAULT "only waiting"
    BEFORE "oriel_fairness_must_open(fairness)" AFTER "false")
add_lock_test(lock_kept_while_waiting FILE acquire.c FAULT "only waiting"
    BEFORE "hold != 0 && oriel_now() > deadline" AFTER "false && oriel_now() > deadline")
