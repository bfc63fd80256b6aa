# cmake -DSOURCE=DIRECTORY -DHEADER=FILE -P Commit.cmake
#
# Defines COMMIT_NOTE in the header, for oriel --version. Runs at every build, and leaves the header
# alone if it is right. `git archive` fills in the next line, because of .gitattributes.
set(commit "$Format:%H$")

# Only the source's own repository counts: an archive may be unpacked inside another.
if(NOT commit MATCHES "^[0-9a-f]+$" AND EXISTS "${SOURCE}/.git")
    execute_process(COMMAND git --git-dir=.git describe --always --abbrev=40 --dirty --exclude=*
                    WORKING_DIRECTORY "${SOURCE}" OUTPUT_VARIABLE commit ERROR_QUIET)
endif()

set(note "commit unknown")
if(commit MATCHES "^[0-9a-f]+")
    string(SUBSTRING "${commit}" 0 12 short)
    set(note "commit ${short}")
    if(commit MATCHES "-dirty")
        string(APPEND note ", modified")
    endif()
endif()
file(CONFIGURE OUTPUT "${HEADER}" CONTENT "#define COMMIT_NOTE \"${note}\"\n")
