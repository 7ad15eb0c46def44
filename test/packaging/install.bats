#!/usr/bin/env bats
# Packages and installed trees, each used with its source gone.
# shellcheck disable=SC2154 # bats sets stderr
load ../support/helpers

VERSION=$(lanltrace --version | cut -d ' ' -f 2)

# A repository of the tree as it is, and a PATH on which every mpicc fails.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    mkdir origin no-mpi
    tar -C "$ROOT" --exclude=./.git --exclude='./build*' --exclude='./lanltrace-*' -c . | tar -C origin -x
    git -C origin init -q
    git -C origin add -A
    git -C origin -c user.name=test -c user.email=test@example.org commit -qm source
    for name in mpicc{,.openmpi,.mpich}; do ln -s /bin/false "no-mpi/$name"; done
}

without_mpi() {
    PATH=$BATS_FILE_TMPDIR/no-mpi:$PATH "$@"
}

clone() {
    git clone -q "file://$BATS_FILE_TMPDIR/origin" source
}

# traces_a_job TREE: with nothing else of ours on PATH.
traces_a_job() {
    rm -rf source run checkpoint.dat
    mpicc.mpich -o checkpoint "$1/share/doc/lanltrace/examples/checkpoint.c"
    PATH=/usr/bin:/bin timeout 100 "$1/bin/lanltrace" --calls MPI_Init -o run mpirun.mpich -n 2 ./checkpoint
    grep -qx 'trace: *complete' run/SUMMARY
    assert_equal "$(grep -c 'Entered barrier' run/timing)" 4
    assert_equal "$("$1/bin/lanltrace" export run --call pwrite64 --path checkpoint.dat | wc -l)" 4
    assert_equal "$("$1/bin/lanltrace" calls run --format ssv | cut -d ';' -f 1,3)" "MPI_Init;2"
}

@test "a clone installs without MPI into a tree that can be moved, and uninstalls" {
    clone
    build=(make -s -C source -j "$(nproc)" CFLAGS=-O0)
    without_mpi "${build[@]}" install PREFIX="$PWD/first place"
    "${build[@]}" install DESTDIR="$PWD/stage" PREFIX=/opt/tools
    assert_equal "$(cd stage/opt/tools && find . | sort)" "$(cd "first place" && find . | sort)"
    "${build[@]}" uninstall DESTDIR="$PWD/stage" PREFIX=/opt/tools
    assert_equal "$(find stage ! -type d)" ""
    mv "first place" moved
    traces_a_job "$PWD/moved"
}

@test "the archive builds a Debian package that lintian accepts" {
    clone
    make -s -C source dist
    tar -xf "source/build/lanltrace-$VERSION.tar.gz"
    without_mpi make -s -C "lanltrace-$VERSION" deb >log 2>&1 || { tail -n 40 log && false; }
    mv "lanltrace-$VERSION/build/deb/lanltrace_${VERSION}_$(dpkg --print-architecture).deb" package.deb
    rm -r "lanltrace-$VERSION"
    lintian --fail-on error,warning package.deb
    mkdir root
    PATH=$PATH:/usr/sbin:/sbin dpkg --root=root --log=log --force-not-root --force-depends --install package.deb
    traces_a_job "$PWD/root/usr"
}

@test "the RPM spec and the Spack recipe have this version, and the spec lists what is installed" {
    assert_equal "$(rpmspec -q --srpm --qf '%{version}' "$ROOT/packaging/lanltrace.spec")" "$VERSION"
    grep -qF "version(\"$VERSION\")" "$ROOT/packaging/spack/package.py"
    make -s -C "$ROOT" BUILD="$BUILT" -o all install DESTDIR="$PWD/stage" PREFIX=/usr
    rpmspec -P "$ROOT/packaging/lanltrace.spec" | sed -n '/^%files/,$s|^[^/]*/|stage/|p' | while read -r pattern; do
        compgen -G "$pattern" | xargs rm -r
    done
    assert_equal "$(find stage ! -type d)" ""
}

subcommands() {
    lanltrace --help | sed -n 's/^  lanltrace \([a-z][a-z]*\) .*/\1/p'
}

@test "every subcommand has an example, and the man page has every option" {
    mandoc -T lint -W warning "$ROOT"/packaging/man/*.1
    page=$(mandoc -T ascii -O width=999 "$ROOT/packaging/man/lanltrace.1" | sed 's/.\x08//g')
    for command in "" $(subcommands); do
        help=$(lanltrace ${command:+"$command"} --help)
        grep -qi '^example' <<<"$help"
        for word in $command $(grep -oE -- '--[a-z][a-z-]+' <<<"$help"); do
            grep -qw -- "$word" <<<"$page" || { echo "the page lacks $word" && false; }
        done
    done
}

@test "the manual's links lead somewhere, and its subcommands and options exist" {
    cd "$ROOT"
    for page in README.md docs/*.md; do
        while read -r link; do
            [ -e "$(dirname "$page")/$link" ] || { echo "$page: $link" && false; }
        done < <(grep -oP '\]\(\K[^)#:]+(?=[)#])' "$page")
    done
    known=$(for command in "" $(subcommands); do lanltrace ${command:+"$command"} --help; done)
    while read -r option; do
        grep -qw -- "$option" <<<"$known" || { echo "no such option: $option" && false; }
    done < <(grep -ohP '(^|`)lanltrace (?!mpi|srun)(\S+ )*?\K--[a-z-]+' README.md docs/*.md | sort -u)
}

# completions WORD...: the last is the one being typed.
completions() {
    local COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY=()
    _lanltrace "$1" "${*: -1}" "${*: -2:1}" || true
    printf '%s\n' "${COMPREPLY[@]}" | sort -u | xargs
}

@test "bash completes subcommands, options and their choices" {
    # shellcheck source=packaging/completion.bash
    source "$ROOT/packaging/completion.bash"
    assert_equal "$(completions lanltrace f)" "filter finish"
    assert_equal "$(completions lanltrace --no-)" "--no-crash-stacks --no-io-sites --no-skew --no-text"
    assert_equal "$(completions lanltrace --engine '')" "auto ptrace"
    assert_equal "$(completions lanltrace export run --format '')" "csv darshan dxt fio jsonl perfetto text"
    assert_equal "$(completions lanltrace stacks run --t)" "--threads --timeout"
    assert_equal "$(completions lanltrace-tracer --co)" "--count-calls"
    assert_equal "$(completions lanltrace mpirun --no-)" ""
}

@test "doctor passes this host, and says how to mend what is wrong" {
    run -0 lanltrace doctor mpirun.mpich
    assert_equal "$(grep -v '^ ' <<<"$output" | cut -c 10-21 | xargs)" \
        "ptrace seccomp fast path clock descriptors processes spool launcher mpicc"
    assert_contains "$output" "the clock probe is built, by /usr/bin/mpicc.mpich"
    run -0 prlimit --nofile=512 lanltrace doctor mpirun.mpich
    assert_contains "$output" "raise nofile to 4096 or more"
    run -1 strace -f -o /dev/null lanltrace doctor mpirun.mpich
    [[ ${lines[0]} == PROBLEM*ptrace* ]]
    run -1 lanltrace doctor no-such-mpirun
    assert_contains "$output" "no-such-mpirun"
}
