# The words that go before a command to pin it, and to trace it with each tool.
# shellcheck disable=SC2034 # the variables are for the benchmarks
pinned=(taskset -c "$(taskset -pc $$ | grep -oE '[0-9]+$')")
[ "${PINNED:-yes}" = yes ] || pinned=()

trace=(lanltrace --no-skew --no-text -o run)

selected=$(lanltrace filter >default && lanltrace filter --filter-file default | sed 's/^/?/' | paste -sd,)
strace=(strace -f --seccomp-bpf -ttt -T -y -e "trace=$selected" -o strace.log)

# By default Darshan ignores /dev/shm, and stops tracing at 2 MiB.
darshan=(env LD_PRELOAD="${DARSHAN:-}/lib/libdarshan.so" DARSHAN_ENABLE_NONMPI=1
    DARSHAN_CONFIG_PATH="$PWD/darshan.conf" DARSHAN_EXCLUDE_DIRS=none DARSHAN_LOGFILE="$PWD/log.darshan")
printf '%s\n' 'MODMEM 16' 'MOD_ENABLE DXT_POSIX' >darshan.conf

events_in_run() {
    sed -n 's/^events: *//p' run/SUMMARY
}
