#!/usr/bin/env bats
# Processes that the job itself starts as ranks: spawned workers, and launchers in a script.
# shellcheck disable=SC2016 # the jobs' variables
load ../support/helpers
load ../support/stacks
load ../support/worlds

SPAWNER=$WORKLOADS/mpi/spawner.openmpi
export OMPI_MCA_btl=self,vader,tcp OMPI_MCA_btl_tcp_if_include=lo

teardown() {
    end_job
}

# A rank that writes 4 bytes at its own place in the file $1.
make_app() {
    write_script app 'printf abcd | dd of="$1" bs=4 seek="${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" conv=notrunc status=none'
}

spawn_tree() {
    cat <<END
[0,1:0-1] (3 processes)
  [0] (1 process)  <== odd one out: pid N on HOST
    main at $(marked_line workloads/mpi/spawner.c barrier)
    MPI_Barrier
  [1:0-1] (2 processes)
    main at $(marked_line workloads/mpi/spawner.c stuck)
    MPI_Recv
END
}

@test "Open MPI's spawned workers are a world of their own, and see no agent" {
    timeout 100 lanltrace --no-skew -o run mpirun.openmpi -n 1 "$SPAWNER"
    assert_spawn_is_traced run
    assert_equal "$(lanltrace report run --format json | jq -c '[.by_rank[] | [.world, .rank]]')" '[[null,0],[1,0],[1,1]]'
    assert_equal "$(lanltrace export run --ranks 1:1 | jq -c '[.world, .rank]' | uniq)" '[1,1]'
    lanltrace anonymize run -o copy
    assert_equal "$(summary_of copy 'world|trace')" "$(summary_of run 'world|trace')"
    run -0 timeout 100 lanltrace --no-skew -o other mpirun.openmpi -n 1 env
    [[ $output != *fork_agent* ]]
}

@test "with an agent of the user's own, the workers are missed and the run says so" {
    timeout 100 lanltrace --no-skew -o run mpirun.openmpi --mca orte_fork_agent env -n 1 "$SPAWNER"
    assert_equal "$(writers run)" '0:0 parents 0 1'
    assert_contains "$(summary_of run '.*')" "trace: incomplete"
    grep 'rank 0: the workers of 1 of 1 calls of MPI_Comm_spawn were not traced' run/SUMMARY
}

@test "workers appear in stacks, ps and queues" {
    start_job lanltrace --no-skew --count-calls 'MPI_.*' -o run mpirun.openmpi -n 1 "$SPAWNER" hang
    await_tree "$(spawn_tree)"
    assert_equal "$(lanltrace ps run | awk 'NR > 1 { print $1 }' | xargs)" "0 1:0 1:1"
    assert_equal "$(lanltrace queues run | grep -E '^(world|deadlock)')" $'world 0\nworld 1\ndeadlock: rank 0 -> rank 1 -> rank 0'
}

@test "and in those of an untraced job" {
    start_job mpirun.openmpi -n 1 "$SPAWNER" hang
    await_tree "$(spawn_tree)"
    assert_equal "$(lanltrace ps "$JOB" | awk 'NR > 1 { print $1 }' | xargs)" "0 1:0 1:1"
}

@test "each launcher in a script starts a world, with real ranks and patterns" {
    make_app
    write_script job.sh 'mpirun.openmpi -n 2 ./app one; mpirun.mpich --version >/dev/null; mpirun.mpich -n 2 ./app two; exit 3'
    run -3 timeout 100 lanltrace -o run -- ./job.sh
    assert_equal "$(writers run)" $'1:0 one 0 4\n1:1 one 4 4\n2:0 two 0 4\n2:1 two 4 4'
    assert_equal "$(summary_of run 'world|trace')" "world: 0, 1 rank, the command itself
world: 1, 2 ranks, started by mpirun.openmpi
world: 2, 2 ranks, started by mpirun.mpich
trace: complete"
    assert_equal "$(lanltrace report run --format json | jq -c '[.files[] | select(.writes > 0) | .pattern]')" \
        '["n-1-segmented","n-1-segmented"]'
}

@test "a launcher in a script whose ranks are out of reach makes the run incomplete" {
    write_script bin/srun 'exit 0'
    write_script mpirun_both.sh 'mpirun.mpich -n 1 true; bin/srun -n 4 app; bin/ssh far app'
    cp /bin/true bin/ssh
    lanltrace -o run -- ./mpirun_both.sh
    grep -x 'world: *1, 1 rank, started by mpirun.mpich .*' run/SUMMARY
    grep '^note: .*on another host.*/bin/ssh$' run/SUMMARY
    assert_contains "$(summary_of run '.*')" "trace: incomplete"
    grep 'srun ran inside the job.*put `lanltrace` before that launcher' run/SUMMARY
}

@test "a stale PMI_RANK does not make four ranks one" {
    write_script bin/flux 'shift 3; for i in 0 1 2 3; do FLUX_TASK_RANK=$i FLUX_JOB_SIZE=4 FLUX_JOB_ID=f1 "$@" & done; wait'
    PMI_RANK=0 PMI_SIZE=1 OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 \
        timeout 100 lanltrace --no-skew -o run bin/flux run -n 4 sh -c 'printf x >>data'
    assert_equal "$(writers run | cut -d ' ' -f 1 | xargs)" "0:0 0:1 0:2 0:3"
    assert_equal "$(summary_of run 'ranks|trace')" $'ranks: 4\ntrace: complete'
}

@test "a lost rank shows although the launcher sets no size" {
    write_script bin/aprun 'shift 3; for i in 0 1; do PALS_RANKID=$i PALS_APID=a "$@" & done; wait'
    PMI_SIZE=2 timeout 100 lanltrace --no-skew -o run bin/aprun -n 3 true
    assert_equal "$(summary_of run 'ranks|trace' | cut -d , -f 1)" $'ranks: 2 of 3\ntrace: incomplete'
    grep 'rank 2: no records arrived' run/SUMMARY
}

@test "ranks that are started again beside hand-placed tracers join the run" {
    write_script torchrun 'for try in 0 1; do for i in 0 1; do
        RANK=$i WORLD_SIZE=2 LOCAL_WORLD_SIZE=2 TORCHELASTIC_RUN_ID=r TORCHELASTIC_RESTART_COUNT=$try "$@" &
        done; wait; done'
    run -0 timeout 100 ./torchrun lanltrace-tracer -o run -- sh -c 'printf x >>data; [ $TORCHELASTIC_RESTART_COUNT = 1 ]'
    assert_equal "$(writers run | cut -d ' ' -f 1 | xargs)" "0:0 0:1 1:0 1:1"
    assert_equal "$(summary_of run 'exit status|world|trace')" "exit status: 0
world: 0, 2 ranks, the command itself
world: 1, 2 ranks, started by a restart
trace: complete"
    assert_contains "${lines[-2]}" "lanltrace: 4 ranks, 4 processes"
}

@test "a hand-placed tracer that looks before rank 0 finds the run, although NFS remembers its absence" {
    mkdir nfs
    mkfifo gate
    export PALS_APID=a PMI_SIZE=2
    LD_PRELOAD=$WORKLOADS/stale_lookups.so PALS_RANKID=1 timeout 100 lanltrace-tracer -o "$PWD/nfs/run" -- \
        sh -c 'sleep 0.3; : >started; read -r _ <gate; printf x >>data' 3>&- &
    wait_until test -e started
    PALS_RANKID=0 timeout 100 lanltrace-tracer -o nfs/run -- sh -c 'echo >gate'
    wait $!
    wait_until test -e nfs/run/SUMMARY
    assert_equal "$(writers nfs/run | grep data)" "0:1 data 0 1"
    assert_equal "$(summary_of nfs/run 'trace')" "trace: complete"
}
