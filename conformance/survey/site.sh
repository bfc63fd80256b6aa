# What the survey says about the site. It records from lists of what is safe, and nothing else.
# shellcheck shell=bash disable=SC2154 # conformance/survey/run sets the variables

tuning='^(ORIEL_(AGENT|AGENT_CPU|BOOTSTRAP|COPY_MIN|DEVICE|POOL_KEEP|RING|RKEY_MIN|ROUTE)'
tuning+='|UCX_(TLS|NET_DEVICES|IB_GID_INDEX|MEM_EVENTS|RNDV_THRESH|PROTO_ENABLE)'
tuning+='|OMPI_MCA_(pml|osc|btl|mtl)|FI_PROVIDER|I_MPI_FABRICS|MPIR_CVAR_ASYNC_PROGRESS|SLURM_MPI_TYPE)$'

# Paths can name the user, and a message can hold any byte.
redact() {
    local line home=${HOME:-/}
    while IFS= read -r line; do
        line=${line//"$build"/BUILD}
        [[ $home == / ]] || line=${line//"${home%/}"\//\~/}
        printf '%s\n' "${line//[^[:print:]$'\t']/?}"
    done
}

# Launch words can carry host names and variables, so only options and the counts after them stay.
launch_outline() {
    local word previous='' outline=${launch[0]##*/}
    for word in "${launch[@]:1}"; do
        if [[ $word =~ ^--?[a-zA-Z][-a-zA-Z]{0,24}$ || $word =~ ^--?[-a-zA-Z]+=?[0-9]{1,3}$ ||
            $word =~ ^--mpi=[a-z0-9_]+$ || ($previous == -* && $word =~ ^[0-9]{1,3}$) ]]; then
            outline+=" $word"
        else
            outline+=" ..."
        fi
        previous=$word
    done
    echo "$outline"
}

# describe_site SITE-LOG
describe_site() {
    local name
    note <<TEXT
# Oriel survey, $(date -u +%F)

This file holds: the versions of MPI, Oriel, UCX, the compiler and the kernel; the processor; the
numbers of ranks and nodes; the memlock limit; the launcher's options without their text; a fixed
list of tuning variables; oriel --info, with paths and network devices; each conformance program's
verdict; and timings. Of the environment it holds nothing else, and of a job's output only failed
checks and Oriel's own messages. "stock" is the MPI without Oriel.
TEXT
    section Site
    {
        grep -aE '^(MPI|ranks|nodes|least memlock limit): ' "$1"
        echo "launch: $(launch_outline)"
        echo "compiler: $("$wrapper" --version 2>/dev/null | sed -n 1p)"
        for name in $(compgen -e | grep -E "$tuning"); do echo "$name=${!name}"; done
    } | note
    section "The first rank's node, and oriel --info there"
    # Each rank writes a file of its own, so that their lines do not mix.
    # shellcheck disable=SC2016 # the rank's shell expands these
    job sh -c 'rank=${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-${PMIX_RANK:-${SLURM_PROCID:-$$}}}}
        { uname -srm; LC_ALL=C lscpu | grep -E "^(Model name|CPU\(s\)):" | tr -s " "; "$1" --info
        } >"$2.$rank" 2>&1' sh "$oriel" "$build/logs/info"
    local files=("$build"/logs/info.*)
    if [[ -s ${files[0]} ]]; then cat "${files[0]}"; else echo "no output (status $status)"; fi | note
}
