#!/usr/bin/env bats
# A file is what the kernel opened, whatever it was called.
# shellcheck disable=SC2016 # jq's and the jobs' variables
load ../support/helpers
load ../support/engines

# written_files ENGINE: for each file that was written, the sizes of its writes and its last name.
written_files() {
    lanltrace report "$1.run" --format json >"$1.json"
    events "$1.run" 'select(.op == "write")' | jq -rs --slurpfile report "$1.json" --arg in "$PWD/$1/" '
        group_by(.file)[] | .[0].file as $file | map(.bytes) as $sizes
        | $report[0].files[] | select(.file == $file and $file)
        | "\($sizes | join("+")) \(.final_path | ltrimstr($in))"' | sort
}

# check_files EXPECTED COMMAND...
check_files() {
    local engine
    for engine in ptrace eager; do
        echo "engine $engine"
        trace_with "$engine" -- "${@:2}"
        assert_equal "$(written_files "$engine")" "$1"
    done
}

@test "a name that is removed, or renamed over, has a new file each time" {
    check_files $'1 null\n2 null\n3 ck\n4 null' sh -c 'printf 1 >ck; rm ck; printf 22 >ck
        printf 333 >ck.tmp; mv ck.tmp ck; printf 4444 >gone; rm gone'
    assert_equal "$(jq -c '[.findings[].kind]' eager.json)" '[]'
    lanltrace report eager.run | grep -x "FILE $PWD/eager/ck"
}

@test "a file moves with its directory" {
    check_files '1+2 new/sub/f' sh -c 'mkdir -p old/sub; printf 1 >old/sub/f; mv old new; printf 22 >>new/sub/f'
}

@test "a working directory that has been renamed still leads to its files" {
    check_files '1 new/ck' sh -c 'mkdir old; cd old; mv ../old ../new; printf 1 >tmp; mv tmp ck'
}

@test "a link that another rank repoints leads to the new directory" {
    mkdir -p ranks/{a,b}
    mkfifo ranks/{there,back}
    ln -s a ranks/now
    trace_with ranks --no-skew mpirun.mpich -n 1 sh -c 'printf 1 >now/t; mv now/t now/f; : >there; : <back
        printf 22 >now/t; mv now/t now/f' : -n 1 sh -c ': <there; ln -sfn b now; : >back'
    assert_equal "$(written_files ranks)" $'1 a/f\n2 b/f'
}

@test "a file from before the job keeps its own name when a link to it goes" {
    mkdir ptrace eager
    touch {ptrace,eager}/old
    check_files '1 old' sh -c 'ln old new; printf 1 >>new; rm new'
}

@test "links, and .. after a link, lead to one file" {
    check_files '1+2+3+4 real/f' sh -c 'mkdir -p real/sub; ln -s real/f soft; ln -s real/sub dir
        printf 1 >real/f; ln real/f hard; printf 22 >>soft; printf 333 >>hard; printf 4444 >>dir/../f'
    assert_equal "$(events eager.run 'select(.op == "write") | .path | ltrimstr($here + "/eager/")' | xargs)" \
        "real/f soft hard real/f"
}

@test "so do the names of a descriptor" {
    check_files '1+2+3+4 f' sh -c 'exec 5>>f >&5; printf 1; printf 22 >>/dev/fd/5
        printf 333 >>/proc/self/fd/5; printf 4444 >>/dev/stdout'
}

@test "a call with only a name has the file that was open under it" {
    lanltrace -o run -- sh -c 'chmod 600 f 2>/dev/null; : >f; chmod 600 f; rm f; : >f; chmod 600 f'
    assert_equal "$(events run 'select(.path == $here + "/f" and (.call | test("chmod|^openat"))) | .file' |
        jq -sc '. as $all | map(. as $file | $all | index($file))')" '[0,0,2,2]'
}

@test "O_TMPFILE" { check_files $'1+3 named\n2 null' "$WORKLOADS/file_names" unnamed; }
@test "two names exchanged" { check_files $'1 b\n2+3 a' "$WORKLOADS/file_names" exchanged; }
@test "a link among many plain names" { check_files '1+2 target' "$WORKLOADS/file_names" link_after_many; }

@test "a path that is too long gets a note, and its file is counted" {
    check_files $'1 null\n2 null' "$WORKLOADS/file_names" too_deep
    assert_equal "$(jq -r '.files[] | select(.writes > 0) | .path' eager.json)" $'/.../second\n/.../first'
    grep '^note: .*a path was longer than 8192 bytes' eager.run/SUMMARY
}

@test "under chroot a path is absolute in the new root" {
    needs_namespaces
    mkdir -p {ptrace,eager}/jail
    check_files '1+2 jail/data' unshare --user --map-root-user --keep-caps "$WORKLOADS/file_names" jailed
    assert_equal "$(events eager.run 'select(.op == "write" and .bytes == 2) | .path')" /data
}

@test "a bind mount shows the same file, and a mount over a path another" {
    needs_namespaces
    check_files $'1+2 a/f\n3 a/f' unshare --user --map-root-user --mount sh -c 'mkdir a b; printf 1 >a/f
        mount -n --bind a b; printf 22 >>b/f; mount -n -t tmpfs none a; printf 333 >a/f'
    assert_equal "$(jq -r '.files[] | select(.writes == 1) | .mount' eager.json)" "$PWD/eager/a"
}

@test "a file is charged to the file system that a link leads to" {
    local target
    target=$(mktemp -d /dev/shm/lanltrace-test.XXXXXX)
    ln -s "$target" scratch
    run lanltrace -o run -- sh -c 'printf 1 >scratch/f'
    rm -r "$target"
    assert_equal "$(lanltrace report run --format json | jq -r '.files[] | "\(.path) \(.final_path) \(.mount)"')" \
        "$PWD/scratch/f $target/f /dev/shm"
}

@test "the copy that anonymize makes has the same files" {
    lanltrace -o run -- sh -c 'mkdir SECRET; printf 1 >SECRET/a; ln -s SECRET l; mv l/a l/SECRET; printf 22 >>SECRET/SECRET'
    lanltrace anonymize run -o copy
    assert_equal "$(events copy .file)" "$(events run .file)"
    assert_equal "$(lanltrace report copy --format json | jq -r '.files[] | select(.writes == 2) | .final_path')" \
        "$(events copy 'select(.op == "write" and .bytes == 2) | .path')"
    run -1 grep -a SECRET <("$TOOLS/unpack_frames" copy/records/*.frames)
}
