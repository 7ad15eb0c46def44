#!/usr/bin/env bats
# What `lanltrace` says and does before a job starts.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr
load ../support/helpers

# refused STATUS MESSAGE ARGS...: nothing may be created, and nothing printed on stdout.
refused() {
    local before
    before=$(ls -A -I 'separate-stderr-*')
    run "-$1" --separate-stderr lanltrace "${@:3}"
    assert_contains "$stderr" "$2"
    assert_equal "$output" ""
    assert_equal "$(ls -A -I 'separate-stderr-*')" "$before"
}

# The dry run's words from the launcher on, with the tracer and its usual settings as T.
dry_run() {
    lanltrace --dry-run -o run "$@" |
        sed -E 's#[^ ]*/lanltrace-tracer --escaped#T#g' |
        sed -E 's# --(job|output|cpu-mask|descriptor-limit)=[^ ]*##g'
}

@test "--help and --version go to stdout" {
    run -0 --separate-stderr lanltrace --help
    assert_contains "$output" "lanltrace [OPTIONS] LAUNCHER ARGS..."
    assert_contains "$output" "--filter-file FILE"
    run -0 lanltrace --version
    [[ $output =~ ^lanltrace\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
    refused 2 "usage:"
}

@test "wrong options are refused" {
    refused 2 "unknown option --fliter" --fliter read -- touch made
    refused 2 "--path needs a value" --path -- touch made
    refused 2 '--engine takes auto or ptrace, not "fast"' --engine fast -- touch made
    refused 2 "--filter is given twice" --filter read --filter write -- touch made
    refused 2 "exclude each other" --filter read --filter-file f -- touch made
    refused 2 "no command to trace" --sockets --
    refused 2 "write: lanltrace -- touch" touch made
}

@test "bad filters are refused" {
    refused 2 '"read|(write": missing closing parenthesis' --filter 'read|(write' -- touch made
    refused 2 "nosuchcall" --filter nosuchcall mpirun.mpich -n 1 touch made
    refused 2 '--path: "[a"' --path '[a' -- touch made
    refused 2 "absent.filter" --filter-file absent.filter -- touch made
}

@test "a missing program or launcher is refused with a shell's status" {
    touch plain
    cp /bin/true here
    refused 127 "program ./absent not found" -- ./absent
    refused 126 "program ./plain is not an executable file" mpirun.openmpi -n 1 ./plain
    refused 127 "program absent not found on PATH" mpirun.mpich -n 1 true : -n 1 absent
    refused 127 "as in ./here" mpirun.mpich -n 1 here
    refused 127 "./here not found from the directory /usr" mpirun.openmpi -wdir /usr ./here
    refused 127 "launcher mpirun.absent not found" mpirun.absent -n 1 true
    refused 2 "names no program" mpirun.mpich -n 1
}

@test "program files that cannot be used are refused" {
    printf -- '-n 1 true\n-n 1 ./absent\n' >list
    printf -- '-n 1 true\n' | iconv -t UTF-16 >wide
    refused 127 "--app list: program ./absent not found" mpirun.openmpi --app list
    refused 2 "-configfile none: cannot read it: No such file" mpirun.mpich -configfile none
    refused 2 "--app /dev/null lists no program" mpirun.openmpi --app /dev/null
    refused 2 "not a text file" mpirun.mpich -configfile wide
    refused 2 "larger than the limit of 64 MiB" mpirun.mpich -configfile /dev/zero
}

@test "a run directory that is used, or cannot be made, is refused" {
    mkdir used
    echo precious >used/file
    refused 2 "run directory used is not empty" -o used -- touch made
    refused 2 "Not a directory" -o used/file -- touch made
    refused 2 "cannot make run directory no/run: no: No such file" -o no/run -- touch made
    assert_equal "$(cat used/*)" precious
}

@test "an unknown launcher option gets the hand-placed form" {
    refused 2 "because --novel is not a known option of Open MPI" mpirun.openmpi --novel 3 true
    assert_contains "$stderr" "lanltrace-tracer -- PROGRAM ARGS..."
}

@test "denied ptrace is refused with its remedy" {
    run -2 strace -f -o /dev/null lanltrace -o run -- touch made
    assert_contains "$output" "already traces us"
    run -2 strace -o /dev/null -e inject=ptrace:error=EPERM lanltrace -o run -- touch made
    assert_contains "$output" "cannot use ptrace"
    assert_equal "$(ls)" ""
}

@test "--dry-run prints a line that a shell reads back, and creates nothing" {
    local line words=('a b' "it's" $'two\nlines' '' '*' $'\xff')
    line=$(lanltrace --dry-run mpirun.mpich -n 2 echo "${words[@]}")
    eval "set -- $line"
    assert_equal "${*:1:4}" "mpirun.mpich -n 2 $(realpath "$BUILT/bin/lanltrace-tracer")"
    assert_equal "$(printf '[%s]' "${@: -8}")" "$(printf '[%s]' -- echo "${words[@]}")"
    assert_equal "$(ls -A)" ""
}

@test "the ranks get the settings, with a filter file resolved" {
    printf '# mine\r\nwrite\r\npread64\r\n' >my.filter
    assert_equal "$(dry_run --filter-file my.filter --path 'a b' --sockets --uncaptured off \
        --engine ptrace mpirun.mpich true)" \
        "mpirun.mpich T '--filter=write|pread64' --path=a%20b --sockets --uncaptured=off --engine=ptrace -- true"
}

@test "a launcher is known by its link or its version, and srun is never run" {
    mkdir bin
    ln -s "$(command -v mpirun.mpich)" bin/mpirun
    write_script bin/mpiexec 'exec mpirun.openmpi "$@"'
    write_script bin/srun 'touch ran'
    ln -s srun bin/mpiexec.slurm
    assert_equal "$(dry_run bin/mpirun -genv A 1 true)" "bin/mpirun -genv A 1 T -- true"
    assert_equal "$(dry_run bin/mpiexec --mca a b true)" "bin/mpiexec --mca a b T -- true"
    assert_equal "$(dry_run bin/srun -s -n2 true)" "bin/srun -s -n2 T -- true"
    assert_equal "$(dry_run bin/mpiexec.slurm -lN2 true)" "bin/mpiexec.slurm -lN2 T -- true"
    [ ! -e ran ]
}

@test "every option in Open MPI's help takes the words that the help says" {
    local names values name checked=0
    while read -r names values; do
        for name in ${names//|/ }; do
            case $name in -s | --preload-binary | --app | -h | --help) continue ;; esac
            # shellcheck disable=SC2086 # none, one or two words
            assert_equal "$(dry_run mpirun.openmpi "$name" $values /bin/true)" \
                "mpirun.openmpi $name ${values:+$values }T -- /bin/true"
            checked=$((checked + 1))
        done
    done < <(mpirun.openmpi --help all |
        sed -nE 's/^ {0,3}(-[a-zA-Z|-]*[a-zA-Z]( <arg.>)*).*/\1/p' | sed 's/<arg.>/v/g')
    [ "$checked" -gt 100 ]
}

@test "filter prints the default file, or the calls selected" {
    assert_equal "$(lanltrace filter)" "$(cat "$ROOT/filters/default.filter")"
    assert_equal "$(lanltrace filter --filter 'p?write(64)?')" $'pwrite64\nwrite'
    lanltrace filter >copy
    lanltrace filter --filter-file copy | grep -x openat
    refused 2 "missing closing parenthesis" filter --filter '('
    refused 2 "takes only --filter" filter read
    run -1 bash -c 'lanltrace filter >/dev/full'
    assert_contains "$output" "No space left on device"
}

@test "a newer call is selected by its name, and by the number that it once went by" {
    assert_equal "$(lanltrace filter --filter 'listns|syscall_(335|471)' | xargs)" "listns rseq_slice_yield uretprobe"
    assert_equal "$(lanltrace filter --filter '(?!listns$).*' | grep '^list' | xargs)" "listen listmount listxattr listxattrat"
}
