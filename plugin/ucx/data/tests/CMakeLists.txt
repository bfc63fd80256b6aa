# The sanitizers cannot follow the scheduler's stacks.
add_library(word_test_flags INTERFACE)
target_include_directories(word_test_flags INTERFACE ../.. ../../..)
target_link_libraries(word_test_flags INTERFACE oriel_headers)
target_compile_options(word_test_flags INTERFACE
    -O0 -fno-sanitize=all -include "${CMAKE_CURRENT_SOURCE_DIR}/steps.h")
target_link_options(word_test_flags INTERFACE -fno-sanitize=all)

file(GLOB sources CONFIGURE_DEPENDS ../*.c ../../../common/cursor.c)
add_library(word_test_sources STATIC interleavings.c ../../progress/tests/scheduler.c ${sources})
target_link_libraries(word_test_sources PUBLIC word_test_flags)

# With more arguments, the test must report FAULT for a copy of FILE in which BEFORE has become AFTER.
# The linker takes that copy in place of the library's.
function(add_word_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "FILE;BEFORE;AFTER;FAULT" "")
    set(source ../word.c)
    if(arg_FILE)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../${arg_FILE})
        file(READ ../${arg_FILE} text)
        string(REPLACE "${arg_BEFORE}" "${arg_AFTER}" text "${text}")
        file(CONFIGURE OUTPUT ${name}.c CONTENT "${text}" @ONLY)
        set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}.c")
    endif()
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE word_test_sources)
    add_test(NAME unit.${name} COMMAND ${name})
    set_tests_properties(unit.${name} PROPERTIES LABELS unit TIMEOUT 120)
    if(arg_FILE)
        set_tests_properties(unit.${name} PROPERTIES
            PASS_REGULAR_EXPRESSION "^seed [0-9]+: .*${arg_FAULT}")
    endif()
endfunction()

add_word_test(word_interleavings)
add_word_test(word_listed_without_the_lock FILE word.c FAULT "not atomic"
    BEFORE "oriel_acc_lock_wait(lock)"
    AFTER "oriel_acc_lock_vote(lock, offset, width), oriel_acc_lock_wait(lock)")
add_word_test(word_that_looks_only_once FILE word.c FAULT "not atomic"
    BEFORE "if (oriel_acc_lock_has_words(lock)) {\n            oriel_acc_lock_release"
    AFTER "if (oriel_acc_lock_has_words(lock) && !oriel_acc_lock_lists(lock, offset, width)) {
           oriel_acc_lock_release")
add_word_test(word_stored_plainly FILE word.c FAULT "not atomic"
    BEFORE "swap_atomically(address, width, wanted, seen) != seen"
    AFTER "(write_bits(address, wanted, width), false)")
add_word_test(word_that_is_never_listed FILE acc_lock.c FAULT "stopped thread"
    BEFORE "lock->votes == ORIEL_ACC_LOCK_VOTES" AFTER "false")
