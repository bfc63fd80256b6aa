# The sanitizers cannot follow the scheduler's stacks, nor can the assertions tell its threads apart.
function(add_engine_test name engine)
    add_executable(${name} interleavings.c scheduler.c ${engine} ../thread_loop.c ../../base/fairlock.c ../wait.c)
    target_include_directories(${name} PRIVATE ../..)
    target_link_libraries(${name} PRIVATE oriel_headers)
    target_compile_options(${name} PRIVATE
        -O1 -DNDEBUG -fno-sanitize=all -include "${CMAKE_CURRENT_SOURCE_DIR}/scheduler.h")
    target_link_options(${name} PRIVATE -fno-sanitize=all)
    add_test(NAME unit.${name} COMMAND ${name})
    set_tests_properties(unit.${name} PROPERTIES LABELS unit TIMEOUT 120)
endfunction()

# The same test must fail on a copy of the engine in which `before` has become `after`.
function(add_mutant name before after)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../engine.c)
    file(READ ../engine.c source)
    string(REPLACE "${before}" "${after}" source "${source}")
    file(CONFIGURE OUTPUT ${name}.c CONTENT "${source}" @ONLY)
    add_engine_test(engine_${name} "${CMAKE_CURRENT_BINARY_DIR}/${name}.c")
    set_tests_properties(unit.engine_${name} PROPERTIES PASS_REGULAR_EXPRESSION "^seed [0-9]+: ")
endfunction()

add_engine_test(engine_interleavings ../engine.c)
add_mutant(without_poll_after_arming "if (poll_after_arming(" "if (false && poll_after_arming(")
add_mutant(without_wake_at_unlock "    wake()" "    (void)wake")
