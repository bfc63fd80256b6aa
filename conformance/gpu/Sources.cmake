# The GPU build of the suite: the same objects, linked so that their calls go through wrap_*.c.
set(gpu_dir "${CMAKE_CURRENT_LIST_DIR}")
set(gpu_driver_sources "${gpu_dir}/gpu.c")
set(gpu_wrap_sources loan.c mirror.c wrap_operations.c wrap_synchronization.c wrap_windows.c)
list(TRANSFORM gpu_wrap_sources PREPEND "${gpu_dir}/")
set(gpu_random_sources "${gpu_dir}/wrap_notices.c")

# Sets `out` to the linker's flags for each WRAP in the files that follow.
function(gpu_wrap_flags out)
    set(flags "")
    foreach(source IN LISTS ARGN)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
        file(STRINGS "${source}" lines REGEX "^WRAP\\(")
        list(TRANSFORM lines REPLACE "^WRAP\\([^,]*, ([A-Za-z_]+),.*" "-Wl,--wrap=\\1")
        list(APPEND flags ${lines})
    endforeach()
    set(${out} ${flags} PARENT_SCOPE)
endfunction()
