# The survey's verdicts and timings. A job that hangs or crashes costs only what it was running.
# shellcheck shell=bash disable=SC2154 # conformance/survey/run sets the variables

declare -A times # by "COLUMN ROW": the fastest round in nanoseconds, or why there is none

verdict_of_job() {
    if ((status == 124)); then
        echo hangs
    elif grep -qax wrong "$log"; then
        echo wrong
    elif grep -qax skipped "$log"; then
        echo skipped
    elif ((status == 0)) && grep -qax ok "$log"; then
        echo ok
    else
        echo "crashes($status)"
    fi
}

evidence() {
    grep -aE -m 5 '^([a-z_0-9]+\.c:[0-9]+: rank |oriel(\[[0-9]+\])?: )' "$log" | sed 's/^/    /' || true
}

judge_programs() {
    local program stock ours stock_passed=0 ours_passed=0 row='%-56s %-14s %s\n'
    ((${#programs[@]} > 0)) || return 0
    section "Conformance"
    # shellcheck disable=SC2059 # the format is the constant above
    printf "$row" program stock Oriel | note
    for program in "${programs[@]}"; do
        job "$suite/bin/$program"
        stock=$(verdict_of_job)
        job "$oriel" "$suite/bin/$program"
        ours=$(verdict_of_job)
        # shellcheck disable=SC2059
        printf "$row" "$program" "$stock" "$ours" | tee >(cat >&2) | note
        [[ $stock != ok ]] || ((++stock_passed))
        [[ $ours != ok ]] || ((++ours_passed))
        if [[ $ours != ok && $ours != skipped ]]; then
            evidence | note
            ((++faults))
        fi
    done
    note <<TEXT

Of ${#programs[@]} programs, stock passes $stock_passed and Oriel $ours_passed.
Only a failure in standard/ or random/ breaks the MPI standard.
TEXT
}

# record COLUMN ROW VALUE: keeps the least time. A failure in any round stands.
record() {
    local old=${times["$1 $2"]:-}
    if [[ -z $old || ($old == [0-9]* && $3 != [0-9]*) ]] ||
        { [[ $old == [0-9]* ]] && ((10#${3//./} < 10#${old//./})); }; then
        times["$1 $2"]=$3
    fi
}

has_failed() { [[ ${times["$1 $2"]:-0} != [0-9]* ]]; }

failure_of_job() { if ((status == 124)); then echo hangs; else echo fails; fi; }

# time_cases COLUMN MEMORY CASE...: after a case that ends the job, another job takes the rest. After
# two jobs that finish no case, the stack is taken to lack this kind of window.
time_cases() {
    local column=$1 memory=$2 left=() through=() name value finished barren=0
    [[ $column == stock ]] || through=("$oriel")
    for name in "${@:3}"; do has_failed "$column" "$memory/$name" || left+=("$name"); done
    while ((${#left[@]} > 0 && barren < 2)); do
        job "${through[@]}" "$suite/rmabench" "$memory" "${left[@]}"
        finished=0
        while read -r _ name value; do
            record "$column" "$memory/$name" "${value,,}"
            ((++finished))
        done < <(grep -aE "^$memory"$'\t[a-z0-9-]+\t([0-9.]+|WRONG)$' "$log")
        ((finished >= ${#left[@]})) || record "$column" "$memory/${left[finished]}" "$(failure_of_job)"
        left=("${left[@]:finished+1}")
        barren=$((finished > 0 ? 0 : barren + 1))
    done
    for name in "${left[@]}"; do record "$column" "$memory/$name" untried; done
}

time_operations() {
    local memory name cases round rows=()
    for memory in allocate create-allocmem create-malloc dynamic-allocmem dynamic-malloc; do
        cases=()
        while read -r name; do
            [[ bench/$memory/$name =~ $only && ($name != attach-detach || $memory == dynamic*) ]] || continue
            cases+=("$name") rows+=("$memory/$name")
        done < <(sed -n 's/^    {"\([a-z0-9-]*\)", .*/\1/p' "$top/conformance/bench/rmabench.c")
        for ((round = 1; round <= rounds && ${#cases[@]} > 0; round++)); do
            echo "Timing $memory, round $round of $rounds" >&2
            time_cases stock "$memory" "${cases[@]}"
            time_cases Oriel "$memory" "${cases[@]}"
        done
    done
    ((${#rows[@]} > 0)) || return 0
    section "Benchmark: nanoseconds, the fastest of $rounds rounds"
    for name in "${rows[@]}"; do ! has_failed Oriel "$name" || ((++faults)); done
    for name in "${rows[@]}"; do echo "$name ${times["stock $name"]} ${times["Oriel $name"]}"; done |
        LC_ALL=C awk 'BEGIN { row = "%-36s %14s %14s %12s\n"; printf row, "case", "stock", "Oriel", "stock/Oriel" }
            { ratio = $2 + 0 > 0 && $3 + 0 > 0 ? $2 / $3 : 0
              printf row, $1, $2, $3, ratio ? sprintf("%.2f", ratio) : "-"
              if (ratio && $1 !~ /busy/) { sum += log(ratio); count++ } }
            END { if (count) printf "\nGeometric mean of %d ratios, busy targets left out: %.2f\n",
                                    count, exp(sum / count) }' | note
}

# time_route COLUMN: the column is stock, Oriel, or a setting of Oriel's.
time_route() {
    local words=("$oriel") name value
    [[ $1 != stock ]] || words=()
    [[ $1 != *=* ]] || words=(env "ORIEL_$1" "$oriel")
    ! has_failed "$1" route || return 0
    job "${words[@]}" "$suite/transfers" survey
    if ((status != 0)); then
        record "$1" route "$(failure_of_job)"
        [[ $1 == stock ]] || ((++faults))
        return
    fi
    while read -r name value; do
        record "$1" "$name" "$value"
        sizes[$name]=''
    done < <(grep -aE $'^(put|get|(fadd|cas)([+]hint)?)-[0-9]+\t[0-9]+$' "$log")
    [[ $1 != Oriel ]] || atomics=$(sed -En 's/^atomics by the (card|cpu)$/\1/p' "$log")
}

time_routes() {
    local columns=(stock Oriel ROUTE=message ROUTE=rkey) column name round atomics=''
    local -A sizes=()
    [[ thresholds =~ $only ]] || return 0
    ((nodes > 1)) || columns=(stock Oriel COPY_MIN=1G COPY_MIN=0)
    section "Route thresholds: nanoseconds for a transfer of so many bytes and its flush"
    for ((round = 1; round <= rounds; round++)); do
        for column in "${columns[@]}"; do time_route "$column"; done
    done
    {
        printf '%-14s' transfer && printf ' %14s' "${columns[@]}" && echo
        for name in $(printf '%s\n' "${!sizes[@]}" | sort); do
            printf '%-14s' "${name%-*} $((10#${name#*-}))"
            for column in "${columns[@]}"; do
                printf ' %14s' "${times["$column route"]:-${times["$column $name"]:--}}"
            done
            echo
        done
        printf '\nWith the hint mpi_accumulate_granularity, Oriel does atomics by: %s\n' "${atomics:-unknown}"
    } | note
}
