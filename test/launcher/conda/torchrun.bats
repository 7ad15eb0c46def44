#!/usr/bin/env bats
load ../../support/helpers
load ../../support/worlds

PATH=$BUILT/conda/torch/bin:$PATH
TORCHRUN=(torchrun --nnodes 1 --master_addr 127.0.0.1 --master-port $((20000 + $$ % 10000)) --nproc-per-node 2 --max-restarts 1)

# Rank 1 fails in the first attempt, once both have written.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cat >train.py <<'END'
import os, sys, time
rank, attempt = int(os.environ["RANK"]), int(os.environ["TORCHELASTIC_RESTART_COUNT"])
os.pwrite(os.open("data", os.O_WRONLY | os.O_CREAT), b"x", 2 * attempt + rank)
while open("data", "rb").read().count(b"x") < 2:
    time.sleep(0.01)
sys.exit(rank == 1 and attempt == 0)
END
}

assert_both_attempts() {
    assert_equal "$(writers run)" "$1:0 data 0 1
$1:1 data 1 1
$2:0 data 2 1
$2:1 data 3 1"
    assert_equal "$(summary_of run 'exit status|trace')" $'exit status: 0\ntrace: complete'
}

@test "after lanltrace" {
    timeout 100 lanltrace -o run "${TORCHRUN[@]}" train.py
    assert_both_attempts 0 1
}

@test "with tracers placed by hand" {
    timeout 100 "${TORCHRUN[@]}" --no-python lanltrace-tracer -o run -- python train.py
    assert_both_attempts 0 1
}

@test "inside a traced command" {
    timeout 100 lanltrace -o run -- python -m torch.distributed.run "${TORCHRUN[@]:1}" train.py
    assert_both_attempts 1 2
}
