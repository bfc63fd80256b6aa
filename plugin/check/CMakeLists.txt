# Each folder includes only ../common and those before it.
set(folders base order race job watch report layer calls)
list(TRANSFORM folders APPEND /*.c OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(FILTER sources EXCLUDE REGEX "/watch/absent\\.c$")
else()
    list(FILTER sources EXCLUDE REGEX "/check/watch/")
    list(APPEND sources watch/absent.c)
endif()

add_library(oriel_check SHARED ${sources} ../common/cursor.c)
target_include_directories(oriel_check PRIVATE .)
target_include_directories(oriel_check SYSTEM PRIVATE "${VALGRIND_INCLUDE_DIR}")
target_link_libraries(oriel_check PRIVATE oriel_layer)
# Its signal handlers run on pages and stacks that a sanitizer knows nothing of.
target_compile_options(oriel_check PRIVATE -fno-sanitize=all -fno-lto)
# No lookup may wait for a first call, which could come from a handler.
target_link_options(oriel_check PRIVATE LINKER:-z,now LINKER:-z,nodelete)
set_target_properties(oriel_check PROPERTIES
    OUTPUT_NAME oriel-check LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${ORIEL_LIB_DIR}")
install(TARGETS oriel_check LIBRARY DESTINATION ${ORIEL_LIB_DIR})

add_library(oriel_check_module MODULE module.c)
target_link_libraries(oriel_check_module PRIVATE oriel_headers)
set_target_properties(oriel_check_module PROPERTIES
    PREFIX "" OUTPUT_NAME check
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${ORIEL_DEVICES_DIR}")
install(TARGETS oriel_check_module DESTINATION ${ORIEL_DEVICES_DIR})

if(ORIEL_TESTS)
    add_subdirectory(tests)
endif()
