#!/usr/bin/env bats
# stacks, ps and kill on jobs that were started without lanltrace, on one host.
# shellcheck disable=SC2016,SC2154 # inner shells expand their own variables; bats sets stderr
load ../support/helpers
load ../support/stacks

teardown() {
    end_job
}

# The tree from a scenario's function down.
shows_from() {
    TREE=$(tree_of_job "${@:3}" | sed -n "/^ *$1\\b/,\$p")
    [ "$TREE" = "$2" ]
}

# await_from FUNCTION EXPECTED OPTIONS...
await_from() {
    set -- "$1" "$(with_own_calls "$2")" "${@:3}"
    wait_until shows_from "$@" || assert_equal "$TREE" "$2"
}

at() {
    echo "at places.c:$(line_in places.c "$1")"
}

both_threads_of_both_ranks_rest() {
    local rank
    [ "$(for rank in 0 1; do tree_of_job --threads --ranks "$rank"; done | grep -c "blocked in $(with_own_calls pause)")" = 4 ]
}

check_hang() {
    mkfifo gate
    start_job "mpirun.$1" -n 4 "$PROGRAMS/hang.$1"
    local expected try
    expected=$(hang_tree '[0-3]' 4 '[0,2-3]' HOST)
    await_tree "$expected"
    for try in {1..100}; do
        assert_equal "$try $(tree_of_job)" "$try $expected"
    done
    echo >gate
    wait "$JOB"
    assert_equal "$(cat job.out)" ""
}

@test "Open MPI: the odd rank stands out 100 times, and the job then ends well" {
    check_hang openmpi
}

@test "MPICH: the same" {
    check_hang mpich
}

@test "no call fails or is cut short by 100 looks, blocked or busy" {
    mkfifo gate
    start_ranks 7 "$PROGRAMS/unharmed"
    wait_until shows_text '[0-6] (7 processes)'
    local try options=(--threads --variables)
    for try in {1..100}; do
        run -0 lanltrace stacks "$JOB" -o stacks "${options[try % 2]}"
        assert_contains "$output" '[0-6] (7 processes)'
    done
    assert_contains "$output" "blocked in $(with_own_calls epoll_wait) on anon_inode:[eventpoll]"
    assert_contains "$output" 'blocked in write on pipe:'
    exec 4<>gate
    echo >&4
    wait "$JOB" || cat job.out
    assert_equal "$(sort job.out)" "$(printf 'rank %d is unharmed\n' {0..6})"
}

@test "lines and inlined frames with -g, and PIE ranks merge" {
    start_ranks 3 "$PROGRAMS/places.O2" inlining
    await_from inlining "  inlining $(at inlining)
  folded $(at folded) (inlined)
  rest $(at pause)
  pause
      blocked in pause"
    await_tree '[0-2] (3 processes)
  main
  run_scenario (inlined)
  inlining
  folded (inlined)
  rest
  pause
      blocked in pause' --detail function
    assert_equal "$(tree_of_job --all-frames | sed -n 2p)" '  _start'
}

@test "names without -g, in a static program, and lines from a separate debug file" {
    start_ranks 1 "$PROGRAMS/places.nodebug" rest : -n 1 "$PROGRAMS/places.static" rest
    wait_until has_sleepers 2
    await_from rest $'  rest\n  pause\n      blocked in pause'
    assert_equal "$(tree_of_job | head -2)" $'[0-1] (2 processes)\n  main'
    end_job
    start_ranks 1 "$PROGRAMS/places.split" rest
    await_text "rest $(at pause)"
}

@test "a program that was replaced while it runs keeps its own names" {
    cp "$PROGRAMS/places.O0" app
    start_ranks 1 ./app rest
    await_text "rest $(at pause)"
    cp --remove-destination "$PROGRAMS/cxx_names" app
    assert_contains "$(tree_of_job)" "rest $(at pause)"
}

@test "C++ and Fortran names read as in the source" {
    start_ranks 1 "$PROGRAMS/cxx_names" : -n 1 "$PROGRAMS/fortran_names"
    await_text 'mesh::Grid<double>::operator|(double const&) at cxx_names.cc:10'
    await_text 'simulation at fortran_names.f90:19
    physics::advance at fortran_names.f90:8
    idle at fortran_names.f90:14'
    await_text 'integer(kind=4) steps = 600
        real(kind=8) dt = 0.5
        character label = "heat"' --variables
}

@test "C++ strings, vectors and base classes show what they hold" {
    start_ranks 2 "$PROGRAMS/cxx_values"
    await_from solve '  solve(Mesh const&, std::map<std::string, std::vector<int>> const*, int)
      const struct Mesh &mesh = {name = "a mesh with a long name", cells = [2] {1.5, 2.5}}
      const map<std::string, std::vector<int>> *groups = NULL
      int size = 3
      vector<int> none = [0] {}
      vector<int> many = [1000] {7, 7, 7, 7, 7, 7, 7, 7, ...}
      string empty = ""
      const struct Named *named = &{name = "a mesh with a long name"}
      function<int()> callback = {_M_functor = ..., _M_manager = ..., _M_invoker = ...}
      short int sized[] = [3] {0, -1, -2}
  pause
      blocked in pause' --variables --detail function
}

@test "Fortran arrays and strings show the sizes that they have now" {
    start_ranks 2 "$PROGRAMS/fortran_values"
    await_text '      struct grid mesh = {cells = [2][2] {7, 7, 7, 7}}
      integer(kind=4) table[3][4] = {1, 2, 3, 4, 5, 6, 7, 8, ...}
  solve
      integer(kind=4) column[] = [3] {4, 5, 6}
      integer(kind=4) size = 3
      integer(kind=4) corners[][] = [2][2] {3, 1, 9, 7}
      character title = "heat"
      complex(kind=4) phase = (1, -2)
      real(kind=4) unused[] = <not allocated>
  sleep' --variables --detail function
}

@test "optimised Fortran: an OpenMP region, a stripped library and an inlined program's statics" {
    mkfifo gate
    start_ranks 1 "$PROGRAMS/fortran_openmp" : -n 1 "$PROGRAMS/fortran_openmp" share
    await_text 'tasks::share [OpenMP] at fortran_openmp.f90:6'
    await_text '
  waiting at fortran_openmp.f90:17
  (inside libgfortran.so.5.0.0)
  read' --ranks 0
    await_text 'integer(kind=4) steps[2] = {600, 1}' --variables
}

# The frames from `littered` down of six ranks from $1, a line each.
littered_frames() {
    local rank
    for rank in $(seq "$1" $(($1 + 5))); do
        tree_of_job --detail function --ranks "$rank" |
            sed -nE 's/^  (littered|litter|fixed_array|sized_at_run_time|realigned|\(callers unknown\)).*/\1/p' |
            paste -sd ' '
    done
}

@test "ended calls that litter the stack are never taken for callers" {
    local build known
    known=$(printf 'littered %s\n' fixed_array sized_at_run_time realigned)
    for build in O0 O2 nodebug; do
        start_ranks 6 "$PROGRAMS/places.$build" littered : -n 6 "$PROGRAMS/places.$build" fragile
        wait_until has_sleepers 12
        assert_equal "$(littered_frames 0)" "$known"$'\n'"$known"
        # Without a stop, a frame of varying size that was called by pointer cannot be placed.
        # On aarch64, nor can the caller of a function that has no frame at all.
        assert_equal "$(littered_frames 6)" "$(on_cpu "$known
littered fixed_array
(callers unknown) sized_at_run_time
(callers unknown) realigned" "$(printf '(callers unknown)\n%.0s' {1..6})")"
        end_job
    done
}

@test "a deep recursion is folded, and keeps both its ends" {
    start_ranks 1 "$PROGRAMS/places.nodebug" deep
    await_from deep '  deep
  descend (506 frames)
  (48985 frames omitted)
  descend (510 frames)
  rest
  pause
      blocked in pause'
}

@test "a busy rank is read too" {
    start_ranks 2 "$PROGRAMS/places.nodebug" compute
    await_tree $'[0-1] (2 processes)\n  main\n  run_scenario\n  compute'
}

@test "--threads adds the other threads after the main one" {
    start_ranks 2 "$PROGRAMS/places.nodebug" threads
    wait_until both_threads_of_both_ranks_rest
    assert_equal "$(tree_of_job --threads | grep -oE 'main|other threads|helper_thread' | xargs)" 'main other threads helper_thread'
    assert_equal "$(tree_of_job | grep -c helper_thread)" 0
}

@test "--samples merges what a rank does over time" {
    start_ranks 1 "$PROGRAMS/places.nodebug" phases
    await_text phases
    merged=$(tree_of_job --samples 100 --interval 0.003)
    assert_contains "$merged" 'blocked in clock_nanosleep'
    assert_contains "$merged" 'blocked in pselect6'
    grep -qE '^  \[0\] \(1 process\) in [0-9.]+% of samples$' <<<"$merged"
}

@test "--variables gives types and values, folded over ranks" {
    start_ranks 4 "$PROGRAMS/places.O0" variables
    wait_until has_sleepers 4
    assert_equal "$(tree_of_job --variables | sed '1,/^  solve/d')" '      int parity = 0  [0,2]
      int parity = 1  [1,3]
      const char *title = "heat <\"2d\">\n"
      enum phase phase = SOLVING
      long int calls = -7
      struct cell cell = {x = 3, weight = 0.25, sign = -1}
      unsigned int sizes[10] = {1, 2, 3, 0, 0, 0, 0, 0, ...}
      _Bool is_last = false  [0-2]
      _Bool is_last = true  [3]
      void *nothing = NULL
  pause
      blocked in '"$(with_own_calls pause)"
}

@test "a variable in a register is read, and its rank is in the same call afterwards" {
    start_ranks 5 "$PROGRAMS/places.O2" in_register
    wait_until has_sleepers 5
    assert_equal "$(tree_of_job --variables | grep kept)" '      int kept = 40  [0]
      int kept = 41  [1]
      int kept = 42  [2]
      int kept = ... (2 more)'
    assert_equal "$(tree_of_job | tail -1)" "      blocked in $(with_own_calls poll)"
}

@test "an argument that optimised code has dropped comes from its call, but not through a tail call" {
    start_ranks 2 "$PROGRAMS/places.O2" arguments
    await_text $'int passed = 41  [0]\n      int passed = <unavailable>  [1]' --variables --detail function
}

@test "ranks that have ended, are stopped or are under a debugger are named" {
    start_ranks 1 "$PROGRAMS/places.nodebug" rest : -n 1 true : -n 1 "$PROGRAMS/places.nodebug" rest \
        : -n 1 strace -D -o /dev/null "$PROGRAMS/places.nodebug" compute
    await_text '[0,2] (2 processes)' --ranks 0,2
    lanltrace kill "$JOB" --ranks 2 --signal stop
    await_text "[2] (1 process): stopped by a signal; CONT resumes it
[3] (1 process): cannot read its stack: Operation not permitted; a debugger may hold it" --variables
    assert_contains "$TREE" $'[0,2] (2 processes)\n  main'
    assert_contains "$TREE" '[1] (1 process): did not answer'
    assert_equal "$(lanltrace ps "$JOB" --ranks 2 | awk 'NR == 2 { print $4 }')" T
    lanltrace kill "$JOB" --ranks 2 --signal CONT
}

@test "a rank that a script started is found behind it" {
    start_ranks 2 sh -c '"$0" rest; true' "$PROGRAMS/places.nodebug"
    await_tree $'[0-1] (2 processes)\n  main\n  run_scenario\n  rest\n  pause\n      blocked in pause'
}

@test "files go to numbered directories, Graphviz loads the graph, and names stay text" {
    mkfifo $'a <b>&"c"\n'
    start_ranks 2 "$PROGRAMS/places.nodebug" opening : -n 1 "$PROGRAMS/cxx_names"
    wait_until has_sleepers 2
    await_text 'blocked in openat on ./a <b>&"c"\n'
    await_text '  pause'
    lanltrace stacks "$JOB"
    run -0 --separate-stderr lanltrace stacks "$JOB" --detail function
    local files=STAT_results/places.nodebug.0001/places.nodebug
    assert_equal "$stderr" "lanltrace: wrote $files.dot and .html"
    assert_equal "$(stat -c %a "${files%/*}" "$files.dot" | xargs)" '700 600'
    run -0 --separate-stderr dot -Tsvg "$files.dot"
    assert_equal "$stderr" ""
    assert_equal "$(sed -nE 's/^<text.*">(.*)<.text>$/\1/p' <<<"$output" | sed 's/&#45;/-/' | LC_ALL=C sort | uniq | paste -sd ' ')" \
        '/ 1:[2] 2:[0-1] 3:[0-2] main mesh::Grid&lt;double&gt;::operator|(double const&amp;) open opening pause run_scenario'
    assert_contains "$(<"$files.dot")" '0 -> 1 [label="3:[0-2]", bv="[0-2]"]'
    assert_contains "$(<"$files.html")" 'a &#60;b&#62;&#38;&#34;c&#34;\n'

    run -1 --separate-stderr lanltrace stacks "$JOB" -o "$files.dot/under"
    assert_contains "$output" '[0-2] (3 processes)'
    assert_contains "$stderr" 'Not a directory; choose another directory with -o'
}

@test "--full-report is one text, and leaves no files" {
    start_ranks 2 "$PROGRAMS/places.O0" threads
    wait_until both_threads_of_both_ranks_rest
    run -0 --separate-stderr lanltrace stacks "$JOB" --full-report
    assert_equal "$stderr" ""
    assert_equal "$(grep -E '^==|^ +[01] ' <<<"$output" | head -4 | awk '{ print $1, $(NF > 9 ? 10 : NF) }' | xargs)" \
        '== Processes 0 places.O0 1 places.O0 == Stacks'
    assert_contains "$output" 'helper_thread at places.c:'
    assert_contains "$output" 'const char *name = "threads"'
    [ ! -e STAT_results ]
}

@test "ps agrees with the system's" {
    start_ranks 3 "$PROGRAMS/places.O0" rest
    wait_until has_sleepers 3
    local rank host pid state threads resident program
    while read -r rank host pid state threads resident _ _ _ program _; do
        grep -qzx "PMI_RANK=$rank" "/proc/$pid/environ"
        assert_equal "$host $state $threads $resident $program" "$(hostname) S 1 $(
            awk '{ printf "%.1f", $24 / 256 }' "/proc/$pid/stat") places.O0"
    done < <(lanltrace ps "$JOB" | tail -n +2)
}

@test "kill signals only the chosen ranks, and a handler's stack shows what it interrupted" {
    start_ranks 4 "$PROGRAMS/places.nodebug" handler
    wait_until has_sleepers 4
    lanltrace kill "$JOB" --ranks ' 1, 3' --signal sigusr1
    await_from handler '  handler
  pause
  [0,2] (2 processes)
    (in its own code)
        blocked in pause
  [1,3] (2 processes)
    (signal handler called)
    on_signal
    rest
    pause
        blocked in pause'
    lanltrace kill "$JOB"
    await_text $'  pause\n  (signal handler called)\n  on_signal'
    lanltrace kill "$JOB" -s 9
    wait "$JOB" || true
    assert_contains "$(<job.out)" 'EXIT CODE: 9'
}

@test "bad requests say what is wrong" {
    start_ranks 2 "$PROGRAMS/places.O0" rest
    wait_until has_sleepers 2
    refused() {
        run "-$1" lanltrace "${@:3}"
        assert_equal "$output" "lanltrace: $2"
    }
    refused 1 'the job has no rank 2; its ranks are [0-1]' kill "$JOB" -r 1-5
    refused 2 '"3-1" is not a list of ranks; write one like 0-3,7' kill "$JOB" -r 3-1
    refused 2 '"" is not a list of ranks; write one like 0-3,7' kill "$JOB" -r ''
    refused 2 '"0" is not a signal; give a name such as TERM, or a number' kill "$JOB" -s 0
    refused 2 '--samples takes a number from 1 to 100000, not "0"' stacks "$JOB" --samples 0
    refused 2 '--samples takes a whole number, not "1.5"' stacks "$JOB" --samples 1.5
    refused 2 '--detail is line or function, not "x"' stacks "$JOB" --detail x
    refused 2 '--timeout needs a value; see lanltrace ps --help' ps "$JOB" --timeout
    refused 2 '-x is not an option; see lanltrace ps --help' ps -xy "$JOB"
    refused 2 "ps takes one job: its run directory, or its launcher's process id" ps
    refused 1 'there is no process 99999999 on this host' ps 99999999
    local rank
    rank=$(lanltrace ps "$JOB" | awk 'NR == 2 { print $3 }')
    refused 1 "found no ranks under process $rank; give the process id of a running mpirun, mpiexec or srun" \
        ps "$rank"
    [ "$(stat -c %u /proc/1)" = "$(id -u)" ] ||
        refused 1 "process 1 belongs to user $(stat -c %u /proc/1); only a job's owner may do this" ps 1
    has_sleepers 2
}

@test "two jobs under one script are not mixed" {
    start_job sh -c 'mpirun.mpich "$0" rest & mpirun.mpich "$0" rest' "$PROGRAMS/places.O0"
    refuses() {
        [[ $(lanltrace ps "$JOB" 2>&1) == *"it runs several jobs; give one launcher's process id"* ]]
    }
    wait_until refuses
    local launcher launchers
    launchers=$(lanltrace ps "$JOB" 2>&1 | sed -E 's/.*such as ([0-9]+) or ([0-9]+)$/\1 \2/')
    for launcher in $launchers; do
        JOB=$launcher wait_until has_sleepers 1
    done
}

# look_under ARGUMENT...: `lanltrace ps`, from another directory, on a script that notes its first
# argument and whether it has descriptor 9, each time that it is run.
look_under() {
    cat >script <<'END'
#!/bin/sh
echo "$1 $(test -e /dev/fd/9 && echo open || echo closed)" >>starts
[ "$#" = 2 ] || sleep 100
END
    chmod +x script
    echo "./script $*" >launch
    start_job sh launch
    wait_until test -s starts
    mkdir elsewhere
    run -1 env -C elsewhere lanltrace ps "$JOB" 9</dev/null
}

@test "a command that only looks like an agent's is never run again" {
    look_under app --control-port 80
    assert_equal "$(<starts)" 'app closed'
}

@test "an agent runs in the launcher's directory, with none of the caller's descriptors" {
    look_under n1 hydra_pmi_proxy --control-port head:41
    assert_equal "$(<starts)" $'n1 closed\nn1 closed'
}
