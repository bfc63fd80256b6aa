# Declares the suite's programs. Program GROUP/NAME.c is built as NAME.
set(suite_flags "-I${CMAKE_CURRENT_SOURCE_DIR}/support" -O1)
oriel_mpi_program(suite_support SOURCES ${support_sources} FLAGS ${suite_flags})

function(suite_program path)
    get_filename_component(name ${path} NAME)
    oriel_mpi_program(${name} SOURCES ${path}.c ${ARGN} USES suite_support FLAGS ${suite_flags})
endfunction()

foreach(rule IN LISTS rules size_rules)
    suite_program(${rule})
endforeach()
oriel_mpi_program(random_model SOURCES ${random_sources} USES suite_support FLAGS ${suite_flags})

# These hang while locks are put off, and would hide the verdicts of the other rules.
set(swept_rules ${rules})
list(FILTER swept_rules EXCLUDE REGEX "lock_all_beside|waits_for_no_lock|waiting_writer")
set(table "")
foreach(rule IN LISTS swept_rules)
    get_filename_component(name ${rule} NAME)
    string(APPEND table "PROGRAM(\"${rule}\", main_of_${name})\n")
endforeach()
file(CONFIGURE OUTPUT sweep/programs.def CONTENT "${table}")
oriel_mpi_program(sweep_main SOURCES support/sweep.c
                  FLAGS "-I${CMAKE_CURRENT_BINARY_DIR}/sweep")

# Links every rule into one program for `host`, from the objects of the separate programs.
function(suite_sweep_binary host out)
    set(${out} "${PROJECT_BINARY_DIR}/conformance/bin/${host}/sweep" PARENT_SCOPE)
    if(TARGET mpi.sweep.${host})
        return()
    endif()
    oriel_mpi_objects(sweep_main ${host} main)
    oriel_mpi_objects(suite_support ${host} support)
    set(inputs ${main} ${support})
    foreach(rule IN LISTS rules)
        get_filename_component(name ${rule} NAME)
        oriel_mpi_objects(${name} ${host} objects)
        set(renamed "${CMAKE_CURRENT_BINARY_DIR}/sweep/${name}.${host}.o")
        add_custom_command(OUTPUT "${renamed}" DEPENDS ${objects} $<TARGET_OBJECTS:${objects}>
            COMMAND "${CMAKE_OBJCOPY}" --redefine-sym main=main_of_${name}
                    $<TARGET_OBJECTS:${objects}> "${renamed}"
            COMMENT "Renaming the main of ${name} for ${host}" VERBATIM)
        list(APPEND inputs "${renamed}")
    endforeach()
    oriel_mpi_link(sweep ${host} cc "${inputs}" "" unused)
endfunction()
