add_library(oriel_front SHARED
    dlsym.c exports.c fork.c libraries.c mman.c resolve.c small_counts.c stop.c subscribers.c)
set_target_properties(oriel_front PROPERTIES
    OUTPUT_NAME oriel
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ORIEL_LIB_DIR})
target_link_libraries(oriel_front PRIVATE oriel_loader)
# Link-time optimisation does not see the symbols that assembly defines.
set_source_files_properties(exports.c PROPERTIES COMPILE_OPTIONS -fno-lto)
# A sanitizer's runtime calls these before it has started.
set_source_files_properties(dlsym.c fork.c mman.c subscribers.c PROPERTIES
    COMPILE_OPTIONS "-fno-lto;-fno-sanitize=all")

# The symbol version that glibc gives dlsym, and mmap and its kin; mman.c says why those need it.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(glibc_version GLIBC_2.2.5)
else()
    set(glibc_version GLIBC_2.17)
endif()
file(CONFIGURE OUTPUT versions.map CONTENT "${glibc_version} { local: intercept_*; };\n")
target_compile_definitions(oriel_front PRIVATE GLIBC_VERSION="${glibc_version}")
# Its fork handlers are never unregistered, so it is never unloaded.
target_link_options(oriel_front PRIVATE LINKER:-z,nodelete
    "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/versions.map")
install(TARGETS oriel_front LIBRARY DESTINATION ${ORIEL_LIB_DIR})
